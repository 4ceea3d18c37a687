"""Tests of lesson 2: the numbers in its Markdown, and its demos against independent proxes."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.spatial.distance import pdist

import course_lib as cl
from course_lib.demos.common import LOSSES
from course_lib.demos.lemma import (
    cloud,
    key_inequality,
    loss_plus_quadratic,
    missing_minimum,
    normal_cone,
    optimality_condition,
    project_or_prox,
    subdifferential,
    two_losses,
    two_points,
)
from course_lib.demos.lemma.distances import DISC_OPTION
from course_lib.display.style import BOUND, MEASURED, ON_S, ON_S_PRIME, RIVAL
from tests.catalogue import NOTEBOOKS, find_tagged_cells
from tests.demo_helpers import (
    find_marks,
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_settings,
    iterate_stop_interactions,
    press_buttons,
)


def find_minimiser(objective, low=-8, high=8):
    return minimize_scalar(objective, bounds=(low, high), options={"xatol": 1e-10}).x


ANSWERS = {"by_hand": find_minimiser(lambda u: 3 * abs(u) + (u - 2) ** 2 / 0.8)}
LOG_COSH_PROX = brentq(lambda u: u + math.tanh(u) - 1, 0, 1)


def list_claims():
    x, eta = (loss_plus_quadratic.start[name] for name in ("x", "eta"))
    u = find_minimiser(lambda u: abs(u) + (u - x) ** 2 / (2 * eta))
    yield rf"$x = {x:g}$ and $\eta = {eta:g}$, for example, the prox is ${u:.4g}$"
    starts = np.array([0.1, -0.1])
    ends = starts - np.sign(starts)
    yield f"From ${starts[0]:g}$ it jumps over the minimum, to ${ends[0]:g}$"
    yield f"From ${starts[1]:g}$ it jumps the other way, to ${ends[1]:g}$"
    yield f"were ${np.ptp(starts):g}$ apart are now ${np.ptp(ends):g}$ apart"
    yield rf"$\alpha = {LOSSES['pinball'].level:g}$ and $\delta = {LOSSES['Huber'].lipschitz(([1], 0)):g}$"
    yield f"finds $u = {LOG_COSH_PROX:.4f}$"
    kink = project_or_prox.start["kink"]
    yield f"$a = (1, 0)$ and $y = {kink:g}$"
    yield f"The prox is $({kink:g}, {math.sqrt(1 - kink**2):g})$"
    yield f"$({kink / math.hypot(kink, 1):.4f}, {1 / math.hypot(kink, 1):.4f})$"


def get_points(mark):
    return np.column_stack([mark.x, mark.y])


def find_first_mark(scene, name, kind="line"):
    return find_named_marks(scene, name, kind)[0]


def get_arrow_endpoints(scene, name):
    """Return the tail and head of the last arrow whose role is called `name`."""
    return get_points(find_named_marks(scene, name, "head")[-1])


def compute_radii(mark, centre):
    return np.hypot(*(get_points(mark) - centre).T)


def interpolate_y(mark, x):
    return np.interp(x, mark.x, mark.y)


def compute_slope(mark):
    return (mark.y[-1] - mark.y[0]) / (mark.x[-1] - mark.x[0])


@pytest.mark.parametrize(
    ("demo", "expected"),
    [
        (loss_plus_quadratic, [0.8, 1, 1]),
        (loss_plus_quadratic(x=0.6), [0, 0.6, 1]),
        (loss_plus_quadratic(x=-2.5, eta=2, loss="linear"), [-4.5, 2, 2]),
        (missing_minimum, [0.605, 0.125, "none"]),
        (missing_minimum(C="closed [0, 1]"), [0.605, 0.125, 0]),
        (project_or_prox, ["(0.6, 0.8)", "(0.5145, 0.8575)"]),
        (project_or_prox(up=0.7), ["(0.6, 0.7)", "(0.6, 0.7)"]),
        (press_buttons(two_losses, "Equality"), [2.6, 2.6]),
    ],
)
def test_readouts_match_exact_values(demo, expected):
    assert get_readout_values(demo) == [
        value if isinstance(value, str) else approx(value, rel=1e-4) for value in expected
    ]


def test_prox_minimises_objective_and_lies_within_axis_limits():
    for loss, x, eta in itertools.product(LOSSES, (-2.5, 0.3, 2.5), (0.05, 2)):
        demo = loss_plus_quadratic(loss=loss, x=x, eta=eta)
        objective_plot, map_plot = demo.scene().plots
        (curve,) = find_marks(objective_plot, "line", MEASURED)
        (dot,) = find_marks(objective_plot, "dots", ON_S)
        assert dot.y[0] <= curve.y.min() + 1e-9
        assert (
            dot.x[0] == approx(curve.x[curve.y.argmin()], abs=0.05) == get_readout_values(demo)[0]
        )
        assert (
            min(dot.x - objective_plot.x.low, dot.y - objective_plot.y.low, dot.x - map_plot.y.low)
            > 0
        )
        (prox,) = find_marks(map_plot, "line", ON_S)
        assert np.abs(prox.y - prox.x).max() <= get_readout_values(demo)[2] + 1e-9
        assert np.abs(np.diff(prox.y) / np.diff(prox.x) - 0.5).max() <= 0.5 + 1e-9


def test_gradient_step_overshoots_kink_and_prox_does_not():
    for state in iterate_stop_interactions(loss_plus_quadratic, 1):
        x = state.settings["x"]
        assert get_arrow_endpoints(state.scene, "rival")[:, 0] == approx([x, x - np.sign(x)])
        assert not find_named_marks(state.scene, "run", "head")
    initial_state = get_stop_state(loss_plus_quadratic, 1)
    assert find_first_mark(initial_state.scene, "rival", "dots").y[0] == approx(0.7)
    assert initial_state.settings["x"] < 0.7
    for state in iterate_stop_interactions(loss_plus_quadratic, 3):
        x = state.settings["x"]
        assert get_arrow_endpoints(state.scene, "run")[:, 0] == approx([x, x - np.clip(x, -1, 1)])
        curve = find_first_mark(state.scene, "measured")
        assert curve.y == approx(np.abs(curve.x) + (curve.x - x) ** 2 / 2)


def test_quadratic_term_prox_map_and_band_match_closed_forms():
    for state in iterate_stop_interactions(loss_plus_quadratic, 2):
        loss = find_first_mark(state.scene, "ink")
        quadratic = find_first_mark(state.scene, "quadratic")
        assert loss.y == approx(np.abs(loss.x))
        assert quadratic.y == approx((quadratic.x - 1.8) ** 2 / (2 * state.settings["eta"]))
    for state in iterate_stop_interactions(loss_plus_quadratic, 4):
        prox, eta = find_named_marks(state.scene, "run", "line")[-1], state.settings["eta"]
        assert prox.y == approx(prox.x - np.clip(prox.x, -eta, eta))
    for state in iterate_stop_interactions(loss_plus_quadratic, 5):
        prox = find_named_marks(state.scene, "run", "line")[-1]
        band = find_first_mark(state.scene, "reach", "area")
        loss = find_first_mark(state.scene, "ink")
        max_slope = np.abs(np.diff(loss.y) / np.diff(loss.x)).max()
        assert np.abs(band.y - band.x) == approx(max_slope, rel=0.06)  # logistic: slope < L
        assert np.abs(prox.y - prox.x).max() <= abs(band.y[0] - band.x[0]) + 1e-9


def get_cloud_points(demo):
    return [get_points(find_first_mark(demo.scene(), name, "dots")) for name in ("start", "run")]


def test_cloud_pairwise_distances_never_increase():
    for demo in iterate_settings(cloud, max_count=20):
        (starts, ends) = get_cloud_points(demo)
        (max_step_length, bound, expanded_pair_count) = get_readout_values(demo)
        (pairs,) = find_marks(demo.scene().plots[1], "dots")
        assert pairs.x == approx(pdist(starts)) and pairs.y == approx(pdist(ends))
        assert np.all(pairs.y <= pairs.x + 1e-12)
        assert np.hypot(*(ends - starts).T).max() == approx(max_step_length)
        assert max_step_length <= bound + 1e-12
        assert expanded_pair_count == 0


def test_cloud_contracts_more_near_origin():
    eta = cloud.start["eta"]
    starts, ends = get_cloud_points(cloud(across=1, up=0))
    for x, u in zip(starts, ends, strict=True):
        # First-order optimality: (x − u)/η is a subgradient of the norm at u.
        subgradient = (x - u) / eta
        assert subgradient == approx(u / np.hypot(*u)) if u.any() else np.hypot(*subgradient) <= 1
    mean_distances = [
        pdist(get_cloud_points(cloud(across=centre_x, up=0))[1]).mean()
        for centre_x in (2, 1.5, 1, 0)
    ]
    assert np.all(np.diff(mean_distances) < 0) and mean_distances[-1] == 0


def test_cloud_tour_matches_closed_form_proxes():
    for stop in (2, 3, 4, 5):
        for state in iterate_stop_interactions(cloud, stop):
            starts, ends = (
                get_points(find_first_mark(state.scene, name, "dots")) for name in ("start", "run")
            )
            eta, lengths = state.settings["eta"], np.hypot(*starts.T)
            if stop in (2, 3):
                assert ends == approx(starts * (np.maximum(lengths - eta, 0) / lengths)[:, None])
            elif stop == 4:
                assert ends[:, 0] == approx(np.maximum(starts[:, 0] - eta, 0))
            else:
                assert ends == approx(starts - [eta, 0])
            if stop > 2:
                pairs = find_first_mark(state.scene, "measured", "dots")
                diagonal = find_first_mark(state.scene, "bound")
                assert interpolate_y(diagonal, pairs.x) == approx(pdist(starts))
                assert pairs.y == approx(pdist(ends)) and np.all(pairs.y <= pairs.x + 1e-12)


def test_two_points_steps_are_bounded_and_firmly_nonexpansive():
    for demo in iterate_settings(two_points(extra=DISC_OPTION), max_count=30):
        scene, (before, after, step_length), bound = (
            demo.scene(),
            get_readout_values(demo),
            demo.start["eta"],
        )
        (x, u), (x_prime, u_prime) = (
            get_points(find_marks(scene.plots[0], "head", role)[0]) for role in (ON_S, ON_S_PRIME)
        )
        assert [(position.x, position.y) for position in scene.handle_positions[:2]] == approx(
            np.array([x, x_prime])
        )
        assert (math.dist(x, x_prime), math.dist(u, u_prime)) == approx((before, after))
        assert math.dist(x, u) == approx(step_length) and step_length <= bound + 1e-9
        assert get_points(find_marks(scene.plots[1], "head", MEASURED)[0])[1] == approx(u - u_prime)
        assert math.dist(u - u_prime, (x - x_prime) / 2) <= before / 2 + 1e-9


def test_two_points_presets_show_equal_distance_and_normal_cone():
    before, after, *_ = get_readout_values(press_buttons(two_points, "Both slide"))
    assert after == approx(before)
    (cone,) = find_marks(press_buttons(two_points, "Corner").scene().plots[0], "area", RIVAL)
    assert get_points(cone).min(axis=0) == approx([1, 1])
    assert not find_marks(two_points.scene().plots[0], "line", RIVAL)


def test_prox_and_projected_prox_lie_on_objective_and_prox_is_minimal():
    for demo in iterate_settings(project_or_prox, max_count=20):
        plot = demo.scene().plots[1]
        (curve,) = find_marks(plot, "line", MEASURED)
        (prox_value, projected_value) = [mark.y for mark in find_marks(plot, "dots")]
        assert prox_value <= min(curve.y.min(), projected_value) + 1e-9
        for dot in find_marks(plot, "dots"):
            assert np.interp(dot.x, curve.x, curve.y) == approx(dot.y, abs=2e-3)


def test_two_losses_distance_matches_law_of_cosines():
    for demo in iterate_settings(two_losses, max_count=10):
        angle, eta, initial_distance = (demo.start[name] for name in ("angle", "eta", "apart"))
        plot, side_length = demo.scene().plots[1], initial_distance + eta
        squared_distance = (
            side_length**2 + eta**2 + 2 * side_length * eta * math.cos(math.radians(angle))
        )
        assert get_readout_values(demo)[0] ** 2 == approx(squared_distance)
        assert find_marks(plot, "line", MEASURED)[0].y.max() == approx(
            find_marks(plot, "line", BOUND)[0].y[0]
        )


def compute_reference_disc_prox(x, eta, kink):
    """Return the prox of |⟨a, w⟩ − kink| on the unit disc, by grid search if it is on the boundary."""
    a = np.array([math.cos(math.radians(20)), math.sin(math.radians(20))])
    unconstrained = x - np.clip(a @ x - kink, -eta, eta) * a
    if np.hypot(*unconstrained) <= 1:
        return unconstrained
    angles = np.linspace(0, 2 * np.pi, 20001)
    boundary = np.column_stack([np.cos(angles), np.sin(angles)])
    return boundary[
        np.argmin(np.abs(boundary @ a - kink) + np.sum((boundary - x) ** 2, axis=1) / (2 * eta))
    ]


def test_two_points_tour_matches_reference_prox():
    for stop in (1, 2, 3, 4):
        for state in iterate_stop_interactions(two_points, stop):
            scene, eta, kink = state.scene, state.settings["eta"], state.settings["kink"]
            steps = [
                get_arrow_endpoints(scene, name)
                for name in (["run"] if stop < 3 else ["run", "twin"])
            ]
            for start, end in steps:
                assert end == approx(compute_reference_disc_prox(start, eta, kink), abs=1e-3)
            if stop == 2:
                assert compute_radii(find_first_mark(scene, "reach"), steps[0][0]) == approx(eta)
                assert math.dist(*steps[0]) <= eta + 1e-9
            if stop == 4:
                before, after = steps[0] - steps[1]
                assert get_arrow_endpoints(scene, "before")[1] == approx(before)
                assert get_arrow_endpoints(scene, "measured")[1] == approx(after)
                assert compute_radii(find_first_mark(scene, "kept"), 0) == approx(np.hypot(*before))
                assert np.hypot(*after) <= np.hypot(*before) + 1e-9
    *_, largest_eta_state = iterate_stop_interactions(two_points, 2)
    _, u = get_arrow_endpoints(largest_eta_state.scene, "run")
    assert np.hypot(*u) == approx(1)  # u is on the boundary of C


def test_two_points_arrows_are_long_enough_to_clear_handles():
    for width in (928, 364):
        state = two_points.create_state()
        state.handle_event({"type": "resize", "value": [width, None]})
        plot = state.scene.plots[0]
        for name in ("run", "twin"):
            x, y = get_arrow_endpoints(state.scene, name).T
            assert math.hypot(np.ptp(plot.x.to_pixels(x)), np.ptp(plot.y.to_pixels(y))) > 60


def compute_softplus(w):
    return np.log1p(np.exp(w))


def compute_softplus_prox(x):
    """Return the prox at `x` for the softplus loss and η = 4, as in `key_inequality`."""
    return brentq(lambda u: u + 4 / (1 + math.exp(-u)) - x, -9, 9)


def test_loss_dominates_affine_and_quadratic_lower_bounds():
    for stop in (1, 2):
        for state in iterate_stop_interactions(key_inequality, stop):
            scene, x, v = state.scene, state.settings["x"], state.settings["v"]
            u = compute_softplus_prox(x)
            loss = find_first_mark(scene, "ink")
            line = find_first_mark(scene, "run")
            assert get_arrow_endpoints(scene, "run")[:, 0] == approx([x, u])
            assert loss.y == approx(compute_softplus(loss.x))
            assert (compute_slope(line), interpolate_y(line, u)) == approx(
                ((x - u) / 4, compute_softplus(u))
            )
            assert np.all(line.y <= loss.y)
            if stop == 1:
                assert find_first_mark(scene, "gap").y[:2] == approx(
                    [interpolate_y(line, v), compute_softplus(v)]
                )
            else:
                quadratic_bound = find_first_mark(scene, "quadratic")
                is_plotted = ~np.isnan(quadratic_bound.y)
                assert (line.y - quadratic_bound.y)[is_plotted] == approx(
                    (quadratic_bound.x[is_plotted] - u) ** 2 / 8
                )
                assert quadratic_bound.x[np.nanargmax(quadratic_bound.y)] == approx(x)


def test_secant_lies_below_chord_and_converges_to_affine_bound():
    for state in iterate_stop_interactions(key_inequality, 3):
        v = state.settings["v"]
        theta = state.settings["theta"]
        u = compute_softplus_prox(state.settings["x"])
        chord, secant, line, quadratic_bound = (
            find_first_mark(state.scene, name) for name in ("chord", "secant", "run", "quadratic")
        )
        assert chord.y == approx(compute_softplus(np.array([u, v])))
        u_theta = u + theta * (v - u)
        assert find_first_mark(state.scene, "chord", "dots").x == approx(u_theta)
        assert interpolate_y(secant, u_theta) == approx(
            interpolate_y(quadratic_bound, u_theta), abs=1e-3
        )
        intersection = find_first_mark(state.scene, "intersection", "dots")
        assert [*intersection.x, *intersection.y] == approx(
            [u_theta, interpolate_y(secant, u_theta)]
        )
        assert interpolate_y(line, v) - secant.y[1] == approx(theta * (v - u) ** 2 / 8)
        assert secant.y[1] < chord.y[1]


def test_affine_bound_slope_is_at_most_lipschitz_constant():
    for state in iterate_stop_interactions(key_inequality, 4):
        x, lipschitz_line, line = (
            state.settings["x"],
            *(find_first_mark(state.scene, name) for name in ("bound", "run")),
        )
        assert [*lipschitz_line.x, lipschitz_line.y[0]] == approx(
            [compute_softplus_prox(x), x, compute_softplus(compute_softplus_prox(x))]
        )
        assert compute_slope(lipschitz_line) == approx(1)
        assert interpolate_y(line, x) <= compute_softplus(x) <= lipschitz_line.y[1]


def test_start_with_larger_subgradient_takes_longer_step():
    for state in iterate_stop_interactions(key_inequality, 5):
        (x, u), (x_prime, u_prime) = (
            get_arrow_endpoints(state.scene, name)[:, 0] for name in ("run", "twin")
        )
        assert (u, u_prime) == approx((compute_softplus_prox(x), compute_softplus_prox(x_prime)))
        assert 0 <= u - u_prime <= x - x_prime
        slopes = [compute_slope(find_first_mark(state.scene, name)) for name in ("run", "twin")]
        assert slopes == approx([(x - u) / 4, (x_prime - u_prime) / 4]) and slopes[0] > slopes[1]
        assert list(state.readout.numbers.values()) == approx([u - u_prime, x - x_prime])


def test_projection_length_lies_between_distances_after_and_before():
    for state in iterate_stop_interactions(key_inequality, 6):
        before, after = (
            get_arrow_endpoints(state.scene, name)[1] for name in ("before", "measured")
        )
        projection, x = (
            get_points(find_first_mark(state.scene, "projection"))[1],
            state.settings["x"],
        )
        assert after == approx(
            [compute_softplus_prox(x) - compute_softplus_prox(x - before[0]), before[1]]
        )
        assert (before - projection) @ after == approx(0, abs=1e-9)
        assert projection[0] * after[1] == approx(projection[1] * after[0])
        lengths = [np.hypot(*vector) for vector in (after, projection, before)]
        assert list(state.readout.numbers.values()) == approx(lengths)
        assert np.all(np.diff(lengths) >= -1e-12)


def test_variational_inequality_holds_at_kink():
    scene = press_buttons(key_inequality(x=4.6), "At a kink").scene()
    assert (
        get_arrow_endpoints(scene, "run")[1, 0] == approx(-1)
        and 0 < compute_slope(find_first_mark(scene, "run")) < 1
    )
    for demo in iterate_settings(key_inequality(loss="hinge"), max_count=10):
        left_side, right_side, *_ = get_readout_values(demo)
        assert left_side <= right_side + 1e-9


def test_two_losses_distance_obeys_triangle_inequality():
    for stop in (2, 3, 4):
        for state in iterate_stop_interactions(two_losses, stop):
            scene, eta = state.scene, state.settings["eta"]
            (x, u) = get_arrow_endpoints(scene, "run")
            (x_prime, u_prime) = get_arrow_endpoints(scene, "twin")
            for circle, centre in zip(
                find_named_marks(scene, "reach", "line"), (x, x_prime), strict=True
            ):
                assert compute_radii(circle, centre) == approx(eta)
            triangle_bound = math.dist(u, x) + math.dist(x, x_prime) + math.dist(x_prime, u_prime)
            distance = math.dist(*get_points(find_first_mark(scene, "measured")))
            assert distance == approx(math.dist(u, u_prime)) and distance <= triangle_bound + 1e-12
            if stop > 2:
                assert find_first_mark(scene, "bound").y == approx(triangle_bound)
                assert interpolate_y(
                    find_named_marks(scene, "measured", "line")[1], state.settings["angle"]
                ) == approx(distance)
            if stop == 4:
                assert distance == approx(math.dist(x, x_prime) + 2 * eta)


def test_prox_on_open_interval_exists_only_for_small_steps():
    for state in iterate_stop_interactions(missing_minimum, 2):
        curve = find_first_mark(state.scene, "measured")
        candidate = find_first_mark(state.scene, "run", "dots")
        improved_point = find_first_mark(state.scene, "rival", "dots")
        assert curve.y == approx(curve.x + (curve.x - 0.5) ** 2 / 2)
        assert improved_point.x == approx(candidate.x / 2) and improved_point.y < candidate.y
    for state in iterate_stop_interactions(missing_minimum, 3):
        assert find_first_mark(state.scene, "bound").y == approx(
            find_first_mark(state.scene, "measured").y.min()
        )
        assert state.readout.numbers["minimiser"] == (
            "none" if "open" in state.settings["C"] else 0
        )
    for state in iterate_stop_interactions(missing_minimum, 4, max_count=19):
        eta = state.settings["eta"]
        assert state.readout.numbers["minimiser"] == (approx(0.5 - eta) if eta < 0.5 else "none")


def test_projected_prox_equals_prox_when_unconstrained_prox_is_feasible():
    scene = get_stop_state(project_or_prox, 2).scene
    assert get_points(find_first_mark(scene, "run"))[1] == approx([0.6, 0.8])
    assert get_points(find_first_mark(scene, "rival"))[1:] == approx(
        np.outer([1, 1.36**-0.5], [0.6, 1])
    )
    for state in iterate_stop_interactions(project_or_prox, 4):
        _, unconstrained, projected = get_points(find_first_mark(state.scene, "rival"))
        if np.hypot(*unconstrained) <= 1:
            assert projected == approx(get_points(find_first_mark(state.scene, "run"))[1])


def test_closed_form_prox_table_matches_library():
    a, eta, alpha = np.array([0.6, -1.2]), 0.7, 0.8
    kappa = eta * a @ a
    for x, y in itertools.product(np.random.default_rng(0).normal(size=(6, 2)), (-1, 1)):
        r = a @ x - y
        for name, s in {
            "linear": y,
            "absolute": np.clip(r / kappa, -1, 1),
            "hinge": np.clip(r / kappa, *sorted([0, -y])),
            "pinball": np.clip(r / kappa, -alpha, 1 - alpha),
            "Huber": np.clip(r / (1 + kappa), -1, 1),
        }.items():
            assert cl.prox_step(LOSSES[name], (a, y), x, eta) == approx(x - eta * s * a)


def test_custom_loss_cell_computes_log_cosh_prox():
    (cell,) = (
        cell for cell in NOTEBOOKS["02_the_proximal_lemma.ipynb"].cells if "class " in cell.source
    )
    namespace = {"np": np, "cl": cl}
    exec(cell.source, namespace)
    assert namespace["u"] == approx([LOG_COSH_PROX])


@pytest.mark.parametrize("stop", range(1, 7))
def test_every_variational_inequality_control_changes_explore_view(stop):
    settings = get_stop_state(key_inequality, stop).settings
    initial_view = key_inequality(**settings).create_state().render_view()["front"]
    for name, control in key_inequality.controls.items():
        value = next(value for value in control.values if value != settings[name])
        changed_demo = key_inequality(**settings | {name: value})
        assert changed_demo.create_state().render_view()["front"] != initial_view, name


def compute_kinked_loss(w):
    """Return the loss of `subdifferential`, from its piecewise definition."""
    return np.where(np.abs(w) <= 2, np.abs(w) / 2 + w**2 / 8, np.abs(w) - 0.5)


def compute_difference_quotients(u):
    """Return the left and right difference quotients of `compute_kinked_loss` at `u`."""
    return np.diff(compute_kinked_loss(u + np.array([-1e-7, 0, 1e-7]))) / 1e-7


def test_subgradient_verdict_matches_one_sided_derivatives():
    slopes = subdifferential.controls["g"].values
    for u, g in itertools.product((-2.4, -2, -0.2, 0, 1, 2.4), slopes):
        low, high = compute_difference_quotients(u)
        is_subgradient = low - 1e-6 <= g <= high + 1e-6
        scene, readout = subdifferential.render_frame({"u": u, "g": g})
        assert list(readout.numbers.values())[1] == ("yes" if is_subgradient else "no"), (u, g)
        assert bool(find_named_marks(scene, "violation", "line")) != is_subgradient
    assert compute_difference_quotients(0) == approx([-1 / 2, 1 / 2])  # as stop 2 states
    tangent_slope = compute_difference_quotients(subdifferential.start["u"])[0]
    assert round(tangent_slope, 4) in slopes  # stop 1 can be solved


def test_subdifferential_graph_is_monotone_and_bounded_and_lines_support_loss():
    for stop in (3, 4):
        for state in iterate_stop_interactions(subdifferential, stop):
            loss = find_first_mark(state.scene, "ink")
            graph, selected = find_named_marks(state.scene, "subdifferential", "line")
            assert loss.y == approx(compute_kinked_loss(loss.x))
            assert np.all(np.diff(graph.y) >= 0) and np.abs(graph.y).max() == approx(1)
            assert selected.y == approx(compute_difference_quotients(state.settings["u"]), abs=1e-6)
            for line in find_named_marks(state.scene, "supporting", "line"):
                assert (loss.y - line.y).min() == approx(0, abs=1e-9)


def test_normal_vector_verdict_matches_projection_criterion():
    for u, angle in itertools.product([(1, -0.2), (1, 1), (-1, 1), (0.3, 0.9)], range(0, 360, 15)):
        scene, readout = normal_cone.render_frame({"across": u[0], "up": u[1], "angle": angle})
        tail, tip = get_arrow_endpoints(scene, "run")
        # q is normal at u exactly when the projection of u + q on C is u.
        is_normal = np.allclose(np.clip(tip, -1, 1), u)
        assert tail == approx(u)
        assert next(iter(readout.numbers.values())) == ("yes" if is_normal else "no")
        witnesses = find_named_marks(scene, "witness", "dots")
        assert len(witnesses) == (not is_normal)
        assert all((get_points(v)[0] - tail) @ (tip - tail) > 0 for v in witnesses)


@pytest.mark.parametrize(
    ("u", "shape", "generators"),
    [
        ((0.3, 0.9), "the zero vector only", []),
        ((0.3, -1), "a half-line", [[0, -1]]),
        ((-1, 1), "a quadrant", [[-1, 0], [0, 1]]),
    ],
)
def test_normal_cone_shape_depends_on_active_constraints(u, shape, generators):
    demo = normal_cone(across=u[0], up=u[1])
    arrows = [get_points(arrow) for arrow in find_named_marks(demo.scene(), "rival", "head")]
    assert [np.sign(tip - tail).tolist() for tail, tip in arrows] == generators
    assert get_readout_values(demo)[1] == shape


def get_vector(plot, name):
    """Return the vector of the arrow called `name` in `plot`, or zero if it has no such arrow."""
    arrows = [get_points(mark) for mark in find_marks(plot, "head") if mark.role.name == name]
    return arrows[0][1] - arrows[0][0] if arrows else np.zeros(2)


def compute_reference_huber_prox(x, eta):
    """Return u, g and q for `optimality_condition`'s loss on the unit disc, using SLSQP."""

    def evaluate_objective(u):
        residual = u[0] + 1.3
        return (residual**2 / 2 if residual <= 1 else residual - 0.5) + (u - x) @ (u - x) / 2 / eta

    constraint = {"type": "ineq", "fun": lambda u: 1 - u @ u}
    u = minimize(evaluate_objective, x, constraints=constraint, tol=1e-13, method="SLSQP").x
    g = np.array([min(u[0] + 1.3, 1), 0])
    return u, g, (x - u) / eta - g


@pytest.mark.parametrize("stop", [1, 2, 3])
def test_optimality_condition_arrows_prove_displacement_bound(stop):
    for state in iterate_stop_interactions(optimality_condition, stop, max_count=12):
        (plot,), eta = state.scene.plots, state.settings["eta"]
        x, u = get_arrow_endpoints(state.scene, "run")
        g, q = (get_vector(plot, name) / eta for name in ("subgradient", "normal"))
        assert np.array([u, g, q]) == approx(
            np.array(compute_reference_huber_prox(x, eta)), abs=1e-4
        )
        assert q == approx(np.hypot(*q) * u, abs=1e-6)  # zero, or the outward normal of the disc
        assert q @ (x - u) <= 1e-9
        lengths = [math.dist(x, u), eta * np.hypot(*g), eta]
        assert np.all(np.diff(lengths) >= -1e-7)
        assert list(state.readout.numbers.values()) == approx([[], lengths[1:], lengths][stop - 1])


@pytest.mark.parametrize("stop", [4, 5, 6])
def test_difference_of_optimality_conditions_proves_nonexpansiveness(stop):
    for state in iterate_stop_interactions(optimality_condition, stop, max_count=12):
        plot, eta = state.scene.plots[1], state.settings["eta"]
        x, x_prime = (get_arrow_endpoints(state.scene, name)[0] for name in ("run", "twin"))
        before, after, g_term, q_term = (
            get_vector(plot, name) for name in ("before", "measured", "subgradient", "normal")
        )
        expected = np.subtract(
            *(compute_reference_huber_prox(start, eta) for start in (x, x_prime))
        )
        assert np.array([after, g_term / eta, q_term / eta]) == approx(expected, abs=1e-4)
        assert before == approx(x - x_prime) and before == approx(after + g_term + q_term, abs=1e-6)
        inner_products = [g_term @ after / eta, q_term @ after / eta]
        assert min(inner_products) >= -1e-9
        numbers = list(state.readout.numbers.values())
        if stop == 5:
            assert numbers == approx(inner_products, abs=1e-7)
            perpendicular = get_points(find_first_mark(state.scene, "perpendicular"))
            assert (perpendicular - after) @ after == approx([0, 0], abs=1e-9)
        if stop == 6:
            length = np.hypot(*after)
            assert numbers == approx([length, before @ after / length, np.hypot(*before)])
            assert np.all(np.diff(numbers) >= -1e-7)


def test_optimality_condition_handles_equal_starts():
    assert get_readout_values(optimality_condition(across=0.9, up=-0.3))[-3:] == [0, 0, 0]


def run_algorithm_cell(loss_expression="np.abs(u)"):
    """Run the `algorithm` cell with `loss_expression` as the body of `f`, and return its globals."""
    (cell,) = find_tagged_cells(NOTEBOOKS["02_the_proximal_lemma.ipynb"], "algorithm")
    namespace = {"np": np}
    exec(cell.source.replace("return np.abs(u)", f"return {loss_expression}"), namespace)
    return namespace


@pytest.mark.parametrize("eta", [0.1, 1.0, 2.0])
def test_algorithm_cell_plots_library_prox(eta):
    scene = run_algorithm_cell()["plot_prox"](eta).scene()
    prox, diagonal = (mark for mark in scene.list_marks() if mark.kind == "line")
    expected = cl.prox_step(cl.Absolute(), ([1.0], 0.0), prox.x[:, None], eta, cl.Box(-5, 5))
    assert prox.y == approx(expected[:, 0], abs=1e-9)
    assert diagonal.y == approx(diagonal.x)


@pytest.mark.parametrize("eta", [0.1, 1.0, 2.0])
def test_suggested_concave_loss_keeps_displacement_bound_but_expands(eta):
    prox, starts = run_algorithm_cell("-np.abs(u)")["prox"], np.linspace(-3, 3, 121)
    assert [abs(prox(x, eta) - x) for x in starts] == approx([eta] * len(starts))
    assert prox(1e-6, eta) - prox(-1e-6, eta) == approx(2 * eta)
