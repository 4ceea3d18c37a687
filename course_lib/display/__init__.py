"""Plots and demos as plain data. They need only the names here and `style`."""

from course_lib.display.controls import (
    Choice,
    Handle,
    Slider,
    Timeline,
    create_linear_values,
    create_log_values,
)
from course_lib.display.demo import Demo, demo
from course_lib.display.panels import Axis, Panel
from course_lib.display.pen import Pen
from course_lib.display.plots import plot_histogram, plot_lines
from course_lib.display.readout import Readout
from course_lib.display.sliders import add_sliders
from course_lib.display.tour import Stop

__all__ = [
    "Axis",
    "Choice",
    "Demo",
    "Handle",
    "Panel",
    "Pen",
    "Readout",
    "Slider",
    "Stop",
    "Timeline",
    "add_sliders",
    "create_linear_values",
    "create_log_values",
    "demo",
    "plot_histogram",
    "plot_lines",
]
