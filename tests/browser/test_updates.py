"""Pages that took new data in place, from a menu or a link, must look like pages that were built anew."""

from io import BytesIO
from urllib.parse import parse_qsl, urlsplit
from urllib.request import urlopen

import numpy as np
import pytest
from PIL import Image

from benchmarks.page_clock import COUNT_MESSAGES, follow_link, open_page, seconds_after

PICTURES = """() => [...Bokeh.index.all_views()]
    .filter((view) => view.frame && view.el.isConnected && view.model.visible)
    .map((view) => view.export("png").canvas.toDataURL())"""
# It gives the first plot's canvas after a painting that begins with an empty path, and after one that does not.
REPAINTED = """async () => {
    const view = [...Bokeh.index.all_views()].find((view) => view.frame && view.el.isConnected)
    const layer = view.canvas_view.primary
    async function painted() {
        await new Promise((done) => {
            view.repainted.connect(done)
            view.request_repaint()
        })
        return layer.canvas.toDataURL()
    }
    layer.ctx.beginPath()
    const clean = await painted()
    layer.ctx.rect(100, 100, 200, 50)
    return [clean, await painted()]
}"""
MENUS = {
    "Library": ["Simulation", "Label", "Up"],
    "Movie": ["Series", "Add a row", "Bands", "Events by"],
    "Signatures": ["Labels", "Feature"],
    "Fit": ["RIAF model", "Calibration"],
    "Calibration": ["Quantity", "Compare with"],
}
LINKS = {
    "Library": ["label=fee&zoom=40,60,0,0.1", "zoom=45,55,0,0.2&form=import", "y=flux&tab=Problems", "label=non-fee"],
    "Review": ["cell=fee,non-fee&tab=Rulings", "tab=All+pairs"],
    "Train": ["tab=Unfamiliar", "across=r_high", "tab=All+runs"],
    "Movie": [
        "t=2050&start=2000&end=2100&zoom_start=1900&zoom_end=2300&row=v_net&blur=20",
        "bands=events&vote=phi&source=sgra&tab=Q-U+rotation",
        "series=coarse-grmhd MAD a=0.2 i=163 R_high=1 228 GHz thermal&tab=Cavities&large_qu=true",
        "t=2200",
    ],
    "Signatures": ["feature=m_net", "preset=full&r_high=[1]&tab=Importance", "cited=true"],
    "Forecast": ["tab=Coverage&source=sgra", "tab=Baselines"],
    "Fit": ["model=thin&tab=Violins", "show=new", "show=new&mass_ratio=1.2&scatter=false", "model=thick"],
    "Calibration": ["quantity=spin&level=3", 'by=["night"]&tab=Heat+map', "table=1", "other=2"],
}
STRAY_PIXELS = 40  # The edges of a legend's marks darken when they are painted twice.


def pictures(page):
    return [np.asarray(Image.open(BytesIO(urlopen(data).read()))) for data in page.evaluate(PICTURES)]


def choices(menu):
    """Two other choices of a menu, and then its present one."""
    usual = menu.evaluate("(menu) => menu.selectedIndex")
    others = [choice for choice in range(menu.locator("option").count()) if choice != usual]
    return [*others[:2], usual]


def words(page):
    """All that the page says, with the values of its fields and its address."""
    return page.locator("main").aria_snapshot(), dict(parse_qsl(urlsplit(page.url).query))


def check_equal(page, fresh, place):
    pairs = zip(pictures(page), pictures(fresh), strict=True)
    differing = [(updated != drawn).any(axis=-1).sum() for updated, drawn in pairs]
    assert max(differing, default=0) <= STRAY_PIXELS, place
    assert words(page) == words(fresh), place


def build_anew(page, title, search):
    """A setting that no page knows makes it start afresh. A second link takes that setting away again."""
    follow_link(page, title, f"?page={title.lower()}&unknown=1")
    follow_link(page, title, search)


@pytest.fixture
def windows(serve, visit, tmp_path):
    """Two windows on the demo."""
    link = serve(tmp_path / "demo", command="demo").link
    opened = [visit(f"{link}&page=label", lambda new: new.add_init_script(COUNT_MESSAGES)) for _ in range(2)]
    for page in opened:
        page.locator(".labeller").wait_for()
    return opened


@pytest.mark.acceptance
def test_a_page_whose_menu_was_changed_equals_a_fresh_one(windows):
    page, fresh = windows
    for title, names in MENUS.items():
        open_page(page, title)
        for name in names:
            menu = page.locator(".frame-side").get_by_label(name, exact=True)
            for choice in choices(menu):
                seconds_after(menu.element_handle(), title, choice)
                build_anew(fresh, title, page.evaluate("location.search"))
                check_equal(page, fresh, (title, name, choice))


@pytest.mark.acceptance
@pytest.mark.parametrize("by_way_of", [None, "Overview"])
def test_a_page_that_followed_a_link_equals_a_fresh_one(windows, by_way_of):
    page, fresh = windows
    for title, links in LINKS.items():
        open_page(page, title)
        side = page.locator(".frame-side").element_handle()
        for settings in links:
            search = f"?page={title.lower()}&{settings}"
            if by_way_of:
                open_page(page, by_way_of)
            follow_link(page, title, search)
            build_anew(fresh, title, search)
            check_equal(page, fresh, search)
        assert side.evaluate("(side) => side.isConnected"), f"{title} was built anew."


@pytest.mark.acceptance
def test_a_repainted_plot_shows_nothing_of_its_last_painting(windows):
    page, _ = windows
    open_page(page, "Calibration")
    assert len(set(page.evaluate(REPAINTED))) == 1
