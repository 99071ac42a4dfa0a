"""The Movie page's tabs that pool movies: what leads what, stacks at the onsets, and any result by any parameter."""

from collections.abc import Callable

import pandas as pd
from panel.widgets import Widget

from fee_app.components.flex import Part
from fee_app.pages.movie.by_parameter import MEASURES, Result, parameter_cards
from fee_app.pages.movie.state import MovieState
from fee_app.plots import lags as plots
from fee_app.plots.logistic import glossary
from fee_app.plots.style import QUANTITIES, symbol
from fee_app.ui.cards import figure_card, table_card
from fee_app.ui.facets import FacetFields
from fee_app.ui.fields import number, select
from fee_app.ui.layout import column, row
from fee_app.ui.live import empty
from fee_app.ui.picking import when_picked
from fee_app.ui.settings import group, helped
from fee_app.ui.visit import Visit
from pipelines.cnn.scores import provenance
from pipelines.errors import UserError
from pipelines.movies.events import events_note
from pipelines.movies.lags import EVENTS, LEADERS, MAX_LAG, TIMED, LagStudy, lag_study
from pipelines.movies.pools import Reading
from pipelines.movies.series import kept_rows
from pipelines.movies.settings import DEFINITIONS

LAGS = "What leads what"
ONSETS = "Around onsets"
BY_PARAMETER = "By parameter"
TABS = (LAGS, ONSETS, BY_PARAMETER)
QUANTITY_MENU = {f"{symbol(name)}: {QUANTITIES[name].description}": name for name in LEADERS if name != EVENTS}
POOLS = {"All like this one": "", "Only this one": "one"}
TIMING_KEY = (
    "The onset is when a quantity has made a quarter of its largest change from the level before the event, and the "
    "peak is when it has made all of it. Click a mark to go to its event."
)


class StudySettings:
    """The fields of these tabs. Each is kept in the address."""

    def __init__(self, visit: Visit) -> None:
        self.fields = FacetFields(visit)
        self.pool = visit.keep("pool", select("Movies", POOLS))
        self.of = visit.keep("of", select("Lags behind", {"The events": EVENTS} | QUANTITY_MENU))
        self.max_lag = visit.keep("max_lag", number("Largest lag (GM/c³)", MAX_LAG, start=10, end=5000, step=50))
        self.quantity = visit.keep("stack", select("Quantity around onsets", QUANTITY_MENU, value="fwhm"))
        self.measure = visit.keep("measure", select("Result", MEASURES))
        self.pane = column()
        self._offered = ""

    @property
    def widgets(self) -> list[Widget]:
        return [self.pool, self.of, self.max_lag, self.quantity, self.measure, *self.fields.widgets]

    @property
    def largest_lag(self) -> float:
        return self.max_lag.value or MAX_LAG

    def offer(self, tab: str) -> None:
        """Put the fields of the open tab into `pane`, or none if it is not one of these."""
        if tab == self._offered:
            return
        self._offered = tab
        pool = helped(self.pool, "Movies are alike if they share a camera, and all that is kept apart.")
        own = {
            LAGS: [self.of, self.max_lag, pool],
            ONSETS: [self.quantity, pool],
            BY_PARAMETER: [self.measure, self.fields.across, self.fields.panels, self.quantity],
        }
        self.pane.objects = [group(tab, *own[tab], *self.fields.grouping)] if tab in own else []


class Study:
    """The cards of these tabs. A click on an event of this series calls `seek` with its start."""

    def __init__(
        self, visit: Visit, state: MovieState, settings: StudySettings, seek: Callable[[float], object]
    ) -> None:
        self._visit = visit
        self._state = state
        self._settings = settings
        self._seek = seek
        self._reading = Reading(visit.project, None, state, state.source)
        self._run = provenance(visit.project) if state.by_networks else f"Events are by “{DEFINITIONS[state.vote]}”."

    def tab(self, title: str) -> list[Part]:
        """Return the cards of one of `TABS`, or why there are none."""
        try:
            return {LAGS: self._lags, ONSETS: self._onsets, BY_PARAMETER: self._by_parameter}[title]()
        except UserError as reason:
            return [empty(self._visit, str(reason))]

    def _lags(self) -> list[Part]:
        visit = self._visit
        study = self._study()
        basis = self._basis(study)
        figures: list[Part] = []
        if len(study.timings):
            timing = when_picked(plots.timing_figure(study), lambda picked: self._go_to(study, picked.iloc[0]))
            figures.append(figure_card(visit, "Onsets and peaks", timing, f"{TIMING_KEY} {basis}", data=study.timings))
        if len(study.correlations):
            caption = f"A peak on the right means that the quantity follows. {study.method} {basis}"
            made = plots.correlation_figure(study)
            figures.append(figure_card(visit, "Cross-correlations", made, caption, data=study.correlations))
        if not figures:
            return [self._no_events(study)]
        limits = "Brackets hold 95% intervals." if study.has_intervals else "Under ten events there is no interval."
        caption = f"A positive lag means that the quantity follows. {limits} {glossary(TIMED)} {basis}"
        shown = plots.lag_text(study)
        cards: list[Part] = [
            row(*figures),
            table_card(visit, "Lags", study.summary, caption, shown=shown, definitions=plots.DEFINITIONS),
        ]
        if len(study.timings):
            cards.append(self._each_event(study))
        return cards

    def _onsets(self) -> list[Part]:
        study = self._study()
        name = self._settings.quantity.value
        stack = study.stack(name)
        if stack["mean"].isna().all():
            return [self._no_events(study, name)]
        caption = f"{QUANTITIES[name].description}, less its level before each event. {self._basis(study)}"
        made = plots.stack_figure(study, name)
        return [figure_card(self._visit, f"{symbol(name)} around onsets", made, caption, data=stack)]

    def _by_parameter(self) -> list[Part]:
        settings = self._settings
        axes = settings.fields.axes()
        result = Result(settings.measure.value, settings.quantity.value, settings.of.value, settings.largest_lag)
        return parameter_cards(self._visit, self._state, axes, result, self._run)

    def _study(self) -> LagStudy:
        settings = self._settings
        series = kept_rows(self._visit.project, self._state.series)["series"].iloc[0]
        if settings.pool.value:
            pool = self._reading.pools(series=series)[0]
        else:
            pool = self._reading.pool_around(series, settings.fields.facets())
        return lag_study(self._reading, pool, of=settings.of.value, max_lag=settings.largest_lag)

    def _basis(self, study: LagStudy) -> str:
        return f"Movies: {study.pool.name}. {study.basis} {self._run}".strip()

    def _each_event(self, study: LagStudy) -> Part:
        events = study.timings.iloc[:: len(TIMED)]
        caption = (
            f"Each cell is the onset / the peak, in {study.scale.time_unit} from the start. A row goes to its event."
        )
        return table_card(
            self._visit,
            "Each event",
            study.timings,
            caption,
            shown=plots.timing_text(study),
            picked=lambda place, _: self._go_to(study, events.iloc[place]),
        )

    def _go_to(self, study: LagStudy, event: pd.Series) -> None:
        start = float(event["start"]) / study.scale.time
        if event["series"] == self._state.series:
            self._seek(start)
        else:
            there = self._state.on_series(event["series"]).changed(t=start)
            self._visit.go(self._visit.query | there.as_query() | {"page": "movie"})

    def _no_events(self, study: LagStudy, name: str = "") -> Part:
        reason = events_note(study.pool.movies[0].rows, self._state)
        if name and len(study.pool.events):
            reason = f"{symbol(name)} is not known before and after the start of any event."
        return empty(self._visit, reason or "These movies have no events. “Lags behind” can compare two quantities.")
