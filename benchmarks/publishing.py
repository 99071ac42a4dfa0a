"""Exports, the report and the bundle on 100,000 labelled synthetic images: commands, functions and a download."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pipelines
from benchmarks.inputs import kept, library
from benchmarks.page_clock import open_page, timed_page
from benchmarks.report import fee, table, timed
from fee_app.export.report import write_report
from fee_app.export.report_settings import ReportSettings
from pipelines.bundle.opening import unpack
from tests.browser.driving import Server, chromium


def command_times(project, folder):
    bundle = folder / "paper.zip"
    for words in ("incidence --by spin", "models --by spin", "signatures"):
        yield f"`fee export {words}`", fee("export", project.root, *words.split())
    yield "`fee report`", fee("report", project.root, "-o", folder / "report")
    yield "`fee report --figures figure1`", fee("report", project.root, "--figures", "figure1", "-o", folder / "one")
    yield "`fee bundle --anonymous`", fee("bundle", project.root, "-o", bundle, "--anonymous")
    yield "`fee init --from`, without the images", fee("init", folder / "bare", "--from", bundle)


def python_times(project, folder, images):
    """Indexing is left out, since `library` times it: the new project is given the old one's cache."""
    bundle = folder / "paper.zip"
    copy = folder / "copy"
    yield "`write_report`, Figure 5", timed(lambda: write_report(project, folder, ReportSettings(figures=["figure5"])))
    yield (
        "Check and unpack the bundle, and find its images",
        timed(lambda: unpack(bundle, copy, images=[images.parent])),
    )
    shutil.copytree(project.cache, copy / "cache", dirs_exist_ok=True)
    yield "`compare_with_bundle`", timed(pipelines.open_project(copy).compare_with_bundle)


def download_report(page):
    with page.expect_download():
        page.locator(".fee-head.listed", has_text="Report for a paper").get_by_role("button", name="ZIP").click()


def page_rows(project):
    with chromium() as browser, Server(project.root, stderr=subprocess.DEVNULL) as server:
        page = timed_page(browser, server.link)
        open_page(page, "Overview")
        page.get_by_role("combobox", name="Figures and tables").click()
        page.get_by_role("option", name="Figure 1, examples").click()
        page.wait_for_url("**figures=**")
        yield "Download Figure 1", timed(lambda: download_report(page))


if __name__ == "__main__":
    images = library("100,000")
    project = kept("big")
    with tempfile.TemporaryDirectory() as scratch:
        table(["Command", "Seconds"], command_times(project, Path(scratch)))
        print(f"The bundle has {(Path(scratch) / 'paper.zip').stat().st_size / 1e6:.0f} MB.\n")
        table(["Python", "Seconds"], python_times(project, Path(scratch), images))
    table(["Page", "Seconds"], page_rows(project))
