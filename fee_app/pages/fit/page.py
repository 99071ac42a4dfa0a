"""The Fit page. One side of it shows a fit's results, and the other sets up a new fit."""

from panel.widgets import RadioButtonGroup
from param.parameterized import Event

from fee_app.components.deck import Deck
from fee_app.components.flex import Part
from fee_app.pages.fit.by_hand import ByHand
from fee_app.pages.fit.form import FitForm
from fee_app.pages.fit.results import Results
from fee_app.ui.fields import button, switch
from fee_app.ui.frame import frame
from fee_app.ui.settings import group, settings
from fee_app.ui.visit import Visit
from pipelines.fitting.jobs import fit_runs
from pipelines.jobs.runs import Run

RESULTS = "results"
NEW = "new"
SIDES = {"Results": RESULTS, "New fit": NEW}
NAMES_DATA = {"item", "source", "files"}  # An address with one of these is about a new fit.


class FitPage:
    """Each side is built when it is first shown, and is then kept. It has a switch of its own."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._switches: dict[str, RadioButtonGroup] = {}
        self.deck = Deck(SIDES.values())
        visit.on_link(["show"], self._show_side)
        self._show_side()

    def _show_side(self) -> None:
        side = _side(self._visit)
        if side not in self._switches:
            self._build_side(side)
        self._visit.remember(show=side)
        self._switches[side].value = side
        self.deck.show(side)

    def _build_side(self, side: str) -> None:
        sides = switch(SIDES)
        sides.value = side
        sides.param.watch(self._switched, "value")
        build_side = _new_fit if side == NEW else _results
        self.deck.fill(side, [build_side(self._visit, group("", sides))])
        self._switches[side] = sides

    def _switched(self, event: Event) -> None:
        self._visit.remember(show=event.new)
        self._show_side()


def build(visit: Visit) -> Part:
    return FitPage(visit).deck


def _side(visit: Visit) -> str:
    """Return the side that the address asks for, or else the results if there are any."""
    if visit.query.get("show") in (RESULTS, NEW):
        return visit.query["show"]
    if "run" in visit.query:
        return RESULTS
    return RESULTS if fit_runs(visit.project) and not NAMES_DATA & set(visit.query) else NEW


def _new_fit(visit: Visit, sides: Part) -> Part:
    form = FitForm(visit)

    def show_run(run: Run) -> None:
        _open(visit, show=RESULTS, run=run.id)

    def start() -> None:
        visit.start(form.spec(), show_run)

    start_button = button("Fit", start, primary=True, disabled=not visit.person.is_owner)
    side = settings(sides, *form.groups(), advanced=form.advanced(), actions=[start_button])
    return frame(side, *ByHand(visit, form).parts())


def _results(visit: Visit, sides: Part) -> Part:
    results = Results(visit, set_up=lambda: _open(visit, show=NEW))
    return frame(settings(sides, *results.groups()), *results.parts())


def _open(visit: Visit, **changes: str) -> None:
    """Turn the page to other settings. The address keeps the settings of both sides."""
    visit.go({"page": visit.page} | visit.query | changes)
