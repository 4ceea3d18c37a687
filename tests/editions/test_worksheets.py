"""Homework on paper and for the platforms, and where its answers may be written."""

import csv
import hashlib
import itertools
import platform
import re
import shutil
import zipfile
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest

import course_lib
from course_lib.cli import main
from course_lib.editions.worksheets import answer_files, export, platforms
from course_lib.hosts.rendering.markdown import render_markdown
from course_lib.practice.generated.families import FAMILIES
from course_lib.practice.generated.formatting import format_decimal
from course_lib.practice.generated.parameters import ClassProblemRandom
from course_lib.practice.marking import Number
from tests.editions.test_commands import run_git
from tests.practice.test_families import solve_problem

OUTPUT_FORMATS = ["paper", "moodle", "canvas"]


def run_worksheet(directory, *arguments, student_count=3, seed=7):
    options = ["--students", str(student_count), "--seed", str(seed)]
    return main(["worksheet", str(directory), *options, *arguments])


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def read_body(path):
    return path.read_text(encoding="utf-8").split("</style>")[1]


def read_key_rows(directory):
    return list(csv.DictReader((directory / "key.csv").read_text(encoding="utf-8").splitlines()))


def convert_to_markdown(html):
    """Convert a platform's `html` back to the Markdown that the families generate."""
    return re.sub(r"\\[()]", "$", re.sub("<.*?>", "", html)).strip()


def generate_problems(family, count, family_index=0, min_magnitude=0):
    rng = ClassProblemRandom(f"7 {family_index}")
    return list(
        itertools.islice(
            export._generate_distinct_problems(family, count, rng, min_magnitude), count
        )
    )


def generate_responses(problem):
    """Yield likely responses: each target, its roundings, and both sides of its tolerance."""
    for target in (problem.answer, *(value for value, _ in problem.mistakes)):
        if problem.whole:
            yield from (str(round(target) + step) for step in (-1, 0, 1))
            continue
        for factor in (1, 0.97, 0.989, 0.9901, 1.0099, 1.011, 1.03, -1):
            yield from (format_decimal(target * factor, figures) for figures in (1, 2, 7))


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
def test_seed_determines_output_and_no_file_is_overwritten(tmp_path, output_format):
    a, b, c = (tmp_path / name / "week" for name in "abc")
    assert [run_worksheet(directory, "--for", output_format) for directory in (a, b, b)] == [0] * 3
    assert run_worksheet(c, "--for", output_format, seed=8) == 0
    assert read_files(a) == read_files(b) != read_files(c)
    (c / "sheets.html").unlink(missing_ok=True)
    expected_files = read_files(c)
    assert run_worksheet(c, "--for", output_format, seed=9) == 1
    assert read_files(c) == expected_files


@pytest.mark.skipif(platform.machine() != "x86_64", reason="ties may round the other way")
def test_a_released_seed_keeps_its_sheets(tmp_path):
    assert run_worksheet(tmp_path, "--families", *list(FAMILIES)[:10], student_count=60) == 0
    answers = repr([float(row["answer"]) for row in read_key_rows(tmp_path)])
    assert hashlib.sha256(answers.encode()).hexdigest()[:16] == "64c5fb73ec05a8cc"


def test_key_matches_sheets_and_sheets_contain_no_answers(tmp_path):
    assert run_worksheet(tmp_path, seed=424242) == 0
    sheets, key = read_body(tmp_path / "sheets.html"), read_body(tmp_path / "key.html")
    assert not re.search(r"424242|[sS]eed |Answer:", sheets)
    answers = [row["answer"].replace("-", "−") for row in read_key_rows(tmp_path)]
    assert answers == re.findall(r"Answer: (.*?)\.</", key)
    assert len(answers) == sheets.count("<li>") == 18


def test_key_uses_no_scientific_notation(tmp_path):
    assert [format_decimal(x) for x in (9.1875e-6, -0.0, 2e6, 0.1 + 0.2)] == [
        "0.0000091875",
        "0",
        "2000000",
        "0.3",
    ]
    assert run_worksheet(tmp_path, "--families", "decaying schedule", student_count=200) == 0
    assert min(float(row["answer"]) for row in read_key_rows(tmp_path)) < 1e-4
    assert all(re.fullmatch(r"[\d.]+", row["answer"]) for row in read_key_rows(tmp_path))
    assert not re.search(r"\de[-−]\d", re.sub("<.*?>", "", read_body(tmp_path / "key.html")))


@pytest.mark.parametrize("family", FAMILIES)
def test_sixty_problems_have_correct_and_distinct_answers(family):
    problems = generate_problems(family, 60)
    for problem in problems:
        assert problem.answer == pytest.approx(float(solve_problem(family, problem.prompt)))
    min_distinct_count = {"tail bound": 35, "no hit": 50}.get(family, 60)
    assert len({problem.answer for problem in problems}) >= min_distinct_count


@pytest.mark.parametrize("name", ["solve for eta", "Solve-for-η", " solve_for_ETA "])
def test_family_names_are_normalized(name):
    assert export._find_family(name) == "solve for eta"


@pytest.mark.parametrize("name", ["3", "03", "3A", "theorem", "03_the_theorem.ipynb"])
def test_a_proof_goes_on_each_sheet_and_its_rubric_in_the_key(tmp_path, name):
    assert run_worksheet(tmp_path, "--proof", name) == 0
    sheets, key = read_body(tmp_path / "sheets.html"), read_body(tmp_path / "key.html")
    proof = export._find_proof("3")
    assert proof.key.startswith("theorem.")
    assert sheets.count(proof.title) == 3
    for secret in (proof.solution, *proof.rubric):
        assert (
            key.count(render_markdown(secret)),
            sheets.count(render_markdown(secret)),
        ) == (1, 0)


def test_letter_suffix_selects_a_later_proof():
    first, second = export._find_proof("13"), export._find_proof("13b")
    assert first != second
    assert second.key.startswith("tails.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--proof", "0"], "Choose from 2, 3"),
        (["--proof", "3b"], "no proof problem 3b"),
        (["--proof", "3", "--for", "Moodle"], "paper sheets only"),
        (["--families", *["bound"] * 11], "holds 10 problems"),
        (["--for", "canvas", "--families", *["bound"] * 21], "holds 20 pools"),
    ],
)
def test_invalid_options_write_no_files(tmp_path, capsys, arguments, message):
    assert run_worksheet(tmp_path / "week", *arguments) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def grade_as_moodle(question, response):
    """Moodle's rule: the first answer within its absolute tolerance counts."""
    for answer in question.iter("answer"):
        center, tolerance = Decimal(answer.findtext("text")), Decimal(answer.findtext("tolerance"))
        if abs(Decimal(response) - center) <= tolerance:
            return answer.get("fraction") == "100", convert_to_markdown(
                answer.findtext("feedback/text")
            )
    return False, None


@pytest.mark.parametrize("family", FAMILIES)
def test_moodle_grading_and_feedback_match_the_course(tmp_path, family):
    assert (
        run_worksheet(
            tmp_path / "R&D <1>", "--for", "moodle", "--families", family, student_count=20
        )
        == 0
    )
    category, *questions = ElementTree.parse(tmp_path / "R&D <1>/moodle.xml").getroot()
    assert category.findtext("category/text").endswith(f"R&D <1>/1. {family}")
    for question, problem in zip(questions, generate_problems(family, 20), strict=True):
        assert problem.prompt in convert_to_markdown(question.findtext("questiontext/text"))
        assert convert_to_markdown(question.findtext("generalfeedback/text")) == problem.solution
        for response in generate_responses(problem):
            verdict, (is_correct, feedback) = (
                problem.mark(response),
                grade_as_moodle(question, response),
            )
            assert is_correct == (verdict.status == "right"), response
            if not is_correct:
                is_known_mistake = verdict.message in [
                    diagnosis for _, diagnosis in problem.mistakes
                ]
                assert feedback == (verdict.message if is_known_mistake else None), response


def read_canvas_quiz(directory):
    with zipfile.ZipFile(directory / "canvas.zip") as package:
        manifest = ElementTree.fromstring(package.read("imsmanifest.xml"))
        files = [file.get("href") for file in manifest.iterfind(".//{*}file")]
        quiz, _settings = (ElementTree.fromstring(package.read(name)) for name in files)
    return quiz


def is_accepted_by_canvas(item, response):
    """Canvas's rule: a response is rounded to four decimal places, and every range gives full credit."""
    lows, highs = (item.iterfind(f".//{{*}}{end}") for end in ("vargte", "varlte"))
    rounded = round(Decimal(response), 4)
    ranges = zip(lows, highs, strict=True)
    return any(Decimal(low.text) <= rounded <= Decimal(high.text) for low, high in ranges)


@pytest.mark.parametrize("family", FAMILIES)
def test_canvas_grading_matches_the_course_and_lists_the_mistakes(tmp_path, family):
    assert run_worksheet(tmp_path, "--for", "canvas", "--families", family, student_count=20) == 0
    (group,) = read_canvas_quiz(tmp_path).iterfind(".//{*}section/{*}section")
    assert group.findtext(".//{*}selection_number") == "1"
    expected = generate_problems(family, 20, min_magnitude=0.01)
    for item, problem in zip(group.iterfind("{*}item"), expected, strict=True):
        prompt, solution, mistakes = (
            convert_to_markdown(t.text) for t in item.iterfind(".//{*}mattext")
        )
        assert problem.prompt in prompt
        assert solution == problem.solution
        assert not any(
            is_accepted_by_canvas(item, format_decimal(value)) for value, _ in problem.mistakes
        )
        assert all(
            f"${format_decimal(value)}$: {feedback}" in mistakes
            for value, feedback in problem.mistakes
        )
        for response in generate_responses(problem):
            if problem.mark(response).status == "right":
                assert is_accepted_by_canvas(item, response), response
            elif is_accepted_by_canvas(
                item, response
            ):  # only the fourth decimal place may explain the difference
                nearby = (float(response) + step for step in (-1e-4, 1e-4, 0))
                candidates = (*nearby, round(float(response), 4))
                assert any(problem.mark(x).status == "right" for x in candidates), response


def test_a_tie_may_be_rounded_either_way():
    tie = Number(title="", prompt="", solution="", answer=-0.125)
    question = ElementTree.fromstring(platforms.render_moodle_xml("", {"": [tie]}))[1]
    grades = [grade_as_moodle(question, response)[0] for response in ("-0.12", "-0.122", "-0.13")]
    assert grades == [True, False, True]


def test_a_pool_never_repeats_a_problem(tmp_path, capsys):
    assert (
        run_worksheet(
            tmp_path, "--for", "moodle", "--families", "no hit", "bound", student_count=300
        )
        == 0
    )
    quiz = ElementTree.parse(tmp_path / "moodle.xml")
    prompts = [text.text for text in quiz.iterfind(".//questiontext/text")]
    sizes = list(map(int, re.findall(r"(\d+) different", capsys.readouterr().out)))
    assert sizes == [115, 300]
    assert len(set(prompts)) == len(prompts) == sum(sizes)


def test_different_canvas_quizzes_have_distinct_ids(tmp_path):
    for name, seed in (("a", 1), ("b", 2)):
        assert run_worksheet(tmp_path / name / "week", "--for", "canvas", seed=seed) == 0
    a, b = (read_canvas_quiz(tmp_path / name / "week") for name in "ab")
    ids = [
        element.get("ident") for quiz in (a, b) for element in quiz.iter() if element.get("title")
    ]
    assert len(set(ids)) == len(ids) == 2 * (1 + 6 + 18)


@pytest.mark.parametrize("relative_path", [".", "course/week 3"])
def test_git_add_stages_sheets_but_not_answers(tmp_path, relative_path):
    directory = tmp_path / relative_path
    run_git(tmp_path, "init")
    directory.mkdir(parents=True, exist_ok=True)
    (directory / ".gitignore").write_bytes(b"!*.html\r\ndraft.tex")
    for name in ("notes.tex", "draft.tex"):
        (directory / name).touch()
    assert [
        run_worksheet(directory, "--for", output_format) for output_format in OUTPUT_FORMATS
    ] == [0] * 3
    run_git(tmp_path, "add", "-A")
    assert run_git(directory, "ls-files") == [".gitignore", "notes.tex", "sheets.html"]


def test_a_key_that_git_tracks_is_not_written_again(tmp_path, capsys):
    run_git(tmp_path, "init")
    assert run_worksheet(tmp_path / "week") == 0
    run_git(tmp_path, "add", "-f", "week/key.csv")
    shutil.rmtree(tmp_path / "week")
    assert run_worksheet(tmp_path / "week", seed=8) == 1
    assert "Git tracks" in capsys.readouterr().err
    assert not (tmp_path / "week").exists()


@pytest.mark.parametrize("output_format", OUTPUT_FORMATS)
@pytest.mark.parametrize("relative_path", [".", "homework/week"])
def test_no_answers_are_written_into_a_site(tmp_path, capsys, output_format, relative_path):
    (tmp_path / answer_files.MANIFEST_NAME).touch()
    assert run_worksheet(tmp_path / relative_path, "--for", output_format) == 1
    assert "exported site" in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 1


def test_no_answers_are_written_into_the_library():
    directory = Path(course_lib.__file__).with_name("week")
    assert run_worksheet(directory) == 1
    assert not directory.exists()


@pytest.mark.parametrize("relative_path", [".", "week"])
def test_export_refuses_a_directory_that_contains_answers(tmp_path, relative_path):
    assert run_worksheet(tmp_path / relative_path) == 0
    assert main(["export", str(tmp_path)]) == 1
    assert not (tmp_path / "index.html").exists()
