"""Seeded random parameters for generated problems."""

import math
import random
from collections.abc import Sequence

import course_lib as cl


class ProblemRandom(random.Random):
    """A generator of problems' parameters. Changing its values changes the problem of each seed."""

    sample_sizes: Sequence[int] = (20, 25, 40, 50, 80, 100, 200, 250, 400, 500, 1000)
    lipschitz_constants: Sequence[float] = (0.2, 0.25, 1.5, 2.5, 3, 4, 5, 6, 10)
    step_sizes: Sequence[float] = (0.001, 0.002, 0.005, 0.01, 0.02, 0.04, 0.05, 0.1, 0.2)
    step_counts: Sequence[int] = (5, 8, 10, 20, 25, 30, 40, 50, 100, 200)
    kinks: Sequence[int] = (-3, -2, -1, 1, 2, 3)

    def choose_item[Item](self, options: Sequence[Item]) -> Item:
        """Choose one of `options` with `random`, which unlike `choice` is stable across versions."""
        return options[int(self.random() * len(options))]


class ClassProblemRandom(ProblemRandom):
    """A generator with more values, so that each student in a class gets a different answer."""

    sample_sizes = (*range(20, 100, 5), *range(100, 500, 10), *range(500, 2001, 50))
    step_sizes = tuple(
        m / scale for scale in (100, 1000) for m in range(1, 51) if m % 10 or scale == 100
    )
    step_counts = (*range(5, 50), *range(50, 301, 5))
    kinks = (*range(-9, 0), *range(1, 10))


def draw_parameters(rng: ProblemRandom) -> tuple[float, int, float, int, float]:
    """Draw L, n, η and T, and return them with a bound that has at most three significant figures."""
    while True:
        L, n = rng.choose_item(rng.lipschitz_constants), rng.choose_item(rng.sample_sizes)
        eta, T = rng.choose_item(rng.step_sizes), rng.choose_item(rng.step_counts)
        bound = cl.stability_bound(L, n, cl.constant_steps(eta, T))
        if 0.001 < bound < 3 and math.isclose(bound, float(f"{bound:.3g}")):
            return L, n, eta, T, bound
