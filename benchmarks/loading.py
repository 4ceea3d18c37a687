"""Benchmark a cold load of the live site against a page that only loads Pyodide and NumPy."""

import gzip
import tempfile
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from benchmarks.timing import format_duration, report_metric
from course_lib.editions import lessons
from course_lib.editions.site.export import export_site, get_page_name
from course_lib.editions.site.runtime import build
from tests.browser import driver

BASELINE_HTML = """<body><script type="module">
const indexURL = new URL("./", location).href;
const wheel = fetch("numpy.whl").then((response) => response.arrayBuffer());
const [{ loadPyodide }, engine] = await Promise.all(
  ["pyodide.js", "pyodide.asm.js"].map((name) => import(indexURL + name)));
const python = await loadPyodide({ indexURL, createPyodideModule: engine.default });
python.unpackArchive(await wheel, "wheel");
python.runPython("import numpy");
document.body.textContent = document.body.className = "live";
</script>"""
# Wait until Python has rendered a frame of the first demo. A pre-rendered frame does not count.
WAIT_FOR_FIRST_FRAME_JS = """async () => {
  const observeBody = (callback) =>
    new MutationObserver(callback).observe(document.body, { attributes: true });
  while (!document.body.classList.contains("live")) await new Promise(observeBody);
  const demo = document.querySelector(".sgd-demo")?.sgd;
  if (demo && !(await demo.ask({ type: "open", value: "" })).view)
    throw new Error("The first demo's reply has no view.");
  return performance.now() / 1000;
}"""


def time_first_visit(browser, url):
    """Return the seconds from requesting `url` in a new profile until Python renders a demo."""
    page = browser.new_context().new_page()
    page.wait_for_timeout(500)  # let the previous visit's renderer process exit
    page.goto(url, wait_until="domcontentloaded")
    seconds = page.evaluate(WAIT_FOR_FIRST_FRAME_JS)
    page.context.close()
    return seconds


def write_baseline_page(directory):
    """Write the baseline page to `directory`, from unmodified Pyodide and NumPy packages."""
    directory.mkdir()
    files = {"numpy.whl": build.NUMPY.fetch(), "index.html": BASELINE_HTML.encode()}
    for name, content in (build.load_pyodide_files() | files).items():
        (directory / name).write_bytes(content)


def main():
    with tempfile.TemporaryDirectory() as temporary_path, driver.launch_chromium() as browser:
        selected_lessons = {
            number: lessons.find_lesson(number) for number in ("0", "3", "10", "13")
        }
        directory = export_site(
            Path(temporary_path), list(selected_lessons.values()), live=True
        ).parent
        write_baseline_page(directory / "baseline")
        with driver.serve_directory(directory) as (site_url, request_log):
            transfer_sizes = []
            for number, lesson in selected_lessons.items():
                pages = get_page_name(lesson.name), "baseline/index.html"
                visits = [
                    partial(time_first_visit, browser, f"{site_url}/{page}") for page in pages
                ]
                course_seconds, baseline_seconds = np.median(
                    [[visit() for visit in visits] for _ in range(3)], axis=0
                )
                detail = (
                    f"{format_duration(course_seconds)} against {format_duration(baseline_seconds)}"
                )
                title = f"lesson {number} live, against a bare page"
                report_metric(title, course_seconds / baseline_seconds, detail)
                request_log.clear()
                visits[0]()
                files = [directory / unquote(path[1:]) for path, _ in request_log]
                transfer_sizes.append(sum(len(gzip.compress(file.read_bytes())) for file in files))
            report_metric(
                "the largest first visit, with gzip",
                max(transfer_sizes) / 1e6,
                at_most=12,
                unit=" MB",
            )
