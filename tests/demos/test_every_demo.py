"""Invariants of every demo, at sampled settings. Any exception or warning fails."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from course_lib.display import svg, text
from course_lib.display.session import Session
from tests.catalogue import DEMOS
from tests.demo_helpers import iterate_settings, press_buttons

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("name", DEMOS)]


def is_within_limits(scale, values, margin=0.0):
    pixels, (first, last) = scale.to_pixels(values), sorted([scale.start, scale.end])
    return bool(np.all((first - 0.5 + margin <= pixels) & (pixels <= last + 0.5 - margin)))


def test_marks_are_finite_and_within_axis_limits(name):
    for demo in iterate_settings(DEMOS[name]):
        scene, readout = demo.render_frame(demo.start)
        assert not re.search(r"\bnan\b", f"{readout.format_numbers()} {readout.note}"), demo.start
        for layer in (svg.render_background(scene), svg.render_foreground(scene)):
            ElementTree.fromstring(layer)
        for plot in scene.plots:
            for mark in (*plot.backdrop, *plot.marks):
                context = (plot.title, mark.kind, mark.text, demo.start)
                assert not np.isinf([mark.x, mark.y]).any(), context
                assert mark.kind == "line" or not np.isnan([mark.x, mark.y]).any(), context
                if mark.kind in ("dots", "text", "head"):
                    assert is_within_limits(plot.x, mark.x[mark.kind == "head" :]), context
                    assert is_within_limits(plot.y, mark.y[mark.kind == "head" :]), context
        for position in scene.handle_positions:
            plot = scene.plots[position.panel]
            assert is_within_limits(plot.x, position.x) and is_within_limits(plot.y, position.y), (
                position,
                demo.start,
            )


def test_each_control_changes_the_picture_and_reset_restores_it(name):
    session = Session(DEMOS[name].create_state())
    start = dict(session.view)
    for key, control in DEMOS[name].controls.items():
        count, foregrounds = len(control.get_values(DEMOS[name].start)), {start["front"]}
        for index in {0, count // 2, count - 1}:
            session.handle_event({"type": "slide", "name": key, "value": index})
            foregrounds.add(session.view["front"])
            assert (
                session.view == DEMOS[name](**session.state.settings).create_state().render_view()
            )
        assert len(foregrounds) > 1, key
        session.handle_event({"type": "press", "name": "Reset"})
        assert session.view == start


def test_presets_apply_exactly_and_draw_again_changes_the_scene(name):
    demo = DEMOS[name]
    for label, preset in demo.presets.items():
        assert press_buttons(demo, label).start == demo(**preset).start
    if "Draw again" in demo.buttons:
        assert svg.render_foreground(
            press_buttons(demo, "Draw again").scene()
        ) != svg.render_foreground(demo.scene())


def test_a_handle_follows_the_pointer_and_the_keys(name):
    for i, _ in enumerate(DEMOS[name].handles):
        state = DEMOS[name].create_state()

        def get_handle_position(state=state, i=i):
            position, scene = state.scene.handle_positions[i], state.scene
            x, y = scene.plots[position.panel].x, scene.plots[position.panel].y
            return np.array(
                [x.to_pixels(position.x) / scene.width, y.to_pixels(position.y) / scene.height]
            )

        initial_position, move_count = get_handle_position(), 0
        for arrow in ([1, 0], [-1, 0], [0, 1], [0, -1]):
            state.handle_event({"type": "nudge", "name": str(i), "value": arrow})
            offset = (get_handle_position() - initial_position) * [
                state.scene.width,
                state.scene.height,
            ]
            assert offset @ arrow >= abs(offset @ arrow[::-1]) - 1e-3
            move_count += (get_handle_position() - initial_position) @ arrow > 0
            state.handle_event({"type": "drag", "name": str(i), "value": initial_position.tolist()})
            assert get_handle_position() == pytest.approx(initial_position)
        assert move_count


def test_a_link_restores_the_settings(name):
    for demo in list(iterate_settings(DEMOS[name], max_count=4))[-4:]:
        state = DEMOS[name].create_state()
        state.handle_event({"type": "open", "value": demo.create_state().format_link()})
        assert (state.settings, state.errors) == (demo.start, {})


def test_description_exists_and_legend_matches_marks(name):
    demo = DEMOS[name]
    assert len(demo.description) > 80
    assert len(demo.create_state().readout.numbers) <= 3
    assert len(demo.legend) <= 4
    assert not any("coordinate" in axis.label for p in demo.panels for axis in (p.x, p.y))
    drawn = {
        (mark.role.color, mark.kind)
        for variant in iterate_settings(demo, max_count=0)
        for plot in variant.scene().plots
        for mark in (*plot.backdrop, *plot.marks)
    }
    for label, (role, kinds) in demo.legend.items():
        assert any((role.color, kind) in drawn for kind in kinds.split()), label
        assert "\\" not in text.convert_to_plain_text(label)
