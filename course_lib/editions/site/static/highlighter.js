// Syntax highlighting of edited code, by highlight.js. The export highlights published code with Pygments.

const MAX_SOURCE_LENGTH = 20_000; // longer code stays plain, since every key press highlights all of it
// The Pygments class for each highlight.js scope, so that site.css colours both alike.
const PYGMENTS_CLASSES = {
  keyword: "k", literal: "kc", built_in: "nb", string: "s", subst: "si", number: "m", comment: "c", meta: "nd",
  "title.function": "nf", "title.class": "nc", "variable.language": "bp",
};

let runtimeUrl, highlighter, loading;

export function setRuntimeDirectory(directory) {
  runtimeUrl = new URL(`${directory}/`, location.href);
}

/** Download the library, once. If that fails, edited code stays plain. */
export function loadHighlighter() {
  const importModule = async (name) => (await import(new URL(name, runtimeUrl))).default;
  loading ??= Promise.all(["highlight.js", "highlight-python.js"].map(importModule)).then(
    ([library, definePython]) => {
      library.configure({ classPrefix: "" });
      library.registerLanguage("python", () => ({ ...definePython(library), classNameAliases: PYGMENTS_CLASSES }));
      highlighter = library;
    },
    () => {},
  );
  return loading;
}

/** Put `source` in `element`: highlighted if the library has loaded, and otherwise as plain text. */
export function renderSource(element, source) {
  if (!highlighter || source.length > MAX_SOURCE_LENGTH) element.textContent = source;
  else element.innerHTML = highlighter.highlight(source, { language: "python" }).value;
}
