"""The game of distinguishing S from S' given one output of the Gaussian mechanism."""

import math
from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.display import Pen
from course_lib.display.pen import compute_circle
from course_lib.display.style import (
    BOUND,
    CONTEXT,
    INK,
    MEASURED,
    ON_S,
    ON_S_PRIME,
    RIVAL,
    TEST_POINT,
)
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

N, ETAS = 20, cl.constant_steps(0.05, 20)
NOISE_LEVELS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
type Guesses = tuple[tuple[float, int], ...]  # (σ, guess) for each round: 0 is S, and 1 is S'
SAMPLE_NAMES, SAMPLE_ROLES = ("S", "S′"), (ON_S, ON_S_PRIME)
DISTANCE_ROLE, BISECTOR_ROLE = INK.but(name="apart"), RIVAL.but(width=1.6, name="halfway")


@lru_cache(maxsize=1)
def train_candidate_models() -> Array:
    """Return the models trained on S and on S'.

    No iterate reaches the hinge's kink, so they do not depend on the order of the indices.
    """
    example = cl.examples.two_clouds(N)
    runs = cl.simulate_runs(example.loss, example.pair, ETAS, sampler=cl.Reshuffling(), trials=1)
    return np.vstack([runs.w, runs.w_prime])


@lru_cache(maxsize=4096)
def sample_round(seed: int, sigma: float, round_index: int) -> tuple[int, Array]:
    """Return the secret bit of a round, and the released model.

    Each `sigma` has its own random stream. If it only rescaled one draw, lowering it would
    reveal the secret.
    """
    rng = np.random.default_rng([seed, NOISE_LEVELS.index(sigma), round_index])
    secret = int(rng.integers(2))
    return secret, train_candidate_models()[secret] + sigma * rng.normal(size=2)


def compute_optimal_advantage(sigma: Array | float) -> Array:
    """Return 2Φ(D/(2σ)) − 1, the advantage of guessing the nearer model."""
    distance = np.linalg.norm(np.subtract(*train_candidate_models()))
    return np.vectorize(math.erf)(distance / (2 * math.sqrt(2) * sigma))


def compute_wilson_interval(success_count: int, round_count: int) -> Array:
    """Return the endpoints of Wilson's 95% interval for a success probability."""
    z = 1.96
    half_width = z * math.sqrt(
        success_count * (round_count - success_count) / round_count + z**2 / 4
    )
    return (success_count + z**2 / 2 + np.array([-half_width, half_width])) / (round_count + z**2)


def get_guess_history(seed: int, sigma: float, guesses: Guesses) -> list[tuple[int, int]]:
    """Return (guess, secret) for each round played at `sigma`."""
    guesses_at_sigma = [guess for noise_level, guess in guesses if noise_level == sigma]
    return [
        (guess, sample_round(seed, sigma, round_index)[0])
        for round_index, guess in enumerate(guesses_at_sigma)
    ]


def draw_release(pen: Pen, seed: int, sigma: float, guesses: Guesses) -> None:
    """Draw both models, the current release, and past releases colored by their secret."""
    models, history = train_candidate_models(), get_guess_history(seed, sigma, guesses)
    released = np.array(
        [sample_round(seed, sigma, round_index)[1] for round_index in range(len(history) + 1)]
    )
    midpoint, normal = models.mean(axis=0), models[0] - models[1]
    pen.fit_limits(np.vstack([models - 2.2 * sigma, models + 2.2 * sigma, released]))
    pen.path(models, DISTANCE_ROLE)
    pen.label(midpoint, f"$D$ = {format_number(float(np.linalg.norm(normal)))}", DISTANCE_ROLE, "w")
    pen.boundary(normal, normal @ midpoint, BISECTOR_ROLE)
    pen.label_curve("halfway")
    for secret, (role, side) in enumerate(zip(SAMPLE_ROLES, ("nw", "se"), strict=True)):
        past_rounds = [
            round_index
            for round_index, (_, past_secret) in enumerate(history)
            if past_secret == secret
        ]
        pen.points(released[past_rounds], role.but(size=4, opacity=0.55))
        pen.polygon(compute_circle(models[secret], 2 * sigma), role.but(opacity=0.4, name="noise"))
        pen.path(compute_circle(models[secret], 2 * sigma), role.but(width=1.2, name="noise"))
        pen.points(models[secret], role.but(size=9))
        pen.label(models[secret], f"${SAMPLE_NAMES[secret]}$", role, side)
    pen.points(released[-1], TEST_POINT.but(size=13))
    pen.label(released[-1], "released", TEST_POINT, "e")


def draw_score(pen: Pen, seed: int, sigma: float, guesses: Guesses) -> None:
    """Draw the optimal advantage against σ, and the player's advantage at each σ played."""
    sigmas = np.geomspace(NOISE_LEVELS[0], NOISE_LEVELS[-1], 50)
    pen.hline(0, CONTEXT)
    pen.vline(sigma, CONTEXT)
    pen.label([sigma, -1], f"$σ$ = {format_number(sigma)}", side="e")
    pen.line(sigmas, compute_optimal_advantage(sigmas), BOUND)
    optimal_advantage = float(compute_optimal_advantage(sigma))
    pen.label([sigma, optimal_advantage], f"best possible {optimal_advantage:.2f}", BOUND)
    outcomes = {
        noise_level: [
            guess == secret for guess, secret in get_guess_history(seed, noise_level, guesses)
        ]
        for noise_level in NOISE_LEVELS
    }
    for noise_level in filter(outcomes.get, NOISE_LEVELS):
        low, high = (
            2 * compute_wilson_interval(sum(outcomes[noise_level]), len(outcomes[noise_level])) - 1
        )
        pen.stems(noise_level, low, high, MEASURED)
        pen.dots(noise_level, 2 * np.mean(outcomes[noise_level]) - 1, MEASURED.but(size=8))
        if noise_level == sigma:
            pen.label([noise_level, low], "yours, with 95% interval", MEASURED, "e")
