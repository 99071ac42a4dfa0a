"""The tab that checks a fit against its data."""

from collections.abc import Callable
from functools import partial

from panel.widgets import Select, Widget

from fee_app.components.flex import Part
from fee_app.export import check_entries
from fee_app.export.report_entry import ReportEntry
from fee_app.pages.fit.cards import best_image_file, entry_card
from fee_app.pages.fit.shown import ChosenFit
from fee_app.ui.cards import heading
from fee_app.ui.fields import select
from fee_app.ui.layout import box, note, row
from fee_app.ui.settings import group
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.fitting.checks import most_telling
from pipelines.fitting.finished import FinishedFit

BEST = ""
BEST_MEASURED = {"The best measured": BEST}
WHERE_THEY_FIT = {"display": "grid", "grid-template-columns": "repeat(auto-fit, minmax(450px, 1fr))"}


class ChecksTab:
    def __init__(self, visit: Visit, chosen: ChosenFit) -> None:
        self._visit = visit
        self._chosen = chosen
        self._triangle = self._menu("triangle", "Triangle of stations")
        self._quadrangle = self._menu("quadrangle", "Quadrangle of stations")
        self.fields = [self._triangle, self._quadrangle]
        self.group = group("Checks", *self.fields)
        self._drawn_fit: FinishedFit | None = None
        self._lower_cards: list[Part] = []

    def follow(self, tab_bar: Widget, *, is_open: Callable[[], bool]) -> None:
        """Keep the menus filled with the fit's own stations. Finding them takes a while, so it waits for the tab."""

        def stations() -> list[list[str]]:
            try:
                fit = self._chosen.finished() if is_open() else None
            except UserError:  # The answer's place says why.
                fit = None
            return [most_telling(fit.closure_phases), most_telling(fit.closure_amplitudes)] if fit else []

        def offer(choices: list[list[str]]) -> None:
            for menu, names in zip(self.fields, choices, strict=False):
                menu.options = BEST_MEASURED | {name: name for name in names}

        self._visit.follow(stations, offer, tab_bar, self._chosen.menu, self._chosen.file, version=self._chosen.version)

    def parts(self) -> list[Part]:
        fit = self._chosen.finished()
        if fit is None:
            return []
        phases = partial(check_entries.closure_phase_entry, fit, _named(self._triangle), most=1)
        amplitudes = partial(check_entries.closure_amplitude_entry, fit, _named(self._quadrangle), most=1)
        if fit is not self._drawn_fit:  # Another triangle leaves these cards as they are.
            self._lower_cards = self._other_checks(fit)
            self._drawn_fit = fit
        return [row(self._card(phases), self._card(amplitudes)), *self._lower_cards]

    def _other_checks(self, fit: FinishedFit) -> list[Part]:
        gains = self._card(partial(check_entries.gain_entry, fit))
        baselines = self._card(partial(check_entries.baseline_entry, fit))
        coverage = self._card(partial(check_entries.coverage_entry, fit))
        image = heading(self._visit, "The best image, in Jy per pixel", best_image_file(fit))
        both = row(baselines, coverage, styles=WHERE_THEY_FIT)
        return [gains, both, box(image, note("It has north up and no scattering."))]

    def _card(self, build: Callable[[], ReportEntry]) -> Part:
        """Return a check's card, or one that says why this fit does not allow it."""
        try:
            return entry_card(self._visit, build())
        except UserError as error:
            return box(note(str(error), "empty"), kind="centred")

    def _menu(self, name: str, title: str) -> Select:
        """Return a menu that starts with what the address names, since the fit has not been read yet."""
        named = self._visit.query.get(name)
        return self._visit.keep(name, select(title, BEST_MEASURED | ({named: named} if named else {})))


def _named(menu: Select) -> list[str]:
    return [] if menu.value == BEST else [menu.value]
