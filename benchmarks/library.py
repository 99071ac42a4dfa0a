"""Folders of 10,000 and 100,000 small synthetic files: indexing, labelling, filters, pages and memory."""

import subprocess
import sys
import time

import psutil

from benchmarks.inputs import fresh, library
from benchmarks.report import fee, table
from benchmarks.startup import page_times, until
from tests.browser.driving import Server, chromium, go, press, saved


def column(browser, name):
    folder, project, found = library(name), fresh("library"), {}
    with Server(project.root, stderr=subprocess.DEVNULL) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{server.link}&page=label")
        page.get_by_text("no images yet").wait_for()
        began = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, "-m", "fee_app.cli", "add", project.root, folder], stderr=subprocess.DEVNULL
        ):
            press(page, "f")
            saved(page)
            found["First label saved, s after `fee add`"] = time.perf_counter() - began
        found["Indexed, s"] = time.perf_counter() - began
        found["Files"] = f"{len(project.catalog()):,}"
        found["Unchanged rescan, s"] = fee("rescan", project.root)
        found["Import a label for each file, s"] = fee(
            "labels", "import", project.root, folder / "truth.csv", "--annotator", "synthetic truth"
        )
        for title, *seconds in page_times(page, ["Library", "Review", "Movie", "Label"]):
            found[f"{title} page, first, again and whole, s"] = ", ".join(f"{each:.2f}" for each in seconds)
        go(page, "Library")
        page.get_by_text("Labels are those that train").wait_for()
        times, table = [], project.catalog()
        for title, name, value in (("State", "state", "MAD"), ("R high", "r_high", 40), ("GHz", "frequency", 345)):
            table = table[table[name] == value]
            time.sleep(2)
            times.append(until(page.get_by_label(title), ".fee-note", f"to 15 of {len(table):,}", str(value)))
        found["Three filters: the gallery and whole, s"] = "; ".join(f"{a:.2f}, {b:.2f}" for a, b in times)
        found["Server, MB"] = round(psutil.Process(server.process.pid).memory_info().rss / 1e6)
        page.close()
    return found


if __name__ == "__main__":
    with chromium() as browser:
        small, large = (column(browser, name) for name in ("10,000", "100,000"))
    table(["", "10,000", "100,000"], [(name, small[name], large[name]) for name in small])
