"""The tables `series`, `events` and `rotation` of `fee export`."""

from collections.abc import Callable, Sequence

import pandas as pd

from pipelines.cnn.models import chosen_run
from pipelines.cnn.shares import no_verdict_sentence
from pipelines.errors import UserError
from pipelines.library.facets import Facets
from pipelines.library.schema import joined_columns
from pipelines.movies.events import events_note, events_of, rotation_note, rotation_of
from pipelines.movies.pools import NO_MOVIES, Reading, chosen_movies, listed_series
from pipelines.movies.scales import scale_of, time_scale_of
from pipelines.movies.series import kept_rows, movie_rows
from pipelines.movies.settings import EventRule, RotationRule
from pipelines.movies.summaries import event_summary, rotation_summary
from pipelines.movies.tracks import TRACK_QUANTITIES
from pipelines.project.folder import Project
from pipelines.quantities import OBSERVABLES
from pipelines.tables.noted import Noted
from pipelines.units import SourceKey

DESCRIPTION = [
    "series",
    "spin",
    "r_high",
    "electrons",
    "synthetic",
    "simulation",
    "state",
    "camera",
    "inclination",
    "frequency",
]
EVENT_TIMES = ("start", "end", "duration", "gap_before")
EVENT_RATES = ("rate", *TRACK_QUANTITIES)
ROTATION_RATES = ("omega", "error")


def series_table(
    project: Project, series: str | None = None, run: str | None = None, source: SourceKey | None = None
) -> Noted:
    """Return the `frame_table` of a whole series, by default the longest. With a source it has that one's scales."""
    rows = movie_rows(project, series, run)
    scale = scale_of(rows, source)
    table = scale.times(frame_table(scale.angles(rows)), ["time"], EVENT_RATES)
    if "time_unit" in table:  # Whatever reads a column called time takes it to be in t_g.
        table = table.drop(columns="time_unit").rename(columns={"time": f"time_{scale.time_unit}"})
    return Noted(table, scale.note)


def frame_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the observables, scores and `label` of some of `movie_rows`, one row a frame.

    The first column is named after the clock that orders the series: `time` (t_g), `hours`, `step` or `frame`.
    """
    clock = rows["clock_name"].iloc[0]
    columns = dict.fromkeys([clock, "path", "frame", "synthetic", *OBSERVABLES, *joined_columns(rows)])
    table = rows.assign(**{clock: rows["clock"].astype(rows[clock].dtype)})[list(columns)]
    return table.rename(columns={"fee": "label"}).reset_index(drop=True)


def event_table(
    project: Project,
    series: str | None = None,
    run: str | None = None,
    rule: EventRule | None = None,
    facets: Facets | None = None,
    source: SourceKey | None = None,
) -> Noted:
    """Return the events of one series, or of every chosen movie, by default those at the reference frequency.

    With `facets.by` it has an `event_summary` for each group instead.
    """
    rule = rule or EventRule()
    run_id = chosen_run(project, run).id if rule.by_networks else ""
    if facets and facets.by:
        found = Noted(pd.DataFrame(map(event_summary, Reading(project, run, rule, source).pools(facets, series))))
    else:
        found = gathered(
            project,
            movie_names(project, series, facets),
            run,
            lambda rows: scale_of(rows, source).angles(events_of(rows, rule)),
            lambda rows: events_note(rows, rule),
        )
    table = time_scale_of(source).times(found.table, EVENT_TIMES, EVENT_RATES)
    return Noted(table.assign(vote=rule.vote, run=run_id), found.note)


def rotation_table(
    project: Project,
    series: str | None = None,
    run: str | None = None,
    rule: RotationRule | None = None,
    facets: Facets | None = None,
    source: SourceKey | None = None,
) -> Noted:
    """Return the rotation rates of one series, or of every chosen movie at any frequency.

    With `facets.by` it has a `rotation_summary` for each group instead.
    """
    rule = rule or RotationRule()
    if facets and facets.by:
        pools = Reading(project, run, rule).pools(facets, series)
        found = Noted(pd.DataFrame(row for pool in pools for row in rotation_summary(pool, rule.speed_limit)))
    else:
        listed = listed_series(project)
        names = _named(listed[listed["is_movie"] & (facets or Facets()).passes(listed)], series, facets)
        found = gathered(
            project, names, run, lambda rows: rotation_of(rows, rule), lambda rows: rotation_note(rows, rule)
        )
    return Noted(time_scale_of(source).times(found.table, rates=ROTATION_RATES), found.note)


def movie_names(project: Project, series: str | None, facets: Facets | None = None) -> list[str]:
    """Return the given name, or else the names of the chosen movies, by default those at the reference frequency."""
    return _named(chosen_movies(project, facets or Facets()), series, facets)


def gathered(
    project: Project,
    names: Sequence[str | None],
    run: str | None,
    table_of: Callable[[pd.DataFrame], pd.DataFrame],
    note_of: Callable[[pd.DataFrame], str],
) -> Noted:
    """Return the tables of the named series as one, with the note of the series if there is only one.

    Without any names it takes the longest series, whose note then says why the table is empty. The note also counts
    the frames that have no verdict.
    """
    tables = []
    unfamiliar = 0
    for name in names or [None]:
        rows = kept_rows(project, name, run)
        tables.append(table_of(rows).assign(**rows.iloc[0][DESCRIPTION]))
        unfamiliar += int((rows["consensus"].isna() & (rows["outside_training_range"] == 1)).sum())
    sentences = [note_of(rows) if len(tables) == 1 else "", no_verdict_sentence(unfamiliar)]
    return Noted(pd.concat(tables, ignore_index=True), " ".join(filter(None, sentences)))


def _named(movies: pd.DataFrame, series: str | None, facets: Facets | None) -> list[str]:
    if series:
        return [series]
    if movies.empty and facets and facets != Facets():
        raise UserError(NO_MOVIES)
    return list(movies.index)
