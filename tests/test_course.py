"""The coverage of the lessons, the declared dependencies, and the examples in the docs."""

import ast
import doctest
import re
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from course_lib.editions.site.execution.executed_notebook import DISPLAY_TAGS
from tests.catalogue import DEMOS, NOTEBOOKS, QUESTIONS, find_tagged_cells

ROOT = Path(__file__).parents[1]
DOC_PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_demo_and_question_is_in_a_lesson():
    used_ids = set()
    for notebook in NOTEBOOKS.values():
        namespace = {}
        exec(find_tagged_cells(notebook, "setup")[0].source, namespace)
        for cell in (cell for tag in DISPLAY_TAGS for cell in find_tagged_cells(notebook, tag)):
            used_ids.add(id(eval(cell.source.split("(")[0].removesuffix(".tour"), namespace)))
    displayables = [*DEMOS.items(), *QUESTIONS.items()]
    assert [name for name, displayable in displayables if id(displayable) not in used_ids] == []


def list_imported_packages():
    """Return the top-level packages that the library imports, even inside a function."""
    module_names = set()
    for path in (ROOT / "course_lib").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                module_names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                module_names.add(node.module)
    return {name.partition(".")[0] for name in module_names}


def test_every_imported_package_is_declared():
    declared = re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text(encoding="utf-8"), re.M)
    external = list_imported_packages() - {*sys.stdlib_module_names, "course_lib"}
    distributions = packages_distributions()
    assert {distributions[name][0].lower().replace("_", "-") for name in external} <= set(declared)


def test_no_file_is_opened_without_naming_its_encoding(tmp_path):
    code = """if True:
        import warnings
        warnings.filterwarnings("error", category=EncodingWarning, module="course_lib")
        from course_lib import cli, data
        import course_lib.hosts.jupyter.widget
        data.sex_task(), cli.main(["worksheet", "c", "--students", "1"])
        raise SystemExit(cli.main(["copy", "a"]) or cli.main(["export", "b", "0"]))
    """
    command = [sys.executable, "-X", "warn_default_encoding", "-c", code]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 0


@pytest.mark.parametrize("page", DOC_PAGES, ids=lambda page: page.name)
def test_doc_examples_run_and_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(
        text.replace("```", "\n"), {}, page.name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
    without_code = re.sub(r"(?s)```.*?```|`.*?`", "", text)
    for target in re.findall(r"\]\(([^)#]+)", without_code):
        assert (page.parent / target).exists(), target


def test_the_guide_for_instructors_covers_every_demo():
    guide = (ROOT / "docs/instructors.md").read_text(encoding="utf-8")
    assert [demo.title for demo in DEMOS.values() if f"| {demo.title} |" not in guide] == []
