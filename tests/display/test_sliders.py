"""`add_sliders`: its controls, its links, and functions that misbehave."""

import sys
import time
from functools import partial

import numpy as np
import pytest

import course_lib as cl
from course_lib.display import add_sliders, plot_histogram, plot_lines, sliders
from course_lib.display.session import Session
from course_lib.hosts.signatures import compute_panel_signature
from tests.display.helpers import apply_events

pytestmark = pytest.mark.filterwarnings("error")


def create_recording_demo(values):
    calls = []

    def plot_call_count(option):
        calls.append(option)
        return plot_lines([0, 1], len(calls))

    return add_sliders(plot_call_count, option=values), calls


def plot_slope(slope=2):
    return plot_lines([0, 1], {"line": [0, slope]}, title=f"Slope {slope}")


def slide(name, index):
    return {"type": "slide", "name": name, "value": str(index)}


@pytest.mark.parametrize(
    "values",
    [
        [0.5, 1, 2],
        [1e-20, 2e-20, 1e20],
        [1, 1 + 1e-6, np.pi],
        ["a", "", "<b>&x=$1_a"],
        [True, False],
        [None, 0, False, "None", np.inf],
        [np.sin, abs, lambda x: x, lambda x: -x, partial(max, 1), object(), object()],
        [cl.WithReplacement(), cl.Reshuffling(), cl.Weighted([0.5, 0.5]), cl.Hinge],
        [(0, 1), (1, 0), [2, 3], np.zeros(2), np.ones((2, 2))],
    ],
)
def test_function_receives_each_value_and_links_restore_it(values):
    demo, calls = create_recording_demo(values)
    for index, value in reversed(list(enumerate(values))):
        state = apply_events(demo, ("slide", "option", index))
        assert calls[-1] is value or (type(value) is float and calls[-1] == value)
        assert "0x" not in state.format_link()
        assert "<b>&x" not in "".join(state.render_view().values())
        reopened = apply_events(create_recording_demo(values)[0], ("open", "", state.format_link()))
        assert (reopened.settings, reopened.errors) == (state.settings, {})
        if not isinstance(value, str):
            assert demo(option=value).start == state.settings


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.arange(-0.3, 0.35, 0.1), [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]),
        (np.float32([0.1, 0.2]), [0.1, 0.2]),
        ((0.1 * i for i in (1, 2, 3, 3)), [0.1, 0.2, 0.3]),
        (np.arange(3), [0, 1, 2]),
        ({8, 1, 2}, [1, 2, 8]),
        ({"b", "a"}, ["a", "b"]),
        ({"small": 0.1, "large": 9}, ["small", "large"]),
    ],
)
def test_values_are_python_objects_without_rounding_noise(values, expected):
    assert repr(create_recording_demo(values)[0].controls["option"].values) == repr(expected)


def test_displayed_value_can_be_typed():
    demo, _ = create_recording_demo(np.geomspace(0.01, 1e5, 12))
    control = demo.controls["option"]
    for value in control.values:
        state = apply_events(demo, ("input", "option", control.format_value(value)))
        assert state.settings == {"option": value}


def test_controls_start_at_the_default_or_the_middle_or_the_first():
    def plot_nothing(a, b, c=0.25, d=cl.Reshuffling(), seed=0):  # noqa: B008
        return plot_histogram([])

    samplers = [cl.WithReplacement(), cl.Reshuffling()]
    demo = add_sliders(plot_nothing, a=range(5), b=samplers, c=[0, 1], d=samplers, seed=range(3))
    assert list(demo.start.values()) == [2, str(samplers[0]), 0.25, str(samplers[1]), 0]
    assert demo.controls["c"].values == [0, 0.25, 1]
    assert demo.buttons == ["Reset"]


def test_frame_follows_the_function_and_axes_stay_fixed_unless_data_would_be_tiny():
    demo = add_sliders(plot_slope, slope=[0.01, 1, 2, 4])
    tiny, smaller, initial, larger = (demo(slope=s).scene().plots[0] for s in (0.01, 1, 2, 4))
    assert smaller.marks[0].y.tolist() == [0, 1]
    assert smaller.y == initial.y
    assert tiny.y.high < 0.02 and larger.y.high > 4
    assert "Slope 4" in apply_events(demo, ("slide", "slope", 3)).render_view()["bar"]
    assert demo(slope=4).figure().axes[0].get_title() == "Slope 4"


def test_displaying_and_resizing_call_the_function_once():
    demo, calls = create_recording_demo([1, 2, 3])
    apply_events(demo, ("resize", "", [350, None]))
    demo.still(), demo.as_markdown()
    assert calls == [2]


def misbehave(mode):
    print(f"<mode> {mode}")
    if mode == "raise":
        return 1 / 0
    if mode == "exit":
        sys.exit()
    while mode == "loop":
        print("again")
    if mode != "none":
        return plot_lines([0, 1], np.exp([1, 1000]))


@pytest.mark.parametrize("is_first_frame", [False, True])
@pytest.mark.parametrize(
    ("mode", "message"),
    [
        ("raise", "ZeroDivisionError: division by zero\nLine "),
        ("exit", "called exit()"),
        ("loop", "still running after 0.2 seconds"),
        ("none", "return plot_lines(...)"),
    ],
)
def test_failure_is_reported_and_the_panel_stays_usable(
    monkeypatch, capsys, mode, message, is_first_frame
):
    monkeypatch.setattr(sliders, "TIMEOUT_SECONDS", 0.2)
    modes = [mode, "fine"] if is_first_frame else ["fine", mode]
    demo = add_sliders(misbehave, mode=modes)
    session = Session(demo.create_state())
    session.handle_event(slide("mode", modes.index(mode)))
    assert message in session.view["note"]
    assert f"&lt;mode&gt; {mode}" in session.view["note"]
    assert "<path" not in session.view["front"]
    assert demo(mode=mode).still().startswith(b"\x89PNG")
    with pytest.raises((ZeroDivisionError, RuntimeError, TypeError)):
        demo(mode=mode).scene()
    session.handle_event(slide("mode", modes.index("fine")))
    assert "sgd-objection" not in session.view["note"]
    assert "1 of 2 not finite" in session.view["note"]
    assert "<path" in session.view["front"]
    assert capsys.readouterr().out == ""


def test_prefetch_of_an_endless_loop_is_cancelled_and_not_cached(monkeypatch):
    monkeypatch.setattr(sliders, "TIMEOUT_SECONDS", 1.5)
    monkeypatch.setattr(sliders, "MAX_PREFETCHED_SECONDS", 1)
    session = Session(add_sliders(misbehave, mode=["fine", "loop"]).create_state())
    start_time = time.monotonic()
    assert session.handle_event({"type": "prefetch", "value": slide("mode", 1)}) == {}
    assert time.monotonic() - start_time < 1.5
    assert "after 1.5 seconds" in session.handle_event(slide("mode", 1))["view"]["note"]


@pytest.mark.parametrize(("max_seconds", "expected_calls"), [(10, [2, 3]), (0, [2])])
def test_only_a_fast_function_is_prefetched(monkeypatch, max_seconds, expected_calls):
    monkeypatch.setattr(sliders, "MAX_PREFETCHED_SECONDS", max_seconds)
    demo, calls = create_recording_demo([1, 2, 3])
    session = Session(demo.create_state())
    session.handle_event({"type": "prefetch", "value": slide("option", 2)})
    assert calls == expected_calls
    session.handle_event(slide("option", 2))
    assert calls == [2, 3]


def test_signature_covers_the_marks_at_each_extreme():
    def compute_signature(limit):
        return compute_panel_signature(
            add_sliders(lambda s: plot_slope(min(s, limit)), s=[1, 2, 3])
        )

    assert compute_signature(3) == compute_signature(4) != compute_signature(2)


@pytest.mark.parametrize(
    ("function", "parameters", "message"),
    [
        (plot_slope(), {"slope": [1]}, "without calling it"),
        (plot_slope, {"slop": [1]}, r"\['slope'\].*'slop'"),
        (misbehave, {}, "missing.*'mode'"),
        (plot_slope, {"slope": 3}, "`slope` must be a sequence"),
        (plot_slope, {"slope": "abc"}, "`slope` must be a sequence"),
        (plot_slope, {"slope": []}, "got none"),
        (plot_slope, {"slope": range(10**9)}, "1 to 10,000 values"),
        (plot_slope, {"slope": (0, 2, 0.1)}, r"ambiguous.*np.arange\(0, 2, 0.1\)"),
    ],
)
def test_invalid_arguments_are_named(function, parameters, message):
    with pytest.raises((TypeError, ValueError), match=message):
        add_sliders(function, **parameters)
