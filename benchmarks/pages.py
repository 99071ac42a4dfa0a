"""Every page, tab and menu on 100,080 labelled synthetic images, with a run, a forecast and a fit.

`python -m benchmarks.pages startup` takes the project of 2,469 images instead.
"""

import subprocess
import sys
import time

import psutil

from benchmarks.inputs import kept
from benchmarks.page_clock import print_times, timed_page
from benchmarks.report import table
from tests.browser.driving import Server, chromium


def landing_times(browser, project):
    """Returns the seconds from `fee serve` to its link, and from there to the Overview's answer and to all of it."""
    with browser.new_page() as page:
        began = time.perf_counter()
        with Server(project.root, stderr=subprocess.DEVNULL) as server:
            linked = time.perf_counter()
            page.goto(server.link)
            page.locator(".finding h1").wait_for()
            answered = time.perf_counter()
            page.get_by_label("Calibration", exact=True).wait_for()
            return linked - began, answered - linked, time.perf_counter() - linked


if __name__ == "__main__":
    project = kept(sys.argv[1] if len(sys.argv) > 1 else "big")
    with chromium() as browser:
        landings = [landing_times(browser, project) for _ in range(3)]
        table(["`fee serve` to its link, s", "Link to the Overview's answer, s", "To all its steps, s"], landings)
        with Server(project.root, stderr=subprocess.DEVNULL) as server:
            print_times(timed_page(browser, server.link), repeats=2)
            print(f"The server then holds {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB.\n")
