"""Every page fits its window: empty, busy and full, in both themes and at three widths.

FEE_TEST_SCREENSHOTS names a folder in which to keep a picture of each.
"""

import os
import signal
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import pipelines
from benchmarks.page_clock import CONTENT, COUNT_MESSAGES, open_page, seconds_after
from fee_app.pages import PAGES
from pipelines.calibration.campaign import STAGE, CampaignSpec
from pipelines.cnn.jobs import TrainSpec
from pipelines.demo import make_demo
from pipelines.fitting.jobs import FitSpec
from pipelines.forecast.jobs import ForecastSpec
from pipelines.jobs.launch import start

pytestmark = pytest.mark.acceptance

WINDOWS = [(1024, 768), (1920, 1080), (2560, 1440)]
WITHOUT_IMAGES = CONTENT | {"Label": ".labeller", "Movie": ".finding h1"}
JOBS = {  # by the stage at which each is suspended
    "Training fold 2": TrainSpec(),
    "Observing": ForecastSpec(),
    "Surrogate": FitSpec(riaf=[0.6, -0.65, 0.4, 0.01, 0.7]),
    STAGE: CampaignSpec(cases=2),
}

# It gives a sentence for each part that leaves the window, is too narrow for its words, or lies over another.
FAULTS = """() => {
    const PARTS = "button, select, input, label, h1, h2, p, nav, nav a, summary, .headline, .fee-note, " +
        ".fee-head > *, .scroller, .bk-events, .who, [data-testid=frame][data-item]"
    const within = (root) => [...root.querySelectorAll("*")].flatMap(
        (one) => [one, ...(one.shadowRoot ? within(one.shadowRoot) : [])])
    const above = (one) => {
        const parent = one.parentElement ?? one.getRootNode().host
        return parent ? [parent, ...above(parent)] : []
    }
    function inView(part) {
        let { left, right, top, bottom } = part.getBoundingClientRect()
        for (const outer of above(part).filter((one) => getComputedStyle(one).overflowY !== "visible")) {
            const edge = outer.getBoundingClientRect()
            left = Math.max(left, edge.left)
            right = Math.min(right, edge.right)
            top = Math.max(top, edge.top)
            bottom = Math.min(bottom, edge.bottom)
        }
        return { left, right, top, bottom }
    }
    const name = (part) => `${part.localName}.${part.className} “${part.textContent.slice(0, 40)}”`
    const parts = within(document).filter((one) => one.matches(PARTS) && one.checkVisibility())
    const boxes = parts.map(inView)
    const faults = document.documentElement.scrollWidth > innerWidth ? ["The page scrolls sideways."] : []
    parts.forEach((part, place) => {
        const box = boxes[place]
        if (box.right <= box.left || box.bottom <= box.top) return
        if (box.left < 0 || box.right > innerWidth) faults.push(`${name(part)} leaves the window.`)
        if (part.matches("button, h1, h2, nav, .headline") && part.scrollWidth > part.clientWidth + 1) {
            faults.push(`${name(part)} is too narrow.`)
        }
        parts.slice(0, place).forEach((other, earlier) => {
            const wide = Math.min(box.right, boxes[earlier].right) - Math.max(box.left, boxes[earlier].left)
            const high = Math.min(box.bottom, boxes[earlier].bottom) - Math.max(box.top, boxes[earlier].top)
            const overlaps = wide > 2 && high > 2 && !above(part).includes(other)
            if (overlaps) faults.push(`${name(part)} covers ${name(other)}.`)
        })
    })
    return faults
}"""


@pytest.fixture
def empty(tmp_path):
    return pipelines.create_project(tmp_path / "empty")


@pytest.fixture
def full(tmp_path):
    return make_demo(tmp_path / "demo")


@pytest.fixture
def busy(tmp_path):
    """The demo's images, with a job of each kind suspended in the middle of its work."""
    project = make_demo(tmp_path / "demo", runs=False)
    with ExitStack() as ending:
        for stage, spec in JOBS.items():
            run = start(project, spec)
            ending.callback(os.killpg, run.status().pid, signal.SIGKILL)
            while run.status().state == "running" and not run.status().stage.startswith(stage):
                time.sleep(0.05)
            assert run.status().state == "running", run.read_log()
            os.killpg(run.status().pid, signal.SIGSTOP)
        yield project


def views(page, title, content):
    """Open a page and then each of its tabs. Yields the name of what is in view."""
    open_page(page, title, content=content)
    yield title
    tabs = page.locator(".fee-tabs .bk-btn:visible")
    for place in reversed(range(tabs.count() if tabs.count() > 1 else 0)):
        seconds_after(tabs.nth(place).element_handle(), title, content=content)
        yield f"{title}-{tabs.nth(place).inner_text()}"


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("state", ["empty", "busy", "full"])
def test_nothing_overlaps_or_leaves_the_window(state, theme, request, serve, visit, tmp_path):
    folder = Path(os.environ.get("FEE_TEST_SCREENSHOTS", tmp_path))
    link = serve(request.getfixturevalue(state).root).link
    page = visit(f"{link}&page=label&theme={theme}", lambda new: new.add_init_script(COUNT_MESSAGES))
    page.locator(".labeller").wait_for()
    faults = []
    for title in PAGES.values():
        for view in views(page, title, WITHOUT_IMAGES if state == "empty" else CONTENT):
            for width, height in WINDOWS:
                page.set_viewport_size({"width": width, "height": height})
                page.wait_for_timeout(400)  # Plots take their new size after the window has.
                page.screenshot(path=folder / f"{state}-{theme}-{width}-{view}.png")
                page.evaluate("scrollTo(0, 0)")  # The bar of pages is meant to cover what scrolls beneath it.
                faults += [f"{view} at {width}: {fault}" for fault in page.evaluate(FAULTS)]
    assert not faults, "\n".join(faults)
