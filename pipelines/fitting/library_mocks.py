"""Fit a mock observation of a project's own images, as the Fit page does."""

from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.errors import UserError
from pipelines.fitting.jobs import POSTERIOR, FitSpec
from pipelines.fitting.options import FitOptions
from pipelines.fitting.posterior import read_posterior
from pipelines.jobs.launch import complete
from pipelines.jobs.progress import Progress, silent
from pipelines.library.indexing import indexed
from pipelines.library.series import series_rows
from pipelines.project.folder import Project
from pipelines.units import SGRA
from pipelines.vlbi.mock import MockOptions

if TYPE_CHECKING:
    import xarray as xr

POSITION_ANGLE = 40.0  # degrees


def as_sgra(
    *, pa: float = POSITION_ANGLE, scatter: bool = True, gains: bool = True, mean: bool = False, seed: int = 0
) -> MockOptions:
    """Return the options of a mock that has the size and the flux of Sgr A*."""
    return MockOptions(theta_g=SGRA.theta_g, flux=SGRA.flux, pa=pa, scatter=scatter, gains=gains, mean=mean, seed=seed)


def fit_mock(
    project: Project,
    series: str | None = None,
    *,
    item: str | None = None,
    like: str | Path | None = None,
    pa: float = POSITION_ANGLE,
    scatter: bool = True,
    gains: bool = True,
    mean: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: object,
) -> "xr.DataTree":
    """Mock-observe a series or the image `item` as Sgr A*, fit it in a new run, and return the posterior.

    Without either, the longest series is observed. `like` is an observation whose coverage and noise the mock takes.
    The remaining `options` are those of `FitOptions`, whose seed also makes the mock.
    """
    if series is not None and item is not None:
        raise UserError("A mock is of a series or of one image. Name only one of them.")
    fit_options = FitOptions.model_validate(options)
    table = indexed(project)
    if item is None:
        series = series_rows(table, series)["series"].iloc[0]
    spec = FitSpec(
        series=series,
        item=item,
        observations=[] if like is None else [Path(like)],
        mock=as_sgra(pa=pa, scatter=scatter, gains=gains, mean=mean, seed=fit_options.seed),
        options=fit_options,
        scheduler=scheduler,
    )
    run = complete(project, spec, progress)
    return read_posterior(run.folder / POSTERIOR)
