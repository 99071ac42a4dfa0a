"""Every page, tab and menu on 100,080 labelled synthetic images, with a run, a forecast and a fit.

`python -m benchmarks.pages startup` takes the project of 2,469 images instead.
"""

import subprocess
import sys

import psutil

from benchmarks.inputs import kept
from benchmarks.page_clock import print_times, timed_page
from tests.browser.driving import Server, chromium

if __name__ == "__main__":
    project = kept(sys.argv[1] if len(sys.argv) > 1 else "big")
    with chromium() as browser, Server(project.root, stderr=subprocess.DEVNULL) as server:
        print_times(timed_page(browser, server.link), repeats=2)
        print(f"The server then holds {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB.\n")
