import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from fee_app.pages.movie.study import QUANTITY_MENU
from tests.browser.driving import card, download

QUANTITY = next(words for words, name in QUANTITY_MENU.items() if name == "phi")


def exported(page, title):
    return pd.read_csv(io.BytesIO(download(page, title, "CSV")))


def test_lags_facets_and_a_light_curve(trained, serve, visit, tmp_path):
    page = visit(f"{serve(trained.root).link}&page=movie&tab=What+leads+what")
    expect(card(page, "Cross-correlations")).to_contain_text("in 1 movie of")
    page.get_by_label("Lags behind").select_option(QUANTITY)
    expect(card(page, "Lags").locator("tbody tr")).to_have_count(8)
    np.testing.assert_allclose(exported(page, "Lags")["lag"], trained.table("lags", of="phi")["lag"])
    start = trained.table("events")["start"].iloc[-1]
    card(page, "Each event").locator("tbody tr").last.click()
    page.wait_for_url(re.compile(rf"&t={start:g}"))

    page.get_by_role("button", name="By parameter").click()
    expect(card(page, "Groups")).to_contain_text("MAD, i=163, a = 0.9")
    page.get_by_label("Against").select_option("R_high")
    expect(card(page, "Groups")).to_contain_text("MAD, i=163, Rhigh = 40")
    page.get_by_role("checkbox", name="Pool cameras").click()
    expect(card(page, "Groups")).to_contain_text("MAD, Rhigh = 40")
    page.wait_for_url(re.compile("(?=.*across=r_high)(?=.*pool_cameras=true)"))

    time = np.arange(0.0, 600, 2)
    loops = {"time (h)": time * 21.18 / 3600, "i": 2, "q": np.cos(np.radians(time)), "u": -np.sin(np.radians(time))}
    pd.DataFrame(loops).to_csv(tmp_path / "loops.csv", index=False)
    page.get_by_role("textbox", name="Light curve").press_sequentially(str(tmp_path / "loops.csv"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("is not in t")).to_be_visible()
    page.get_by_label("Source", exact=True).select_option("Sgr A*")
    expect(page.locator(".finding h1")).to_contain_text("circles clockwise")
    rotation = card(page, "Q-U rotation")
    with page.expect_download() as coming:
        rotation.get_by_role("button", name="CSV").click()
    assert pd.read_csv(coming.value.path())["omega_qu"][0] == pytest.approx(-1, rel=1e-3)
