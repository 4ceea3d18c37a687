"""Page counts of worksheets printed to PDF."""

import re

import pytest

from course_lib.cli import main
from course_lib.practice import FAMILIES, problem
from tests.browser import driver

LONGEST_HEADING_FAMILY = max(FAMILIES, key=lambda family: len(problem(family, 0).heading))


@pytest.mark.parametrize(
    ("arguments", "pages_per_student"),
    [
        (["--families", *list(FAMILIES)[-10:]], 1),
        (["--families", *[LONGEST_HEADING_FAMILY] * 6], 1),
        (["--families", *[LONGEST_HEADING_FAMILY] * 10], 1),
        (["--proof", "9"], 2),
    ],
    ids=["ten kinds", "six long", "ten long", "a proof"],
)
def test_each_student_gets_the_same_number_of_pages(page, tmp_path, arguments, pages_per_student):
    assert main(["worksheet", str(tmp_path), "--students", "4", "--seed", "7", *arguments]) == 0
    for name in ("key.html", "sheets.html"):
        page.goto((tmp_path / name).as_uri())
        assert driver.find_raw_tex(page.locator("main")) == []
    for paper_format in ("A4", "Letter"):
        assert (
            len(re.findall(rb"/Type /Page\b", page.pdf(format=paper_format)))
            == 4 * pages_per_student
        )
