"""Converting the TeX that JupyterLab's MathJax accepts to MathML, which needs no script."""

import html
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from math_core import LatexError, LatexToMathML

from course_lib.display.html import render_html

# Commands that math-core lacks, in terms of those that it has.
MACROS = {
    **dict.fromkeys(["mbox", "hbox", "textnormal", "textup"], r"\text{#1}"),
    **dict.fromkeys(["smash", "mathnormal", "mathclap", "llap", "rlap", "ensuremath"], "{#1}"),
    **dict.fromkeys(["tiny", "scriptsize", "footnotesize", "small", "normalsize"], "{}"),
    **dict.fromkeys(["large", "Large", "LARGE", "huge", "Huge", "hfill", "allowbreak"], "{}"),
    **dict.fromkeys(["dotsc", "dotso"], r"\ldots"),
    **dict.fromkeys(["dotsb", "dotsm", "dotsi"], r"\cdots"),
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "pmb": r"\boldsymbol{#1}",
    "strut": r"\mathstrut",
    "cancelto": r"\cancel{#2}^{#1}",
    "colorbox": r"\boxed{\text{#2}}",
    "LaTeX": r"\text{LaTeX}",
    "TeX": r"\text{TeX}",
}
# The replacement for each environment. As in JupyterLab, only an equation with a \tag is numbered.
ENVIRONMENTS = {
    **dict.fromkeys(["align", "alignat", "flalign"], "{align*}"),
    **dict.fromkeys(["equation", "displaymath"], "{equation*}"),
    **dict.fromkeys(["split", "alignedat"], "{aligned}"),
    "gather": "{gather*}",
    "multline": "{multline*}",
    "eqnarray": "{darray}{rcl}",
    "smallmatrix": "{subarray}{c}",
}
GROUP_PATTERN = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
REWRITE_RULES = [
    (
        rf"\\DeclareMathOperator(\*?)\s*\{{?(\\\w+)\}}?\s*{GROUP_PATTERN}",
        r"\\def\2{\\operatorname\1{\3}}",
    ),
    # MathJax lets a command be defined again, and math-core knows some, such as \R, already.
    (r"\\(?:re)?newcommand\*?\s*(?:\{(\\\w+)\}|(\\\w+))", r"\\def\1\2{}\\renewcommand{\1\2}"),
    (r"\\\\\[[-\d. ]+[a-z]{2}\]", r"\\\\"),  # extra space between rows
    (r"(\\begin\{(?:aligned|gathered|array)\})\[[tbc]\]", r"\1"),
    (r"(\\begin\{align(?:ed)?at\*?\})\{\d+\}", r"\1"),
    (r"\\require\{\w+\}", ""),
    (r"\\(hspace|tag)\*", r"\\\1"),
    (r"\\cr\b", r"\\\\"),
    (r"\\bbox(\[.*?\])?", r"\\boxed"),
    (rf"\\mathop{GROUP_PATTERN}\\limits", r"\\mathop{\1}"),
]
SINGLE_LINE_TAGS = {"mi", "mn", "mo", "mtext", "mspace", "mrow", "mpadded", "msub", "msup", "mover"}
LINE_BREAK_OPERATORS = set("=≈≤≥<>⩽⩾+")
MIN_SPLIT_LENGTH = 18  # glyphs; a shorter formula is never split across lines


class Typesetter:
    """Converts one document's formulas in order. Macros and labels persist to later formulas."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.converter = LatexToMathML(
            macros=MACROS, global_group=True, allow_unreliable_rendering=True, fancy_error=False
        )

    def __call__(self, formula: str) -> str:
        """Return the HTML of `formula`, which includes its dollar signs. Invalid TeX is shown as code."""
        is_display = formula.startswith("$$")
        tex = _rewrite_unsupported_tex(formula[2:-2] if is_display else formula[1:-1])
        tex, number = self._resolve_numbering(tex)
        try:
            mathml = self.converter.convert_with_global_state(tex, displaystyle=is_display)
        except LatexError as error:
            return render_html(t'<code class="sgd-bad-maths" title="{error!s}">{formula}</code>')
        math = ElementTree.fromstring(
            re.sub(r"&[A-Z]\w+;", lambda match: html.unescape(match[0]), mathml)
        )
        if len(math) == 0:  # the formula only declares macros
            return ""
        _apply_layout_fixes(math)
        if is_display:
            return render_html(
                t'<span class="sgd-display">{_serialize_math(math):safe}{number:safe}</span>'
            )
        return "<wbr>".join(map(_serialize_math, _split_formula(math)))

    def _resolve_numbering(self, tex: str) -> tuple[str, str]:
        """Return `tex` with references resolved, and the HTML of a tag that math-core cannot place."""
        for row in tex.split(r"\\"):
            label = re.search(r"\\label\{(.*?)\}", row)
            tag = re.search(rf"\\tag{GROUP_PATTERN}", row)
            if label and tag:
                self.labels[label[1]] = tag[1]

        def resolve_reference(match: re.Match[str]) -> str:
            number = self.labels.get(match[2], "???")
            return rf"\text{{({number})}}" if match[1] else rf"\text{{{number}}}"

        tex = re.sub(r"\\(eq)?ref\{(.*?)\}", resolve_reference, tex)
        tex = re.sub(r"\\label\{.*?\}|\\nonumber\b|\\notag\b|\\(begin|end)\{equation\*\}", "", tex)
        tag = re.search(rf"\\tag{GROUP_PATTERN}", tex)
        if not tag or re.search(r"\\begin\{(align|gather|multline)\*", tex):
            return tex, ""
        return tex.replace(tag[0], ""), render_html(t"<span>({tag[1]})</span>")


def _rewrite_unsupported_tex(tex: str) -> str:
    for pattern, replacement in REWRITE_RULES:
        tex = re.sub(pattern, replacement, tex)

    def replace_environment(match: re.Match[str]) -> str:
        opening = ENVIRONMENTS[match[2]]
        return (
            rf"\begin{opening}"
            if match[1] == "begin"
            else rf"\end{opening[: opening.index('}') + 1]}"
        )

    def split_text(match: re.Match[str]) -> str:
        """Split a text command around the math inside it."""
        return "\\text{" + re.sub(r"(?<!\\)\$(.+?)\$", r"}{\1}\\text{", match[1]) + "}"

    tex = re.sub(rf"\\(begin|end)\{{({'|'.join(ENVIRONMENTS)})\*?\}}", replace_environment, tex)
    return re.sub(rf"\\(?:text|mbox){GROUP_PATTERN}", split_text, tex)


def _apply_layout_fixes(math: Element) -> None:
    """Work around Chromium's layout defects, in place. math.css has the other workarounds."""
    for element in list(math.iter()):
        if element.tag in ("msup", "msub", "msubsup") and "minsize" in element[0].attrib:
            row = Element("mrow")  # \bigr) gets its size only in a row, and not under an exponent
            row.extend([element[0], Element("mi")])
            element[0] = row
        if element.tag == "msqrt" and all(
            descendant.tag in SINGLE_LINE_TAGS for descendant in list(element.iter())[1:]
        ):
            box = Element("mpadded", depth="0.14em")  # so that it takes the smallest root sign
            box.extend([Element("mspace", height="0.64em"), *element])
            element[:] = [box]
            element.set("class", "sgd-small-root")
        if element.tag in ("munder", "mover") and element[1].text in ("⏟", "⏞"):
            element[1].set("class", "sgd-brace")


def _split_formula(math: Element) -> list[Element]:
    """Split a long formula after top-level operators, since browsers never wrap a `math` element."""
    if len("".join(math.itertext())) < MIN_SPLIT_LENGTH:
        return [math]
    pieces, depth = [Element("math")], 0
    for child in math:
        pieces[-1].append(child)
        glyphs = "".join(child.itertext())
        depth += sum(map(glyphs.count, "([{⟨")) - sum(map(glyphs.count, ")]}⟩"))
        may_break = child.tag == "mo" and glyphs in LINE_BREAK_OPERATORS and depth == 0
        if may_break and len("".join(pieces[-1].itertext())) > 4 and child is not math[-1]:
            child.set("form", "infix")
            pieces.append(Element("math"))
    return pieces


def _serialize_math(math: Element) -> str:
    math.set("translate", "no")
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)
