"""What an author declares: controls, the legend and stops, valid or mistyped."""

from dataclasses import replace

import numpy as np
import pytest

from course_lib.display import Axis, Choice, Handle, Panel, Readout, Slider, Stop, demo, style
from course_lib.practice import false_step
from tests.display.helpers import apply_events


@demo(
    "A line",
    panels=[Panel("", Axis("x", 0, 1), Axis("y", 0, 1))],
    legend={},
    controls={
        "slope": Slider("slope", np.linspace(0, 1, 11), 0.1 + 0.2),
        "count": Slider("count", np.arange(1, 4), 2),
        "is_bounded": Choice("bound", [True, False], True),
    },
)
def line(pen, *, slope, count, is_bounded):
    pen.line([0, 1], [0, slope], style.ON_S)
    if is_bounded:
        pen.hline(1, style.BOUND)
    if slope == 1:
        pen.dots(1, 1, style.REPLACED)
    return Readout({"height": slope}, "")


def test_slider_takes_a_numpy_array():
    assert repr(line.start) == "{'slope': 0.3, 'count': 2, 'is_bounded': True}"
    state = apply_events(line, ("slide", "slope", 7), ("input", "count", "3"))
    assert state.format_link() == "slope=0.7&count=3&is_bounded=True"


@pytest.mark.parametrize("is_bounded", [True, False])
def test_boolean_choice_opens_its_own_link(is_bounded):
    link = line(is_bounded=is_bounded).create_state().format_link()
    state = apply_events(line(is_bounded=not is_bounded), ("open", "", link))
    assert (state.settings["is_bounded"], state.errors) == (is_bounded, {})
    assert f" selected>{is_bounded}<" in state.render_view()["controls"]


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        (Stop("A.", adds=["buond"]), r"`adds` .*\['bound', 'replaced', 'run'\]; got 'buond'"),
        (Stop("A.", drops=["rn"]), "`drops` .*got 'rn'"),
        (Stop("A.", numbers=["hight"]), r"`numbers` .*\['height'\]; got 'hight'"),
        (Stop("A.", panels=[1]), r"`panels` .*\[0\]; got 1"),
        (Stop("A.", panels=["A line"]), "`panels` .*got 'A line'"),
        (Stop("A [term](buond)."), r"A term .*\['bound', 'run'\]; got 'buond'"),
        (Stop("A.", touch="slop"), "`touch` .*got 'slop'"),
        (Stop("A.", {"slop": 1}), "There is no control 'slop'"),
        (Stop("A.", plays=True), "`plays=True` needs a `Timeline`"),
    ],
)
def test_mistyped_name_in_a_later_stop_is_reported_at_once(stop, message):
    with pytest.raises(ValueError, match=f"^Stop 2: {message}"):
        line.tour(Stop("Fine."), stop)
    with pytest.raises(ValueError, match=f"^Stop 2: {message}"):
        replace(line, stops=[Stop("Fine."), stop]).tour()


def test_stop_accepts_single_names_and_a_mark_that_only_some_settings_draw():
    stop = Stop("B.", {"slope": 0.9}, adds="replaced", drops="bound", numbers="height", panels=0)
    state = apply_events(line.tour(Stop("A."), stop), ("stop", "2", ""), ("slide", "slope", 10))
    assert [mark.role.name for mark in state.scene.list_marks()] == ["run", "replaced"]
    assert state.readout.numbers == {"height": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"legend": {"bound": style.BOUND}}, r"\(role, kind\).*got 'bound': Role"),
        ({"legend": {"bound": ("line", style.BOUND)}}, r"\(role, kind\)"),
        ({"legend": {"bound": ("red", "line")}}, r"\(role, kind\)"),
        ({"legend": ["bound"]}, "got list"),
        ({"legend": {"bound": (style.BOUND, "lines")}}, "kind of .*got 'lines'"),
        ({"folded": ["slop"]}, "`folded` .*got 'slop'"),
        ({"handles": [Handle("the end", ("slop",))]}, "`moves` .*got 'slop'"),
    ],
)
def test_invalid_declaration_is_reported_at_once(changes, message):
    with pytest.raises(ValueError, match=message):
        replace(line, **changes)


@pytest.mark.parametrize(
    ("title", "expected"),
    [("A line", "A line."), ("A line.", "A line."), ("Is it steep?", "Is it steep?")],
)
def test_title_ends_with_one_punctuation_mark(title, expected):
    titled_demo = replace(line, title=title)
    assert titled_demo.as_markdown().startswith(f"**{expected}** ")
    assert f'aria-label="{expected} ' in titled_demo.create_state().render_view()["front"]
    question = false_step(
        title=title, claim="1 = 2", steps={"0 = 0": "True.", "So 1 = 2": None}, solution="No."
    )
    assert question.as_markdown().startswith(f"**{expected}** ")
