"""A finished page of the site: the input of search, of the pop-ups and of the printable notes."""

from dataclasses import dataclass

import turbohtml
from turbohtml import Element

# The elements of `main` that are the site's, and not the notebook's.
CHROME_SELECTOR = ".masthead, .edition, .next, .tools, section.scratch, #sgd-downloads"


@dataclass(frozen=True)
class RenderedPage:
    name: str  # the file name, such as "03_the_theorem.html"
    title: str
    html: str

    def parse_content(self) -> Element:
        """Return a new tree of the notebook's cells, without scripts or the site's own controls."""
        main = turbohtml.parse(self.html).select_one("main")
        assert main is not None
        main.remove(f"script, template, {CHROME_SELECTOR}")
        return main
