"""Growth of the distance between coupled runs under positive, zero and negative decay."""

import numpy as np

import course_lib as cl
from course_lib.display import Axis, Panel, Pen, Readout, Slider, Stop, create_linear_values, demo
from course_lib.display.style import BOUND, CONTEXT, MEASURED, REPLACED, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

N, ETA, STEP_COUNT, Y_MAX = 10, 0.1, 100, 2.4
NO_DECAY_ROLE = CONTEXT.but(width=1.8, name="no decay")
UNIFORM_BOUND_ROLE = RIVAL.but(width=1.6, name="limit")
MEAN_ROLE = MEASURED.but(name="means")
RHO_LABEL, FINAL_MEAN_LABEL = "ρ = 1/(1 + ημ)", f"E Δ at T = {STEP_COUNT}"
BEND_TOUR = [
    Stop(
        "First train without decay. Each [hit](replaced) pushes the two runs apart, and nothing "
        "brings them back, so their [distance](no decay) never decreases.",
        {"mu": 0.0},
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Now add decay: both curves have the same hits. When $μ$ is positive, every step takes "
        "away a fixed fraction of the [distance](measured), so old hits fade. Move $μ$ to change "
        "how fast.",
        adds=["measured"],
        panels=[0],
        touch="mu",
    ),
    Stop(
        "Average over all runs. [Without decay](no decay), the mean of $Δ$ rises along a straight "
        "line. [With decay](means) it levels off, where the fading balances the new hits.",
        panels=[1],
    ),
    Stop(
        "We shall prove this [bound](bound), which the [means](means) attain. For every positive "
        "$μ$ it stays under its [limit](limit) $2L^2/(μn)$, however long we train. A "
        "[single run](measured) may still go higher.",
        adds=["bound", "limit"],
        touch="mu",
    ),
    Stop(
        "A negative $μ$ makes the regularizer concave. Then the [distance](measured) grows "
        "between hits, and the [bound](bound) bends upwards. Move $μ$ through 0: one formula "
        "gives all three shapes.",
        {"mu": -0.2},
        touch="mu",
        numbers=[FINAL_MEAN_LABEL],
    ),
]


def _compute_distances(hits: Array, mu: float) -> Array:
    """Return D_1, …, D_{T+1} on opposite slopes with L = 1. A step on yw is w → ρ(w − ηy)."""
    rho, w, w_prime, distances = 1 / (1 + ETA * mu), 0.0, 0.0, [0.0]
    for hit in hits.tolist():
        w, w_prime = rho * (w - ETA), rho * (w_prime - ETA * (1 - 2 * hit))
        distances.append(w_prime - w)
    return np.array(distances)


@demo(
    "Weight decay bends the bound",
    panels=[
        Panel("One run", Axis("step $t$", 0, STEP_COUNT + 2), Axis("distance $D_t$")),
        Panel(
            "The mean over all runs",
            Axis("number of steps $T$", 0, STEP_COUNT + 2),
            Axis(r"$\mathrm{E}\,\Delta$", -0.1, Y_MAX),
        ),
    ],
    legend={"hit": (REPLACED, "dots")},
    controls={"mu": Slider("decay μ", create_linear_values(-0.5, 1, 0.05), 0.5)},
    presets={"No decay": {"mu": 0.0}, "Negative": {"mu": -0.2}},
    headline=[RHO_LABEL, FINAL_MEAN_LABEL, "its bound"],
    stops=BEND_TOUR,
)
def bend(run_pen: Pen, mean_pen: Pen, *, mu: float, seed: int) -> Readout:
    """Opposite linear losses, with n = 10, L = 1 and η = 0.1. Left: the distance jumps at each
    hit. Between hits it fades if μ is positive, and grows if μ is negative. Right: the exact mean
    lies on its bound, which levels off at a limit, is a straight line, or curves upwards.
    """
    etas, T = cl.constant_steps(ETA, STEP_COUNT), np.arange(STEP_COUNT + 1)
    hits = cl.WithReplacement().draw(N, STEP_COUNT, seed=seed)[0] == 0
    D, D_no_decay = _compute_distances(hits, mu), _compute_distances(hits, 0)
    run_pen.ylim(-0.1, max(Y_MAX, 1.15 * D_no_decay[-1]))
    run_pen.line(T + 1, D_no_decay, NO_DECAY_ROLE)
    run_pen.label_curve("no decay")
    run_pen.line(T + 1, D, MEASURED)
    run_pen.label_curve(f"$μ$ = {format_number(mu)}", side="nw" if mu < 0 else "sw")
    visible_hits = np.flatnonzero(hits & (D[:-1] < run_pen.y.high))
    run_pen.dots(visible_hits + 1, D[visible_hits], REPLACED.but(size=11))

    # The distance is linear in the hits, so its mean follows from their mean, 1/n at every step.
    exact_means = _compute_distances(np.full(STEP_COUNT, 1 / N), mu)
    mean_pen.line(T, 2 * ETA * T / N, NO_DECAY_ROLE)
    mean_pen.label_curve("no decay", along=0.85)
    if mu > 0:
        run_pen.hline(2 / (mu * N), UNIFORM_BOUND_ROLE)
        mean_pen.hline(2 / (mu * N), UNIFORM_BOUND_ROLE)
        mean_pen.label_curve(f"limit {format_number(2 / (mu * N))}")
    mean_pen.line(T, cl.distance_bounds(1, etas, np.ones(STEP_COUNT), decay=mu) / N, BOUND)
    mean_pen.label_curve("bound", along=0.3 if mu > 0 else 0.7, side="se" if mu > 0 else "nw")
    marker_steps = np.flatnonzero((T % 5 == 0) & (exact_means < Y_MAX))
    mean_pen.dots(marker_steps, exact_means[marker_steps], MEAN_ROLE)
    mean_pen.label(
        [marker_steps[-1], exact_means[marker_steps[-1]] - 0.03], "exact mean", MEAN_ROLE, "sw"
    )

    if mu > 0:
        note = "Every step shrinks the distance by the factor ρ < 1, so old hits are forgotten."
    elif mu < 0:
        note = "Every step stretches the distance by the factor ρ > 1, so old hits are amplified."
    else:
        note = "With ρ = 1, a hit is neither forgotten nor amplified, and the bound is 2L²ηT/n."
    return Readout(
        {
            RHO_LABEL: 1 / (1 + ETA * mu),
            FINAL_MEAN_LABEL: exact_means[-1],
            "its bound": cl.stability_bound(1, N, etas, decay=mu),
            "limit 2L²/(μn)": 2 / (mu * N) if mu > 0 else "none",
        },
        note,
    )
