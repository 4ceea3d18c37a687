"""A demo's state machine: events, settings and links."""

import pytest

from course_lib.demos.definition import move_one_point
from course_lib.demos.theorem import twin_paths
from course_lib.demos.tightness import one_step
from course_lib.display.session import Session
from tests.display.helpers import apply_events, dot


def test_sessions_are_independent_and_send_only_changed_parts():
    first, second = Session(dot.create_state()), Session(dot.create_state())
    assert set(first.handle_event({"type": "slide", "name": "t", "value": 0})["view"]) == {
        "controls",
        "front",
        "readout",
    }
    assert second.view == dot.create_state().render_view() != first.view


@pytest.mark.parametrize(
    ("input_text", "L", "expected_error"),
    [
        ("2", 2, ""),
        (" 1,5", 1.5, ""),
        ("3/4", 0.75, ""),
        ("2/sqrt(16)", 0.5, ""),
        ("2^-2 * 3", 0.75, ""),
        ("1/2(3)", 1, "as in 1/(2n)"),
        ("9^9^9", 1, "Exponents beyond"),
        ("2*<b>", 1, "less-than sign"),
        ("1.1", 1, "1 and 1.25"),
        ("99", 1, "from 0.25 to 3"),
        ("<i>", 1, "not a number"),
    ],
)
def test_text_input_sets_the_value_or_shows_an_error(input_text, L, expected_error):
    state = apply_events(one_step, ("input", "L", input_text))
    assert state.settings["L"] == L
    assert expected_error in state.render_view()["controls"]
    assert bool(expected_error) == ("Not changed" in state.render_view()["controls"])


def test_timeline_plays_pauses_and_tracks_its_last_step():
    play, tick = ("play", "play", None), ("play", "tick", None)
    assert [apply_events(dot, play, *[tick] * i).settings["t"] for i in range(6)] == [
        1,
        2,
        3,
        4,
        4,
        4,
    ]
    assert "data-tick" in apply_events(dot, play, tick).render_view()["controls"]
    assert "data-tick" not in apply_events(dot, play, tick, tick, tick).render_view()["controls"]
    assert apply_events(dot, play, tick, play, tick).settings["t"] == 2
    assert apply_events(dot, ("slide", "T", 8)).settings == {"T": 9, "t": 9}
    assert apply_events(dot, ("play", "back", None), ("slide", "T", 8)).settings == {"T": 9, "t": 3}
    assert apply_events(dot, ("play", "back", None), ("slide", "T", 0)).settings == {"T": 1, "t": 1}


def test_first_step_keeps_the_other_settings():
    settings = apply_events(twin_paths(loss="linear", eta=1), ("play", "first", None)).settings
    assert (settings["t"], settings["loss"], settings["eta"]) == (1, "linear", 1)


def test_drag_snaps_to_a_slider_value_in_both_layouts():
    for width in (900, 350):
        state = apply_events(move_one_point, ("resize", "", [width, None]))
        scene = state.scene
        x, y = (
            scene.plots[0].x.to_pixels(-0.31) / scene.width,
            scene.plots[0].y.to_pixels(3.52) / scene.height,
        )
        state.handle_event({"type": "drag", "name": "0", "value": [x, y]})
        assert (state.settings["across"], state.settings["up"]) == (-0.3, 3.5)
        assert (scene.plots[1].y.end > scene.plots[0].y.start) == (width < 600)


@pytest.mark.parametrize("query", ["n=0", "m=3", "n=<b>", "n=nan", "seed=1"])
def test_invalid_link_leaves_settings_unchanged(query):
    state = apply_events(one_step, ("open", "", query))
    assert state.settings == one_step.start
    assert "does not offer" in state.render_view()["note"]


def test_invalid_settings_are_named_in_the_error():
    with pytest.raises(ValueError, match="no control 'm'"):
        one_step(m=3)
    with pytest.raises(ValueError, match=r"`n` must be one of .*; got 0"):
        one_step(n=0)


@pytest.mark.parametrize("number", ["1", "3"])
def test_link_from_explore_remembers_the_stop_to_return_to(number):
    explored = apply_events(twin_paths.tour(), ("stop", number, ""), ("stop", "all", ""))
    link = explored.format_link()
    reopened = apply_events(twin_paths.tour(), ("stop", "2", ""), ("open", "", link))
    assert reopened.format_link() == link
    assert f'data-name="{number}">Back to the tour' in reopened.render_view()["bar"]


@pytest.mark.parametrize("query", ["stop=99", "stop=all&from=all"])
def test_link_to_an_unknown_stop_changes_nothing(query):
    state = apply_events(twin_paths.tour(), ("stop", "all", ""), ("open", "", query))
    assert state.is_exploring
    assert "does not offer" in state.render_view()["note"]


@pytest.mark.parametrize("displayable", [one_step(n=10), one_step(n=10).tour()])
def test_slide_beside_a_demo_opens_it_at_its_initial_settings(displayable):
    state = apply_events(displayable, ("slide", "n", 0), ("open", "", "stop=all"))
    assert (state.settings, state.errors) == (one_step(n=10).start, {})
