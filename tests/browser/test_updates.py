"""Plots that took new data in place must look like plots that were drawn anew."""

from io import BytesIO
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image

from benchmarks.page_clock import COUNT_MESSAGES, open_page, seconds_after

PICTURES = """() => [...Bokeh.index.all_views()]
    .filter((view) => view.frame && view.el.isConnected && view.model.visible)
    .map((view) => view.export("png").canvas.toDataURL())"""
BUTTON_TO = """(search) => {
    const button = document.body.appendChild(document.createElement("button"))
    button.dataset.go = JSON.stringify(Object.fromEntries(new URLSearchParams(search)))
    return button
}"""
MENUS = {
    "Library": ["Simulation", "Label", "Up"],
    "Movie": ["Series", "Add a row", "Bands", "Events by"],
    "Signatures": ["Labels", "Feature"],
    "Fit": ["RIAF model", "Calibration"],
    "Calibration": ["Quantity", "Compare with"],
}
STRAY_PIXELS = 40  # The edges of a legend's marks darken when they are painted twice.


def pictures(page):
    return [np.asarray(Image.open(BytesIO(urlopen(data).read()))) for data in page.evaluate(PICTURES)]


def choices(menu):
    """Two other choices of a menu, and then its present one."""
    usual = menu.evaluate("(menu) => menu.selectedIndex")
    others = [choice for choice in range(menu.locator("option").count()) if choice != usual]
    return [*others[:2], usual]


@pytest.mark.acceptance
def test_updated_plots_equal_fresh_ones(serve, visit, tmp_path):
    link = serve(tmp_path / "demo", command="demo").link
    page, reference = (visit(f"{link}&page=label", lambda new: new.add_init_script(COUNT_MESSAGES)) for _ in range(2))
    page.locator(".labeller").wait_for()
    reference.locator(".labeller").wait_for()
    for title, names in MENUS.items():
        open_page(page, title)
        open_page(reference, title)
        for name in names:
            menu = page.locator(".frame-side").get_by_label(name, exact=True)
            for choice in choices(menu):
                seconds_after(menu.element_handle(), title, choice)
                seconds_after(reference.evaluate_handle(BUTTON_TO, page.evaluate("location.search")), title)
                pairs = zip(pictures(page), pictures(reference), strict=True)
                differing = [(updated != fresh).any(axis=-1).sum() for updated, fresh in pairs]
                assert max(differing) <= STRAY_PIXELS, (title, name, choice)
