"""Keep the parts of a page up to date, with their work off the event loop."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc
from tornado.ioloop import IOLoop

from fee_app.ui.hub import Hub
from fee_app.ui.sending import see_off
from pipelines.labels.database import StoreError
from pipelines.project.settings import SettingsError

Result = TypeVar("Result")

HEAD_START = 0.5  # seconds that a watcher waits for each one before it, so that the top of a page comes first
NO_VERSION = object()  # It equals no version, so a watcher that has seen it is outdated.


@dataclass(eq=False)
class Watcher(Generic[Result]):
    """One part of a page. Every refresh ends in `show` or in `fail`, which gets whatever went wrong on the way."""

    compute: Callable[[], Result]
    show: Callable[[Result], None]
    fail: Callable[[Exception], None]
    version: Callable[[], object] | None
    begin: Callable[[], None]
    seen: object = None  # the version of the latest result
    busy: bool = False
    again: bool = False  # whether its inputs changed while it was busy
    shown: threading.Event = field(default_factory=threading.Event)

    def present_version(self) -> object:
        """Returns the version. An error counts as one, so that the part follows both a failure and its repair."""
        if self.version is None:
            return None
        try:
            return self.version()
        except Exception as error:
            return repr(error)

    def present(self, future: Future[Result]) -> None:
        """Show a result, or else what went wrong."""
        try:
            self.show(future.result())
        except Exception as error:
            if isinstance(error, StoreError | SettingsError):
                self.seen = NO_VERSION  # These pass without a change of version, so the next poll tries again.
            self.fail(error)


class Errands:
    """Runs a tab's work in threads. `complain` gets whatever goes wrong in showing a result."""

    def __init__(self, document: Document, hub: Hub, complain: Callable[[Exception], None]) -> None:
        self.document = document
        self._hub = hub
        self._complain = complain
        self._loop = IOLoop.current()

    def run(self, work: Callable[[], Result], finish: Callable[[Future[Result]], object]) -> None:
        """Do the work in a thread, and then call `finish` under the document's lock, where it may touch the page."""

        def in_this_tab() -> Result:
            # Without a document of its own, Panel takes whichever one the event loop is serving at that moment.
            with set_curdoc(self.document):
                return self._hub.within_limits(work)

        def done(future: Future[Result]) -> None:
            # Bokeh loses a callback that another thread adds while the document's events are held.
            self._loop.add_callback(self.soon, lambda: finish(future))

        self._hub.pages.submit(in_this_tab).add_done_callback(done)

    def note_demand(self) -> None:
        """Keep the server from preparing other pages just now."""
        self._hub.last_asked = time.monotonic()

    def soon(self, action: Callable[[], object]) -> None:
        """Call `action` under the document's lock. Call this on the event loop."""

        def locked() -> None:
            with set_curdoc(self.document), pn.io.hold(self.document):
                try:
                    action()
                except Exception as error:
                    self._complain(error)
            see_off(self.document)

        with suppress(AttributeError, RuntimeError):  # The tab has been closed.
            self.document.add_next_tick_callback(locked)


class Watchers:
    """The watchers of one page. Each computes one result at a time, and none does while the page rests.

    Unless the page rests, `report` is told whether any result is awaited.
    """

    def __init__(self, errands: Errands, report: Callable[[bool], object]) -> None:
        self._report = report
        self._all: list[Watcher] = []
        self._errands = errands
        self._awake = False
        self._rests = 0  # how often the page was left
        self._ready: Callable[[], None] | None = None  # It is called once no watcher is busy.

    def add(self, watcher: Watcher) -> None:
        self._all.append(watcher)
        self.refresh(watcher)

    def start(self) -> None:
        """Compute the first results. Call it once the browser has the tab."""
        self._awake = True
        for watcher in self._all:
            self.refresh(watcher)

    def rest(self) -> None:
        """Compute nothing more until `wake`, and show no result that is under way."""
        self._awake = False
        self._rests += 1
        self._ready = None
        self._report(False)
        for watcher in self._all:
            watcher.again = watcher.busy

    def resume(self) -> None:
        """End the rest, and refresh what was asked for or left unfinished during it."""
        self._awake = True
        for watcher in self._all:
            if watcher.seen is NO_VERSION or watcher.busy:
                self.refresh(watcher, asked=True)
        self._report(self._is_busy())

    def wake(self, *, waiting: Callable[[], None], ready: Callable[[], None]) -> None:
        """Refresh what has changed during the rest, and then call `ready`. If anything has, `waiting` comes first."""
        rests = self._rests

        def catch_up(future: Future[list[Watcher]]) -> None:
            if rests != self._rests:
                return
            for watcher in future.result():
                self.refresh(watcher)
            if self._is_busy():
                self._ready = ready
                waiting()
            else:
                self._report(False)
                ready()

        self._awake = True
        self._report(True)
        self._errands.run(self.outdated, catch_up)

    def outdated(self) -> list[Watcher]:
        """Returns the watchers whose version has changed. Call it in a thread, since versions read the disk."""
        idle = [watcher for watcher in self._all if not watcher.busy]
        return [watcher for watcher in idle if watcher.present_version() != watcher.seen]

    def refresh(self, watcher: Watcher, *, asked: bool = False) -> None:
        """Compute and show a watcher's result. If the user `asked` for that, the old one fades meanwhile."""
        if asked and self._awake:
            watcher.begin()
        if watcher.busy:
            watcher.again = True
            return
        if not self._awake:
            watcher.seen = NO_VERSION
            return
        above = self._all[: self._all.index(watcher)]
        awaited = [other.shown for other in above if other.busy]

        def work() -> object:
            if awaited:
                awaited[-1].wait(HEAD_START * len(awaited))
            if watcher.again:
                return None
            watcher.seen = watcher.present_version()
            return watcher.compute()

        self._errands.note_demand()
        self._report(True)
        watcher.busy = True
        watcher.again = False
        watcher.shown = threading.Event()
        self._errands.run(work, lambda future: self._finish(watcher, future))

    def _is_busy(self) -> bool:
        return any(watcher.busy for watcher in self._all)

    def _finish(self, watcher: Watcher, future: Future) -> None:
        self._errands.note_demand()
        watcher.busy = False
        self._errands.document.add_next_tick_callback(watcher.shown.set)
        if watcher.again:
            self.refresh(watcher)
            return
        watcher.present(future)
        if not self._awake or self._is_busy():
            return
        self._report(False)
        if self._ready:
            self._ready()
            self._ready = None
