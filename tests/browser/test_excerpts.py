"""A link to a numbered statement or a glossary term opens it in a popover."""

import pytest
from playwright.sync_api import expect

from tests.browser import driver


@pytest.fixture
def glossary_url(lookup_directory):
    return (lookup_directory / "my-glossary.html").as_uri()


def get_popover(page, label):
    return page.get_by_role("dialog", name=label, exact=True)


def test_keyboard_opens_nested_excerpts_and_escape_closes_one_at_a_time(page, glossary_url):
    page.goto(glossary_url)
    link, lemma = page.get_by_role("link", name="Lemma 2.5").first, get_popover(page, "Lemma 2.5")
    for _ in range(2):
        link.press("Enter")
        expect(lemma).to_be_focused()
        expect(lemma.locator("math")).to_be_visible()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(get_popover(page, "Definition 2.1")).to_contain_text("Chords lie above")
        page.keyboard.press("Escape")
        expect(lemma.get_by_role("link", name="convex")).to_be_focused()
        page.keyboard.press("Escape")
        expect(link).to_be_focused()
        expect(page.locator(".excerpt-popover")).to_have_count(0)
    assert page.url == glossary_url


def test_pointer_toggles_an_excerpt_and_follows_it_to_its_page(page, glossary_url):
    page.goto(glossary_url)
    link, lemma = page.get_by_role("link", name="Lemma 2.5").first, get_popover(page, "Lemma 2.5")
    for close in (link.click, page.locator("h1").click, lemma.get_by_text("Close").click):
        link.click()
        expect(lemma).to_be_in_viewport(ratio=1)
        close()
        expect(page.locator(".excerpt-popover")).to_have_count(0)
    link.click()
    lemma.get_by_role("link", name="nonexpansive").click()
    get_popover(page, "Nonexpansive").get_by_role("link", name="Go to it").click()
    expect(page.locator(".excerpt-popover")).to_have_count(0)
    expect(page.locator(":target")).to_have_text("Nonexpansive")
    link.click()
    lemma.get_by_role("link", name="Go to it in “One”").click()
    page.wait_for_url("**/one.html#Lemma-2.5")
    expect(page.locator(":target")).to_be_in_viewport()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_touch_opens_an_accessible_excerpt_on_a_phone(browser, glossary_url, theme):
    page = driver.create_offline_page(
        browser, 320, 600, has_touch=True, is_mobile=True, color_scheme=theme
    )
    page.goto(glossary_url)
    page.get_by_role("link", name="η").tap()
    expect(get_popover(page, "Step size η")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Lemma 2.5").first.tap()
    expect(page.get_by_role("dialog")).to_have_accessible_name("Lemma 2.5")
    assert driver.find_accessibility_violations(page, "body") == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.context.close()


def test_other_links_and_a_failed_download_navigate(page, lookup_directory):
    page.route("**/excerpts.js", lambda route: route.abort())
    with driver.serve_directory(lookup_directory) as (origin, _):
        page.goto(origin)
        page.get_by_role("link", name="Lemma 2.5").first.click()
        expect(page.locator(":target")).to_have_text("Lemma 2.5")
        page.get_by_role("link", name="the end").click()
        expect(page.locator(":target")).to_have_text("Going further")


def test_link_that_python_renders_later_opens_an_excerpt(page, live_lookup_url):
    driver.open_live_page(page, live_lookup_url)
    question = page.locator(".sgd-question").first
    for answer_text in ("7\n", ".0\n"):  # the second reply replaces the link's attributes
        question.get_by_role("textbox").click()
        page.keyboard.type(answer_text)
        driver.wait_for_panel_idle(question).get_by_role("link", name="the lemma").click()
        expect(get_popover(page, "Lemma 2.5")).to_contain_text("The proximal lemma")
        page.keyboard.press("Escape")
        expect(question.get_by_role("link", name="the lemma")).to_be_focused()
    assert page.url == live_lookup_url
