"""Lesson 9: each counterexample, against brute force or a closed form."""

import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.special import huber

import course_lib as cl
from course_lib.demos import assumptions as demos
from course_lib.display.style import BOUND, MEASURED
from tests.catalogue import NOTEBOOKS
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
)
from tests.lessons.marks import get_last_mark

GRID = np.linspace(-6, 6, 1201)
ANSWERS = {
    "compute": 2 * abs(min([-1.5, 0, 1.5], key=lambda u: u + u**2 / 2)) / 4,
    "on_a_ball": 2 * max(abs((2 * w - y) * 2) for w in (-1, 1) for y in (-1, 1)) ** 2 * 0.5 / 100,
}


def run_cell(substring):
    """Execute the one code cell that contains `substring`, and return its namespace."""
    cells = NOTEBOOKS["09_break_each_assumption.ipynb"].cells
    (source,) = (c.source for c in cells if c.cell_type == "code" and substring in c.source)
    exec(source, namespace := {"cl": cl, "np": np})
    return namespace


def compute_plateau_distances(edge):
    """Return the final distance of each outcome, by grid search. Ties keep the current iterate."""

    def compute_final_iterate(hits, slope):
        w = 0.0
        for hit in hits:
            loss = slope * GRID if hit else -np.maximum(0, np.abs(GRID) - edge)
            w = GRID[np.argmin(loss + (1 + 1e-9) * (GRID - w) ** 2 / 2)]
        return w

    return [
        abs(compute_final_iterate(hits, 1) - compute_final_iterate(hits, -1))
        for hits in itertools.product([1, 0], repeat=2)
    ]


def compute_hit_contribution(gamma, step_count):
    """Return the distance added by one hit with η = 1, after `step_count` steps including itself."""
    return 2 * (1 - gamma ** np.maximum(step_count, 0)) / (1 - gamma)


def list_claims():
    r = demos.set_not_convex.start["r"]
    yield f"At $r = {r}$ that is ${get_readout_values(demos.set_not_convex(n=1))[2]:g}/n$"
    distances = compute_plateau_distances(0.75)
    yield rf"\Delta = {np.mean(distances):g}$, against the formula's ${2 * 2 / 2:g}$"
    yield rf"$\nu = 0.9$ acts like a step {compute_hit_contribution(0.9, 1000) / 2:.0f} times"
    contributions = compute_hit_contribution(0.5, np.array([3, 2, 1]))
    yield "worth ${:g}$, ${:g}$ and ${:g}$".format(*contributions)
    yield rf"\Delta = {contributions.sum() / 5:g}$, against the formula's ${2 * 3 / 5:g}$"

    example, step_sizes = cl.examples.opposite_slopes(10), np.where(np.arange(10) == 0, 1, 0.01)
    runs = [cl.enumerate_runs(example.loss, example.pair, [eta]) for eta in step_sizes]
    mean = np.mean([r.loss_difference(example.z).values[i] for i, r in enumerate(runs)])
    yield f"and ${step_sizes[1]:g}$ otherwise"
    yield f"2/10 = {mean:g}$"
    mean_eta = step_sizes.mean()
    yield f"size is ${mean_eta:g}$, and with it the formula gives only ${2 * mean_eta / 10:g}$"

    yield "start $x = 0.5$"
    objective = np.poly1d([1, 0]) + np.poly1d([1, -0.5]) ** 2 / 2
    yield f"$u + (u - 0.5)^2/2$. Its derivative is $u + {objective.deriv()(0):g}$"
    yield r"\Delta = {:g}$, against the formula's ${:g}$".format(
        *get_readout_values(demos.independent_indices)
    )
    yield f"has length ${get_readout_values(demos.start_outside)[0]:g}$"
    yield rf"$\nu = 0.9$, so that the claimed bound is {compute_hit_contribution(0.9, 1000):.0f}"
    # A hit at step t leaves the runs at ±x, with x = 2^(t − 4) at the end. Then Δ = 2x.
    yield rf"\Delta = {sum(2 * 2.0 ** (t - 4) for t in (1, 2, 3)) / 5:g}$ in both cases"
    yield f"With $L = 2$ the bound is ${2 * 2**2 * 3 / 5:g}$"
    D = run_cell("def high_momentum_step")["runs"].distances[0]
    yield f"After {len(D) - 1} steps the distance is ${D[-1]:.1f}$"


@pytest.mark.parametrize(
    ("demo", "expected"),
    [
        (demos.set_not_convex, [1.9, 1, 3.8 / 5, 2 / 5]),
        (demos.set_not_convex(r=2.1), [0, 1, 0, 2 / 5]),
        (demos.loss_not_convex, [4, 2.5, 2]),
        (demos.loss_not_convex(edge=1.6), [2, 2, 2]),
        (demos.not_lipschitz, [25 / 5, 2 / 5, 2 / 5]),
        (demos.not_lipschitz(M=10, n=1), [100, 2, 2]),
        (demos.start_outside, [4, 0, 0, 2]),
        (demos.peeking_sampler(T=7), [14, 0]),
        (demos.independent_indices, [1, 0.2]),
        (demos.independent_indices(n=20), [1, 0.1]),
        (demos.independent_indices(indices="shared"), [0.2, 0.2]),
        (demos.momentum(T=3, hit=1), [3.5, 2, 1.7, 1.2]),
    ],
)
def test_readouts_match_closed_forms(demo, expected):
    assert get_readout_values(demo) == approx(expected)


def test_nonconvex_set_violates_bound_iff_step_exceeds_displacement_bound():
    state = get_stop_state(demos.set_not_convex, 3)
    for r in demos.set_not_convex.controls["r"].values:
        state.update_settings({"r": r})
        scene, next_w = state.scene, min([0, -r, r], key=lambda u: abs(u + 1))
        assert get_last_mark(scene, "set", "dots").x == approx([-r, 0, r])
        for name, slope in (("run", 1), ("twin", -1)):
            objective, arrow = find_named_marks(scene, name, "line")
            assert objective.y == approx(slope * objective.x + objective.x**2 / 2)
            assert get_last_mark(scene, name, "dots").y == approx([next_w + next_w**2 / 2])
            assert arrow.x == approx([0, slope * next_w])
        dot = get_last_mark(scene, "measured", "dots")
        max_displacement = get_last_mark(scene, "reach", "area").x.max()
        assert (dot.x[0], dot.y[0], max_displacement) == approx((r, 2 * abs(next_w) / 5, 1))
        exceeds_bound = dot.y[0] > get_last_mark(scene, "bound").y[0] + 1e-9
        assert exceeds_bound == (abs(next_w) > max_displacement) == (1 < r < 2)
        assert ("above" in demos.set_not_convex(r=r).readout().note) == exceeds_bound


def test_nonconvex_set_violates_bound_for_every_sample_size():
    for state in iterate_stop_interactions(demos.set_not_convex, 4):
        n, curve = state.settings["n"], get_last_mark(state.scene, "measured")
        assert curve.y[:2] == approx(2 * curve.x[:2] / n) and list(curve.y[3:]) == [0, 0]
        assert get_last_mark(state.scene, "bound").y == approx([2 / n] * 2)
        assert get_last_mark(state.scene, "measured", "dots").y == approx([3.8 / n])


@pytest.mark.parametrize("demo", [demos.set_not_convex, demos.not_lipschitz])
def test_each_sample_size_visibly_moves_bound(demo):
    plots = [demo(n=n).scene().plots[1] for n in range(1, 11)]
    heights = [plot.y.to_pixels(find_marks(plot, "line", BOUND)[0].y[0]) for plot in plots]
    assert np.abs(np.diff(heights)).min() > 2


def test_plateau_loss_matches_grid_search():
    state = get_stop_state(demos.loss_not_convex, 4)
    for edge in demos.loss_not_convex.controls["edge"].values:
        state.update_settings({"edge": edge})
        scene, distances = state.scene, compute_plateau_distances(edge)
        for mark in (
            get_last_mark(scene, "loss"),
            get_last_mark(scene, "apart"),
            get_last_mark(scene, "run", "dots"),
        ):
            assert mark.y == approx(-np.maximum(0, np.abs(mark.x) - edge))
        assert (
            np.ptp(get_last_mark(scene, "apart").x)
            == approx(distances[1])
            == (4 if edge < 1.5 else 2)
        )
        arrow_endpoints = np.ravel([arrow.x for arrow in find_named_marks(scene, "slide", "line")])
        assert arrow_endpoints == approx([-1, -distances[1] / 2, 1, distances[1] / 2])
        assert [bar.x.max() for bar in find_named_marks(scene, "outcome", "area")] == approx(
            distances
        )
        assert [bar.x.max() for bar in find_named_marks(scene, "outcome", "line")] == approx(
            distances
        )
        assert [limit.x[0] for limit in find_named_marks(scene, "pathwise bound", "line")] == [
            4,
            2,
            2,
            0,
        ]
        assert get_last_mark(scene, "measured", "area").x.max() == approx(np.mean(distances))
        assert (np.mean(distances) > get_last_mark(scene, "formula").x[0] + 1e-9) == (edge < 1.5)


def test_hit_moves_each_run_halfway_to_its_target():
    for state in iterate_stop_interactions(demos.not_lipschitz, 2):
        M, loss = state.settings["M"], get_last_mark(state.scene, "squared")
        assert loss.y == approx((loss.x - M) ** 2 / 2)
        w = get_last_mark(state.scene, "run", "dots")
        w_prime = get_last_mark(state.scene, "twin", "dots")
        assert [*w.x, *w.y, *w_prime.x, *w_prime.y] == approx(
            [M / 2, M**2 / 8, -M / 2, 9 * M**2 / 8]
        )
        assert np.ptp(get_last_mark(state.scene, "apart").y) == approx(M**2)


def test_squared_loss_exceeds_bound_and_huber_loss_obeys_it():
    for state in iterate_stop_interactions(demos.not_lipschitz, 3):
        n, squared = state.settings["n"], get_last_mark(state.scene, "squared")
        assert squared.y == approx(squared.x**2 / n)
        assert get_last_mark(state.scene, "bound").y == approx([2 / n] * 2)
    for state in iterate_stop_interactions(demos.not_lipschitz, 4):
        M, (loss, means) = state.settings["M"], find_named_marks(state.scene, "huber", "line")
        assert loss.y == approx(huber(1, loss.x - M))
        move = np.minimum(means.x / 2, 1)
        assert means.y == approx((huber(1, means.x + move) - huber(1, means.x - move)) / 5)
        assert means.y.max() == approx(means.y[-1]) == get_last_mark(state.scene, "bound").y[0]
        assert get_last_mark(state.scene, "squared", "dots").y == approx([M**2 / 5])


def test_huber_loss_equals_squared_loss_on_ball_and_obeys_bound():
    rng, (A, B, Y) = np.random.default_rng(0), (2, 0.5, 1)
    a, w = (cl.Ball(radius).project(rng.normal(size=(4, 2))) for radius in (A, B))
    S, loss = cl.Sample(a, rng.uniform(-Y, Y, 4)), cl.Huber(A * B + Y)
    assert loss.table(w, S) == approx((w @ a.T - S.targets) ** 2 / 2)
    z, etas = ([A, 0], Y), [0.3] * 3
    runs = cl.enumerate_runs(loss, S.neighbors(0, z), etas, C=cl.Ball(B))
    assert runs.guarantee(z).value == approx(2 * (A * (A * B + Y)) ** 2 * sum(etas) / 4)
    assert runs.loss_difference(z).mean < runs.guarantee(z).value


def test_notebook_reports_squared_loss_bound_only_on_ball(capsys):
    run_cell("cl.Squared()")
    assert capsys.readouterr().out.splitlines() == [
        "Reals: E Δ = 0.35 (exact)",
        "  guarantee: no bound is proved for a loss that is not Lipschitz",
        "Ball: E Δ = 0.35 (exact)",
        "  guarantee: 4.8 (the theorem, where L = 2 on the ball)",
    ]


def test_start_outside_curves_match_closed_forms():
    displacement, separation = (
        find_marks(p, "line", MEASURED)[0] for p in demos.start_outside.scene().plots
    )
    assert [m.y[0] for m in find_named_marks(demos.start_outside.scene(), "bound", "line")] == [
        0,
        2,
    ]
    assert [
        m.y[0] for m in find_named_marks(demos.start_outside(x=1.5).scene(), "measured", "dots")
    ] == [
        0.5,
        0.5,
    ]
    assert displacement.y == approx(np.maximum(0, np.maximum(-displacement.x, displacement.x - 1)))
    assert separation.y == approx(np.clip(separation.x + 1, 0, 1) - np.clip(separation.x - 1, 0, 1))


def test_infeasible_start_violates_displacement_bound_but_not_distance_bound():
    for state in iterate_stop_interactions(demos.start_outside, 3):
        x, (displacement, separation) = (
            state.settings["x"],
            find_named_marks(state.scene, "measured", "dots"),
        )
        assert displacement.y == approx([max(0, -x, x - 1)])
        assert separation.y == approx([np.clip(x + 1, 0, 1) - np.clip(x - 1, 0, 1)])
        assert separation.y <= 2


def test_larger_sample_reduces_difference_only_with_shared_indices():
    for state in itertools.chain(
        *(iterate_stop_interactions(demos.independent_indices, stop) for stop in (2, 3))
    ):
        n, is_shared = state.settings["n"], state.settings["indices"] == "shared"
        assert get_last_mark(state.scene, "rival", "dots").x.size == (1 if is_shared else n**2 / 2)
        assert get_last_mark(state.scene, "measured", "dots").y == approx(
            [2 / n if is_shared else 1]
        )


@pytest.mark.parametrize("demo", [demos.start_outside, demos.independent_indices])
def test_first_stop_hides_panel_that_answers_prediction(demo):
    assert demo.stops[0].panels == [0] and not demo.stops[0].numbers


@pytest.mark.parametrize(
    ("demo", "name"),
    [
        (demos.set_not_convex(r=1, n=3), "exact"),
        (demos.not_lipschitz(n=3), "Huber:"),
        (demos.independent_indices(n=12, indices="shared"), "exact"),
    ],
)
def test_mean_equal_to_bound_is_formatted_identically(demo, name):
    *_, formula = demo.readout().format_numbers().values()
    assert f"{name} {formula}" in [mark.text for mark in demo.scene().list_marks()]


def test_runs_separate_only_with_data_dependent_sampler():
    for state in itertools.chain(
        *(iterate_stop_interactions(demos.peeking_sampler, stop) for stop in (2, 3))
    ):
        scene = state.scene
        T = state.settings["T"]
        is_data_dependent = "looks" in state.settings["rule"]
        assert [set(m.y) for m in find_marks(scene.plots[0], "dots")] == [
            {2},
            {2 + is_data_dependent},
        ]
        assert get_last_mark(scene, "run").y == approx(-np.arange(T + 1))
        assert get_last_mark(scene, "twin").y == approx(
            (1 if is_data_dependent else -1) * np.arange(T + 1)
        )
        assert np.ptp(get_last_mark(scene, "apart").y) == 2 * T * is_data_dependent
    demo = demos.peeking_sampler
    assert all(rule in demo.description for rule in demo.controls["rule"].values)


def test_index_pair_grid_matches_readout():
    for demo in iterate_settings(demos.independent_indices, max_count=6):
        different_count, equal_count = (m.x.size for m in find_marks(demo.scene().plots[0], "dots"))
        is_shared, n = demo.start["indices"] == "shared", demo.start["n"]
        assert (different_count, different_count + equal_count) == (
            (1, n) if is_shared else (n**2 / 2, n**2)
        )
        assert get_readout_values(demo)[0] == approx(
            2 * different_count / (different_count + equal_count)
        )
        exact = get_last_mark(demo.scene(), "measured")
        formula = get_last_mark(demo.scene(), "bound")
        assert formula.y == approx(2 / formula.x)
        assert get_last_mark(demo.scene(), "measured", "dots").y == approx(
            [2 / n if is_shared else 1]
        )
        for name, is_opposite in (("rival", True), ("context", False)):
            pairs = get_last_mark(demo.scene(), name, "dots")
            is_positive_on_S = pairs.x <= n / 2
            is_positive_on_S_prime = (pairs.y > 1) & (pairs.y <= n / 2)
            assert np.all((is_positive_on_S != is_positive_on_S_prime) == is_opposite)
        assert exact.y == approx(formula.y if is_shared else np.ones(10))


@pytest.mark.parametrize("stop", [1, 2, 3, 4])
def test_momentum_increments_are_geometric(stop):
    for state in iterate_stop_interactions(demos.momentum, stop):
        gamma, hit, T = (state.settings[name] for name in ("gamma", "hit", "T"))
        pathwise_bound = get_last_mark(state.scene, "bound")
        D = get_last_mark(state.scene, "measured")
        assert pathwise_bound.y == approx(2 * (pathwise_bound.x > hit))
        assert get_last_mark(state.scene, "measured", "dots").y == approx(D.y)
        assert np.diff(D.y) == approx(
            [2 * gamma ** (t - hit) if t >= hit else 0 for t in range(1, T + 1)]
        )
        assert get_last_mark(state.scene, "replaced", "dots").x == [hit]
        for limit in find_named_marks(state.scene, "rival", "line"):
            assert limit.y == approx(pathwise_bound.y / (1 - gamma))


def test_momentum_mean_exceeds_bound_from_second_step():
    for state in iterate_stop_interactions(demos.momentum, 5):
        gamma = state.settings["gamma"]
        mean, formula, limit = (
            get_last_mark(state.scene, n).y for n in ("measured", "bound", "rival")
        )
        assert formula == approx(2 * np.arange(21) / 5) and limit == approx(formula / (1 - gamma))
        assert list(mean > formula + 1e-9) == [False, False] + [gamma > 0] * 19
        assert np.diff(mean)[-1] == approx(np.diff(limit)[-1] * (1 - gamma**20))


def test_momentum_plot_matches_readout():
    for demo in iterate_settings(demos.momentum, max_count=12):
        gamma, hit, T = (demo.start[name] for name in ("gamma", "hit", "T"))
        D, mean = (find_marks(plot, "line", MEASURED)[0] for plot in demo.scene().plots)
        assert D.y == approx(compute_hit_contribution(gamma, np.arange(1, T + 2) - hit))
        assert mean.y == approx(compute_hit_contribution(gamma, np.arange(T + 1)).cumsum() / 5)
        assert get_readout_values(demo) == approx([D.y[-1], 2 * (hit <= T), mean.y[-1], 2 * T / 5])
        assert ("above" in demo.readout().note) == (gamma > 0 and T > 1)


def test_notebook_heavy_ball_matches_closed_form():
    namespace, etas = run_cell("def heavy_ball"), np.array([0.3, 1, 0.2, 0.7])
    assert namespace["runs"].loss_difference(namespace["example"].z).mean == approx(1.7)
    example = cl.examples.opposite_slopes(2)
    runs = cl.enumerate_runs(example.loss, example.pair, etas, update=namespace["heavy_ball"])
    assert runs.distances[:, -1] == approx(
        runs.hits @ (etas * compute_hit_contribution(0.5, np.arange(4, 0, -1)))
    )


def test_momentum_on_nonsmooth_loss_exceeds_rescaled_bound():
    w, velocity = -1.0, -1.0  # the state after the hit; the other run is at −w
    for has_kink in [0] * 4 + [1] * 3 + [0] * 7:
        extrapolated = w + 0.9 * velocity
        next_w = extrapolated - has_kink * np.clip(extrapolated, -1, 1)
        w, velocity = next_w, next_w - w
    assert run_cell("def high_momentum_step")["runs"].distances[0, -1] == approx(2 * w)
    assert 2 * w > 2 / (1 - 0.9) and velocity > 0
