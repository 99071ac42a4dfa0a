"""One browser tab: who is there, which page is open, and how that page keeps up with the project."""

import json
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

import panel as pn
from panel.io.state import set_curdoc
from pydantic import ValidationError

from fee_app.components.bridge import Bridge
from fee_app.components.flex import Flex
from fee_app.pages import PAGES
from fee_app.server.hub import Hub
from pipelines.errors import UserError, describe
from pipelines.jobs.launch import start
from pipelines.jobs.runs import Run
from pipelines.jobs.spec import JobSpec
from pipelines.labels.people import Person, identify
from pipelines.library.catalog import catalog

Result = TypeVar("Result")

POLL = 700  # milliseconds
HEAD_START = 0.5  # seconds that a watcher waits for the one before it, so that the top of a page comes first


@dataclass(eq=False)
class Watcher:
    """Computes off the event loop, one at a time, and shows only a result that is still wanted."""

    compute: Callable[[], Any]
    show: Callable[[Any], None]
    fail: Callable[[str], None]
    version: Callable[[], object] | None
    begin: Callable[[], None]
    seen: object = None
    busy: bool = False
    again: bool = False
    shown: threading.Event = field(default_factory=threading.Event)


def in_words(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        return describe(error)
    if not isinstance(error, UserError | OSError):
        logging.getLogger(__name__).error("A page failed.", exc_info=error)
        return f"This failed with {type(error).__name__}; the server's output has the details."
    return str(error)


def report(error: Exception) -> None:
    """Panel's handler for what a widget's callback raises."""
    message = in_words(error)
    if visit := getattr(pn.state.curdoc, "visit", None):
        visit.bridge.say(message, "error")


class Visit:
    def __init__(self, hub: Hub, person: Person, token: str, theme: str, document: Any) -> None:
        self.hub, self.project, self.person, self.token, self.theme = hub, hub.project, person, token, theme
        self.page, self.query = "", dict[str, str]()
        self.bridge = Bridge(self.go, self._pick)
        self.stage, self.overlay = Flex(), Flex()
        self.root = Flex(objects=[self.stage, self.overlay, self.bridge], css_classes=["tight"])
        self._document, self._watchers, self._loaded, self._polling = document, list[Watcher](), False, False
        document.visit = self
        pn.state.onload(self._start)

    def go(self, view: dict[str, str]) -> None:
        """Open `view["page"]` with the rest as its settings. A blind link has only the Label page."""
        usual = "label" if len(catalog(self.project)) or self.project.settings.sources else "library"
        self.page = "label" if self.person.blind else view["page"] if view.get("page") in PAGES else usual
        self.query = {name: value for name, value in view.items() if name not in ("page", "token", "theme")}
        self._watchers = []
        content = import_module(f"fee_app.pages.{self.page}").build(self)
        with pn.io.hold(self._document):
            self.overlay.objects, self.stage.objects = [], [content]
            self.remember()

    def remember(self, **settings: str) -> None:
        """Keep settings in the address, so that a reload or a shared link shows the same view."""
        self.query = {name: value for name, value in (self.query | settings).items() if value != ""}
        self.bridge.view = {"page": self.page} | self.query

    def keep(self, name: str, widget: Any) -> Any:
        """Tie a widget to the address."""
        default, options = widget.value, getattr(widget, "values", None)
        with suppress(KeyError, ValueError, TypeError):
            value = self.query[name] if isinstance(default, str) else json.loads(self.query[name])
            if options is None or all(part in options for part in (value if isinstance(value, list) else [value])):
                widget.value = value

        def changed(event: Any) -> None:
            text = event.new if isinstance(event.new, str) else json.dumps(event.new)
            self.remember(**{name: "" if event.new == default else text})

        widget.param.watch(changed, "value")
        return widget

    def follow(
        self,
        compute: Callable[[], Result],
        show: Callable[[Result], None],
        *widgets: Any,
        version: Callable[[], object] | None = None,
        fail: Callable[[str], None] | None = None,
        begin: Callable[[], None] = lambda: None,
    ) -> Callable[[], None]:
        """Show `compute()` now, when a widget changes and when `version()` does. Gives a function that forces it.

        `compute` and `version` run in threads, and must not touch what is on the page.
        """
        watcher = Watcher(compute, show, fail or (lambda message: self.say(message, "error")), version, begin)
        self._watchers.append(watcher)
        for widget in widgets:
            widget.param.watch(lambda _: self._refresh(watcher, asked=True), "value")
        self._refresh(watcher)
        return lambda: self._refresh(watcher, asked=True)

    def later(self, work: Callable[[], Result], done: Callable[[Result], object] | None = None) -> None:
        """Do slow work in a thread, then call `done` if this page is still open, or say what went wrong."""
        watchers = self._watchers

        def finish(future: Future) -> None:
            result = future.result()
            if done and watchers is self._watchers:
                done(result)

        self._then(work, finish)

    def as_owner(self, work: Callable[[], Result], done: Callable[[Result], object] | None = None) -> None:
        if not self.person.is_owner:
            raise UserError("Only the project's owner can do this.")
        self.later(work, done)

    def start(self, spec: JobSpec, started: Callable[[Run], object] = lambda _: None) -> None:
        def announce(run: Run) -> None:
            self.say(f"Run {run.id} is under way.")
            started(run)

        self.as_owner(lambda: start(self.project, spec), announce)

    def say(self, text: str, kind: str = "note") -> None:
        self.bridge.say(text, kind)

    def _pick(self, table: str, row: int, column: int) -> None:
        for part in list(self.root.markup()):
            if part.picked and table == str(id(part)):
                part.picked(row, column)

    def _start(self) -> None:
        self._loaded = True
        for watcher in self._watchers:
            self._refresh(watcher)
        self._document.add_periodic_callback(self._poll, POLL)

    def _refresh(self, watcher: Watcher, *, asked: bool = False) -> None:
        if not self._loaded or watcher not in self._watchers:
            return
        if asked:
            watcher.begin()
        if watcher.busy:
            watcher.again = True
            return

        before = [other.shown for other in self._watchers[: self._watchers.index(watcher)] if other.busy]

        def work() -> Any:
            if before:
                before[-1].wait(HEAD_START * len(before))
            watcher.seen = watcher.version and watcher.version()
            return watcher.compute()

        def finish(future: Future) -> None:
            watcher.busy = False
            self._document.add_next_tick_callback(watcher.shown.set)
            if watcher.again:
                self._refresh(watcher)
            elif watcher in self._watchers:
                watcher.fail(in_words(error)) if (error := future.exception()) else watcher.show(future.result())

        watcher.busy, watcher.again, watcher.shown = True, False, threading.Event()
        self._then(work, finish)

    def _poll(self) -> None:
        def changed() -> Sequence[Watcher] | None:
            if identify(self.project, self.token) is None:
                return None
            return [each for each in self._watchers if each.version and not each.busy and each.version() != each.seen]

        def finish(future: Future) -> None:
            self._polling = False
            if (stale := () if future.exception() else future.result()) is None:
                self._watchers, self.overlay.objects = [], []
                self.stage.objects, self.bridge._go = [pn.pane.Str("This link has been revoked.")], lambda _: None
            for watcher in stale or ():
                self._refresh(watcher)

        if not self._polling:
            self._polling = True
            self._then(changed, finish)

    def _then(self, work: Callable[[], Any], finish: Callable[[Future], object]) -> None:
        """Bokeh's models may be touched only under the document's lock, which a next-tick callback holds."""

        def locked(future: Future) -> None:
            with set_curdoc(self._document), pn.io.hold(self._document):
                try:
                    finish(future)
                except Exception as error:
                    self.say(in_words(error), "error")

        def schedule(future: Future) -> None:
            with suppress(AttributeError, RuntimeError):  # The tab has been closed.
                self._document.add_next_tick_callback(lambda: locked(future))

        self.hub.pages.submit(work).add_done_callback(schedule)
