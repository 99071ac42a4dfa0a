"""The frame that pages share: settings at the side, and beside them the answer, the main figure and tabs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from bokeh.document import Document
from bokeh.model import Model
from bokeh.models import CustomJS, UIElement
from panel.widgets import RadioButtonGroup, Widget

from fee_app.components.base import Batched
from fee_app.components.deck import Deck
from fee_app.components.flex import Flex, Part
from fee_app.ui.layout import WIDE, column
from fee_app.ui.live import LiveColumn
from fee_app.ui.visit import Visit

Figure = TypeVar("Figure", bound=UIElement)

MESSAGE = ""  # the slot that no tab has

TAB_STYLE = """
:host { width: 100%; border-bottom: 1px solid var(--line); scroll-margin-top: 150px; }
:host .bk-btn-group { flex-wrap: wrap; }
:host .bk-btn-group > .bk-btn.bk-btn.bk-btn {
  flex: none; padding: 7px clamp(8px, 2vw - 12px, 14px);
  border: 0; border-bottom: 2px solid transparent; border-radius: 0;
  color: var(--faint) !important; background: none !important; box-shadow: none !important;
}
:host .bk-btn-group > .bk-btn.bk-btn.bk-btn:is(.bk-active, :hover) { color: var(--text) !important; }
:host .bk-btn-group > .bk-btn.bk-btn.bk-btn.bk-active { border-color: var(--accent); }
"""
SCROLL_TO_TABS = """
const bar = Bokeh.index.find_one(cb_obj)?.el
if (bar?.getBoundingClientRect().top > innerHeight / 2) bar.scrollIntoView({ behavior: "instant", block: "start" })
"""


def frame(side: Flex | None, *parts: Part) -> Flex:
    """Returns a page, with `settings.settings` at its side. The parts are its answer, its main figure and its tabs."""
    sides = [] if side is None else [side]
    return column(*sides, column(*parts), kind="frame-page")


def fill_window(figure: Figure, *, reserved: int = 340, least: int = 300) -> Figure:
    """Make a Bokeh figure as tall as the window less `reserved` pixels, which by default leave the tabs in view."""
    height = f"clamp({least}px, 100vh - {reserved}px, 1100px)"
    figure.stylesheets = [*figure.stylesheets, f":host {{ height: {height} !important; }}"]
    return figure


class _TabBar(RadioButtonGroup, Batched):
    """It scrolls up when another tab is chosen, since the tab's content would otherwise change out of sight."""

    def _get_model(
        self, doc: Document, root: Model | None = None, parent: Model | None = None, comm: object = None
    ) -> Model:
        model = super()._get_model(doc, root, parent, comm)
        model.js_on_change("active", CustomJS(code=SCROLL_TO_TABS, module=False))
        return model


class _BuiltTab(NamedTuple):
    title: str
    inputs: object  # what it was built from
    parts: Sequence[Part] | None  # None if its slot holds them already


class _TabColumn(LiveColumn):
    """A message takes a slot of its own in the deck, so that the other tabs stay built."""

    def __init__(self, visit: Visit, titles: Iterable[str], *, quiet: bool) -> None:
        super().__init__(visit, remedy=None, quiet=quiet)
        self.deck = Deck([*titles, MESSAGE])
        self.put(self.objects)
        self.objects = [self.deck]

    def put(self, parts: Sequence[Part]) -> None:
        self.deck.fill(MESSAGE, parts)
        self.deck.show(MESSAGE)


class Tabs(Flex):
    """Tabs that are built when they are first opened, and kept until their inputs change. The address holds the title.

    Each of `builders` runs in a thread and returns its tab's parts, as for `live_column`. Its inputs are the `widgets`
    and `version()`; call `refresh()` when anything else that any tab shows has changed.
    """

    bar: RadioButtonGroup

    def __init__(
        self,
        visit: Visit,
        builders: Mapping[str, Callable[[], Sequence[Part]]],
        *widgets: Widget,
        version: Callable[[], object] | None = None,
        name: str = "tab",
        quiet: bool = False,
    ) -> None:
        super().__init__(css_classes=["frame-tabs"])
        self._builders = builders
        self._version = version
        self._changes = 0
        self._built_from: dict[str, object] = {}
        bar = _TabBar(options=list(builders), stylesheets=[TAB_STYLE], css_classes=["fee-tabs"], **WIDE)
        self.bar = visit.keep(name, bar)
        self._content = _TabColumn(visit, builders, quiet=quiet)
        self._content.follow(self._build, self._show, [bar], version)
        for widget in widgets:
            widget.param.watch(lambda _: self.refresh(), "value")
        self.objects = [self.bar, self._content]

    def refresh(self) -> None:
        """Build the open tab again now, and each other one when it is next opened."""
        self._changes += 1
        self._content.refresh()

    def _build(self) -> _BuiltTab:
        title = self.bar.value
        inputs = (self._changes, self._version() if self._version else None)
        if self._built_from.get(title) == inputs:
            return _BuiltTab(title, inputs, None)
        return _BuiltTab(title, inputs, self._builders[title]())

    def _show(self, built: _BuiltTab) -> None:
        self._content.deck.show(built.title)
        self._content.deck.fill(MESSAGE, [])
        if built.parts is not None:
            self._content.deck.renew(built.title, built.parts)
            self._built_from[built.title] = built.inputs
