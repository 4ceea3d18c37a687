"""The coordinate bounds under nonuniform sampling."""

import numpy as np

import course_lib as cl
from course_lib.demos.common import SCHEDULES
from course_lib.demos.sampling import distributions
from course_lib.display import (
    Axis,
    Choice,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_linear_values,
    demo,
)
from course_lib.display.pen import round_up_limit
from course_lib.display.style import AREA_OPACITY, BOUND, CONTEXT, INK, MEASURED, REPLACED
from course_lib.display.text import format_number

SAMPLE_SIZE, STEP_COUNT, INITIAL_STEP_SIZE = 8, 24, 0.1
ROW_TICKS: dict[float, str] = {k: str(k) for k in range(1, SAMPLE_SIZE + 1)}
# The step sizes are plotted between these y values, above the rows of the heatmap.
STEP_SIZE_BASELINE_Y, Y_MAX = SAMPLE_SIZE + 0.9, SAMPLE_SIZE + 2.4
BAR_ROLE = CONTEXT.but(width=10, opacity=0.6, name="bar")
STEP_SIZE_ROLE = MEASURED.but(opacity=0.5 / AREA_OPACITY, name="steps")

HEAT_MAP_TOUR = [
    Stop(
        "Row $k$ shows the [probability](run) that each step draws observation $k$: the more "
        "colour, the likelier. The [dots](ink) are the draws of one trial. Compare the samplers.",
        panels=[0],
        touch="design",
    ),
    Stop(
        "Multiply each probability in the [replaced row](replaced) by the [step size](steps) above "
        "it, add up, and multiply by 2$L$². That is the row's coordinate-specific bound, and the new "
        "panel has one [bar](bar) for each row. Drag the star to replace another observation.",
        adds=["replaced", "steps"],
        touch="the replaced row",
    ),
    Stop(
        "Observations 3 and 6 are drawn equally often on average. If the [steps](steps) decay, 3 has the "
        "longer bar, because its turn comes while they are large. Choose a constant "
        "step, and these two [bars](bar) are equal.",
        touch="schedule",
    ),
    Stop(
        "The fixed order goes through the observations in turn, with no randomness at all. With "
        "equal [steps](steps), its three whole epochs give equal [bars](bar). With decaying steps, "
        "whoever goes first matters most.",
        {"design": distributions.FIXED_ORDER, "k": 1},
        touch="schedule",
    ),
    Stop(
        "Observation 3 starts with probability 1/8, like the others, and there every [bar](bar) "
        "ends on the [bound for uniform sampling](bound). Raise that probability. A bar gets "
        "shorter than the bound only if another gets longer.",
        {"design": "always favour 3", "chance": 0.125},
        adds=["bound"],
        touch="chance",
        room={"chance": 0.4},
    ),
]


@demo(
    "A bound for each observation",
    panels=[
        Panel(
            "The marginals $p_{t,k}$",
            Axis("step $t$", -2.5, STEP_COUNT + 0.5, ticks={t: str(t) for t in (1, 6, 12, 18, 24)}),
            Axis("observation $k$", 0.4, Y_MAX, ticks=ROW_TICKS),
            width=1.3,
        ),
        Panel(
            "The bound for each row",
            Axis(r"$2L^2\,\Sigma_t\, \eta_t\, p_{t,k}$"),
            Axis("", 0.4, Y_MAX, ticks=ROW_TICKS),
        ),
    ],
    legend={},
    controls={
        "design": Choice("sampler", distributions.SAMPLING_DESIGNS, "favour 3, then 6"),
        "chance": Slider(
            "probability of the favoured index", create_linear_values(0.125, 1, 0.025), 0.6
        ),
        "schedule": Choice(f"schedule, with η₀ = {INITIAL_STEP_SIZE}", list(SCHEDULES), "η₀/√t"),
        "k": Slider("replaced index k", range(1, SAMPLE_SIZE + 1), 3),
    },
    handles=[Handle("the replaced row", ("k",), at=lambda k: (-1, k), picks=True)],
    headline=["Δ in this trial", "largest bound", "uniform bound"],
    stops=HEAT_MAP_TOUR,
)
def heat_map(
    heatmap_pen: Pen, bar_pen: Pen, *, design: str, chance: float, schedule: str, k: int, seed: int
) -> Readout:
    """Left: the probability of drawing each of eight observations at each step, with the draws of
    one trial as dots and the step sizes above. Right: the bound for replacing each observation.
    Those that are drawn more often get longer bars, above all if they are drawn while the steps are
    large. The bars always average to the uniform bound.
    """
    p = distributions.compute_marginals(design, chance, SAMPLE_SIZE, STEP_COUNT)
    etas = SCHEDULES[schedule](INITIAL_STEP_SIZE, STEP_COUNT)
    bounds = cl.coordinate_bounds(1, etas, p)
    uniform_bound = cl.stability_bound(1, SAMPLE_SIZE, etas)
    example = cl.examples.opposite_slopes(SAMPLE_SIZE, k=k - 1)
    run = cl.simulate_runs(
        example.loss, example.pair, etas, sampler=cl.Weighted(p), trials=1, seed=seed
    )
    bin_edges = np.arange(STEP_COUNT + 1) + 0.5

    heatmap_pen.heatmap(p.T, (0.5, STEP_COUNT + 0.5, 0.5, SAMPLE_SIZE + 0.5), top=1)
    heights = (Y_MAX - STEP_SIZE_BASELINE_Y) * etas / INITIAL_STEP_SIZE
    heatmap_pen.band(
        bin_edges.repeat(2)[1:-1],
        STEP_SIZE_BASELINE_Y,
        STEP_SIZE_BASELINE_Y + heights.repeat(2),
        STEP_SIZE_ROLE,
    )
    heatmap_pen.text([-1, STEP_SIZE_BASELINE_Y + 0.6], r"$\eta_t$", STEP_SIZE_ROLE.but(opacity=1))
    heatmap_pen.dots(-1, k, REPLACED.but(size=12))
    heatmap_pen.lines([-3, STEP_COUNT + 1], [[k - 0.5], [k + 0.5]], REPLACED.but(width=2))
    heatmap_pen.dots(np.arange(1, STEP_COUNT + 1), run.indices[0] + 1, INK)
    bar_pen.xlim(0, round_up_limit(1.2 * bounds.max()))
    bar_pen.lines(np.outer(bounds, [0, 1]), np.arange(1, SAMPLE_SIZE + 1)[:, None], BAR_ROLE)
    bar_pen.line([0, bounds[k - 1]], k, BAR_ROLE.but(color=REPLACED.color, name="replaced"))
    bar_pen.label([bounds[k - 1], k], format_number(bounds[k - 1]), REPLACED, "e")
    bar_pen.vline(uniform_bound, BOUND)
    bar_pen.label_curve("uniform", side="se")
    if np.isin(p[:, k - 1], (0, 1)).all():
        variability_note = (
            "The hits on k are the same in every trial, so Δ is exactly the bound for k."
        )
    else:
        variability_note = "Δ varies from trial to trial, and its expectation is the bound for k."
    if "favour" not in design:
        variability_note += " This sampler favours no index."
    return Readout(
        {
            "bound for this k": bounds[k - 1],
            "Δ in this trial": run.loss_difference(example.z).mean,
            "largest bound": bounds.max(),
            "uniform bound": uniform_bound,
        },
        f"The dots are one trial, on opposite linear losses with no constraint. {variability_note}",
    )
