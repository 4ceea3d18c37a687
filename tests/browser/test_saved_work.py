"""On the live site, user input stays recoverable unless the user explicitly discards it."""

import json
import random
import time

import pytest
from playwright.sync_api import expect

from course_lib.editions.site.export import export_site
from tests.browser import driver
from tests.editions.own_course import write_notebook

expect.set_options(timeout=30_000)
ORIGINAL_CODE = "eta = 0.01"
IMPORTS = """import numpy as np
from course_lib import demos, practice
from course_lib.practice import lessons as questions"""
CELLS = [
    "# A page",
    IMPORTS,
    ORIGINAL_CODE,
    "print(2 * eta)",
    "questions.theorem.compute",
    "demos.tails.guess()",
    "practice.progress()",
]


@pytest.fixture(scope="module")
def page_url(tmp_path_factory):
    directory = tmp_path_factory.mktemp("work")
    export_site(directory / "site", [write_notebook(directory / "page.ipynb", *CELLS)], live=True)
    with driver.serve_directory(directory / "site") as (origin, _):
        yield f"{origin}/page.html"


class Tab:
    def __init__(self, page, page_url):
        self.page = page
        page.on("dialog", lambda dialog: dialog.accept())
        driver.open_live_page(page, page_url)
        self.cell, self.next_cell = (page.locator(".code-cell").nth(i) for i in (1, 2))
        self.editor, self.question = self.cell.locator("textarea"), page.locator(".sgd-question")
        self.answer_input = self.question.get_by_role("textbox")

    def click_button(self, name, container=None):
        (container or self.page).get_by_role("button", name=name).click()

    def replace_text(self, text_input, text):
        text_input.click()
        self.page.keyboard.press("Control+a")
        self.page.keyboard.type(text)

    def run_cell(self, cell):
        self.click_button("Run", cell)
        expect(cell.get_by_role("button", name="Run")).to_be_enabled()
        return cell.locator(".output")

    def download_work(self, path):
        with self.page.expect_download() as download:
            self.click_button("Download my work")
        download.value.save_as(path)
        return path

    def load_work(self, path):
        self.page.locator("#work-status").evaluate("e => e.textContent = ''")
        with self.page.expect_file_chooser() as chooser:
            self.click_button("Load work")
        chooser.value.set_files(path)
        expect(self.page.locator("#work-status")).not_to_be_empty()

    def get_visible_state(self):
        """Return the draft, the submitted answer, the cell's code, and its other versions."""
        self.question.scroll_into_view_if_needed()
        self.page.wait_for_timeout(150)
        driver.wait_for_panel_idle(self.question)
        submitted = self.question.locator(".sgd-verdict code").all_inner_texts()
        other_versions = self.cell.locator(".versions pre").all_inner_texts()
        return (
            self.answer_input.input_value(),
            "".join(submitted),
            self.editor.input_value(),
            set(other_versions),
        )


class LearnerModel:
    """A model-based test: each `do_*` method acts on the page and updates the expected state."""

    def __init__(self, page, page_url, directory, seed):
        self.tabs, self.page_url, self.directory = [Tab(page, page_url)], page_url, directory
        self.rng, self.downloads = random.Random(seed), []
        self.draft, self.submitted, self.code, self.other_versions = "", "", ORIGINAL_CODE, set()

    @property
    def tab(self):
        return self.tabs[-1]

    def generate_number(self):
        return str(self.rng.randrange(10**6))

    def do_type_answer(self):
        self.draft = self.generate_number()
        self.tab.replace_text(self.tab.answer_input, self.draft)

    def do_submit_answer(self):
        self.do_type_answer()
        self.tab.click_button("Check")
        self.submitted = self.draft

    def do_type_code(self):
        self.code = f"eta = {self.generate_number()}"
        self.tab.replace_text(self.tab.editor, self.code)

    def do_run_cell(self):
        if "while" not in self.code:
            eta = json.loads(self.code.removeprefix("eta = "))
            expect(self.tab.run_cell(self.tab.next_cell)).to_have_text(str(2 * eta))

    def do_submit_during_infinite_loop(self):
        self.code = f"while {self.generate_number()}: pass"
        self.tab.replace_text(self.tab.editor, self.code)
        self.tab.click_button("Run", self.tab.cell)
        self.do_submit_answer()
        self.tab.click_button("Stop")
        self.tab.page.locator("body.live").wait_for()

    def do_reload_page(self):
        self.tab.page.reload()
        self.tab.page.locator("body.live").wait_for()

    def do_switch_tab(self):
        if len(self.tabs) == 1:
            self.tabs.insert(0, Tab(self.tab.page.context.new_page(), self.page_url))
        self.tabs.reverse()
        self.tab.page.bring_to_front()

    def do_restore_code(self):
        if self.code != ORIGINAL_CODE:
            self.tab.click_button("Restore the original", self.tab.cell)
            self.code = ORIGINAL_CODE

    def do_clear_answers(self):
        self.tab.click_button("Start afresh")
        self.tab.click_button("Clear them")
        driver.wait_for_panel_idle(self.tab.page.locator(".sgd-progress"))
        self.draft = self.submitted = ""

    def do_download_work(self):
        path = self.tab.download_work(self.directory / f"{len(self.downloads)}.jsonl")
        self.downloads.append((path, self.submitted, self.code))
        downloaded_answers = {
            record["answer"] for record in map(json.loads, path.read_bytes().splitlines())
        }
        assert downloaded_answers == {
            self.draft,
            self.submitted,
            self.code,
            *self.other_versions,
        } - {"", ORIGINAL_CODE}

    def do_load_newer_work(self):
        """Load records with timestamps 60 seconds in the future, so that they are the newest."""
        submitted, code = self.generate_number(), f"eta = {self.generate_number()}"
        cell_id = self.tab.cell.get_attribute("id").removeprefix("cell-")
        answers = {"theorem.compute": submitted, f"code:/page:{cell_id}": code}
        records = (
            {"version": 1, "id": record_id, "answer": answer, "time": time.time() + 60}
            for record_id, answer in answers.items()
        )
        path = self.directory / "device.jsonl"
        path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        self.load_and_assert_recoverable(path, submitted, code)

    def do_load_work(self):
        if self.downloads:
            self.load_and_assert_recoverable(*self.rng.choice(self.downloads))

    def load_and_assert_recoverable(self, path, submitted, code):
        expected = {
            self.draft,
            self.submitted,
            self.code,
            *self.other_versions,
            submitted,
            code,
        } - {"", ORIGINAL_CODE}
        self.tab.load_work(path)
        for _ in ("as loaded", "after one press"):
            self.draft, self.submitted, self.code, self.other_versions = (
                self.tab.get_visible_state()
            )
            self.other_versions -= {ORIGINAL_CODE}
            expected -= {self.draft, self.submitted, self.code, *self.other_versions}
            if not expected:
                return
            self.tab.click_button("Use the other")
        pytest.fail(f"Unrecoverable values: {expected}")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_random_action_sequence_loses_no_input(page, page_url, tmp_path, seed):
    learner = LearnerModel(page, page_url, tmp_path, seed)
    actions = 3 * [name for name in vars(LearnerModel) if name.startswith("do_")]
    learner.rng.shuffle(actions)
    for step, action in enumerate(actions):
        getattr(learner, action)()
        draft, submitted, code, other_versions = learner.tab.get_visible_state()
        expected = learner.draft, learner.submitted, learner.code, learner.other_versions
        actual = draft, submitted, code, other_versions - {ORIGINAL_CODE}
        assert actual == expected, actions[: step + 1]


@pytest.mark.slow
def test_out_of_memory_restarts_python_and_keeps_demo_state(page, page_url):
    tab, game = Tab(page, page_url), page.locator(".sgd-demo")
    game.get_by_role("button", name="Guess S", exact=True).click()
    score = driver.wait_for_panel_idle(game).locator("[data-memory]").get_attribute("data-memory")
    tab.editor.fill("paths = []\nwhile True: paths.append(np.zeros(1000))")
    tab.click_button("Run", tab.cell)
    expect(tab.cell.locator(".output")).to_contain_text("ran out of memory", timeout=120_000)
    page.locator("body.live").wait_for()
    expect(driver.wait_for_panel_idle(game).locator("[data-memory]")).to_have_attribute(
        "data-memory", score
    )
    game.get_by_role("button", name="Guess S", exact=True).click()
    expect(game.locator("[data-memory]")).not_to_have_attribute("data-memory", score)
    expect(page.locator(".sgd-stale")).to_have_count(0)


def test_double_click_runs_once_and_only_a_large_integer_shows_the_32_bit_warning(page, page_url):
    tab = Tab(page, page_url)
    tab.editor.fill("np.arange(3) * 3_000_000_000")
    expect(tab.cell.get_by_text("32 bits")).to_be_visible()
    tab.editor.fill("import time\ntime.sleep(0.5)\nprint('done')")
    expect(tab.cell.get_by_text("32 bits")).to_be_hidden()
    tab.cell.get_by_role("button", name="Run").dblclick()
    expect(tab.cell.locator(".output")).to_have_text("done")


def test_storage_failure_warning_persists(page, page_url, tmp_path):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    tab = Tab(page, page_url)
    tab.replace_text(tab.answer_input, "0.18\n")
    expect(tab.question.locator(".sgd-verdict")).to_contain_text("not saving")
    path = tab.download_work(tmp_path / "answers.jsonl")
    tab.load_work(path)
    expect(page.locator("#not-saving")).to_be_visible()
    assert b"0.18" in path.read_bytes()


def test_edited_cell_offers_the_republished_code(page, tmp_path):
    notebook = write_notebook(tmp_path / "page.ipynb", *CELLS[:4])
    export_site(tmp_path / "site", [notebook], live=True)
    with driver.serve_directory(tmp_path / "site") as (origin, _):
        tab = Tab(page, origin)
        tab.replace_text(tab.editor, "eta = 5")
        notebook.write_bytes(notebook.read_bytes().replace(b"0.01", b"0.25"))
        export_site(tmp_path / "site", [notebook], live=True)
        driver.open_live_page(page, f"{origin}/page.html")
        expect(tab.cell.locator(".versions")).to_contain_text("eta = 0.25")
        tab.click_button("Use the published code")
        expect(tab.run_cell(tab.next_cell)).to_have_text("0.5")
        tab.click_button("Use this code")
        expect(tab.run_cell(tab.next_cell)).to_have_text("10")
