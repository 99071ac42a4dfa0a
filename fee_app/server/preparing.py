"""Read and import what the pages will need while nobody is waiting, so that no first visit has to.

None of it loads torch, shap or Numba, which only some tabs need.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module

from fee_app.pages import PAGES
from fee_app.ui.hub import Hub
from pipelines.cnn.scores import scores, staleness
from pipelines.labels.resolution import view_labels
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project

LULL = 1.0  # seconds since a page last had something computed


def prepare(hub: Hub) -> None:
    """Read what every page rests on at once, while the browser is starting, and take each other step in a lull."""
    _attempt(partial(_read_library, hub.project))
    for step in _steps(hub.project):
        while (wait := hub.last_asked + LULL - time.monotonic()) > 0:
            time.sleep(wait)
        _attempt(step)


def _attempt(step: Callable[[], object]) -> None:
    with suppress(Exception):  # The page that needs this step will meet the same error, and show it.
        step()


def _steps(project: Project) -> Iterator[Callable[[], object]]:
    for page in PAGES:
        yield partial(import_module, f"fee_app.pages.{page}")
    yield partial(_load_scatter, project)
    yield partial(_read_fit, project)


def _read_library(project: Project) -> None:
    view_labels(project)
    scores(project)
    staleness(project)


def _load_scatter(project: Project) -> None:
    if not catalog(project).empty:
        import_module("fee_app.pages.library.explorer")


def _read_fit(project: Project) -> None:
    """Open the newest fit, since xarray takes half a second over its first file."""
    from fee_app.pages.fit.shown import opened
    from pipelines.fitting.finished import finished_runs
    from pipelines.fitting.jobs import POSTERIOR

    for run in finished_runs(project)[-1:]:
        opened(run.folder / POSTERIOR)
