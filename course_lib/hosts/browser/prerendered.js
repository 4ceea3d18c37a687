// Starts every panel of a web page on the views that the export prerendered, before Python loads.

let hasPythonFailed = false;

/** Called by start.js: the settings of a link will never be applied, so each notice must say that. */
function reportPythonFailure() {
  hasPythonFailed = true;
  for (const { sgd: panel } of document.querySelectorAll(".sgd-demo")) {
    if (panel?.pendingLink) panel.openLink(panel.pendingLink);
  }
}

/** Whether the query string `link` specifies a value that differs from those of the prerendered `view`. */
function requiresPython(link, view) {
  const template = Object.assign(document.createElement("template"), { innerHTML: view.readout });
  const viewSettings = new URLSearchParams(template.content.querySelector("[data-link]").dataset.link);
  if (!viewSettings.has("stop")) viewSettings.set("stop", "all");
  return [...new URLSearchParams(link)].some(([name, value]) => {
    const viewValue = viewSettings.get(name) ?? undefined;
    return value !== viewValue && Number(value) !== Number(viewValue);
  });
}

/** Create the notice for a demo that shows the defaults of `stop` and not the settings of a link. */
function createLinkNotice(root, stop) {
  const notice = Object.assign(document.createElement("div"), { role: "status" });
  // live.js does not connect a demo that has no control.
  const hasControls = root.querySelector(":scope > :not(.sgd-link-notice) [data-event]");
  const hasPython = document.body.classList.contains("has-python");
  if (hasPython && hasControls && !hasPythonFailed) {
    notice.append("Loading Python to show this link’s settings. The picture behind still has the default ones.");
    return notice;
  }
  let cause = "Python could not be loaded";
  if (!hasControls) cause = "this demo has no controls";
  if (!hasPython) cause = "the reading edition has no Python";
  const button = Object.assign(document.createElement("button"), { textContent: "Show the default settings" });
  Object.assign(button.dataset, { event: "stop", name: stop });
  notice.append(`This link’s settings cannot be shown, because ${cause}.`, button);
  return notice;
}

/** Return an `ask` function that replies to "stop", "open" and "resize" with prerendered views. */
function createPrerenderedResponder(root) {
  let layout = "wide";
  let stop = root.querySelector(".sgd-count") ? "1" : "all";
  let returnStop = "1"; // where "Back to the tour" leads
  let prerendered;
  return async (event) => {
    const script = root.querySelector(".sgd-drawn");
    if (!script || !["resize", "stop", "open"].includes(event.type)) return {};
    prerendered ??= JSON.parse(script.textContent);
    if (event.type === "resize") layout = event.value[0] < NARROW_LAYOUT_WIDTH ? "narrow" : "wide";
    else root.sgd.clearPendingLink();
    const query = event.type === "open" && new URLSearchParams(event.value);
    const hasView = (name) => `${layout} ${name}` in prerendered.views;
    const requestedStop = query ? (query.get("stop") ?? "all") : event.name;
    if (hasView(requestedStop)) stop = requestedStop;
    if (query) returnStop = Number(query.get("from")) && hasView(query.get("from")) ? query.get("from") : "1";
    if (stop !== "all") returnStop = stop;
    const partIndices = Object.entries(prerendered.views[`${layout} ${stop}`]);
    const view = Object.fromEntries(partIndices.map(([name, index]) => [name, prerendered.parts[index]]));
    if (stop === "all" && returnStop !== "1") {
      // The Explore view was prerendered after stop 1.
      view.bar = view.bar.replace('data-event="stop" data-name="1"', `data-event="stop" data-name="${returnStop}"`);
      view.readout = view.readout.replace('data-link="stop=all', (match) => `${match}&amp;from=${returnStop}`);
    }
    if (query && requiresPython(event.value, view)) {
      root.sgd.setPendingLink(event.value, createLinkNotice(root, stop));
    }
    return { view };
  };
}

function startPanels(container) {
  for (const root of container.querySelectorAll("[data-widget]")) {
    if (!root.sgd) new PanelController(root, createPrerenderedResponder(root), false);
  }
}

/** Return the demo element, if any, and the query string of a URL such as #cell-ID?stop=3. */
function parseDemoLink() {
  const [id, link] = location.hash.slice(1).split("?");
  return { root: link && document.getElementById(id)?.querySelector(".sgd-demo"), link };
}

/** The browser paints a page while it downloads, so follow the link as soon as its demo is parsed. */
function followDemoLinkWhileParsing() {
  const observer = new MutationObserver(() => {
    const { root } = parseDemoLink();
    if (!root) return;
    const isParsed = Boolean(root.querySelector(":scope > .sgd-warning")); // the last child
    root.classList.toggle("sgd-parsing", !isParsed);
    if (!isParsed) return;
    observer.disconnect();
    startPanels(root.parentElement);
    followDemoLink();
  });
  observer.observe(document, { childList: true, subtree: true });
  addEventListener("DOMContentLoaded", () => observer.disconnect());
}

function followDemoLink() {
  const { root, link } = parseDemoLink();
  if (!root) return;
  root.sgd.openLink(link);
  for (let details = root.closest("details"); details; details = details.parentElement.closest("details")) {
    details.open = true;
  }
  root.scrollIntoView();
}

async function shareDemoLink(button) {
  const cell = button.closest(".cell");
  const link = cell.querySelector(".sgd-demo").sgd.pendingLink ?? cell.querySelector("[data-link]").dataset.link;
  const url = new URL(`#${cell.id}?${link}`, location.href);
  history.replaceState(null, "", url);
  const statusText = button.nextElementSibling;
  try {
    await navigator.clipboard.writeText(url.href);
    statusText.textContent = "Copied.";
  } catch {
    statusText.textContent = "The link is in the address bar."; // the clipboard needs https, and permission
  }
  setTimeout(() => (statusText.textContent = ""), 4000);
}

followDemoLinkWhileParsing();
addEventListener("DOMContentLoaded", () => {
  startPanels(document);
  for (const button of document.querySelectorAll(".share")) {
    Object.assign(button, { disabled: false, onclick: () => shareDemoLink(button) });
  }
  addEventListener("hashchange", followDemoLink);
});
