import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect

import pipelines
from fee_app.pages import PAGES
from pipelines.demo import SAMPLE
from pipelines.labels.decisions import record
from tests.browser.driving import download, go, press, saved, settled

NASTY = """<img src=x onerror="alert(1)">'$$\\x$$ %_&"""
NAMELESS = re.compile(r"- (button|link|textbox|combobox|checkbox|slider|spinbutton|listbox)(?: \[.*)?(?::.*)?$", re.M)


def test_text_stays_text_on_every_page(tmp_path, serve, visit, weights):
    folder = shutil.copytree(SAMPLE / "mad-movie", tmp_path / NASTY)
    project = pipelines.create_project(tmp_path / f"p{NASTY}", owner=NASTY)
    project.add(folder)
    project.import_labels(folder / "model_labels.csv", annotator=f"={NASTY}")
    record(project, project.catalog().query("shown")[::8], annotator=NASTY, label="non-fee", note=NASTY)
    project.train(recipe="quick")
    page = visit(
        serve(project.root).link + "&page=label",
        lambda page: page.on("dialog", lambda dialog: pytest.fail("a script ran")),
    )
    press(page, "n")
    saved(page)
    for title in PAGES.values():
        go(page, title)
        page.wait_for_url(f"**page={title.lower()}*")
        settled(page)
        if title not in ("Fit", "Calibration"):
            expect(page.locator("main").get_by_text("<img src=x").locator("visible=true").first).to_be_visible()
        assert not page.locator("img[src=x]").count()
        assert not NAMELESS.findall(page.locator("body").aria_snapshot()), title
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), title
    go(page, "Movie")
    expect(page.locator(".player")).to_be_visible()  # Until then, the menu of the page before is on screen.
    exports = page.locator("details.exports", has_text="PDF")
    exports.locator("summary").click()
    assert download(page, "", "PDF").startswith(b"%PDF")
    page.keyboard.press("Escape")
    expect(exports).not_to_have_attribute("open", "")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("The link is copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "page=movie" in copied and "token" not in copied


@pytest.mark.acceptance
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
    expect(page.get_by_test_id("gallery").locator(".painted")).to_have_count(12)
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
