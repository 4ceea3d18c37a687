"""The scripts of search and pop-ups. The data are scripts too: a file URL cannot fetch JSON."""

import json

from course_lib.editions import assets
from course_lib.editions.archives import read_npm_tarball
from course_lib.editions.site.lookup.excerpts import extract_excerpts
from course_lib.editions.site.lookup.search_index import build_search_documents
from course_lib.editions.site.rendered_page import RenderedPage
from course_lib.editions.site.runtime.pinned_packages import PinnedPackage

MINISEARCH = PinnedPackage(
    "npm", "minisearch@7.3.1", "aab09e58bcf0e4dc93f0bf7d53b2a10959be083bf8237bc094b754f8256d72c2"
)
REMOVE_SEARCH_BUTTON = 'document.getElementById("open-search").remove();'


def build_lookup_scripts(pages: list[RenderedPage]) -> dict[str, str]:
    """Return, by file name, lookup.js, which every page loads, and those that it loads on demand."""
    excerpts = extract_excerpts(pages)
    scripts = {"excerpts.js": f"window.sgdExcerpts = {json.dumps(excerpts)};"}
    page_script = [f"const EXCERPT_KEYS = new Set({json.dumps(list(excerpts))});"]
    page_script += [_read_script("lookup"), _read_script("excerpts")]
    try:
        library_archive = MINISEARCH.fetch()
    except ValueError as error:  # the reading edition needs npm and a network for nothing else
        print(f"The site has no search. {error}")
        page_script.append(REMOVE_SEARCH_BUTTON)
    else:
        scripts["search-index.js"] = _build_search_script(library_archive, pages)
        page_script.append(_read_script("search"))
    return scripts | {"lookup.js": "\n".join(["(() => {", *page_script, "})();"])}


def _build_search_script(library_archive: bytes, pages: list[RenderedPage]) -> str:
    library, license_text = read_npm_tarball(
        library_archive, "dist/umd/index.js", "LICENSE.txt"
    ).values()
    parts = [
        f"/*! MiniSearch\n{license_text.decode()}*/",
        library.decode().partition("//# sourceMappingURL")[0],
        _read_script("search_engine"),
        f"window.sgdSearchDocuments = {json.dumps(build_search_documents(pages))};",
    ]
    return "\n".join(parts)


def _read_script(name: str) -> str:
    return assets.read_template_file(f"site/static/{name}.js")
