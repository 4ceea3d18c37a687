"""The step size that balances the optimization and stability terms of the excess risk."""

import numpy as np

from course_lib.demos.common import FAINT_CONTEXT
from course_lib.demos.generalization import experiments
from course_lib.demos.generalization.experiments import STEP_SIZES
from course_lib.display import Axis, Choice, Handle, Panel, Pen, Readout, Slider, Stop, demo
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, RIVAL
from course_lib.theory.bounds import compute_excess_risk_terms
from course_lib.theory.estimates import estimate_normal_mean

TRADE_OFF_TOUR = [
    Stop(
        "Here are five [runs](run), each on its own sample. A slope of +1 moves a run down by $η$, "
        "and a slope of −1 moves it up. As +1 is the more common, the runs drift towards the "
        "[best model](best).",
        panels=[0],
    ),
    Stop(
        "With a tiny step, the [runs](run) agree with each other: this algorithm is very stable. "
        "But they run out of steps long before they reach the [best model](best). That is the term "
        "$B^2/(2ηT)$.",
        {"eta": 0.01},
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "With a large step, the [runs](run) soon arrive, but a single slope of −1 throws them back "
        "across half of $C$. That is the term $ηL^2/2$. It belongs to optimisation, not to "
        "stability: more data would not remove it.",
        {"eta": 1.0},
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "The [excess risk](measured), averaged over many runs, is high at both extremes. Drag the "
        "ring along it to find the minimum in between.",
        {"eta": 0.02},
        touch="the step size",
    ),
    Stop(
        "The [optimisation term](rival) covers both extremes, but it speaks only of the empirical "
        "risk. The [stability term](stability) pays for the gap from there to the population "
        "risk. It grows with $η$, because a larger step gives each observation more influence.",
        adds=["rival", "stability"],
        panels=[1],
    ),
    Stop(
        "The [bound](bound) is the [optimisation term](rival) plus the "
        "[stability term](stability). This sum is least at a smaller step than the "
        "[excess risk](measured) is. So the step that minimises the bound is a safe choice, "
        "though not the best one.",
        adds=["bound"],
        panels=[1],
        touch="the step size",
        numbers=["best η for the bound", "best η measured"],
    ),
]


@demo(
    "Optimisation against stability",
    panels=[
        Panel("Five of the runs", Axis("step $t$", whole=True), Axis("iterate $w_t$", -1.3, 1.3)),
        Panel(
            f"Mean excess risk, over {experiments.TRIAL_COUNT} runs",
            Axis(r"step size $\eta$", 0.004, 2.4, log=True),
            Axis("", 0, 0.7),
            width=1.2,
        ),
    ],
    legend={"optimisation": (RIVAL, "line")},
    controls={
        "eta": Slider("step size η", STEP_SIZES, 0.082),
        "n": Choice("n = T", [20, 50, 100], 50),
        "chance": Slider("probability of y = +1", [0.6, 0.7, 0.8], 0.6),
    },
    handles=[
        Handle(
            "the step size",
            ("eta",),
            at=lambda eta, n, chance, seed: (
                eta,
                np.interp(
                    eta,
                    STEP_SIZES,
                    experiments.simulate_step_size_sweep(n, chance, seed)[1].mean(axis=1),
                ),
            ),
            panel=1,
            picks=True,
        )
    ],
    # These are actions because a preset would also reset `n` and `chance`.
    actions={
        "Barely moves": lambda: {"eta": 0.01},
        "Overreacts": lambda: {"eta": 1.0},
        "Draw again": lambda seed: {"seed": seed + 1},
    },
    headline=["excess risk [95% interval]", "bound", "best η for the bound"],
    stops=TRADE_OFF_TOUR,
)
def trade_off(
    paths_pen: Pen, risk_pen: Pen, *, eta: float, n: int, chance: float, seed: int
) -> Readout:
    """Left: with small steps the runs stay near their start; large steps throw them about. Right:
    the optimisation term falls and then rises, and the stability term only rises. The measured
    excess risk has a minimum too, below that of the bound and at a larger step.
    """
    (paths, excess_risks) = experiments.simulate_step_size_sweep(n, chance, seed)
    eta_index = STEP_SIZES.index(eta)
    t, means = np.arange(1, n + 1), excess_risks.mean(axis=1)
    optimal_eta, eta_grid = 1 / np.sqrt(n * (1 + 2 * (n - 1) / n)), np.geomspace(0.004, 2.4, 80)
    optimization_term, stability_term = compute_excess_risk_terms(1, 1, n, eta_grid, n)

    paths_pen.xlim(1, n)
    paths_pen.hline(-1, CONTEXT.but(dashes="--", name="best"))
    paths_pen.label_curve("best model", along=0, side="se")
    paths_pen.lines(t, paths[eta_index, 1:], ON_S.but(width=1.0, opacity=0.3))
    paths_pen.line(t, paths[eta_index, 0], ON_S)
    paths_pen.label([1, 1.17], f"η = {eta:g}", ON_S, "e")
    risk_pen.vline(eta, FAINT_CONTEXT)
    risk_pen.line(eta_grid, optimization_term + stability_term, BOUND)
    risk_pen.label(
        [optimal_eta, min(optimization_term + stability_term) + 0.03], "bound", BOUND, "n"
    )
    risk_pen.line(eta_grid, optimization_term, RIVAL.but(width=1.4))
    risk_pen.line(eta_grid, stability_term, INK.but(name="stability"))
    risk_pen.label_curve("stability", along=0.2, side="n")
    risk_pen.line(STEP_SIZES, means, MEASURED)
    risk_pen.dots(eta, means[eta_index], MEASURED.but(size=9))
    risk_pen.label([eta, means[eta_index]], f"measured {means[eta_index]:.2f}", MEASURED, "sw")
    return Readout(
        {
            "excess risk [95% interval]": estimate_normal_mean(excess_risks[eta_index]),
            "bound": float(sum(compute_excess_risk_terms(1, 1, n, eta, n))),
            "best η for the bound": f"{optimal_eta:.2g}",
            "best η measured": STEP_SIZES[int(means.argmin())],
        },
        "The loss is yw on C = [−1, 1], with y = ±1. Each run has its own sample, and starts at 0.",
    )
