"""`fee export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import pipelines
from fee_app.cli.output import Output, emit, progress_bar, say
from pipelines.library.facets import Facets
from pipelines.movies.settings import RotationRule
from pipelines.units import SourceKey


def export(
    project: Path,
    table: str,
    /,
    *,
    run: str | None = None,
    series: str | None = None,
    rule: Annotated[RotationRule | None, Parameter(name="*")] = None,
    facets: Annotated[Facets | None, Parameter(name="*", group="Filters and groups", negative=())] = None,
    source: SourceKey | None = None,
    of: str | None = None,
    max_lag: float | None = None,
    output: Output = None,
) -> None:
    """Write one of a project's tables.

    Example: `fee export my-project scores -o scores.csv`

    Parameters
    ----------
    table
        overview, catalog, problems, models, scores, runs, holdout, incidence, series, events, rotation, lags, timings,
        correlations, onsets, signatures, importances, outlines, tracks, candidates, definitions, labels, agreement,
        rulings, raters, against-cnn, detectability, forecast, forecast-eruptions, forecast-baselines, queues, people
        or jobs.
    run
        The training run whose scores to use, or the forecast. By default, the active or newest one.
    series
        A series' name, as `models` lists it.
    source
        Give a movie's times and angles as they would be for this source.
    of
        The quantity that lags are measured behind, such as phi. By default, the events.
    max_lag
        The largest lag to try, in t_g. By default, 200.
    """
    from pipelines.exports import noted_table
    from pipelines.indexing_job import indexed_and_scored

    opened = pipelines.open_project(project)
    with progress_bar() as progress:
        indexed_and_scored(opened, progress)
    found = noted_table(
        opened, table, run=run, series=series, rule=rule, facets=facets, source=source, of=of, max_lag=max_lag
    )
    emit(found.table, output)
    if found.note:
        say(found.note)
