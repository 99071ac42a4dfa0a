"""What leads what in a pool of movies, and the tables `lags`, `timings`, `correlations` and `onsets`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines.cnn.outlines import CAVITY_QUANTITIES
from pipelines.errors import UserError, unknown
from pipelines.library.facets import Facets
from pipelines.movies.pools import Movie, Pool, Reading
from pipelines.movies.scales import Scale, time_scale_of
from pipelines.movies.settings import EventRule
from pipelines.project.folder import Project
from pipelines.quantities import OBSERVABLES
from pipelines.tables.noted import Noted
from pipelines.timeseries.cadence import timing
from pipelines.timeseries.events import in_events
from pipelines.timeseries.gridding import Curves
from pipelines.timeseries.lags import COLUMNS, CURVE_COLUMNS, Lags, find_lags
from pipelines.timeseries.onsets import around_onsets, event_timings, stack_lags
from pipelines.timeseries.resampling import ENOUGH_EVENTS, mean_of_events, median_of_events
from pipelines.units import SourceKey

EVENTS = "fee"  # As a quantity, it is 1 within the events and 0 outside them.
TIMED = ("phi", "mdot", "flux", "fwhm", "m_net", "m_avg", "cavity_area_rg")
LEADERS = (EVENTS, *OBSERVABLES, *CAVITY_QUANTITIES)
MAX_LAG = 200.0  # t_g
FEW_EVENTS = f"Under {ENOUGH_EVENTS} separate events there is no interval; the table `timings` gives each one's values."


@dataclass(frozen=True, eq=False)
class LagStudy:
    """The tables of one pool. Each is computed when it is first asked for, and has its times in the `scale`'s unit."""

    pool: Pool
    of: str = EVENTS
    max_lag: float = MAX_LAG
    scale: Scale = Scale()  # noqa: RUF009  It is frozen.

    def __post_init__(self) -> None:
        if self.of not in LEADERS:
            raise unknown("quantity", self.of, LEADERS)

    @property
    def has_intervals(self) -> bool:
        return self.pool.counts()["events"] >= ENOUGH_EVENTS

    @property
    def basis(self) -> str:
        return f"{self.pool.basis()} {self.scale.note}".strip()

    @cached_property
    def timings(self) -> pd.DataFrame:
        """Each event's `onset` and `peak` of each `column`, from its `start`. `eruption` numbers the separate ones."""
        events = self.pool.events
        tables = []
        for movie in self.pool.movies:
            own = events[events["series"] == movie.name]
            tables.append(event_timings(movie.rows["clock"], movie.rows[list(TIMED)], own))
        table = pd.concat(tables, ignore_index=True).join(events[["series", "eruption", "block"]], on="event")
        table = table[["series", "eruption", "block", "start", "column", "onset", "peak", "change"]]
        return self.scale.times(table, ["start", "onset", "peak"])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row a `column`: its `lag` behind `of`, and its median `onset` and `peak` over the events.

        The medians are over the `agreeing` events, in which the quantity clearly changes in its usual `direction`.
        """
        rows = [_usual_timing(name, self.timings[self.timings["column"] == name]) for name in TIMED]
        lags = self.scale.times(self._lags.table, ["lag", "low", "high", "strongest_at"])
        table = lags.merge(pd.DataFrame(rows), on="column", how="outer").set_index("column")
        table = table.reindex([name for name in (*TIMED, EVENTS) if name in table.index]).reset_index()
        return table.assign(of=self.of, **self.pool.counts())

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Each `column`'s `correlation` with `of` at each `lag`, and its interval."""
        return self.scale.times(self._lags.curves, ["lag"]).assign(of=self.of)

    @property
    def method(self) -> str:
        """How the correlations were found, or why there are none, in whole sentences."""
        return self._lags.method

    def each_onset(self, name: str) -> pd.DataFrame:
        """Return a quantity less its quiet level, with a row for each separate `eruption` and a column for each lag."""
        movies = self.pool.movies
        lags = stack_lags(min(timing(movie.rows["clock"]).cadence for movie in movies))
        stacks = [
            around_onsets(movie.rows["clock"], movie.rows[[name]], movie.events, lags)[:, 0]
            for movie in movies
            if len(movie.events)
        ]
        sightings = pd.DataFrame(np.concatenate([np.empty((0, len(lags))), *stacks]), columns=lags * self.scale.time)
        return sightings.groupby(self.pool.events["eruption"]).mean().dropna(how="all")

    def stack(self, name: str) -> pd.DataFrame:
        """Return the `mean` of `each_onset` at each `lag`, with its interval and the number of `events` there.

        Under ten events, each one's own values follow in columns such as `eruption_1`.
        """
        each = self.each_onset(name)
        blocks = self.pool.events.groupby("eruption")["block"].first()[each.index]
        table = mean_of_events(each.to_numpy(), blocks.to_numpy())
        table.insert(0, "lag", each.columns.to_numpy(float))
        table.insert(0, "column", name)
        if not self.has_intervals:
            table = table.join(each.T.add_prefix("eruption_").reset_index(drop=True))
        return self.scale.times(table)

    @cached_property
    def _lags(self) -> Lags:
        curves = [_curves(movie, self.of) for movie in self.pool.movies]
        try:
            return find_lags(curves, self.of, max_lag=self.max_lag, events=self.pool.counts()["events"], unit=" t_g")
        except UserError as reason:
            why = "There are no events to correlate with." if self.of == EVENTS and self.pool.events.empty else reason
            return Lags(pd.DataFrame(columns=COLUMNS), pd.DataFrame(columns=CURVE_COLUMNS), str(why))


def lag_study(reading: Reading, pool: Pool, *, of: str = EVENTS, max_lag: float = MAX_LAG) -> LagStudy:
    """Return the study of a pool. It is kept, with what it has computed, until the movies or settings change."""
    kept: dict[tuple[str, ...], LagStudy] = reading.project.memo("lag studies", (reading.version(), of, max_lag), dict)
    key = (pool.name, *(movie.name for movie in pool.movies))
    return kept.setdefault(key, LagStudy(pool, of, max_lag, time_scale_of(reading.source)))


def _curves(movie: Movie, of: str) -> Curves:
    clock = movie.rows["clock"].to_numpy()
    erupting = np.where(np.isnan(movie.votes), np.nan, in_events(clock, movie.events))
    names = dict.fromkeys(name for name in (*TIMED, of) if name != EVENTS)
    return Curves(clock, movie.rows[list(names)].assign(**{EVENTS: erupting}), movie.simulation)


def _usual_timing(name: str, timings: pd.DataFrame) -> dict[str, object]:
    """Return the cells of the summary that come from one quantity's rows of `timings`."""
    clear = timings.dropna(subset="peak")
    rises = np.sign(clear["change"]).groupby(clear["eruption"]).mean().sum() >= 0
    agreeing = clear[(clear["change"] > 0) == rises]
    row: dict[str, object] = {"column": name, "agreeing": agreeing["eruption"].nunique()}
    direction = "rises" if rises else "falls"
    row["direction"] = direction if len(agreeing) else ""
    for measure in ("onset", "peak"):
        row |= median_of_events(agreeing[measure], agreeing["eruption"], agreeing["block"]).cells(measure)
    return row


def _tabulated(part: Callable[[LagStudy], pd.DataFrame], description: str) -> Callable[..., Noted]:
    """Return the function of `fee export` that gives one part of each pool's study."""

    def table(
        project: Project,
        series: str | None = None,
        run: str | None = None,
        rule: EventRule | None = None,
        facets: Facets | None = None,
        source: SourceKey | None = None,
        of: str = EVENTS,
        max_lag: float = MAX_LAG,
    ) -> Noted:
        reading = Reading(project, run, rule, source)
        studies = [lag_study(reading, pool, of=of, max_lag=max_lag) for pool in reading.pools(facets, series)]
        tables = [part(study).assign(**study.pool.cells) for study in studies]
        return Noted(pd.concat(tables, ignore_index=True), _note(studies))

    table.__doc__ = description
    return table


def _note(studies: Sequence[LagStudy]) -> str:
    sentences = [studies[0].basis] if len(studies) == 1 else []
    if not all(study.has_intervals for study in studies):
        sentences.append(FEW_EVENTS)
    return " ".join(sentences)


def _stacks(study: LagStudy) -> pd.DataFrame:
    return pd.concat([study.stack(name) for name in TIMED], ignore_index=True)


lag_table = _tabulated(lambda study: study.summary, "Return each quantity's lag, onset and peak in each group.")
timing_table = _tabulated(lambda study: study.timings, "Return each quantity's onset and peak in each event.")
correlation_table = _tabulated(lambda study: study.correlations, "Return the cross-correlations of each group.")
onset_table = _tabulated(_stacks, "Return each quantity's mean change around the starts of each group's events.")
