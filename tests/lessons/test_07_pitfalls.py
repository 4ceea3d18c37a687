"""Tests of lesson 7: the numbers in its Markdown, its demos and its grading."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import huber

import course_lib as cl
from course_lib.demos import pitfalls as demos
from course_lib.demos.pitfalls import wedge_trajectories
from course_lib.demos.pitfalls.wedge_plots import M_VALUES
from course_lib.practice.lessons import pitfalls as questions
from course_lib.theory.coupling import iter_coupled_iterates
from course_lib.theory.training import SGD
from tests.catalogue import NOTEBOOKS, create_random_pair
from tests.demo_helpers import (
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)
from tests.lessons.algorithm_cells import get_suggested_change, run_algorithm_cell

# The patterns of two steps are (hit, hit), (hit, shared) and (shared, hit).
HIT_PATTERN_PROBABILITIES = np.array([0.01, 0.09, 0.09])
NOTEBOOK_NAME = "07_pitfalls.ipynb"
ANSWERS = {
    "compute": (-0.3 + 1) - (0.1 - 1),
    "pencil": HIT_PATTERN_PROBABILITIES @ [2 * 1.1, 2 * 0.9, 2],
    "pencil_in_the_plane": 2
    * HIT_PATTERN_PROBABILITIES
    @ [[1.98, 0.2], [0.99, -0.9], [0.99, 0.1]]
    @ [0.9, -0.4]
    - 0.4,
}
THREEFOLD_PRESET_DEMO = press_buttons(demos.wedge, "Threefold")


def list_claims():
    initial_distance = demos.overshoot.start["x"] - demos.overshoot.start["x_prime"]
    yield f"the starts are {initial_distance:g} apart"
    yield f"to 2η − {initial_distance:g}"
    ends = cl.subgradient_step(cl.Absolute(), ([1], 0), [[0.01], [-0.01]], 1).ravel()
    yield f"sends $0.01$ and $-0.01$ to ${ends[0]:g}$ and ${ends[1]:g}$"
    yield f"grows from ${initial_distance:g}$ to ${np.ptp(ends):g}$"
    explicit, bound, *_ = get_readout_values(THREEFOLD_PRESET_DEMO)
    yield f"at $m$ = {THREEFOLD_PRESET_DEMO.start['m']} it is {explicit / bound:.2f}"
    yield f"the theorem's bound is ${bound:g}$"
    first_violating_m = next(m for m in M_VALUES if cl.examples.wedge_difference(m) > bound)
    yield f"passes the bound at $m$ = {first_violating_m}"
    yield rf"$L = 1$ and $\eta = {get_readout_values(demos.rare_and_lasting(n=1, t=1))[0] / 2:g}$"
    yield from ("arxiv.org/abs/1509.01240", "arxiv.org/abs/2006.06914")


def get_label_texts(scene):
    return [mark.text for mark in scene.list_marks() if mark.kind == "text"]


def test_each_slide_proof_is_titled_and_follows_or_restates_its_statement():
    slide_cells = [
        cell
        for cell in NOTEBOOKS[NOTEBOOK_NAME].cells
        if {"statement", "proof"} & set(cell.metadata.get("tags", ()))
    ]
    proof_indices = [i for i, cell in enumerate(slide_cells) if "proof" in cell.metadata.tags]
    labels_by_subject = {
        "smooth losses": "Proposition 7.3",
        "co-coercivity": "Lemma 7.5",
        "the line": "Proposition 7.6",
        "explicit steps": "Proposition 7.4",
    }
    for i, (subject, label) in zip(proof_indices, labels_by_subject.items(), strict=True):
        title, _, first_paragraph, *_ = slide_cells[i].source.splitlines()
        assert subject in title
        assert slide_cells[i - 1].source.startswith(f"#### {label}") or first_paragraph.startswith(
            f"We prove [{label}]"
        )


def test_readouts_match_worked_examples():
    assert get_readout_values(demos.overshoot) == approx([0.02, 0, 1.98])
    before, _, after = get_readout_values(press_buttons(demos.overshoot, "Same side"))
    assert after == approx(before)
    assert cl.examples.wedge_difference(128) / 2 == approx(128 / (4 * math.e), rel=0.03)


def test_explicit_step_follows_tangent_from_handle_position():
    for state in iterate_stop_interactions(demos.overshoot, 1):
        x, eta = state.settings["x"], state.settings["eta"]
        (arrow,), (loss,) = (
            find_named_marks(state.scene, "run", "head"),
            find_named_marks(state.scene, "ink", "line"),
        )
        assert arrow.x == approx([x, x - np.sign(x) * eta])
        assert arrow.y == approx(np.sign(x) * arrow.x)
        assert loss.y == approx(np.abs(loss.x))
        (handle_position,), (start,) = (
            state.scene.handle_positions,
            find_named_marks(state.scene, "run", "dots"),
        )
        assert handle_position.x == x and np.r_[start.x, start.y] == approx(
            [x, x, abs(x), handle_position.y]
        )
        assert not any("apart" in label for label in get_label_texts(state.scene))


@pytest.mark.parametrize(
    ("stop", "compute_distance"), [(2, lambda eta: 0.8), (3, lambda eta: 2 * eta - 0.02)]
)
def test_explicit_step_increases_distance_only_across_kink(stop, compute_distance):
    for state in iterate_stop_interactions(demos.overshoot, stop):
        end_points = [
            find_named_marks(state.scene, name, "head")[0].x[1] for name in ("run", "twin")
        ]
        distance_line = find_named_marks(state.scene, "rival", "line")[-1]
        expected = compute_distance(state.settings["eta"])
        assert distance_line.x == approx(end_points) and np.ptp(end_points) == approx(expected)
        assert f"explicit: {expected:g} apart" in get_label_texts(state.scene)


def test_prox_stops_at_kink_and_only_explicit_map_is_discontinuous():
    for state in iterate_stop_interactions(demos.overshoot, 4):
        starts = np.array([state.settings["x"], state.settings["x_prime"]])
        (ends,) = find_named_marks(state.scene, "measured", "dots")
        assert ends.x == approx(starts - starts.clip(-1, 1))
        assert np.ptp(ends.x) <= np.ptp(starts)
    for state in iterate_stop_interactions(demos.overshoot, 5):
        eta = state.settings["eta"]
        explicit, proximal = (
            find_named_marks(state.scene, name, "line")[-1] for name in ("rival", "measured")
        )
        assert explicit.y == approx(explicit.x - eta * np.sign(explicit.x), nan_ok=True)
        assert proximal.y == approx(proximal.x - proximal.x.clip(-eta, eta), nan_ok=True)
        assert np.nanmin(np.abs(explicit.x)) < 1e-6
        assert find_named_marks(state.scene, "rival", "dots")[0].y == approx(
            [0.01 - eta, eta - 0.01]
        )


def test_explicit_run_on_huber_loss_converges_only_for_eta_below_two():
    for state in (
        *iterate_stop_interactions(demos.smooth_steps, 1),
        demos.smooth_steps(eta=2).create_state(),
    ):
        eta, w = state.settings["eta"], [0.5]
        for _ in range(8):
            w.append(w[-1] - eta * min(1, max(-1, w[-1])))
        run, loss = (
            find_named_marks(state.scene, "bounces", "dots")[0],
            find_named_marks(state.scene, "ink", "line")[0],
        )
        assert run.x == approx(w)
        assert (abs(w[-1]) < w[0]) == (eta < 2)
        for mark in (run, loss, find_named_marks(state.scene, "bounces", "line")[0]):
            assert mark.y == approx(huber(1, mark.x))


@pytest.mark.parametrize("stop", [2, 3, 4])
def test_explicit_map_leaves_nonexpansive_region_only_above_two_over_beta(stop):
    for state in iterate_stop_interactions(demos.smooth_steps, stop):
        scene, eta_beta = state.scene, state.settings["eta"] * state.settings["beta"]
        # Stop 3 hides the map, so read it from the full demo at the same settings.
        map_scene = demos.smooth_steps(**state.settings).scene() if stop == 3 else scene
        (nonexpansive_region,) = find_named_marks(map_scene, "safe", "area")
        explicit = find_named_marks(map_scene, "rival", "line")[0]
        assert np.abs(nonexpansive_region.x) == approx(np.abs(nonexpansive_region.y))
        assert explicit.y == approx(explicit.x - eta_beta * explicit.x.clip(-1, 1))
        assert np.all(np.abs(explicit.y) <= np.abs(explicit.x) + 1e-9) == (eta_beta <= 2)
        if stop > 2:
            (dot,), curve = (
                find_named_marks(scene, "rival", "dots"),
                find_named_marks(scene, "rival", "line")[-1],
            )
            assert (dot.x[0], dot.y[0]) == approx((eta_beta, max(1, eta_beta - 1)))
            assert np.interp(eta_beta, curve.x, curve.y) == approx(dot.y[0])
        if stop == 4:
            proximal, unit_hline = find_named_marks(scene, "measured", "line")
            assert proximal.x == approx(proximal.y + eta_beta * proximal.y.clip(-1, 1))
            assert unit_hline.y == approx(1) and find_named_marks(scene, "measured", "dots")[
                0
            ].y == approx(1)


def test_smooth_step_is_expansive_only_above_two_over_beta():
    for demo in iterate_settings(demos.smooth_steps, max_count=20):
        eta_beta = demo.start["eta"] * demo.start["beta"]
        assert get_readout_values(demo) == approx([eta_beta, 1, max(1, eta_beta - 1)])
        assert ("nonexpansive" in demo.readout().note) == (eta_beta < 2 + 1e-9)


def test_smooth_loss_gradients_are_cocoercive():
    rng, z = np.random.default_rng(0), ([0.6, 0.8], 1.0)
    x, x_prime = rng.normal(size=(2, 500, 2))
    for loss, beta in ((cl.Huber(1), 1), (cl.Logistic(), 0.25)):
        gradient_difference = loss.subgradient(x, z) - loss.subgradient(x_prime, z)
        assert np.all(
            np.sum(gradient_difference * (x - x_prime - gradient_difference / beta), axis=1)
            >= -1e-12
        )


@pytest.mark.parametrize("decreasing", [True, False])
def test_in_one_dimension_only_increasing_steps_violate_pathwise_bound(decreasing):
    rng, is_violated = np.random.default_rng(0), False
    pairs = [create_random_pair(rng, 3, 1) for _ in range(20)]
    for pair in [*pairs, cl.Sample(np.ones(3), [10, 0, 0]).neighbors(0, ([1], -10))]:
        etas = np.sort(rng.uniform(0.05, 2, 5))[:: -1 if decreasing else 1]
        runs = cl.enumerate_runs(cl.Absolute(), pair, etas, update=cl.subgradient_step)
        L = cl.Absolute().lipschitz(pair.S, pair.S_prime)
        excess = runs.distances - cl.distance_bounds(L, etas, runs.hits)
        is_violated |= excess.max() > 1e-9
        # The claim of `any_steps`: the excess is at most 2L max(η), and needs a hit before step T.
        assert np.all(excess[:, -1] <= 2 * L * etas.max() * runs.hits[:, :-1].any(axis=1) + 1e-9)
    assert is_violated != decreasing


def compute_library_path(m, observation_types, update):
    """Return the library's SGD iterates on the wedge example for `observation_types`."""
    example = cl.examples.wedge(m)
    sgd = SGD(example.loss, np.ones(len(observation_types)), update=update)
    return np.vstack(list(sgd.iterates(example.pair.S, observation_types[:, None, None])))


def test_arrows_are_explicit_steps_and_run_on_neighbor_is_stationary():
    scene, example = get_stop_state(demos.wedge, 1).scene, cl.examples.wedge(10)
    S_prime, arrows = example.pair.S_prime, find_named_marks(scene, "shared", "head")
    for arrow, observation_type in zip(
        arrows, (wedge_trajectories.DOWN, wedge_trajectories.UP), strict=True
    ):
        start, end = np.column_stack([arrow.x, arrow.y])
        assert end == approx(cl.subgradient_step(example.loss, S_prime[observation_type], start, 1))
        assert end[0] > start[0] and end[1] == approx(-start[1])
    (wedge,), (iterate_prime,) = (
        find_named_marks(scene, "context", "area"),
        find_named_marks(scene, "twin", "dots"),
    )
    vertices = np.column_stack([wedge.x, wedge.y])
    margins = vertices @ S_prime.features[1:].T - S_prime.targets[1:]
    assert margins.min(axis=1) == approx(0)
    assert np.all(S_prime.features @ np.r_[iterate_prime.x, iterate_prime.y] > S_prime.targets)
    assert not find_named_marks(scene, "rival", "line")


@pytest.mark.parametrize(("m", "seed"), [(4, 0), (4, 1), (10, 13), (10, 1), (16, 2), (32, 3)])
def test_plotted_wedge_trajectories_match_library(m, seed):
    scene = demos.wedge(m=m, seed=seed).scene()
    observation_types = wedge_trajectories.sample_earliest_hit_trial(m, seed)
    for name, update, first_vertex in (
        ("rival", cl.subgradient_step, 1),
        ("measured", cl.prox_step, 0),
    ):
        path = compute_library_path(m, observation_types, update)
        vertices = path[np.r_[True, np.abs(np.diff(path, axis=0)).sum(axis=1) > 1e-12]]
        plotted = find_named_marks(scene, name, "line")[0]
        assert np.column_stack([plotted.x, plotted.y]) == approx(vertices[first_vertex:])
        end = find_named_marks(scene, name, "dots")[0]
        assert np.r_[end.x, end.y] == approx(path[-1])
    (hit,) = find_named_marks(scene, "replaced", "head")
    assert np.r_[hit.x, hit.y] == approx([0, 3 / 4, 0, math.sqrt(1 - 1 / m**2) / 2])


def test_wedge_notes_match_steps_and_run_ends_inside_wedge():
    state = get_stop_state(demos.wedge, 2)
    observation_types = wedge_trajectories.sample_earliest_hit_trial(10, 13)
    path, axes = compute_library_path(10, observation_types, cl.subgradient_step), set()
    assert "throws" in state.readout.note
    for t, observation_type in enumerate(observation_types, start=1):
        (plot,), note = state.scene.plots, state.readout.note
        (run,), x_increment = (
            find_named_marks(state.scene, "rival", "dots"),
            path[t, 0] - path[t - 1, 0],
        )
        assert np.r_[run.x, run.y] == approx(path[t])
        assert x_increment == approx(0.75 * ("throws" in note) + 0.1 * ("crosses" in note))
        assert ("A shared step" in note) == (observation_type != wedge_trajectories.HIT)
        if "crosses" in note:
            assert find_named_marks(state.scene, "rival", "line")[-1].y == approx(
                path[t - 1 : t + 1, 1]
            )
        axes.add((plot.x, plot.y))
        state.handle_event({"type": "play", "name": "next"})
    assert len(axes) == 1
    final_state = get_stop_state(demos.wedge, 3)
    (wedge,) = find_named_marks(final_state.scene, "context", "area")
    (run,) = find_named_marks(final_state.scene, "rival", "dots")
    assert abs(run.y[0]) < np.interp(run.x[0], wedge.x[:2], wedge.y[:2])
    assert final_state.readout.numbers == {
        "hits so far": np.sum(observation_types == wedge_trajectories.HIT)
    }


def test_proximal_run_stops_on_wedge_boundary_near_apex():
    for state in iterate_stop_interactions(demos.wedge, 4):
        (wedge,) = find_named_marks(state.scene, "context", "area")
        (prox,) = find_named_marks(state.scene, "measured", "line")
        assert prox.y[2::2] == approx(np.interp(prox.x[2::2], wedge.x[:2], wedge.y[:2]))
        assert np.hypot(prox.x - 1 / 3, prox.y).max() <= 1 / 3 + 1e-12


def test_ratios_match_simulated_means_and_obey_explicit_bound():
    for state in iterate_stop_interactions(demos.wedge, 6):
        for name in ("rival", "measured"):
            (curve,), (dot,) = (
                find_named_marks(state.scene, name, kind) for kind in ("line", "dots")
            )
            assert np.interp(state.settings["m"], curve.x, curve.y) == approx(dot.y[0])
    explicit, proximal, theorem_bound, explicit_bound = (
        find_named_marks(state.scene, name, "line")[0]
        for name in ("rival", "measured", "bound", "weaker")
    )
    n = explicit.x**2 + 1
    assert theorem_bound.y == approx(1) and explicit_bound.y == approx(1 + (n - 1) / np.sqrt(n))
    assert np.all(np.diff(explicit.y) > 0) and np.all(explicit.y < explicit_bound.y)
    for curve, update in ((explicit, cl.subgradient_step), (proximal, cl.prox_step)):
        for m in (4, 10):
            loss, pair, z = (
                getattr(cl.examples.wedge(m), field) for field in ("loss", "pair", "z")
            )
            runs = cl.simulate_runs(loss, pair, np.ones(m**2 + 1), update=update, trials=10_000)
            mean = runs.loss_difference(z).mean
            assert curve.y[M_VALUES.index(m)] == approx(mean / 2, rel=0.03)


def test_explicit_bound_extra_term_has_order_sqrt_T_only_for_long_runs():
    def compute_scaled_extra_term(n, T):
        etas = np.ones(T)
        return (cl.explicit_bound(1, n, etas) - cl.stability_bound(1, n, etas)) / math.sqrt(T)

    assert [
        compute_scaled_extra_term(10, 100),
        compute_scaled_extra_term(99, 100),
        compute_scaled_extra_term(9900, 100),
    ] == approx([2, 2, 0.02])


def test_trial_distance_increases_at_hits_and_ends_on_either_side_of_mean():
    for state in iterate_stop_interactions(demos.rare_and_lasting, 1):
        (D,) = find_named_marks(state.scene, "measured", "line")
        (hits,) = find_named_marks(state.scene, "replaced", "dots")
        assert D.y == approx([0.2 * np.sum(hits.x < t) for t in D.x])
    signs = set()
    for state in iterate_stop_interactions(demos.rare_and_lasting, 2):
        trial, mean = find_named_marks(state.scene, "measured", "line")
        for curve in (mean, *find_named_marks(state.scene, "bound", "line")):
            assert curve.y == approx(0.2 * (curve.x - 1) / 20)
        signs.add(np.sign(round(trial.y[-1] - mean.y[-1], 9)))
    assert signs >= {-1, 1}


@pytest.mark.parametrize("stop", [3, 4])
def test_mean_lies_between_two_incorrect_bounds(stop):
    for state in iterate_stop_interactions(demos.rare_and_lasting, stop):
        n, step_counts = state.settings["n"], np.arange(1, state.settings["T"] + 1)
        expected = {
            "measured": 0.2 * step_counts / n,
            "bound": 0.2 * step_counts / n,
            "rival": 0.2 * step_counts,
        }
        if stop == 4:
            expected["ink"] = 0.2 / n
        for name, values in expected.items():
            assert find_named_marks(state.scene, name, "line")[0].y == approx(values)
        assert find_named_marks(state.scene, "measured", "dots")[0].y == approx(
            0.2 * step_counts[-1] / n
        )


def test_rare_and_lasting_readout_matches_closed_forms():
    for demo in iterate_settings(demos.rare_and_lasting, max_count=6):
        n, t = demo.start["n"], demo.start["t"]
        assert get_readout_values(demo) == approx([0.2 * t / n, 0.2 * t / n, 0.2 * t, 0.2 / n])
        assert ("Nothing is random" in demo.readout().note) == (n == 1)


def test_excess_is_accepted_as_percentage_of_bound():
    statuses = [
        questions.pencil_in_the_plane.mark(answer).status for answer in ("0.0124", "3.1%", "0.4124")
    ]
    assert statuses == ["right", "right", "wrong"]
    assert f"{ANSWERS['pencil_in_the_plane'] / 0.4:.1%}" in questions.pencil_in_the_plane.solution


def compute_library_mean_differences(m, update):
    """Return the library's mean Δ after each step, on the indices that the algorithm cell draws."""
    example, n = cl.examples.wedge(m), m**2 + 1
    indices = np.random.default_rng(2).integers(n, size=(n, 200))
    sgd = SGD(example.loss, np.ones(n), update=update)
    return [
        np.abs(example.loss.value(w, example.z) - example.loss.value(w_prime, example.z)).mean()
        for w, w_prime in iter_coupled_iterates(sgd, example.pair, indices[:, None])
    ]


@pytest.mark.parametrize("m", range(4, 15, 2))
def test_algorithm_cell_matches_library_explicit_sgd(m):
    _, curves = run_algorithm_cell(NOTEBOOK_NAME)["plot_wedge"](m)
    means, bounds = curves["mean of Δ"], curves["theorem's bound"]
    assert means == approx(compute_library_mean_differences(m, cl.subgradient_step))
    assert bounds[-1] == approx(wedge_trajectories.compute_bounds(m)[0])
    assert (means[-1] > bounds[-1]) == (cl.examples.wedge_difference(m) > bounds[-1])


@pytest.mark.parametrize("m", range(4, 15, 2))
def test_suggested_line_gives_proximal_sgd_below_one_tenth_of_bound(m):
    *_, new_line = get_suggested_change(NOTEBOOK_NAME)
    cell = run_algorithm_cell(NOTEBOOK_NAME, "return w -", f"{new_line}\n    return w -")
    _, curves = cell["plot_wedge"](m)
    assert curves["mean of Δ"] == approx(compute_library_mean_differences(m, cl.prox_step))
    assert curves["mean of Δ"][-1] / curves["theorem's bound"][-1] < 1 / 10
