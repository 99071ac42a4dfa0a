import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import card, download, spot


@pytest.mark.acceptance
def test_a_forecast_is_made_on_the_page_and_leads_to_its_images(project, truth, tmp_path, serve, visit):
    truth.query("set == 'standard'")[["label"]].to_csv(tmp_path / "labels.csv")
    project.import_labels(tmp_path / "labels.csv", annotator="truth")
    page = visit(f"{serve(project.root).link}&page=forecast&images=40&networks=false")
    expect(page.locator(".finding")).to_contain_text("There is no forecast yet")
    arrays = card(page, "Arrays").locator("tbody tr")
    expect(arrays).to_have_count(5)
    assert b"#orbit BHEX" in download(page, "The file of BHEX", "TXT")
    page.get_by_role("combobox", name="Arrays").press_sequentially("2018")
    expect(page.get_by_role("option", name="EHT 2018")).to_be_visible()
    expect(page.get_by_role("option", name="EHT 2017")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(arrays).to_have_count(1)
    page.get_by_role("button", name="Make a forecast").click()

    expect(page.locator(".finding")).to_contain_text("40 images of")
    expect(card(page, "One eruption, as each array sees it")).to_contain_text("The images are synthetic")
    table = pd.read_csv(io.BytesIO(download(page, "Accuracy of each array", "CSV")))
    assert table["array"].tolist() == ["eht2018"]
    assert download(page, "One eruption, as each", "PDF").startswith(b"%PDF")

    page.get_by_role("button", name="Baselines", exact=True).click()
    expect(card(page, "Which baselines matter")).to_contain_text("GL (GLT)")
    page.wait_for_url("**tab=Baselines*")
    page.reload()
    expect(card(page, "Which baselines matter")).to_contain_text("GL (GLT)")
    page.mouse.click(*spot(page, "Class-weighted accuracy", 100 * table["accuracy"][0], 0))
    drawer = page.locator(".fee-drawer")
    expect(drawer).to_contain_text("Worst told by EHT 2018 first")
    expect(drawer).to_contain_text("1 to 20 of 40")
