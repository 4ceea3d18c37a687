"""Parsing numbers in the formats that people type."""

import contextlib
import math
import random

import pytest

from course_lib.practice import read_number

NINE_HUNDREDTHS = [
    "0.09",
    ".09",
    "0,09",
    ",09",
    "9/100",
    " 9 / 100 ",
    "9e-2",
    "9E−2",
    "9%",
    "9 %",
    "+0.090",
    "0,090",
    "\u00a00. 09\n",
    "９％",
    "9×10^-2",
    "4,5/50",
    "9 e -2",
    "= 0.09.",
    "≈0.09",
    "(9/100)",
    "9×10⁻²",
    "9 * 10^(-2)",
]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, 0.09) for text in NINE_HUNDREDTHS),
        *((text, -0.5) for text in ["−0.5", "- 0.5", "–1/2", "1/-2", "-50%"]),
        *((text, 1234.5) for text in ["1,234.5", "1.234,5", "1 234,5", "1234,500"]),
        ("1 000", 1000),
        ("1,000,000", 1e6),
        ("1.000", 1),
        ("5.", 5),
    ],
)
def test_common_number_formats_are_parsed(text, value):
    assert read_number(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 100/3", "mixed number"),
        ("1/2 000", "mixed number"),
        ("1,000", "ambiguous.*Type 1000 or 1.000"),
        ("3/12,500", "ambiguous"),
        ("  ", "empty"),
        ("1/0", "divides by zero"),
        ("9" * 10_000, "longer than 60"),
        ("1e999999999", "Exponents"),
        *(
            (text, "Type one number")
            for text in [
                "nan",
                "inf",
                "2*3",
                "10²",
                "1 1/2",
                "1/2/3",
                "1.2.3",
                "1_000",
                "--1",
                ".",
                "0x10",
                "1, 2",
                "<b>",
                None,
            ]
        ),
    ],
)
def test_invalid_input_raises_with_remedy(text, message):
    with pytest.raises(ValueError, match=message) as error:
        read_number(text)
    assert "<" not in str(error.value)


def test_random_text_gives_finite_number_or_value_error():
    rng, values = random.Random(0), []
    for _ in range(20_000):
        with contextlib.suppress(ValueError):
            values.append(read_number("".join(rng.choices("0123459.,/e-%+ ", k=rng.randint(1, 9)))))
    assert len(values) > 1000
    assert all(map(math.isfinite, values))
