"""Parts of a page that keep themselves up to date. Each shows its present result, or else why there is none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from panel.widgets import Widget

from fee_app.components.flex import Flex, Part
from fee_app.components.renewing import Renewable
from fee_app.ui.fields import button
from fee_app.ui.layout import box, note
from fee_app.ui.visit import Visit

Result = TypeVar("Result")


class Remedy(NamedTuple):
    """A button that leads from an empty page to the one where the user can mend that."""

    text: str
    page: str


class LiveColumn(Renewable):
    """A column that shows the results of a computation, or what went wrong. It fades while a new one is awaited."""

    css_classes: list[str]

    def __init__(self, visit: Visit, *, remedy: tuple[str, str] | None, quiet: bool) -> None:
        super().__init__(objects=[] if quiet else [note("Working…", "empty")])
        self._visit = visit
        self._remedy = remedy
        self._quiet = quiet

    def follow(
        self,
        compute: Callable[[], Result],
        show: Callable[[Result], None],
        widgets: Sequence[Widget],
        version: Callable[[], object] | None,
    ) -> None:
        """Show the results of `compute`, as `Visit.follow` does."""

        def succeed(result: Result) -> None:
            show(result)
            self.css_classes = []

        self._force = self._visit.follow(compute, succeed, *widgets, version=version, fail=self._fail, begin=self._fade)

    def refresh(self) -> None:
        """Compute the content again."""
        self._force()

    def put(self, parts: Sequence[Part]) -> None:
        self.objects = list(parts)

    def _fail(self, message: str) -> None:
        self.put([] if self._quiet else [empty(self._visit, message, self._remedy)])
        self.css_classes = []

    def _fade(self) -> None:
        self.css_classes = ["fee-stale"]


def empty(visit: Visit, message: str, remedy: tuple[str, str] | None = None) -> Flex:
    """Returns a card that says why there is nothing to show, with the button of a `Remedy`."""
    if remedy is None:
        return box(note(message, "empty"), kind="centred")
    text, page = remedy
    return box(note(message, "empty"), button(text, lambda: visit.go({"page": page}), primary=True), kind="centred")


def live_column(
    visit: Visit,
    build: Callable[[], Sequence[Part]],
    *widgets: Widget,
    version: Callable[[], object] | None = None,
    remedy: tuple[str, str] | None = None,
    quiet: bool = False,
) -> LiveColumn:
    """Returns a column that `build` fills, in a thread, whenever a widget or `version()` changes.

    It must make its figures anew each time, and not change them later, since those on screen may take their data.
    An error takes the place of the content. A `quiet` column is then empty, and leaves the message to one above it.
    """
    holder = LiveColumn(visit, remedy=remedy, quiet=quiet)
    holder.follow(build, holder.renew, widgets, version)
    return holder


def updated_column(
    visit: Visit,
    compute: Callable[[], Result],
    update: Callable[[Result], Sequence[Part]],
    *widgets: Widget,
    version: Callable[[], object] | None = None,
    remedy: tuple[str, str] | None = None,
    quiet: bool = False,
) -> LiveColumn:
    """Returns a `live_column` for plots that are built once and then updated.

    `compute` runs in a thread. `update` may touch the page: it puts the result into the plots, and returns the parts
    to show. Parts that it returned before stay as they are drawn.
    """
    holder = LiveColumn(visit, remedy=remedy, quiet=quiet)
    holder.follow(compute, lambda result: holder.put(update(result)), widgets, version)
    return holder
