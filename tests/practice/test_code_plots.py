"""The plot of the learner's function beside the reference."""

import itertools
import time
import warnings
from dataclasses import replace

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from course_lib.display import watchdog
from course_lib.hosts.browser.namespace import NotebookContext
from course_lib.hosts.browser.runner import NotebookRunner, PublishedCell
from course_lib.practice import Code, code_plots, syllabus
from course_lib.practice.lessons import curvature, lemma, step_sizes
from tests.catalogue import QUESTIONS

CHECK_SOURCE = """from course_lib.practice import lessons as questions
questions.lemma.threshold.check(lambda x, eta: x - eta)"""
UNPLOTTED = {"generalization.gap", "sampling.sampler", "tightness.build"}
PLOTTED = [name for name, q in QUESTIONS.items() if isinstance(q, Code) and name not in UNPLOTTED]


@pytest.fixture(autouse=True)
def unlimited_time_budget(monkeypatch):
    monkeypatch.setattr(code_plots, "TIME_BUDGET_SECONDS", 60)


def get_curves(verdict):
    """Return the x and y of the drawn line, which is the reference, and those of the drawn dots."""
    marks = verdict.plot.scene().list_marks()
    line, dots = (next(mark for mark in marks if mark.kind == kind) for kind in ("line", "dots"))
    return line.x, line.y, dots.x, dots.y


def build_exercise(reference, cases, **keywords):
    return Code(
        title="Mine", prompt="", solution="", reference=reference, cases=lambda _: cases, **keywords
    )


@pytest.mark.parametrize("name", PLOTTED)
def test_curves_coincide_for_reference_and_differ_for_each_mistake(name):
    question = QUESTIONS[name]
    _, expected, _, actual = get_curves(question.check(question.reference))
    assert actual == pytest.approx(expected)
    assert len(set(expected.round(9))) > 1
    for mistake, diagnosis in question.mistakes:
        _, expected, _, actual = get_curves(question.check(mistake))
        assert actual != pytest.approx(expected), diagnosis


@pytest.mark.parametrize("name", sorted(UNPLOTTED))
def test_exercise_with_judge_or_without_numeric_parameter_has_no_plot(name):
    assert not hasattr(QUESTIONS[name].check(QUESTIONS[name].reference), "plot")


def test_scalar_function_is_plotted_on_the_failing_input():
    verdict = lemma.threshold.check(lambda x, eta: x - eta * np.sign(x))
    eta = float(verdict.evidence.split("eta = ")[1].split()[0])
    x, expected, dot_x, actual = get_curves(verdict)
    assert expected == pytest.approx(x - np.clip(x, -eta, eta))
    assert actual == pytest.approx(dot_x - eta * np.sign(dot_x))
    assert x.min() < -eta < eta < x.max()
    assert verdict.plot.title == f"Your function as x varies, with eta = {eta:g}"


def test_single_failing_point_is_plotted():
    exercise = build_exercise(lambda w: w, [(0.0,), (0.123,), (1.0,)])
    _, _, x, actual = get_curves(exercise.check(lambda w: 5 if w == 0.123 else w))
    assert x[actual == 5].tolist() == [0.123]


def test_schedule_is_plotted_over_its_prefixes():
    exercise = replace(curvature.recursion, cases=lambda _: [(2, 10, [0.5] * 6, 1.0)])
    t, expected, _, actual = get_curves(exercise.check(lambda L, n, etas, mu: sum(etas)))
    assert t.tolist() == [1, 2, 3, 4, 5, 6]
    assert expected == pytest.approx(0.8 * (1 - 1.5**-t))
    assert actual == pytest.approx(0.5 * t)


def test_sequence_result_is_plotted_against_its_index():
    exercise = replace(step_sizes.design, cases=lambda _: [(np.arange(1.0, 5), 1, 20, 1)])
    index, expected, _, actual = get_curves(exercise.check(lambda shape, *_: iter(shape / 2)))
    assert (index.tolist(), expected.tolist()) == ([0, 1, 2, 3], [1, 2, 3, 4])
    assert actual.tolist() == [0.5, 1, 1.5, 2]
    assert not hasattr(exercise.check(lambda shape, *_: shape[1:]), "plot")


def test_plot_keyword_selects_parameter_or_disables_plot():
    exercise = build_exercise(lambda eta, T: eta * len(range(T)), [(0.5, 1), (0.25, 9)], plot="T")
    T, expected, _, _ = get_curves(exercise.check(exercise.reference))
    assert (T.tolist(), expected.tolist()) == (list(range(1, 10)), (T / 2).tolist())
    assert not hasattr(replace(exercise, plot=False).check(exercise.reference), "plot")
    with pytest.raises(ValueError, match=r"`plot` must be .* one of \['eta', 'T'\]; got 'n'"):
        replace(exercise, plot="n")
    entry = syllabus.serialize_question(exercise, "")
    syllabus.publish_syllabus([{"page": "", "title": "", "questions": [entry]}])
    assert syllabus.get_lessons()[0].questions[0][0].key == exercise.key


@pytest.mark.parametrize("result", [..., None, "text", [1, 2], np.nan, 10**400, 1j])
def test_function_without_numeric_results_has_no_plot(result):
    assert not hasattr(lemma.threshold.check(lambda x, eta: result), "plot")


def test_errors_and_output_on_plotted_inputs_do_not_change_verdict(capsys):
    def compute_noisily(w):
        if w not in (0, 1):
            print("plotted")
            warnings.warn("plotted", stacklevel=1)
        return 1 / 0 if 0.4 < w < 0.6 else w

    verdict = build_exercise(lambda x: x, [(0.0,), (1.0,)]).check(compute_noisily)
    assert (verdict.status, *capsys.readouterr()) == ("right", "", "")
    _, _, x, actual = get_curves(verdict)
    assert np.isfinite(actual).any()
    assert not np.isfinite(actual[(x > 0.4) & (x < 0.6)]).any()


def test_infinite_loop_on_plotted_input_is_stopped_once(monkeypatch, answer_store):
    monkeypatch.setattr(watchdog, "TIMEOUT_SECONDS", 0.2)
    looping_inputs = []

    def loop_between_cases(x):
        if x not in (0, 1):
            looping_inputs.append(x)
            for _ in itertools.count():
                pass
        return x

    verdict = build_exercise(lambda x: x, [(0.0,), (1.0,)]).check(loop_between_cases)
    assert (verdict.status, list(answer_store.read().values())) == ("right", ["right"])
    assert (len(looping_inputs), hasattr(verdict, "plot")) == (1, False)


def test_slow_function_is_plotted_on_coarse_grid(monkeypatch):
    monkeypatch.setattr(code_plots, "TIME_BUDGET_SECONDS", 0.05)
    verdict = build_exercise(lambda x: x, [(0.0,), (1.0,)]).check(lambda x: time.sleep(0.01) or x)
    assert len(get_curves(verdict)[2]) == 7


def test_site_displays_verdict_and_then_plot():
    runner = NotebookRunner([PublishedCell("a", CHECK_SOURCE)], NotebookContext())
    html = runner.run_cell("a", {})["a"]
    assert html.count("sgd-verdict") == html.count("sgd-demo") == 1
    assert html.index("Not right") < html.index("sgd-demo") < html.index("yours")


def test_stored_notebook_has_verdict_and_then_image(monkeypatch):
    monkeypatch.setenv("SGD_STABILITY_ANSWERS", "off")
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CHECK_SOURCE)])
    verdict, image, *_ = NotebookClient(notebook, timeout=120).execute().cells[0].outputs
    assert "Not right" in verdict.data["text/markdown"]
    assert "image/png" in image.data
