"""A minimal demo, and a driver for its state."""

import numpy as np

from course_lib.display import (
    Axis,
    Panel,
    Readout,
    Slider,
    Timeline,
    demo,
    style,
)


def apply_events(displayable, *events):
    state = displayable.create_state()
    for event_type, name, value in events:
        state.handle_event({"type": event_type, "name": name, "value": value})
    return state


@demo(
    "A dot",
    panels=[Panel("Here", Axis("$x_t$", 0, 10), Axis("y", 1, 100, log=True))],
    legend={},
    controls={"T": Slider("T", range(1, 11), 4), "t": Timeline("t", lambda T: T)},
)
def dot(pen, *, T, t):
    pen.dots(t, 10, style.ON_S.but(size=12))
    pen.line([0, 1, np.nan, 2, 3], 50, style.INK)
    return Readout({"D_{t+1}": -1e-17}, "<b>η_t")
