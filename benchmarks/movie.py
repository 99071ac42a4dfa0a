"""Frame rate, seek time and memory of the Movie page, with its plots and cursors."""

import subprocess
import sys
import time

import numpy as np
import psutil

from benchmarks.inputs import kept, library
from benchmarks.keys import PAINTED, stock
from benchmarks.report import table
from tests.browser.driving import FRAME, Server, bands, chromium, shown

WINDOW = {"width": 1366, "height": 768}
STOCK_INTERVALS = (16, 33, 50, 100)  # milliseconds. Asking for too many frames can give fewer, so the best counts.
PLAY = """(canvas, seconds) => new Promise((resolve) => { let frames = 0
    const watcher = new MutationObserver(() => frames++); watcher.observe(canvas, {attributeFilter: ["data-item"]})
    setTimeout(() => (watcher.disconnect(), resolve(frames / seconds)), 1000 * seconds) })"""
# A frame counts when Bokeh paints an image other than the one that it painted last.
PLAY_STOCK = """(seconds) => new Promise((resolve) => { let frames = 0, last
    const view = [...Bokeh.index.all_views()].find((view) => view.frame), paint = view._actual_paint
    view._actual_paint = () => {
        paint.call(view)
        const [image] = view.model.renderers[0].data_source.data.image
        if (image !== last) frames++
        last = image
    }
    setTimeout(() => resolve(frames / seconds), 1000 * seconds) })"""
SEEK = f"""(canvas, time) => new Promise((resolve) => {{ {PAINTED}; const began = performance.now()
    const watcher = new MutationObserver(() =>
        (watcher.disconnect(), painted(() => resolve(performance.now() - began))))
    watcher.observe(canvas, {{attributeFilter: ["data-item"]}})
    dispatchEvent(new CustomEvent("fee-seek", {{detail: time}})) }})"""


def megabytes(processes):
    return round(sum(process.memory_full_info().pss for process in processes) / 1e6)


def renderers():
    children = psutil.Process().children(recursive=True)
    return [process for process in children if "--type=renderer" in " ".join(process.cmdline())]


def frame_rate(page, seconds):
    """Return the frames that the Movie page paints in a second, when it is asked for 60."""
    page.get_by_label("Frames a second").select_option("60")
    page.keyboard.press(" ")
    rate = page.locator(FRAME).evaluate(PLAY, seconds)
    page.keyboard.press(" ")
    return rate


def seek_times(page, clock):
    """Return the median and the 95th percentile of the time from a seek to its frame, in milliseconds."""
    waits = []
    for target in np.random.default_rng(0).choice(clock, 40, replace=False).tolist():
        time.sleep(0.15)
        waits.append(page.locator(FRAME).evaluate(SEEK, target))
    return np.quantile(waits, [0.5, 0.95]).tolist()


def measured(browser, name, project, seconds):
    clock = project.catalog()["clock"].to_numpy()
    with Server(project.root, stderr=subprocess.DEVNULL) as server:
        for cache, duration in (("cold", seconds), ("warm", 8)):
            page = browser.new_page(viewport=WINDOW)
            began = time.perf_counter()
            page.goto(f"{server.link}&page=movie")
            shown(page)
            opened = time.perf_counter() - began
            bands(page)
            time.sleep(2)
            rate = frame_rate(page, duration)
            seeks = seek_times(page, clock)
            yield (
                name,
                cache,
                opened,
                rate,
                *seeks,
                megabytes([psutil.Process(server.process.pid)]),
                megabytes(renderers()),
            )
            page.close()


def stock_frame_rate(browser, folder, interval, seconds=8):
    """Return the frames that a stock Player and DynamicMap paint in a second, at an interval in milliseconds.

    Each interval gets a new server, since one that has fallen behind goes on working off its backlog.
    """
    command = [sys.executable, "-m", "benchmarks.stock", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        page = browser.new_page(viewport=WINDOW)
        try:
            page.goto(f"{server.stdout.readline().strip()}player?interval={interval}")
            page.locator("canvas").first.wait_for()
            time.sleep(2)
            page.locator("button.play").click()
            return page.evaluate(PLAY_STOCK, seconds)
        finally:
            page.close()
            server.kill()


def rows():
    with chromium() as browser:
        yield from measured(browser, "5,001 frames of 320 pixels", kept("movie"), 45)
        yield from measured(browser, "50,010 frames of 32 pixels", kept("long"), 8)
        rate = max(stock_frame_rate(browser, library("movie"), interval) for interval in STOCK_INTERVALS)
        seeks = stock(browser, library("movie"), pace=0.15)
        yield "Stock Player and DynamicMap, 320 pixels, no plots", "in memory", "", rate, *seeks, "", ""


if __name__ == "__main__":
    table(
        ["Movie", "Server's cache", "Opens, s", "Frames a second", "Seek, ms", "Seek p95", "Server, MB", "Browser, MB"],
        rows(),
    )
