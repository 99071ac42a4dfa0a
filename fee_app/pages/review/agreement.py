"""The Review page's main figure: two raters' answers against each other, beside the images of one cell."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from panel.widgets import Button

from fee_app.components.flex import Part
from fee_app.pages.review.finding import finding
from fee_app.pages.review.tables import LABEL_WORDS
from fee_app.ui.answer import answer
from fee_app.ui.cards import heading, table_card
from fee_app.ui.fields import button, select
from fee_app.ui.galleries import gallery
from fee_app.ui.layout import box, column, fixed, note, row, toolbar
from fee_app.ui.live import updated_column
from fee_app.ui.settings import group, helped
from fee_app.ui.visit import Visit
from pipelines.labels.access import Right, may
from pipelines.labels.queues import ChosenBy
from pipelines.review import comparison
from pipelines.review.agreement import confusion
from pipelines.review.comparison import Pair
from pipelines.review.rulings import disputed_views
from pipelines.review.strategies import QueueSpec, make_queue
from pipelines.words import counted

IMAGES_A_PAGE = 10
KEY = "Blue is agreement and amber is disagreement; each is strongest in its fullest cell. A cell shows its images."


class Raters(NamedTuple):
    first: str
    second: str


NOBODY = Raters("", "")


class Offered(NamedTuple):
    choices: list[Raters]
    chosen: Raters


class Shown(NamedTuple):
    offered: Offered
    parts: list[Part]


class Comparison:
    """The menu of pairs, and the answer and figure of the chosen pair. The address holds the pair and the cell."""

    def __init__(self, visit: Visit, version: Callable[[], object], invite_oneself: Callable[[], None] | None) -> None:
        self.visit = visit
        self.invite_oneself = invite_oneself
        self.offered = Offered([], NOBODY)
        self.menu = column(self._menu(self.offered))
        self.fields = group("Compare", self.menu)
        self.content = updated_column(visit, self._compute, self._show, version=version)
        visit.on_link(["first", "second", "cell"], self.content.refresh)

    def choose(self, first: str, second: str, *, cell: str = "") -> None:
        self.visit.remember(first=first, second=second, cell=cell)
        self.content.refresh()

    def _menu(self, offered: Offered) -> Part:
        options = {f"{raters.first} · {raters.second}": raters for raters in offered.choices} or {"None yet": NOBODY}
        menu = select("Pair of people", options, value=offered.chosen, disabled=len(options) < 2)
        menu.param.watch(lambda event: self.choose(*event.new), "value")
        return helped(menu, "Each blind round counts as a person of its own.")

    def _compute(self) -> Shown:
        table = comparison.agreement_table(self.visit.project)
        pairs = {Raters(row.first, row.second): Pair(*row) for row in table.itertuples(index=False)}
        if not pairs:
            return Shown(Offered([], NOBODY), [answer(self.visit, finding(self.visit.project, None)), self._no_pairs()])
        chosen = Raters(self.visit.query.get("first", ""), self.visit.query.get("second", ""))
        if chosen not in pairs:
            chosen = max(pairs, key=lambda raters: pairs[raters].images)
        parts = [answer(self.visit, finding(self.visit.project, pairs[chosen])), self._figure(chosen)]
        return Shown(Offered(list(pairs), chosen), parts)

    def _show(self, shown: Shown) -> list[Part]:
        # The menu is replaced, since Bokeh fails on a change to one that the browser has yet to draw.
        if shown.offered != self.offered:
            self.offered = shown.offered
            self.menu.objects = [self._menu(shown.offered)]
        return shown.parts

    def _no_pairs(self) -> Part:
        advice = (
            "Agreement shows how far labels can be trusted. To measure it, give a colleague a blind round of images "
            "that you have labelled, or take one yourself."
        )
        if comparison.current_answers(self.visit.project).empty:
            step = button("Label some images", lambda: self.visit.go({"page": "label"}), primary=True)
        elif len(disputed_views(self.visit.project)):
            step = self._ruling_button()
        elif self.invite_oneself:
            step = button("Make a blind round for myself", self.invite_oneself, primary=True)
        else:
            return box(note(f"{advice} The project's owner makes the rounds.", "empty"), kind="centred")
        return box(note(advice, "empty"), step, kind="centred")

    def _figure(self, raters: Raters) -> Part:
        both = comparison.paired(self.visit.project, *raters)
        matrix = self._matrix(raters, confusion(both["first"], both["second"]))
        advice = note(
            "Adjudicating shows each image on which any two people differ, with everyone's answers. "
            "The owner's ruling becomes the label that trains, and leaves agreement as it is."
        )
        settling = box(heading(self.visit, "Disputes"), advice, toolbar(self._ruling_button()))
        left = column(matrix, settling, styles=fixed("clamp(280px, 30%, 440px)"))
        title, chosen = _cell(raters, both, self.visit.query.get("cell", ""))
        images = comparison.shown_images(self.visit.project, both.index[chosen])
        return row(left, box(*gallery(self.visit, images, title, chosen_by=ChosenBy.LABELS, size=IMAGES_A_PAGE)))

    def _matrix(self, raters: Raters, counts: pd.DataFrame) -> Part:
        def picked(place: int, across: int) -> None:
            """The first column holds the rows' names, and leads back to all the disagreements."""
            self.choose(*raters, cell=f"{counts.index[place]},{counts.columns[across - 1]}" if across else "")

        agreeing = np.diag(np.diag(counts))
        differing = counts.to_numpy() - agreeing
        shades = differing / max(differing.max(), 1) - agreeing / max(agreeing.max(), 1)
        return table_card(
            self.visit,
            "Confusion matrix",
            counts.reset_index(names=raters.first, allow_duplicates=True),
            f"Rows are the answers of “{raters.first}”, and columns those of “{raters.second}”. {KEY}",
            shown=counts.rename(index=LABEL_WORDS, columns=LABEL_WORDS).reset_index(names="Answer"),
            picked=picked,
            shades=np.insert(shades, 0, 0, axis=1),
        )

    def _ruling_button(self) -> Button:
        visit = self.visit
        count = len(disputed_views(visit.project))

        def new_queue() -> str:
            return make_queue(visit.project, QueueSpec(strategy="disagreements", size=count), visit.person)

        def open_queue(queue: str) -> None:
            visit.go({"page": "label", "queue": queue})

        return button(
            f"Adjudicate {counted(count, 'disputed image[s]')}",
            lambda: visit.as_owner(new_queue, open_queue),
            primary=True,
            disabled=not (may(visit.person, Right.MANAGE) and count),
        )


def _cell(raters: Raters, both: pd.DataFrame, cell: str) -> tuple[str, pd.Series]:
    """Return the title of a cell such as "fee,non-fee", and which views it holds. No cell means all that differ."""
    first, _, second = cell.partition(",")
    if first in LABEL_WORDS and second in LABEL_WORDS:
        title = f"{raters.first}: {LABEL_WORDS[first]} · {raters.second}: {LABEL_WORDS[second]}"
        return title, (both["first"] == first) & (both["second"] == second)
    differ = both["first"] != both["second"]
    return ("Where they disagree", differ) if differ.any() else ("They agree on all of these", ~differ)
