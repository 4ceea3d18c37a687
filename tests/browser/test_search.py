"""Search, in the reading edition from a file URL and on the live site."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import driver

GET_HIGHLIGHTS_JS = """() => [...CSS.highlights.get("search") ?? []].map((range) => {
    const { top, bottom } = range.getBoundingClientRect();
    return [range.toString(), top > 0 && bottom < innerHeight];
})"""


@pytest.fixture
def glossary_url(lookup_directory):
    return (lookup_directory / "my-glossary.html").as_uri()


def search_for(page, query):
    page.keyboard.press("/")
    page.keyboard.type(query)
    expect(page.locator("#search-dialog [role=status]")).to_contain_text(
        re.compile("result|Nothing")
    )
    return page.locator("#search-dialog li")


def test_first_result_matches_what_a_student_types(page, glossary_url):
    page.goto(glossary_url)
    for query, expected_text in {
        "Lemma 2.5": "Lemma 2.5: The proximal lemma",
        "lemma2.5": "Lemma 2.5: The proximal lemma",
        "Lemma 2.1": "Definition 2.1: Convexity",
        "def 2.1": "Definition 2.1: Convexity",
        "iid": "Draws are i.i.d.",
        "I.I.D": "Draws are i.i.d.",
        "non-expansive": "It increases no distance",
        "non expansiveness": "It increases no distance",
        "generalisation": "uses in generalization",
        "monotonicity": "A monotone schedule",
        "what is a sub-gradient?": "Take a subgradient",
        "subgraident": "Take a subgradient",
        "subgr": "Take a subgradient",
        "step-size eta": "Step size η",
        "dozen": "What is half of a dozen?",
        "<b> draws": "Use <b>",
    }.items():
        expect(search_for(page, query).first).to_contain_text(expected_text)
        page.keyboard.press("Escape")
    expect(search_for(page, "proximal lemma")).to_have_count(1)  # its copy is not listed
    page.keyboard.press("Escape")
    expect(search_for(page, "withheld")).to_have_count(0)


def test_result_expands_its_block_and_highlights_the_word(page, glossary_url):
    page.goto(glossary_url)
    for _ in range(2):  # from another page, then at the same URL
        search_for(page, "subgradients")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Take a subgradient.").last).to_be_in_viewport()
        assert page.evaluate(GET_HIGHLIGHTS_JS) == [["subgradient", True]]
        page.get_by_text("Why", exact=True).click()
        page.locator("#further > summary").click()


def test_result_leads_to_a_heading_inside_a_long_cell(page, glossary_url):
    page.goto(glossary_url)
    search_for(page, "uses").first.click()
    expect(page.get_by_role("heading", name="Uses?")).to_be_in_viewport()
    assert page.evaluate(GET_HIGHLIGHTS_JS) == [["Uses", True]]


def test_solution_is_found_but_not_quoted(page, glossary_url):
    page.goto(glossary_url)
    result = search_for(page, "bisection")
    expect(result).to_contain_text("Solution: Halving")
    expect(result).not_to_contain_text("Six")
    result.click()
    expect(page.get_by_text("Six, by bisection.")).to_be_in_viewport()


@pytest.mark.parametrize("edition", ["reading", "live"])
def test_result_opens_its_tour_stop(page, request, edition):
    if edition == "live":
        driver.open_live_page(page, request.getfixturevalue("live_lookup_url"))
    else:
        page.goto(request.getfixturevalue("glossary_url"))
    for _ in range(2):
        search_for(page, "hyperbola")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        expect(page.locator(".sgd-count")).to_have_text("2 of 3")
        expect(page.locator(".sgd-count")).to_be_in_viewport()
        page.get_by_role("button", name="Continue").click()  # leaves the focus in the panel
        expect(page.locator(".sgd-count")).to_have_text("3 of 3")


def test_slash_is_typed_in_a_text_box_and_the_index_loads_on_demand(page, live_lookup_url):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    driver.open_live_page(page, live_lookup_url)
    for text_box in (page.get_by_label("Your answer"), page.locator("textarea").first):
        text_box.fill("")
        page.keyboard.type("12/2")
        expect(text_box).to_have_value("12/2")
    assert not [url for url in urls if url.endswith(("search-index.js", "excerpts.js"))]

    page.route("**/search-index.js", lambda route: route.abort(), times=1)
    for expected_status in ("could not be loaded", "Type a word"):
        page.get_by_role("button", name="Search").click()
        expect(page.get_by_role("dialog")).to_contain_text(expected_status)
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="Search")).to_be_focused()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_search_is_accessible_by_touch_on_a_phone(browser, glossary_url, theme):
    page = driver.create_offline_page(
        browser, 320, 600, has_touch=True, is_mobile=True, color_scheme=theme
    )
    page.goto(glossary_url)
    page.get_by_role("button", name="Search").tap()
    page.keyboard.type("lemma")
    result = page.get_by_role("link", name="The proximal lemma")
    expect(result).to_be_in_viewport(ratio=1)
    assert driver.find_accessibility_violations(page, "body") == []
    result.tap()
    expect(page.get_by_role("heading", name="Lemma 2.5")).to_be_in_viewport()
    page.context.close()
