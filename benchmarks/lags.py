"""Lags, groups, SHAP values and light curves on 100,000 synthetic frames in 20 movies: functions, commands and tabs."""

import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pipelines
from benchmarks.inputs import kept
from benchmarks.page_clock import open_page, tab_times, timed_page
from benchmarks.report import SHARED, fee, table, timed
from benchmarks.tables import write_curves
from pipelines.library.facets import Facets
from pipelines.movies.light_curves import curve_rotation, read_light_curve
from pipelines.signatures.analysis import analyse_project
from pipelines.timeseries.curve_tables import table_lags
from tests.browser.driving import Server, card, chromium

ROWS = 100_000  # of the table of curves
APRIL_7 = SHARED / "eht2017" / "ER6_SGRA_2017_097_lo_hops_netcal_LMTcal_10s_ALMArot_dtermcal.uvfits"
GROUPED = ["incidence", "events", "rotation", "models", "signatures"]
POOLED = ["lags", "timings", "correlations", "onsets"]


def project_rows(root):
    """Yields the seconds of each table: in a project that was just opened, once more, and as a command."""
    for name in [*POOLED, *GROUPED]:
        project = pipelines.open_project(root)
        project.table("scores")
        flags = ["--by", "spin"] if name in GROUPED else []
        facets = Facets(by=flags[1:])
        first, again = (timed(lambda: project.table(name, facets=facets)) for _ in range(2))
        yield [f"`{' '.join([name, *flags])}`", first, again, fee("export", root, name, *flags)]
    project = pipelines.open_project(root)
    project.table("scores")
    yield ["SHAP values", *(timed(lambda: analyse_project(project)) for _ in range(2)), ""]


def file_rows(path, rows):
    yield [f"Lags of {rows:,} rows", timed(lambda: table_lags(path, "x0")), fee("lags", path, "--of", "x0")]
    files = {f"A light curve of {rows:,} rows": path, "The April 7 uvfits file": APRIL_7}
    for words, file in files.items():
        if file.exists():
            yield [words, timed(lambda: curve_rotation(read_light_curve(file))), fee("lightcurve", file)]


def page_rows(root, curve):
    with chromium() as browser, Server(root, stderr=subprocess.DEVNULL) as server:
        page = timed_page(browser, server.link)
        for title in ("Movie", "Signatures"):
            yield [title, open_page(page, title), ""]
            yield from tab_times(page, title)

        def load_curve():
            page.goto(f"{server.link}&page=movie&curve={quote(str(curve))}")
            card(page, "Q-U plane").wait_for()

        yield ["A light curve, with loading the app", timed(load_curve), timed(load_curve)]


if __name__ == "__main__":
    movies = kept("movies-5000")
    table(["Table", "Python, s", "Again, s", "`fee export`, s"], project_rows(movies.root))
    with tempfile.TemporaryDirectory() as scratch:
        csv = write_curves(Path(scratch) / "table.csv", ROWS)
        table(["File", "Python, s", "Command, s"], file_rows(csv, ROWS))
        table(["Page or tab", "First, s", "Again, s"], page_rows(movies.root, csv))
