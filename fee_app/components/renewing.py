"""A container whose new parts take over what the browser has drawn of the old ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bokeh.models import Plot
from panel.viewable import Viewable

from fee_app.components.drawing import Drawing
from fee_app.components.flex import Flex, Part
from fee_app.components.markup import Markup


class _Succession(NamedTuple):
    """A new part, and the old one of its kind in whose place it stands."""

    old: Part
    new: Part
    siblings: list[Part]  # The new part is one of them.


class Renewable(Flex):
    """A container for parts that are built anew for each result, and whose figures nothing changes afterwards."""

    def __init__(self, **parameters: object) -> None:
        super().__init__(**parameters)
        self._drawing = Drawing([])

    def renew(self, parts: Sequence[Part]) -> None:
        """Show other parts. If their figures are built like the present ones, the browser gets only what differs."""
        parts = list(parts)
        later = Drawing([part for part in _within(parts) if isinstance(part, Plot) and part.document is None])
        successions = list(_successions(self.objects, parts, set(map(id, _within(parts)))))
        figures = [(old, new) for old, new, _ in successions if isinstance(new, Plot)]
        are_in_place = figures == list(zip(self._drawing.figures, later.figures, strict=False))
        if are_in_place and len(figures) == len(later.figures) and self._drawing.can_show(later):
            self._drawing.show(later)
            for succession in successions:
                _take_over(succession)
        else:
            self._drawing = later
            later.watch()
        self.objects = parts


def _within(parts: Sequence[Part]) -> Iterator[Part]:
    """Yield the parts, and those of any plain container among them."""
    for part in parts:
        yield part
        if type(part) is Flex:
            yield from _within(part.objects)


def _successions(old_parts: list[Part], new_parts: list[Part], staying: set[int]) -> Iterator[_Succession]:
    """Yield each new part that can take over from the old one in its place, a container after what it holds."""
    are_beside_plots = any(isinstance(part, Plot) for part in _within(new_parts))
    for old, new in zip(old_parts, new_parts, strict=False):
        if type(old) is not type(new) or not staying.isdisjoint(map(id, _within([old]))):
            continue
        if isinstance(old, Markup | Plot):
            yield _Succession(old, new, new_parts)
        elif type(old) is Flex and type(new) is Flex and not new.is_drawn and (are_beside_plots or _is_plain(new)):
            yield from _successions(old.objects, new.objects, staying)
            yield _Succession(old, new, new_parts)


def _is_plain(container: Flex) -> bool:
    """Widgets are always built anew. That is quickest if all in one container are, unless it makes plots be redrawn."""
    return not any(isinstance(part, Viewable) and not isinstance(part, Flex) for part in _within(container.objects))


def _take_over(succession: _Succession) -> None:
    old, new, siblings = succession
    if isinstance(new, Plot):
        siblings[siblings.index(new)] = old
    else:
        new.take_over(old)
