"""Take docs/pictures from a demo whose background job has ended: `python -m scripts.make_pictures fee-demo`."""

import sys
import time
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image

import pipelines
from tests.browser.driving import Server, chromium, press

PICTURES = Path(__file__).parents[1] / "docs" / "pictures"
SAMPLE = "mad-movie MAD a=0.5 i=163 R_high=1 228 GHz thermal"
VIEWS = {
    "label": ({}, ".stage [data-item]"),
    "movie": ({"series": SAMPLE, "t": 2064}, "text=Q-U rotation"),
    "train": ({}, "text=Confusion matrix"),
    "signatures": ({}, "text=Logistic fits"),
    "fit": ({}, "text=Triangle plot"),
    "calibration": ({"view": "Heat map"}, "text=Shipped campaign at"),
}

if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with Server(pipelines.open_project(sys.argv[1]).root) as server, chromium() as browser:
        for name, (query, ready) in VIEWS.items():
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(f"{server.link}&{urlencode({'page': name} | query)}")
            page.locator(ready).first.wait_for(timeout=120_000)
            for _ in range(3 * (name == "label")):
                press(page, " ")
            page.locator(".who").evaluate("(who) => (who.textContent = 'fee-demo')")
            time.sleep(3)
            page.screenshot(path=(path := PICTURES / f"{name}.png"))
            Image.open(path).convert("RGB").save(path, optimize=True)
            page.close()
