"""The templates, fonts and styles that the site, the slides and the worksheets share."""

import base64
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2

EDITIONS_DIRECTORY = Path(__file__).resolve().parent
HOSTS_DIRECTORY = files("course_lib.hosts")
FONT_DIRECTORY = HOSTS_DIRECTORY / "rendering/fonts"
FONT_DESCRIPTORS = {
    "STIXTwoMath.woff2": '"STIX Two Math"',
    "STIXTwoText.woff2": '"STIX Two Text"',
    "STIXTwoText-Italic.woff2": '"STIX Two Text"; font-style: italic',
    "STIXTwoText-Bold.woff2": '"STIX Two Text"; font-weight: 600 700',
}


@cache
def get_template(name: str) -> jinja2.Template:
    """Return the template at the path `name`, relative to `EDITIONS_DIRECTORY`."""
    loader = jinja2.FileSystemLoader(EDITIONS_DIRECTORY)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)


def read_template_file(name: str) -> str:
    """Return the script or stylesheet at the path `name`, relative to `EDITIONS_DIRECTORY`."""
    return (EDITIONS_DIRECTORY / name).read_text(encoding="utf-8")


def create_data_url(content: bytes, mime_type: str | None) -> str:
    return f"data:{mime_type};base64,{base64.b64encode(content).decode()}"


def _create_font_data_url(font_name: str) -> str:
    return create_data_url((FONT_DIRECTORY / font_name).read_bytes(), "font/woff2")


def build_stylesheet(get_font_url: Callable[[str], str] = _create_font_data_url) -> str:
    """Return the CSS for fonts, math and demos. By default the fonts are inlined as data URLs."""
    font_faces = (
        f'@font-face {{ font-family: {descriptors}; src: url("{get_font_url(font_name)}"); }}\n'
        for font_name, descriptors in FONT_DESCRIPTORS.items()
    )
    stylesheets = (
        (HOSTS_DIRECTORY / name).read_text(encoding="utf-8")
        for name in ("rendering/view.css", "rendering/math.css")
    )
    return "".join([*font_faces, *stylesheets])
