"""Measuring the milliseconds from an input event in Chromium to the paint of the new picture."""

import statistics
from functools import partial
from time import monotonic, sleep

from tests.browser import driver

# Record the time of the first paint after each frame reaches the DOM, for SVG, IMG and canvas alike.
RECORD_PAINT_TIMES_JS = """
window.paintTimes = [];
const recordPaint = () =>
  requestAnimationFrame(() => setTimeout(() => {
    paintTimes.push(performance.now());
    window.onPaint?.();
  }));
document.addEventListener("load", (event) => event.target.tagName === "IMG" && recordPaint(), true);
const isFrameMutation = (change) => change.target.closest?.(".sgd-front, .overhead");
new MutationObserver((changes) => changes.some(isFrameMutation) && recordPaint())
  .observe(document, { childList: true, attributeFilter: ["d"], subtree: true });
const drawImage = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...args) {
  drawImage.apply(this, args);
  recordPaint();
};
for (const type of ["keydown", "mouseup", "pointermove"])
  addEventListener(type, (event) => { window.inputTime = event.timeStamp; paintTimes.length = 0; }, true);
"""
WAIT_FOR_FIRST_PAINT_JS = """async () => {
  if (!paintTimes.length)
    await new Promise((resolve) => setTimeout((window.onPaint = resolve), 1500));
  return paintTimes.length ? paintTimes[0] - inputTime : null;
}"""
DEFAULT_PAUSE_MS = 150


def create_instrumented_page(browser):
    page = driver.create_offline_page(browser)
    page.add_init_script(RECORD_PAINT_TIMES_JS)
    return page


def measure_latency(page, actions, pause_ms=DEFAULT_PAUSE_MS):
    """Return the median latency of `actions`, each `pause_ms` after the previous one's paint.

    Actions that do not change the picture are left out. If none does, return None.
    """
    latencies = []
    for action in actions:
        sleep(pause_ms / 1000)
        action()
        latencies.append(page.evaluate(WAIT_FOR_FIRST_PAINT_JS))
    latencies = [latency for latency in latencies if latency is not None]
    return statistics.median(latencies) if latencies else None


def measure_key_latency(page, control, max_presses, pause_ms=DEFAULT_PAUSE_MS):
    """Return the median latency of arrow keys towards the farther end, so that no value repeats."""
    control.focus()
    position, max_position = control.evaluate(
        """e => e.options ? [e.selectedIndex, e.length - 1]
            : [+(e.value ?? e.ariaValueNow), +(e.max ?? e.ariaValueMax)]"""
    )
    key = "ArrowRight" if position < max_position / 2 else "ArrowLeft"
    press_count = min(max_presses, round(max(position, max_position - position)))
    return measure_latency(page, [partial(page.keyboard.press, key)] * press_count, pause_ms)


def measure_jump_latency(page):
    """Return the median latency of Home and End on the focused slider, usually not prefetched."""
    keys = "End", "Home", "End"
    return measure_latency(page, [partial(page.keyboard.press, key) for key in keys])


def measure_drag_latency(page, handle):
    """Return the median latency of mouse moves that drag `handle` towards the figure's centre."""
    handle.hover()
    (x, y), (_, center_y) = driver.get_center(handle), driver.get_center(handle.locator(".."))
    step_y = 14 if y < center_y else -14
    page.mouse.down()
    latency = measure_latency(
        page, [partial(page.mouse.move, x - 14 * i, y + step_y * i) for i in range(1, 6)]
    )
    page.mouse.up()
    return latency


def measure_release_latency(page, track):
    """Return the median release-to-last-paint latency of a 2 s drag, or 0 if no frame was pending."""
    latencies, box = [], track.bounding_box()
    for _ in range(3):
        track.hover()
        page.mouse.down()
        start_time = monotonic()
        while (elapsed := monotonic() - start_time) < 2:
            x = box["x"] + box["width"] * (0.05 + 0.9 * abs(1 - elapsed))
            page.mouse.move(x, box["y"] + box["height"] / 2)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"])
        page.mouse.up()
        page.wait_for_timeout(1000)
        latencies.append(page.evaluate("paintTimes.length ? paintTimes.at(-1) - inputTime : 0"))
    return statistics.median(latencies)


def measure_tour_latency(page, demo):
    """Return the median latency of a tour's Continue button. The last press opens the full demo."""
    stop_count = int(demo.locator(".sgd-count").inner_text().split()[-1])
    demo.locator(".sgd-onward").focus()
    return measure_latency(page, [partial(page.keyboard.press, "Enter")] * stop_count)
