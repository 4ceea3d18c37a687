"""A lecturer's two notebooks with statements, terms, a tour, a question and withheld text."""

from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.editions.own_course import write_notebook

LEMMA = r"""#### Lemma 2.5

**The proximal lemma.** For a [convex](#Definition-2.1) loss, the prox is
[nonexpansive](my%20glossary.ipynb#Nonexpansive): $$\|P(x) - P(x')\| \le \frac{\|x - x'\|^2}{2}.$$"""
LEMMA_COPY = LEMMA.replace("Lemma 2.5", "[Lemma 2.5](#Lemma-2.5)").replace("(#", "(one.ipynb#")
TOUR = '''from course_lib.display import Axis, Panel, Readout, Slider, Stop, demo, style
from course_lib.practice.marking import MultipleChoice, Number

@demo("More data", panels=[Panel("The bound", Axis("$n$", 0, 21), Axis("bound", 0, 2.1))],
      legend={}, controls={"n": Slider("sample size n", range(1, 21), 5)})
def more_data(pen, *, n):
    """One dot, which falls."""
    pen.dots(n, 2 / n, style.BOUND)
    return Readout({"bound": 2 / n}, "")

more_data.tour(
    Stop("One observation gives 2. Drag the dot."),
    Stop("Press **Play**: the curve is a hyperbola.", touch="n"),
    Stop("It tends to zero."),
)'''
QUESTION = """Number(title="Halving", prompt="What is half of a dozen?", answer=6,
    hints=["Count.", "Count again."], solution="Six, by bisection.",
    mistakes=[(7, "Reread [the lemma](one.ipynb#Lemma-2.5).")])"""
CHOICE = """MultipleChoice(title="Parity", prompt="Which is even?", solution="It is.",
    right="Fourteen", wrong={"Fifteen": "It is odd."})"""
WIDE_TABLE = """from IPython.display import HTML
HTML("<table><tr>" + "".join(f"<th>measurement_{c}</th>" for c in "abcdefghiz") + "</tr></table>")"""
FILLER = "\n\nA paragraph of filler." * 40


def create_markdown(source, *tags):
    return new_markdown_cell(source, metadata={"tags": list(tags)})


def write_course(directory):
    first = write_notebook(
        directory / "one.ipynb",
        "# One\nSee [Lemma 2.5](one.ipynb#Lemma-2.5) and [the end](#Going-further). Click the link.",
        create_markdown("#### Definition 2.1\n\n**Convexity.** Chords lie above.", "numbered"),
        create_markdown(LEMMA, "statement", "numbered"),
        create_markdown(
            f"Lemma 2.5 is a lemma with 2.5 uses in generalization.{FILLER}\n\n## Uses?\n\nMany."
        ),
        new_code_cell(TOUR, metadata={"tags": ["demo"]}),
        new_code_cell(QUESTION, metadata={"tags": ["exercise"]}),
        new_code_cell(CHOICE, metadata={"tags": ["exercise"]}),
        new_code_cell(WIDE_TABLE, metadata={"tags": ["remove-input"]}),
        create_markdown("#### Lemma 9.9\n\nwithheld", "numbered", "notebook-only"),
        create_markdown("#### Lemma 9.8\n\nwithheld", "numbered", "remove-cell"),
        new_code_cell("print('with' + 'held')", metadata={"tags": ["remove-output"]}),
        create_markdown("Draws are i.i.d. with step size $\\eta$. Use `<b>`.<!-- withheld -->"),
        "## Going further",
        create_markdown(
            f"<details><summary>Why</summary>{FILLER} Take a subgradient.\n\n</details>"
        ),
    )
    second = write_notebook(
        directory / "my glossary.ipynb",
        "# Glossary\nBack to [Lemma 2.5](one.ipynb#Lemma-2.5), or [η](#Step-size-η).",
        create_markdown("#### Nonexpansive\n\nIt increases no distance.", "term"),
        create_markdown("#### Step size η\n\nA monotone schedule sets it.", "term"),
        create_markdown(LEMMA_COPY, "statement", "copy"),
    )
    return [first, second]
