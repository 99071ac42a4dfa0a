"""The Movie page's fields, each of which edits one setting of its state."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
from param.parameterized import Event
from pydantic import ValidationError

from fee_app.components.flex import Flex, Part
from fee_app.pages.movie.state import MovieState
from fee_app.plots.timeline_data import USUAL
from fee_app.ui.fields import number, select
from fee_app.ui.layout import note
from fee_app.ui.settings import fold, group, helped, settings
from fee_app.ui.visit import Visit
from pipelines.movies.series import all_series, companions
from pipelines.movies.settings import DEFINITIONS, PER_FRAME
from pipelines.project.folder import Project
from pipelines.quantities import OBSERVABLES
from pipelines.units import SOURCES

VOTES = {"Consensus (5 of 5)": "consensus", "Majority (3 of 5)": "majority"}
BANDS = VOTES | {"Cleaned events": "events"}
EVENTS_BY = VOTES | {title: name for name, title in DEFINITIONS.items() if name not in VOTES.values()}
SHOWN_AS = {"The simulation's own": ""} | {source.name: key for key, source in SOURCES.items()}
QUANTITIES = {f"{symbol}: {description}": name for name, (symbol, _, description) in PER_FRAME.items()}
NONE = {"None": ""}
OTHER_SYMBOLS = [
    "P(FEE): each of the five networks' probability of a flux eruption event. The ticks above it are FEE labels, and "
    "those below are non-FEE.",
    "Orange bands are FEE, and grey ones have no verdict. A green line marks a sharp drop in φ.",
    "t_g: GM/c³, the time that light takes to cross a gravitational radius",
]


class Menus(NamedTuple):
    """The names of the series that can be chosen, by the words that their menu shows."""

    series: dict[str, str]
    overlay: dict[str, str]


def menus_for(project: Project, series: str | None) -> Menus:
    listed = all_series(project)
    names = {_menu_name(summary): str(name) for name, summary in listed.iterrows()}
    if series not in listed.index:
        names = {f"{series} (not in the library)" if series else "None": series or ""} | names
    return Menus(names, NONE | companions(project, series))


def _menu_name(summary: pd.Series) -> str:
    name = f"{summary.name} ({summary['frames']:,} frames)"
    return f"Synthetic: {name}" if summary["synthetic"] else name


class Controls:
    """`edit(name, value)` is called when a person changes a field. If it refuses the value, the field goes back."""

    def __init__(self, visit: Visit, state: MovieState, edit: Callable[[str, object], None]) -> None:
        self._visit = visit
        self._edit = edit
        self._showing = False
        menus = menus_for(visit.project, state.series)
        self._fields = {
            "series": select("Series", menus.series, value=state.series or ""),
            "overlay": select("Overlay", menus.overlay, value=state.overlay or "", disabled=menus.overlay == NONE),
            "row": select("Add a row", NONE | QUANTITIES, value=state.row or ""),
            "bands": select("Bands", BANDS, value=state.bands),
            "vote": select("Events by", EVENTS_BY, value=state.vote),
            "drop": number("Least drop in φ (%)", float(state.drop), step=1),
            "source": select("Times and angles", SHOWN_AS, value=state.source or ""),
            "smoothing": number("Smoothing (GM/c³)", float(state.smoothing), step=2),
            "merge": number("Merge gaps under (GM/c³)", float(state.merge), step=2),
            "shortest": number("Shortest event (GM/c³)", float(state.shortest), step=2),
            "speed_limit": number("Speed limit (deg per GM/c³)", float(state.speed_limit), step=2),
        }
        visit.name_fields(**self._fields)
        for name, field in self._fields.items():
            field.param.watch(partial(self._changed, name), "value")

    def side(self, *actions: Part, above: Sequence[Part] = (), below: Sequence[Part] = ()) -> Flex:
        """Return the side of the page, with further groups above and below its own, and the actions at its foot."""
        fields = self._fields
        meanings = [note(f"{OBSERVABLES[name].symbol}: {OBSERVABLES[name].description}") for name in USUAL]
        return settings(
            *above,
            group(
                "Movie",
                fields["series"],
                helped(fields["overlay"], "Another series of this simulation."),
                fields["row"],
                fields["bands"],
                helped(fields["source"], "As they would be for M87* or Sgr A*."),
                fold("What the symbols mean", *meanings, *map(note, OTHER_SYMBOLS)),
            ),
            group(
                "Events",
                helped(fields["vote"], "The networks, people's labels, drops in φ, or cavities in the fluid."),
                helped(fields["smoothing"], "The votes are averaged over this time, and rounded."),
                fields["merge"],
                fields["shortest"],
                helped(fields["drop"], "A sharp drop of this size is proposed as an eruption."),
            ),
            group(
                "Tabs below",
                helped(fields["speed_limit"], "For the tab “Q-U rotation”. Faster turns count as zero."),
            ),
            *below,
            actions=actions,
        )

    def enable(self, **enabled: bool) -> None:
        """Say which of the named fields would do something at present."""
        for name, on in enabled.items():
            self._fields[name].disabled = not on

    def choose(self, name: str, value: object) -> None:
        """Set a field as a person would."""
        self._fields[name].value = value

    def show(self, state: MovieState, menus: Menus) -> None:
        """Put a state into the fields, and new choices into the menus of series. This is no edit."""
        self._showing = True
        try:
            self._fields["series"].param.update(options=menus.series, value=state.series or "")
            self._fields["overlay"].param.update(options=menus.overlay, value=state.overlay or "")
            for name, field in self._fields.items():
                value = getattr(state, name)
                field.value = "" if value is None else value
            self.enable(overlay=menus.overlay != NONE)
        finally:
            self._showing = False

    def _changed(self, name: str, event: Event) -> None:
        if self._showing:
            return
        try:
            self._edit(name, None if event.new == "" else event.new)
        except ValidationError as error:
            self._visit.complain(error)
            self._visit.later(lambda: event.old, lambda old: event.obj.param.update(value=old))
