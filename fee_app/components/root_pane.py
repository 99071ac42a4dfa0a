"""The root of a tab's Bokeh models."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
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
        self._changing: set[Pane] | None = None

    @contextmanager
    def changing(self, *panes: Pane) -> Iterator[None]:
        """Promise that only these panes are changed within the block."""
        self._changing = set(panes)
        try:
            yield
        finally:
            self._changing = None

    def references(self) -> set[Model]:
        """Returns this model, and every model that it refers to at any depth.

        After a change that was not announced, all that is shown is looked at again.
        """
        found: dict[Pane, _Contents] = {}
        waiting: list[tuple[Pane, bool]] = [(self, self._changing is not None)]
        while waiting:
            pane, is_unchanged = waiting.pop()
            if pane in found:
                continue
            is_unchanged = is_unchanged or ABSENT in pane.css_classes
            is_announced = pane in (self._changing or ())
            remembered = self._contents.get(pane) if is_unchanged and not is_announced else None
            found[pane] = remembered or _contents_of(pane)
            waiting += [(inner, is_unchanged) for inner in found[pane].panes]
        self._contents = found
        return set().union(*(contents.models for contents in found.values()))


def changing(figures: Sequence[Pane]) -> AbstractContextManager[None]:
    """Promise the root of some figures, if they have one, that only they are changed within the block."""
    documents = {figure.document for figure in figures if figure.document}
    roots = [root for document in documents for root in document.roots if isinstance(root, RootPane)]
    return roots[0].changing(*figures) if roots else nullcontext()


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
    for model in contents.models:
        # Bokeh reads every model's name with each listing, and works a default out ten times as slowly.
        if model.document is None and model.name is None:
            model.name = ""
    return contents
