"""Building the files that the live site loads: Pyodide, NumPy, Temml and the course's package."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import mistune

import course_lib
from course_lib.display import precomputed
from course_lib.editions.archives import Files, create_pack, create_zip, read_npm_tarball, read_zip
from course_lib.editions.assets import EDITIONS_DIRECTORY
from course_lib.editions.site.runtime.build_cache import (
    compute_digest,
    load_or_build,
    read_package_sources,
)
from course_lib.editions.site.runtime.node import prepare_node_command
from course_lib.editions.site.runtime.pinned_packages import PinnedPackage

PYODIDE = PinnedPackage(
    "npm", "pyodide@314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
TEMML = PinnedPackage(
    "npm", "temml@0.14.0", "6be7cc75cd61af39a98fd1d88146732818b042ae665963cf0473b44a44b090e2"
)
HIGHLIGHT_JS = PinnedPackage(
    "npm",
    "@highlightjs/cdn-assets@11.13.1",
    "000efd7dd2df88858de0d794543be8f9950a4538549a59337a4fa293672e5097",
)
HIGHLIGHT_JS_FILES = {  # the path in the package, by the name on the site
    "highlight.js": "es/core.min.js",
    "highlight-python.js": "es/languages/python.min.js",
    "highlight-LICENSE.txt": "LICENSE",
}
NUMPY = PinnedPackage(
    "pip", "numpy==2.6.0", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
)

NOTICE = f"""{PYODIDE.name}: Mozilla Public License 2.0. Its source is at https://github.com/pyodide/pyodide
{TEMML.name}: MIT License, in temml-LICENSE.txt.
{HIGHLIGHT_JS.name}: BSD License, in highlight-LICENSE.txt.
{NUMPY.name}: BSD License, in packages.pack. Its tests, headers and type stubs are left out.
mistune {mistune.__version__}: BSD License, in packages.pack.
Python modules that every visit needs are compiled, and sitecustomize is added.
Nothing else is changed, but for its name.
A .pack file is gzip of a line of JSON, with the size of each file, followed by the files.
"""
SCRIPT_NAMES = "live", "python", "worker", "editor", "highlighter", "work", "transfer", "elements"
# These and what they import are sent as bytecode. Any other module is compiled when it is imported.
PRECOMPILED_MODULES = [
    *("numpy.ma", "numpy.random", "numpy.typing"),
    *(f"mistune.plugins.{name}" for name in ("formatting", "math", "speedup", "table", "url")),
    *("csv", "decimal", "fractions", "hashlib", "html", "pkgutil", "sitecustomize", "urllib.parse"),
]
SITECUSTOMIZE_PATH = EDITIONS_DIRECTORY / "site/runtime/sitecustomize.py"
# These are sent with their source, for `inspect`.
SOURCE_PREFIXES = "course_lib/theory/", "course_lib/practice/lessons/"
MAX_ERROR_LENGTH = 2000
HEAD_TEMPLATE = """<script>try {{
  window.sgdWorker = WebAssembly && new Worker("{}/worker.js", {{ type: "module" }});
  sgdWorker.onerror = () => (sgdWorker = null);
}} catch {{}}</script>"""


def build_live_files() -> tuple[Files, dict[str, Any]]:
    """Return the files by their paths in the site, and the part of the boot JSON that locates them.

    Browsers may cache them indefinitely, so each directory is named after a digest of its contents.
    """
    runtime_files = build_runtime_files()
    scripts = [EDITIONS_DIRECTORY / f"site/static/{name}.js" for name in SCRIPT_NAMES]
    scripts.append(EDITIONS_DIRECTORY / "site/static/live.css")
    course_files = {script.name: script.read_bytes() for script in scripts}
    course_files |= _load_or_build(_build_course_pack, _read_browser_sources(course_lib))
    runtime_directory = f"runtime-{compute_digest(runtime_files)[:10]}"
    sizes = {name: len(content) for name, content in (runtime_files | course_files).items()}
    file_index = json.dumps({"runtime": runtime_directory, "sizes": sizes})
    unpacking_script = (EDITIONS_DIRECTORY / "site/runtime/packs.js").read_bytes()
    course_files["worker.js"] = (
        f"const FILES = {file_index};\n".encode() + unpacking_script + course_files["worker.js"]
    )
    course_directory = f"course-{compute_digest(course_files)[:10]}"
    files = {f"{runtime_directory}/{name}": content for name, content in runtime_files.items()}
    files |= {f"{course_directory}/{name}": content for name, content in course_files.items()}
    head = HEAD_TEMPLATE.format(course_directory)
    return files, {"runtime": runtime_directory, "course": course_directory, "head": head}


def build_runtime_files() -> Files:
    """Return the files that do not depend on the course's code."""
    archives = {package.name: package.fetch() for package in (PYODIDE, TEMML, HIGHLIGHT_JS, NUMPY)}
    return _load_or_build(
        _build_runtime,
        archives
        | _read_browser_sources(mistune)
        | {SITECUSTOMIZE_PATH.name: SITECUSTOMIZE_PATH.read_bytes()},
    )


def load_pyodide_files() -> Files:
    """Return Pyodide's files, with .mjs renamed to .js: some hosts give .mjs a wrong MIME type."""
    names = "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"
    files = read_npm_tarball(PYODIDE.fetch(), *names, "python_stdlib.zip")
    return {name.replace(".mjs", ".js"): content for name, content in files.items()}


def _build_runtime(inputs: Files) -> Files:
    files = load_pyodide_files()
    standard_library = read_zip(files["python_stdlib.zip"]) | {
        SITECUSTOMIZE_PATH.name: inputs[SITECUSTOMIZE_PATH.name]
    }
    packages = {
        name: content
        for name, content in read_zip(inputs[NUMPY.name]).items()
        if not re.search(
            r"/tests/|/include/|(?<!_multiarray)_tests\.c|(\.pyi|\.a|\.pxd|RECORD)$", name
        )
    }
    packages |= {name: content for name, content in inputs.items() if name.startswith("mistune/")}
    bytecode = _compile_bytecode(standard_library | packages, PRECOMPILED_MODULES)
    files["python_stdlib.zip"] = create_zip(_substitute_bytecode(standard_library, bytecode))
    files["packages.pack"] = create_pack(_substitute_bytecode(packages, bytecode))
    lockfile = json.loads(files["pyodide-lock.json"]) | {"packages": {}}  # we serve none of them
    files["pyodide-lock.json"] = json.dumps(lockfile).encode()
    script, css, license_text = read_npm_tarball(
        inputs[TEMML.name], "dist/temml.min.js", "dist/Temml-STIX2.css", "LICENSE"
    ).values()
    files["temml.css"] = b".sgd-temml {\n%b\n}" % css  # nested, to affect only Temml's output
    highlighter = read_npm_tarball(inputs[HIGHLIGHT_JS.name], *HIGHLIGHT_JS_FILES.values())
    files |= {name: highlighter[path] for name, path in HIGHLIGHT_JS_FILES.items()}
    return files | {
        "temml.js": script,
        "temml-LICENSE.txt": license_text,
        "NOTICE.txt": NOTICE.encode(),
    }


def _build_course_pack(sources: Files) -> Files:
    bytecode = _compile_bytecode(sources)
    kept_sources = {
        name: source for name, source in sources.items() if name.startswith(SOURCE_PREFIXES)
    }
    replaced_sources = {
        name: source for name, source in sources.items() if name not in kept_sources
    }
    cache_files = {
        cache_path: code for name, (cache_path, code) in bytecode.items() if name in kept_sources
    }
    results_path = f"course_lib/display/{precomputed.RESULTS_FILE.name}"
    results = {results_path: precomputed.compute_site_results("course_lib.demos")}
    return {
        "course.pack": create_pack(
            _substitute_bytecode(replaced_sources, bytecode) | kept_sources | cache_files | results
        )
    }


def _read_browser_sources(package: ModuleType) -> Files:
    return {
        name: content
        for name, content in read_package_sources(package).items()
        if not name.startswith("course_lib/editions/") and not name.endswith(".js")
    }


def _compile_bytecode(files: Files, imports: Sequence[str] = ()) -> dict[str, tuple[str, bytes]]:
    """Return the cache path and bytecode of each source that `imports` load, or of all `files`.

    Bytecode is specific to a Python version, so Pyodide compiles it, under Node.js.
    """
    script = (EDITIONS_DIRECTORY / "site/runtime/compile.js").read_bytes()
    with tempfile.TemporaryDirectory() as directory:
        inputs = load_pyodide_files() | {"files.zip": create_zip(files)}
        command = prepare_node_command(Path(directory), script, inputs)
        result = subprocess.run([*command, *imports], cwd=directory, capture_output=True)
        if result.returncode:
            error_output = result.stderr.decode(errors="replace").strip()[-MAX_ERROR_LENGTH:]
            raise ValueError(f"Pyodide could not compile the site's Python:\n{error_output}")
        cache_files = read_zip(Path(directory, "compiled.zip").read_bytes())
    return {
        re.sub(r"__pycache__/(.*)\.[\w-]+\.pyc", r"\1.py", cache_path): (cache_path, code)
        for cache_path, code in cache_files.items()
    }


def _substitute_bytecode(files: Files, bytecode: dict[str, tuple[str, bytes]]) -> Files:
    """Return `files` with each source that is in `bytecode` replaced by its .pyc file."""
    uncompiled = {name: content for name, content in files.items() if name not in bytecode}
    return uncompiled | {f"{name}c": code for name, (_, code) in bytecode.items() if name in files}


def _load_or_build(build: Callable[[Files], Files], inputs: Files) -> Files:
    """Return `build(inputs)`, from the cache if neither they nor the build's own code have changed."""
    build_scripts = [
        Path(__file__),
        EDITIONS_DIRECTORY / "archives.py",
        EDITIONS_DIRECTORY / "site/runtime/compile.js",
    ]
    return load_or_build(
        inputs | {path.name: path.read_bytes() for path in build_scripts}, lambda: build(inputs)
    )
