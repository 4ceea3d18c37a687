"""Problems on one proximal or explicit step, on a piecewise linear loss."""

import course_lib as cl
from course_lib.practice.generated.formatting import format_fixed
from course_lib.practice.generated.parameters import ProblemRandom
from course_lib.practice.marking import Number


def generate_prox_problem(rng: ProblemRandom) -> Number:
    y, eta = rng.choose_item(rng.kinks), rng.choose_item((0.25, 0.5, 1.5, 2, 2.5))
    offset = rng.choose_item((-4, -3, -1, -0.75, -0.2, 0.2, 0.75, 1, 3, 4))
    x, z, reaches_kink = y + offset, ([1.0], y), abs(offset) <= eta
    u = float(cl.prox_step(cl.Absolute(), z, [x], eta)[0])
    explicit = float(cl.subgradient_step(cl.Absolute(), z, [x], eta)[0])
    return Number(
        title="A prox by hand",
        prompt=rf"Let $f(w) = \lvert w {-y:+}\rvert$, $C = \mathbb{{R}}$ and $\eta = {eta}$. "
        rf"What is the proximal step $P_f({x:g})$?",
        answer=round(u, 12),
        mistakes=[
            (
                explicit,
                "That is the explicit step, which jumps over the kink. The prox stops on it.",
            )
            if reaches_kink
            else (y, r"The prox moves at most $\eta L$, and the kink is farther away than that."),
            (2 * x - explicit, "That step increases the loss. Check the sign of the subgradient."),
        ],
        hints=[
            "Where is the kink, and how far away is it?",
            r"The optimality condition is $x - u \in \eta\,\partial f(u)$. So the prox moves $\eta$ "
            "towards the kink, but never past it.",
        ],
        solution=rf"The kink is at ${y}$, a distance ${abs(offset)}$ away, and the step can move "
        rf"${eta}$. So it {'stops on' if reaches_kink else 'falls short of'} the kink, at ${u:g}$.",
    )


def generate_explicit_step_problem(rng: ProblemRandom) -> Number:
    kink = rng.choose_item(rng.kinks)
    up, down = rng.choose_item((2, 3, 4, 5, 6)), rng.choose_item((2, 3, 4, 5, 6))
    eta = rng.choose_item((0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.8))
    # Each run starts less than one step from the kink, so each step crosses it.
    tenths = [tenth / 10 for tenth in range(1, 10)]
    above = rng.choose_item([x for x in tenths if x < eta * up - 1e-9])
    below = rng.choose_item([x for x in tenths if x < eta * down - 1e-9])
    right, left, distance = kink + above, kink - below, above + below
    ends = right - eta * up, left + eta * down
    return Number(
        title="Across a kink",
        prompt=rf"Two runs stand at ${left:g}$ and ${right:g}$ on the line. Both take one explicit "
        rf"step with $\eta = {eta}$ on the same loss, "
        rf"$f(w) = \max({up}w {-up * kink:+},\ {down * kink} - {down}w)$. How far apart are they then?",
        answer=round(ends[1] - ends[0], 12),
        mistakes=[
            (
                0,
                "That is the prox, which stops on the kink. The explicit step goes its full length.",
            ),
            (
                distance,
                "That is how far apart they start. Their subgradients differ, so their moves do too.",
            ),
            (
                distance + eta * (up + down),
                "Those steps add the subgradient instead of subtracting it. "
                "The runs move towards each other.",
            ),
            (
                eta * (up + down),
                "That is how far they move in all. Part of it closes the distance.",
            ),
        ],
        hints=[
            "Find the kink. On which side of it does each run start?",
            r"Each run moves by $-\eta$ times the subgradient at its own start, even past the kink.",
        ],
        solution=rf"The kink is at ${kink}$, between the runs. The subgradient is $-{down}$ at ${left:g}$ "
        rf"and ${up}$ at ${right:g}$, so they cross, and land at ${format_fixed(ends[1])}$ and "
        rf"${format_fixed(ends[0])}$. The distance goes from ${distance:g}$ to ${ends[1] - ends[0]:g}$.",
    )
