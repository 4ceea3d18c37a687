"""A lecturer's notebook, written without regard to the export's constraints."""

import base64
import io

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

IMPORTS = """%matplotlib inline
import numpy as np
import matplotlib.pyplot as plt
from course_lib import demos, practice
from course_lib.display import Axis, Panel, Readout, Slider, demo, style
from course_lib.practice.marking import Number
import helper"""
DEFINITIONS = '''sizes = np.loadtxt("data/sizes.csv")

@demo(
    "More data",
    panels=[Panel("The bound", Axis("$n$", 0, 21), Axis("bound", 0, 70))],
    legend={"bound": (style.BOUND, "dots")},
    controls={"n": Slider("sample size n", range(1, 21), 5)},
)
def more_data(pen, *, n):
    """One dot."""
    pen.dots(n, helper.twice(sizes.sum()) / n, style.BOUND)
    return Readout({"bound": helper.twice(sizes.sum()) / n}, "")

mine = Number(
    id="mine", title="My question", answer=ANSWER, hints=["Add.", "Add again."], solution="So.",
    prompt="See [the theorem](03_the_theorem.ipynb) and ![a square](my%20square.png). How many?",
)'''
MARKDOWN = r"""# Week 1

$\newcommand{\gap}{\Delta}$
See [the theorem](03_the_theorem.ipynb), [lesson 9](09_break_each_assumption.ipynb),
[below](#A-plot), and [my notes](notes.txt). ![a square](my%20square.png) ![pasted](attachment:image.png)"""


def write_notebook(path, *cells):
    """Write `cells` to `path`. A string is a code cell unless it begins with # and a space, or with `![`."""
    nodes = [
        cell
        if not isinstance(cell, str)
        else (new_markdown_cell if cell.startswith(("# ", "## ", "![")) else new_code_cell)(cell)
        for cell in cells
    ]
    nbformat.write(new_notebook(cells=nodes), path)
    return path


def create_week_one(directory, answer=7):
    (directory / "data").mkdir(parents=True)
    image = io.BytesIO()
    Image.new("RGB", (40, 40), "teal").save(image, "png")
    files = {
        "my square.png": image.getvalue(),
        "data/sizes.csv": b"10\n20\n",
        "helper.py": b"def twice(x):\n    return 2 * x\n",
        "notes.txt": b"Notes",
        "marks.csv": b"name,mark\nsecret,4\n",
        "key.html": b"secret",
    }
    for name, content in files.items():
        (directory / name).write_bytes(content)
    attachments = {"image.png": {"image/png": base64.b64encode(image.getvalue()).decode()}}
    return write_notebook(
        directory / "week 1.ipynb",
        IMPORTS,
        new_markdown_cell(MARKDOWN, attachments=attachments),
        DEFINITIONS.replace("ANSWER", str(answer)),
        "more_data",
        "mine",
        "## A plot\n\\begin{align}\n\\gap &\\le \\boxed{2}\n\\end{align}",
        "plt.plot(sizes)\nplt.title('Sizes')",
        "import pandas as pd\nprint(pd.read_csv('marks.csv').mark.sum() * 11)",
        "practice.progress()",
    )
