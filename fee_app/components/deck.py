"""A container that shows one of several parts, and keeps the others built."""

from collections.abc import Iterable, Iterator, Sequence

from bokeh.document import Document
from bokeh.model import Model
from bokeh.models import CustomJS, Pane

from fee_app.components.flex import Flex, Part
from fee_app.components.renewing import Renewable
from fee_app.components.table import Table

# A part that is put away leaves the browser's document, so that nothing can find it, focus it or read it aloud.
PUT_AWAY_OR_BACK = """
const view = Bokeh.index.find_one(cb_obj)
if (cb_obj.css_classes.includes("absent")) view?.el.remove()
else if (view && !view.el.parentNode) view.parent.shadow_el.append(view.el)
"""


class _Slot(Renewable):
    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: object = None
    ) -> Pane:
        model = super()._get_model(doc, root, parent, comm)
        model.js_on_change("css_classes", CustomJS(code=PUT_AWAY_OR_BACK, module=False))
        return model


class Deck(Flex):
    """It has a slot for each name. Showing a slot again costs a fraction of building its plots and widgets."""

    def __init__(self, names: Iterable[str]) -> None:
        self._slots = {name: _Slot(visible=False) for name in names}
        super().__init__(objects=list(self._slots.values()))

    def fill(self, name: str, parts: Sequence[Part]) -> None:
        self._slots[name].objects = list(parts)

    def renew(self, name: str, parts: Sequence[Part]) -> None:
        """Fill a slot as `Renewable.renew` does."""
        self._slots[name].renew(parts)

    def show(self, name: str | None) -> None:
        """Show one slot, or with None no slot."""
        for other, slot in self._slots.items():
            slot.visible = other == name

    def tables(self) -> Iterator[Table]:
        """Yield the tables of the slot that is shown."""
        for slot in self._slots.values():
            if slot.visible:
                yield from slot.tables()
