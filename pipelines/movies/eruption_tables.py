"""The tables `outlines`, `tracks`, `candidates` and `definitions` of `fee export`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pipelines.cnn.cavities import outlines
from pipelines.labels.ranges import range_answers
from pipelines.movies.candidates import WEAKEST
from pipelines.movies.definitions import compared, defined_events
from pipelines.movies.events import drops_of, events_note
from pipelines.movies.scales import scale_of, time_scale_of
from pipelines.movies.series import movie_rows
from pipelines.movies.settings import EventRule
from pipelines.movies.tables import gathered, movie_names
from pipelines.movies.tracks import TRACK_QUANTITIES, tracks_note, tracks_of
from pipelines.project.folder import Project
from pipelines.tables.noted import Noted
from pipelines.units import SourceKey

TIMES = ["start", "end", "onset_lag"]
POINT_COLUMNS = ["point", "east", "north", "east_rg", "north_rg"]
ONE_DEFINITION = "Fewer than two definitions of events apply to this series, so there is nothing to compare."


def outline_table(
    project: Project, series: str | None = None, run: str | None = None, source: SourceKey | None = None
) -> pd.DataFrame:
    """Return a row for each point of each outline of a series, by default the longest.

    Its offsets are in μas, as they would be for the source if one is given, and as `_rg` in GM/c².
    """
    rows = movie_rows(project, series, run)
    angle = scale_of(rows, source).angle
    found = outlines(project, rows)
    points = [np.empty((0, len(POINT_COLUMNS)))]
    for outline in found.values():
        in_radii = np.column_stack([outline.east, outline.north])
        in_microarcseconds = in_radii * outline.theta_g * angle
        points.append(np.column_stack([np.arange(len(in_radii)), in_microarcseconds, in_radii]))
    items = pd.Index(list(found)).repeat([len(outline.east) for outline in found.values()])
    frames = rows.loc[items, list(dict.fromkeys([rows["clock_name"].iloc[0], "path", "frame", "synthetic"]))]
    table = pd.DataFrame(np.concatenate(points), columns=POINT_COLUMNS).round(3).astype({"point": int})
    return frames.reset_index(drop=True).join(table)


def track_table(
    project: Project, series: str | None = None, run: str | None = None, source: SourceKey | None = None
) -> Noted:
    """Return the tracks of one series, or of every movie at the reference frequency."""
    return _of_movies(
        project, series, run, source, lambda rows: scale_of(rows, source).angles(tracks_of(rows)), tracks_note
    )


def candidate_table(
    project: Project,
    series: str | None = None,
    run: str | None = None,
    rule: EventRule | None = None,
    source: SourceKey | None = None,
) -> Noted:
    """Return the `candidates` of one series, or of every movie at the reference frequency, with the owner's answers."""
    chosen = rule or EventRule()
    return _of_movies(
        project,
        series,
        run,
        source,
        lambda rows: candidates(project, rows, chosen, project.settings.owner),
        lambda rows: why_no_candidates(rows, chosen) if drops_of(rows, chosen).empty else "",
    )


def candidates(project: Project, rows: pd.DataFrame, rule: EventRule, annotator: str) -> pd.DataFrame:
    """Return a series' sharp drops in φ, with two more columns.

    `fee_share` is the share of a drop's verdicts that are FEE by the consensus. `answer` is "accepted" where the
    annotator has labelled a range in it as FEE, "rejected" where only as non-FEE, and else "open".
    """
    drops = drops_of(rows, rule)
    firsts = np.searchsorted(rows["time"], drops["start"], side="left")
    stops = np.searchsorted(rows["time"], drops["end"], side="right")

    def count(flags: pd.Series) -> pd.Series:
        running = np.cumulative_sum(flags.to_numpy(), include_initial=True)
        return pd.Series(running[stops] - running[firsts])

    given = range_answers(project, rows, annotator)
    answer = pd.Series("open", drops.index, dtype="str")
    answer = answer.mask(count(given == "non-fee") > 0, "rejected")
    answer = answer.mask(count(given == "fee") > 0, "accepted")
    return drops.assign(fee_share=count(rows["consensus"] == 1) / count(rows["consensus"].notna()), answer=answer)


def why_no_candidates(rows: pd.DataFrame, rule: EventRule) -> str:
    """Return a sentence for a series that has no `candidates`."""
    unfit = events_note(rows, EventRule(vote="phi"))
    return unfit or f"φ never falls sharply by {rule.drop:g}% or more in this series, from above {WEAKEST:g}."


def definition_table(
    project: Project,
    series: str | None = None,
    run: str | None = None,
    rule: EventRule | None = None,
    source: SourceKey | None = None,
) -> Noted:
    """Return how each two definitions of events agree, in one series or in every movie at the reference frequency."""
    chosen = rule or EventRule()
    return _of_movies(
        project,
        series,
        run,
        source,
        lambda rows: compared(rows, defined_events(rows, chosen)),
        lambda rows: ONE_DEFINITION if len(defined_events(rows, chosen)) < 2 else "",
    )


def _of_movies(
    project: Project,
    series: str | None,
    run: str | None,
    source: SourceKey | None,
    table_of: Callable[[pd.DataFrame], pd.DataFrame],
    note_of: Callable[[pd.DataFrame], str],
) -> Noted:
    """Return the `gathered` tables of one series or of every movie, in a source's minutes or days if one is given."""
    found = gathered(project, movie_names(project, series), run, table_of, note_of)
    return Noted(time_scale_of(source).times(found.table, TIMES, TRACK_QUANTITIES), found.note)
