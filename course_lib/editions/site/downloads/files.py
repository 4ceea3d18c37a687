"""Where the downloads are in the site, and what the export reports about them."""

from collections.abc import Iterator
from urllib.parse import quote

from course_lib.editions.archives import Files
from course_lib.editions.assets import create_data_url
from course_lib.editions.content.notebooks import Notebook
from course_lib.editions.site.downloads.public_notebook import (
    build_public_notebook,
    select_public_source,
)
from course_lib.editions.site.downloads.wheel import build_wheel
from course_lib.editions.site.execution.executed_notebook import ExecutedNotebook

NOTEBOOK_MIME_TYPE = "application/x-ipynb+json"


class Downloads:
    """The wheel and each notebook of a site. `page_stems` has the unique name of each page."""

    def __init__(
        self, executed: dict[Notebook, ExecutedNotebook], page_stems: dict[Notebook, str]
    ) -> None:
        self.wheel_name, wheel = build_wheel()
        self.wheel_path = f"downloads/{self.wheel_name}"
        self.notebook_paths = {
            notebook: f"downloads/{stem}.ipynb" for notebook, stem in page_stems.items()
        }
        self.files: Files = {self.wheel_path: wheel} | {
            path: build_public_notebook(executed[notebook], self.wheel_name)
            for notebook, path in self.notebook_paths.items()
        }

    def get_notebook_url(self, notebook: Notebook, is_live: bool) -> str:
        """Return a data URL unless `is_live`: a browser displays a link to a `file:` URL as text."""
        path = self.notebook_paths[notebook]
        return quote(path) if is_live else create_data_url(self.files[path], NOTEBOOK_MIME_TYPE)


def report_withheld_code(executed: ExecutedNotebook) -> Iterator[str]:
    """Yield a line for each cell without which the downloaded notebook may not run."""
    for cell in executed.code_cells:
        if select_public_source(executed, cell) is None:
            yield f"{cell.location} has hidden code, which the notebook to download leaves out."
