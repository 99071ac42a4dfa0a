"""Time from a key press until the next 320-pixel image is painted. Both ends are timed inside the browser."""

import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import numpy as np

import pipelines
from benchmarks.inputs import emptied, kept, library
from benchmarks.report import table
from pipelines.cnn.jobs import TrainSpec
from pipelines.jobs.launch import start
from tests.browser.driving import FRAME, Server, chromium, press, saved, shown
from tests.browser.proxy import Proxy

# A message posted from the frame that draws arrives once the browser has rendered that frame.
PAINTED = (
    "const painted = (then) => { const c = new MessageChannel(); c.port1.onmessage = then; c.port2.postMessage(0) }"
)
OURS = f"""(canvas) => {{ {PAINTED}; let pressed; window.waits = []
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true)
    new MutationObserver(() => painted(() => waits.push(performance.now() - pressed)))
        .observe(canvas, {{attributeFilter: ["data-item"]}}) }}"""
STOCK = f"""(button) => new Promise((resolve) => {{ {PAINTED}
    const view = [...Bokeh.index.all_views()].find((view) => view.frame), source = view.model.renderers[0].data_source
    const before = source.data.image[0], pressed = performance.now(), paint = view._actual_paint
    view._actual_paint = () => {{
        paint.call(view)
        if (source.data.image[0] !== before)
            (delete view._actual_paint, painted(() => resolve(performance.now() - pressed)))
    }}
    button.click() }})"""


def ours(browser, link, count=100, pace=0.13):
    """Return the median and the 95th percentile of the Label page's waits, in milliseconds."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{link}&page=label")
    shown(page)
    time.sleep(1.5)
    page.locator(FRAME).evaluate(OURS)
    for number in range(count):
        press(page, "fn"[number % 2])
        time.sleep(pace)
    saved(page)
    waits = page.evaluate("waits")
    page.close()
    return np.quantile(waits, [0.5, 0.95]).tolist()


def stock(browser, folder, *, delay=0.0, count=100, pace=0.13):
    """Return the same for a HoloViews DynamicMap behind a button, on a link with this delay in seconds."""
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.stock", folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            address = server.stdout.readline().strip()
            with Proxy(urlsplit(address).port, delay=delay) as proxy:
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(f"http://127.0.0.1:{proxy.port}/" if delay else address)
                page.locator("canvas").first.wait_for()
                time.sleep(2)
                waits = []
                for _ in range(count):
                    time.sleep(pace)
                    waits.append(page.get_by_role("button", name="Next").evaluate(STOCK))
                page.close()
        finally:
            server.kill()
    return np.quantile(waits, [0.5, 0.95]).tolist()


def rows():
    folder = library("movie")
    project = pipelines.open_project(shutil.copytree(kept("movie").root, emptied("keys")))
    with chromium() as browser, Server(project.root, stderr=subprocess.DEVNULL) as server:
        yield "Loopback", *ours(browser, server.link), *stock(browser, folder)
        with Proxy(server.port, delay=0.2) as proxy:
            yield (
                "200 ms link, 2 labels a second",
                *ours(browser, proxy.link(server), 50, 0.45),
                *stock(browser, folder, delay=0.2, count=20),
            )
        run = start(project, TrainSpec())
        while not run.status().stage.startswith("Training"):
            if run.status().state == "failed":
                raise RuntimeError(run.status().message)
            time.sleep(0.2)
        yield "Loopback, while `standard` trains", *ours(browser, server.link), "", ""
        run.cancel()


if __name__ == "__main__":
    table(["Link", "Median, ms", "p95, ms", "DynamicMap median", "DynamicMap p95"], rows())
