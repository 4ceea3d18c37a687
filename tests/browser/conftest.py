import os
from types import SimpleNamespace

import pytest

from course_lib.editions import lessons
from course_lib.editions.site.export import export_site, get_page_name
from tests.browser import driver
from tests.browser.lookup_course import write_course


@pytest.fixture(scope="module")
def browser():
    if driver.CHROMIUM is None:
        fail_or_skip = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        fail_or_skip("No Chromium on PATH. Install it, or set CHROMIUM to its executable.")
    with driver.launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = driver.create_offline_page(browser)
    yield page
    page.context.close()
    assert page.blocked_urls == []


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The live site, served under a subpath."""
    root = tmp_path_factory.mktemp("host")
    directory = export_site(root / "a class" / "sgd", live=True).parent
    with driver.serve_directory(root) as (origin, request_log):

        def get_url(lesson):
            return f"{origin}/a%20class/sgd/{get_page_name(lessons.find_lesson(str(lesson)).name)}"

        yield SimpleNamespace(directory=directory, get_url=get_url, request_log=request_log)


@pytest.fixture(scope="session")
def lookup_directory(tmp_path_factory):
    """The reading edition of the course in lookup_course.py."""
    directory = tmp_path_factory.mktemp("lookup")
    return export_site(directory / "the site", write_course(directory)).parent


@pytest.fixture(scope="session")
def live_lookup_url(tmp_path_factory):
    """The first page of the same course, live."""
    directory = tmp_path_factory.mktemp("live-lookup")
    export_site(directory / "site", write_course(directory), live=True)
    with driver.serve_directory(directory) as (origin, _):
        yield f"{origin}/site/"
