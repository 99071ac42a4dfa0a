"""A container that the browser's CSS lays out.

Panel's own rows and columns measure and repaint every plot on the page whenever any part of it changes. In one of
these, each plot and widget is laid out by itself, and plain text needs no widget at all. It overrides private methods
of Panel, so pyproject.toml holds Panel to one minor version.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from importlib.resources import files
from typing import Self, TypeAlias

import param
from bokeh.document import Document
from bokeh.model import Model
from bokeh.models import InlineStyleSheet, Pane
from panel.reactive import Reactive
from panel.viewable import Viewable
from param.parameterized import Event

from fee_app.components.markup import Markup
from fee_app.components.root_pane import ABSENT, RootPane
from fee_app.components.table import Table

# What a page is built of: our HTML, Bokeh's figures, and Panel's objects, such as widgets and containers.
Part: TypeAlias = Markup | Model | Viewable

STYLE = "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("flex.css", "frame.css"))


class Flex(Reactive):
    """A container whose `css_classes` choose among the layouts of flex.css. An empty one takes no room."""

    objects = param.List(doc="The parts, in order.")

    @property
    def is_drawn(self) -> bool:
        return bool(self._models)

    def take_over(self, old: Self) -> None:
        """Show this container in the pane that the browser has for another, which is about to be removed."""
        self._models.update(old._models)
        old._models.clear()
        self.param.trigger("objects")

    def tables(self) -> Iterator[Table]:
        """Yield the tables at any depth."""
        for part in self.objects:
            if isinstance(part, Flex):
                yield from part.tables()
            elif isinstance(part, Table):
                yield part

    def select(self, selector: type | Callable[[Viewable], bool] | None = None) -> list[Viewable]:
        found = super().select(selector)
        for part in _viewables(self.objects):
            found += part.select(selector)
        return found

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: object = None
    ) -> Pane:
        model: Pane
        if root is None:
            model = RootPane(stylesheets=[InlineStyleSheet(css=STYLE)])
            root = model
        else:
            model = Pane(stylesheets=list(root.stylesheets))
        self._models[root.ref["id"]] = model, parent
        self._update_model({}, {}, root, model, doc, comm)
        return model

    def _update_properties(self, *events: Event, doc: Document) -> dict[str, object]:
        return {event.name: event.new for event in events}

    def _update_model(
        self, events: dict[str, Event], msg: dict[str, object], root: Model, model: Pane, doc: Document, comm: object
    ) -> None:
        def model_of(part: Part) -> Model | None:
            if isinstance(part, Markup):
                return part.model
            if not isinstance(part, Viewable):
                return part
            if root.ref["id"] not in part._models:
                return part._get_model(doc, root, model, comm)
            existing, _parent = part._models[root.ref["id"]]
            return existing

        if "objects" in events:
            for old in _viewables(events["objects"].old):
                if old not in self.objects:
                    old._cleanup(root)
        elements = [found for found in map(model_of, self.objects) if found is not None]
        classes = self.css_classes if self.visible and elements else [ABSENT]
        with root.changing(model) if isinstance(root, RootPane) else nullcontext():
            model.update(elements=elements, css_classes=classes, styles=self.styles)

    def _cleanup(self, root: Model | None = None) -> None:
        super()._cleanup(root)
        for part in _viewables(self.objects):
            part._cleanup(root)


def _viewables(parts: list[Part]) -> list[Viewable]:
    return [part for part in parts if isinstance(part, Viewable)]
