"""Frame rate, seek time and memory of the Movie page, with its plots and cursors."""

import subprocess
import time

import h5py
import numpy as np
import psutil

from benchmarks.inputs import ROOT, fresh, library
from benchmarks.keys import PAINTED, stock
from benchmarks.report import table
from pipelines.images.readers import read_image
from tests.browser.driving import FRAME, Server, card, chromium, shown

PLAY = """(canvas) => new Promise((resolve) => { let frames = 0
    const watcher = new MutationObserver(() => frames++); watcher.observe(canvas, {attributeFilter: ["data-item"]})
    setTimeout(() => (watcher.disconnect(), resolve(frames / SECONDS)), 1000 * SECONDS) })"""
SEEK = f"""(canvas, time) => new Promise((resolve) => {{ {PAINTED}; const began = performance.now()
    const watcher = new MutationObserver(() =>
        (watcher.disconnect(), painted(() => resolve(performance.now() - began))))
    watcher.observe(canvas, {{attributeFilter: ["data-item"]}})
    dispatchEvent(new CustomEvent("fee-seek", {{detail: time}})) }})"""


def long_movie():
    """50,010 frames of 32 pixels in one ehtim file: the long movie's frames, shrunk, ten times over with noise."""
    if not (path := ROOT / "libraries" / "long" / "movie.h5").exists():
        frames = [
            read_image(file).i.reshape(32, 10, 32, 10).sum(axis=(1, 3))
            for file in sorted(library("movie").rglob("*.h5"))
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(path, "w") as file:
            file["I"] = np.tile(frames, (10, 1, 1)) * np.random.default_rng(0).uniform(0.9, 1.1, (50_010, 1, 1)).astype(
                "f"
            )
            file["times"] = np.arange(50_010) / 100
            file.create_group("header").attrs.update({"psize": np.bytes_("2.4e-11"), "rf": np.bytes_("2.3e11")})
    return path.parent


def megabytes(processes):
    return round(sum(process.memory_full_info().pss for process in processes) / 1e6)


def measured(browser, name, project, seconds):
    clock = project.catalog()["clock"].to_numpy()
    with Server(project.root, stderr=subprocess.DEVNULL) as server:
        for cache in ("cold", "warm"):
            page, began = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
            page.goto(f"{server.link}&page=movie")
            shown(page)
            opened = time.perf_counter() - began
            card(page, "Events (").wait_for()
            time.sleep(1)
            page.get_by_label("Frames a second").select_option("60")
            page.keyboard.press(" ")
            rate = page.locator(FRAME).evaluate(PLAY.replace("SECONDS", str(seconds if cache == "cold" else 8)))
            page.keyboard.press(" ")
            seeks = [
                (time.sleep(0.15), page.locator(FRAME).evaluate(SEEK, t))[1]
                for t in np.random.default_rng(0).choice(clock, 40, replace=False).tolist()
            ]
            renderers = [
                p for p in psutil.Process().children(recursive=True) if "--type=renderer" in " ".join(p.cmdline())
            ]
            yield (
                name,
                cache,
                opened,
                rate,
                *np.quantile(seeks, [0.5, 0.95]).tolist(),
                megabytes([psutil.Process(server.process.pid)]),
                megabytes(renderers),
            )
            page.close()


def rows():
    with chromium() as browser:
        yield from measured(browser, "5,001 frames of 320 pixels", fresh("movie", library("movie")), 45)
        yield from measured(browser, "50,010 frames of 32 pixels", fresh("long", long_movie()), 8)
        median, slow = stock(browser, library("movie"), pace=0)
        yield "DynamicMap, 320 pixels, no plots", "in memory", "", 1000 / median, median, slow, "", ""


if __name__ == "__main__":
    table(
        ["Movie", "Server's cache", "Opens, s", "Frames a second", "Seek, ms", "Seek p95", "Server, MB", "Browser, MB"],
        rows(),
    )
