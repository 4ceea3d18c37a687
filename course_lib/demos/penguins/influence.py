"""Leave-one-out influence of each penguin, and the sampling error of its ranking."""

import numpy as np

import course_lib as cl
from course_lib.demos.penguins.studies import ETA, STUDIED_LOSSES, get_study_summary
from course_lib.demos.penguins.tasks import (
    SEX_LEGEND,
    SEX_PANEL,
    SEX_POINTS,
    SEX_TASK,
    describe_penguin,
)
from course_lib.display import Axis, Choice, Handle, Panel, Pen, Readout, Slider, Stop, demo
from course_lib.display.style import CONTEXT, INK, MEASURED, ON_S, REPLACED, RIVAL

RANK_COUNT = 60
# Rank r is plotted at x = √r, which spreads out the top ranks.
RANK_AXIS = Axis(
    "rank in the first measurement",
    0.6,
    8.1,
    ticks={r**0.5: str(r) for r in (1, 5, 12, 24, 40, 60)},
)
SELECTED_ROLE = RIVAL.but(marker="o", hollow=True, size=11, dashes="-", width=1.4, name="ringed")
FIRST_MEASUREMENT_ROLE = CONTEXT.but(width=2.2, name="first")
HEAVIEST_ROLE = INK.but(marker="P", size=10, name="heaviest")
THRESHOLD_ROLE = MEASURED.but(dashes="--", width=1.2, name="to beat")

WHO_MATTERS_TOUR = [
    Stop(
        "We leave out each penguin in turn, measure its influence, and sort the 60 largest into "
        "this [curve](first). A few penguins stand out, and then it falls only slowly. Drag the "
        "[vertical line](ringed) to choose the leaders.",
        panels=[1],
        touch="the last rank to ring",
    ),
    Stop(
        "Most [leaders](ringed) are birds that the [model](run) gets wrong, or nearly wrong, where "
        "the loss is steep. The [heaviest penguin](heaviest) sets $L$, yet he is classified so safely "
        "that he hardly moves the model. Drag the line to 60, and he is still not a leader.",
        touch="the last rank to ring",
    ),
    Stop(
        "How much of that order is noise? Here the first 24 are [measured again](measured), on "
        "independent index sequences and with four times as many trials. Most fall below the "
        "[first measurement](first), and most of their intervals overlap.",
        adds=["measured"],
        drops=["ringed"],
        panels=[1],
    ),
    Stop(
        "Any of the first 12 earns a [star](replaced) only if its whole interval clears the "
        "[best of the next 12](to beat), with room to spare. Only penguin 109 does with both losses: "
        "she is the female whom we replaced at the start. We may say what kind of penguin matters, but "
        "not which comes seventh.",
        adds=["replaced", "to beat"],
        drops=["heaviest"],
        touch="loss",
    ),
]


@demo(
    "Which penguins matter most",
    panels=[
        SEX_PANEL,
        Panel("The largest influences", RANK_AXIS, Axis("influence", 0, 0.1), width=1.2),
    ],
    legend=SEX_LEGEND,
    controls={
        "top": Slider("penguins to ring", range(1, RANK_COUNT + 1), 20),
        "loss": Choice("loss", STUDIED_LOSSES, "logistic"),
    },
    handles=[Handle("the last rank to ring", ("top",), at=lambda top: (top**0.5, 0.085), panel=1)],
    ahead=[{"loss": "hinge"}],
    headline=["top influence [95% interval]", "median influence", "bound"],
    stops=WHO_MATTERS_TOUR,
)
def who_matters(data_pen: Pen, rank_pen: Pen, *, top: int, loss: str) -> Readout:
    """Left: rings mark the penguins that rank highest in a first, noisy measurement, and stars those
    that a second measurement confirms. Right: the first measurement in descending order, and the
    leaders measured again, with 95% intervals. Where intervals overlap, the order is not settled.
    """
    result, heaviest = get_study_summary(loss), SEX_POINTS[SEX_POINTS[:, 0].argmax()]
    data_pen.boundary(result.model[1:], -result.model[0], ON_S.but(width=1.6))
    data_pen.label_curve("model", along=0.95)
    data_pen.points(SEX_POINTS[result.rows[:top]], SELECTED_ROLE)
    data_pen.points(heaviest, HEAVIEST_ROLE)
    data_pen.label(heaviest, "heaviest", HEAVIEST_ROLE, "s")

    rank_pen.vline(top**0.5, SELECTED_ROLE)
    rank_pen.line(
        np.sqrt(np.arange(1, RANK_COUNT + 1)), result.effects[:RANK_COUNT], FIRST_MEASUREMENT_ROLE
    )
    rank_pen.label_curve("first measurement", side="sw")
    means, lows, highs = np.transpose(result.confirmed)
    x = np.sqrt(np.arange(1, len(means) + 1))
    rank_pen.dots(x, means, MEASURED.but(size=5))
    rank_pen.stems(x, lows, highs, MEASURED.but(width=1.2))
    rank_pen.label([x[0], highs[0]], "measured again", MEASURED, "ne")
    rank_pen.hline(max(means[len(means) // 2 :]), THRESHOLD_ROLE)
    rank_pen.label_curve(f"best of the next {len(means) // 2}")
    for row, rank_x, mean in zip(result.rows, x, means, strict=False):
        if row in result.top:
            for pen, position in (data_pen, SEX_POINTS[row]), (rank_pen, [rank_x, mean]):
                pen.points(position, REPLACED)
                pen.label(position, str(row + 1), REPLACED)

    last_row = result.rows[top - 1]
    rank_note = (
        "The second measurement confirms it."
        if last_row in result.top
        else "That rank may well be noise."
    )
    return Readout(
        {
            "top influence [95% interval]": cl.Estimate(means[0], lows[0], highs[0], np.empty(0)),
            "median influence": float(np.median(result.effects)),
            "bound": result.bound,
            "confirmed penguins": ", ".join(str(row + 1) for row in result.top) or "none",
        },
        f"Rank {top} is penguin {last_row + 1}: {describe_penguin(SEX_TASK, last_row)}. {rank_note} "
        f"T = n = {SEX_TASK.sample.n} and η = {ETA}.",
    )
