import pytest

from course_lib.practice import syllabus
from course_lib.practice.storage.answers import get_answer_store
from course_lib.practice.storage.location import set_current_cell


@pytest.fixture(autouse=True)
def answer_store(tmp_path):
    """An empty store in a temporary file, as a kernel has."""
    get_answer_store.cache_clear()
    get_answer_store().path = tmp_path / "answers.jsonl"
    yield get_answer_store()
    set_current_cell(None)
    syllabus.publish_syllabus(None)
    get_answer_store.cache_clear()
