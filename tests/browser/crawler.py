"""Helpers that exercise a page's links and controls with real pointer events."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser import driver

CONTROL_SELECTOR = "button, summary, select:not(#lesson), [type=range], [data-event=pick]"
# Two controls have the same kind if the same event handler processes them.
GET_CONTROL_KIND_JS = """e => {
    const isNamed = ["play", "press"].includes(e.dataset.event) && /^[a-z]+$/.test(e.dataset.name);
    const panelClass = e.closest(".sgd")?.classList[1];
    const detailsKey = e.matches("summary") && (e.parentElement.id || e.parentElement.className);
    const action = [e.dataset.event ?? e.className, isNamed && e.dataset.name, e.dataset.turn];
    return [panelClass, e.localName, e.id, ...action, detailsKey].filter(Boolean).join(" ");
}"""
IS_USABLE_JS = (
    "e => !e.disabled && e.checkVisibility({visibilityProperty: true}) && e.offsetWidth > 1"
)
OBSERVE_MUTATIONS_JS = """e => {
    window.mutationObserver?.disconnect();
    window.hasChanged = false;
    const isChange = (record) => record.type !== "attributes"
        || record.target.getAttribute(record.attributeName) !== record.oldValue;
    window.mutationObserver = new MutationObserver((records) =>
        (window.hasChanged ||= records.some(isChange)));
    const scope = e.closest(".sgd, .cell:not(summary), details, #work") ?? document.documentElement;
    mutationObserver.observe(scope,
        {subtree: true, childList: true, characterData: true, attributeOldValue: true});
}"""
IS_PAGE_IDLE_JS = """() => [...document.querySelectorAll(".sgd")].every((root) => !root.sgd?.busy)
    && ![...document.querySelectorAll(".run")].some((button) => button.textContent === "Stop")"""
FIND_UNVISITED_LINK_JS = """visited => [...document.links]
    .find((a) => a.host === location.host && !visited.includes(a.href))"""
PAUSE_DEMOS_JS = "document.querySelectorAll('.sgd-demo').forEach((root) => root.sgd?.pause())"


def throttle_cpu(page, rate):
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setCPUThrottlingRate", {"rate": rate})


class ControlTester:
    """Operates one control of each kind, and records which kinds had an effect."""

    def __init__(self, page):
        self.page, self.working_kinds, self.ineffective_kinds, self.events = page, set(), set(), []
        for event_name in ("download", "filechooser"):
            page.on(event_name, lambda event: self.events.append(event))
        page.on("dialog", lambda dialog: dialog.accept())

    def operate_controls(self, container):
        """Operate controls in `container` until no untried kind remains.

        Each success retries the ineffective kinds: it may reveal controls, or enable Reset.
        """
        tried_kinds = set()
        while kind_and_control := self._find_next_control(container, tried_kinds):
            kind, control = kind_and_control
            if self._has_effect(control):
                self.working_kinds.add(kind)
                self.ineffective_kinds.discard(kind)
                tried_kinds.clear()
            else:
                self.ineffective_kinds.add(kind)
                tried_kinds.add(kind)

    def _find_next_control(self, container, tried_kinds):
        controls = container.locator(CONTROL_SELECTOR)
        kinds = controls.evaluate_all(
            f"elements => elements.map(e => ({IS_USABLE_JS})(e) && ({GET_CONTROL_KIND_JS})(e))"
        )
        candidates = [
            (k, i) for i, k in enumerate(kinds) if k and k not in self.working_kinds | tried_kinds
        ]
        # Kinds that have not failed come first; among them, summaries, which reveal controls.
        candidates.sort(
            key=lambda pair: (pair[0] in self.ineffective_kinds, "summary" not in pair[0])
        )
        return candidates and (candidates[0][0], controls.nth(candidates[0][1]).element_handle())

    def _has_effect(self, control):
        page, event_count = self.page, len(self.events)
        control.scroll_into_view_if_needed()
        if control.get_attribute("data-event") == "check":
            control.evaluate_handle(
                "e => e.closest('.sgd').querySelector('[data-event=answer]')"
            ).fill("7")
        if control.get_attribute("data-event") in ("undo", "restart"):
            control.evaluate_handle("e => e.closest('.sgd').querySelector('.sgd-option')").click()
        if control.get_attribute("data-name") == "back":
            control.evaluate_handle(
                "e => e.parentElement.querySelector('[data-name=next]')"
            ).click()
        page.evaluate(PAUSE_DEMOS_JS)
        page.wait_for_function(IS_PAGE_IDLE_JS)
        control.evaluate(OBSERVE_MUTATIONS_JS)
        self._operate_control(control)
        if (
            control.get_attribute("id") == "open-search"
        ):  # its modal dialog blocks the other controls
            page.get_by_role("searchbox").press("Escape")
        page.wait_for_timeout(150)  # wait for a download or filechooser event
        page.wait_for_function(IS_PAGE_IDLE_JS)
        return page.evaluate("hasChanged") or len(self.events) > event_count

    def _operate_control(self, control):
        if control.get_attribute("data-event") == "drag":
            driver.drag_handle(self.page, control, 40, -30)
        elif control.evaluate("e => e.matches('select')"):  # no dropdown when headless
            control.select_option(index=control.evaluate("e => (e.selectedIndex + 1) % e.length"))
        elif control.get_attribute("type") == "range":
            is_in_lower_half = control.evaluate("e => e.value - e.min < e.max - e.value")
            box = control.bounding_box()
            x = box["width"] * (0.9 if is_in_lower_half else 0.1)
            control.click(position={"x": x, "y": box["height"] / 2})
        else:
            control.click()


def check_links(page, visited_urls, follows_excerpts=True):
    """Click each same-host link not in `visited_urls`, assert that its target shows, and return."""
    page_url = page.url.partition("#")[0]
    while link := page.evaluate_handle(FIND_UNVISITED_LINK_JS, list(visited_urls)).as_element():
        link_url = link.evaluate("a => a.href")
        visited_urls.add(link_url)
        for _ in range(link.evaluate("a => a.closest('details') ? 4 : 0")):
            summary = link.evaluate_handle(
                """a => [...document.querySelectorAll("details:not([open])")]
                    .find((details) => details.contains(a))?.firstElementChild"""
            ).as_element()
            if summary:
                summary.click()
        if not link.evaluate(IS_USABLE_JS):  # in a hidden part of a tour
            continue
        if link.get_attribute("download") is not None:
            with page.expect_download() as download:
                link.click()
            assert download.value.failure() is None
            continue
        opens_excerpt = link.get_attribute("aria-haspopup")
        link.click()
        if opens_excerpt:  # whose own link leads to the target
            source_link = page.locator(".excerpt-source")
            assert source_link.evaluate("a => a.hash") == f"#{urlsplit(link_url).fragment}"
            if not follows_excerpts:
                page.keyboard.press("Escape")
                continue
            link_url = source_link.evaluate("a => a.href")  # index.html links to itself
            source_link.click()
        page.wait_for_url(
            lambda url, expected_url=link_url: url.startswith(expected_url),
            wait_until="domcontentloaded",
        )
        if urlsplit(link_url).fragment:
            expect(page.locator(":target")).to_be_in_viewport()
        else:
            expect(page.locator("main :is(h1, .current)").first).to_be_visible()
        if page.url.partition("#")[0] != page_url:
            page.go_back(wait_until="domcontentloaded")
