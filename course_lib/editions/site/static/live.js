// The entry point of a live page: it sends events and code to Python in a worker, and shows the replies.

import { Editor } from "./editor.js";
import { createElement } from "./elements.js";
import { setRuntimeDirectory } from "./highlighter.js";
import { PythonWorker } from "./python.js";
import * as transfer from "./transfer.js";
import * as work from "./work.js";

const SITE_DIRECTORY = new URL(".", location.href).pathname; // distinguishes courses on one origin
const DONE_COUNTS_KEY = `sgd-stability done ${SITE_DIRECTORY}`; // cached counts, shown before Python is ready
const PENDING_EVENTS_KEY = `sgd-stability waiting ${location.pathname}`; // unprocessed when the page unloaded
const statusText = document.getElementById("status");
const progressBar = document.getElementById("loading");

let boot, python;
let activeRun; // the cell that is running: `{ cellId, button, editedIdsAbove }`
const editors = new Map(); // by cell id

const selectAll = (selector, container = document) => [...container.querySelectorAll(selector)];
const listPanels = () => selectAll("[data-widget]").flatMap((root) => root.sgd ?? []);
const isDemo = (panel) => panel.root.matches(".sgd-demo");

/** Start Python and enable the page. `bootData` is the JSON that the export wrote into the page. */
export async function startLivePage(bootData) {
  boot = { ...bootData, pageUrl: location.href, scope: bootData.name ? SITE_DIRECTORY : "" };
  const pythonReady = launchPython();
  for (const href of [`${boot.course}/live.css`, `${boot.runtime}/temml.css`]) {
    document.head.append(createElement("link", { rel: "stylesheet", href }));
  }
  if (boot.saves === false) work.disableSaving();
  setRuntimeDirectory(boot.runtime);
  boot.notebooks.forEach(createEditors);
  if (document.getElementById("work")) transfer.setUpTransfer(handleWorkChange);
  try {
    showDoneCounts(JSON.parse(localStorage.getItem(DONE_COUNTS_KEY)) ?? {});
  } catch {} // storage is blocked
  await pythonReady;
  connectPanels(document);
  if (boot.saves !== false) persistPendingEvents();
  if (work.listAnswerLines().length) setTimeout(refreshProgress, 500);
}

function createEditors({ lesson, own: isCustomNotebook, cells }) {
  for (const { id, source } of cells) {
    const cell = document.getElementById(`cell-${id}`);
    const button = cell?.querySelector(".run");
    if (!button) continue;
    const recordId = `code:${isCustomNotebook ? SITE_DIRECTORY : ""}${lesson}:${id}`;
    const runIfIdle = () => {
      if (!activeRun) button.click();
    };
    editors.set(id, new Editor(cell, recordId, source, runIfIdle));
    button.onclick = ({ detail: clickCount }) => {
      if (clickCount === 2) return; // the second click of a double click
      if (activeRun) restartPython("Stopped.");
      else runCell(id, button);
    };
  }
}

async function launchPython() {
  statusText.textContent = "Loading Python…";
  progressBar.hidden = false;
  python = new PythonWorker(boot, {
    onProgress: (fraction) => (progressBar.value = 0.9 * fraction),
    onFatalError: (message) => restartPython(message, activeRun ? null : python.lastRequest),
  });
  await python.ready;
  progressBar.hidden = true;
  statusText.textContent = "";
  document.body.classList.add("live");
  selectAll(".run").forEach((button) => (button.disabled = false));
}

function connectPanels(container) {
  startPanels(container); // from prerendered.js
  for (const { sgd: panel, dataset } of selectAll("[data-widget]", container)) {
    if (panel.root.matches(":has(.sgd-drawn):not(:has([data-event]))")) continue; // prerendered, with no controls
    panel.connect(async (event) => {
      const reply = await python.sendRequest({ widget: dataset.widget, event }, !isDemo(panel));
      if (reply.saved.length && event.type !== "draft") refreshProgress(panel.root.matches(".sgd-progress"));
      return reply;
    });
    // Python renders a demo's first frame as it approaches the viewport, before the first user event.
    const handleIntersection = (entries, observer) => {
      if (!entries.at(-1).isIntersecting) return;
      observer.disconnect();
      panel.reportVisible();
    };
    new IntersectionObserver(handleIntersection, { rootMargin: "600px" }).observe(panel.root);
  }
}

/** Run the code that the page shows for the cell `cellId`, and for the cells that it depends on. */
async function runCell(cellId, button) {
  const sources = new Map([...editors].map(([id, editor]) => [id, editor.textarea.value]));
  const edits = new Map([...sources].filter(([id]) => editors.get(id).isEdited));
  const cellIds = [...editors.keys()];
  const editedIdsAbove = cellIds.slice(0, cellIds.indexOf(cellId)).filter((id) => edits.has(id));
  activeRun = { cellId, button, editedIdsAbove };
  selectAll(".run").forEach((runButton) => (runButton.disabled = runButton !== button));
  button.textContent = "Stop";
  const { outputs = {}, error, saved } = await python.sendRequest({ run: cellId, edits: Object.fromEntries(edits) });
  for (const [id, html] of Object.entries(outputs)) {
    const className = editedIdsAbove.length || edits.has(id) ? "from-edits" : "";
    if (editors.has(id)) showOutput(id, sources.get(id), createElement("template", { innerHTML: html }).content, className);
  }
  if (error) showOutput(cellId, sources.get(cellId), error);
  button.textContent = "Run";
  activeRun = null;
  selectAll(".run").forEach((runButton) => (runButton.disabled = false));
  if (saved.length) refreshProgress();
}

/** Replace the output of the cell `cellId` with `content`, which is the result of `source`. */
function showOutput(cellId, source, content, className = "") {
  const editor = editors.get(cellId);
  const output = editor.cell.querySelector(".output");
  selectAll("[data-widget]", output).forEach((root) => root.sgd.dispose());
  output.replaceChildren(content);
  output.className = `output ${className}`;
  connectPanels(output);
  editor.lastRunSource = source;
  editor.updateDisplay();
}

/** Return the learner's events on a question to which Python has not replied. A demo gives none. */
function listUnprocessedEvents(panel) {
  const events = isDemo(panel) ? [] : panel.listPendingEvents();
  return events.filter((event) => !["visible", "resize", "open"].includes(event.type));
}

/**
 * Replace the worker, because interrupting it needs headers that a static host does not send.
 * Each demo restores its state, and each question resends its unprocessed events. The exception is
 * the panel of `fatalRequest`, which crashed the previous worker.
 */
async function restartPython(message, fatalRequest) {
  python.terminate();
  if (activeRun) showInterruptedRun(activeRun, message);
  activeRun = null;
  document.body.classList.remove("live");
  selectAll(".run").forEach((button) => (button.disabled = true));
  const pythonReady = launchPython();
  for (const panel of listPanels()) {
    const events = listUnprocessedEvents(panel);
    if (panel.root.dataset.widget === fatalRequest?.widget) panel.stop(`${message} Reload the page to use this again.`);
    else if (panel.root.closest(".from-edits")) panel.stop("Run this cell again.");
    else panel.connect(panel.ask);
    events.forEach((event) => panel.sendEvent(event));
  }
  try {
    await pythonReady;
  } catch (error) {
    progressBar.hidden = true;
    statusText.textContent = `Stills only: ${error.message}.`;
    listPanels().forEach((panel) => panel.setWarning("Python could not start again. Reload the page."));
  }
}

function showInterruptedRun({ cellId, button, editedIdsAbove }, message) {
  const notice = createElement("p", { className: "above" }, `${message} Python starts afresh, and your code is kept.`);
  for (const id of editedIdsAbove) {
    notice.append(" The cause may be in ", createElement("a", { href: `#cell-${id}` }, "this edited cell"), " above.");
  }
  showOutput(cellId, editors.get(cellId).textarea.value, notice);
  button.textContent = "Run";
}

/** Resend the events that were unprocessed when the page last unloaded, and store them at the next unload. */
function persistPendingEvents() {
  try {
    const storedEvents = JSON.parse(sessionStorage.getItem(PENDING_EVENTS_KEY)) ?? {};
    sessionStorage.removeItem(PENDING_EVENTS_KEY);
    for (const panel of listPanels()) {
      for (const event of storedEvents[panel.root.dataset.widget] ?? []) {
        panel.sendEvent({ type: event.do, ...event }); // 0.3.0 stored `type` as `do`
      }
    }
    addEventListener("pagehide", storePendingEvents);
    // After a restore from the back/forward cache, the same worker processes them.
    addEventListener("pageshow", () => sessionStorage.removeItem(PENDING_EVENTS_KEY));
  } catch {} // storage is blocked
}

function storePendingEvents() {
  const eventsByWidget = {};
  for (const panel of listPanels()) {
    const events = listUnprocessedEvents(panel);
    if (!events.length) continue;
    const link = panel.root.querySelector("[data-link]")?.dataset.link;
    eventsByWidget[panel.root.dataset.widget] = link ? [{ type: "open", value: link }, ...events] : events;
  }
  sessionStorage.setItem(PENDING_EVENTS_KEY, JSON.stringify(eventsByWidget));
}

/** Reload the editors and questions, after a loaded file or another tab has changed the saved work. */
function handleWorkChange() {
  editors.forEach((editor) => editor.loadSource());
  if (document.body.classList.contains("live")) refreshProgress(true);
}

/** Update the progress tables and the counts in the contents and, if `includeQuestions`, every question. */
async function refreshProgress(includeQuestions = false) {
  for (const panel of listPanels()) {
    if (panel.root.matches(includeQuestions ? ":not(.sgd-demo)" : ".sgd-progress")) panel.reportVisible();
  }
  if (!document.querySelector("[data-done]")) return;
  const { done: doneCounts } = await python.sendRequest({});
  if (!doneCounts) return;
  showDoneCounts(doneCounts);
  try {
    localStorage.setItem(DONE_COUNTS_KEY, JSON.stringify(doneCounts));
  } catch {} // storage is blocked or full
}

function showDoneCounts(doneCounts) {
  for (const label of selectAll("[data-done]")) {
    const [correctCount, questionCount] = doneCounts[label.dataset.done] ?? [0];
    if (!correctCount) label.textContent = "";
    else label.textContent = correctCount === questionCount ? "✓ done" : `${correctCount} of ${questionCount}`;
  }
}
