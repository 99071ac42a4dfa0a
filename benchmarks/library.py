"""Folders of 10,000 and 100,000 small synthetic files: indexing, labelling and the server's memory."""

import subprocess
import sys
import time

import psutil

from benchmarks.inputs import ANNOTATOR, fresh, library
from benchmarks.page_clock import CONTENT, open_page, timed_page
from benchmarks.report import fee, table
from pipelines.jobs.runs import list_runs
from tests.browser.driving import Server, chromium, press, saved


def adding(page, project, folder):
    found = {}
    command = [sys.executable, "-m", "fee_app.cli", "add", project.root, folder]
    began = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as adder:
        press(page, "f")
        saved(page)
        found["First label saved, s after `fee add`"] = time.perf_counter() - began
        while list_runs(project, "index")[-1].status().stage != "Scoring" and adder.poll() is None:
            time.sleep(0.2)
        found["Indexed and measured, s"] = time.perf_counter() - began
    found["Indexed, and scored by the starter detector, s"] = time.perf_counter() - began
    found["Files"] = f"{len(project.catalog()):,}"
    found["Unchanged rescan, s"] = fee("rescan", project.root)
    importing = ("labels", "import", project.root, folder / "truth.csv", "--annotator", ANNOTATOR)
    found["Import a label for each file, s"] = fee(*importing)
    return found


def column(browser, name):
    folder = library(name)
    project = fresh("library")
    with Server(project.root, stderr=subprocess.DEVNULL) as server:
        page = timed_page(browser, server.link)
        page.get_by_text("no images yet").wait_for()
        found = adding(page, project, folder)
        for title in CONTENT:
            open_page(page, title)
        found["Server after every page, MB"] = round(psutil.Process(server.process.pid).memory_info().rss / 1e6)
        page.close()
    return found


if __name__ == "__main__":
    with chromium() as browser:
        small = column(browser, "10,000")
        large = column(browser, "100,000")
    table(["", "10,000", "100,000"], [(name, small[name], large[name]) for name in small])
