"""The root of a tab's Bokeh models."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bokeh.core.has_props import Local
from bokeh.model import Model
from bokeh.model.util import visit_immediate_value_references
from bokeh.models import Pane

ABSENT = "absent"  # the CSS class of a pane that is not shown


class _Contents(NamedTuple):
    """What a pane refers to. To Bokeh, plots and widgets are panes too."""

    models: set[Model]  # itself, and all that can be reached without passing through another pane
    panes: set[Pane]  # those others


class RootPane(Pane, Local):
    """A pane that remembers which models lie within each pane below it.

    Bokeh lists a document's models anew whenever any part is replaced, at 50 μs a model. Without this memory, every
    plot on the page, and every page and tab that is kept, would slow each change.
    """

    # To the browser, this is a plain Pane.
    __view_model__ = "Pane"
    __view_module__ = "bokeh"
    __qualified_model__ = "Pane"

    def __init__(self, **properties: object) -> None:
        super().__init__(**properties)
        self._contents: dict[Pane, _Contents] = {}
        self._knows_the_change = False

    @contextmanager
    def changing(self, pane: Pane) -> Iterator[None]:
        """Promise that only this one pane is changed within the block."""
        self._contents.pop(pane, None)
        self._knows_the_change = True
        try:
            yield
        finally:
            self._knows_the_change = False

    def references(self) -> set[Model]:
        """Returns this model, and every model that it refers to at any depth.

        After a change that was not announced, all that is shown is looked at again.
        """
        found: dict[Pane, _Contents] = {}
        waiting: list[tuple[Pane, bool]] = [(self, self._knows_the_change)]
        while waiting:
            pane, is_unchanged = waiting.pop()
            if pane in found:
                continue
            is_unchanged = is_unchanged or ABSENT in pane.css_classes
            remembered = self._contents.get(pane) if is_unchanged else None
            found[pane] = remembered or _contents_of(pane)
            waiting += [(inner, is_unchanged) for inner in found[pane].panes]
        self._contents = found
        return set().union(*(contents.models for contents in found.values()))


def _contents_of(pane: Pane) -> _Contents:
    contents = _Contents({pane}, set())
    waiting: list[Model] = []
    visit_immediate_value_references(pane, waiting.append)
    while waiting:
        model = waiting.pop()
        if isinstance(model, Pane):
            contents.panes.add(model)
        elif model not in contents.models:
            contents.models.add(model)
            visit_immediate_value_references(model, waiting.append)
    return contents
