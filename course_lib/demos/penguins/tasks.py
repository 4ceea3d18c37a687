"""The classification and regression tasks: their data, panels and row descriptions."""

import numpy as np

from course_lib.data import SCALES, Task, mass_task, sex_task
from course_lib.demos.common import draw_classes
from course_lib.display import Axis, Panel
from course_lib.display.style import CONTEXT, NEGATIVE, POSITIVE

SEX_TASK, MASS_TASK = sex_task(), mass_task()
SEX_POINTS = SEX_TASK.sample.features[:, 1:]
MASS_POINTS = np.column_stack([MASS_TASK.sample.features[:, 1], MASS_TASK.sample.targets])


def _build_scaled_axis(
    label: str, column: str, low: float, high: float, tick_values: range
) -> Axis:
    """Return an axis in the scaled coordinates of `column`, with ticks in its original units."""
    center, unit = SCALES[column]
    ticks = {(value - center) / unit: str(value) for value in tick_values}
    return Axis(label, (low - center) / unit, (high - center) / unit, ticks=ticks)


MASS_AXIS = _build_scaled_axis("body mass (g)", "body_mass_g", 2500, 6700, range(3000, 7000, 1000))
SEX_PANEL = Panel(
    "Sex from mass and bill depth",
    MASS_AXIS,
    _build_scaled_axis("bill depth (mm)", "bill_depth_mm", 12.6, 22.4, range(14, 24, 2)),
    width=1.2,
    backdrop=lambda pen: draw_classes(pen, SEX_POINTS, SEX_TASK.sample.targets, opacity=0.6),
)
MASS_PANEL = Panel(
    "Mass from flipper length",
    _build_scaled_axis("flipper length (mm)", "flipper_length_mm", 168, 235, range(180, 240, 20)),
    MASS_AXIS,
    width=1.2,
    backdrop=lambda pen: pen.points(MASS_POINTS, CONTEXT.but(opacity=0.6)),
)
SEX_LEGEND = {"male": (POSITIVE, "dots"), "female": (NEGATIVE, "dots")}


def describe_penguin(task: Task, k: int) -> str:
    """Return the sex, species and mass of the zero-based row `k` of `task`."""
    record = task.records[k]
    sex = "" if record["sex"] == "NA" else f"{record['sex']} "
    return f"{sex}{record['species']}, {record['body_mass_g']} g"
