"""Anyone's table of quantities against time, and the lags in it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.tables.noted import Noted
from pipelines.tables.reading import Table, open_table
from pipelines.timeseries.cadence import runs, timing
from pipelines.timeseries.events import find_events
from pipelines.timeseries.gridding import Curves
from pipelines.timeseries.lags import find_lags
from pipelines.timeseries.onsets import event_timings
from pipelines.timeseries.reading import FEE, TIME
from pipelines.timeseries.resampling import ENOUGH_EVENTS, separate_eruptions
from pipelines.words import counted

# The seconds in each unit that a heading can name. The seconds in t_g depend on the source.
UNITS: dict[str, float | None] = {
    **dict.fromkeys(("tg", "gm/c3", "gm/c^3", "gm/c³", "rg/c", "m")),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours", "ut", "utc"), 3600.0),
    **dict.fromkeys(("d", "day", "days", "mjd", "jd"), 86_400.0),
}
CLOCKS = ("hours", "minutes", "seconds", "days", "mjd", "jd")
TIME_NAMES = (*TIME, *CLOCKS, *(f"{name}_{unit}" for name in ("time", "t") for unit in UNITS if unit.isalpha()))
MOVIE_NAMES = ("movie", "series")
MOST_COLUMNS = 200
MOST_MOVIES = 1000


def seconds_in_unit(heading: str, path: str | Path) -> float | None:
    """Return the seconds in the unit that the heading of a column of times names, or None for t_g, the default."""
    plain = heading.lower().replace("_", "").strip()
    if plain in ("time", "t"):
        return None
    words = re.findall(r"[^\s()\[\],-]+", re.sub("^(time|t)", "", plain, count=1))
    named = [UNITS[word] for word in words if word in UNITS]
    if not named:
        raise UserError(f"{path}: The unit of column {heading!r} is not known. Use t_g, s, min, h, d or MJD.")
    return named[0]


def read_timed(
    table: Table, time: str, numbers: Iterable[str], *, label: str | None, text: Sequence[str]
) -> pd.DataFrame:
    """Return a table's rows. Each needs a time, which within one value of the `text` columns has one set of values."""
    rows = table.read(numbers=[time, *numbers], text=text, label=label)
    if rows.empty:
        raise UserError(f"{table.path}: It has no rows below its header.")
    timeless = ~np.isfinite(rows[time])
    if timeless.any():
        raise table.bad_cell(time, timeless.idxmax(), "is not a time. Fill it in, or remove the row")
    if not np.diff(np.sort(rows[time])).all():  # This needs a third of the memory that `is_unique` does.
        rows = rows.drop_duplicates()
        repeated = rows.duplicated([*text, time])
        if repeated.any():
            raise table.bad_cell(time, repeated.idxmax(), "comes twice, with other values. Give each series by itself")
    return rows


def read_curves(path: str | Path, of: str) -> tuple[list[Curves], str]:
    """Return the movies in a table with all their columns of numbers, and the table's own spelling of `of`.

    A column called movie or series tells movies apart. Those with one `simulation` are not independent.
    """
    table = open_table(path, names=[*TIME_NAMES, of])
    if len(table.columns) > MOST_COLUMNS:
        raise UserError(f"{path}: It has {len(table.columns)} columns, and the most is {MOST_COLUMNS}. Drop some.")
    time = table.require(*TIME_NAMES)
    leader = table.require(of)
    movie = table.find(*MOVIE_NAMES)
    simulation = table.find("simulation")
    text = [name for name in (simulation, movie) if name]
    if leader in (time, *text):
        raise UserError(f"{path}: Column {leader!r} is no quantity. Name the one that the others may follow.")
    numeric = [name for name in table.numeric_columns() if name not in (time, *text)]
    label = leader if leader not in numeric and leader == table.find(*FEE) else None
    names = list(dict.fromkeys([leader, *numeric]))
    if len(names) < 2:
        raise UserError(f"{path}: It has no other column of numbers than {leader!r}. Add one.")
    rows = read_timed(table, time, [name for name in names if name != label], label=label, text=text)
    rows = rows.reset_index(drop=True)  # The numbers of the lines take as much memory as a column.
    if not text:
        return [Curves(rows[time].to_numpy(), rows[names])], leader
    parts = rows.groupby(text, sort=False)
    if parts.ngroups > MOST_MOVIES:
        raise UserError(f"{path}: It has {parts.ngroups:,} movies, and the most is {MOST_MOVIES:,}.")
    return [Curves(part[time].to_numpy(), part[names], key[0], key[-1]) for key, part in parts], leader


def table_lags(path: str | Path, of: str, *, max_lag: float | None = None) -> Noted:
    """Return the lag of each column of a table behind the column `of`, in the unit of its times.

    If `of` holds only 0 and 1, it marks events, and `events` counts the separate ones.
    """
    movies, leader = read_curves(path, of)
    events = separate_eruptions(_events(movies, leader)).nunique() if _marks_events(movies, leader) else None
    try:
        found = find_lags(movies, leader, max_lag=max_lag, events=events)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    if events is None:
        return Noted(found.table, found.method)
    if events < ENOUGH_EVENTS:
        advice = counted(events, "separate event[s]. --each gives each one's values.")
        return Noted(found.table.assign(events=events), advice)
    return Noted(found.table.assign(events=events), found.method)


def table_timings(path: str | Path, of: str) -> pd.DataFrame:
    """Return the onset and peak of each column of a table in each event that `of` marks with 1. Times are in t_g."""
    movies, leader = read_curves(path, of)
    if not _marks_events(movies, leader):
        raise UserError(f"{path}: Column {leader!r} does not mark events. Name a column of 0/1 labels.")
    events = _events(movies, leader)
    events["eruption"] = separate_eruptions(events)
    tables = [
        event_timings(movie.time, movie.values.drop(columns=leader), events[events["place"] == place])
        for place, movie in enumerate(movies)
    ]
    timings = pd.concat(tables, ignore_index=True).join(events[["movie", "eruption"]], on="event")
    return timings[["movie", "eruption", "start", "column", "onset", "peak", "change"]]


def _marks_events(movies: Sequence[Curves], name: str) -> bool:
    return all(movie.values[name].dropna().isin((0, 1)).all() for movie in movies)


def _events(movies: Sequence[Curves], name: str) -> pd.DataFrame:
    """Return the events of `find_events`, or where that finds none, as in other units than t_g, the runs of ones."""
    tables = []
    for place, movie in enumerate(movies):
        events = find_events(movie.time, movie.values[name])[["start", "end"]]
        if events.empty:
            series = timing(movie.time, movie.values[name])
            firsts, stops = runs(movie.values[name].to_numpy()[series.rows] == 1)
            events = pd.DataFrame({"start": series.time[firsts], "end": series.time[stops - 1] + series.cadence})
        tables.append(events.assign(place=place, movie=movie.name, simulation=movie.run))
    return pd.concat(tables, ignore_index=True)
