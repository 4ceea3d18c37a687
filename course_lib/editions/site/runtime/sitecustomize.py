"""Python's startup hook on the live site. It stubs out unused modules to shorten the page load."""

import gc
import importlib
import site
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

gc.disable()  # imports create no reference cycles worth collecting

PACKAGES_DIRECTORY = site.getsitepackages()[0]
# Pyodide sets up an event loop and a package installer as it starts. No page uses either.
STUB_MODULES: dict[str, Any] = {
    "asyncio": SimpleNamespace(),
    "pyodide.webloop": SimpleNamespace(_initialize_event_loop=lambda: None),
    "pyodide._package_loader": SimpleNamespace(
        SITE_PACKAGES=Path(PACKAGES_DIRECTORY),
        DSO_DIR=Path("/usr/lib"),
        init_loaded_packages=lambda: None,
    ),
}
sys.modules.update(STUB_MODULES)


def import_course() -> None:
    """Remove the stubs and import `course_lib`. packs.js calls this after installing the packages."""
    for name in STUB_MODULES:
        del sys.modules[name]
    sys.path_importer_cache.pop(PACKAGES_DIRECTORY, None)  # cached while it was empty
    importlib.import_module("course_lib.hosts.browser.request_handler")
    gc.freeze()
    gc.enable()
