"""The tabs below the movie: its events, their statistics, and the rotation of its Q-U loops."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.movie.ranges import in_view
from fee_app.pages.movie.state import MovieState
from fee_app.plots.events import event_histograms, rotation_figure
from fee_app.ui.cards import figure_card, table_card
from fee_app.ui.galleries import show_images
from fee_app.ui.layout import row
from fee_app.ui.live import Remedy, empty
from fee_app.ui.picking import when_picked
from fee_app.ui.visit import Visit
from pipelines.cnn.scores import provenance
from pipelines.errors import UserError
from pipelines.movies.clips import event_basis
from pipelines.movies.events import events_note, events_of, rotation_note, rotation_of, why_unscored
from pipelines.movies.scales import scale_of
from pipelines.movies.series import kept_rows
from pipelines.movies.settings import VOTES
from pipelines.movies.tables import EVENT_RATES, EVENT_TIMES, ROTATION_RATES, rotation_table
from pipelines.timeseries.events import in_events
from pipelines.words import agreeing


class Column(NamedTuple):
    title: str  # {t} stands for the unit of time
    definition: str = ""


EVENT_COLUMNS = {
    "start": Column("Start ({t})", "The time of the event's first frame. t_g is GM/c³."),
    "duration": Column("Duration ({t})"),
    "gap_before": Column("Gap before ({t})", "The time since the event before it ended."),
    "phi_drop": Column(
        "Drop in φ", "The magnetic flux on the horizon at the event's start, less its least in the event."
    ),
    "peak_fwhm": Column("Peak FWHM (μas)", "The largest size of the image in the event, along its major axis."),
    "cavity_area": Column("Cavity area (μas²)", "The area of the event's largest cavity."),
    "cavity_radius": Column("Cavity radius (μas)", "The distance of that cavity from the centre."),
    "cavity_angle": Column("Position angle (deg)", "The direction of that cavity from the centre, east of north."),
    "cavity_speed": Column("Pattern speed (deg / {t})", "How fast that cavity's track turns; negative is clockwise."),
    "censored": Column("Cut by the edge", "The data start or stop during the event, so its duration is a lower limit."),
}
RATE_COLUMNS = {
    "period": Column("Period", "“After a FEE” is the 50 t_g that follow an event of at least 25 t_g."),
    "omega": Column("Ω_QU (deg / {t})", "The mean rate at which the net polarization circles in the Q-U plane."),
    "error": Column("Error", "The spread of Ω_QU over three overlapping halves of the series."),
    "samples": Column("Samples"),
    "over_limit": Column("Share over the limit", "The share of samples over the speed limit, which count as zero."),
}
PERIOD_NAMES = {"overall": "Overall", "fee": "FEE", "post-fee": "After a FEE", "non-fee": "non-FEE"}


class Statistics:
    """The cards of a whole series, a method for each tab. A click on an event calls `seek` with its start."""

    def __init__(self, visit: Visit, state: MovieState, seek: Callable[[float], object]) -> None:
        self._visit = visit
        self._state = state
        self._seek = seek
        rows = kept_rows(visit.project, state.series)
        self._scale = scale_of(rows, state.source)
        self._rows = self._scale.angles(rows)
        self._basis = f"{event_basis(visit.project, rows, state)} {self._scale.note}".strip()

    def events(self) -> list[Part]:
        events = events_of(self._rows, self._state)
        if events.empty:
            return [self._no_events()]
        card = table_card(
            self._visit,
            f"Events ({len(events)})",
            self._scale.times(events, EVENT_TIMES, EVENT_RATES),
            f"Click a row to go to its event. {self._basis}",
            shown=self._titles(EVENT_COLUMNS),
            definitions=self._definitions(EVENT_COLUMNS),
            picked=lambda place, _: self._seek(events["start"].iloc[place]),
        )
        return [card]

    def histograms(self) -> list[Part]:
        rows = self._rows
        votes = VOTES if self._state.by_networks else (self._state.vote, VOTES[0])
        by_vote = {vote: events_of(rows, self._state.changed(vote=vote)) for vote in votes}
        scaled = {vote: self._scale.times(events, EVENT_TIMES) for vote, events in by_vote.items()}
        if all(events.empty for events in by_vote.values()):
            return [self._no_events()]

        def open_bar(picked: pd.DataFrame) -> None:
            bar = picked.iloc[0]
            events = by_vote[bar["vote"]]
            in_bar = events[scaled[bar["vote"]][bar["column"]].between(bar["low"], bar["high"])]
            if bar["column"] == "duration":
                in_bar = in_bar[~in_bar["censored"]]
            title = f"Frames of {len(in_bar)} {bar['vote']} {agreeing(len(in_bar), 'event[s]')}"
            show_images(self._visit, rows[in_events(rows["clock"], in_bar)], title, chosen_by=in_view(rows))

        figures = [when_picked(made, open_bar) for made in event_histograms(scaled, self._scale.time_unit)]
        caption = f"An event that the edge of the data cuts has no duration. {self._basis}"
        return [figure_card(self._visit, "Durations and gaps", figures, caption)]

    def rotation(self) -> list[Part]:
        """Return the rates of this series beside those of every movie, or why there are none."""
        visit = self._visit
        try:
            own = self._scale.times(rotation_of(self._rows, self._state), rates=ROTATION_RATES)
            every = rotation_table(visit.project, rule=self._state, source=self._state.source).table
        except UserError as error:
            return [empty(visit, str(error))]
        caution = rotation_note(self._rows, self._state)
        if every[["omega", "spin"]].dropna().empty and own["omega"].isna().all():
            return [empty(visit, caution)]
        shown = (
            own[list(RATE_COLUMNS)]
            .assign(period=own["period"].map(PERIOD_NAMES))
            .rename(columns=self._titles(RATE_COLUMNS))
        )
        meaning = "Ω_QU is the mean rate at which the net polarization circles in the Q-U plane; negative is clockwise."
        table = table_card(
            visit,
            "Q-U rotation",
            own,
            f"{meaning} {caution} {self._basis}",
            shown=shown,
            definitions=self._definitions(RATE_COLUMNS),
        )
        return [row(table, self._rotation_against_spin(every))]

    def _rotation_against_spin(self, every: pd.DataFrame) -> Part:
        def open_series(picked: pd.DataFrame) -> None:
            self._visit.go({"page": "movie"} | self._state.on_series(picked["series"].iloc[0]).as_query())

        caption = ["Every movie of the library. Errors are the spread over three overlapping halves."]
        synthetic_spins = every.loc[every["synthetic"], "spin"].unique()
        if len(synthetic_spins):
            caption.append(f"Synthetic: a = {', '.join(f'{spin:g}' for spin in synthetic_spins)}.")
        caption.append(provenance(self._visit.project))
        made = when_picked(rotation_figure(every, self._scale.time_unit), open_series)
        return figure_card(self._visit, "Ω_QU against spin", made, " ".join(caption), data=every)

    def _titles(self, columns: dict[str, Column]) -> dict[str, str]:
        return {name: column.title.format(t=self._scale.time_unit) for name, column in columns.items()}

    def _definitions(self, columns: dict[str, Column]) -> dict[str, str]:
        titles = self._titles(columns)
        return {titles[name]: column.definition for name, column in columns.items() if column.definition}

    def _no_events(self) -> Part:
        rows = self._rows
        reason = events_note(rows, self._state) or "There are no events. A shorter “Shortest event” may find some."
        needs_a_run = self._state.by_networks and rows["consensus"].isna().all() and not why_unscored(rows)
        return empty(self._visit, reason, Remedy("Train or score", "train") if needs_a_run else None)


ROTATION = "Q-U rotation"
TABS = {
    "Events": Statistics.events,
    "Durations and gaps": Statistics.histograms,
    ROTATION: Statistics.rotation,
}
