"""The Markdown renderer typesets all the math that JupyterLab does."""

import re

import pytest

from course_lib.hosts.rendering import markdown
from course_lib.hosts.rendering.mathml import Typesetter


def render_cells(*cells):
    typesetter = Typesetter()
    return "".join(markdown.render_with_formulas(cell, typesetter) for cell in cells)


def extract_glyphs(html):
    mathml = "".join(re.findall("<math.*?</math>", html, re.S))
    return re.sub("<.*?>|[\\s\u2061-\u2064]", "", mathml)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["So\n\\begin{align}\na &= b \\\\[2mm]\n- c &= d \\tag{3}\n\\end{align}"], "a=b−c=d(3)"),
        (["\\begin{equation}\\begin{split}a&=b\\\\&=c\\end{split}\\end{equation}"], "a=b=c"),
        ([r"\begin{eqnarray}a&=&b\end{eqnarray} \begin{alignat}{2}c&=d\end{alignat}"], "a=bc=d"),
        ([r"$\mbox{if $x>0$} \widetilde{ab} \boxed{c} \sum_{\substack{i\\j}}$"], "ifx&gt;0ab~c∑ij"),
        ([r"$\newcommand{\R}{\mathbb Q}\newcommand\twice[1]{#1#1}$", r"$\twice\R$"], "ℚℚ"),
        ([r"$$\DeclareMathOperator*{\amin}{arg\,min}\def\e{1}$$", r"$\amin_x\e$"], "argminx1"),
        ([r"$$a\tag{7}\label{a}$$", r"By $\eqref{a}$"], "a(7)"),
        (["1. One\n\n    then $x_1$\n\n    $$\n    y\n    + z\n    $$\n    - and $w$"], "x1y+zw"),
        (["*$a*b$ or $ c $5, $d\n+ e$* \\\\(f\\\\) \\\\[g\\\\]"], "a∗bcd+efg"),
        (["| a | b |\n|---|---|\n| $\\|x\\|$ | $|y|$ |"], "‖x‖|y|"),
        (['<div class="alert">\n$x<y$\n</div>', "> $$\n> z\n> $$"], "x&lt;yz"),
    ],
)
def test_math_delimiters_environments_and_macros_are_typeset(cells, expected):
    html = render_cells(*cells)
    assert extract_glyphs(html) == expected
    assert not re.search(r"[$\\]|<code", html)


@pytest.mark.parametrize("text", ["`$a$`", "```\n$a|b$\n- $\n```", "    $a$", r"\$5 or \$6", "$5"])
def test_dollar_signs_in_code_and_prices_are_not_math(text):
    html = render_cells(text)
    assert "<math" not in html
    assert (html.count("$"), html.count("|")) == (text.count("$"), text.count("|"))


def test_macros_are_scoped_to_a_notebook_and_invalid_formulas_are_escaped():
    assert extract_glyphs(render_cells(r"$\def\mine{1}\mine$")) == "1"
    assert "sgd-bad-maths" in render_cells(r"$\mine<b>$")
    assert "<b>" not in render_cells(r"$\mine<b>$")


def test_a_long_formula_may_break_after_a_relation_but_not_in_brackets():
    html = render_cells(
        r"$0.08\,[(e - 1) \cdot 2 + \log 1000] \approx 0.08 \cdot 10.344 \approx 0.8275$."
    )
    assert [extract_glyphs(segment)[-2:] for segment in html.split("<wbr>")] == ["]≈", "4≈", "75"]


def test_code_and_formulas_have_translate_no():
    assert render_cells("`a` $b$").count('translate="no"') == 2


@pytest.mark.parametrize("source", [r"\\$5 or \\$6, $x$", r"<div>\$5 or \$6, $x$</div>"])
def test_an_escaped_dollar_sign_is_shown_as_in_jupyterlab(source):
    html = render_cells(source)
    assert (re.sub("<.*?>", "", html).strip(), extract_glyphs(html)) == ("$5 or $6, x", "x")
