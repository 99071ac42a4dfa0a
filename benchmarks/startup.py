"""Start-up, and every page on a project of 2,469 synthetic images."""

import subprocess
import time

from benchmarks.inputs import fresh, library
from benchmarks.report import fee, table, timed
from tests.browser.driving import FRAME, Server, chromium, go, shown

# What shows that a page has its main content.
READY = {
    "Library": ".gallery .painted",
    "Review": "text=Each person's answers",
    "Train": "text=Confusion matrix",
    "Movie": "[data-testid=clock]:has-text('t =')",
    "Signatures": "text=SHAP values, thermal",
    "Fit": "text=with the gains solved",
    "Calibration": "text=Shipped campaign at",
    "Label": f".labeller {FRAME}[data-item]",
}


def wait(page, selector):
    """Playwright's own waiting polls too rarely to time with."""
    deadline = time.monotonic() + 120
    while not page.locator(selector).count():
        assert time.monotonic() < deadline, selector
        time.sleep(0.02)


def page_times(page, titles=tuple(READY)):
    """Seconds from a click in the bar, the first time after the server's start and the second."""
    rounds = [
        {title: (timed(lambda: (go(page, title), wait(page, READY[title]))), time.sleep(1.2))[0] for title in titles}
        for _ in range(2)
    ]
    return [(title, rounds[0][title], rounds[1][title]) for title in titles]


if __name__ == "__main__":
    project = fresh("startup", library("small"), labelled=True)
    project.train(recipe="quick")
    commands = [
        ["--help"],
        ["labels", "export", project.root],
        *(["export", project.root, name] for name in ("scores", "events")),
    ]
    rows = [
        (f"`fee {' '.join(word for word in words if isinstance(word, str))}`", min(fee(*words) for _ in range(2)))
        for words in commands
    ]
    rows.append(("`fee report`", fee("report", project.root, "-o", project.root / "report")))
    with chromium() as browser:
        page, began = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
        with Server(project.root, stderr=subprocess.DEVNULL) as server:
            page.goto(server.link)
            shown(page)
            table(["", "Seconds"], [("`fee serve` to the first image", time.perf_counter() - began), *rows])
            time.sleep(3)
            table(["Page", "First time, s", "Again, s"], page_times(page))
