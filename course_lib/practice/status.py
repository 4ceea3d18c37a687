"""The status of questions and problem families, computed by grading the saved answers again."""

from collections import Counter
from typing import Literal

from course_lib.practice.generated.attempts import get_latest_attempt
from course_lib.practice.generated.families import FAMILIES, FAMILIES_BY_TOPIC
from course_lib.practice.question import Question
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.saved_answers import load_answer
from course_lib.practice.syllabus import get_lessons

type QuestionStatus = Literal["done", "to revisit", "not tried"]


def get_status(question: Question, answers: dict[str, object]) -> QuestionStatus:
    """Return the status of `question`. `answers` is the result of `AnswerStore.read`."""
    saved = answers.get(question.key) if question.is_shipped else load_answer(question)
    answer = question.parse_saved_answer(saved)
    verdict = None if answer is None else question.grade_answer(answer)
    if verdict is None:
        return "not tried"
    return "done" if verdict.status == "right" else "to revisit"


def count_done_questions() -> dict[str, tuple[int, int]]:
    """Map the URL of each page that has questions to its done count and its question count."""
    answers = get_answer_store().read()
    statuses_by_url = {
        lesson.link: [get_status(question, answers) for question, _ in lesson.questions]
        for lesson in get_lessons()
    }
    return {
        url: (statuses.count("done"), len(statuses))
        for url, statuses in statuses_by_url.items()
        if statuses
    }


def find_weak_families() -> list[str]:
    """Return the families whose topics have wrong answers, in descending order of their count."""
    answers, wrong_counts = get_answer_store().read(), Counter[str]()
    for lesson in get_lessons() if answers else ():
        for question, _ in lesson.questions:
            if get_status(question, answers) == "to revisit":
                topic_families = FAMILIES_BY_TOPIC.get(question.key.partition(".")[0], ())
                wrong_counts.update(FAMILIES_BY_TOPIC.get(question.key, topic_families))
    for family in FAMILIES:
        if attempt := get_latest_attempt(family, answers):
            wrong_counts[family] += not attempt.is_right
    return [family for family, count in wrong_counts.most_common() if count]
