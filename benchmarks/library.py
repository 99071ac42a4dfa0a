"""Folders of 10,000 and 100,000 small synthetic files: indexing, labelling, filters, pages and memory."""

import subprocess
import sys
import time

import psutil

from benchmarks.inputs import fresh, library
from benchmarks.report import fee, table, timed
from benchmarks.startup import page_times, wait
from tests.browser.driving import Server, chromium, go, press, saved


def column(browser, name):
    folder, project, found = library(name), fresh("library"), {}
    with Server(project.root, stderr=subprocess.DEVNULL) as server:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{server.link}&page=label")
        wait(page, "text=no images yet")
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
        for title, first, again in page_times(page, ["Library", "Review", "Movie", "Label"]):
            found[f"{title} page, first time and again, s"] = f"{first:.2f}, {again:.2f}"
        go(page, "Library")
        wait(page, "text=Labels are those that train")
        times, table = [], project.catalog()
        for title, name, value in (("State", "state", "MAD"), ("R high", "r_high", 40), ("GHz", "frequency", 345)):
            table = table[table[name] == value]
            time.sleep(2)
            times.append(
                timed(
                    lambda: (
                        page.get_by_label(title).select_option(str(value)),
                        wait(page, f"text=to 15 of {len(table):,}"),
                    )
                )
            )
        found["Three filters, s"] = ", ".join(f"{seconds:.2f}" for seconds in times)
        found["Server, MB"] = round(psutil.Process(server.process.pid).memory_info().rss / 1e6)
        page.close()
    return found


if __name__ == "__main__":
    with chromium() as browser:
        small, large = (column(browser, name) for name in ("10,000", "100,000"))
    table(["", "10,000", "100,000"], [(name, small[name], large[name]) for name in small])
