"""Printed text keeps its claims, and loses the instructions to use a control."""

import re

import pytest

from course_lib.editions.content.html_fragments import parse_html
from course_lib.editions.site.printing.instructions import (
    remove_instructions,
    remove_stop_instructions,
)
from course_lib.hosts.rendering.markdown import render_markdown
from tests.catalogue import DEMOS, NOTEBOOKS

CONTROL_VERB = r"\b(?:[Dd]rag|[Cc]lick|(?<!University )[Pp]ress)\b"


def get_printed_text(html):
    root = parse_html(html)
    remove_instructions(root)
    return root.text.strip()


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("It falls. Drag the ring. It rises.", "It falls. It rises."),
        ("Press **Play**: the distance *jumps*.", "The distance jumps."),
        ("Now drag $x$. It is $y$. Drag again: η < 1.", "It is y. η < 1."),
        ("It stays above: drag *v*, and see.", "It stays above."),
        ("Predict it, and press **Explore**.", "Predict it."),
        ("To try it, press **Explore** first.", ""),
        ("Wherever you drag the point, it is small.", "It is small."),
        ("They add up, wherever you drag $x$.", "They add up."),
        ("Drag the i.i.d. points by 0.5 units. Done.", "Done."),
        ("Move the slider. Raise $n$, and it falls.", "Raise n, and it falls."),
    ],
)
def test_instruction_is_removed_and_claims_are_kept(markdown, expected):
    assert get_printed_text(render_markdown(markdown)) == expected


@pytest.mark.parametrize(
    "markdown",
    [
        "Drag is proportional to speed.",
        "Cambridge University Press, 2014.",
        "Large steps drag the iterate away.",
        "Run `print('Press the key')`.",
        "Move the term to the left.",
        "![A plot](plot.png)",
    ],
)
def test_other_text_is_unchanged(markdown):
    root = parse_html(render_markdown(markdown))
    original_html = root.html
    remove_instructions(root)
    assert root.html == original_html


def test_stop_loses_its_instructions_only_in_the_printed_copy():
    stop = "<p>Turn <i>q</i> by its tip. Move μ through 0: it bends. Raise η, and try to win.</p>"
    html = remove_stop_instructions(f'{stop}<div class="sgd-print">{stop}</div>')
    assert html == f'{stop}<div class="sgd-print"><p>It bends.</p></div>'


def test_no_shipped_stop_or_lesson_prints_an_instruction():
    fragments = [f"<p>{stop.as_html()}</p>" for demo in DEMOS.values() for stop in demo.stops]
    fragments += [
        render_markdown(cell.source)
        for notebook in NOTEBOOKS.values()
        for cell in notebook.cells
        if cell.cell_type == "markdown" and "notebook-only" not in cell.metadata.get("tags", ())
    ]
    text = "\n".join(map(get_printed_text, fragments))
    assert re.findall(rf".{{0,40}}{CONTROL_VERB}.{{0,40}}", text) == []
