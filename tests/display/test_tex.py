"""TeX in demos and questions: the notebook's macros, font commands and invalid formulas."""

import io
from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from course_lib import demos
from course_lib.display import macros, text
from course_lib.display.readout import Readout
from course_lib.display.tour import Stop
from course_lib.hosts.rendering import figures, markdown
from course_lib.hosts.rendering.math_check import find_invalid_math
from course_lib.hosts.rendering.mathml import Typesetter
from course_lib.practice.marking import MultipleChoice, Number

INVALID = r"$\nosuch x$"


@pytest.fixture(autouse=True)
def reset_macros():
    yield
    macros.set_macros([])


@pytest.mark.parametrize(
    ("preamble", "formula", "expected"),
    [
        (r"\newcommand{\R}{\mathbb R}", r"\R^d \Rightarrow", r"\mathbb R^d \Rightarrow"),
        (r"\newcommand\norm[1]{\|#1\|}", r"\norm{a_{1}} \norm b", r"\|a_{1}\| \|b\|"),
        (r"\newcommand{\p}[2][2]{#2^#1}", r"\p{x}\p[3]y", "x^2y^3"),
        (r"\def\a#1#2{#2#1} \def\b{\a x\eta}", r"\b", r"\eta x"),
        (r"\def\n{10}", r"x^\n", "x^{10}"),
        (r"\DeclareMathOperator*{\am}{arg\,min}", r"\am_x", r"\operatorname*{arg\,min}_x"),
        (r"\let\old\phi \let\phi=\varphi", r"\old\phi", r"\phi\varphi"),
        ("\\def\\a{1} % \\def\\a{2}\n", r"\a", "1"),
        (r"\def\a{\a\a}", r"\a", r"\a"),
    ],
)
def test_macro_expansion(preamble, formula, expected):
    macros.set_macros(macros.find_declarations(preamble))
    assert macros.expand_macros(formula) == expected


def test_switching_notebooks_switches_macros():
    for letter in "AB":
        macros.set_macros([rf"\newcommand{{\D}}{{{letter}}}"])
        assert text.convert_to_plain_text(r"$\D$") == letter
        assert Typesetter()(f"${letter}$") in markdown.render_markdown(r"$\D$")
    macros.set_macros([])
    assert r"\D" in text.find_label_error(r"$\D$")


@pytest.mark.filterwarnings("error")  # matplotlib warns about a missing glyph
@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (r"$\mathcal{D}, \mathcal L, \mathbb{R}, \mathbb 1$", "𝒟, ℒ, ℝ, 𝟙"),
        (r"$\hat{\mathbf{w}}_{\mathcal D}\boldsymbol\theta$", "𝐰\u0302 𝒟𝜽"),
        (r"$\operatorname*{argmin}\{\log x\}$", "argmin{log x}"),
        (r"$x^\nosuch$", r"x \nosuch"),
    ],
)
def test_label_commands(label, expected):
    assert text.convert_to_plain_text(label) == expected
    assert (text.find_label_error(label) is None) == ("nosuch" not in label)
    figure = Figure(figsize=(2, 1))
    figure.text(0, 0, figures._convert_to_mathtext(label))
    figure.savefig(io.BytesIO())


def test_invalid_math_is_found_in_every_part_of_a_question():
    number = Number(title="A", prompt="$x$", solution="B", answer=1)
    choice = MultipleChoice(title="A", prompt="$x$", solution="B", right="C", wrong={"D": "E"})
    assert find_invalid_math(number) is find_invalid_math(choice) is None
    for question in (
        replace(number, hints=["A", INVALID]),
        replace(number, solution=INVALID),
        replace(number, mistakes=[(2, INVALID)]),
        replace(choice, wrong={INVALID: "E"}),
        replace(choice, wrong={"D": INVALID}),
    ):
        assert find_invalid_math(question).startswith(f"{INVALID} cannot be set")


def test_invalid_math_is_found_in_every_part_of_a_demo():
    valid = demos.theorem.twin_paths

    def draw(*pens, **settings):
        return Readout(valid.draw(*pens, **settings).numbers, INVALID)

    draw.__wrapped__ = valid.draw
    assert find_invalid_math(valid) is None
    for demo in (
        replace(valid, title=INVALID),
        replace(valid, stops=[Stop(INVALID)]),
        replace(valid, draw=draw),
    ):
        assert find_invalid_math(demo).startswith(f"{INVALID} cannot be set")
