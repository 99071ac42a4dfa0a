"""Movies that are pooled for a statistic, and how many separate eruptions they hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines.cnn.shares import no_verdict_sentence
from pipelines.errors import UserError, unknown
from pipelines.library.catalog import catalog, catalog_version
from pipelines.library.facets import Cells, Facets, groups, in_words
from pipelines.movies.events import events_of, votes_of
from pipelines.movies.scales import scale_of
from pipelines.movies.series import all_series, kept_rows, rows_version
from pipelines.movies.settings import EventRule
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.timeseries.cadence import COARSE, SLACK
from pipelines.timeseries.resampling import separate_eruptions
from pipelines.units import SourceKey
from pipelines.words import counted

NO_MOVIES = "The chosen images hold no movie whose frames are at most 14 t_g apart."
APART = 50.0  # t_g; events of one simulation that are closer are sightings or pieces of one eruption
EVENT_BLOCK = 300.0  # t_g; eruptions come in clusters, so those that start within one such block are drawn together


@dataclass(frozen=True, eq=False)
class Movie:
    name: str
    rows: pd.DataFrame  # its `movie_rows`
    votes: Floats  # 1, 0 or NaN for each row
    events: pd.DataFrame  # its `events_of`

    @property
    def simulation(self) -> str:
        return self.rows["simulation"].iloc[0]


@dataclass(frozen=True, eq=False)
class Pool:
    """The movies of one group."""

    cells: Cells
    movies: list[Movie]

    @property
    def name(self) -> str:
        return in_words(self.cells) or "all movies"

    @cached_property
    def events(self) -> pd.DataFrame:
        """The events of all the movies in turn, each with its `series`, `simulation`, `eruption` and `block`."""
        tables = [movie.events.assign(series=movie.name, simulation=movie.simulation) for movie in self.movies]
        events = pd.concat(tables, ignore_index=True)
        eruption = separate_eruptions(events, apart=APART)
        began = events["start"].groupby(eruption).transform("min")
        block = events.groupby(["simulation", began // EVENT_BLOCK]).ngroup()
        return events.assign(eruption=eruption, block=block)

    def counts(self) -> dict[str, int]:
        """Return how many separate `events`, `movies` and `simulations` there are, and frames with `no_verdict`."""
        return {
            "events": self.events["eruption"].nunique(),
            "movies": len(self.movies),
            "simulations": len({movie.simulation for movie in self.movies}),
            "no_verdict": sum(int(np.isnan(movie.votes).sum()) for movie in self.movies),
        }

    def basis(self) -> str:
        """Return the `counts` as sentences, which also say if the images are synthetic."""
        counts = self.counts()
        sentences = ["Synthetic data."] if self.cells["synthetic"] else []
        sentences.append(
            f"{counted(counts['events'], 'separate event[s]')} in {counted(counts['movies'], 'movie[s]')} "
            f"of {counted(counts['simulations'], 'simulation[s]')}."
        )
        sentences.append(no_verdict_sentence(counts["no_verdict"]))
        return " ".join(filter(None, sentences))


def listed_series(project: Project) -> pd.DataFrame:
    """Return `all_series` with each one's `camera`, and whether it `is_movie`: close enough in t_g to hold events."""

    def compute() -> pd.DataFrame:
        listed = all_series(project)
        is_movie = (listed["cadence"] <= COARSE * SLACK) & (listed["clock_name"] == "time") & (listed["frames"] > 2)
        return listed.assign(camera=catalog(project).groupby("series")["camera"].first(), is_movie=is_movie)

    return project.memo("listed series", catalog_version(project), compute)


def chosen_movies(project: Project, facets: Facets, series: str | None = None) -> pd.DataFrame:
    """Return the rows of `listed_series` that are movies, among those that pass the filters or the one named."""
    listed = listed_series(project)
    if series and series not in listed.index:
        raise unknown("series", series, listed.index[:20].map(repr))
    chosen = listed.loc[[series]] if series else facets.chosen(listed)
    return chosen[chosen["is_movie"]]


@dataclass(frozen=True)
class Reading:
    """How movies are read: by which run's scores, by which rule for events, and with which source's angles."""

    project: Project
    run: str | None = None
    rule: EventRule | None = None
    source: SourceKey | None = None

    @property
    def event_rule(self) -> EventRule:
        """The rule without the further settings that a subclass of it may have."""
        return EventRule(**(self.rule or EventRule()).model_dump(include=set(EventRule.model_fields)))

    def version(self) -> tuple[object, ...]:
        """Return a value that changes whenever a movie that is read may."""
        return rows_version(self.project, self.run), self.event_rule, self.source

    def movies(self, names: Sequence[str]) -> list[Movie]:
        rule = self.event_rule
        kept: dict[str, Movie] = self.project.memo("movies", self.version(), dict)
        for name in names:
            if name not in kept:
                rows = kept_rows(self.project, name, self.run)
                rows = scale_of(rows, self.source).angles(rows)
                kept[name] = Movie(name, rows, votes_of(rows, rule), events_of(rows, rule))
        return [kept[name] for name in names]

    def pools(self, facets: Facets | None = None, series: str | None = None) -> list[Pool]:
        """Return the groups of movies. By default a group holds those of one camera at the reference frequency."""
        facets = facets or Facets()
        listed = chosen_movies(self.project, facets, series)
        if listed.empty:
            raise UserError(NO_MOVIES)
        return [Pool(cells, self.movies(list(rows.index))) for cells, rows in groups(listed, facets.group_keys())]

    def pool_around(self, series: str, facets: Facets) -> Pool:
        """Return the group that holds a series, or else the first that passes the filters."""
        listed = listed_series(self.project)
        if series in listed.index and not listed.at[series, "reference"]:
            facets = facets.model_copy(update={"by": (*facets.by, "frequency")})
        found = list(groups(chosen_movies(self.project, facets), facets.group_keys()))
        if not found:
            raise UserError(NO_MOVIES)
        cells, rows = next((group for group in found if series in group.rows.index), found[0])
        return Pool(cells, self.movies(list(rows.index)))
