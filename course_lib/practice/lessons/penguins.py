"""Lesson 10: the penguin lab."""

import numpy as np

import course_lib as cl
from course_lib.practice.code_checks import Code
from course_lib.practice.marking import MultipleChoice, Number, Prediction
from course_lib.theory.numerics.vectors import norm

looseness = Prediction(
    id="penguins.looseness",
    prompt="We replace one badly classified penguin, and measure the mean change in its own loss. How "
    "does that compare with the theorem's bound?",
    right="It is more than ten times smaller.",
    wrong={
        "It is about equal: the bound is tight.": "It is tight for linear losses, whose steps "
        "never contract.",
        "It is larger, as real data are noisy.": "The theorem holds for any data with this $L$.",
    },
    solution="The bound assumes that every hit does its worst, and that no shared step ever "
    "contracts the distance.",
    option_ids="6051cf18 8f0f6f58 2aeaabba",
)

heaviest = Prediction(
    id="penguins.heaviest",
    prompt="The heaviest penguin, a male, has the longest feature vector, and so he sets $L$. How "
    "large is his influence on the classifier, compared with that of the other penguins?",
    right="Smaller than most of theirs.",
    wrong={
        "Larger than any of theirs.": "It could be, if the loss were steep at him. Is it?",
        "The same: all are drawn equally often.": "They are, but their steps differ in length.",
    },
    solution="A step is as long as the feature vector times the slope of the loss. He lies far on the "
    "correct side of the line, where that slope is nearly 0.",
    option_ids="8e7ebda0 d982f4d8 3c486a03",
)

_NEW_OBSERVATION = ([1, (6000 - 4000) / 1000, (22 - 17) / 2.5], 1)
compute = Number(
    id="penguins.compute",
    title="Warm-up",
    prompt="A new penguin weighs 6000 g and has a bill 22 mm deep. With our scaling, what is the "
    "Lipschitz constant of its hinge loss?",
    answer=cl.Hinge().lipschitz(_NEW_OBSERVATION),
    mistakes=[
        (9, "That is the squared length. Take its root."),
        (8**0.5, "The constant first feature counts too."),
        (5, "Use the Euclidean length, not the sum of the features."),
        (
            1,
            r"The slope is at most 1 in the prediction. In $w$ it is multiplied by $\lVert a \rVert$.",
        ),
    ],
    hints=["Write out its three features.", "Do not forget the constant feature: $a = (1, 2, 2)$."],
    solution=r"$\lVert (1, 2, 2) \rVert = 3$. That is above our $L$, so our bound does not cover it.",
)

scaling = MultipleChoice(
    id="penguins.scaling",
    title="Standardising",
    prompt="Suppose that we standardise the features by each sample's own mean and standard deviation. "
    "Why does the theorem no longer apply?",
    right="The scaled samples differ in every row.",
    wrong={
        "The loss is no longer convex in $w$.": "It is convex whatever the features are.",
        "The sampler now depends on the data.": "The indices are drawn just as before.",
        "The features can now be negative.": "They already were, and signs do not matter.",
    },
    hints=["Replace one penguin. What happens to the mean?", "And then to the other penguins?"],
    solution="One replacement changes the mean, and so every scaled observation. SGD is then given two "
    "samples that are not neighbors, and no step is shared.",
    option_ids="482e3b1a 0aa20ae6 b0b05d28 00ab8fd8",
)


def huber_bound(features: np.ndarray, delta: float, etas: np.ndarray) -> float:
    L = delta * np.linalg.norm(features, axis=1).max()
    return 2 * L**2 * etas.sum() / len(features)


from_data = Code(
    id="penguins.from_data",
    title="Challenge: a bound from a table",
    prompt="Write `huber_bound`: the theorem's bound for the Huber loss with threshold `delta`, when "
    "replacements and test points are rows of `features`, an array of shape `(n, d)`.",
    reference=huber_bound,
    cases=lambda rng: [
        (np.array([[3.0, 4.0], [1.0, 0.0]]), 0.5, np.array([0.1, 0.2])),
        *((rng.normal(size=(n, 3)), 1.5, rng.uniform(0.1, 1, 4)) for n in (1, 2, 3, 10, 40)),
    ],
    mistakes=[
        (lambda a, delta, etas: huber_bound(a, 1, etas), "The steepest slope is `delta`, not 1."),
        (
            lambda a, delta, etas: cl.stability_bound(delta * np.linalg.norm(a), len(a), etas),
            "You took the norm of the whole table. Take it row by row, with `axis=1`.",
        ),
        (
            lambda a, delta, etas: cl.stability_bound(delta * norm(a).mean(), len(a), etas),
            "$L$ must serve every row, so take the longest, not the average.",
        ),
    ],
    hints=["Find $L$ first.", "$L$ is the steepest slope times the length of the longest row."],
    solution="One extreme row sets $L$ for all, and it enters squared.",
)
