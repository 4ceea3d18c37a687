"""Pools of problems as files that Moodle and Canvas import, and grade as the course does."""

import hashlib
from collections.abc import Callable
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import NamedTuple

import mistune

from course_lib.editions import assets
from course_lib.editions.archives import create_zip
from course_lib.practice.generated.families import SETTING
from course_lib.practice.generated.formatting import format_decimal
from course_lib.practice.marking import TOLERANCE, Number

type Pools = dict[str, list[Number]]

# Formulas stay TeX, between \( and \): both platforms typeset that, and Moodle strips MathML.
_render_markdown = mistune.create_markdown(plugins=["math"])


class Interval(NamedTuple):
    """The numbers within `margin` of `center`."""

    center: Decimal
    margin: Decimal


def compute_intervals(value: float, is_integer: bool) -> list[Interval]:
    """Return the intervals that match `value`: within the tolerance, or rounded to two figures."""
    center, exact = Decimal(format_decimal(value)), Decimal(format_decimal(value, 10))
    if is_integer:
        return [Interval(center, Decimal(0))]
    # The center is short because students see it, and the margin makes up for that.
    margin = abs(exact) * Decimal(str(TOLERANCE)) + 2 * abs(center - exact)
    # One wider interval would not do: it would accept the wrong numbers that lie in between.
    rounded = {
        Context(2, rounding_mode).create_decimal(exact)
        for rounding_mode in (ROUND_HALF_DOWN, ROUND_HALF_UP)
    }
    outside = sorted(number for number in rounded if abs(number - center) > margin)
    return [Interval(center, margin), *(Interval(number, Decimal(0)) for number in outside)]


def _format_question(problem: Number) -> str:
    if problem.whole:
        format_hint = "Type a whole number."
    else:
        format_hint = f"Type a decimal, not a fraction or a percentage. {problem.tolerance}"
    return f"{problem.heading}\n\n{SETTING} {format_hint}"


def _format_mistakes(problem: Number) -> str:
    lines = [
        f"- If you got ${format_decimal(value)}$: {feedback}"
        for value, feedback in problem.mistakes
    ]
    return "\n".join(["Is your answer one of these?\n", *lines])


def _render_template(name: str, **values: object) -> bytes:
    helpers = {
        "render_markdown": _render_markdown,
        "format_question": _format_question,
        "compute_intervals": compute_intervals,
        "format_mistakes": _format_mistakes,
    }
    template = assets.get_template(f"worksheets/templates/{name}.j2")
    return template.render(helpers | values).encode()


def render_moodle_xml(title: str, pools: Pools) -> bytes:
    return _render_template("moodle.xml", title=title, pools=pools)


def create_canvas_package(title: str, pools: Pools) -> bytes:
    """Return a QTI 1.2 quiz that draws one problem from each pool."""
    # Canvas replaces what it has imported under the same id, so other homework needs another.
    prompts = [problem.prompt for pool in pools.values() for problem in pool]
    quiz_id = "sgd" + hashlib.sha256(repr([title, prompts]).encode()).hexdigest()[:16]
    templates = {
        "imsmanifest.xml": "canvas-manifest.xml",
        f"{quiz_id}/{quiz_id}.xml": "canvas-quiz.xml",
        f"{quiz_id}/assessment_meta.xml": "canvas-settings.xml",
    }
    return create_zip(
        {
            name: _render_template(template, title=title, pools=pools, quiz_id=quiz_id)
            for name, template in templates.items()
        }
    )


class Platform(NamedTuple):
    file_name: str
    render_file: Callable[[str, Pools], bytes]
    import_instructions: str
    min_magnitude: float = 0  # of a nonzero answer that the platform can grade


PLATFORMS = {
    "moodle": Platform(
        "moodle.xml",
        render_moodle_xml,
        "into a question bank as Moodle XML. Give a quiz one random question from each pool.",
    ),
    "canvas": Platform(
        "canvas.zip",
        create_canvas_package,
        "into a course as a QTI .zip file. Its quiz draws one problem from each pool.",
        min_magnitude=0.01,  # Canvas rounds what a student types to four decimal places
    ),
}
