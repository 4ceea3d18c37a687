"""Controls, panels and drawing functions that several lessons share."""

from collections.abc import Callable

import numpy as np

import course_lib as cl
from course_lib.display import Axis, Panel, Pen, Slider, create_log_values
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, CONTEXT, MEASURED, NEGATIVE, POSITIVE, REPLACED
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.updates import Update

LOSSES: dict[str, cl.Loss] = {
    "hinge": cl.Hinge(),
    "logistic": cl.Logistic(),
    "absolute": cl.Absolute(),
    "Huber": cl.Huber(1.0),
    "pinball": cl.Pinball(0.8),
    "linear": cl.Linear(),
}
SAMPLERS: dict[str, cl.Sampler] = {
    "with replacement": cl.WithReplacement(),
    "reshuffling": cl.Reshuffling(),
}
SCHEDULES: dict[str, Callable[[float, int], Array]] = {
    "constant": cl.constant_steps,
    "η₀/t": cl.harmonic_steps,
    "η₀/√t": cl.inverse_sqrt_steps,
    "η₀/√T": cl.horizon_steps,
}
UPDATES: dict[str, Update] = {"proximal": cl.prox_step, "explicit": cl.subgradient_step}

FAINT_CONTEXT = CONTEXT.but(opacity=0.55, width=1.0)
UNLABELED_AXIS = Axis("", ticks={})  # no label or ticks; `pen.fit_limits` sets the limits
STEP_AXIS = Axis("step $t$", whole=True)


def create_step_size_slider(default: float, low: float = 0.01, high: float = 2.0) -> Slider:
    """Create a slider for η, with roughly logarithmic spacing from `low` to `high`."""
    return Slider("step size η", create_log_values(low, high), default)


def create_plane_panel(
    title: str,
    x: tuple[float, float],
    y: tuple[float, float],
    width: float = 1.0,
    backdrop: Callable[[Pen], None] | None = None,
) -> Panel:
    """Create a panel with limits `x` and `y`, an equal aspect ratio and no ticks."""
    x_axis, y_axis = Axis("", *x, ticks={}), Axis("", *y, ticks={})
    return Panel(title, x_axis, y_axis, width, to_scale=True, backdrop=backdrop)


def compute_unit_vector(degrees: float | Array) -> Array:
    """Return the unit vector at angle `degrees`, or one row per angle for an array."""
    return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=-1)


def compute_skewed_weights(n: int, k: int, probability: float) -> Array:
    """Return `n` sampling weights: `probability` for index `k`, and equal weights for the rest."""
    return np.where(np.arange(n) == k, probability, (1 - probability) / (n - 1))


def compute_mean_distance_bounds(etas: Array, n: int) -> Array:
    """Return the bounds on E D_1, …, E D_{T+1} for L = 1 and a hit probability of 1/n per step."""
    return cl.distance_bounds(1, etas, np.ones_like(etas)) / n


def create_regression_sample(n: int) -> cl.Sample:
    """Create `n` noisy observations of a linear function, with features (1, input).

    The sample for a smaller `n` is a prefix of the sample for a larger one.
    """
    inputs = 2 * ((0.9 + 0.618034 * np.arange(n)) % 1) - 1
    noise = 0.3 * np.random.default_rng(5).normal(size=n)
    noise[0] = -1.2  # put observation 0, which lesson 1 replaces, clearly below the line
    return cl.Sample(np.column_stack([np.ones(n), inputs]), 0.6 + 0.9 * inputs + noise)


def draw_classes(pen: Pen, points: Array, labels: Array, **style: float) -> None:
    """Plot `points` in the role of their label's sign, with `style` overriding both roles."""
    pen.points(points[labels > 0], POSITIVE.but(**style))
    pen.points(points[labels < 0], NEGATIVE.but(**style))


def draw_pathwise_bound(
    pen: Pen,
    runs: cl.Runs,
    L: float,
    last_step: int | None = None,
    top_margin: float = 0,
    labels: tuple[str, str] | None = None,
) -> Array:
    """Plot the first trial's D_t and its pathwise bound through `last_step` (default: T).

    `top_margin` is the space above the bound, as a fraction of its final value. `labels` holds
    the text for the distance and for the bound; each is followed by its last plotted value.
    Return the bounds on D_1, …, D_{T+1}.
    """
    hits = runs.hits[0]
    bounds = cl.distance_bounds(L, runs.etas, hits)
    step_count = len(hits) if last_step is None else last_step
    t, D = np.arange(1, step_count + 2), runs.distances[0, : step_count + 1]
    pen.xlim(0.3, len(hits) + 1.7)
    y_max = round_up_limit((1 + top_margin) * bounds[-1])
    pen.ylim(-0.05 * y_max, y_max)
    pen.line(t, D, MEASURED)
    pen.line(t, bounds[: step_count + 1], BOUND)
    pen.dots(t[:-1][hits[:step_count]], D[:-1][hits[:step_count]], REPLACED)
    if labels:
        distance_label, bound_label = labels
        pen.label(
            [t[-1], bounds[step_count]],
            f"{bound_label} {format_number(bounds[step_count])}",
            BOUND,
            "nw",
        )
        pen.label([t[-1], D[-1]], f"{distance_label} {format_number(D[-1])}", MEASURED, "nw")
    return bounds


def draw_histogram(pen: Pen, values: Array, low: float, high: float, bin_count: int = 30) -> float:
    """Plot the relative frequencies of `values`, and return the largest.

    There are `bin_count` + 1 bins, with centres from `low` to `high`.
    """
    half_bin_width = (high - low) / (2 * bin_count)
    counts, edges = np.histogram(
        values, bin_count + 1, (low - half_bin_width, high + half_bin_width)
    )
    pen.bars(edges, counts / len(values), CONTEXT)
    return counts.max() / len(values)


def draw_estimates(pen: Pen, x: Array, estimates: list[cl.Estimate]) -> None:
    """Plot the means of `estimates` against `x`, with their confidence intervals as a band."""
    lows = [estimate.low for estimate in estimates]
    highs = [estimate.high for estimate in estimates]
    pen.band(x, lows, highs, MEASURED)
    pen.line(x, [estimate.mean for estimate in estimates], MEASURED)
