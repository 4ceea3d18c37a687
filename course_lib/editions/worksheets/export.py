"""Homework from the practice families: different problems for each student, on paper or online."""

import csv
import io
import itertools
import re
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from course_lib.editions import assets, lessons
from course_lib.editions.worksheets import answer_files, platforms
from course_lib.hosts.rendering import markdown
from course_lib.practice import syllabus
from course_lib.practice.generated.families import FAMILIES, SETTING, generate_problem
from course_lib.practice.generated.formatting import format_decimal
from course_lib.practice.generated.parameters import ClassProblemRandom
from course_lib.practice.marking import Number, Proof

DEFAULT_FAMILIES = [
    "prox by hand",
    "bound",
    "solve for n",
    "no hit",
    "weighted sampler",
    "decaying schedule",
]
MAX_STUDENT_COUNT = 1000
MAX_PROBLEMS_PER_PAGE = 10
MAX_POOL_COUNT = 20


def write_worksheets(
    directory: Path,
    student_count: int,
    seed: int | None,
    family_arguments: Sequence[str],
    output_format: str,
    proof_name: str | None,
) -> list[str]:
    """Write the files for `output_format` ("paper", "moodle" or "canvas"). Return lines to print."""
    if not 1 <= student_count <= MAX_STUDENT_COUNT:
        raise ValueError(f"--students must be from 1 to {MAX_STUDENT_COUNT}; got {student_count}.")
    families = [
        _find_family(name)
        for argument in family_arguments
        for name in argument.split(",")
        if name.strip()
    ] or DEFAULT_FAMILIES
    seed = secrets.randbelow(10**9) if seed is None else seed
    if output_format == "paper":
        proof = _find_proof(proof_name) if proof_name else None
        return _write_paper(directory, student_count, seed, families, proof)
    if proof_name:
        raise ValueError("A platform cannot grade a proof. Use --proof for paper sheets only.")
    return _write_pools(directory, student_count, seed, families, output_format)


def _write_paper(
    directory: Path, student_count: int, seed: int, families: Sequence[str], proof: Proof | None
) -> list[str]:
    if len(families) > MAX_PROBLEMS_PER_PAGE:
        raise ValueError(
            f"A page holds {MAX_PROBLEMS_PER_PAGE} problems; got {len(families)} --families. Choose fewer."
        )
    columns = [
        itertools.islice(
            _generate_distinct_problems(
                family, student_count, ClassProblemRandom(f"{seed} {index}")
            ),
            student_count,
        )
        for index, family in enumerate(families)
    ]
    sheets = list(zip(*columns, strict=True))

    template = assets.get_template("worksheets/templates/worksheet.html.j2")
    context = {
        "sheets": sheets,
        "proof": proof,
        "setting": SETTING,
        "render_markdown": markdown.render_markdown,
        "styles": assets.build_stylesheet(),
        "format_decimal": format_decimal,
    }
    key_csv = io.StringIO()
    rows = [
        (student, number, family, format_decimal(problem.answer))
        for student, sheet in enumerate(sheets, start=1)
        for number, (family, problem) in enumerate(zip(families, sheet, strict=True), start=1)
    ]
    csv.writer(key_csv).writerows([("sheet", "problem", "family", "answer"), *rows])
    answer_files.write_files(
        directory,
        public_files={"sheets.html": template.render(context, is_key=False).encode()},
        private_files={
            "key.html": template.render(context, is_key=True, seed=seed).encode(),
            "key.csv": key_csv.getvalue().encode(),
        },
    )
    page_count_text = "two pages" if proof else "one page"
    return [
        f"Hand out {directory / 'sheets.html'}: {page_count_text} for each of {student_count} students.",
        f"Keep key.html and key.csv, beside it, to yourself. Git ignores them. The seed is {seed}.",
    ]


def _write_pools(
    directory: Path, student_count: int, seed: int, families: Sequence[str], output_format: str
) -> list[str]:
    if len(families) > MAX_POOL_COUNT:
        raise ValueError(
            f"A quiz holds {MAX_POOL_COUNT} pools; got {len(families)} --families. Choose fewer."
        )
    platform = platforms.PLATFORMS[output_format]
    pools = {}
    for index, family in enumerate(families):
        problems_by_prompt: dict[str, Number] = {}
        for problem in _generate_distinct_problems(
            family, student_count, ClassProblemRandom(f"{seed} {index}"), platform.min_magnitude
        ):
            problems_by_prompt[problem.prompt] = problem
            if len(problems_by_prompt) == student_count:
                break
        pools[f"{index + 1}. {family}"] = list(problems_by_prompt.values())
    content = platform.render_file(f"The stability of SGD: {directory.name}", pools)
    answer_files.write_files(
        directory, public_files={}, private_files={platform.file_name: content}
    )
    return [
        f"Import {directory / platform.file_name} {platform.import_instructions}",
        *(f"Pool {name}: {len(pool)} different problems." for name, pool in pools.items()),
        f"The file holds the answers, so keep it to yourself. Git ignores it. The seed is {seed}.",
    ]


def _find_family(name: str) -> str:
    normalized_name = " ".join(re.split(r"[\s_-]+", name.strip().lower().replace("η", "eta")))
    for family in FAMILIES:
        if family.lower() == normalized_name:
            return family
    choices = ", ".join(f'"{family}"' for family in FAMILIES)
    raise ValueError(f"There is no family {name!r}. Choose from {choices}, with the quotes.")


def _find_proof(name: str) -> Proof:
    """Return the proof problem of the lesson `name`. A suffix selects a later one, as in "13b"."""
    proofs = {}
    for lesson in syllabus.get_lessons():
        lesson_proofs = [
            question for question, _ in lesson.questions if isinstance(question, Proof)
        ]
        for suffix, proof in zip(("", *"bcdefgh"), lesson_proofs, strict=False):
            proofs[f"{int(lesson.link[:2])}{suffix}"] = proof
    if match := re.fullmatch(r"(\d+)(?:a|([b-h]))?", name.strip().lower()):
        label = f"{int(match[1])}{match[2] or ''}"
    else:
        label = lessons.find_lesson(name).stem.partition("_")[0].removeprefix("0")
    if label not in proofs:
        raise ValueError(f"There is no proof problem {label}. Choose from {', '.join(proofs)}.")
    return proofs[label]


def _generate_distinct_problems(
    family: str, student_count: int, rng: ClassProblemRandom, min_magnitude: float = 0
) -> Iterator[Number]:
    """Yield at least `student_count` problems. No answer repeats until all those found are used."""
    problems_by_answer: dict[str, list[Number]] = {}
    for _ in range(max(3000, 4 * student_count)):
        problem = generate_problem(family, rng)
        if 0 < abs(problem.answer) < min_magnitude:
            continue
        # Answers count as different only if they still differ when rounded as a student may.
        rounded = format_decimal(problem.answer, None if problem.whole else 2)
        problems_by_answer.setdefault(rounded, []).append(problem)
        if len(problems_by_answer) == student_count:
            break
    for index in range(max(student_count, *map(len, problems_by_answer.values()))):
        for group in problems_by_answer.values():
            yield group[index % len(group)]
