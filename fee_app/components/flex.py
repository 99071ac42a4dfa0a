"""A container that the browser's CSS lays out.

Panel's own rows and columns measure and repaint every plot on the page whenever any part of it changes. In one of
these, each plot and widget is laid out by itself, and plain text needs no widget at all.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import param
from bokeh.models import InlineStyleSheet, Pane
from panel.reactive import Reactive
from panel.viewable import Viewable

from fee_app.components.markup import Markup

STYLE = files(__package__).joinpath("flex.css").read_text(encoding="utf-8")


class Flex(Reactive):
    """`css_classes` choose among the layouts of flex.css. An empty one takes no room."""

    objects = param.List(doc="Markup, Bokeh figures, and Panel's objects, such as widgets and other containers.")

    def markup(self) -> Iterator[Markup]:
        """At any depth."""
        for part in self.objects:
            yield from part.markup() if isinstance(part, Flex) else [part] * isinstance(part, Markup)

    def select(self, selector: Any = None) -> list[Viewable]:
        return super().select(selector) + [found for part in _panels(self.objects) for found in part.select(selector)]

    def _get_model(self, doc: Any, root: Any = None, parent: Any = None, comm: Any = None) -> Pane:
        model = Pane(stylesheets=list(root.stylesheets) if root else [InlineStyleSheet(css=STYLE)])
        self._models[(root or model).ref["id"]] = model, parent
        self._update_model({}, {}, root or model, model, doc, comm)
        return model

    def _update_properties(self, *events: Any, doc: Any) -> dict[str, Any]:
        return {event.name: event.new for event in events}

    def _update_model(self, events: Any, msg: Any, root: Any, model: Pane, doc: Any, comm: Any) -> None:
        def model_of(part: Any) -> Any:
            if not isinstance(part, Viewable):
                return part.model if isinstance(part, Markup) else part
            made = part._models.get(root.ref["id"])
            return made[0] if made else part._get_model(doc, root, model, comm)

        for old in _panels(events["objects"].old if "objects" in events else []):
            if old not in self.objects:
                old._cleanup(root)
        elements = [found for found in map(model_of, self.objects) if found is not None]
        classes = self.css_classes if self.visible and elements else ["absent"]
        model.update(elements=elements, css_classes=classes, styles=self.styles)

    def _cleanup(self, root: Any = None) -> None:
        super()._cleanup(root)
        for part in _panels(self.objects):
            part._cleanup(root)


def _panels(parts: list[Any]) -> list[Viewable]:
    return [part for part in parts if isinstance(part, Viewable)]
