// The buttons Download my work and Load work. Loading deletes nothing: a replaced answer can be restored.

import { createButton, createElement } from "./elements.js";
import * as work from "./work.js";

const MAX_FILE_MEGABYTES = 50; // several times a browser's storage quota
const CONFLICTS_KEY = "sgd-stability other answers";
const STORAGE_ADVICE =
  "A browser may clear them: Safari does after seven days without a visit. Download your work to keep it.";

// Each conflict is `{ id, answers, instead }`: the `answers` that a load skipped or replaced, and the
// answer that is in effect `instead`.
let conflicts = [];

const showStatus = (message) => (document.getElementById("work-status").textContent = message);
const isJsonEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const hasAnswer = (record) => record !== undefined && record.answer !== null;

/** Enable the buttons. `onWorkChange` is called when a file or another tab has changed the work. */
export function setUpTransfer(onWorkChange) {
  const [downloadButton, loadButton, fileInput, statusText] = ["download", "load", "file", "work-status"].map((id) =>
    document.getElementById(id),
  );
  const swapButton = createButton("", () => {
    swapConflictingAnswers();
    refreshPage();
  });
  const refreshPage = () => {
    const conflictCount = listConflicts().length;
    swapButton.hidden = !conflictCount;
    swapButton.textContent = conflictCount === 1 ? "Use the other answer" : `Use the other ${conflictCount} answers`;
    onWorkChange();
  };
  statusText.after(swapButton, createElement("p", { id: "work-advice" }, STORAGE_ADVICE));
  const banner = createElement("p", { id: "not-saving", role: "alert", hidden: true });
  banner.append(createElement("span"), createButton("Download", downloadWork));
  document.body.append(banner);
  downloadButton.disabled = loadButton.disabled = false;
  downloadButton.onclick = downloadWork;
  loadButton.onclick = () => fileInput.click();
  fileInput.onchange = async () => {
    const [file] = fileInput.files;
    if (!file) return;
    if (file.size > MAX_FILE_MEGABYTES * 1e6) {
      showStatus(`That file is over ${MAX_FILE_MEGABYTES} MB, so nothing was loaded. Choose an answers.jsonl.`);
    } else {
      showStatus(await readFileText(file).then(mergeWork, () => "That file could not be opened, so nothing was loaded."));
    }
    fileInput.value = "";
    refreshPage();
  };
  work.addStorageListener(refreshPage);
  refreshPage();
}

/** Download the latest record of each id, except deleted ones. The file is ASCII, so no editor corrupts it. */
function downloadWork() {
  const escapeNonAscii = (line) =>
    line.replace(/[^\0-\x7e]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const lines = [...work.getLatestRecords().values()].filter(hasAnswer).map((record) => JSON.stringify(record));
  const blob = new Blob([...lines, ...work.listUnreadableLines()].map((line) => `${escapeNonAscii(line)}\n`));
  createElement("a", { href: URL.createObjectURL(blob), download: "answers.jsonl" }).click();
}

function readFileText(file) {
  return new Promise((resolve, onerror) => {
    Object.assign(new FileReader(), { onload: ({ target }) => resolve(target.result), onerror }).readAsText(file);
  });
}

/** Merge the records in the text `content` into the saved work, and return a summary for the learner. */
function mergeWork(content) {
  const lines = content.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
  const records = lines.map((line) => (line.includes("\ufffd") ? null : work.parseRecord(line))).filter(Boolean);
  if (!records.length) {
    return "That file has no work in a format that this page reads, so nothing was loaded. Choose an answers.jsonl, saved as UTF-8.";
  }
  const localRecords = work.getLatestRecords();
  const conflictsById = new Map(listConflicts().map((conflict) => [conflict.id, conflict]));
  const counts = { unchanged: 0, codeConflicts: 0, answerConflicts: 0 };
  const loadedRecords = [];
  for (const incoming of [...work.getLatestRecords(records).values()].filter(hasAnswer)) {
    const { id, answer, time, base, question } = incoming;
    const local = localRecords.get(id);
    if (hasAnswer(local) ? isJsonEqual(local.answer, answer) : isObsoleteDraft(incoming, localRecords)) {
      counts.unchanged++;
      continue;
    }
    const [older, newer] = !hasAnswer(local) || time > local.time ? [local, incoming] : [incoming, local];
    if (hasAnswer(older) && work.isCodeId(id)) {
      work.archiveVersion(older);
      counts.codeConflicts++;
    } else if (hasAnswer(older)) {
      const earlierAnswers = (conflictsById.get(id)?.answers ?? []).filter(
        (earlier) => !isJsonEqual(earlier, older.answer) && !isJsonEqual(earlier, newer.answer),
      );
      conflictsById.set(id, { id, answers: [older.answer, ...earlierAnswers], instead: newer.answer });
      counts.answerConflicts++;
    }
    if (newer === incoming) loadedRecords.push({ id, answer, time, base, question });
  }
  work.writeRecords(loadedRecords);
  storeConflicts([...conflictsById.values()]);
  const summaryRows = [
    ["Here already", counts.unchanged, ""],
    ["Cells with other code here", counts.codeConflicts, " The later code is in the cell, and the other is under it."],
    ["Questions with another answer here", counts.answerConflicts, " The later answer counts."],
    ["Lines that could not be read", lines.length - records.length, ""],
  ];
  const sentences = summaryRows.filter(([, count]) => count).map(([label, count, detail]) => ` ${label}: ${count}.${detail}`);
  return `Entries loaded: ${loadedRecords.length}.${sentences.join("")}`;
}

/** Return whether a record is a draft that is older than its question's answer in `localRecords`. */
function isObsoleteDraft({ id, time }, localRecords) {
  const submitted = localRecords.get(id.replace(/^draft:/, ""));
  return hasAnswer(submitted) && submitted.time > time;
}

/** Return the conflicts whose questions have not been answered again since. */
function listConflicts() {
  try {
    conflicts = JSON.parse(localStorage.getItem(CONFLICTS_KEY)) ?? conflicts;
  } catch {} // storage is blocked
  const localRecords = work.getLatestRecords();
  return conflicts.filter(({ id, instead }) => isJsonEqual(localRecords.get(id)?.answer, instead));
}

function storeConflicts(newConflicts) {
  conflicts = newConflicts;
  try {
    localStorage.removeItem(CONFLICTS_KEY); // so that `conflicts` is used if `setItem` exceeds the quota
    localStorage.setItem(CONFLICTS_KEY, JSON.stringify(newConflicts));
  } catch {}
}

/** Put each conflict's first alternative into effect, and move the replaced answer to the end of its list. */
function swapConflictingAnswers() {
  const openConflicts = listConflicts();
  const records = work.getLatestRecords();
  openConflicts.forEach(({ id, answers }) => work.writeRecord(id, answers[0], { question: records.get(id).question }));
  storeConflicts(openConflicts.map(({ id, answers: [next, ...rest], instead }) => ({ id, answers: [...rest, instead], instead: next })));
  showStatus(`Answers changed: ${openConflicts.length}. Those that they replace are now on offer.`);
}
