"""Invariants of every tour. Each lesson's own tests check what its stops claim."""

import re

import pytest

from course_lib.display.session import Session
from tests.catalogue import DEMOS
from tests.demo_helpers import get_stop_state, iterate_stop_interactions

TOUR_NAMES = [name for name, demo in DEMOS.items() if demo.stops]
pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("name", TOUR_NAMES)]


def enumerate_stops(name):
    return enumerate(DEMOS[name].stops, start=1)


def test_stop_and_sentence_counts_are_within_limits(name):
    assert 3 <= len(DEMOS[name].stops) <= 6
    for _, stop in enumerate_stops(name):
        text = re.sub("<.*?>", "", stop.as_html())
        assert 2 <= len(re.findall(r"[.?](?:\s|$)", text)) <= 3, text
        assert not re.search(r"[\\$*_{}]|\]\(|\b[Ll]esson \d", text), text
        assert len(stop.numbers) <= 3
        assert len(stop.active_controls) <= 1 or set(stop.active_controls) <= set(
            DEMOS[name].actions
        )


def test_stops_pass_the_validation_of_an_authors_tour(name):
    assert DEMOS[name].tour(*DEMOS[name].stops).guided


def test_the_first_stop_has_at_most_four_controls(name):
    html = "".join(get_stop_state(DEMOS[name], 1).render_view().values())
    assert 2 <= len(re.findall(r"<(?:button|input|select)(?![^>]* hidden)", html)) <= 4


def test_added_and_mentioned_roles_are_visible(name):
    for number, stop in enumerate_stops(name):
        drawn = {
            m.role.name
            for state in iterate_stop_interactions(DEMOS[name], number)
            for m in state.scene.list_marks()
        }
        assert {*stop.adds, *stop.terms} <= drawn, number
        assert not drawn & set(stop.drops), number


def test_active_control_is_rendered_and_changes_the_scene(name):
    for number, stop in enumerate_stops(name):
        view = get_stop_state(DEMOS[name], number).render_view()
        assert ("data-event" in view["controls"] + view["handles"]) == bool(stop.touch), number
        foregrounds = {
            state.render_view()["front"]
            for state in iterate_stop_interactions(DEMOS[name], number, max_count=3)
        }
        assert (len(foregrounds) > 1) == bool(stop.touch), number
        for label in re.findall(r"[Pp]ress \*\*(.+?)\*\*", stop.text):
            assert (
                label in (*stop.active_controls, "Continue", "Explore")
                or f">{label}<" in view["controls"]
            )


def test_link_restores_stop_and_settings(name):
    for number, _ in enumerate_stops(name):
        *_, final_state = iterate_stop_interactions(DEMOS[name], number, max_count=2)
        state = DEMOS[name].tour().create_state()
        memory = repr({key: final_state.settings[key] for key in DEMOS[name].memory})
        state.handle_event({"type": "open", "value": final_state.format_link(), "memory": memory})
        assert state.render_view() == final_state.render_view()


def test_link_without_stop_opens_explore_mode(name):
    untoured, tour = DEMOS[name].create_state(), DEMOS[name].tour().create_state()
    tour.handle_event({"type": "open", "value": untoured.format_link()})
    assert [tour.render_view()[part] for part in ("front", "controls")] == [
        untoured.render_view()[part] for part in ("front", "controls")
    ]


def test_prefetch_matches_real_event_and_has_no_side_effects(name):
    prefetching, reference = (
        Session(DEMOS[name].tour().create_state()),
        Session(DEMOS[name].tour().create_state()),
    )
    stop_events = [{"type": "stop", "name": stop} for stop in prefetching.state.stop_names[1:]]
    slide_events = [{"type": "slide", "name": key, "value": "1"} for key in DEMOS[name].controls]
    events = stop_events + slide_events[:2]
    for event, unused_event in zip(events, reversed(events), strict=True):
        prefetched = prefetching.handle_event({"type": "prefetch", "value": event})["prefetched"]
        prefetching.handle_event({"type": "prefetch", "value": unused_event})
        assert prefetching.state.render_view() == reference.view
        assert (
            prefetched
            == prefetching.handle_event(event)["view"]
            == reference.handle_event(event)["view"]
        )


def test_axis_limits_are_unchanged_at_room_settings(name):
    for number, stop in enumerate_stops(name):
        state = get_stop_state(DEMOS[name], number)
        before = [(plot.x, plot.y) for plot in state.scene.plots]
        state.update_settings(stop.room)
        assert [(plot.x, plot.y) for plot in state.scene.plots] == before
