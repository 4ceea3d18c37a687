"""The trade-off between stability and bias in ℓ₂ regularization."""

import numpy as np

from course_lib.demos.curvature import regularized_median
from course_lib.demos.curvature.regularized_median import OPTIMUM
from course_lib.display import (
    Axis,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_log_values,
    demo,
)
from course_lib.display.style import BOUND, CONTEXT, INK, MEASURED, ON_S, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array

DECAYS, BIN_EDGES = create_log_values(0.01, 5.0), np.linspace(-2.125, 4.125, 26)
DECAY_AXIS = Axis(r"decay $\mu$", 0.008, 6, log=True)
SQUARED_BIAS_ROLE, VARIANCE_ROLE = RIVAL.but(name="squared bias"), CONTEXT.but(name="variance")
HISTOGRAM_ROLE, OPTIMUM_ROLE = ON_S.but(name="models"), INK.but(name="best")
BIAS_TERM_ROLE = RIVAL.but(width=1.4, name="bias")
STABILITY_TERM_ROLE = CONTEXT.but(width=1.4, name="stability")
MINIMUM_ROLE = INK.but(marker="v", size=9, name="minimum")
PRICE_TOUR = [
    Stop(
        "Each sample of 25 targets gives a different model. With almost no decay, "
        "[the models](models) are centred near the [best one](best), but their variance is large.",
        {"mu": 0.01},
        panels=[0],
    ),
    Stop(
        "As $μ$ grows, the [models](models) gather together, which is stability. But they are "
        "also biased [towards 0](origin), and the [best model](best) is not there.",
        {"mu": 1.0},
        adds=["origin"],
        panels=[0],
        touch="mu",
    ),
    Stop(
        "Both faults add to the [excess risk](measured). With little decay most of it comes from "
        "[variance](variance), and with much decay from [bias](squared bias). Find the $μ$ with "
        "the least total.",
        panels=[0, 1],
        touch="mu",
    ),
    Stop(
        "We shall prove a [bound](bound) of the same shape, a [stability](stability) term plus a "
        "[bias](bias) term. Drag the ring along it, and mind the scales: it covers every problem, "
        "so it is far above the [exact excess risk](measured) here.",
        panels=[1, 2],
        touch="the decay μ",
    ),
    Stop(
        "Now change $n$. A larger sample has less [variance](variance) and a smaller "
        "[stability](stability) term, so the [minimum](minimum) of each curve moves down and to "
        "the left. More data need less decay.",
        {"n": 50},
        adds=["minimum"],
        drops=["chosen"],
        panels=[1, 2],
        touch="n",
    ),
]


def _compute_excess_risk_bound(mu: Array | float, n: int) -> Array | float:
    """Return μB²/2 + 2L²/(μn), with B = `OPTIMUM` and L = 1."""
    return mu * OPTIMUM**2 / 2 + 2 / (mu * n)


@demo(
    "The price of regularization",
    panels=[
        Panel("The model, over all samples", Axis(r"model $\hat{w}$", -2, 4), Axis("", ticks={})),
        Panel("Its true excess risk", DECAY_AXIS, Axis("excess risk", 0, 0.14), width=1.15),
        Panel("The bound", DECAY_AXIS, Axis("bound", 0.03, 40, log=True)),
    ],
    legend={"the minimum of a curve": (MINIMUM_ROLE, "dots")},
    controls={
        "mu": Slider("decay μ", DECAYS, 0.4),
        "n": Slider("sample size n", [10, 16, 25, 50, 100], 25),
    },
    handles=[
        Handle(
            "the decay μ",
            ("mu",),
            lambda mu, n: (mu, _compute_excess_risk_bound(mu, n)),
            2,
            picks=True,
        )
    ],
    headline=["true excess risk", "bound"],
    stops=PRICE_TOUR,
)
def price(histogram_pen: Pen, risk_pen: Pen, bound_pen: Pen, *, mu: float, n: int) -> Readout:
    """Left: the distribution of the regularized minimiser. It is wide and centred near the best
    model when μ is small, and narrow but biased to 0 when μ is large. Middle: its excess risk, a
    variance plus a squared bias. Right: the bound, a stability term plus a bias term.
    """
    probabilities = np.diff(
        np.interp(BIN_EDGES, regularized_median.GRID, regularized_median.compute_cdf(n, mu))
    )
    histogram_pen.ylim(0, max(0.2, 1.2 * probabilities.max()))
    histogram_pen.bars(BIN_EDGES, probabilities, HISTOGRAM_ROLE)
    histogram_pen.vline(OPTIMUM, OPTIMUM_ROLE)
    histogram_pen.label_curve("best model $v$", side="se")
    histogram_pen.vline(0, SQUARED_BIAS_ROLE.but(width=1.4, name="origin"))

    squared_bias, excess_risks = regularized_median.compute_excess_risks(n, tuple(DECAYS))
    current_risk = excess_risks[DECAYS.index(mu)]
    risk_pen.band(DECAYS, squared_bias, excess_risks, VARIANCE_ROLE)
    risk_pen.band(DECAYS, 0, squared_bias, SQUARED_BIAS_ROLE)
    risk_pen.text([DECAYS[0], excess_risks[0] / 2], "variance", VARIANCE_ROLE, "e")
    risk_pen.text([DECAYS[-1], squared_bias[-1] / 4], "bias", SQUARED_BIAS_ROLE, "w")
    risk_pen.line(DECAYS, excess_risks, MEASURED)
    risk_pen.dots(mu, current_risk, MEASURED.but(size=9, name="chosen"))
    risk_pen.label(
        [mu, current_risk], format_number(current_risk, 2), MEASURED.but(name="chosen"), "n"
    )
    risk_pen.dots(DECAYS[excess_risks.argmin()], excess_risks.min(), MINIMUM_ROLE)

    mu_grid = np.geomspace(DECAYS[0], DECAYS[-1], 60)
    bound_pen.line(mu_grid, mu_grid * OPTIMUM**2 / 2, BIAS_TERM_ROLE)
    bound_pen.label_curve("bias", along=0.7, side="se")
    bound_pen.line(mu_grid, 2 / (mu_grid * n), STABILITY_TERM_ROLE)
    bound_pen.label_curve("stability", along=0.45, side="sw")
    bound_pen.line(mu_grid, _compute_excess_risk_bound(mu_grid, n), BOUND)
    bound = float(_compute_excess_risk_bound(mu, n))
    bound_pen.label(
        [mu, 1.3 * bound], f"sum {format_number(bound, 3)}", BOUND.but(name="chosen"), "n"
    )
    optimal_decay = 2 / (OPTIMUM * n**0.5)
    bound_pen.dots(optimal_decay, _compute_excess_risk_bound(optimal_decay, n), MINIMUM_ROLE)
    return Readout(
        {
            "bias term μB²/2": mu * OPTIMUM**2 / 2,
            "stability term 2L²/(μn)": 2 / (mu * n),
            "bound": bound,
            "true excess risk": float(f"{current_risk:.2g}"),
        },
        f"The bound is least where its two terms are equal, at μ = 2L/(B√n) = {optimal_decay:.3g}.",
    )
