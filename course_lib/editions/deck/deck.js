// Slide navigation for `lecture` and for the site's Present. Each slide has its notebook's number and title.
(() => {
  const CLICKER_KEY_OFFSETS = { PageDown: 1, PageUp: -1 }; // these always navigate
  const KEY_OFFSETS = { ArrowRight: 1, ArrowLeft: -1, " ": 1, Home: -Infinity, End: Infinity }; // unless a control has focus

  const slides = [...document.querySelectorAll(".slide")];
  const lessonSelect = document.getElementById("lesson");
  const isSameNotebook = (slide, other) => slide.dataset.notebook === other?.dataset.notebook;
  const getDemoPanel = (slide) => slide?.querySelector(".sgd-demo")?.sgd;
  const parseSlideIndex = (hash) => (parseInt(hash.slice(1)) || 1) - 1;
  const notebookStartIndices = slides.flatMap((slide, index) => (isSameNotebook(slide, slides[index - 1]) ? [] : index));
  lessonSelect.firstElementChild.append(...notebookStartIndices.map((index) => new Option(slides[index].dataset.title, `#${index + 1}`)));
  let currentIndex = 0;
  let companion = {}; // the demo beside a proof: its `panel`, the `link` that it shows, and its `originalLink`
  let isUsingMouse = false;

  /** Show the slide at `index`. A jump passes the `historyMethod` "pushState", so that Back undoes it. */
  function showSlide(index, historyMethod = "replaceState") {
    slides[currentIndex].querySelectorAll(".sgd-demo").forEach((demo) => demo.sgd?.pause());
    companion.panel?.pause();
    currentIndex = Math.max(0, Math.min(slides.length - 1, index));
    slides.forEach((slide, slideIndex) => {
      slide.classList.toggle("current", slideIndex === currentIndex);
      slide.classList.toggle("near", Math.abs(slideIndex - currentIndex) === 1);
    });
    document.getElementById("position").textContent = `${currentIndex + 1} / ${slides.length}`;
    lessonSelect.value = `#${notebookStartIndices.findLast((startIndex) => startIndex <= currentIndex) + 1}`;
    const hash = `#${currentIndex + 1}`;
    if (location.hash !== hash) history[historyMethod](history.state, "", location.pathname + hash);
    document.activeElement.blur();
    layOutSlide();
  }

  /** Go to the tour's next stop in `direction` (1 or -1) if it has one, and otherwise to the next slide. */
  async function advanceDeck(direction) {
    const panel = getDemoPanel(slides[currentIndex]);
    const isStopPending = () => panel?.listPendingEvents().some((event) => event.type === "stop");
    // A second key press waits for the first one's reply, but for at most 2 s, in case Python hangs.
    for (let pollCount = 0; isStopPending() && pollCount < 100; pollCount++) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    const button = slides[currentIndex].querySelector(`[data-turn="${direction}"]:not(:disabled)`);
    if (button && !panel?.isStopped && !isStopPending()) button.click();
    else showSlide(currentIndex + direction);
  }

  /** Show the current slide's companion demo, if it has one, and choose the largest font size that fits. */
  function layOutSlide() {
    const slide = slides[currentIndex];
    const candidates = slide.dataset.beside ? slides.slice(0, currentIndex) : [];
    const companionSlide = candidates.findLast((other) => isSameNotebook(slide, other) && other.querySelector(".sgd-demo"));
    slides.forEach((other) => other.classList.toggle("companion", other === companionSlide));
    slide.classList.toggle("beside", Boolean(companionSlide));
    setCompanion(getDemoPanel(companionSlide), slide.dataset.beside);
    fitFontSize(slide);
  }

  function fitFontSize(slide) {
    if (slide.querySelector(".sgd-demo")) return;
    for (let fontSize = 3.8; fontSize > 1; fontSize *= 0.97) {
      slide.style.fontSize = `${fontSize}rem`;
      if (slide.scrollHeight <= slide.clientHeight && slide.scrollWidth <= slide.clientWidth) break;
    }
  }

  /** Make `panel` show the query string `link`, and restore the previous companion's original state. */
  function setCompanion(panel, link) {
    const isSamePanel = panel === companion.panel;
    const originalLink = isSamePanel ? companion.originalLink : panel?.root.querySelector("[data-link]")?.dataset.link;
    if (companion.originalLink !== undefined && !isSamePanel) companion.panel.openLink(companion.originalLink);
    if (panel && (!isSamePanel || link !== companion.link)) panel.openLink(link);
    companion = { panel, link, originalLink };
  }

  const isInsideDemo = ({ target }) => target.parentElement?.closest(".sgd-demo");
  const contentObserver = new MutationObserver((mutations) => {
    if (!mutations.every(isInsideDemo)) layOutSlide();
  });
  for (const slide of slides) {
    contentObserver.observe(slide, { childList: true, characterData: true, subtree: true, attributeFilter: ["open"] });
  }
  new ResizeObserver(layOutSlide).observe(slides[0].parentElement.closest("main, #rendered_cells"));
  addEventListener("resize", layOutSlide);
  addEventListener("DOMContentLoaded", layOutSlide);
  document.fonts.addEventListener("loadingdone", layOutSlide);
  document.fonts.forEach((font) => font.load().catch(() => {})); // eagerly, in case the network fails later
  document.addEventListener("load", layOutSlide, true);

  // Every slide is laid out as a page, so that its font size can be fitted before the browser prints it.
  addEventListener("beforeprint", () => {
    document.documentElement.classList.add("printing");
    slides.forEach(fitFontSize);
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("printing");
    layOutSlide();
  });

  function handleKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") document.activeElement.blur();
    if (event.key === "Tab") isUsingMouse = false;
    // Some clickers send arrow keys, so after a mouse click only a text box receives them.
    const focusedControl = event.target.closest(isUsingMouse ? "[type=text], textarea" : "select, button, summary, input, textarea");
    const offset = CLICKER_KEY_OFFSETS[event.key] ?? (focusedControl ? undefined : KEY_OFFSETS[event.key]);
    if (offset === undefined) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (Number.isFinite(offset)) advanceDeck(offset);
    else showSlide(offset, "pushState");
  }
  addEventListener("keydown", handleKeyDown, true);
  addEventListener("pointerdown", () => (isUsingMouse = true), true);

  document.getElementById("back").onclick = () => advanceDeck(-1);
  document.getElementById("forward").onclick = () => advanceDeck(1);
  lessonSelect.onchange = () => {
    const url = lessonSelect.value;
    if (url.startsWith("#")) return showSlide(parseSlideIndex(url), "pushState");
    showSlide(currentIndex); // resets the selection, which the browser restores on Back
    location.assign(url);
  };
  addEventListener("hashchange", () => showSlide(parseSlideIndex(location.hash)));
  showSlide(parseSlideIndex(location.hash));
})();
