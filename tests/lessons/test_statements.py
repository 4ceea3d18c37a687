"""Numbered statements, the links to them, and their copies in the reference notebook."""

import re

import nbformat
import pytest

from course_lib.editions import lessons
from course_lib.editions.reference import read_statements, update_reference
from course_lib.hosts.rendering.markdown import render_markdown
from tests.catalogue import NOTEBOOKS, QUESTIONS, find_tagged_cells

LABEL = r"(?:Definition|Lemma|Proposition|Corollary|Theorem) (\d+)\.(\d+)"
STATEMENTS = read_statements(lessons.list_shipped_lessons())
REFERENCE = nbformat.read(STATEMENTS[0].lesson_path.with_name("reference.ipynb"), as_version=4)
TEXTS = {
    name: "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for name, notebook in (NOTEBOOKS | {"reference.ipynb": REFERENCE}).items()
} | {"questions": "\n".join(question.as_markdown() for question in QUESTIONS.values())}
# Results in Shalev-Shwartz and Ben-David's book, which has numbers of its own.
EXTERNAL_LABELS = {"Theorem 13.2", "Corollary 13.6"}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_statements_are_numbered_in_order_and_stand_alone(name):
    for number, cell in enumerate(find_tagged_cells(NOTEBOOKS[name], "numbered"), start=1):
        heading = re.match(rf"#### {LABEL}\n\n\*\*", cell.source)
        assert heading, cell.source
        assert tuple(map(int, heading.groups())) == (int(name[:2]), number)
        assert "statement" in cell.metadata.tags
        assert not re.search(r"\b(as above|as before|the same assumptions)\b", cell.source, re.I)


@pytest.mark.parametrize("name", TEXTS)
def test_every_mention_of_a_statement_links_to_it(name):
    urls = {statement.label: statement.url for statement in STATEMENTS}
    for link in re.finditer(rf"\[(?P<label>{LABEL})[^\]]*\]\((?P<url>[^)]*)\)", TEXTS[name]):
        if link["label"] not in EXTERNAL_LABELS:
            assert link["url"] == urls.get(link["label"]), link[0]
    unlinked_text = re.sub(r"(?m)\[[^\]]*\]\([^)]*\)|^#+ .*", "", TEXTS[name])
    assert {match[0] for match in re.finditer(LABEL, unlinked_text)} - EXTERNAL_LABELS == set()


def test_external_labels_are_not_also_ours():
    assert EXTERNAL_LABELS.isdisjoint(statement.label for statement in STATEMENTS)


def test_reference_has_a_current_copy_of_each_statement():
    assert update_reference(REFERENCE, STATEMENTS) == REFERENCE, "run: python3 run.py refresh"
    for statement in STATEMENTS:
        assert TEXTS["reference.ipynb"].count(statement.body) == 1
    assert "sgd-bad-maths" not in render_markdown(TEXTS["reference.ipynb"])


def test_mistyped_label_in_the_reference_is_refused():
    cell = nbformat.v4.new_markdown_cell("## Core", metadata={"statements": ["Lemma 9.9"]})
    with pytest.raises(ValueError, match=r"got 'Lemma 9\.9'"):
        update_reference(nbformat.v4.new_notebook(cells=[cell]), STATEMENTS)


@pytest.mark.parametrize(
    "term",
    [
        "subdifferential",
        "monotonicity",
        "optimality condition",
        "i.i.d.",
        "strongly convex",
        "coupling",
    ],
)
def test_lessons_use_the_standard_term(term):
    assert any(term in TEXTS[name].lower() for name in NOTEBOOKS)


@pytest.mark.parametrize("name", TEXTS)
def test_no_text_uses_a_private_term(name):
    private_terms = r"\b(?:tapes?|twins?|ceilings?|springs?|favourites?|(?:training|test) risks?)\b"
    assert re.findall(private_terms, TEXTS[name], re.I) == []
