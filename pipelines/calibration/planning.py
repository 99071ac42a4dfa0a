"""Choose the sources of a campaign from a library, evenly across its simulations."""

from typing import Literal

import pandas as pd
from pydantic import BaseModel

from pipelines.fitting.jobs import MOST_FRAMES
from pipelines.library.indexing import indexed
from pipelines.library.series import longest_stretch
from pipelines.movies.series import all_series
from pipelines.project.folder import Project
from pipelines.timeseries.cadence import COARSE
from pipelines.units import SGRA

Source = Literal["movie", "mean", "still"]

LEAST_FRAMES = 20  # of a movie
BAND = 200, 260  # GHz


class PlannedCase(BaseModel):
    """A still image, a movie or a movie's mean to observe. All but `item` and `series` are its tags."""

    item: str | None = None
    series: str | None = None
    source: Source
    state: str
    rotation: Literal["prograde", "retrograde"]
    simulation: str = ""
    inclination: str = ""  # degrees
    r_high: str = ""
    track: Literal["filled", "repeated", ""] = ""  # A movie that is shorter than the track plays back and forth.

    @property
    def tags(self) -> dict[str, str]:
        return self.model_dump(exclude={"item", "series"})


def plan_cases(
    project: Project, source: Source, *, track_hours: float, most: int, match: str = "", seed: int = 0
) -> list[PlannedCase]:
    """Return at most so many cases, from the simulations whose name contains `match`.

    The simulations take turns. Each gives its sources in random order, but first the movies that fill the track.
    """
    table = indexed(project).dropna(subset=["spin", "inclination", "theta_g"]).reset_index()
    table = table[table["frequency"].between(*BAND) & table["simulation"].str.contains(match, regex=False)]
    listed = all_series(project)
    movies = listed.index[(listed["frames"] >= LEAST_FRAMES) & (listed["cadence"] <= COARSE)]
    filmed = table["series"].isin(movies)
    if source == "still":
        candidates = table[~filmed].drop_duplicates("snapshot").assign(series=None, track="")
    else:
        candidates = table[filmed].drop_duplicates("series").assign(item=None, track="")
    if source == "movie":
        tracks = {name: _track(rows, track_hours) for name, rows in table[filmed].groupby("series")}
        candidates["track"] = candidates["series"].map(tracks)

    shuffled = candidates.sort_values("image_id").sample(frac=1, random_state=seed).sort_values("track", kind="stable")
    turns = shuffled.groupby("simulation").cumcount()
    drawn = shuffled.loc[turns.sort_values(kind="stable").index[:most]]
    return [_planned(row, source) for _, row in drawn.iterrows()]


def _track(rows: pd.DataFrame, track_hours: float) -> str:
    """Return whether the frames that a mock takes of a series fill the track, at the time scale of Sgr A*."""
    frames = longest_stretch(rows.drop_duplicates("snapshot")).head(MOST_FRAMES)
    hours = (frames["time"] * SGRA.t_g / 3600).fillna(frames["hours"])
    return "filled" if hours.max() - hours.min() >= track_hours else "repeated"


def _planned(row: pd.Series, source: Source) -> PlannedCase:
    return PlannedCase(
        item=row["item"],
        series=row["series"],
        source=source,
        state=row["state"] if pd.notna(row["state"]) else "",
        rotation="prograde" if row["spin"] >= 0 else "retrograde",
        simulation=row["simulation"],
        inclination=f"{row['inclination']:g}",
        r_high=f"{row['r_high']:g}" if pd.notna(row["r_high"]) else "",
        track=row["track"],
    )
