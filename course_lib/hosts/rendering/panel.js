// The front end of every demo and question. It shows the HTML that Python sends, and reports the
// user's actions on elements that have `data-event`. It does no mathematics and no grading.
// It is a classic script, because a page opened as a file cannot import a module. `read_panel_script`
// joins it with request_queue.js and prefetch.js.

const REPLY_TIMEOUT_MS = 2500; // after this long without a reply, a warning is shown
const POLL_INTERVAL_MS = 3000; // between refreshes of a visible progress table
const IDLE_DELAY_MS = 100; // without an event, before the less likely views are prefetched
const PAINT_TIMEOUT_MS = 100;
const NARROW_LAYOUT_WIDTH = 600; // pixels; display/state.py and view.css have the same value
const TEXT_BOX_SELECTOR = "[type=text], textarea";
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Update the node `current` in place to equal `target`, which preserves focus and pointer capture. */
function morphNode(current, target) {
  if (current.nodeName !== target.nodeName || current.dataset?.key !== target.dataset?.key) {
    current.replaceWith(target);
    return;
  }
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== target.nodeValue) current.nodeValue = target.nodeValue;
    return;
  }
  for (const name of current.getAttributeNames()) {
    if (!target.hasAttribute(name) && name !== "open") current.removeAttribute(name);
  }
  for (const { name, value } of target.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  morphChildren(current, target);
}

function morphChildren(current, target) {
  const currentChildren = [...current.childNodes];
  const targetChildren = [...target.childNodes];
  for (const [index, child] of targetChildren.entries()) {
    if (currentChildren[index]) morphNode(currentChildren[index], child);
    else current.append(child);
  }
  for (const child of currentChildren.slice(targetChildren.length)) child.remove();
}

/** Resolve after the next paint. The timeout is for a hidden tab, which runs no animation frames. */
function waitForPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, PAINT_TIMEOUT_MS);
  });
}

/**
 * Controls the element `root` of one demo or question, and is available as `root.sgd`.
 * `ask(event)` resolves to `{view}`, which has the changed parts, or to `{error}`.
 * Unless `isLive`, Python is not connected yet, and only a tour's buttons are enabled.
 */
class PanelController {
  isStopped = false;
  isVisible = false;
  editedInputs = new WeakSet(); // text boxes whose value Python has not received
  renderedView = {}; // the HTML that each part was last given

  constructor(root, ask, isLive = true) {
    Object.assign(this, { root, ask, isLive });
    root.tabIndex = -1; // so that a click on plain text gives this panel the keyboard focus
    root.sgd = this;
    this.prefetchPlanner = new PrefetchPlanner(root);
    this.requests = new RequestQueue({
      ask: (event) => this.ask(event),
      onViewChange: () => this.renderView(),
      onReply: (event, error) => this.handleReply(event, error),
      planPrefetch: () => (this.canPrefetch ? this.prefetchPlanner.createPlan(this.requests) : EMPTY_PREFETCH_PLAN),
      waitForPaint,
    });
    this.addEventListeners();
    installKeyGuard();
    this.resizeObserver = new ResizeObserver(() => this.reportResize());
    this.resizeObserver.observe(this.getPart("front") ?? root);
    this.visibilityObserver = new IntersectionObserver((entries) => this.setVisible(entries.at(-1).isIntersecting));
    this.visibilityObserver.observe(root);
    this.enterIdleState();
  }

  /** Whether any event awaits its reply. Prefetches do not count. */
  get busy() {
    return this.listPendingEvents().length > 0;
  }

  get canPrefetch() {
    return this.isLive && !this.isStopped && !this.restoreEvent && this.isVisible && Boolean(this.getPart("front"));
  }

  /** Switch to a Python that has no state for this panel. The state is sent before the next event. */
  connect(ask) {
    const state = this.root.querySelector("[data-link]")?.dataset;
    this.stop("");
    this.restoreEvent = state && { type: "open", value: this.pendingLink ?? state.link, memory: state.memory };
    Object.assign(this, { ask, isLive: true });
    this.resume();
    if (this.isVisible || this.pendingLink) this.reportVisible();
  }

  /** Cover the view with the element `notice`, until Python has applied `link` or a stop is chosen. */
  setPendingLink(link, notice) {
    this.clearPendingLink();
    this.pendingLink = link;
    notice.className = "sgd-link-notice";
    this.root.append(notice);
    this.root.classList.add("sgd-link-pending");
  }

  clearPendingLink() {
    this.pendingLink = undefined;
    this.getPart("link-notice")?.remove();
    this.root.classList.remove("sgd-link-pending");
  }

  /** Restore the state in the query string `link`, such as "stop=3". */
  openLink(link) {
    this.sendEvent({ type: "open", value: link });
  }

  /** Pause the timeline, if it is playing. */
  pause() {
    if (this.root.querySelector("[data-tick]")) this.sendEvent({ type: "play", name: "pause" });
  }

  getPart(name) {
    return this.root.querySelector(`:scope > .sgd-${name}`);
  }

  /** Return the events that await a reply, in order, whether or not they have been sent. */
  listPendingEvents() {
    return this.requests.listPendingEvents();
  }

  /** Show `parts`, which do not come from a reply to this panel. */
  applyView(parts) {
    this.requests.mergeExternalView(parts);
    if (!this.busy) this.enterIdleState();
  }

  /** Update the elements of the parts whose HTML has changed. */
  renderView() {
    const { view } = this.requests;
    const template = document.createElement("template");
    const hadTourFocus = document.activeElement?.matches("[data-event=stop]") && this.root.contains(document.activeElement);
    for (const [name, html] of Object.entries(view)) {
      if (html === this.renderedView[name]) continue;
      template.innerHTML = html;
      morphChildren(this.getPart(name), template.content);
    }
    this.renderedView = view;
    // If the focused tour button was removed or hidden, keep the keyboard focus in the tour's bar.
    if (hadTourFocus && !document.activeElement.matches("[data-event=stop]:not([hidden])")) {
      this.getPart("bar").lastElementChild.focus({ preventScroll: true });
    }
  }

  /** Dim the view and show `message` over it. An empty `message` removes the warning. */
  setWarning(message) {
    this.root.classList.toggle("sgd-stale", Boolean(message));
    this.getPart("warning").textContent = message;
  }

  /** Discard the pending events, ignore new ones until `resume`, and show `message`. */
  stop(message) {
    this.isStopped = true;
    this.requests.cancel();
    this.clearReplyTimer();
    this.setWarning(message);
  }

  resume() {
    this.isStopped = false;
    this.setWarning("");
    this.enterIdleState();
  }

  dispose() {
    this.isStopped = true;
    this.setVisible(false);
    this.resizeObserver.disconnect();
    this.visibilityObserver.disconnect();
  }

  sendEvent(event) {
    if (this.isStopped) {
      this.enterIdleState();
      return;
    }
    this.prefetchPlanner.isUserIdle = false;
    if (this.restoreEvent) this.requests.enqueue({ ...this.restoreEvent, viewport: this.getViewport(), isBackground: true });
    this.restoreEvent = null;
    this.requests.enqueue(event);
    this.startReplyTimer();
  }

  /** Warn after `REPLY_TIMEOUT_MS` if a user's event is pending, even behind a background event. */
  startReplyTimer() {
    const isBackground = (event) => event.isBackground || BACKGROUND_EVENT_TYPES.includes(event.type);
    if (this.listPendingEvents().every(isBackground)) return;
    this.replyTimer ??= setTimeout(() => {
      if (this.busy) this.setWarning("Waiting for Python, which is busy or has stopped.");
    }, REPLY_TIMEOUT_MS);
  }

  clearReplyTimer() {
    clearTimeout(this.replyTimer);
    this.replyTimer = undefined;
  }

  handleReply(event, error) {
    this.clearReplyTimer();
    if (this.isLive && event.type === "open") this.clearPendingLink();
    if (error || this.getPart("warning").textContent) this.setWarning(error ?? "");
    if (!BACKGROUND_EVENT_TYPES.includes(event.type) && !this.getPart("front")) this.refreshProgressTables();
    if (this.busy) this.startReplyTimer();
    else this.enterIdleState();
  }

  refreshProgressTables() {
    for (const { sgd: table } of document.querySelectorAll(".sgd-progress")) {
      if (table !== this && table?.isVisible) table.reportVisible();
    }
  }

  /** Reset each control to Python's value, and schedule the next timeline tick or prefetch. */
  enterIdleState() {
    for (const control of this.root.querySelectorAll("button, input, select, textarea")) {
      control.disabled = !this.isLive && control.dataset.event !== "stop";
    }
    for (const input of this.root.querySelectorAll("input, textarea")) {
      if (input.value === input.defaultValue) this.editedInputs.delete(input); // Python has the typed text
      else if (!this.editedInputs.has(input)) input.value = input.defaultValue;
    }
    for (const select of this.root.querySelectorAll("select")) {
      select.value = select.querySelector("[selected]").value;
    }
    this.scheduleIdleTimer();
  }

  scheduleIdleTimer() {
    clearTimeout(this.idleTimer);
    const tickDelay = !this.isStopped && this.root.querySelector("[data-tick]")?.dataset.tick;
    if (tickDelay) this.idleTimer = setTimeout(() => this.sendEvent({ type: "play", name: "tick" }), tickDelay);
    else this.idleTimer = setTimeout(() => this.startIdlePrefetch(), IDLE_DELAY_MS);
  }

  startIdlePrefetch() {
    if (this.busy) return;
    this.prefetchPlanner.isUserIdle = true;
    this.requests.flush();
  }

  /** Return the picture's `[width, height]`. The height is null unless it is fixed, as on a slide. */
  getViewport() {
    const picture = this.getPart("front");
    if (!picture?.clientWidth) return undefined;
    return [picture.clientWidth, getComputedStyle(picture).containerType === "size" ? picture.clientHeight : null];
  }

  /** Send "resize" if the viewport needs another layout than the last one reported. */
  reportResize() {
    const viewport = this.getViewport();
    if (!viewport || this.isStopped) return;
    const [width, height] = viewport;
    let layoutKey = width < NARROW_LAYOUT_WIDTH ? "narrow" : "wide";
    if (height) layoutKey = `${width}x${height}`;
    if (layoutKey !== (this.layoutKey ?? "wide")) this.sendEvent({ type: "resize", value: viewport });
    this.layoutKey = layoutKey;
  }

  setVisible(isVisible) {
    this.isVisible = isVisible;
    clearInterval(this.pollTimer);
    if (!isVisible) return;
    this.reportVisible();
    if (this.root.matches(".sgd-progress")) {
      this.pollTimer = setInterval(() => {
        if (!document.hidden) this.reportVisible();
      }, POLL_INTERVAL_MS);
    }
  }

  /** Send "visible": a question reloads its answer, which another tab may have changed, and a demo precomputes. */
  reportVisible() {
    if (!this.isStopped) this.sendEvent({ type: "visible" });
  }

  commitInput(input) {
    this.editedInputs.delete(input);
    this.sendEvent({ type: input.dataset.event, name: input.dataset.name, value: input.value });
  }

  addEventListeners() {
    const delegateEvent = (type, selector, handler) =>
      this.root.addEventListener(type, (event) => {
        const element = event.target.closest(selector);
        if (element) handler(element, event);
      });
    delegateEvent("input", "[data-event=slide]", (control) => this.commitInput(control));
    delegateEvent("input", TEXT_BOX_SELECTOR, (input) => this.editedInputs.add(input));
    delegateEvent("input", "[data-event=answer]", (input) => this.sendEvent({ type: "draft", value: input.value }));
    // Only number boxes commit on blur. An answer's verdict would shift the layout during the click
    // that caused the blur.
    delegateEvent("focusout", "[data-event=input]", (input) => {
      if (this.editedInputs.has(input)) this.commitInput(input);
    });
    delegateEvent("click", "button[data-event]:not([data-event=drag])", ({ dataset }, { detail: clickCount }) => {
      if (clickCount > 1 && !("repeats" in dataset)) return; // the second click of a double click
      if (dataset.event === "check") this.commitInput(this.root.querySelector("[data-event=answer]"));
      else this.sendEvent({ type: dataset.event, name: dataset.name });
    });
    delegateEvent("pointerdown", "[data-event=drag]", (_, event) => this.startDrag(event));
    delegateEvent("click", "[data-event=pick]", ({ dataset }, event) => this.moveHandle(dataset.name, event.clientX, event.clientY));
    delegateEvent("focusin", `:focus-visible:not(${TEXT_BOX_SELECTOR})`, () => {
      if (!this.isPointerFocus) this.scrollPictureIntoView();
    });
    delegateEvent("focusin", "[data-event=slide]", () => {
      if (!this.isPointerFocus) this.startIdlePrefetch();
    });
    delegateEvent("pointerup", "*", () => {
      if (!this.busy) this.scheduleIdleTimer();
    });
    delegateEvent("pointerdown", "*", () => setTimeout(() => (this.isPointerFocus = false)));
    this.root.addEventListener("pointerdown", () => (this.isPointerFocus = true), true);
  }

  handleKeyDown(event) {
    const { target, key } = event;
    if (event.isComposing || event.keyCode === 229) return; // IME composition; Safari sets only keyCode
    this.prefetchPlanner.recordKeyDown(event);
    // An open popover or dialog takes the first Escape.
    if (key === "Escape" && !document.querySelector(":popover-open, dialog:modal")) this.releaseFocus();
    if (key === "Enter" && target.matches("[type=text]")) {
      event.preventDefault();
      this.commitInput(target);
    }
    if (ARROW_DIRECTIONS[key] && target.matches("[data-event=drag]")) {
      event.preventDefault();
      this.sendEvent({ type: "nudge", name: target.dataset.name, value: ARROW_DIRECTIONS[key] });
    }
  }

  /** Move the focus out of the panel: to its cell in a notebook, and elsewhere to the point after it. */
  releaseFocus() {
    const notebookCell = this.root.closest(".jp-Cell[tabindex]");
    if (notebookCell) {
      notebookCell.focus({ preventScroll: true });
      return;
    }
    // After a plain `blur`, Tab would go to the panel's next control.
    const exitPoint = Object.assign(document.createElement("span"), { tabIndex: -1 });
    this.root.append(exitPoint);
    exitPoint.focus({ preventScroll: true });
    exitPoint.remove();
  }

  /** Scroll a demo into view, if it fits the window. Called when a control gets keyboard focus. */
  scrollPictureIntoView() {
    if (this.getPart("front") && this.root.offsetHeight < 0.85 * innerHeight) {
      requestAnimationFrame(() => this.root.scrollIntoView({ block: "nearest" }));
    }
  }

  /** Drag the handle nearest to `downEvent`, as handles may overlap, and keep its offset from the pointer. */
  startDrag(downEvent) {
    if (downEvent.button) return;
    const offsets = [...this.root.querySelectorAll("[data-event=drag]")].map((handle) => {
      const rect = handle.getBoundingClientRect();
      return { handle, dx: rect.x + rect.width / 2 - downEvent.clientX, dy: rect.y + rect.height / 2 - downEvent.clientY };
    });
    const [{ handle, dx, dy }] = offsets.sort((a, b) => Math.hypot(a.dx, a.dy) - Math.hypot(b.dx, b.dy));
    downEvent.preventDefault();
    handle.focus({ preventScroll: true, focusVisible: false });
    handle.setPointerCapture(downEvent.pointerId);
    // The browser delays "pointermove" until the next animation frame, but not "pointerrawupdate".
    const moveProperty = "onpointerrawupdate" in handle ? "onpointerrawupdate" : "onpointermove";
    handle[moveProperty] = (moveEvent) => this.moveHandle(handle.dataset.name, moveEvent.clientX + dx, moveEvent.clientY + dy);
    handle.onlostpointercapture = () => (handle[moveProperty] = null);
  }

  /** Send the client coordinates `x` and `y` of the handle `name`, as fractions of the picture. */
  moveHandle(name, x, y) {
    const rect = this.getPart("front").getBoundingClientRect();
    this.sendEvent({ type: "drag", name, value: [(x - rect.x) / rect.width, (y - rect.y) / rect.height] });
  }
}

/**
 * Keep keys that are pressed in a panel from Jupyter's shortcuts, where "d d" deletes a cell.
 * Only a capturing listener on `window` runs before Jupyter's.
 */
function installKeyGuard() {
  if (window.sgdKeys) return; // each widget loads its own copy of this script
  window.sgdKeys = true;
  const interceptKey = (event) => {
    const panel = event.target.closest?.(".sgd")?.sgd;
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey || (event.key === "Enter" && event.shiftKey);
    // In a text box these shortcuts edit or submit. Jupyter would rerun the cell, and lose the text.
    const isEditingKey = event.target.matches?.("input, textarea") && /^([azxcvy]|Enter)$/i.test(event.key);
    if (!panel || (isShortcut && !isEditingKey)) return;
    if (event.key !== "Escape") event.stopPropagation();
    panel.handleKeyDown(event);
  };
  window.addEventListener("keydown", interceptKey, true);
}
