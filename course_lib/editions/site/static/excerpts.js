// A link to a numbered statement or a glossary term opens its excerpt in a popover beside the link.
// The browser closes popovers on Escape, innermost first, and on a click outside them.

const POPOVER_MARGIN_PX = 8;

/** Return the "PAGE#ANCHOR" that `link` leads to, if that is an excerpt. */
function getExcerptKey(link) {
  const url = link.getAttribute("href") ?? "";
  try {
    const key = decodeURIComponent(url.startsWith("#") ? currentPageName + url : url);
    return EXCERPT_KEYS.has(key) ? key : undefined;
  } catch {
    return undefined; // a malformed percent-escape
  }
}

function markExcerptLinks(container) {
  for (const link of container.querySelectorAll("a[href]:not([aria-haspopup], .excerpt-source, .copy > h4 > a)")) {
    if (getExcerptKey(link)) Object.assign(link, { ariaHasPopup: "dialog", ariaExpanded: false });
  }
}

function createPopover(key, { label, pageTitle, html }) {
  const popover = createElement("div", { className: "excerpt-popover", popover: "auto", role: "dialog", ariaLabel: label, tabIndex: -1 });
  const content = createElement("div", { className: "excerpt-content markdown-cell", innerHTML: html });
  const sourceLink = createElement("a", { className: "excerpt-source", href: shortenUrl(key) }, `Go to it in “${pageTitle}”`);
  const closeButton = createElement("button", { onclick: () => popover.hidePopover() }, "Close");
  sourceLink.onclick = (event) => isPlainClick(event) && document.querySelector(".excerpt-popover").hidePopover();
  markExcerptLinks(content);
  popover.append(content, createElement("div", { className: "excerpt-actions" }, sourceLink, closeButton));
  return popover;
}

/** Place `popover` below `link`, or above it if only that fits, and in any case inside the viewport. */
function positionPopover(popover, link) {
  const linkBox = link.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = popover;
  const maxLeft = document.documentElement.clientWidth - width - POPOVER_MARGIN_PX;
  const maxTop = innerHeight - height - POPOVER_MARGIN_PX;
  const [topIfBelow, topIfAbove] = [linkBox.bottom + POPOVER_MARGIN_PX, linkBox.top - POPOVER_MARGIN_PX - height];
  const top = topIfBelow > maxTop && topIfAbove >= POPOVER_MARGIN_PX ? topIfAbove : Math.min(topIfBelow, maxTop);
  const left = Math.max(POPOVER_MARGIN_PX, Math.min((linkBox.left + linkBox.right - width) / 2, maxLeft));
  Object.assign(popover.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}

async function openExcerpt(link) {
  const key = getExcerptKey(link);
  await loadScript("excerpts.js").catch(() => {});
  const excerpt = window.sgdExcerpts?.[key];
  if (!excerpt) return location.assign(link.href); // offline, or the site has been exported again
  if (link.ariaExpanded === "true" || !link.checkVisibility()) return; // a second click while loading
  const popover = createPopover(key, excerpt);
  const listeners = new AbortController();
  (link.closest(".excerpt-popover") ?? document.body).append(popover); // a descendant keeps its parent popover open
  popover.addEventListener("beforetoggle", ({ newState }) => {
    link.ariaExpanded = newState === "open";
    if (newState === "open") return;
    listeners.abort();
    if (popover.contains(document.activeElement)) link.focus({ preventScroll: true });
    setTimeout(() => popover.remove());
  });
  popover.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && !popover.contains(relatedTarget) && !listeners.signal.aborted) popover.hidePopover();
  });
  popover.showPopover({ source: link });
  popover.dispatchEvent(new Event("contentshown", { bubbles: true })); // site.js shrinks its wide formulas
  positionPopover(popover, link);
  addEventListener("resize", () => positionPopover(popover, link), { signal: listeners.signal });
  popover.focus({ preventScroll: true });
}

function setUpExcerpts() {
  const findExcerptLink = ({ target }) => target.closest?.('a[aria-haspopup="dialog"]');
  let linkBeingClosed; // a pointer closes a popover before its click event, which must not reopen it
  document.addEventListener("pointerdown", (event) => {
    const link = findExcerptLink(event);
    linkBeingClosed = link?.ariaExpanded === "true" ? link : undefined;
  });
  const handleClick = (event) => {
    const link = findExcerptLink(event);
    if (!link || !isPlainClick(event)) return;
    event.preventDefault();
    event.stopPropagation(); // the link may be inside an option's button or a summary
    if (!event.detail || link !== linkBeingClosed) openExcerpt(link);
  };
  document.addEventListener("click", handleClick, true);
  document.addEventListener("pointerover", (event) => findExcerptLink(event) && loadScript("excerpts.js").catch(() => {}));
  document.addEventListener("urlsrewritten", ({ target }) => markExcerptLinks(target)); // from start.js
  markExcerptLinks(document.querySelector("main"));
}

setUpExcerpts();
