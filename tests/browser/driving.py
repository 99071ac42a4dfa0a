"""A real server and a real Chromium, for tests and benchmarks."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
FRAME = '[data-testid="frame"]'


class Server:
    def __init__(
        self, project, *, port=0, command="serve", browser=False, more=(), program=("-m", "fee_app.cli"), **options
    ):
        arguments = [command, str(project), "--port", str(port), "--browser" if browser else "--no-browser", *more]
        self.process = subprocess.Popen(
            [sys.executable, *program, *arguments], stdout=subprocess.PIPE, text=True, **options
        )
        self.link = self.process.stdout.readline().strip()
        assert self.link.startswith("http"), "the server did not start"
        self.port = urlsplit(self.link).port
        self.token = self.link.rpartition("=")[2]
        self.root = self.link.partition("?")[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def chromium():
    # The headless shell has no window of its own to draw, which saves a second or two for each page that is opened.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


def shown(page):
    """The id of the image that is painted, once there is one."""
    return page.locator(f"{FRAME}[data-item]").get_attribute("data-item")


def press(page, key):
    """Press a key, and wait for the next image. Gives the id of the one that was on screen."""
    before = shown(page)
    page.keyboard.press(key)
    page.locator(f'{FRAME}:not([data-item="{before}"])').wait_for(state="attached")
    return before


FETCHED = """(least) => {
    const addresses = performance.getEntriesByType("resource").map((entry) => new URL(entry.name))
    const requests = addresses.filter((address) => address.pathname.endsWith("/api/frames"))
    return new Set(requests.flatMap((address) => address.searchParams.get("ids").split(","))).size >= least }"""


def fetched_ahead(page, answered):
    """Wait until the Label page holds the 16 images that follow those answered, which it can label without a server."""
    page.wait_for_function(FETCHED, arg=answered + 16)


def saved(page):
    page.locator('.saved[data-state="saved"]').wait_for()


def go(page, title):
    page.get_by_role("link", name=title, exact=True).click()


def card(page, title):
    """The innermost card with this heading."""
    return page.locator(".panel-card", has=page.locator(".fee-head b", has_text=title)).last


def download(page, title, kind):
    """Press a card's export link, and give the file's bytes."""
    with page.expect_download(timeout=180_000) as coming:
        page.locator(".fee-head", has_text=title).get_by_role("button", name=kind, exact=True).first.click()
    return coming.value.path().read_bytes()


PLOT = """(name) => [...Bokeh.index.all_views()].find(
    (view) => view.frame && view.el.isConnected && (view.model.tags.includes(name) ||
        view.model.below.some((axis) => (axis.axis_label?.text ?? "").includes(name))))"""


def spot(page, plot, x, y=None):
    """Where a point of a plot is in the window. The plot is named by a tag, or by words of its x axis."""
    page.wait_for_function(f"(name) => ({PLOT})(name)?.has_finished()", arg=plot)
    script = f"""([name, x, y]) => {{
        const view = ({PLOT})(name); view.el.scrollIntoView({{block: "nearest"}})
        const box = view.canvas_view.events_el.getBoundingClientRect(), {{x_scale, y_scale, bbox}} = view.frame
        return [box.left + x_scale.compute(x), box.top + (y === null ? bbox.vcenter : y_scale.compute(y))] }}"""
    return page.evaluate(script, [plot, x, y])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=5)
    page.mouse.up()


def bands(page, column="start", *, least=0):
    """A column of the movie's bands, once its plots are there with at least so many."""
    script = """([column, least]) => {
        const isShown = (view) => view.model.tags?.includes("timeline") && view.el.isConnected
        if (![...Bokeh.index.all_views()].some(isShown)) return false
        const data = Bokeh.documents[0].get_model_by_name("bands")?.data
        return data?.[column].length >= least && [...data[column]] }"""
    return page.wait_for_function(script, arg=[column, least]).json_value()


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_text("Working…")).to_have_count(0)
    expect(page.get_by_text("This failed with")).to_have_count(0)
