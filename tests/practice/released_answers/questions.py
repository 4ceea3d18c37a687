"""The questions that the .jsonl files here answer. Each file was written by the commit it names.

Every answer is right, except that `choice` and `unnamed_choice` have the option "Never".
"""

from course_lib.practice.code_checks import Code
from course_lib.practice.lessons import review, theorem
from course_lib.practice.marking import MultipleChoice, Number, Ordering, Proof, Step


def compute_magnitude(x):
    return abs(x)


def build_questions():
    texts = {"title": "Mine", "solution": "So it is."}
    options = {"right": "Always", "wrong": {"Sometimes": "Too weak.", "Never": "The opposite."}}
    steps = [Step(text, range(i)) for i, text in enumerate(["Fix", "Couple", "Sum", "Average"])]
    code = {"reference": compute_magnitude, "cases": lambda rng: [(-1,)]}
    return {
        "number": Number(id="number", prompt="How many?", answer=3, **texts),
        "dotted": Number(id="theorem.mine", prompt="How large?", answer=4, **texts),
        "choice": MultipleChoice(id="choice", prompt="When?", **options, **texts),
        "order": Ordering(id="order", prompt="Sort.", steps=steps, **texts),
        "proof": Proof(id="proof", prompt="Prove.", rubric=["Base", "Step"], **texts),
        "code": Code(id="code", prompt="Write.", **code, **texts),
        "unnamed_number": Number(prompt="How far?", answer=5, **texts),
        "unnamed_choice": MultipleChoice(prompt="How often?", **options, **texts),
        "shipped_number": theorem.compute,
        "shipped_choice": review.closed,
        "shipped_order": theorem.order,
    }
