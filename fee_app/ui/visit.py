"""A visit to one page: its settings, and all that the page may ask of the tab around it."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from panel.widgets import Widget
from param.parameterized import Event

from fee_app.components.flex import Flex, Part
from fee_app.ui.fields import button, hold_pressed_button
from fee_app.ui.layout import box, column, note, row
from fee_app.ui.messages import in_words
from fee_app.ui.query import KeptField, restore
from fee_app.ui.refreshing import Watcher, Watchers
from pipelines.jobs.launch import start
from pipelines.jobs.runs import Run
from pipelines.jobs.spec import JobSpec
from pipelines.labels.access import Right, require

if TYPE_CHECKING:
    from fee_app.ui.browser_tab import BrowserTab

Result = TypeVar("Result")
Field = TypeVar("Field", bound=Widget)


class Visit:
    """`query` holds the page's settings, as its address does. The visit lasts while its tab keeps the page."""

    def __init__(self, tab: "BrowserTab", page: str, query: Mapping[str, str]) -> None:
        self.hub = tab.hub
        self.project = tab.hub.project
        self.person = tab.person
        self.token = tab.token
        self.theme = tab.theme
        self.bridge = tab.bridge
        self.recent_offers = tab.recent_offers
        self.page = page
        self.query = dict(query)
        self.watchers = Watchers(tab.errands, lambda busy: self.bridge.param.update(busy=busy))
        self.overlay = column(kind="fee-aside")  # The drawer takes room beside the page, so it covers nothing.
        self.on_escape: Callable[[], None] = lambda: None
        self._stage = Flex()
        self._banner = Flex()
        self.root = column(self._banner, row(self._stage, self.overlay), kind="tight")
        self._tab = tab
        self._titles: dict[str, str] = {}
        self._fields: dict[str, KeptField] = {}
        self._changeable: set[str] = set()  # the settings that a link can change without a new visit
        self._link_readers: list[Callable[[], object]] = []
        self._failures: dict[Watcher, str] = {}

    @property
    def is_open(self) -> bool:
        return self._tab.visit is self

    def build(self, page: "Callable[[Visit], Part]") -> bool:
        """Put a page on the stage, or else why it cannot be built. Returns whether it could."""
        try:
            self._stage.objects = [page(self)]
        except Exception as error:
            self.watchers.rest()
            again = button("Open the page afresh", lambda: self.go({"page": self.page}), primary=True)
            self._stage.objects = [box(note(in_words(error, self._titles), "empty"), again, kind="centred")]
            return False
        return True

    def go(self, query: Mapping[str, str]) -> None:
        """Open the page `query["page"]`, with the rest of the query as its settings, unless this one has been left."""
        if self.is_open:
            self._tab.go(query)

    def remember(self, **settings: str) -> None:
        """Keep settings in the address, so that a reload or a shared link shows the same. An empty one is dropped."""
        self.query = {name: value for name, value in (self.query | settings).items() if value != ""}
        if self.is_open:
            self.bridge.query = {"page": self.page} | self.query

    def keep(self, name: str, widget: Field, *, decides_page: bool = False) -> Field:
        """Tie a widget to the address, and return it. A value there that the widget cannot hold is dropped.

        If the setting `decides_page`, a link that changes it starts a new visit.
        """
        field = KeptField(widget, widget.value)
        self._fields[name] = field
        if not decides_page:
            self._changeable.add(name)
        self.name_fields(**{name: widget})
        if name in self.query and not restore(widget, self.query[name]):
            del self.query[name]
        widget.param.watch(lambda _: self.remember(**{name: field.text}), "value")
        return widget

    def on_link(self, names: Iterable[str], read: Callable[[], object]) -> None:
        """Have `read` take these settings, which are no widget's, from `query` whenever a link leads to this visit."""
        self._changeable.update(names)
        self._link_readers.append(read)

    def turn_to(self, settings: Mapping[str, str]) -> bool:
        """Take a link's settings, while the page rests. Returns False if only a new visit can show them."""
        changed = {name for name in {*self.query, *settings} if self.query.get(name) != settings.get(name)}
        if not changed <= self._changeable:
            return False
        self.query = dict(settings)
        for name, field in self._fields.items():
            field.take(settings.get(name, ""))
        if any(field.text != settings.get(name, "") for name, field in self._fields.items()):
            return False
        for read in list(self._link_readers):
            read()
        return True

    def name_fields(self, **widgets: Widget) -> None:
        """Have this page's messages call each field of a model, and its flag, by the title of its widget."""
        self._titles |= {name: widget.label for name, widget in widgets.items() if widget.label}

    def follow(
        self,
        compute: Callable[[], Result],
        show: Callable[[Result], None],
        *widgets: Widget,
        version: Callable[[], object] | None = None,
        fail: Callable[[str], None] | None = None,
        begin: Callable[[], None] = lambda: None,
    ) -> Callable[[], None]:
        """Show `compute()` now, when a widget changes and when `version()` does. Returns a function that forces it.

        `compute` and `version` run in threads, and must not touch the page. `fail` gets the message if `compute` or
        `show` raises; by default it stays above the page until they succeed. Results belong in the columns of live.py,
        which take an outdated one off the screen.
        """

        def succeed(result: Result) -> None:
            show(result)
            self._note_failure(watcher, "")

        def explain(error: Exception) -> None:
            message = in_words(error, self._titles)
            if fail is None:
                self._note_failure(watcher, message)
            else:
                fail(message)

        def force(event: Event | None = None) -> None:
            self.watchers.refresh(watcher, asked=True)

        watcher = Watcher(compute, succeed, explain, version, begin)
        for widget in widgets:
            widget.param.watch(force, "value")
        self.watchers.add(watcher)
        return force

    def later(self, work: Callable[[], Result], done: Callable[[Result], object] | None = None) -> None:
        """Do slow work in a thread, then call `done` with its result, or say what went wrong."""
        release_button = hold_pressed_button()

        def finish(future: Future[Result]) -> None:
            release_button()
            result = future.result()
            if done is not None:
                done(result)

        self._tab.errands.run(work, finish)

    def as_owner(self, work: Callable[[], Result], done: Callable[[Result], object] | None = None) -> None:
        """Do as `later` does, but refuse anyone except the project's owner."""
        require(self.person, Right.MANAGE)
        self.later(work, done)

    def start(self, spec: JobSpec, started: Callable[[Run], object] = lambda run: None) -> None:
        """Start a detached job for the owner, and then call `started` with its run."""

        def announce(run: Run) -> None:
            self.say(f"Run {run.id} is under way.")
            started(run)

        self.as_owner(lambda: start(self.project, spec), announce)

    def say(self, text: str, kind: str = "note") -> None:
        """Show a message for a few seconds. `kind` is note or error."""
        self.bridge.say(text, kind)

    def confirm(self, question: str, action: str, confirmed: Callable[[], object]) -> None:
        """Ask a question in a dialog, and call `confirmed` if its button, which says `action`, is pressed."""
        self.bridge.ask(question, action, None, lambda _: confirmed())

    def ask(self, question: str, action: str, answered: Callable[[str], object], *, text: str = "") -> None:
        """Ask for a line of text in a dialog, which starts as `text`. `answered` gets it unless it is cancelled."""
        self.bridge.ask(question, action, text, answered)

    def escape(self) -> None:
        """Close the drawer, or else whatever the page has open."""
        if self.overlay.objects:
            self.close_drawer()
        else:
            self.on_escape()

    def close_drawer(self) -> None:
        self.overlay.objects = []

    def complain(self, error: Exception) -> None:
        self.say(in_words(error, self._titles), "error")

    def _note_failure(self, watcher: Watcher, message: str) -> None:
        """Put a watcher's message above the page, or take it away if it is empty."""
        if message != self._failures.get(watcher, ""):
            self._failures[watcher] = message
            messages = dict.fromkeys(filter(None, self._failures.values()))
            self._banner.objects = [note(f"This page is not up to date. {text}", "warning") for text in messages]
