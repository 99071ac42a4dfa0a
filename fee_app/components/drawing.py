"""Figures that the browser has drawn, and that can take the data of later figures of the same build.

Pages make their figures anew for each result, so that a figure has one definition. Sending such a figure and building
its view costs several times as much as making it. So where only its data, limits and words differ from the one on
screen, only those are sent.
"""

from collections.abc import Sequence
from dataclasses import is_dataclass
from functools import partial
from math import isnan
from typing import NamedTuple

from bokeh import models
from bokeh.events import RangesUpdate
from bokeh.model import Model
from bokeh.models.text import BaseText

from fee_app.components.root_pane import changing

# The properties whose changes BokehJS follows, beside all of a glyph's. Any other difference needs a new figure.
CHANGEABLE: dict[type[Model], set[str]] = {
    models.Axis: {"axis_label", "major_label_overrides"},
    models.ContinuousColorMapper: {"low", "high"},
    models.FixedTicker: {"ticks"},
    models.LegendItem: {"label", "visible"},
    models.Plot: {"height"},
    models.Range1d: {"start", "end", "reset_start", "reset_end"},
    models.Title: {"text"},
}
# The tag of a selection whose figure shows the data of a later one. Its own callbacks must then do nothing.
STANDS_IN = "stands in"


class _Place(NamedTuple):
    """A reference to a model, as its place among the models of a drawing."""

    place: int


class Drawing:
    """Some figures, which may share ranges and sources. Make it before they are put on a page."""

    def __init__(self, figures: Sequence[models.Plot]) -> None:
        self.figures = list(figures)
        self._models: list[Model] = []
        self._places: dict[Model, _Place] = {}
        self._properties: list[dict[str, object]] = []  # of each model, as they were last given
        self._described(self.figures)
        while len(self._properties) < len(self._models):
            self._properties.append(self._properties_of(self._models[len(self._properties)]))
        self._latest = self._models  # those of the figures whose data are on screen
        self._can_change = not any(figure.subscribed_events for figure in figures)

    def watch(self) -> None:
        """Note from now on whether a person zooms, since that zoom would hide the data of a later figure."""
        for figure in self.figures:
            figure.on_event(RangesUpdate, self._zoomed)

    def can_show(self, later: "Drawing") -> bool:
        """Return whether another drawing differs only in what can be changed on screen."""
        if not (self._can_change and later._can_change):
            return False
        if list(map(type, self._models)) != list(map(type, later._models)):
            return False
        return all(map(_can_become, self._models, self._properties, later._properties))

    def show(self, later: "Drawing") -> None:
        """Show the data of another drawing. Its figures then follow the limits and selections on screen."""
        if self._latest is self._models:
            self._pass_on_changes()
        self._latest = later._models
        for place, (shown, given) in enumerate(zip(self._models, later._models, strict=True)):
            changed = _differing(self._properties[place], later._properties[place])
            if changed:
                with changing(self.figures):
                    shown.update(**{name: getattr(given, name) for name in changed})
            if isinstance(shown, models.ColumnDataSource):
                shown.data = dict(given.data)
            elif isinstance(shown, models.Range1d) and changed and given.reset_start is None:
                shown.update(reset_start=given.start, reset_end=given.end)  # Else a reset would bring the first back.
            elif isinstance(shown, models.DataRange1d):
                given.update(start=shown.start, end=shown.end)
        self._properties = later._properties

    def _zoomed(self, event: RangesUpdate) -> None:
        self._can_change = False

    def _pass_on_changes(self) -> None:
        for place, model in enumerate(self._models):
            if isinstance(model, models.Range1d | models.DataRange1d):
                model.on_change("start", partial(self._pass_on_limit, place))
                model.on_change("end", partial(self._pass_on_limit, place))
            elif isinstance(model, models.Selection):
                model.tags = [STANDS_IN]
                model.on_change("indices", partial(self._pass_on_selection, place))

    def _pass_on_limit(self, place: int, attr: str, old: float, new: float) -> None:
        setattr(self._latest[place], attr, new)

    def _pass_on_selection(self, place: int, attr: str, old: list[int], new: list[int]) -> None:
        selection = self._latest[place]
        selection.indices = new
        self._models[place].indices = selection.indices  # Its callback may have cleared it.

    def _properties_of(self, model: Model) -> dict[str, object]:
        """Return the properties that a model was given, or has made for itself. Of data, it gives the names."""
        # Bokeh's `properties_with_values` looks at every property, and takes as long as sending the model would.
        values = model._unstable_default_values | model._property_values
        if isinstance(model, models.ColumnDataSource):
            values["data"] = list(model.data)
        return {name: self._described(values[name]) for name in sorted(values)}

    def _described(self, value: object) -> object:
        """Return a copy of a value with a `_Place` for each model in it. A label counts as its text."""
        if isinstance(value, BaseText):
            return type(value), value.text
        if isinstance(value, Model):
            if value not in self._places:
                self._places[value] = _Place(len(self._models))
                self._models.append(value)
            return self._places[value]
        if isinstance(value, list | tuple):
            return [self._described(entry) for entry in value]
        if isinstance(value, dict):
            return {key: self._described(entry) for key, entry in value.items()}
        if isinstance(value, set):
            return set(value)
        if is_dataclass(value):
            return self._described(vars(value))
        return "NaN" if isinstance(value, float) and isnan(value) else value


def _differing(before: dict[str, object], after: dict[str, object]) -> set[str]:
    return {name for name in before | after if before.get(name, ...) != after.get(name, ...)}


def _can_become(model: Model, before: dict[str, object], after: dict[str, object]) -> bool:
    changed = _differing(before, after)
    if any(_holds_models(before.get(name)) or _holds_models(after.get(name)) for name in changed):
        return False
    changeable = {name for kind, names in CHANGEABLE.items() if isinstance(model, kind) for name in names}
    return isinstance(model, models.Glyph) or changed <= changeable


def _holds_models(described: object) -> bool:
    if isinstance(described, dict):
        return any(map(_holds_models, described.values()))
    if isinstance(described, list):
        return any(map(_holds_models, described))
    return isinstance(described, _Place)
