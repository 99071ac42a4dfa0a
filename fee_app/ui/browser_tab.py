"""One browser tab: who is there, which page is open, and the pages that wait for her return."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future

import panel as pn
from bokeh.document import Document

from fee_app.components.bridge import Bridge
from fee_app.components.deck import Deck
from fee_app.components.flex import Part
from fee_app.ui.hub import Hub, Offer
from fee_app.ui.layout import column, note
from fee_app.ui.messages import in_words
from fee_app.ui.refreshing import Errands, Watcher
from fee_app.ui.visit import Visit
from pipelines.labels.access import Right, may
from pipelines.labels.people import Person, identify

POLL = 700  # milliseconds
RECENT_OFFERS = 40
NOT_SETTINGS = ("page", "token", "theme")
NEVER_KEPT = ("label",)  # It asks the server where its queue stands each time that it opens.
MESSAGE = "message"  # the slot that shows words in place of a page


def report(error: Exception) -> None:
    """Show what a widget's callback raised, in the tab that it came from."""
    tab = getattr(pn.state.curdoc, "browser_tab", None)
    if tab is None:
        in_words(error, {})
    else:
        tab.complain(error)


class BrowserTab:
    """`pages` holds the function that builds each page that this person may open, by the page's name.

    A page that she leaves is kept as it is, and rests. On her return it is brought up to date, and then shown.
    """

    def __init__(
        self,
        hub: Hub,
        pages: Mapping[str, Callable[[Visit], Part]],
        person: Person,
        token: str,
        theme: str,
        document: Document,
    ) -> None:
        self.hub = hub
        self.person = person
        self.token = token
        self.theme = theme
        self.errands = Errands(document, hub, self.complain)
        # The browser may still show a card that has been replaced here, and its links must work until it is gone.
        self.recent_offers: deque[Offer] = deque(maxlen=RECENT_OFFERS)
        self.bridge = Bridge(self.go, self._click, lambda: self.visit.escape(), self.errands.soon)
        self.visit = Visit(self, "", {})  # the page that is open
        self._deck = Deck([*pages, MESSAGE])
        # The first component waits for Panel's loader. A widget that was built before it would fail on an early update.
        self.root = column(self.bridge, self._deck, kind="tight")
        self._pages = pages
        self._kept: dict[str, Visit] = {}
        self._document = document
        self._started = False
        self._polling = False
        self._revoked = False
        document.browser_tab = self
        pn.state.onload(self._start)

    def go(self, query: Mapping[str, str]) -> None:
        """Open the page `query["page"]`, with the rest of the query as its settings.

        Without settings, another page opens as it was left, and the open page goes back to its defaults.
        """
        if self._revoked:
            return
        wanted = query.get("page", "")
        page = wanted if wanted in self._pages else self._first_page()
        settings = {name: value for name, value in query.items() if name not in NOT_SETTINGS and value}
        kept = self._kept.get(page)
        is_return = page != self.visit.page
        with pn.io.hold(self._document):
            self._leave()
            if kept and is_return and settings in ({}, kept.query):
                self._return_to(kept)
            elif kept and self._turn(kept, settings):
                self._go_on_with(kept)
            else:
                self._open(page, settings)

    def complain(self, error: Exception) -> None:
        self.visit.complain(error)

    def _first_page(self) -> str:
        """Returns Overview, or Label for someone who was invited to label one queue."""
        return "overview" if may(self.person, Right.CHOOSE) else "label"

    def _leave(self) -> None:
        self.visit.watchers.rest()
        self.visit.close_drawer()
        if self.visit.page in NEVER_KEPT:
            self._deck.fill(self.visit.page, [])

    def _open(self, page: str, settings: dict[str, str]) -> None:
        self.errands.note_demand()
        self._kept.pop(page, None)
        visit = Visit(self, page, settings)
        self.visit = visit
        if self._started:
            visit.watchers.start()
        is_whole = visit.build(self._pages[page])
        if is_whole and page not in NEVER_KEPT:
            self._kept[page] = visit
        self._deck.show(page)
        self._deck.fill(page, [visit.root])
        visit.remember()

    def _turn(self, visit: Visit, settings: dict[str, str]) -> bool:
        """Returns whether a kept page took these settings. A new visit will show any error that they cause."""
        try:
            return visit.turn_to(settings)
        except Exception:
            return False

    def _go_on_with(self, visit: Visit) -> None:
        """Show a page that has taken a link's settings. What they change is faded until it has been computed."""
        self.visit = visit
        visit.remember()
        visit.watchers.resume()
        self._deck.show(visit.page)
        self.bridge.scroll_to_top()
        self._poll()

    def _return_to(self, visit: Visit) -> None:
        self.visit = visit
        self._deck.show(None)
        visit.remember()
        visit.watchers.wake(waiting=lambda: self._say("Working…"), ready=lambda: self._deck.show(visit.page))

    def _say(self, words: str) -> None:
        """Show words in place of the page."""
        self._deck.fill(MESSAGE, [note(words, "empty")])
        self._deck.show(MESSAGE)

    def _click(self, key: str, clicked: dict[str, str]) -> None:
        for table in list(self.root.tables()):
            if table.key == key:
                table.click(clicked)

    def _start(self) -> None:
        self._started = True
        self.visit.watchers.start()
        self._document.add_periodic_callback(self._poll, POLL)

    def _poll(self) -> None:
        """Refresh the parts whose inputs have changed, or close the page if its link was revoked."""
        watchers = self.visit.watchers

        def look() -> list[Watcher] | None:
            return watchers.outdated() if identify(self.hub.project, self.token) else None

        def finish(future: Future[list[Watcher] | None]) -> None:
            self._polling = False
            if future.exception():  # The project cannot be read at present, which the job tray reports.
                return
            outdated = future.result()
            if outdated is None:
                self._revoke()
                return
            for watcher in outdated:
                watchers.refresh(watcher)

        if not self._polling and not self._revoked:
            self._polling = True
            self.errands.run(look, finish)

    def _revoke(self) -> None:
        self._revoked = True
        self._leave()
        self._kept = {}
        for page in self._pages:
            self._deck.fill(page, [])
        self._say("This link has been revoked.")
