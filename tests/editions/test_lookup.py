"""The data behind search and the pop-ups."""

import pytest

from course_lib.editions.content.html_fragments import parse_html
from course_lib.editions.site.export import export_site
from course_lib.editions.site.lookup.plain_text import extract_text
from course_lib.editions.site.runtime import pinned_packages
from course_lib.hosts.rendering.markdown import render_markdown
from tests.browser.lookup_course import write_course
from tests.editions.own_course import write_notebook


def test_reading_edition_exports_without_npm_and_says_that_it_has_no_search(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(pinned_packages, "get_cache_directory", lambda: tmp_path / "cache")
    monkeypatch.setattr(pinned_packages.shutil, "which", lambda _: None)
    directory = export_site(tmp_path / "site", [write_notebook(tmp_path / "a.ipynb", "# A")]).parent
    assert "no search. The export needs npm" in capsys.readouterr().out
    assert not (directory / "search-index.js").exists()
    assert "sgdSearchDocuments" not in (directory / "lookup.js").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (r"So $\frac{2L^2}{n} \le \sqrt{T+1}$.", "So (2L^2)/n ≤ √(T+1)."),
        ("A **b**old $w_{t+1}$.\n\n- one\n- two", "A bold w_(t+1). one two"),
        ("$x'$", "x′"),
    ],
)
def test_text_is_linear(markdown, expected):
    assert extract_text(parse_html(render_markdown(markdown))) == expected


def test_derived_files_hold_nothing_that_the_pages_withhold(tmp_path):
    directory = export_site(tmp_path / "site", write_course(tmp_path)).parent
    for name in ("lookup.js", "excerpts.js", "search-index.js", "all.notes.html"):
        text = (directory / name).read_text(encoding="utf-8")
        assert "Definition-2.1" in text or "Definition 2.1" in text
        for withheld_text in ("withheld", "Lemma-9", "Lemma 9", "IPython", "Reread"):
            assert withheld_text not in text, name
