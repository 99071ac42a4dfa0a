"""Read and import what the pages will need while nobody is waiting, so that no first visit has to.

None of it loads torch or Numba, which only some tabs need.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module

from fee_app.pages import PAGES
from fee_app.ui.hub import Hub
from pipelines.cnn.scores import scores, staleness
from pipelines.labels.resolution import view_labels
from pipelines.library.catalog import catalog
from pipelines.library.facets import Facets
from pipelines.movies.pools import Reading, chosen_movies
from pipelines.movies.series import default_series
from pipelines.project.folder import Project

LULL = 1.0  # seconds since a page last had something computed

Step = Callable[[], object]


@contextmanager
def preparing(hub: Hub) -> Iterator[None]:
    """Prepare the pages in a thread while the block runs. Leaving it waits for the step that is under way."""
    ended = threading.Event()
    thread = threading.Thread(target=_prepare, args=[hub, ended])
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def _prepare(hub: Hub, ended: threading.Event) -> None:
    """Read what every page rests on at once, while the browser is starting, and take each other step in a lull."""

    def attempt(step: Step) -> None:
        if not ended.is_set():
            with suppress(Exception):  # The page that needs this step will meet the same error, and show it.
                step()

    for read in (view_labels, scores, staleness):
        attempt(partial(read, hub.project))
    for step in _later_steps(hub.project):
        while not ended.is_set() and time.monotonic() < hub.last_asked + LULL:
            ended.wait(LULL / 10)
        attempt(step)


def _later_steps(project: Project) -> Iterator[Step]:
    for page in PAGES:
        yield partial(import_module, f"fee_app.pages.{page}")
    yield partial(_read_overview, project)
    yield partial(_load_scatter, project)
    yield partial(_read_fit, project)
    yield partial(_fit_features, project)
    for series in _movies(project):
        yield partial(Reading(project).movies, [series])
    yield partial(_study_lags, project)


def _read_overview(project: Project) -> None:
    from pipelines.overview.eruptions import eruption_steps

    eruption_steps(project)


def _load_scatter(project: Project) -> None:
    if not catalog(project).empty:
        import_module("fee_app.pages.library.explorer")


def _read_fit(project: Project) -> None:
    """Open the newest fit, since xarray and astropy each take a while over their first file."""
    from fee_app.pages.fit.shown import opened
    from pipelines.fitting.finished import finished_runs
    from pipelines.fitting.jobs import POSTERIOR

    for run in finished_runs(project)[-1:]:
        opened(run.folder / POSTERIOR).truth_pixels()


def _fit_features(project: Project) -> None:
    from pipelines.signatures.analysis import fit_project
    from pipelines.signatures.features import Choice

    fit_project(project, Choice())


def _study_lags(project: Project) -> None:
    from pipelines.movies.lags import lag_study

    reading = Reading(project)
    _ = lag_study(reading, reading.pool_around(default_series(project) or "", Facets())).summary


def _movies(project: Project) -> list[str]:
    """Return the names of the movies that the Movie page's tabs pool, or none if the project cannot be read."""
    with suppress(Exception):
        return chosen_movies(project, Facets()).index.tolist()
    return []
