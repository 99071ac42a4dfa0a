import os
import re

import pytest
from playwright.sync_api import expect

from pipelines.fitting.jobs import fit_runs
from pipelines.fitting.posterior import write_posterior
from pipelines.fitting.releases import MIRROR, RELEASES
from pipelines.vlbi.observation import Mock
from pipelines.vlbi.uvfits import write_uvfits
from tests.browser.driving import card, download, settled
from tests.pipelines.fitting.mirror import mirror, sgra_files
from tests.pipelines.fitting.mocks import invented_posterior, point_source

WARNING = "The image is for 86 GHz, and was observed at 227 GHz."
DRAWN = """(title) => [...Bokeh.index.all_views()].some(
    (view) => view.frame && view.el.isConnected && view.model.title?.text === title)"""


def retype(page, title, text):
    field = page.get_by_role("textbox", name=title)
    field.click()
    field.press("ControlOrMeta+a")
    field.press("Delete")
    field.press_sequentially(text)
    field.press("Enter")


def press(page, title):
    page.get_by_role("button", name=title, exact=True).click()


def expect_caution(page, words):
    page.locator(".cautions summary").click()
    expect(page.locator(".cautions").get_by_text(words)).to_be_visible()
    page.keyboard.press("Escape")


@pytest.mark.acceptance
def test_sliders_move_the_model_and_a_quick_fit_is_shown_calibrated_named_and_deleted(project, serve, visit):
    page = visit(f"{serve(project.root).link}&page=fit")
    chi_squared = page.locator(".headline", has_text="with the gains solved")
    before = chi_squared.inner_text()
    page.get_by_role("slider", name="Mass ratio").press("Home")
    expect(page.get_by_text("2.61 μas")).to_be_visible()
    expect(chi_squared).not_to_have_text(before)
    expect(page.get_by_role("checkbox", name="The movie's mean image")).to_be_disabled()
    page.get_by_text("Interstellar scattering").click()
    expect(page.locator(".basis")).to_contain_text("without scattering")
    page.get_by_text("Quick and approximate").click()
    page.wait_for_url(re.compile("quick=true"))
    page.get_by_label("RIAF model").select_option(label="Optically thick")
    page.wait_for_url(re.compile("surrogate=thick"))
    page.reload()
    expect(page.locator(".basis")).to_contain_text("without scattering")
    expect(page.get_by_text("2.61 μas")).to_be_visible()

    page.get_by_role("button", name="Fit", exact=True).dblclick()
    expect(page.get_by_role("heading", name="A quick fit of synthetic data")).to_be_visible(timeout=240_000)
    expect(page.get_by_text("Approximate: a quick fit").locator("visible=true").first).to_be_visible()
    [run] = fit_runs(project)
    assert not run.spec["mock"]["scatter"] and run.spec["options"]["surrogate"] == "thick"
    assert download(page, "The best image", "PDF").startswith(b"%PDF")
    assert download(page, "The best image", "FITS").startswith(b"SIMPLE")
    expect(page.locator(".headline", has_text="mass at 8.122 kpc")).to_contain_text("× 10⁶ M☉")
    expect(card(page, "The black hole").get_by_text("statistical only").first).to_be_visible()
    expect(page.get_by_label("Cases to calibrate on")).to_be_disabled()
    cards = {"Triangle": "Triangle plot", "Violins": "Violins", "Residuals": "Residuals", "Modes": "The best point of"}
    for tab, title in (cards | {"Checks": "The uv coverage"}).items():
        press(page, tab)
        assert download(page, title, "PDF").startswith(b"%PDF")
    settled(page)

    press(page, "Rename…")
    page.get_by_role("dialog").get_by_role("textbox").press_sequentially("<b>ring</b>")
    page.get_by_role("dialog").get_by_role("button", name="Rename").click()
    expect(page.locator(".basis")).to_contain_text("<b>ring</b>")
    press(page, "Delete…")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    press(page, "Set up a fit")
    expect(chi_squared).to_be_visible()
    assert not fit_runs(project)


def test_the_page_shows_what_its_present_files_say(project, serve, visit, shared, tmp_path):
    warned = point_source(2.0, mock=Mock(notes=[WARNING]))
    write_uvfits(warned, tmp_path / "a.uvfits")
    write_uvfits(point_source(2.0), tmp_path / "b.uvfits")
    released = sgra_files(shared)
    with mirror(released, []) as address:
        server = serve(project.root, env=os.environ | {MIRROR: address, "no_proxy": "127.0.0.1"})
        page = visit(f"{server.link}&page=fit&source=files")
        expect(page.get_by_text("Choose the observation files")).to_be_visible()
        expect(page.get_by_role("checkbox", name="Interstellar scattering")).to_be_disabled()
        press(page, "Download and use")
        expect(page.get_by_role("heading", name="these data of Sgr A*")).to_be_visible()
    basis = page.locator(".basis")
    expect(basis).to_contain_text(RELEASES["sgra"].first_file)
    expect(page.get_by_role("textbox", name="Files")).to_have_value(re.compile("StokesI.uvfits$"))
    assert {path.name for path in (project.root / "data" / "sgra").iterdir()} == set(released)

    retype(page, "Files", f"{tmp_path}/a.uvfits, {tmp_path}/b.uvfits")
    expect(basis).to_contain_text(re.compile(r"a\.uvfits.*b\.uvfits"))
    expect_caution(page, WARNING)

    retype(page, "Files", f"{tmp_path}/c.uvfits")
    expect(page.get_by_text("There is no such file")).to_be_visible()
    expect(page.get_by_text("with the gains solved")).to_have_count(0)
    write_uvfits(point_source(2.0), tmp_path / "c.uvfits")
    expect(basis).to_contain_text("c.uvfits")
    expect(page.locator("canvas").first).to_be_visible()
    expect(page.get_by_text(WARNING)).to_have_count(0)

    write_posterior(invented_posterior(warned, position_angle=(355 / 360, 0.05)), tmp_path / "fit.nc")
    press(page, "Results")
    expect(page.get_by_text("There is no fit yet")).to_be_visible()
    page.get_by_label("Fit", exact=True).select_option(label="A posterior file")
    expect(page.get_by_text("Choose the posterior file")).to_be_visible()
    expect(page.get_by_role("textbox", name="Posterior file")).to_be_enabled()
    retype(page, "Posterior file", f"{tmp_path}/fit.nc")
    expect(card(page, "The black hole")).to_be_visible()
    press(page, "Statistical errors")
    expect(card(page, "Statistical errors").get_by_text("0.9998")).to_be_visible()
    expect_caution(page, WARNING)
    press(page, "Export")
    assert b"0.9998" in download(page, "Statistical errors of all models", "LaTeX")
    page.keyboard.press("Escape")
    write_posterior(invented_posterior(warned, surrogate="thin"), tmp_path / "fit.nc")
    expect(card(page, "The best image")).to_contain_text("fit.nc, thin model")

    press(page, "Checks")
    expect(card(page, "Closure phases")).to_be_visible()
    page.get_by_label("Triangle of stations").select_option(label="AA-AP-SP")
    page.wait_for_function(DRAWN, arg="AA-AP-SP")
    assert b"AA-LM-SP" in download(page, "Closure phases", "CSV")

    write_posterior(invented_posterior(point_source(2.0, mjd=57849)), tmp_path / "other.nc")
    press(page, "Compare")
    expect(page.get_by_text("There is only this fit")).to_be_visible()
    retype(page, "More files", f"{tmp_path}/other.nc")
    expect(card(page, "Fits side by side")).to_contain_text("The fits are other.nc, fit.nc.")
    settled(page)
