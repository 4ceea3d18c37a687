"""Replace-one stability on the penguins: the slack in each inequality of the proof."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

import course_lib as cl
from course_lib.data import Task
from course_lib.demos.common import (
    LOSSES,
    SAMPLERS,
    SCHEDULES,
    STEP_AXIS,
    UPDATES,
    compute_skewed_weights,
    create_step_size_slider,
)
from course_lib.demos.penguins.tasks import (
    MASS_PANEL,
    MASS_POINTS,
    MASS_TASK,
    SEX_LEGEND,
    SEX_PANEL,
    SEX_POINTS,
    SEX_TASK,
    describe_penguin,
)
from course_lib.display import (
    Axis,
    Choice,
    Demo,
    Handle,
    Panel,
    Pen,
    Readout,
    Slider,
    Stop,
    create_log_values,
    demo,
)
from course_lib.display.style import BOUND, CONTEXT, MEASURED, ON_S, ON_S_PRIME, REPLACED, RIVAL
from course_lib.display.text import format_number
from course_lib.theory.arrays import Array
from course_lib.theory.experiments.guarantees import Guarantee

OLD_ROLE = REPLACED.but(hollow=True, size=17, name="old")
NEW_ROLE = REPLACED.but(size=17, name="new")
BAR_ROLES = {  # one for each term in the proof's chain of inequalities, largest first
    "bound": BOUND.but(width=1.6),
    "hits": RIVAL.but(dashes="-", width=1.6, name="hits"),
    "kept": MEASURED.but(width=1.6, name="kept"),
    "loss": MEASURED.but(width=1.6, name="loss"),
}
INEQUALITY_PANEL = Panel(
    "From the bound to the measurement", Axis("in units of loss"), Axis("", -4, 0, ticks={})
)
WEIGHTED_SAMPLER = "this penguin 10× as often"


@dataclass(frozen=True, eq=False)
class ReplacementConfig:
    """A task and the initial replacement of its demo. `old_row` and `new_row` are one-based."""

    task: Task
    points: Array
    panel: Panel
    losses: list[str]
    old_row: int
    new_row: int
    trials: int


SEX_CONFIG = ReplacementConfig(
    SEX_TASK, SEX_POINTS, SEX_PANEL, ["logistic", "hinge"], old_row=109, new_row=15, trials=100
)
# The regression needs more trials, because few of them end at a nonzero distance.
MASS_CONFIG = ReplacementConfig(
    MASS_TASK,
    MASS_POINTS,
    MASS_PANEL,
    ["absolute", "Huber", "pinball"],
    old_row=169,
    new_row=190,
    trials=300,
)


@dataclass(frozen=True)
class Measurement:
    """The statistics of the coupled runs that the demo plots."""

    guarantee: Guarantee
    L: float
    hit_term: float  # L times the mean distance added by hits
    final_distance_term: float  # L times the mean final distance
    difference: cl.Estimate
    w: Array  # w and w_prime come from the trial with the largest final distance
    w_prime: Array


# The loop over n steps dominates the cost, so fewer trials would save little. The cache avoids
# rerunning it when the tour advances or a control returns to an earlier value.
@lru_cache(maxsize=256)
def _measure_replacement(
    config: ReplacementConfig,
    k: int,
    other: int,
    eta0: float,
    loss: str,
    sampler: str,
    schedule: str,
    update: str,
    seed: int,
) -> Measurement:
    """Simulate coupled runs with row `k` replaced by row `other`. Both are one-based."""
    S = config.task.sample
    runs = cl.simulate_runs(
        LOSSES[loss],
        S.neighbors(k - 1, S[other - 1]),
        SCHEDULES[schedule](eta0, S.n),
        sampler=SAMPLERS.get(sampler)
        or cl.Weighted(compute_skewed_weights(S.n, k - 1, 10 / (S.n + 9))),
        update=UPDATES[update],
        trials=config.trials,
        seed=seed,
    )
    L, D, hits = LOSSES[loss].lipschitz(S), runs.distances, runs.hits
    hit_increments = np.maximum(D[:, 1:][hits] - D[:, :-1][hits], 0)
    farthest_trial = D[:, -1].argmax()
    return Measurement(
        guarantee=runs.guarantee(),
        L=L,
        hit_term=L * hit_increments.sum() / config.trials,
        final_distance_term=L * D[:, -1].mean(),
        difference=runs.loss_difference(S[k - 1]),
        w=runs.w[farthest_trial],
        w_prime=runs.w_prime[farthest_trial],
    )


def _draw_inequality_bars(pen: Pen, lengths: list[float]) -> None:
    """Draw one labeled bar for each of `lengths`, with its ratio to the preceding bar."""
    pen.xlim(0, 1.02 * max(lengths))
    for row, ((name, role), length) in enumerate(zip(BAR_ROLES.items(), lengths, strict=True)):
        top, bottom = -row - 0.5, -row - 0.88
        x, y = [0, length, length, 0], [bottom, bottom, top, top]
        pen.region(x, y, role)
        pen.line(x, y, role)
        pen.text([0, top + 0.23], f"{name} {format_number(length, 3)}", role, "e")
        if row and lengths[row - 1] > 1e-12:
            ratio_text = f"{length / lengths[row - 1]:,.0%} of the bar above"
            pen.text([pen.x.high, top + 0.23], ratio_text, CONTEXT.but(name="share"), "w")


def _explain_bar_order(bound: float, hit_term: float, final_distance_term: float) -> str:
    """Return a sentence on why the bars do not decrease, or "" if they do."""
    if final_distance_term > hit_term * (1 + 1e-3) + 1e-12:
        return " Explicit shared steps have pushed the runs apart, so more is kept than the hits added."
    if hit_term > bound:
        return (
            " These trials drew k more often than average, so their hits add more than the bound."
        )
    return ""


def _build_replacement_demo(title: str, config: ReplacementConfig, stops: list[Stop]) -> Demo:
    task, S, points = config.task, config.task.sample, config.points
    row_numbers = range(1, S.n + 1)

    @demo(
        title,
        panels=[config.panel, INEQUALITY_PANEL],
        legend=SEX_LEGEND if task is SEX_TASK else {},
        controls={
            "k": Slider("penguin k", row_numbers, config.old_row),
            "other": Slider("new penguin", row_numbers, config.new_row),
            "eta0": Slider("step size η₀", create_log_values(0.005, 1.0), 0.1),
            "loss": Choice("loss", config.losses, config.losses[0]),
            "sampler": Choice("sampler", [*SAMPLERS, WEIGHTED_SAMPLER], "with replacement"),
            "schedule": Choice("schedule", list(SCHEDULES), "constant"),
            "update": Choice("update", list(UPDATES), "proximal"),
        },
        handles=[
            Handle("the old penguin", ("k",), at=lambda k: points[k - 1].T, picks=True),
            Handle("the new penguin", ("other",), at=lambda other: points[other - 1].T),
        ],
        folded=("loss", "sampler", "schedule", "update"),
        headline=["L", "mean of Δ [95% interval]", "bound / mean"],
        stops=stops,
    )
    def replace_a_penguin(
        data_pen: Pen,
        bars_pen: Pen,
        *,
        k: int,
        other: int,
        eta0: float,
        loss: str,
        sampler: str,
        schedule: str,
        update: str,
        seed: int,
    ) -> Readout:
        """Left: the penguins, and the two models from the trial in which they differ most. Click a
        penguin to replace it. Right: the bound, and three means over the trials: L times the
        distance that hits add, L times the distance kept at the end, and the loss difference at the
        old penguin.
        """
        measurement = _measure_replacement(
            config, k, other, eta0, loss, sampler, schedule, update, seed
        )
        bound, source = measurement.guarantee
        L, difference = measurement.L, measurement.difference

        models = (
            ("on $S$", measurement.w, ON_S, "nw"),
            ("on $S'$", measurement.w_prime, ON_S_PRIME, "sw" if task is SEX_TASK else "se"),
        )
        for name, w, role, side in models:
            data_pen.boundary(w[1:] if task is SEX_TASK else [w[1], -1], -w[0], role)
            data_pen.label_curve(name, along=0.98 if role is ON_S else 0.88, side=side)
        new_label = f"new, {task.records[other - 1]['sex']}" if task is SEX_TASK else "new"
        for name, row_number, role in ("old", k, OLD_ROLE), (new_label, other, NEW_ROLE):
            data_pen.points(points[row_number - 1], role)
            data_pen.label(points[row_number - 1], name, role)
        _draw_inequality_bars(
            bars_pen,
            [bound, measurement.hit_term, measurement.final_distance_term, difference.mean],
        )

        new_description = "the same bird" if other == k else describe_penguin(task, other - 1)
        order_note = _explain_bar_order(
            bound, measurement.hit_term, measurement.final_distance_term
        )
        ratio = f"{bound / difference.mean:,.0f}" if difference.mean > 1e-12 else "∞"
        return Readout(
            {"L": L, "mean of Δ [95% interval]": difference, "bound": bound, "bound / mean": ratio},
            f"Old: {describe_penguin(task, k - 1)}. New: {new_description}. "
            f"T = n = {S.n}, and the bound comes from {source}.{order_note}",
        )

    return replace_a_penguin


CLASSIFY_TOUR = [
    Stop(
        "Each mark is one penguin. With the logistic loss, SGD learns a [line](run) that puts "
        "most [males](positive) on one side and most [females](negative) on the other. Press "
        "**Draw again** to train on another index sequence.",
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "The [old penguin](old) is a female far on the male side, and a [coupled run](twin) "
        "trains with a [new penguin](new) in her place. You see the one trial in 100 that parts "
        "the two models most. Drag the new star from bird to bird: for most of them, the second "
        "model hardly changes.",
        adds=["old", "new", "twin"],
        panels=[0],
        touch="the new penguin",
    ),
    Stop(
        "Now test both models on the [old penguin](old). The lower bar is the mean difference Δ in "
        "their [loss](loss), and the upper one is the theorem's [bound](bound) on it. Change the "
        "step size, and the bound stays far above the measurement.",
        adds=["bound", "loss"],
        touch="eta0",
    ),
    Stop(
        "We chose her because the model gets her badly wrong. Click any other bird to make it the "
        "[old penguin](old). The [bound](bound) is the same for all, but for most of them the "
        "difference in [loss](loss) is far smaller still.",
        touch="the old penguin",
        numbers=["bound / mean"],
    ),
    Stop(
        "The proof passes through two more quantities: the distance that the [hits](hits) add, and "
        "the part of it that is [kept](kept) to the end, each times $L$. Every bar is well short of "
        "the one above it, so no single line of the proof is to blame.",
        adds=["hits", "kept", "share"],
        panels=[1],
    ),
]
classify = _build_replacement_demo("Replace a penguin: sex", SEX_CONFIG, CLASSIFY_TOUR)

REGRESS_TOUR = [
    Stop(
        "Here the [model](run) predicts a penguin's mass, with the absolute loss. The "
        "[coupled run](twin) has a [new penguin](new) in place of the [heaviest](old), and again "
        "you see the trial that parts them most. Drag the new penguin up beside the old one, and "
        "the two lines close.",
        panels=[0],
        touch="the new penguin",
    ),
    Stop(
        "This time the [hits](hits) add about half of what the [bound](bound) allows. But shared "
        "steps then contract the distance, and little is [kept](kept). Press **Draw again** for "
        "fresh trials: the great drop stays in the same place.",
        panels=[1],
        touch="Draw again",
        numbers=["mean of Δ [95% interval]", "bound / mean"],
    ),
    Stop(
        "Choose another schedule. Each of the others spends a smaller budget, and the "
        "[bound](bound) falls in proportion, so read the numbers as well as the bars. Smaller "
        "steps also contract less, and a larger fraction is [kept](kept).",
        panels=[1],
        touch="schedule",
    ),
    Stop(
        "Now change the sampler. Reshuffling leaves the [bound](bound) alone. Nonuniform sampling "
        "that favours the old penguin brings almost ten times as many [hits](hits), and the "
        "coordinate-specific bound, which takes the theorem's place, grows by the same factor.",
        panels=[1],
        touch="sampler",
    ),
]
regress = _build_replacement_demo("Replace a penguin: mass", MASS_CONFIG, REGRESS_TOUR)

REPAIR_TOUR = [
    Stop(
        "This is the [distance](measured) between the two regression models, in a trial chosen "
        "for its many hits. It jumps at a [hit](replaced), and then shared steps contract it, by "
        "moving both models towards the same line. Press **Draw again** for another trial.",
        touch="Draw again",
    ),
    Stop(
        "Without contraction, the jumps would pile up to [this height](hits). The proof allows "
        "for all of it, but only the last value of the [distance](measured) is kept. Make the "
        "steps smaller, and the contraction is slower.",
        adds=["hits"],
        touch="eta",
    ),
    Stop(
        "Why does the theorem not count on this contraction? Choose the linear loss, on which a "
        "shared step moves both models by the same vector. The [distance](measured) then keeps "
        "all that the [hits add](hits), and the theorem must cover that loss too.",
        touch="loss",
    ),
]


@demo(
    "Shared steps contract the distance",
    panels=[Panel("One trial of the regression", STEP_AXIS, Axis("distance"))],
    legend={},
    controls={
        "eta": create_step_size_slider(0.1, low=0.005, high=1.0),
        "loss": Choice("loss", ["absolute", "Huber", "linear"], "absolute"),
    },
    stops=REPAIR_TOUR,
)
def repair(pen: Pen, *, eta: float, loss: str, seed: int) -> Readout:
    """The distance between the two regression models in one trial, under the running total of what
    its hits add. With the absolute and Huber losses the distance falls back after each hit. With
    the linear loss it never does.
    """
    S = MASS_TASK.sample
    pair = S.neighbors(MASS_CONFIG.old_row - 1, S[MASS_CONFIG.new_row - 1])
    runs = cl.simulate_runs(LOSSES[loss], pair, cl.constant_steps(eta, S.n), trials=20, seed=seed)
    trial = runs.hits.sum(axis=1).argmax()
    t, D = np.arange(1, S.n + 2), runs.distances[trial]
    cumulative_increments = np.r_[0, np.cumsum(np.maximum(np.diff(D), 0) * runs.hits[trial])]
    (hit_steps,) = runs.hits[trial].nonzero()

    y_max = 1.2 * cumulative_increments[-1]
    pen.xlim(-5, S.n + 6)
    pen.ylim(-0.16 * y_max, y_max)
    pen.line(t, D, MEASURED)
    pen.label([t[-1], D[-1]], f"kept {format_number(round(D[-1], 4), 3)}", MEASURED, "sw")
    pen.line(t, cumulative_increments, RIVAL.but(name="hits"))
    pen.label_curve(f"added by hits {format_number(round(cumulative_increments[-1], 4), 3)}")
    pen.dots(t[hit_steps], D[hit_steps], REPLACED)
    return Readout(
        {"hits": len(hit_steps), "fraction kept": f"{D[-1] / cumulative_increments[-1]:.0%}"},
        f"Of {len(runs.w)} trials, this one has the most hits.",
    )
