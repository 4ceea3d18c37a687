"""Record docs/tour.gif for the README: the tour of lesson 0's first demo, rendered in Chromium."""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from course_lib.demos.start import one_label_flipped
from course_lib.hosts import read_assets
from course_lib.hosts.rendering.panel_html import render_panel

VIEW_CSS = read_assets("rendering/view.css")
STYLE_HTML = f"<style>{VIEW_CSS} body {{ margin: 0 }} main {{ width: 860px; padding: 8px }}</style>"
STOP_DURATION_MS = 4000


def generate_views():
    """Yield (view, duration in milliseconds). The first stop is animated over T."""
    tour = one_label_flipped.tour().create_state()
    for step in range(0, 150, 8):
        tour.handle_event({"type": "slide", "name": "T", "value": step})
        yield tour.render_view(), 180
    for stop_number in range(2, len(one_label_flipped.stops) + 1):
        tour.handle_event({"type": "stop", "name": str(stop_number)})
        yield tour.render_view(), STOP_DURATION_MS


with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    images, durations_ms = [], []
    for view, duration_ms in generate_views():
        page.set_content(
            f"{STYLE_HTML}<main style='height: 560px'>{render_panel('demo', view)}</main>"
        )
        image = Image.open(io.BytesIO(page.locator("main").screenshot()))
        images.append(image.convert("RGB").quantize(96, Image.Quantize.FASTOCTREE))
        durations_ms.append(duration_ms)
output_path = Path(__file__).with_name("tour.gif")
images[0].save(output_path, save_all=True, append_images=images[1:], duration=durations_ms, loop=0)
