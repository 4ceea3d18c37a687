// Starts Python on a live page, and shows the cause if that fails.
(() => {
  const readEmbeddedJson = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

  async function loadLiveModule(boot) {
    try {
      if (location.protocol === "file:") throw new Error("a page opened as a file cannot run Python");
      if (typeof WebAssembly !== "object") throw new Error("this browser has no WebAssembly");
      const url = new URL(`${boot.course}/live.js`, location.href);
      const { startLivePage } = await import(url).catch(async () => {
        const response = await fetch(url).catch(() => null);
        const contentType = response?.ok ? (response.headers.get("Content-Type") ?? "no type") : "javascript";
        if (/(java|ecma)script/i.test(contentType)) throw new Error("a download failed. Reload to try again");
        throw new Error(`this host serves .js files as ${contentType}. Its owner must set it to serve them as text/javascript`);
      });
      await startLivePage(boot);
    } catch (error) {
      document.getElementById("loading").hidden = true;
      document.getElementById("status").textContent = `Stills only: ${error.message}.`;
      reportPythonFailure(); // from prerendered.js
    }
  }

  /** Rewrite the notebook and image URLs in HTML that Python sends later. `siteUrls` maps each to the site's. */
  function observeOutputUrls(siteUrls) {
    const rewriteUrls = (container) => {
      for (const link of container.querySelectorAll('a[href*=".ipynb"]:not([href*="//"])')) {
        const pageUrl = siteUrls.get(decodeURIComponent(link.pathname.split("/").at(-1)));
        if (pageUrl) link.href = pageUrl + link.hash;
        else link.removeAttribute("href");
      }
      for (const image of container.querySelectorAll("img")) {
        if (siteUrls.has(image.getAttribute("src"))) image.src = siteUrls.get(image.getAttribute("src"));
      }
      container.dispatchEvent(new Event("urlsrewritten", { bubbles: true })); // for excerpts.js
    };
    const observer = new MutationObserver((mutations) => {
      for (const { target } of mutations) {
        if (target.matches(".sgd-front *, .sgd-front")) continue; // a demo's frame has no URLs
        rewriteUrls(target.matches("a, img") ? target.parentElement : target);
      }
    });
    observer.observe(document.querySelector("main"), { childList: true, subtree: true, attributeFilter: ["href", "src"] });
  }

  observeOutputUrls(new Map(Object.entries(readEmbeddedJson("addresses"))));
  const boot = readEmbeddedJson("boot");
  if (boot) addEventListener("DOMContentLoaded", () => loadLiveModule(boot)); // after prerendered.js has started the panels
})();
