// Helpers of excerpts.js and search.js. The export joins the three, after EXCERPT_KEYS, in one function scope.

const scriptPromises = new Map();

/** Load the script at `url` once. A failure is not cached, so a later call tries again. */
function loadScript(url) {
  if (!scriptPromises.has(url)) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const onerror = () => {
      scriptPromises.delete(url);
      reject(new Error(`Could not load ${url}`));
    };
    document.head.append(createElement("script", { src: url, onload: resolve, onerror }));
    scriptPromises.set(url, promise);
  }
  return scriptPromises.get(url);
}

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Whether `event` asks for a link in the current tab, and not for a new tab, window or download. */
const isPlainClick = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

const currentPageName = document.querySelector('#contents [aria-current="page"]').getAttribute("href");

/** Drop the page from `url` if it is the current one. On index.html, that avoids loading its copy. */
const shortenUrl = (url) => (url.startsWith(`${currentPageName}#`) ? url.slice(currentPageName.length) : url);
