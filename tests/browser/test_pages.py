import io
import shutil
import zipfile

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import pipelines
from fee_app.pages import PAGES
from pipelines.demo import SAMPLE
from pipelines.labels.decisions import record
from pipelines.labels.queues import list_queues
from tests.browser.driving import card, download, drag, go, press, saved, shown, spot

NASTY = """<img src=x onerror="alert(1)">'$$\\x$$ %_&"""


def settled(page):
    expect(page.get_by_text("Working…")).to_have_count(0)
    expect(page.get_by_text("This failed with")).to_have_count(0)


def test_an_empty_project_says_what_to_do_and_a_folder_can_be_added(tmp_path, serve, visit):
    project = pipelines.create_project(tmp_path / "project")
    page = visit(serve(project.root).link)
    for title, words in [
        ("Label", "no images yet"),
        ("Review", "Nobody has"),
        ("Train", "No network"),
        ("Movie", "no series"),
        ("Signatures", "Label some"),
        ("Fit", "no fit yet"),
    ]:
        go(page, title)
        expect(page.get_by_text(words).first).to_be_visible()
    go(page, "Library")
    folder = tmp_path / "a+0.5"
    folder.mkdir()
    for number, path in enumerate(sorted(SAMPLE.glob("mad-movie/*Rh1.0*228*"))[:20]):
        shutil.copyfile(path, folder / f"img_{number}.h5")
    (folder / "img_99.h5").write_bytes(path.read_bytes()[:3000])
    page.get_by_label("Folder or file").fill(str(folder))
    page.get_by_label("Name pattern").fill("a{spin}/img_{step}.h5")
    page.get_by_role("button", name="Preview names").click()
    expect(card(page, "Add images").locator("tbody tr").first).to_contain_text("img_0.h5")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_test_id("gallery").locator(".painted")).to_have_count(15)
    expect(card(page, "could not be used")).to_contain_text("img_99.h5")
    assert set(project.catalog()["spin"]) == {0.5}

    (tmp_path / "sheet.csv").write_text("File;FEE?\nimg_1.h5;yes\nimg_77.h5;no\n")
    page.locator("input[type=file]").set_input_files(tmp_path / "sheet.csv")
    page.get_by_label("Whose labels").fill("student")
    page.get_by_role("button", name="Dry run").click()
    expect(card(page, "Import labels")).to_contain_text("img_77.h5")
    assert project.labels().empty
    page.get_by_label("Path holds").fill("img_1")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("gallery").locator(".painted")).to_have_count(11)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_test_id("gallery").locator(".fee")).to_have_count(1)


def test_a_library_selection_opens_its_images_and_becomes_a_queue(trained, serve, visit):
    page = visit(f"{serve(trained.root).link}&page=library")
    page.get_by_label("State").select_option("SANE")
    table = trained.catalog().query("state == 'SANE'")
    expect(card(page, "Images")).to_contain_text(f"of {len(table)}")
    expect(card(page, "against")).to_contain_text(f"{len(table)} images")
    widths = table["fwhm"].sort_values()
    cut = widths.rolling(2).mean()[widths.diff().iloc[20:-20].idxmax()]
    pad = 0.02 * table["m_net"].max()
    drag(
        page,
        spot(page, "FWHM", widths.min() - 0.3, table["m_net"].min() - pad),
        spot(page, "FWHM", cut, table["m_net"].max() + pad),
    )
    drawer, chosen = page.locator(".fee-drawer"), table[table["fwhm"] < cut]
    expect(drawer).to_contain_text(f"of {len(chosen)}")
    drawer.locator(".painted").first.click()
    expect(page.locator("dialog")).to_contain_text("SANE")
    page.keyboard.press("Escape")
    drawer.get_by_role("button", name="Label these").click()
    assert shown(page) in chosen.index
    assert list_queues(trained)["size"].tolist() == [chosen["view"].nunique()]


def test_the_train_page_judges_compares_and_cancels(trained, serve, visit):
    views = trained.catalog().query("shown and time > 2e4")
    record(trained, views[views["state"] == "SANE"], annotator="owner", label="fee")
    page = visit(f"{serve(trained.root).link}&page=train")
    expect(page.get_by_text("30 label(s) added or changed").first).to_be_visible()
    cell = card(page, "Confusion matrix").locator("tbody td").nth(1)
    count = cell.inner_text()
    cell.click()
    expect(page.locator(".fee-drawer")).to_contain_text(f"of {count}")
    page.get_by_role("button", name="Close").click()
    assert b"<svg" in download(page, "FEE incidence", "SVG")

    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#tray progress")).to_be_visible()
    page.locator("#tray").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".job").first).to_have_attribute("data-state", "cancelled")
    page.keyboard.press("Escape")

    page.get_by_label("Recipe").select_option(index=1)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(card(page, "All runs").locator("tbody tr")).to_have_count(2)
    page.get_by_label("Compare with").select_option("0002-train")
    expect(card(page, "Flipped from")).to_contain_text(f"of {len(trained.flipped('2', '4'))}")
    page.get_by_label("Show").select_option("0002-train")
    page.get_by_role("button", name="Make active").click()
    expect(page.get_by_text("30 label(s) added or changed").first).to_be_visible()


def test_a_shap_point_leads_to_its_image_and_the_report_downloads(trained, serve, visit):
    page = visit(f"{serve(trained.root).link}&page=signatures&cited=true")
    values = pd.read_csv(io.BytesIO(download(page, "SHAP values, thermal", "CSV")), index_col="item")
    best = values.abs().mean().idxmax()
    place = spot(page, "push toward FEE", values[best].max(), values.shape[1] - 1)
    page.mouse.move(*place)
    expect(page.locator("img[src*=thumbnail]")).to_be_visible()
    page.mouse.click(*place)
    drawer = page.locator(".fee-drawer")
    expect(drawer).to_contain_text("Why the forest says so")
    assert values.loc[drawer.locator(".painted").first.get_attribute("data-id"), best] > values[best].quantile(0.9)
    page.get_by_role("button", name="Close").click()
    expect(card(page, "Published, thermal")).to_contain_text("0.956 ± 0.044")
    assert b"\\begin{tabular}" in download(page, "Logistic fits", "LaTeX")
    assert "report/report.html" in zipfile.ZipFile(io.BytesIO(download(page, "A report", "ZIP"))).namelist()
    drag(
        page,
        spot(page, "push toward FEE", 0.0, values.shape[1] - 1.48),
        spot(page, "push toward FEE", values[best].max() + 0.005, values.shape[1] - 0.52),
    )
    drawer.locator(".painted").first.click()
    page.get_by_role("button", name="Show in its movie").click()
    expect(page.get_by_test_id("clock")).to_contain_text("t = ")


def test_sliders_move_the_model_and_a_quick_fit_is_shown_calibrated(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=fit")
    said = page.get_by_text("with the gains solved")
    before = said.inner_text()
    page.locator(".noUi-handle").last.press("End")
    page.locator(".noUi-base").nth(5).click(position={"x": 20, "y": 3})
    expect(said).not_to_have_text(before)
    page.get_by_label("Surrogate", exact=True).select_option("thick")
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.get_by_text("Approximate: a quick fit").first).to_be_visible(timeout=240_000)
    for title in ("Raw and calibrated", "Triangle plot", "Violins", "Residuals", "The best image"):
        assert download(page, title, "PDF").startswith(b"%PDF")
    settled(page)


def test_calibration_tables_filter_compare_and_open_their_cases(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=calibration")
    own = card(page, "Shipped campaign at 2σ")
    expect(own).to_contain_text("no substitute for a GRMHD calibration set")
    page.get_by_label("Slice by tags").select_option(["source", "rotation"])
    expect(own).to_contain_text("source=movie, rotation=prograde")
    own.locator("tbody td").nth(3).click()
    expect(page.locator(".fee-drawer")).to_contain_text("of 44 truths")
    page.get_by_role("button", name="Close").click()
    page.get_by_label("Compare with").select_option("Published Table 2")
    page.get_by_label("Model").select_option("Thin")
    expect(card(page, "Published Table 2").locator("tbody tr")).to_have_count(11)
    assert b"Entire calibration set" in download(page, "Published Table 2", "LaTeX")
    page.get_by_role("button", name="Heat map").click()
    expect(own.locator("td[style*=background]").first).to_be_visible()
    page.get_by_role("button", name="Intervals").click()
    assert download(page, "Δ ± σ", "PNG").startswith(b"\x89PNG")


def test_text_stays_text_on_every_page(tmp_path, serve, visit, weights):
    folder = shutil.copytree(SAMPLE / "mad-movie", tmp_path / NASTY)
    project = pipelines.create_project(tmp_path / f"p{NASTY}", owner=NASTY)
    project.add(folder)
    project.import_labels(folder / "model_labels.csv", annotator=f"={NASTY}")
    record(project, project.catalog().query("shown")[::8], annotator=NASTY, label="non-fee", note=NASTY)
    project.train(recipe="quick")
    page = visit(serve(project.root).link, lambda page: page.on("dialog", lambda dialog: pytest.fail("a script ran")))
    press(page, "n")
    saved(page)
    for title in PAGES.values():
        go(page, title)
        page.wait_for_url(f"**page={title.lower()}*")
        settled(page)
        if title not in ("Fit", "Calibration"):
            expect(page.locator("main").get_by_text("<img src=x").locator("visible=true").first).to_be_visible()
        assert not page.locator("img[src=x]").count()
    go(page, "Movie")
    assert download(page, "Click to seek", "PDF").startswith(b"%PDF")


def test_the_app_outlives_its_cache_and_its_library(practice, tmp_path, serve, visit):
    library = shutil.copytree(practice / "SANE_a+0.90", tmp_path / "library")
    project = pipelines.create_project(tmp_path / "project")
    project.add(library)
    page = visit(f"{serve(project.root).link}&page=label")
    press(page, "f")
    saved(page)
    shutil.rmtree(project.cache)
    page.reload()
    expect(page.get_by_text("1 of 15")).to_be_visible()
    library.rename(tmp_path / "away")
    go(page, "Library")
    expect(page.get_by_text("Cannot be read").first).to_be_visible()
    (tmp_path / "away").rename(library)
    page.reload()
    expect(page.get_by_test_id("gallery").locator(".painted")).to_have_count(15)
    assert len(project.labels()) == 1


@pytest.mark.acceptance
def test_fifty_tabs_leave_no_memory_behind(trained, serve, visit):
    server = serve(trained.root)

    def memory_after(tabs):
        for number in range(tabs):
            page = visit(f"{server.link}&page={['movie', 'library', 'train', 'label', 'review'][number % 5]}")
            page.locator(".panel-card, .labeller").first.wait_for()
            settled(page)
            page.context.close()
        return psutil.Process(server.process.pid).memory_info().rss / 1e6

    warm = memory_after(25)
    after = memory_after(50)
    print(f"Server memory: {warm:.0f} MB after 25 tabs, and {after:.0f} MB after 50 more.")
    assert after < warm + 100
