"""The wedge example, on which explicit SGD violates the theorem's bound."""

from course_lib.demos.common import UNLABELED_AXIS
from course_lib.demos.pitfalls import wedge_plots, wedge_trajectories
from course_lib.display import Axis, Panel, Pen, Readout, Slider, Stop, Timeline, demo
from course_lib.display.style import MEASURED, RIVAL
from course_lib.display.text import format_number

STEP_NOTES = {  # keyed by (the step is a hit, the explicit run moves)
    (True, True): "A hit throws the explicit run out of the wedge.",
    (True, False): "Another hit, but the replaced loss is now zero, so the explicit run stays.",
    (False, True): "A shared step: the explicit run crosses the wedge, and gains 1/m.",
    (False, False): "A shared step on a loss that is zero here, so the explicit run stays.",
}

WEDGE_TOUR = [
    Stop(
        "Every shared loss is zero inside the [wedge](context). Above it, half of them give a "
        "[step](shared) down, and below it the other half give a step up, both a little to the "
        "right. On $S'$ every loss is zero at the start, so [that run](twin) never moves.",
        {"show_shared_steps": True},
        panels=[0],
    ),
    Stop(
        "On $S$, one [hit](replaced) throws the [explicit run](rival) out of the wedge. Near its tip, "
        "the wedge is much narrower than a step is long. Press **Next** a few times to see the run "
        "overshoot.",
        {"t": 1},
        adds=["replaced", "rival"],
        panels=[0],
        touch="Next",
        note=True,
    ),
    Stop(
        "Each crossing carries the [run](rival) a little farther from the [run on $S'$](twin), "
        "until the wedge is wide enough to land in. Later hits add nothing. The drift is the work of shared "
        "steps, which are free in the theorem.",
        panels=[0],
        touch="t",
        numbers=["hits so far"],
        plays=True,
    ),
    Stop(
        "The [proximal run](measured) has the same data and the same indices. Its shared steps stop "
        "at the edge of the wedge, so it stays near the tip. Press **Draw again** for other indices.",
        adds=["measured"],
        panels=[0],
        touch="Draw again",
    ),
    Stop(
        "Here the exact mean of Δ is divided by the [theorem's bound](bound), on a logarithmic "
        "scale. A larger $m$ makes the wedge narrower. [Explicit SGD](rival) passes the bound at "
        "$m$ = 10, and the ratio keeps growing: at $m$ = 32 it is 3.17.",
        panels=[1],
        touch="m",
    ),
    Stop(
        "So for explicit steps the theorem's conclusion is false. The highest curve is a "
        "[weaker bound](weaker), which does hold. The next section states it.",
        {"m": 32},
        adds=["weaker"],
        panels=[1],
        touch="m",
    ),
]


@demo(
    "The wedge",
    panels=[
        Panel(
            "The plane, with its height stretched",
            UNLABELED_AXIS,
            Axis("", -0.66, 0.66, ticks={}),
            1.5,
        ),
        Panel(
            "Against the theorem's bound",
            Axis("narrowness $m$", 2, 34),
            Axis(r"$\mathrm{E}\,\Delta$ / bound", 0.025, 90, log=True),
            backdrop=wedge_plots.draw_ratios,
        ),
    ],
    legend={},
    controls={
        "t": Timeline("step t", lambda m: m**2 + 1),
        "m": Slider("narrowness m", wedge_plots.M_VALUES, 10),
    },
    presets={"Threefold": {"m": 32}},
    memory={"show_shared_steps": False},
    headline=["explicit E Δ, exactly", "theorem's bound", "hits so far"],
    stops=WEDGE_TOUR,
)
def wedge(
    plane_pen: Pen, ratio_pen: Pen, *, t: int, m: int, show_shared_steps: bool, seed: int
) -> Readout:
    """Left: a thin wedge opens to the right. After one hit the explicit run zigzags across it and
    drifts far to the right, while the proximal run stops near the tip. Of 100 trials, this is the
    one with the earliest hit. Right: the explicit run's expected loss difference passes the
    theorem's bound at m = 10 and keeps growing.
    """
    observation_types = wedge_trajectories.sample_earliest_hit_trial(m, seed)[:t]
    explicit = wedge_trajectories.compute_explicit_trajectory(m)
    proximal = wedge_trajectories.compute_proximal_trajectory(m)
    *_, previous_index, current_index = explicit.compute_vertex_indices(observation_types)
    wedge_plots.draw_wedge(plane_pen, m, show_shared_steps)
    wedge_plots.draw_explicit_run(
        plane_pen,
        explicit.vertices[: current_index + 1],
        m,
        highlight_last_step=current_index > previous_index,
    )
    wedge_plots.draw_proximal_run(
        plane_pen, proximal.vertices[: proximal.compute_vertex_indices(observation_types)[-1] + 1]
    )

    means = wedge_trajectories.compute_mean_differences(m)
    bound, explicit_bound = wedge_trajectories.compute_bounds(m)
    for role, mean in zip((RIVAL, MEASURED), means, strict=True):
        ratio_pen.dots(m, mean / bound, role.but(size=9))
        ratio_pen.label(
            [m, mean / bound],
            format_number(mean / bound, 3),
            role,
            "se" if role is RIVAL and mean < bound else "nw",
        )
    hits = observation_types == wedge_trajectories.HIT
    step_note = STEP_NOTES[bool(hits[-1]), bool(current_index > previous_index)]
    return Readout(
        {
            "explicit E Δ, exactly": means[0],
            "theorem's bound": bound,
            "proximal E Δ, exactly": means[1],
            "explicit bound": explicit_bound,
            "hits so far": int(hits.sum()),
        },
        f"Step {t} of {m**2 + 1}. {step_note}",
    )
