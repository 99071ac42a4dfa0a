"""The Movie page: the paper's Figure 5, alive. The player comes first, then its plots, then the open tab."""

import json
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from param.parameterized import Event

from fee_app.components.flex import Part
from fee_app.components.player import HELD, KeyPress, Player, movie_data, scale_data
from fee_app.pages.movie import statistics, study
from fee_app.pages.movie.candidates import DropReview
from fee_app.pages.movie.controls import Controls, menus_for
from fee_app.pages.movie.finding import MovieAnswer
from fee_app.pages.movie.light_curve import curve_page, file_group
from fee_app.pages.movie.ranges import RangeActions, last_range
from fee_app.pages.movie.state import MovieState
from fee_app.pages.movie.tabs import MovieTabs
from fee_app.pages.movie.timeline import Timeline
from fee_app.plots.fluid import fluid_data
from fee_app.ui.frame import Tabs, frame
from fee_app.ui.layout import WIDE, fixed, row
from fee_app.ui.live import Remedy, updated_column
from fee_app.ui.picking import guarded
from fee_app.ui.visit import Visit
from pipelines.library.catalog import catalog, catalog_version
from pipelines.library.series import series_rows
from pipelines.movies.clips import Clip, chosen_rows, load_clip
from pipelines.movies.eruption_tables import candidates, why_no_candidates
from pipelines.movies.series import all_series, companions, default_series, rows_version
from pipelines.movies.settings import EventRule, RotationRule

PLAYER_WIDTH = "max(240px, min(41%, (100vh - 200px) / 1.3))"  # With its controls, it fits below the answer.
WIDTH_WITH_LARGE_QU = "min(78% - 180px, 2 * (100vh - 260px))"
IN_PLOTS = {"series", "overlay", "bands", "row", "source", *EventRule.model_fields}
IN_TABS = {"series", "source", *RotationRule.model_fields}
ANSWER_KEYS = {"a": "fee", "r": "non-fee"}


class Plotted(NamedTuple):
    """What the plots show, with the plots themselves."""

    clip: Clip
    timeline: Timeline
    last_range: pd.DataFrame
    drops: pd.DataFrame  # in φ, with the visitor's answers


class MoviePage:
    def __init__(self, visit: Visit) -> None:
        self.visit = visit
        self.project = visit.project
        self.plotted: Plotted | None = None
        self.timeline: Timeline | None = None  # It stays while another series is loading.
        self.review = DropReview(visit, self._go_to_range)
        self.state = MovieState.from_query(visit.query)
        self.player = self._new_player()
        self.state = self._present_state()
        self.answer = MovieAnswer(visit)
        self.controls = Controls(visit, self.state, self._edit)
        self.study = study.StudySettings(visit)
        self.actions = RangeActions(visit, self._clear_range, lambda key: self.player.press(key), self._relabelled)
        self.screen = updated_column(
            visit, self._load_movie, self._play, version=lambda: catalog_version(self.project), quiet=True
        )
        self.plots = updated_column(
            visit,
            self._plot,
            self._show_plots,
            version=lambda: rows_version(self.project),
            remedy=Remedy("Add a folder", "library"),
        )
        self.plots.param.watch(self._check_plots, "objects")
        builders = MovieTabs(visit, self._present_state, self.study, self._go_to_event, self._go_to_drop).builders()
        self.tabs = Tabs(visit, builders, *self.study.widgets, version=lambda: rows_version(self.project), quiet=True)
        self.tabs.bar.param.watch(lambda _: self._enable_fields(), "value")
        visit.follow(lambda: all_series(self.project), self._relist, version=lambda: catalog_version(self.project))
        visit.on_link(MovieState.model_fields, self._read_link)
        self._set(self.state)
        self._forget_plots()

    def layout(self) -> Part:
        curve = file_group(self.visit)
        if catalog(self.project).empty:
            side = self.controls.side(self.actions.pane, above=[curve, self.study.pane])
        else:
            side = self.controls.side(self.actions.pane, above=[self.study.pane], below=[curve])
        return frame(side, self.answer.pane, row(self.screen, self.plots), self.tabs)

    def _set(self, state: MovieState) -> None:
        """Take a new state into the address, the range and the exports."""
        self.state = state
        self.visit.remember(**state.as_query())
        self.screen.styles = fixed(WIDTH_WITH_LARGE_QU if state.large_qu else PLAYER_WIDTH)
        if self.plotted is None:
            return
        clip, timeline, undoable, _ = self.plotted
        chosen = chosen_rows(clip.rows, state)["clock"]
        span = chosen.iloc[[0, -1]].tolist() if state.has_range and len(chosen) else []
        self.player.span = span
        timeline.shade(span)
        framed = replace(clip, settings=state)
        self.actions.show(framed, undoable, self.review.words(state))
        self.answer.show(framed)

    def _enable_fields(self) -> None:
        is_plotted = self.plotted is not None
        tab = self.tabs.bar.value
        self.controls.enable(
            **dict.fromkeys(IN_PLOTS - {"series", "overlay"}, is_plotted),
            speed_limit=tab in (statistics.ROTATION, study.BY_PARAMETER),
        )
        self.study.offer(tab)

    def _check_plots(self, event: Event) -> None:
        """Take back the answer and the range's buttons when a message has taken the place of the plots."""
        if self.timeline and self.timeline.pane not in event.new:
            self.timeline = None
            self._forget_plots()

    def _forget_plots(self) -> None:
        self.plotted = None
        self.answer.rest(self.state.series)
        self.actions.rest()
        self._enable_fields()

    def _edit(self, name: str, value: object) -> None:
        if name == "series":
            self._open(self.state.on_series(str(value)))
        else:
            self._set(self.state.changed(**{name: value}))
        if name == "vote" and not self.state.by_networks:
            self.controls.choose("bands", "events")  # No other bands would show the choice.
        if name in IN_PLOTS:
            self.plots.refresh()
        if name in IN_TABS:
            self.tabs.refresh()

    def _read_link(self) -> None:
        before = self.state.model_dump(include=IN_TABS)
        self._open(MovieState.from_query(self.visit.query))
        self.plots.refresh()
        if self.state.model_dump(include=IN_TABS) != before:
            self.tabs.refresh()

    def _open(self, state: MovieState) -> None:
        """Start a new player. The plots do nothing until they have been refreshed."""
        self.state = state
        self.player = self._new_player()
        self.state = self._present_state()
        self._forget_plots()
        if self.timeline:
            self.timeline.forget_zoom()
        self._set(self.state)
        self.controls.show(self.state, menus_for(self.project, self.state.series))
        self.screen.refresh()

    def _present_state(self) -> MovieState:
        """Return the state, with its series under the names that they have in the present catalog.

        Only a page without a series takes the default one. Indexing can rename a series, and the page then stays with
        the images that it is playing.
        """
        state = self.state
        series = state.series or default_series(self.project)
        if self.player.movie and series not in all_series(self.project).index:
            names = catalog(self.project)["series"].reindex(json.loads(self.player.movie)["items"]).dropna()
            series = names.iloc[0] if len(names) else series
        overlay = state.overlay if state.overlay in companions(self.project, series).values() else None
        return state.changed(series=series, overlay=overlay)

    def _relist(self, listed: pd.DataFrame) -> None:
        """Follow a new list of series. The state is read only now, since a person may have changed it meanwhile."""
        self.tabs.bar.visible = not listed.empty
        self.controls.enable(series=not listed.empty)
        self._set(self._present_state())
        self.controls.show(self.state, menus_for(self.project, self.state.series))

    def _new_player(self) -> Player:
        def moved(event: Event) -> None:
            if event.obj is self.player:
                self._set(self.state.changed(**{name: event.new[name] for name in HELD}))

        player = Player(guarded(self._pressed), held=self.state.model_dump(include=HELD), **WIDE)
        player.param.watch(moved, "held")
        return player

    def _load_movie(self) -> dict[str, object]:
        """Return the player's parameters that come from the catalog."""
        rows = series_rows(catalog(self.project), self._present_state().series)
        return {"movie": json.dumps(movie_data(rows)), "fluid": fluid_data(rows)}

    def _play(self, parameters: dict[str, object]) -> list[Part]:
        self.player.param.update(**parameters)
        return [self.player]

    def _plot(self) -> Plotted:
        clip = load_clip(self.project, self._present_state())
        built = self.timeline
        timeline = built if built and built.can_show(clip) else Timeline(clip, self._select, built)
        drops = candidates(self.project, clip.rows, clip.settings, self.visit.person.name)
        return Plotted(clip, timeline, last_range(self.visit, clip.rows), drops)

    def _show_plots(self, plotted: Plotted) -> list[Part]:
        self.plotted = plotted
        self.timeline = plotted.timeline
        clip = plotted.clip
        plotted.timeline.show(clip)
        self.review.take(plotted.drops, why_no_candidates(clip.rows, clip.settings))
        outlined = clip.rows.index[clip.rows["cavity_angle"].notna()]
        self.player.param.update(
            partners=clip.partners(clip.rows),
            events=clip.events["start"].tolist(),
            outlined=str(hash(tuple(outlined))) if len(outlined) else "",
            scale=scale_data(clip.scale),
        )
        self._set(self.state)
        self.review.move_on(self.state)
        self._enable_fields()
        return [plotted.timeline.pane]

    def _select(self, start: float, end: float) -> None:
        """Make the frames between two times the range, and go to the first of them."""
        if self.plotted is None:
            return
        clock = self.plotted.clip.rows["clock"]
        inside = clock[clock.between(start, end)]
        if inside.empty:
            self._clear_range()
            return
        self._go_to_range(self.state.changed(start=inside.iloc[0], end=inside.iloc[-1], candidate=None))

    def _go_to_range(self, state: MovieState) -> None:
        self._set(state)
        if state.start is not None:
            self.player.seek(state.start)

    def _clear_range(self) -> None:
        self._set(self.state.without_range())

    def _pressed(self, press: KeyPress) -> None:
        """Act on a key of the range. An answer counts only if the range was on screen, though perhaps untrimmed."""
        if self.plotted is None:
            return
        if press.key == "c":
            self.review.step(self.state, press.time, backwards=press.shift)
        elif press.key == "s":
            self._set(self.state.starting_at(press.time))
        elif press.key == "e":
            self._set(self.state.ending_at(press.time))
        elif press.key == "z":
            self.actions.undo()
        elif press.key in ANSWER_KEYS and press.saw(self.player.span):
            self.actions.label(ANSWER_KEYS[press.key])

    def _relabelled(self, labelled: bool) -> None:
        self.review.answered(self.state.candidate if labelled else None)
        self.plots.refresh()

    def _go_to_drop(self, start: float) -> None:
        self.review.open(self.state, start)
        self._go_to_event(start)

    def _go_to_event(self, time: float) -> None:
        self.player.seek(time, scroll=True)


def build(visit: Visit) -> Part:
    return curve_page(visit) if visit.query.get("curve") else MoviePage(visit).layout()
