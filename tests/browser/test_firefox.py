"""A smoke test of the live site in Firefox."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.fixture
def firefox():
    if not (FIREFOX and (geckodriver := shutil.which("geckodriver"))):
        fail_or_skip = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        fail_or_skip("Firefox and geckodriver must be on PATH.")
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = FIREFOX
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as browser:
        yield browser


def run_smoke_test(browser, url):
    def find_element(selector):
        element = WebDriverWait(browser, 60).until(
            lambda _: browser.find_element("css selector", selector)
        )
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def wait_for_text(selector, expected_text):
        WebDriverWait(browser, 60).until(
            lambda _: (
                expected_text
                in browser.execute_script(
                    "return document.querySelector(arguments[0])?.textContent ?? ''", selector
                )
            )
        )

    def replace_text(selector, *keys):
        find_element(selector).send_keys(Keys.CONTROL, "a")
        find_element(selector).send_keys(*keys)

    browser.set_window_size(1300, 1000)
    browser.get(url)
    find_element("body.live")
    for stop_name in ("2", "all"):
        find_element(f"[data-event=stop][data-name='{stop_name}']:not([hidden])").click()
        wait_for_text(".sgd-bar", "2 of" if stop_name == "2" else "Back to the tour")
    initial_readout = find_element(".sgd-numbers").text
    ActionChains(browser).drag_and_drop_by_offset(
        find_element("[data-event=drag]"), -60, 90
    ).perform()
    WebDriverWait(browser, 60).until(lambda _: find_element(".sgd-numbers").text != initial_readout)
    for typed_text, verdict_selector in (("0.1", ".sgd-wrong"), ("0.2", ".sgd-right")):
        replace_text("[data-event=answer]", typed_text, Keys.ENTER)
        wait_for_text(verdict_selector, typed_text)
    replace_text(".attempt textarea", "while True: pass")
    find_element(".attempt .run").click()
    wait_for_text(".attempt .run", "Stop")
    find_element(".attempt .run").click()
    wait_for_text(".attempt .output", "Stopped")
    browser.refresh()
    find_element("body.live")
    assert find_element(".attempt textarea").get_property("value") == "while True: pass"
    find_element("[data-event=answer]")
    wait_for_text(".sgd-right", "0.2")
    request_urls = browser.execute_script(
        "return performance.getEntriesByType('resource').map(r => r.name)"
    )
    assert all(request_url.startswith("http://127.0.0.1:") for request_url in request_urls)


@pytest.mark.slow
def test_drag_answers_stop_and_reload_work_in_firefox(firefox, site):
    run_smoke_test(firefox, site.get_url(1))
