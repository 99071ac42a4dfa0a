"""A project's series, and the rows of one with their scores, labels and cavities."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import pandas as pd

from pipelines.cnn.cavities import MEASURES, cavities
from pipelines.cnn.models import chosen_run
from pipelines.cnn.scores import scores, scores_version
from pipelines.labels import resolution
from pipelines.library.catalog import catalog, catalog_version
from pipelines.library.series import as_dataset, list_series, series_rows
from pipelines.movies.tracks import TRACK_QUANTITIES, with_tracks
from pipelines.project.folder import Project

if TYPE_CHECKING:
    import xarray as xr


def all_series(project: Project) -> pd.DataFrame:
    """Return one row a series, indexed by name, with the longest first."""
    return project.memo("series", catalog_version(project), lambda: list_series(catalog(project)))


def default_series(project: Project) -> str | None:
    """Return the name of the longest series that has scores, or else of the longest; None if there is no series."""
    names = all_series(project).index
    with_scores = catalog(project).loc[scores(project)["consensus"].notna(), "series"].unique()
    scored = names[names.isin(with_scores)]
    if len(scored):
        return scored[0]
    return names[0] if len(names) else None


def companions(project: Project, series: str | None) -> dict[str, str]:
    """Return the names of the other series of the same simulation and inclination, by the words that set them apart."""
    listed = all_series(project)
    if series not in listed.index:
        return {}
    simulation = listed.at[series, "simulation"]
    inclination = listed["inclination"].fillna(-1)
    alike = (listed["simulation"] == simulation) & (inclination == inclination[series])
    return {name.removeprefix(simulation).strip(): name for name in listed.index[alike] if name != series}


def movie_rows(project: Project, series: str | None = None, run: str | None = None) -> pd.DataFrame:
    """Return a series' catalog rows in time order, with their scores, labels, cavities and tracks.

    `fee` is the label that trains, and `fee_people` and `fee_fluid` are those of `resolution.labels_by_origin`.
    """
    rows = series_rows(catalog(project), series)
    chosen = chosen_run(project, run) if run else None
    labels = [resolution.view_labels(project)[["fee"]], resolution.labels_by_origin(project).drop(columns="rater")]
    of_rows = [table.reindex(rows["view"]).set_axis(rows.index) for table in labels]
    rows = pd.concat([rows, scores(project, chosen).loc[rows.index], *of_rows], axis=1)
    return with_tracks(pd.concat([rows, cavities(project, rows, chosen)], axis=1))


def kept_rows(project: Project, series: str | None, run: str | None = None) -> pd.DataFrame:
    """Return the `movie_rows` of a series, which are kept until they change. Callers must not change them."""
    return project.memo(("movie rows", series), rows_version(project, run), lambda: movie_rows(project, series, run))


def movie_dataset(rows: pd.DataFrame) -> "xr.Dataset":
    """Return some of `movie_rows` over their clock, with units."""
    dataset = as_dataset(rows)
    for name, quantity in (MEASURES | TRACK_QUANTITIES).items():
        dataset[name].attrs = {"units": quantity.unit, "long_name": quantity.description}
    return dataset


def rows_version(project: Project, run: str | None = None) -> Hashable:
    """Return a value that changes whenever `movie_rows` may. Outlines follow from the scores and the labels."""
    return scores_version(project, chosen_run(project, run) if run else None), resolution.version(project)
