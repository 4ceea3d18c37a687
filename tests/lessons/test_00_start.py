"""Tests of lesson 0: its lesson table, Markdown claims and demos."""

import math
import re

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.demos import overfitting, start
from course_lib.demos.overfitting import early_stopping
from course_lib.demos.start import one_label_flipped
from course_lib.display.style import MEASURED
from course_lib.practice.storage.answers import ANSWERS_FILE
from tests.catalogue import NOTEBOOKS
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_stop_interactions,
    press_buttons,
)


def list_claims():
    yield f"`{ANSWERS_FILE}`"


def read_markdown(name):
    return "\n".join(c.source for c in NOTEBOOKS[name].cells if c.cell_type == "markdown")


def test_lesson_table_lists_each_title_and_duration():
    first_name, *other_names = NOTEBOOKS
    rows = re.findall(r"^\| \[(\d.*?)\]\((.*?)\) \|.*\| (\d+) \|$", read_markdown(first_name), re.M)
    assert rows == [
        (
            re.match("# (.*)", read_markdown(name))[1],
            name,
            re.search(r"Allow (\d+) minutes", read_markdown(name))[1],
        )
        for name in other_names
    ]


def test_theorem_statement_names_uniform_sampling():
    assert "**uniformly** at random" in read_markdown("00_start_here.ipynb")


def read_short_route():
    return read_markdown("00_start_here.ipynb").split("## The short route")[1].split("\n## ")[0]


def test_short_route_durations_sum_to_three_hours():
    assert "about three hours" in read_short_route()
    assert sum(map(int, re.findall(r"\| (\d+) \|$", read_short_route(), re.M))) == 180


def test_short_route_covers_each_core_topic_and_ends_with_five_questions():
    rows = [line for line in read_short_route().splitlines() if line.startswith("| [")]
    sections = re.findall(r"\]\((\d\d)_\w+\.ipynb#?(.*?)\)", "\n".join(rows))
    assert sections == [
        ("01", ""),
        ("02", ""),
        ("03", ""),
        ("04", "One-step,-five-outcomes"),
        ("05", "Reshuffling"),
        ("05", "A-bound-for-any-sampler"),
        ("05", "Nonuniform-sampling"),
        ("06", ""),
        ("06", "What-the-bound-does-not-say"),
        ("07", "The-first-pitfall:-overshooting"),
        ("07", "The-second-pitfall:-half-of-the-story"),
        ("08", "Two-risks"),
        ("11", "Five-questions"),
    ]


def simulate_reference_runs(settings):
    """Return both paths of proximal SGD on the hinge loss, and the mask of hits."""
    n, eta, T, replaced_angle = (settings[name] for name in ("n", "eta", "T", "star"))
    runs, paths = start._simulate_coupled_runs(n, eta, replaced_angle, settings["seed"]), []
    features = np.vstack([compute_unit_vector(replaced_angle), runs.pair.S.features[1:]])
    for label in (1, -1):
        path, labels = [np.zeros(2)], np.r_[label, runs.pair.S.targets[1:]]
        for i in runs.indices[0, :T]:
            a = labels[i] * features[i]
            path.append(path[-1] + np.clip((1 - a @ path[-1]) / (a @ a), 0, eta) * a)
        paths.append(path)
    return np.array(paths), runs.indices[0, :T] == 0


def compute_unit_vector(degrees):
    return np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees))])


@pytest.mark.parametrize("stop", range(1, 7))
def test_one_label_flipped_marks_match_reference_runs(stop):
    for state in iterate_stop_interactions(one_label_flipped, stop, max_count=4):
        (paths, hits) = simulate_reference_runs(state.settings)
        settings = state.settings
        scene = state.scene
        distances = np.linalg.norm(paths[0] - paths[1], axis=1)
        pathwise_bounds = 2 * settings["eta"] * np.r_[0, hits.cumsum()]
        losses = np.maximum(0, 1 + paths @ compute_unit_vector(settings["test"]))
        expected = {
            "measured": distances,
            "bound": pathwise_bounds,
            "rival": abs(losses[0] - losses[1]),
        }
        plotted = {
            name: line.y for name in expected for line in find_named_marks(scene, name, "line")
        }
        assert len(plotted) == [0, 0, 1, 2, 3, 2][stop - 1]
        for name, values in plotted.items():
            assert values == approx(expected[name], abs=1e-9), name
        for path, name in zip(paths[: min(stop, 2)], ("run", "twin"), strict=False):
            (line,) = find_named_marks(scene, name, "line")
            assert path[-1] @ [line.x, line.y] == approx([0, 0], abs=1e-9)
        if stop > 2:
            assert find_named_marks(scene, "replaced", "dots")[1].x == approx(
                np.flatnonzero(hits) + 1
            )
        assert np.all(np.diff(distances) <= np.diff(pathwise_bounds) + 1e-12)
        assert np.all(expected["rival"] <= distances + 1e-12)
        if stop == 5:
            assert list(state.readout.numbers.values()) == approx(
                [expected["rival"][-1], distances[-1]]
            )
        if stop == 6:
            assert list(state.readout.numbers.values()) == [hits.sum(), 150 / settings["n"]]


def test_one_label_flipped_starts_untrained_and_learns_distinct_separators():
    def count_misclassified(w, scene):
        positives, negatives = (
            find_named_marks(scene, name, "dots")[0] for name in ("positive", "negative")
        )
        return np.sum(w @ [positives.x, positives.y] <= 0) + np.sum(
            w @ [negatives.x, negatives.y] >= 0
        )

    first_stop, second_stop = (
        get_stop_state(one_label_flipped, 1),
        get_stop_state(one_label_flipped, 2),
    )
    assert (
        first_stop.settings["T"],
        len(first_stop.scene.plots),
        len(second_stop.scene.plots),
    ) == (1, 1, 1)
    w, w_prime = simulate_reference_runs(second_stop.settings)[0][:, -1]
    assert count_misclassified(w, second_stop.scene) == 0
    assert w @ w_prime / np.linalg.norm(w) / np.linalg.norm(w_prime) < math.cos(math.radians(30))


def test_playback_shows_prefix_of_one_run_with_constant_axes():
    early_plot, late_plot = (one_label_flipped(T=T).scene().plots[1] for T in (40, 150))
    assert (early_plot.x, early_plot.y) == (late_plot.x, late_plot.y)
    assert find_marks(early_plot, "line", MEASURED)[0].y == approx(
        find_marks(late_plot, "line", MEASURED)[0].y[:41]
    )


@pytest.mark.parametrize("seed", [13, 0, 1])
def test_population_risk_has_interior_minimum_while_empirical_risk_decreases(seed):
    scene = get_stop_state(early_stopping(seed=seed), 3).scene
    (population_risk,) = find_named_marks(scene, "test risk", "line")
    (empirical_risk,) = find_named_marks(scene, "rival", "line")
    assert population_risk.y[0] - 0.05 > population_risk.y.min() < population_risk.y[-1] - 0.03
    assert 10 <= population_risk.x[population_risk.y.argmin()] <= 40
    assert find_named_marks(scene, "truth", "line")[1].y == approx(
        np.abs(np.linspace(-0.5, 0.5, 999)).mean(), abs=1e-3
    )
    assert (
        empirical_risk.y[-1]
        < empirical_risk.y[population_risk.y.argmin()] - 0.02
        < overfitting.NOISE_AMPLITUDE / 2
    )


def test_larger_sample_or_early_stopping_reduces_generalization_gap():
    gaps = {}
    for state in iterate_stop_interactions(early_stopping, 4):
        (band,) = find_named_marks(state.scene, "measured", "area")
        gaps[state.settings["n"]] = np.ptp(band.y[band.x == 300])
    assert [gaps[n] for n in sorted(gaps)] == sorted(gaps.values(), reverse=True)
    assert get_readout_values(press_buttons(early_stopping, "Stop early"))[2] < gaps[15] / 2


def test_plotted_model_and_risks_match_run_with_unit_lipschitz_constant():
    rng = np.random.default_rng(0)
    runs = overfitting.train_on_samples(15, 0.3, 13)
    scene = early_stopping(T=77).scene()
    inputs = rng.uniform(-1, 1, 20_000)
    targets = np.sin(np.pi * inputs) / 2 + rng.uniform(-0.5, 0.5, 20_000)
    test_sample = cl.Sample(overfitting.compute_fourier_features(inputs), targets)
    loss = cl.Absolute()
    w = runs.paths[:, 77]
    assert (test_sample.d, loss.lipschitz(test_sample)) == approx((12, 1))
    empirical_risk = loss.value(w[:, None], (runs.features, runs.targets)).mean()
    plotted_risks = [
        find_named_marks(scene, name, "line")[0].y[-1] for name in ("rival", "test risk")
    ]
    assert plotted_risks == approx([empirical_risk, loss.table(w, test_sample).mean()], abs=0.004)
    assert get_readout_values(early_stopping(T=77))[:2] == approx(plotted_risks)
    (model,), (regression_function, _) = (
        find_named_marks(scene, "run", "line"),
        find_named_marks(scene, "truth", "line"),
    )
    assert model.y == approx(overfitting.compute_fourier_features(model.x) @ w[0])
    assert regression_function.y == approx(np.sin(np.pi * regression_function.x) / 2)


def test_gap_estimate_above_bound_has_interval_and_explanation():
    readout = early_stopping(eta=0.03, n=100, T=1).readout()
    *_, gap, bound = readout.numbers.values()
    assert gap.low < bound == approx(2 * 0.03 / 100) and bound < abs(gap.mean)
    assert "cannot resolve" in readout.note
    assert "cannot resolve" not in early_stopping.readout().note


def test_early_stopping_tour_shows_no_readout_numbers():
    assert [stop.numbers for stop in early_stopping.stops] == [()] * 4
