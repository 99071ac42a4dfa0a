"""The tabs on a movie's cavities, on its drops in φ, and on how the definitions of an event agree."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.movie.state import MovieState
from fee_app.plots.cavities import definition_figure, track_figures
from fee_app.plots.timeline_data import opening_limits
from fee_app.ui.cards import Download, figure_card, heading, table_card
from fee_app.ui.live import empty
from fee_app.ui.picking import when_picked
from fee_app.ui.visit import Visit
from pipelines.movies.clips import event_basis, score_basis
from pipelines.movies.definitions import compared, defined_events
from pipelines.movies.eruption_tables import ONE_DEFINITION, TIMES, candidates, outline_table, why_no_candidates
from pipelines.movies.events import events_note
from pipelines.movies.scales import scale_of
from pipelines.movies.series import movie_rows
from pipelines.movies.settings import DEFINITIONS
from pipelines.movies.tracks import TRACK_QUANTITIES, speeds_note, tracks_note, tracks_of
from pipelines.tables.writing import write_table


class Column(NamedTuple):
    """A column of a table on screen. Its title has `{time}` for the unit of time."""

    title: str
    meaning: str = ""


TRACK_COLUMNS = {
    "start": Column("Start ({time})"),
    "frames": Column("Frames"),
    "cavity_area": Column("Area (μas²)", "The cavity's largest area on the sky."),
    "cavity_area_rg": Column("Area (G²M²/c⁴)"),
    "cavity_radius": Column("Radius (μas)", "How far its centroid is from the centre, when it is largest."),
    "cavity_radius_rg": Column("Radius (GM/c²)"),
    "cavity_angle": Column("Position angle (deg)", "That of its centroid when it is largest, east of north."),
    "cavity_growth": Column("Growth (G²M²/c⁴ per {time})", "The slope of its area, from its start to its peak."),
    "cavity_speed": Column("Pattern speed (deg / {time})", "How fast it turns about the hole; negative is clockwise."),
    "cavity_speed_error": Column("Error (deg / {time})", "The standard error of the pattern speed."),
    "cavity_keplerian": Column("Keplerian (deg / {time})", "The rate of a circular orbit at its mean radius."),
    "keplerian_share": Column("Ratio", "The size of the pattern speed over the Keplerian rate."),
}
CANDIDATE_COLUMNS = {
    "start": Column("Start ({time})"),
    "end": Column("End ({time})"),
    "phi_before": Column("φ before"),
    "phi_after": Column("φ after"),
    "drop": Column("Drop (%)"),
    "fee_share": Column("Share FEE", "The share of its frames with a verdict that the consensus calls FEE."),
    "answer": Column("Your answer", "Accepted or rejected once you have labelled a range in it as FEE or non-FEE."),
}
PAIR_COLUMNS = {
    "first": Column("First"),
    "second": Column("Second"),
    "frames": Column("Frames", "Those on which both have a verdict. No others are compared."),
    "first_events": Column("Events of the first"),
    "first_matched": Column("Also in the second", "How many of the first's events share a frame with the second's."),
    "second_events": Column("Events of the second"),
    "second_matched": Column("Also in the first"),
    "overlap": Column("Overlap", "The frames in an event of both, over those in an event of either."),
    "onset_lag": Column("Onset lag ({time})", "The median time by which the second's event starts after the first's."),
}


class Eruptions:
    """A method for each tab. `seek` gets a time to go to, and `review` the start of a drop in φ to decide on."""

    def __init__(
        self, visit: Visit, state: MovieState, seek: Callable[[float], object], review: Callable[[float], object]
    ) -> None:
        self._visit = visit
        self._state = state
        self._seek = seek
        self._review = review
        rows = movie_rows(visit.project, state.series)
        self._scale = scale_of(rows, state.source)
        self._rows = self._scale.angles(rows)

    def cavities(self) -> list[Part]:
        visit = self._visit
        rows = self._rows
        points = Download("Outlines", [".csv"], self._write_outlines)
        every_point = heading(visit, "Every point of every outline", points, kind="listed")
        tracks = tracks_of(rows)
        if tracks.empty:
            why_none = empty(visit, tracks_note(rows))
            return [why_none, every_point] if rows["cavity_angle"].notna().any() else [why_none]
        basis = f"{speeds_note(rows)} {score_basis(visit.project, rows)} {self._scale.note}".strip()
        figures = [when_picked(made, self._seek_picked) for made in track_figures(rows, self._scale)]
        caption = f"Each line and each dot is a track, and a bar is a standard error. {basis}"
        table = self._table(
            f"Tracks ({len(tracks)})", tracks, TRACK_COLUMNS, f"Click a row to go to it. {basis}", self._seek
        )
        return [figure_card(visit, "Growth and pattern speed", figures, caption), table, every_point]

    def drops(self) -> list[Part]:
        visit = self._visit
        found = candidates(visit.project, self._rows, self._state, visit.person.name)
        if found.empty:
            return [empty(visit, why_no_candidates(self._rows, self._state))]
        caption = (
            f"φ falls sharply by at least {self._state.drop:g}% in each. Click a row or press C to see one, and then"
            f" accept it with A, reject it with R, or trim it with S and E. {score_basis(visit.project, self._rows)}"
        )
        return [self._table(f"Drops in φ ({len(found)})", found, CANDIDATE_COLUMNS, caption, self._review)]

    def definitions(self) -> list[Part]:
        visit = self._visit
        rows = self._rows
        rules = [self._state.changed(vote=name) for name in DEFINITIONS]
        absent = " ".join(dict.fromkeys(filter(None, (events_note(rows, rule) for rule in rules))))
        defined = defined_events(rows, self._state)
        if len(defined) < 2:
            return [empty(visit, f"{ONE_DEFINITION} {absent}")]
        bases = [event_basis(visit.project, rows, rule) for rule in rules if not events_note(rows, rule)]
        sentences = dict.fromkeys(sentence.rstrip(".") for basis in bases for sentence in basis.split(". "))
        basis = f"{'. '.join(sentences)}. {self._scale.note}".strip()
        made = when_picked(definition_figure(rows, defined, opening_limits(rows), self._scale), self._seek_picked)
        pairs = compared(rows, defined).replace({"first": DEFINITIONS, "second": DEFINITIONS})
        return [
            figure_card(visit, "Events by each definition", made, f"{basis} {absent}"),
            self._table("Agreement between definitions", pairs, PAIR_COLUMNS, basis),
        ]

    def _table(
        self,
        title: str,
        table: pd.DataFrame,
        columns: dict[str, Column],
        caption: str,
        go_to: Callable[[float], object] | None = None,
    ) -> Part:
        """Return the card of a table in the page's unit of time. A click on a row gives its `start` to `go_to`."""
        titles = {name: column.title.format(time=self._scale.time_unit) for name, column in columns.items()}
        return table_card(
            self._visit,
            title,
            self._scale.times(table, TIMES, TRACK_QUANTITIES),
            caption,
            shown=titles,
            definitions={titles[name]: column.meaning for name, column in columns.items() if column.meaning},
            picked=(lambda place, _: go_to(table["start"].iloc[place])) if go_to else None,
        )

    def _seek_picked(self, picked: pd.DataFrame) -> None:
        self._seek(picked["start"].iloc[0])

    def _write_outlines(self, path: Path) -> None:
        write_table(outline_table(self._visit.project, self._state.series, source=self._state.source), path)


TABS = {"Cavities": Eruptions.cavities, "Drops in φ": Eruptions.drops, "Definitions": Eruptions.definitions}
