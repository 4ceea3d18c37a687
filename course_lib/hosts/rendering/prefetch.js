// Chooses the views to prefetch for a demo. A running prefetch cannot be interrupted, so there are none
// while the pointer is down, and several at once only while Python outpaces the arrow keys.

const PREFETCH_DEPTH = 3; // steps ahead of the arrow keys; hides a round trip of that many key intervals
const FAST_FRAME_MS = 100; // slower frames are prefetched only while the user is idle, and one step ahead
const MAX_PREFETCH_FRAME_MS = 500; // slower frames of a slider are not prefetched
const RANGE_KEY_DIRECTIONS = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };
const SELECT_KEY_DIRECTIONS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const EMPTY_PREFETCH_PLAN = { paths: [], maxInFlight: 0 };

class PrefetchPlanner {
  isUserIdle = false;
  isPointerDown = false;
  stepDirection = 0; // 1 or -1 if the last input was an arrow key on a slider or list
  stepIntervalMs = Infinity;
  lastKeyTime = -Infinity;

  constructor(root) {
    this.root = root;
    for (const type of ["pointerdown", "focusin"]) {
      root.addEventListener(type, () => Object.assign(this, { stepDirection: 0, stepIntervalMs: Infinity }), true);
    }
    root.addEventListener("pointerdown", () => (this.isPointerDown = true));
    // A list's popup swallows "pointerup", and then fires "change" if an option is chosen.
    for (const type of ["pointerup", "pointercancel", "pointerleave", "change"]) {
      root.addEventListener(type, () => (this.isPointerDown = false));
    }
  }

  recordKeyDown({ target, key, timeStamp }) {
    const directions = target.matches("select") ? SELECT_KEY_DIRECTIONS : RANGE_KEY_DIRECTIONS;
    this.stepDirection = directions[key] ?? 0;
    this.stepIntervalMs = timeStamp - this.lastKeyTime;
    this.lastKeyTime = timeStamp;
    this.isPointerDown = false;
  }

  /** Return the `paths` to prefetch, most likely first, and `maxInFlight`, for the RequestQueue `requests`. */
  createPlan({ frameMs, isViewCurrent }) {
    if (this.isPointerDown || this.root.querySelector("[data-tick]")) return EMPTY_PREFETCH_PLAN;
    if (this.isUserIdle) return { paths: this.listIdlePaths(frameMs), maxInFlight: 1 };
    const outpacesKeys = frameMs < Math.min(this.stepIntervalMs, FAST_FRAME_MS);
    if (!outpacesKeys) return EMPTY_PREFETCH_PLAN;
    const stepPaths = this.stepDirection ? this.listStepPaths(this.stepDirection, PREFETCH_DEPTH) : [];
    // A button's name comes from the view, so an outdated view would give the wrong event.
    const buttonPaths = isViewCurrent ? this.listButtonPaths("[data-repeats]:focus") : [];
    return { paths: [...stepPaths, ...buttonPaths], maxInFlight: PREFETCH_DEPTH };
  }

  listIdlePaths(frameMs) {
    const buttonPaths = this.listButtonPaths("[data-repeats]:focus, .sgd-onward");
    if (frameMs > MAX_PREFETCH_FRAME_MS) return buttonPaths;
    const direction = this.stepDirection || 1;
    const depth = frameMs < FAST_FRAME_MS ? 2 : 1;
    const forwardPaths = this.listStepPaths(direction, depth);
    const backwardPaths = this.listStepPaths(-direction, this.stepDirection ? 1 : depth);
    return [...forwardPaths, ...backwardPaths, ...buttonPaths].sort((a, b) => a.length - b.length);
  }

  /** Return the paths of 1 to `depth` steps in `direction` of the focused slider or list. */
  listStepPaths(direction, depth) {
    const control = this.root.querySelector("[data-event=slide]:focus");
    if (!control) return [];
    const lastIndex = Number(control.max ?? control.length - 1);
    const events = Array.from({ length: depth }, (_, offset) => Number(control.value) + direction * (offset + 1))
      .filter((index) => index >= 0 && index <= lastIndex)
      .map((index) => ({ type: "slide", name: control.dataset.name, value: `${index}` }));
    return events.map((_, index) => events.slice(0, index + 1));
  }

  listButtonPaths(selector) {
    return [...this.root.querySelectorAll(selector)].map(({ dataset }) => [{ type: dataset.event, name: dataset.name }]);
  }
}
