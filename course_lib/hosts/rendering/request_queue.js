// The requests of one panel to Python, and the views that it has prefetched. It does not use the DOM.
// Python handles requests in the order in which they are sent, so they can be pipelined.

const BACKGROUND_EVENT_TYPES = ["resize", "visible", "draft"]; // the user awaits no reply
const COALESCED_EVENT_TYPES = ["slide", "drag", ...BACKGROUND_EVENT_TYPES];

/** Return a node of the prefetch tree. It is a state of Python's, with a child for each prefetched event. */
const createStateNode = () => ({ view: undefined, hasFailed: false, children: new Map() });

/**
 * A prefetched event is shown without waiting for any reply. Another event is sent at once too, unless
 * an earlier event has no view yet. It then waits in `unsentEvents`, where later moves replace it.
 */
class RequestQueue {
  unsentEvents = [];
  sentRequests = []; // the `event` and `node` of each event that awaits its reply, in order
  prefetchesInFlight = 0;
  confirmedView = {}; // Python's view as of the last reply
  node = createStateNode(); // Python's state once it has handled every sent event
  frameMs = undefined; // how long Python took for its last slider frame or prefetch
  sendingAllowed = Promise.resolve();
  generation = 0; // replies to requests of an earlier generation are ignored

  /**
   * `ask(event)` resolves to Python's reply. `onViewChange()` is called when `view` may have changed,
   * and `onReply(event, error)` after the reply to each event. `planPrefetch()` returns `maxInFlight`
   * and `paths`, which are sequences of events from the state `node`, each after its prefixes.
   * `waitForPaint()` resolves when the browser has painted the view.
   */
  constructor({ ask, onViewChange, onReply, planPrefetch, waitForPaint }) {
    Object.assign(this, { ask, onViewChange, onReply, planPrefetch, waitForPaint });
  }

  /** The view after the latest event that has one. */
  get view() {
    return this.sentRequests.findLast(({ node }) => node.view)?.node.view ?? this.confirmedView;
  }

  /** Whether `view` reflects every sent event. */
  get isViewCurrent() {
    return !this.sentRequests.length || Boolean(this.sentRequests.at(-1).node.view);
  }

  listPendingEvents() {
    return [...this.sentRequests.map(({ event }) => event), ...this.unsentEvents];
  }

  /** Merge `parts`, which Python has changed for another view of the same widget. */
  mergeExternalView(parts) {
    this.confirmedView = { ...this.confirmedView, ...parts };
    this.node = createStateNode();
    this.onViewChange();
  }

  /** Discard the pending events and the prefetched views. */
  cancel() {
    this.generation++;
    Object.assign(this, { unsentEvents: [], sentRequests: [], prefetchesInFlight: 0, node: createStateNode() });
  }

  enqueue(event) {
    const lastEvent = this.unsentEvents.at(-1);
    if (COALESCED_EVENT_TYPES.includes(event.type) && lastEvent?.type === event.type && lastEvent.name === event.name) {
      this.unsentEvents.pop();
    }
    this.unsentEvents.push(event);
    this.flush();
  }

  /** Send the events that need not wait, and then the planned prefetches. */
  flush() {
    while (this.unsentEvents.length) {
      const childNode = this.findNode([this.unsentEvents[0]]);
      const prefetchedNode = childNode?.hasFailed ? undefined : childNode;
      if (!prefetchedNode && !this.isViewCurrent) return;
      const event = this.unsentEvents.shift();
      this.node = prefetchedNode ?? createStateNode();
      this.sentRequests.push({ event, node: this.node });
      if (this.node.view) {
        this.onViewChange();
        this.sendingAllowed = this.waitForPaint(); // JupyterLab's work for a message would delay the paint
      }
      // Nobody waits for the reply to a prefetched event, so it shares a message with the next prefetch.
      this.sendRequest(event, prefetchedNode && this.findPrefetchPath());
    }
    for (let path = this.findPrefetchPath(); path; path = this.findPrefetchPath()) this.sendRequest(undefined, path);
  }

  findNode(path) {
    return path.reduce((node, event) => node?.children.get(JSON.stringify(event)), this.node);
  }

  /** Return the first planned path that has not been requested, if a prefetch may be sent now. */
  findPrefetchPath() {
    if (this.unsentEvents.length) return undefined;
    const { paths, maxInFlight } = this.planPrefetch();
    return this.prefetchesInFlight < maxInFlight ? paths.find((path) => !this.findNode(path)) : undefined;
  }

  /** Send `event`, a prefetch of `path`, or both in that order, and process the reply. */
  async sendRequest(event, path) {
    const { generation } = this;
    const pathNode = createStateNode();
    let message = event;
    if (path) {
      message = { type: "prefetch", commit: event, after: path.slice(0, -1), value: path.at(-1) };
      this.findNode(message.after).children.set(JSON.stringify(message.value), pathNode);
      this.prefetchesInFlight++;
    }
    await this.sendingAllowed;
    if (generation !== this.generation) return;
    const { view, prefetched, error, milliseconds } = await this.ask(message);
    if (generation !== this.generation) return;
    if (path || event.type === "slide") this.frameMs = milliseconds ?? this.frameMs;
    this.confirmedView = { ...this.confirmedView, ...view };
    if (prefetched) pathNode.view = { ...this.confirmedView, ...prefetched };
    else pathNode.hasFailed = true;
    if (path) this.prefetchesInFlight--;
    if (event) this.sentRequests.shift();
    this.onViewChange();
    if (event) this.onReply(event, error);
    this.flush();
  }
}
