// The web worker that runs Python. It starts downloading at once, while the page is still being parsed.
// The first message is the page's boot data, and the rest go to hosts/browser/request_handler.py.
// The export prepends packs.js and `FILES`, which has the runtime's directory and each file's size.

const DOWNLOAD_ERROR_MESSAGE = "a download was broken. Reload to try again";
const PROGRESS_FILES = ["python_stdlib.zip", "packages.pack", "course.pack"]; // counted by the progress bar
const indexURL = new URL(`../${FILES.runtime}/`, location.href).href;
const nativeFetch = fetch;
let downloadedByteCount = 0;
let postToPage = () => {}; // the page has no listener before it sends the first message

class DownloadError extends Error {}

/** Return `readResponse(response)` for `url`. The file is immutable, so the cache is bypassed only after a failure. */
async function downloadFile(url, readResponse, priority = "high") {
  try {
    const response = await nativeFetch(url, { cache: "force-cache", priority });
    if (!response.ok) throw new Error(response.statusText);
    return await readResponse(response);
  } catch (cause) {
    nativeFetch(url, { cache: "reload" }).catch(() => {});
    throw new DownloadError(url, { cause });
  }
}

/** Return the body of `response` as a stream that reports progress, and checks the size of the file `name`. */
function trackProgress(response, name) {
  const totalByteCount = PROGRESS_FILES.reduce((sum, file) => sum + FILES.sizes[file], 0);
  let byteCount = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      byteCount += chunk.length;
      downloadedByteCount += chunk.length;
      postToPage({ progress: downloadedByteCount / totalByteCount });
      controller.enqueue(chunk);
    },
    flush(controller) {
      if (byteCount === FILES.sizes[name]) return;
      controller.error(new Error(`${name} is truncated: expected ${FILES.sizes[name]} bytes; got ${byteCount}`));
    },
  });
  return response.body.pipeThrough(counter);
}

/** Return the path and bytes of each file in the pack `name`. */
async function readPack(response, name) {
  const inflated = trackProgress(response, name).pipeThrough(new DecompressionStream("gzip"));
  return parsePack(new Uint8Array(await new Response(inflated).arrayBuffer()));
}

/** Compile `response`. It is rewrapped only if its type is wrong, since the browser caches the original's machine code. */
function compileWasm(response) {
  const headers = { "Content-Type": "application/wasm" };
  const hasWasmType = response.headers.get("Content-Type") === headers["Content-Type"];
  return WebAssembly.compileStreaming(hasWasmType ? response : new Response(response.body, { headers }));
}

async function startPython() {
  const wasmDownload = downloadFile(`${indexURL}pyodide.asm.wasm`, compileWasm);
  const stdlibDownload = downloadFile(`${indexURL}python_stdlib.zip`, (response) =>
    new Response(trackProgress(response, "python_stdlib.zip")).blob(),
  );
  // Python can start without the packages, so they have low priority.
  const packDownloads = Promise.all([
    downloadFile(`${indexURL}packages.pack`, (response) => readPack(response, "packages.pack"), "low"),
    downloadFile("course.pack", (response) => readPack(response, "course.pack"), "low"),
  ]);
  const lockFileDownload = downloadFile(`${indexURL}pyodide-lock.json`, (response) => response.json());
  const scriptImports = ["pyodide.js", "pyodide.asm.js"].map((name) =>
    import(indexURL + name).catch(() => Promise.reject(new DownloadError(name))),
  );
  // Pyodide logs a failed download and then hangs, so it is given completed downloads through two stubs.
  const [module, stdlibZip, lockFileContents, [{ loadPyodide }, { default: createPyodideModule }]] = await Promise.all([
    wasmDownload, stdlibDownload, lockFileDownload, Promise.all(scriptImports),
  ]);
  self.fetch = async (url) => new Response(`${url}`.endsWith(".zip") ? stdlibZip : "");
  WebAssembly.instantiateStreaming = async (_, imports) => ({ module, instance: await WebAssembly.instantiate(module, imports) });
  const python = await loadPyodide({ indexURL, createPyodideModule, lockFileContents, env: PYTHON_ENVIRONMENT, stdin: () => null });
  self.fetch = nativeFetch;
  installPackages(python, (await packDownloads).flat());
  return python;
}

/** Return a function from TeX to MathML. `temmlSource` is evaluated on first use, as most visits never need it. */
function createFormulaConverter(temmlSource) {
  let temml;
  return (formula) => {
    temml ??= new Function(`${temmlSource}; return temml`)();
    const displayMode = formula.startsWith("$$");
    const mathml = temml.renderToString(formula.replace(/^\$+|\$+$/g, ""), { displayMode });
    const html = `<span class="sgd-temml" translate="no">${mathml}</span>`;
    return displayMode ? `<span class="sgd-display">${html}</span>` : html;
  };
}

const runtimeReady = Promise.all([startPython(), downloadFile(`${indexURL}temml.js`, (response) => response.text())]);

/** Download the data files of the notebooks in `boot`, and return Python's `RequestHandler` for them. */
async function createRequestHandler(boot) {
  const notebooks = boot.notebooks.map((notebook, index) => ({ ...notebook, directory: `/notebooks/${index}` }));
  const fileDownloads = notebooks.flatMap(({ directory, files = {} }) =>
    Object.entries(files).map(async ([path, url]) => {
      const response = await nativeFetch(new URL(url, boot.pageUrl), { cache: "no-cache" }).catch(() => null);
      if (!response?.ok) throw new DownloadError(url);
      return [`${directory}/${path}`, new Uint8Array(await response.arrayBuffer())];
    }),
  );
  const [[python, temmlSource], files] = await Promise.all([runtimeReady, Promise.all(fileDownloads)]);
  for (const { directory } of notebooks) python.FS.mkdirTree(directory);
  for (const [path, bytes] of files) writeFile(python, path, bytes);
  const { RequestHandler } = python.pyimport("course_lib.hosts.browser.request_handler");
  return RequestHandler(JSON.stringify({ ...boot, notebooks }), createFormulaConverter(temmlSource));
}

onmessage = async ({ data: boot }) => {
  postToPage = (message) => postMessage(message);
  try {
    const handler = await createRequestHandler(boot);
    onmessage = ({ data: requestJson }) => {
      try {
        postToPage({ reply: handler.handle_request(requestJson) });
      } catch (error) {
        console.error(error);
        postToPage({ crashed: true });
      }
    };
    postToPage({ ready: true });
  } catch (error) {
    console.error(error);
    postToPage({ failed: error instanceof DownloadError ? DOWNLOAD_ERROR_MESSAGE : "Python could not start. Reload to try again" });
  }
};
