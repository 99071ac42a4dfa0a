import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pipelines
from pipelines.calibration.cases import load_set
from pipelines.calibration.stored import SHIPPED
from tests.browser.driving import card, download, spot


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.acceptance
def test_calibrations_are_shown_compared_made_named_and_deleted(serve, visit, tmp_path):
    project = pipelines.create_project(tmp_path / "project")
    page = visit(f"{serve(project.root).link}&page=calibration")
    finding = page.locator(".finding")
    drawer = page.locator(".fee-drawer")
    cases = load_set(SHIPPED).cases
    count = len(cases)
    slices = len({(case.tags["night"], case.tags["r_high"]) for case in cases})
    expect(finding).to_contain_text(f"Fits of {count} known sources from 3 simulations need a shift of")
    expect(finding).to_contain_text("no fit is shifted by it")

    # The address holds the tags and the quantity.
    own = card(page, "GRMHD movies (shipped) at 2σ")
    expect(own).to_contain_text("inclination=150")
    tags = page.get_by_role("combobox", name="Slice by tags")
    expect(tags).to_be_enabled()
    for tag, first_slice in (("night", "both: night=April 6 ("), ("r_high", "night=April 6, r_high=10")):
        tags.press_sequentially(tag)
        expect(page.get_by_role("option", name=tag)).to_be_visible()
        page.keyboard.press("Enter")
        expect(own).not_to_contain_text("inclination=150")
        expect(own).to_contain_text(first_slice)
    page.get_by_label("Quantity").select_option("Spin a")
    expect(finding).to_contain_text("bias Δ in a,")
    expect(page).to_have_url(re.compile("quantity=spin"))
    page.reload()
    expect(own).to_contain_text("night=April 6, r_high=10")
    expect(finding).to_contain_text("bias Δ in a,")
    own.locator("tbody td").nth(3).click()
    expect(drawer).to_contain_text("Mass, ln M: both, all")
    expect(drawer).to_contain_text(f"of {count} truths")
    page.keyboard.press("Escape")
    expect(drawer).to_be_hidden()

    # Published cells are as the paper prints them.
    page.get_by_label("Compare with").select_option("Published Table 1")
    expect(own.locator("tbody tr")).to_have_count(slices + 1)
    scattered = card(page, "Published Table 1 at").locator("tbody tr", has_text="Scattered RIAF").locator("td")
    expect(scattered).to_contain_text(["-0.23", "0.4", "0.90", "0.0", "9.0", "9.0", "-0.25", "0.0", "-8.5", "10"])
    press(page, "Export")
    assert b"9.0 & 9.0 & -0.25" in download(page, "Published Table 1 at", "LaTeX")
    assert download(page, "Intervals of every quantity", "PNG").startswith(b"\x89PNG")
    press(page, "Heat map")
    page.mouse.click(*spot(page, "heat map", 8, slices))
    expect(drawer).to_contain_text("Spin a: both, all")
    page.keyboard.press("Escape")
    expect(drawer).to_be_hidden()

    # The gallery turns its sheets, and the cases say how well they were fitted.
    press(page, "Gallery")
    expect(card(page, "sheet 1 of")).to_be_visible()
    press(page, "Next cases")
    expect(card(page, "sheet 2 of")).to_be_visible()
    press(page, "Cases")
    expect(card(page, "cases and their tags")).to_contain_text("Poor fit")
    expect(card(page, "how its fits were made")).to_contain_text("120 s")

    # One's own calibration has other quantities, one model and no tags.
    rng = np.random.default_rng(0)
    pd.DataFrame({"x": rng.normal(size=200)}).to_csv(tmp_path / "settled.csv", index=False)
    pd.DataFrame({"x": rng.normal(size=200) + np.geomspace(50, 1e-6, 200)}).to_csv(tmp_path / "raw.csv", index=False)
    (tmp_path / "mine.csv").write_text("samples,true_x\nsettled.csv,1\nraw.csv,1\n")
    page.get_by_label("Compare with").select_option("Nothing")
    press(page, "Your calibrations")
    expect(page.get_by_text("no calibration of its own yet")).to_be_visible()
    page.get_by_role("textbox", name="Table of cases").press_sequentially(str(tmp_path / "mine.csv"))
    page.get_by_role("button", name="Calibrate", exact=True).dblclick()
    expect(finding).to_contain_text("and no extra scatter in x.")
    expect(finding).to_contain_text("It still holds its burn-in")
    expect(page.get_by_label("Model")).to_be_disabled()
    assert [path.name for path in (project.root / "calibrations").iterdir()] == ["mine.json"]

    press(page, "Rename…")
    page.get_by_role("dialog").get_by_role("textbox").press_sequentially("First try")
    page.get_by_role("dialog").get_by_role("button", name="Rename").click()
    expect(finding).to_contain_text("First try")
    press(page, "Delete…")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(finding).to_contain_text("GRMHD movies (shipped)")
    assert not list((project.root / "calibrations").iterdir())
