"""Lesson 6: the step-size budget."""

from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.demos.common import (
    FAINT_CONTEXT,
    LOSSES,
    SCHEDULES,
    STEP_AXIS,
    compute_mean_distance_bounds,
    create_regression_sample,
)
from course_lib.display import (
    Axis,
    Choice,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    Timeline,
    create_linear_values,
    create_log_values,
    demo,
)
from course_lib.display.style import BOUND, CONTEXT, MEASURED, ON_S, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.coupling import iter_coupled_iterates
from course_lib.theory.estimates import Z_95
from course_lib.theory.training import SGD

CLOSED_FORMS = {
    "constant": ("η₀T", cl.constant_steps_bound),
    "η₀/t": ("η₀(1 + log T)", cl.harmonic_steps_bound),
    "η₀/√t": ("η₀(2√T − 1)", cl.inverse_sqrt_steps_bound),
    "η₀/√T": ("η₀√T", cl.horizon_steps_bound),
}
HORIZONS = create_log_values(1, 1000)
BAR_ROLE = MEASURED.but(name="bars")

BUDGET_AREA_TOUR = [
    Stop(
        "Each step is a bar of width 1 and height η_t, so the budget is the [shaded area](bars). "
        "Here η₀ = 1. Compare the four schedules.",
        panels=[0],
        touch="schedule",
    ),
    Stop(
        "The schedule η₀/√$t$ uses the current step $t$, so the [bars](bars) get lower as the run "
        "goes on. Raise $T$. That only adds bars at the end.",
        {"schedule": "η₀/√t", "T": 5},
        panels=[0],
        touch="T",
    ),
    Stop(
        "The schedule η₀/√$T$ looks alike, but uses the total number of steps. Its [bars](bars) are "
        "all equal, and raising $T$ lowers all of them.",
        {"schedule": "η₀/√T", "T": 5},
        panels=[0],
        touch="T",
    ),
    Stop(
        "The new panel follows the [budget](measured) as $T$ grows, on logarithmic axes. With η₀/$t$ "
        "it soon falls far behind the [other schedules](context), but it never stops growing. "
        "From $T$ = 10 to $T$ = 1000, it goes from 2.93 to 7.49.",
        {"T": 10},
        touch="T",
    ),
    Stop(
        "To find a formula, cover the [bars](bars) with a [curve](bound) whose area is known. That "
        "area is at least the budget, and is close to it for every schedule.",
        {"T": 10},
        adds=["bound"],
        panels=[0],
        touch="schedule",
    ),
]


@demo(
    "The budget is an area",
    panels=[
        Panel("The steps", STEP_AXIS, Axis(r"step size $\eta_t$", 0, 1.2)),
        Panel(
            "The budget as $T$ grows",
            Axis("steps $T$", 1, 5000, log=True),
            Axis(r"budget $\Sigma_t\, \eta_t$", 0.07, 1500, log=True),
        ),
    ],
    legend={},
    controls={
        "schedule": Choice("schedule", list(SCHEDULES), "η₀/t"),
        "T": Slider("steps T", HORIZONS, 20),
        "eta0": Slider("scale η₀", create_linear_values(0.1, 1, 0.05), 1.0),
    },
    stops=BUDGET_AREA_TOUR,
)
def budget_area(area_pen: Pen, growth_pen: Pen, *, schedule: str, T: int, eta0: float) -> Readout:
    """Left: one bar of width 1 for each step, so the shaded area is the budget. The area under the
    dotted curve is an upper bound on it. Right: the budget against T on logarithmic axes, where
    linear growth has slope 1, square-root growth has slope one half, and logarithmic growth
    flattens out.
    """
    etas, (formula, compute_bound) = SCHEDULES[schedule](eta0, T), CLOSED_FORMS[schedule]
    budget = etas.sum()
    closed_form = compute_bound(1, 2, eta0, T)  # with L = 1 and n = 2, bound = budget
    area_pen.xlim(0, T)
    area_pen.bars(np.arange(T + 1), etas, BAR_ROLE)
    if T <= 50:  # for larger T, the bars are too narrow to separate
        area_pen.stems(np.arange(1, T + 1), 0, etas, BAR_ROLE.but(width=0.6))
    area_pen.label([T, etas[T // 2]], f"budget {format_number(budget, 3)}", BAR_ROLE, "nw")
    s, exponent = np.geomspace(1, T, 80), {"η₀/t": 1, "η₀/√t": 0.5}.get(schedule, 0)
    area_pen.line(np.r_[0, s], etas[0] / np.r_[1, s] ** exponent, BOUND)
    area_pen.label(
        [0, etas[0]], f"area under the curve: {format_number(closed_form, 3)}", BOUND, "ne"
    )

    for name, create_schedule in SCHEDULES.items():
        budgets = [create_schedule(eta0, horizon).sum() for horizon in HORIZONS]
        role = MEASURED if name == schedule else CONTEXT
        growth_pen.line(HORIZONS, budgets, role)
        label_scale = {"η₀/√t": 1.4, "η₀/√T": 0.85}.get(name, 1)  # separates two overlapping labels
        growth_pen.text(
            [HORIZONS[-1], label_scale * budgets[-1]], name.replace("constant", "η₀"), role, "e"
        )
    growth_pen.line(HORIZONS, [compute_bound(1, 2, eta0, horizon) for horizon in HORIZONS], BOUND)
    growth_pen.dots(T, budget, MEASURED.but(size=9))
    return Readout(
        {
            "budget": budget,
            f"closed form {formula}": closed_form,
            "bound for L = 1, n = 100": cl.stability_bound(1, 100, etas),
        },
        "The closed form is the budget exactly."
        if schedule in ("constant", "η₀/√T")
        else "The closed form is the area under the dotted curve, an upper bound on the budget.",
    )


SCHEDULE_SHAPES = ["even", "early", "late", "one big step"]
BUDGET_SAMPLE_SIZE, BUDGET_STEP_COUNT, BUDGET_TRIAL_COUNT = 20, 40, 1000
STEP_TICKS: dict[float, str] = {t: str(t) for t in range(0, BUDGET_STEP_COUNT + 1, 10)}
# The axis extends beyond the last step, to leave space for labels.
BUDGET_STEP_AXIS = Axis("step $t$", 0, 1.5 * BUDGET_STEP_COUNT, ticks=STEP_TICKS)

ONE_BUDGET_TOUR = [
    Stop(
        "These forty steps have a budget of 20. Change how you spend it. The "
        "[shaded area](bars) changes its shape, but not its size.",
        panels=[0],
        touch="shape",
    ),
    Stop(
        "The [bound](bound) on the mean distance is 2$L$/$n$ times the budget spent so far. It "
        "takes a different route for each schedule, but always ends at the same height.",
        touch="shape",
    ),
    Stop(
        "The [mean distance](measured) itself, here for the hinge loss, stays under the "
        "[bound](bound). Where it ends does depend on the schedule. Compare **even** with "
        "**one big step**.",
        {"shape": "even"},
        adds=["measured"],
        touch="shape",
    ),
    Stop(
        "Press **Play**, and watch the big step. The [bound](bound) charges for all of it. But the "
        "prox stops at the kink of the hinge, so the [mean distance](measured) gains far less.",
        {"shape": "one big step"},
        touch="t",
    ),
    Stop(
        "The linear loss has no kink to stop at. A hit moves the runs the full η_t$L$ in opposite "
        "directions, and shared steps keep their distance. So the [mean distance](measured) "
        "equals the [bound](bound), however you spend the budget.",
        {"shape": "one big step", "loss": "linear"},
        touch="shape",
    ),
]


def _allocate_budget(shape: str, budget: float) -> Array:
    """Return `BUDGET_STEP_COUNT` step sizes of the given `shape` that sum to `budget`."""
    t = np.arange(1, BUDGET_STEP_COUNT + 1)
    weights_by_shape = [
        np.ones(BUDGET_STEP_COUNT),
        0.9**t,
        0.9**-t,
        np.where(t == BUDGET_STEP_COUNT // 2, float(BUDGET_STEP_COUNT), 1.0),
    ]
    weights = weights_by_shape[SCHEDULE_SHAPES.index(shape)]
    return budget * weights / weights.sum()


@lru_cache(maxsize=1)
def _sample_stratified_indices(seed: int) -> Indices:
    """Sample indices of shape (T, 1, trials), with each index equally frequent at every step."""
    ordered_indices = np.tile(
        np.arange(BUDGET_TRIAL_COUNT) % BUDGET_SAMPLE_SIZE, (BUDGET_STEP_COUNT, 1, 1)
    )
    return np.random.default_rng(seed).permuted(ordered_indices, axis=2)


@lru_cache(maxsize=16)
def _simulate_distances(shape: str, budget: float, loss: str, seed: int) -> tuple[Array, Array]:
    """Return D_1, …, D_{T+1} with one column per trial, and the 95% margins of their means.

    The indices are stratified, so the pathwise bounds average exactly to the bound on the mean,
    and no estimate exceeds it.
    """
    etas = _allocate_budget(shape, budget)
    example = cl.examples.two_clouds(BUDGET_SAMPLE_SIZE, loss=LOSSES[loss])
    indices = _sample_stratified_indices(seed)
    iterates = iter_coupled_iterates(SGD(example.loss, etas), example.pair, indices)
    distances = np.array([np.linalg.norm(w - w_prime, axis=1) for w, w_prime in iterates])
    hits = indices[:, 0] == example.pair.k
    pathwise_bounds = cl.distance_bounds(1, etas, hits.T).T
    # Use the pathwise bounds as a control variate: their mean is constant, so the component
    # proportional to them adds no sampling error.
    mean_ratios = distances[1:].mean(axis=1) / pathwise_bounds[1:].mean(axis=1)
    residual_std = (distances[1:] - mean_ratios[:, None] * pathwise_bounds[1:]).std(axis=1)
    # The trials may miss a rare event entirely, so the margin covers at least three hits
    # that add no distance (the rule of three).
    minimum_margins = (
        0 if loss == "linear" else 3 * 2 * np.maximum.accumulate(etas) / BUDGET_TRIAL_COUNT
    )
    margins = np.maximum(Z_95 * residual_std / np.sqrt(BUDGET_TRIAL_COUNT), minimum_margins)
    return distances, np.r_[0, margins]


@demo(
    "One budget, spent in different ways",
    panels=[
        Panel("The steps", BUDGET_STEP_AXIS, Axis(r"step size $\eta_t$")),
        Panel(
            "The mean distance",
            BUDGET_STEP_AXIS,
            Axis(r"mean of $D_t$"),
        ),
    ],
    legend={},
    controls={
        "t": Timeline("step t", BUDGET_STEP_COUNT),
        "shape": Choice("spend it", SCHEDULE_SHAPES, "early"),
        "budget": Slider("budget", create_linear_values(1, 30, 1), 20.0),
        "loss": Choice("loss", ["absolute", "hinge", "logistic", "linear"], "hinge"),
    },
    folded=["budget"],
    stops=ONE_BUDGET_TOUR,
)
def one_budget(
    area_pen: Pen, mean_pen: Pen, *, t: int, shape: str, budget: float, loss: str, seed: int
) -> Readout:
    """Left: forty steps whose total area is fixed. Right: the mean distance between the runs, in
    the band of its 95% interval, and its bound. The bound takes a different route for each schedule
    but ends at the same height. The measured distance need not.
    """
    etas, times = _allocate_budget(shape, budget), np.arange(1, t + 2)
    mean_bounds = compute_mean_distance_bounds(etas, BUDGET_SAMPLE_SIZE)
    distances, margins = (
        values[: t + 1] for values in _simulate_distances(shape, budget, loss, seed)
    )
    means = distances.mean(axis=1)
    # The expectation lies in [0, bound], so clip the interval to that range.
    low, high = np.clip([means - margins, means + margins], 0, mean_bounds[: t + 1])

    area_pen.ylim(0, 0.55 * budget)  # independent of `shape`, so that areas are comparable
    area_pen.bars(np.arange(t + 1), etas[:t], BAR_ROLE)
    area_pen.line(
        np.arange(t, BUDGET_STEP_COUNT + 1).repeat(2),
        np.r_[0, etas[t:].repeat(2), 0],
        FAINT_CONTEXT,
    )
    area_pen.label(
        [BUDGET_STEP_COUNT, area_pen.y.high],
        f"spent {format_number(etas[:t].sum(), 3)}",
        BAR_ROLE,
        "sw",
    )
    mean_pen.ylim(-0.03 * mean_bounds[-1], 1.2 * mean_bounds[-1])
    mean_pen.line(times, means, MEASURED)
    mean_pen.band(times, low, high, MEASURED)
    mean_pen.line(np.arange(1, BUDGET_STEP_COUNT + 2), mean_bounds, BOUND)
    mean_pen.dots(t + 1, means[t], MEASURED.but(size=8))
    mean_pen.label(
        [t + 1, mean_bounds[t]], f"bound {format_number(mean_bounds[t], 3)}", BOUND, "ne"
    )
    mean_pen.label([t + 1, means[t]], f"mean {format_number(means[t], 3)}", MEASURED, "se")
    estimate = cl.Estimate(means[t], low[t], high[t], distances[t])
    return Readout(
        {"mean distance [95% interval]": estimate, "its bound": mean_bounds[t]},
        "With linear losses and no constraint, every run attains its pathwise bound. So the "
        "mean equals the bound, with no sampling error."
        if loss == "linear"
        else f"Estimated from {BUDGET_TRIAL_COUNT} trials. The prox may stop short, and shared "
        "steps may pull the runs together. The bound counts on neither.",
    )


FIT_STEP_SIZES = create_log_values(0.001, 5.0)
REGRESSION_SAMPLE = create_regression_sample(30)
FIT_STEP_COUNT = 60
FIT_TRIAL_COUNT = 100

STABLE_OR_GOOD_TOUR = [
    Stop(
        "Each of twelve runs fits a [line](run) to these [points](context) in 60 steps, starting "
        "flat at 0. With a tiny step, the lines hardly leave their start. So replacing a point "
        "cannot change them much, but they fit badly.",
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Raise η. The [lines](run) first reach the data. Then they scatter, as each is dragged "
        "towards the last few points that it drew.",
        {"eta": 0.02},
        panels=[0],
        touch="eta",
    ),
    Stop(
        "The new panel measures the fit by the [empirical risk](rival), which is the mean vertical "
        "distance from a line to the points. It is least for a step that is neither tiny nor huge.",
        {"eta": 0.07},
        touch="eta",
    ),
    Stop(
        "The [stability bound](bound) is proportional to η, and bends only because this axis is "
        "logarithmic. So it always prefers the smallest step. At the step with the least "
        "[empirical risk](rival), the bound is larger than that risk itself.",
        {"eta": 0.07},
        adds=["bound"],
        touch="eta",
    ),
]


@lru_cache(maxsize=2)
def _train_at_each_step_size(seed: int) -> tuple[Array, Array]:
    """Return the final iterates, shape (step sizes, trials, d), and the mean risk per step size."""
    loss, etas = cl.Absolute(), np.array(FIT_STEP_SIZES)[:, None]
    w = np.zeros((len(FIT_STEP_SIZES), FIT_TRIAL_COUNT, REGRESSION_SAMPLE.d))
    features, targets = REGRESSION_SAMPLE.features, REGRESSION_SAMPLE.targets
    indices = cl.WithReplacement().draw(REGRESSION_SAMPLE.n, FIT_STEP_COUNT, FIT_TRIAL_COUNT, seed)
    for i in indices.T:
        # A step of size η on |⟨a, w⟩ − y| is a step of size 1 on |⟨ηa, w⟩ − ηy|.
        w = cl.prox_step(loss, (etas[..., None] * features[i], etas * targets[i]), w, 1)
    return w, loss.table(w, REGRESSION_SAMPLE).mean(axis=(1, 2))


@demo(
    "Stable is not the same as good",
    panels=[
        Panel(
            "Fitted lines in 12 trials",
            Axis("input", -1.1, 1.1),
            Axis("target", -1.5, 2.5),
            backdrop=lambda pen: pen.dots(
                REGRESSION_SAMPLE.features[:, 1], REGRESSION_SAMPLE.targets, CONTEXT.but(size=6)
            ),
        ),
        Panel(
            "Fit and guarantee",
            Axis(r"step size $\eta$", 0.0008, 6, log=True),
            Axis("loss", -0.15, 1.3),
        ),
    ],
    legend={},
    controls={"eta": Slider("step size η", FIT_STEP_SIZES, 0.002)},
    stops=STABLE_OR_GOOD_TOUR,
)
def stable_or_good(fit_pen: Pen, curve_pen: Pen, *, eta: float, seed: int) -> Readout:
    """Left: lines fitted to 30 points in 60 steps. Tiny steps leave them flat at zero, and huge
    steps scatter them. Right: the stability bound only rises with the step size, while the
    empirical risk first falls and then rises.
    """
    (models, risks), x_limits = _train_at_each_step_size(seed), np.array([-1.1, 1.1])
    L = cl.Absolute().lipschitz(REGRESSION_SAMPLE)
    bounds = [
        cl.constant_steps_bound(L, REGRESSION_SAMPLE.n, step_size, FIT_STEP_COUNT)
        for step_size in FIT_STEP_SIZES
    ]
    eta_index = FIT_STEP_SIZES.index(eta)
    fit_pen.lines(
        x_limits,
        models[eta_index, :12, :1] + models[eta_index, :12, 1:] * x_limits,
        ON_S.but(width=1.2, opacity=0.7),
    )
    curve_pen.vline(eta, FAINT_CONTEXT)
    curve_pen.line(FIT_STEP_SIZES, risks, RIVAL)
    curve_pen.dots(eta, risks[eta_index], RIVAL.but(size=10))
    curve_pen.label(
        [eta, risks[eta_index]], f"empirical risk {format_number(risks[eta_index], 3)}", RIVAL, "ne"
    )
    curve_pen.line(FIT_STEP_SIZES, bounds, BOUND)
    if bounds[eta_index] < curve_pen.y.high:
        curve_pen.dots(eta, bounds[eta_index], BOUND)
        curve_pen.label(
            [eta, bounds[eta_index]], f"bound {format_number(bounds[eta_index], 3)}", BOUND, "se"
        )
    else:
        curve_pen.label_curve(
            f"bound {format_number(bounds[eta_index], 3)}, off the scale", side="sw"
        )
    return Readout(
        {
            "stability bound": bounds[eta_index],
            "mean empirical risk": risks[eta_index],
            "step with the least risk": FIT_STEP_SIZES[int(risks.argmin())],
        },
        "The bound always prefers the smallest step. It cannot tell you which step fits best.",
    )
