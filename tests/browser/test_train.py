import pytest
from playwright.sync_api import expect
from scipy.special import logit

from pipelines.cnn.metrics import evaluate
from pipelines.cnn.models import active_run, history
from pipelines.jobs.runs import find_run
from pipelines.labels.decisions import decisions, record
from tests.browser.driving import PLOT, card, download, press, saved, spot

LOSSES = f"() => Array.from(({PLOT})('Epoch').model.renderers[0].data_source.data.loss[0])"


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.acceptance
def test_the_train_page_judges_compares_pins_and_cancels(trained, serve, visit):
    views = trained.catalog().query("shown and time > 2e4")
    record(trained, views[views["state"] == "SANE"], annotator="owner", label="fee")
    found = evaluate(trained, active_run(trained))
    page = visit(f"{serve(trained.root).link}&page=train")
    finding = page.locator(".finding")
    drawer = page.locator(".fee-drawer")
    expect(finding).to_contain_text(f"finds {found.statistics['TPR']:.0%} of held-out FEE images")
    finding.get_by_text("2 cautions").click()
    expect(page.get_by_text("30 labels added or changed")).to_be_visible()
    page.keyboard.press("Escape")

    assert download(page, "How the detector scores", "PDF").startswith(b"%PDF")
    log_odds = logit(found.rows.query("fee == 1")["probability"])
    page.mouse.click(*spot(page, "never saw", 4.75, 0.8))
    expect(drawer).to_contain_text(f"of {log_odds.between(4, 5).sum()}")
    click(page, "Close")
    cell = card(page, "Confusion matrix").locator("tbody td").nth(1)
    count = cell.inner_text()
    cell.click()
    expect(drawer).to_contain_text(f"of {count}")
    click(page, "Close")
    click(page, "Incidence")
    assert b"<svg" in download(page, "FEE incidence", "SVG")

    # A run that is under way does not stand in for one on newer labels. These two train until they are cancelled.
    page.get_by_text("Advanced").click()
    page.get_by_label("Start from").select_option(index=1)
    click(page, "Train")
    expect(page.locator("#tray progress")).to_be_visible()
    expect(card(page, "Still training: 0003-train")).to_be_visible()
    record(trained, views.head(1), annotator="owner", label="non-fee")
    click(page, "Train")
    expect(page.get_by_text("Run 0004-train is under way")).to_be_visible()
    find_run(trained, "3").cancel()
    page.locator("#tray").click()
    page.locator(".job", has_text="0004-train").get_by_role("button", name="Cancel").click()
    expect(page.locator(".job", has_text="0004-train")).to_have_attribute("data-state", "cancelled")
    page.keyboard.press("Escape")

    page.get_by_label("Start from").select_option(index=0)
    page.get_by_label("Recipe").select_option(index=1)
    click(page, "Train")
    expect(finding).to_contain_text("Run 0005-train")
    page.get_by_label("Compare with").select_option("0002-train")
    flipped = trained.flipped("2", "5")
    expect(card(page, "Flipped from")).to_contain_text(f"of {len(flipped)}")
    expect(card(page, "Flipped from")).to_contain_text("P = {before:.2f} → {after:.2f}".format_map(flipped.iloc[0]))

    # The pinned run is the one that is shown throughout, and only Unpin unpins it.
    page.get_by_label("Show").select_option("0002-train")
    expect(finding).to_contain_text("Run 0002-train")
    click(page, "Make active")
    expect(finding).to_contain_text("Run 0002-train (quick, pinned)")
    page.get_by_label("Show").select_option(index=0)
    click(page, "Learning curves")
    expect(card(page, "Learning curves of 0002-train")).to_be_visible()
    expect(page.get_by_text("Still training")).to_have_count(0)
    spot(page, "Epoch", 1)
    assert page.evaluate(LOSSES) == history(find_run(trained, "2")).query("fold == 1")["loss"].tolist()
    expect(page.get_by_role("button", name="Make active")).to_be_disabled()
    click(page, "Unpin")
    expect(card(page, "Learning curves of 0005-train")).to_be_visible()

    click(page, "All runs")
    rows = card(page, "All runs").locator("tbody tr")
    expect(rows).to_have_count(2)
    rows.first.get_by_role("button", name="Rename").click()
    page.get_by_role("dialog").get_by_role("textbox").press_sequentially("with SANE")
    page.keyboard.press("Enter")
    expect(finding).to_contain_text("Run 0005-train “with SANE”")
    expect(rows.first).to_contain_text("with SANE")
    rows.first.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(rows).to_have_count(1)
    expect(finding).to_contain_text("Run 0002-train")

    page.get_by_text("Test on unseen images").click()
    click(page, "Leave one out")
    expect(page.get_by_text("Five folds mix every simulation")).to_be_visible()
    click(page, "Test")
    expect(card(page, "Leaving out one simulation at a time").locator("tbody tr")).to_have_count(5)

    # A label on a confusion cell's image is one that scores picked.
    click(page, "Statistics")
    cell.click()
    drawer.get_by_role("button", name="Label these").click()
    press(page, "n")
    saved(page)
    assert decisions(trained)["score_picked"].iloc[-1]


def test_a_project_without_labels_has_the_starter_and_is_told_what_training_needs(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=train")
    expect(page.get_by_text("Label 5 more FEE and 5 more non-FEE")).to_be_visible()
    expect(page.locator(".finding")).to_contain_text("The starter detector sees a FEE in")
    expect(card(page, "on images that it never saw")).to_contain_text("mad-movie")
    click(page, "Unfamiliar")
    expect(page.get_by_text("It gives a verdict on images that look like")).to_be_visible()
    click(page, "Label some images")
    expect(page.get_by_test_id("frame")).to_be_visible()
