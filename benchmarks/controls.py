"""Benchmark input-to-paint latency in JupyterLab and on the live site, against baseline widgets.

The quick form measures lesson 3 at two key rates, on a stock server, the course's server and the site.
The full form adds every kind of interaction, on a sample of the lessons' controls.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import nbformat
import psutil

from benchmarks import latency
from benchmarks.baselines import NOTEBOOK_SOURCES
from benchmarks.timing import report_metric
from course_lib.editions import lessons
from course_lib.editions.site.export import export_site, get_page_name
from tests.browser import driver

KEY_PAUSES_MS = 50, 300
SURVEYED_LESSON_NUMBERS = "0", "3", "6", "10", "13"
SURVEYED_CONTROL_STRIDE = 3  # every third control of a lesson is measured
STOCK_SERVER_COMMAND = sys.executable, "-m", "jupyterlab", "--allow-root", "--ip=127.0.0.1"
SLIDER_SELECTOR = ".noUi-handle, .sgd [type=range]"


@contextmanager
def open_in_jupyterlab(browser, server, name):
    page = latency.create_instrumented_page(browser)
    driver.open_notebook(page, server, name)
    driver.run_all(page)
    page.wait_for_timeout(1000)
    yield page
    driver.stop_kernels(page, server)
    page.context.close()


@contextmanager
def open_on_site(browser, site_url, name):
    page = latency.create_instrumented_page(browser)
    driver.open_live_page(page, f"{site_url}/{get_page_name(name)}")
    yield page
    page.context.close()


def iterate_demos(page):
    """Scroll to each demo, and yield it once its first frame, which counts as loading, is done."""
    driver.expand_going_further(page)
    for index in range(page.locator(".sgd-demo").count()):
        yield driver.wait_for_panel_idle(driver.scroll_to(page, ".sgd-demo", index))


def reset_demo(demo):
    demo.get_by_role("button", name="Reset").click()
    driver.wait_for_panel_idle(demo)


def measure_lesson_sliders(page, max_slider_count=6):
    """Return the median over the first sliders of a lesson, by key pause and for "jump"."""
    latencies = defaultdict(list)
    for demo in iterate_demos(page):
        sliders = driver.open_explore_view(demo).locator("[type=range]:visible").all()
        for slider in sliders[: max_slider_count - len(latencies["jump"])]:
            for pause_ms, press_count in zip(KEY_PAUSES_MS, (9, 5), strict=True):
                reset_demo(demo)
                latencies[pause_ms].append(
                    latency.measure_key_latency(page, slider, press_count, pause_ms)
                )
            latencies["jump"].append(latency.measure_jump_latency(page))
        if len(latencies["jump"]) == max_slider_count:
            break
    return {key: statistics.median(filter(None, values)) for key, values in latencies.items()}


def measure_notebook_slider(browser, server, name):
    """Return the latency of the slider in the notebook `NOTEBOOK_SOURCES[name]`, by key pause."""
    with open_in_jupyterlab(browser, server, f"{name}.ipynb") as page:
        slider = driver.scroll_to(page, SLIDER_SELECTOR)
        return {
            pause_ms: latency.measure_key_latency(page, slider, 9, pause_ms)
            for pause_ms in KEY_PAUSES_MS
        }


def report_speedup(title, course_ms, baseline_ms, target=None):
    detail = f"{course_ms:.1f} ms against {baseline_ms:.0f} ms"
    report_metric(title, baseline_ms / max(1, course_ms), detail, at_least=target)


def report_key_rates(host_name, course_latencies, ipympl_latencies, target):
    for pause_ms in KEY_PAUSES_MS:
        title = f"{host_name}, keys {pause_ms} ms apart, against ipympl"
        report_speedup(title, course_latencies[pause_ms], ipympl_latencies[pause_ms], target)
    title = f"{host_name}, jump to an end, against ipympl"
    report_speedup(title, course_latencies["jump"], ipympl_latencies[max(KEY_PAUSES_MS)])


def benchmark_server(browser, server, server_name):
    """Report lesson 3 and `add_sliders` against their baselines on `server`. Return ipympl's latencies."""
    ipympl_latencies = measure_notebook_slider(browser, server, "ipympl")
    with open_in_jupyterlab(browser, server, lessons.find_lesson("3").name) as page:
        report_key_rates(server_name, measure_lesson_sliders(page), ipympl_latencies, target=4)
    course_latencies = measure_notebook_slider(browser, server, "add_sliders")
    interact_latencies = measure_notebook_slider(browser, server, "interact")
    for pause_ms in KEY_PAUSES_MS:
        title = f"{server_name}, add_sliders, {pause_ms} ms, against interact"
        report_speedup(title, course_latencies[pause_ms], interact_latencies[pause_ms], target=4)
    return ipympl_latencies


def survey_controls(page, lesson):
    """Return `(latency, name, interaction)` for each tour of `lesson`, and a sample of its controls."""
    measurements, control_count = [], 0
    for demo in iterate_demos(page):
        title = f"{lesson.name[:2]} {demo.locator('.sgd-bar > b').inner_text()}"
        if demo.locator(".sgd-count").count():
            measurements.append((latency.measure_tour_latency(page, demo), title, "Continue"))
        for summary in demo.locator("summary").all():
            summary.click()
        for control in demo.locator("[data-event=slide], [data-event=drag]").all():
            control_count += 1
            is_handle = control.get_attribute("data-event") == "drag"
            if control_count % SURVEYED_CONTROL_STRIDE and not is_handle:  # handles are few
                continue
            reset_demo(demo)
            name = f"{title}: {control.get_attribute('data-name')}"
            if is_handle:
                measurements.append((latency.measure_drag_latency(page, control), name, "drag"))
                continue
            measurements.append((latency.measure_key_latency(page, control, 5), name, "step"))
            if control.get_attribute("type") == "range":
                measurements.append((latency.measure_jump_latency(page), name, "jump"))
    return [measurement for measurement in measurements if measurement[0] is not None]


def report_survey(host_name, measurements, ipympl_ms):
    for interaction in ("step", "Continue", "jump", "drag"):
        if latencies := [value for value, _, kind in measurements if kind == interaction]:
            title = f"{host_name}, median {interaction} of {len(latencies)}, against ipympl"
            report_speedup(title, statistics.median(latencies), ipympl_ms)
    slowest_ms, name, interaction = max(measurements)
    detail = f"{slowest_ms:.0f} ms: {name}, {interaction}"
    report_metric(f"{host_name}, slowest, against ipympl", ipympl_ms / slowest_ms, detail)


def benchmark_survey(browser, server, site_url):
    lab_measurements, site_measurements = [], []
    for lesson in map(lessons.find_lesson, SURVEYED_LESSON_NUMBERS):
        with open_in_jupyterlab(browser, server, lesson.name) as page:
            lab_measurements += survey_controls(page, lesson)
        with open_on_site(browser, site_url, lesson.name) as page:
            site_measurements += survey_controls(page, lesson)
    with open_in_jupyterlab(browser, server, "ipympl.ipynb") as page:
        ipympl_ms = latency.measure_key_latency(page, driver.scroll_to(page, SLIDER_SELECTOR), 15)
        ipympl_release_ms = latency.measure_release_latency(page, page.locator(".noUi-base"))
    with open_in_jupyterlab(browser, server, lessons.find_lesson("3").name) as page:
        demo = driver.open_explore_view(driver.scroll_to(page, ".sgd-demo"))
        release_ms = latency.measure_release_latency(page, demo.locator("[type=range]").first)
    report_survey("our server", lab_measurements, ipympl_ms)
    report_survey("live site", site_measurements, ipympl_ms)
    report_speedup("release of a drag, against ipympl", release_ms, ipympl_release_ms)
    overhead_ms = measure_notebook_slider(browser, server, "overhead")[max(KEY_PAUSES_MS)]
    report_metric("an ipywidgets slider that draws nothing", overhead_ms, unit=" ms")
    rss_megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
    report_metric("the Jupyter server's own memory", rss_megabytes, unit=" MB")


def write_notebooks(directory):
    """Write lesson 3 and each of `NOTEBOOK_SOURCES` to `directory`."""
    lesson = lessons.find_lesson("3")
    lesson.copy_into(directory)
    notebook = nbformat.read(lesson, 4)
    for name, source in NOTEBOOK_SOURCES.items():
        notebook.cells = [nbformat.v4.new_code_cell(source)]
        nbformat.write(notebook, directory / f"{name}.ipynb")


def main(is_quick=False):
    with tempfile.TemporaryDirectory() as temporary_path, driver.launch_chromium() as browser:
        root = Path(temporary_path)
        numbers = ["3"] if is_quick else SURVEYED_LESSON_NUMBERS
        export_site(root / "site", list(map(lessons.find_lesson, numbers)), live=True)
        (root / "stock").mkdir()
        write_notebooks(root / "stock")
        with driver.Server(root / "stock", command=STOCK_SERVER_COMMAND) as server:
            benchmark_server(browser, server, "stock server")
        with (
            driver.Server(root, "--dir", root / "lessons") as server,
            driver.serve_directory(root / "site") as (site_url, _),
        ):
            write_notebooks(root / "lessons")
            ipympl_latencies = benchmark_server(browser, server, "our server")
            with open_on_site(browser, site_url, lessons.find_lesson("3").name) as page:
                site_latencies = measure_lesson_sliders(page)
            report_key_rates("live site", site_latencies, ipympl_latencies, target=6)
            if not is_quick:
                benchmark_survey(browser, server, site_url)
