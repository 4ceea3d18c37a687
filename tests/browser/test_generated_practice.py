"""On the live site: the history of generated problems, and the plot of a code exercise."""

import pytest
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.own_course import write_notebook

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
CELLS = [
    "# A page",
    "from course_lib import practice\nfrom course_lib.practice import lessons as questions",
    "questions.lemma.threshold.check(lambda x, eta: ...)",
    "practice.progress()",
    "practice.endless()",
]


@pytest.fixture(scope="module")
def page_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated")
    export_site(directory / "site", [write_notebook(directory / "page.ipynb", *CELLS)], live=True)
    with driver.serve_directory(directory / "site") as (origin, _):
        yield f"{origin}/page.html"


def test_attempts_and_new_problem_survive_reload(page, page_url):
    driver.open_live_page(page, page_url)
    panel, table = page.locator(".sgd-question").last, page.locator(".sgd-progress")
    for text in ("0.32", "-7"):  # the first is the answer for seed 0
        panel.get_by_label("Your answer").fill(text)
        panel.get_by_role("button", name="Check").click()
        expect(panel.locator(".sgd-verdict")).to_contain_text(text)
        panel.get_by_role("button", name="New problem").click()
        expect(panel.locator(".sgd-verdict")).to_have_count(0)
    prompt = driver.wait_for_panel_idle(panel).locator(".sgd-prompt").text_content()
    page.reload()
    panel.scroll_into_view_if_needed()
    expect(panel.locator(".sgd-prompt")).to_have_text(prompt)
    table.scroll_into_view_if_needed()
    row = table.locator("tr", has_text="1 right first time. To revisit: seed")
    expect(row).to_contain_text("1 of 2")
    table.get_by_role("button", name="Start afresh").click()
    table.get_by_role("button", name="Clear them").click()
    expect(row).to_have_count(0)


def test_each_check_displays_one_plot(page, page_url):
    driver.open_live_page(page, page_url)
    cell = page.locator("[id^=cell-]", has_text="threshold.check").last
    for result, verdict in (("x - eta", "Not right"), ("x - max(-eta, min(x, eta))", "✓ Right")):
        cell.get_by_role("textbox").fill(CELLS[2].replace("...", result))
        cell.get_by_role("button", name="Run", exact=True).click()
        expect(cell.locator(".sgd-verdict")).to_contain_text(verdict)
        expect(cell.locator(".sgd-demo")).to_contain_text("Your function as x varies")
