// The search dialog, and the arrival at a result's URL: that of its document, with find=WORD for each word to highlight.

const MAX_RESULT_COUNT = 40;
const SNIPPET_LENGTH = 190;
const SNIPPET_LEAD_LENGTH = 60; // the characters before the first match
const TEXT_FIELD_SELECTOR = "textarea, select, input:not([type=range], [type=checkbox], [type=radio])";
const KIND_LABELS = { term: "Glossary", picture: "Picture", tour: "Tour", question: "Question", help: "Question", code: "Code" };

const searchDialog = document.getElementById("search-dialog");
const searchInput = searchDialog.querySelector("input");
const searchStatus = searchDialog.querySelector("[role=status]");
const resultList = searchDialog.querySelector("ol");
let searchEngine;

async function openSearch() {
  if (!searchDialog.open) searchDialog.showModal();
  searchInput.focus();
  searchInput.select();
  if (searchEngine) return;
  searchStatus.textContent = "Loading…";
  try {
    await loadScript("search-index.js");
  } catch {
    searchStatus.textContent = "Search could not be loaded. Check your connection, and open it again.";
    return;
  }
  searchEngine ??= new SgdSearchEngine(sgdSearchDocuments);
  showResults();
}

function showResults() {
  if (!searchEngine) return;
  const query = searchInput.value.trim();
  const results = query ? searchEngine.search(query) : [];
  resultList.replaceChildren(...results.slice(0, MAX_RESULT_COUNT).map(createResultItem));
  resultList.scrollTop = 0;
  if (!query) searchStatus.textContent = "Type a word, or the number of a statement.";
  else if (!results.length) searchStatus.textContent = `Nothing matches “${query}”.`;
  else if (results.length > MAX_RESULT_COUNT) searchStatus.textContent = `The best ${MAX_RESULT_COUNT} of ${results.length} results`;
  else searchStatus.textContent = results.length === 1 ? "1 result" : `${results.length} results`;
}

/** Return `text` as a list of nodes, with a `mark` around each token that has one of `terms`. */
function highlightTerms(text, terms) {
  const nodes = [];
  let endIndex = 0;
  for (const { 0: token, index } of searchEngine.findMatches(text, terms)) {
    nodes.push(text.slice(endIndex, index), createElement("mark", {}, token));
    endIndex = index + token.length;
  }
  return [...nodes, text.slice(endIndex)];
}

/** Return about SNIPPET_LENGTH characters of `text` around `matchIndex`, cut at spaces. */
function createSnippet(text, matchIndex) {
  const startIndex = matchIndex < 2 * SNIPPET_LEAD_LENGTH ? 0 : text.lastIndexOf(" ", matchIndex - SNIPPET_LEAD_LENGTH) + 1;
  const endIndex = text.indexOf(" ", startIndex + SNIPPET_LENGTH);
  return (startIndex ? "… " : "") + (endIndex < 0 ? text.slice(startIndex) : `${text.slice(startIndex, endIndex)} …`);
}

function createResultItem({ kind, title, text, url, pageTitle, terms }) {
  const matches = searchEngine.findMatches(text, terms);
  // A hint or a solution is found, but is not quoted, so that a search spoils no question.
  const snippet = kind === "help" ? [] : highlightTerms(createSnippet(text, matches[0]?.index ?? 0), terms);
  const [target, query] = url.split("?");
  const parameters = new URLSearchParams(query);
  const words = new Set([...searchEngine.findMatches(title, terms), ...matches].map(([token]) => token));
  if (!["tour", "picture"].includes(kind)) words.forEach((word) => parameters.append("find", word));
  const link = createElement(
    "a",
    { href: shortenUrl(parameters.size ? `${target}?${parameters}` : target) },
    createElement("b", {}, ...highlightTerms(title, terms)),
    createElement("small", {}, [KIND_LABELS[kind], pageTitle].filter(Boolean).join(" · ")),
    createElement("span", {}, ...snippet),
  );
  return createElement("li", {}, link);
}

/** Return a range for each occurrence of one of `words`, as a whole word, in the visible text of `container`. */
function findWordRanges(container, words) {
  const alternatives = words.map((word) => word.replace(/[^\p{L}\p{N}]/gu, ".")).join("|");
  const pattern = new RegExp(`(?<!\\p{L})(?:${alternatives})(?!\\p{L})`, "gu");
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  const ranges = [];
  for (let node; (node = walker.nextNode()); ) {
    for (const { 0: word, index } of node.parentElement.checkVisibility() ? node.data.matchAll(pattern) : []) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      ranges.push(range);
    }
  }
  return ranges;
}

/** Expand the block that the URL names, and highlight its words. site.js has already scrolled to the cell. */
function revealSearchResult() {
  CSS.highlights?.delete("search");
  const [cellId, query] = location.hash.slice(1).split("?");
  const parameters = new URLSearchParams(query);
  const cell = document.getElementById(cellId);
  if (!cell || !query) return;
  cell.tabIndex = -1; // the browser does not move the focus for a fragment with a query string
  cell.focus({ preventScroll: true });
  const block = cell.querySelectorAll("details")[parameters.get("details")];
  for (let details = block; details; details = details.parentElement.closest("details")) details.open = true;
  const words = parameters.getAll("find").filter(Boolean);
  const heading = cell.querySelectorAll(":scope > :is(h1, h2, h3, h4, h5, h6)")[parameters.get("heading")];
  heading?.scrollIntoView();
  const isInSection = (range) => !heading || range.comparePoint(heading, 0) < 0;
  const ranges = words.length ? findWordRanges(block ?? cell, words).filter(isInSection) : [];
  CSS.highlights?.set("search", new Highlight(...ranges));
  const { bottom } = (ranges[0] ?? block ?? cell).getBoundingClientRect();
  if ((ranges[0] || block) && bottom > 0.8 * innerHeight) scrollBy(0, bottom - innerHeight / 2);
}

function handleSearchKey(event) {
  const focusOrder = [searchInput, ...resultList.querySelectorAll("a")];
  const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (offset) focusOrder[focusOrder.indexOf(document.activeElement) + offset]?.focus();
  else if (event.key === "Escape") searchDialog.close(); // by default, a search input would only be cleared
  else if (event.key === "Enter" && event.target === searchInput) focusOrder[1]?.click();
  else return;
  event.preventDefault();
}

function handleSearchShortcut(event) {
  const isTextField = event.target.isContentEditable || event.target.matches?.(TEXT_FIELD_SELECTOR);
  const isTyping = isTextField && event.target.checkVisibility(); // a closed dialog's input keeps the focus for a frame
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  event.preventDefault();
  openSearch();
}

function followResult(event) {
  const link = event.target.closest("a");
  if (!link || !isPlainClick(event)) return;
  searchDialog.close();
  if (link.href !== location.href) return;
  event.preventDefault();
  event.stopPropagation();
  dispatchEvent(new HashChangeEvent("hashchange")); // the reader may have left the stop, or collapsed the block
}

function setUpSearch() {
  Object.assign(document.getElementById("open-search"), { onclick: openSearch, disabled: false });
  addEventListener("keydown", handleSearchShortcut, true); // capturing, since a panel stops the propagation of keys
  searchInput.addEventListener("input", showResults);
  searchDialog.addEventListener("keydown", handleSearchKey);
  searchDialog.addEventListener("click", ({ target }) => target.matches("dialog, button") && searchDialog.close());
  resultList.addEventListener("click", followResult);
  // Registered this late so that it runs after the listener of site.js.
  addEventListener("DOMContentLoaded", () => {
    addEventListener("hashchange", revealSearchResult);
    revealSearchResult();
  });
}

setUpSearch();
