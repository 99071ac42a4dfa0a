"""Start-up of the server and of some commands, on a project of 2,469 synthetic images."""

import subprocess
import time

from benchmarks.inputs import kept
from benchmarks.report import fee, table
from tests.browser.driving import Server, chromium, shown


def seconds_to_start(browser, project):
    with browser.new_page() as page:
        began = time.perf_counter()
        with Server(project.root, stderr=subprocess.DEVNULL) as server:
            page.goto(f"{server.link}&page=label")
            shown(page)
            return f"{time.perf_counter() - began:.1f}"


def command_times(project):
    commands = {
        "`fee --help`": ["--help"],
        "`fee labels export`": ["labels", "export", project.root],
        "`fee export scores`": ["export", project.root, "scores"],
        "`fee export events`": ["export", project.root, "events"],
    }
    rows = [(title, min(fee(*words) for _ in range(2))) for title, words in commands.items()]
    return [*rows, ("`fee report`", fee("report", project.root, "-o", project.root / "report"))]


if __name__ == "__main__":
    project = kept("startup")
    rows = command_times(project)
    with chromium() as browser:
        starts = ", ".join(seconds_to_start(browser, project) for _ in range(5))
    table(["", "Seconds"], [("`fee serve` to the first image, five times", starts), *rows])
