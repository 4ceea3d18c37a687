import numpy as np
import pytest
from pytest import approx

import course_lib as cl


@pytest.mark.parametrize(
    ("L", "n", "eta", "T", "bound"),
    [(2, 100, 0.01, 50, 0.04), (1, 5, 0.2, 1, 0.08), (3, 40, 0.02, 10, 0.09)],
)
def test_stability_bound_matches_worked_examples(L, n, eta, T, bound):
    assert cl.stability_bound(L, n, cl.constant_steps(eta, T)) == approx(bound)


def test_schedules_match_formulas():
    assert cl.harmonic_steps(6, 3) == approx([6, 3, 2])
    assert cl.horizon_steps(6, 4) == approx([3] * 4)
    assert cl.inverse_sqrt_steps(6, 4)[[0, 3]] == approx([6, 3])


@pytest.mark.parametrize("T", [1, 2, 7, 1000])
@pytest.mark.parametrize(
    ("schedule", "closed_form", "max_excess"),
    [
        (cl.constant_steps, cl.constant_steps_bound, 0),
        (cl.horizon_steps, cl.horizon_steps_bound, 0),
        (cl.harmonic_steps, cl.harmonic_steps_bound, 0.43),  # 1 − Euler's constant
        (cl.inverse_sqrt_steps, cl.inverse_sqrt_steps_bound, 0.47),  # −1 − ζ(1/2)
    ],
)
def test_closed_forms_are_close_upper_bounds(schedule, closed_form, max_excess, T):
    excess = (closed_form(3, 9, 0.5, T) - cl.stability_bound(3, 9, schedule(0.5, T))) / (2 * 0.5)
    assert -1e-9 <= excess <= max_excess + 1e-9


def test_coordinate_bounds_average_to_the_uniform_bound():
    rng = np.random.default_rng(0)
    etas, p = rng.random(6), rng.dirichlet(np.ones(4), 6)
    assert cl.coordinate_bounds(2, etas, p).mean() == approx(cl.stability_bound(2, 4, etas))
    assert cl.worst_coordinate_bound(2, [0.1, 0.4], [0.25, 0.75]) == approx(3)


def test_pathwise_and_explicit_bounds_match_manual_values():
    assert cl.distance_bounds(3, [1, 2, 4], [True, False, True]) == approx([0, 6, 6, 30])
    assert cl.pathwise_bound(3, [1, 2, 4], [True, False, True]) == approx(90)
    assert cl.explicit_bound(2, 10, [3, 4]) == approx(8 * (0.7 + 0.1 * 5))
    assert cl.explicit_bound(1, 2, [1] * 9) == approx(2 * (4.5 + 3))
