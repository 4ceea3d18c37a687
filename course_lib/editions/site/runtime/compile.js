// Run by Node during an export, beside the published Pyodide. It compiles the modules of files.zip
// into compiled.zip: those that the imports named on the command line load or, with none, all.

import { readFileSync, writeFileSync } from "node:fs";
import createPyodideModule from "./pyodide.asm.js";
import { loadPyodide } from "./pyodide.js";

const env = { PYTHONNODEBUGRANGES: "1" }; // without columns for tracebacks, bytecode is smaller
const python = await loadPyodide({ indexURL: `${import.meta.dirname}/`, createPyodideModule, env });
python.FS.writeFile("files.zip", readFileSync("files.zip"));
python.globals.set("imports", python.toPy(process.argv.slice(2)));
const COMPILE_SCRIPT = `
import importlib, pathlib, py_compile, site, sys, zipfile

root, sources = site.getsitepackages()[0], zipfile.ZipFile("files.zip")
sources.extractall(root)
for name in imports:
    importlib.import_module(name)
paths = (getattr(module, "__file__", None) or "" for module in sys.modules.values())
imported_paths = {path.removeprefix(f"{root}/").rpartition(".zip/")[2] for path in paths}
with zipfile.ZipFile("compiled.zip", "w") as compiled:
    for name in sources.namelist():
        if name.endswith(".py") and (name in imported_paths or not imports):
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
            pyc_path = pathlib.Path(py_compile.compile(f"{root}/{name}", doraise=True, invalidation_mode=mode))
            compiled.writestr(str(pyc_path.relative_to(root)), pyc_path.read_bytes())
`;
try {
  python.runPython(COMPILE_SCRIPT);
  writeFileSync("compiled.zip", python.FS.readFile("compiled.zip"));
} catch (error) {
  console.error(error.message.slice(error.message.lastIndexOf('File "')));
  process.exitCode = 1;
}
