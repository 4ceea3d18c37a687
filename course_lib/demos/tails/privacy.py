"""Differential privacy of the Gaussian mechanism applied to a trained model."""

import math
from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.demos.common import UNLABELED_AXIS
from course_lib.demos.tails import distinguishing_game
from course_lib.demos.tails.distinguishing_game import NOISE_LEVELS, SAMPLE_NAMES, Guesses
from course_lib.demos.tails.probability_display import (
    HANDLE_Y,
    LOG_TICKS,
    MIN_PROBABILITY,
    SHADED_ROLE,
    format_probability,
)
from course_lib.display import (
    Axis,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_linear_values,
    create_log_values,
    demo,
)
from course_lib.display.style import BOUND, CONTEXT, MEASURED, ON_S, ON_S_PRIME
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

GUESS_BUTTONS, SCORE_LABELS = ("Guess S", "Guess S′"), ["right at this σ", "your advantage"]
GAME_TOUR = [
    Stop(
        "Here are the [model of $S$](run) and the [model of $S'$](twin), a [distance $D$](apart) "
        "apart. If we released one of them as it is, you would always know which.",
        {"sigma": 0.01},
        panels=[0],
    ),
    Stop(
        "So the Gaussian mechanism adds noise. The [cross](test) is the release, and it usually "
        "lands within $2σ$ of its model, inside the circle. Play a few rounds with $σ = D/5$: "
        "each leaves a small mark.",
        {"sigma": 0.02},
        adds=["test", "noise"],
        drops=["apart"],
        panels=[0],
        touch=GUESS_BUTTONS,
        numbers=SCORE_LABELS,
        note=True,
    ),
    Stop(
        "Now $σ = 5D$, and we have zoomed out to fit the noise. The models are as far apart as "
        "before, but their circles nearly coincide. Play again.",
        {"sigma": 0.5},
        panels=[0],
        touch=GUESS_BUTTONS,
        numbers=SCORE_LABELS,
        note=True,
    ),
    Stop(
        "The best rule is to name the nearer model, so look at which side of [this line](halfway) "
        "the [cross](test) is on. With $σ = D$, as here, that is right about 7 times in 10.",
        {"sigma": 0.1},
        adds=["halfway"],
        panels=[0],
        touch=GUESS_BUTTONS,
        numbers=SCORE_LABELS,
        note=True,
    ),
    Stop(
        "In the long run, nobody beats [that rule's advantage](bound). Drag the ring to change "
        "$σ$. All that matters is how the noise compares with $D$, and $D$ is what uniform "
        "argument stability bounds.",
        touch="the noise σ",
    ),
]


@demo(
    "Guess which sample trained it",
    panels=[
        Panel("The released model", UNLABELED_AXIS, UNLABELED_AXIS),
        Panel(
            "Advantage over a coin",
            Axis(r"noise $\sigma$", 0.008, 1.25, log=True),
            Axis("advantage", -1.1, 1.1),
        ),
    ],
    legend={},
    controls={"sigma": Slider("noise σ", NOISE_LEVELS, 0.05)},
    handles=[
        Handle("the noise σ", ("sigma",), lambda sigma: (sigma, -1.0), 1, picks=True),
    ],
    actions={
        "Guess S": lambda sigma, guesses: {"guesses": (*guesses, (sigma, 0))},
        "Guess S′": lambda sigma, guesses: {"guesses": (*guesses, (sigma, 1))},
    },
    memory={"guesses": ()},
    stops=GAME_TOUR,
)
def guess(plane_pen: Pen, score_pen: Pen, *, sigma: float, guesses: Guesses, seed: int) -> Readout:
    """A game. Left: the models that S and S′ would train, each in a circle of radius 2σ, and a
    cross, which is one of them plus noise. Right: the best possible advantage in guessing which,
    falling from 1 towards 0 as the noise grows, and your own score at each noise level played.
    """
    distinguishing_game.draw_release(plane_pen, seed, sigma, guesses)
    distinguishing_game.draw_score(score_pen, seed, sigma, guesses)
    history = distinguishing_game.get_guess_history(seed, sigma, guesses)
    outcomes = [guess == secret for guess, secret in history]
    note = "Which sample trained the model at the cross?"
    if history:
        note = (
            f"{'Correct' if outcomes[-1] else 'Wrong'}: that was {SAMPLE_NAMES[history[-1][1]]}. "
        )
        note += "Which sample trained the new model at the cross?"
    return Readout(
        {
            "right at this σ": f"{sum(outcomes)} of {len(outcomes)}",
            "your advantage": 2 * sum(outcomes) / len(outcomes) - 1 if outcomes else "no guess yet",
            "best possible, on average": float(
                distinguishing_game.compute_optimal_advantage(sigma)
            ),
        },
        note,
    )


SENSITIVITY = 0.1
EPSILONS = np.linspace(0, 3, 61)
AREA_TOUR = [
    Stop(
        "Look along the line through the two models. The release has the density [$p$](run) if $S$ "
        "trained it, and [$p'$](twin) if $S'$ did. The more noise we add, the more alike they are.",
        panels=[0],
        touch="sigma",
    ),
    Stop(
        "Take $ε = 0$ first. The worst set $E$ is where [$p$](run) lies above [$p'$](twin), and $δ$ "
        "must cover the [area between them](shaded). That area is the best advantage in the game.",
        {"epsilon": 0.0},
        adds=["shaded"],
        panels=[0],
        touch="sigma",
    ),
    Stop(
        "A positive $ε$ lifts $p'$ to [$e^εp'$](bound), and $δ$ need cover only [what is left](shaded) "
        "above it. Far enough to the right, [$p$](run) always comes out on top, so $δ$ is never 0.",
        adds=["bound"],
        panels=[0],
        touch="epsilon",
    ),
    Stop(
        "So one release is differentially private for a whole [curve](measured) of pairs "
        "$(ε, δ)$. Drag the ring to trade one for the other.",
        touch="ε",
    ),
    Stop(
        "To make both small, we must add more noise. The larger $σ$ is, the lower the "
        "[curve](measured). At $σ = 0.7$, seven times the distance between the models, $ε = 0.5$ has "
        "$δ$ near $10^{-5}$.",
        {"sigma": 0.7},
        touch="sigma",
    ),
]


@lru_cache(maxsize=32)
def _compute_deltas(sigma: float) -> Array:
    return np.array([cl.gaussian_delta(SENSITIVITY, sigma, epsilon) for epsilon in EPSILONS])


@demo(
    "What ε and δ measure",
    panels=[
        Panel(
            "The densities of the release",
            Axis("released value"),
            Axis("", ticks={}),
            width=1.3,
        ),
        Panel(
            r"The least $\delta$ for each $\varepsilon$",
            Axis(r"$\varepsilon$", -0.1, 3.1),
            Axis(r"$\delta$", MIN_PROBABILITY, 3, log=True, ticks=LOG_TICKS),
        ),
    ],
    legend={},
    controls={
        "epsilon": Slider("ε", create_linear_values(0, 3, 0.1), 0.5),
        "sigma": Slider("noise σ", create_log_values(0.03, 1.0), 0.1),
    },
    handles=[Handle("ε", ("epsilon",), lambda epsilon: (epsilon, HANDLE_Y), 1, picks=True)],
    headline=["δ"],
    stops=AREA_TOUR,
)
def excess_area(density_pen: Pen, curve_pen: Pen, *, epsilon: float, sigma: float) -> Readout:
    """Left: the densities of the release from two models that are s = 0.1 apart, and the second
    one multiplied by exp(ε). The area where the first rises above that multiple is δ. Right: δ
    falls as ε grows, and falls much faster when there is more noise.
    """
    s, peak = SENSITIVITY, 1 / (sigma * math.sqrt(2 * math.pi))

    def compute_density(x: Array | float, center: float) -> Array | float:
        return peak * np.exp(-(((x - center) / sigma) ** 2) / 2)

    x = np.linspace(-4 * sigma, s + 4 * sigma, 161)
    density_pen.xlim(x[0], x[-1])
    density_pen.ylim(0, 1.8 * peak)
    delta = cl.gaussian_delta(s, sigma, epsilon)
    crossing = s / 2 + epsilon * sigma**2 / s  # to the right of it, p exceeds e^ε p'
    tail_grid = np.linspace(min(crossing, x[-1]), x[-1], 81)
    density_pen.band(
        tail_grid,
        math.exp(epsilon) * compute_density(tail_grid, 0),
        compute_density(tail_grid, s),
        SHADED_ROLE.but(opacity=2),
    )
    for center, factor, role, name, label_x, side in (
        (s, 1, ON_S, "$p$", s + 0.5 * sigma, "ne"),
        (0, 1, ON_S_PRIME, "$p'$", -0.6 * sigma, "se"),
        (0, math.exp(epsilon), BOUND, "$e^εp'$", -math.sqrt(2 * epsilon) * sigma, "nw"),
    ):
        density_pen.line(x, factor * compute_density(x, center), role)
        density_pen.label(
            [label_x, factor * float(compute_density(label_x, center))], name, role, side
        )
    delta_text = (
        f"= {format_number(delta, 2)}" if delta > MIN_PROBABILITY else format_probability(delta)
    )
    pointer_x = min(max(crossing, s) + 1.1 * sigma, x[-1])
    pointer_y = 1.45 * peak  # above both densities
    density_pen.stems(
        pointer_x, compute_density(pointer_x, s), pointer_y, SHADED_ROLE.but(width=0.8, opacity=0.9)
    )
    density_pen.label([pointer_x, pointer_y], f"area $δ$ {delta_text}", SHADED_ROLE, "n")

    curve_pen.vline(epsilon, CONTEXT)
    curve_pen.label([epsilon, HANDLE_Y], f"$ε$ = {format_number(epsilon)}", side="e")
    curve_pen.line(EPSILONS, np.maximum(_compute_deltas(sigma), MIN_PROBABILITY / 1e6), MEASURED)
    if delta > MIN_PROBABILITY:
        curve_pen.dots(epsilon, delta, MEASURED)
        curve_pen.label([epsilon, delta], f"$δ$ {delta_text}", MEASURED)
    return Readout(
        {"s/σ": s / sigma, "δ": format_probability(delta)},
        "One release is (ε, δ)-differentially private for every pair on the curve."
        if epsilon
        else "At ε = 0, the area δ is the best possible advantage in the game.",
    )
