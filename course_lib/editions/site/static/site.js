// Behaviour of every page, even one opened as a file: the theme, the contents, and links into collapsed sections.
(() => {
  const THEME_KEY = "sgd-stability theme";
  const rootElement = document.documentElement;
  const callOrNull = (callback) => {
    try {
      return callback();
    } catch {
      return null; // storage is blocked, or a URL is malformed
    }
  };
  let theme = callOrNull(() => localStorage.getItem(THEME_KEY));
  theme ??= matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  rootElement.dataset.theme = theme;
  addEventListener("beforeprint", () => (rootElement.dataset.theme = "light"));
  addEventListener("afterprint", () => (rootElement.dataset.theme = theme));

  function setUpTheme(button) {
    const updateLabel = () => (button.textContent = theme === "dark" ? "Light theme" : "Dark theme");
    button.onclick = () => {
      theme = theme === "dark" ? "light" : "dark";
      rootElement.dataset.theme = theme;
      callOrNull(() => localStorage.setItem(THEME_KEY, theme));
      updateLabel();
    };
    updateLabel();
  }

  function setUpContents(menuButton, contents) {
    const isOpen = () => menuButton.ariaExpanded === "true";
    document.addEventListener("click", ({ target }) => {
      if (menuButton.contains(target)) menuButton.ariaExpanded = !isOpen();
      else if (contents.contains(target) && target.closest("a[href]")) menuButton.ariaExpanded = false;
    });
    // On iOS, a tap on plain text fires no "click".
    rootElement.addEventListener("pointerdown", ({ target }) => {
      if (!menuButton.contains(target) && !contents.contains(target)) menuButton.ariaExpanded = false;
    });
    addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || !isOpen()) return;
      menuButton.ariaExpanded = false;
      menuButton.focus();
    });
    const headings = [...document.querySelectorAll("main h2[id]")];
    const sectionLinks = contents.querySelectorAll("ol ol a");
    const highlightCurrentSection = () => {
      const currentIndex = headings.findLastIndex((heading) => heading.getBoundingClientRect().top < innerHeight / 3);
      sectionLinks.forEach((link, index) => (link.ariaCurrent = index === currentIndex ? "location" : null));
    };
    addEventListener("scroll", highlightCurrentSection, { passive: true });
  }

  /** Expand the `details` around the target of `hash`, and scroll to it. `hash` may end in a demo's query string. */
  function scrollToFragment(hash) {
    const fragment = callOrNull(() => decodeURIComponent(hash.slice(1))) ?? "";
    const target = document.getElementById(fragment) ?? document.getElementById(fragment.split("?")[0]);
    if (!target) return;
    for (let details = target.parentElement.closest("details"); details; details = details.parentElement.closest("details")) {
      details.open = true;
    }
    target.scrollIntoView();
  }

  function setUpLinks() {
    addEventListener("hashchange", () => scrollToFragment(location.hash));
    // A link to the current URL fires no "hashchange", but its target may have been collapsed since.
    document.addEventListener("click", ({ target }) => {
      if (target.closest("a")?.href === location.href) scrollToFragment(location.hash);
    });
    scrollToFragment(location.hash);
  }

  /** Reduce the font size of each overflowing formula or table, to no less than 0.68em. Any excess scrolls. */
  function shrinkOverflowingBlocks(container = document) {
    const blocks = [...container.querySelectorAll(".markdown-cell :is(.sgd-display, .table)")];
    blocks.forEach((block) => (block.style.fontSize = ""));
    const visibleFractions = blocks.map((block) => block.clientWidth / block.scrollWidth);
    for (const [index, fraction] of visibleFractions.entries()) {
      if (fraction < 1) blocks[index].style.fontSize = `${Math.max(0.68, fraction - 0.02)}em`;
    }
  }

  addEventListener("DOMContentLoaded", () => {
    setUpTheme(document.getElementById("theme"));
    const contents = document.getElementById("contents"); // the printable notes have none
    if (contents) setUpContents(document.getElementById("menu"), contents);
    setUpLinks();
    document.getElementById("further")?.addEventListener("toggle", ({ target }) => shrinkOverflowingBlocks(target));
    document.addEventListener("contentshown", ({ target }) => shrinkOverflowingBlocks(target)); // from excerpts.js
    let lastWidth;
    const handleResize = () => {
      if (innerWidth === lastWidth) return;
      lastWidth = innerWidth;
      shrinkOverflowingBlocks();
    };
    document.body.offsetWidth; // forces a layout, which starts the font downloads
    document.fonts.ready.then(() => {
      handleResize();
      addEventListener("resize", handleResize);
    });
  });
})();
