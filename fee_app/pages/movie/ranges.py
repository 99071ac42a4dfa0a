"""What can be done with the selected range: label it, queue it, see its images, and take its labels back."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from fee_app.components.flex import Part
from fee_app.ui.fields import button
from fee_app.ui.galleries import label_rows, show_images
from fee_app.ui.layout import column, note
from fee_app.ui.settings import pair
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.labels.access import Right, may
from pipelines.labels.batches import undo_batch
from pipelines.labels.decisions import decisions, new_action
from pipelines.labels.queues import ChosenBy
from pipelines.labels.ranges import RANGE_QUEUE, label_range, shows_scores
from pipelines.library.catalog import among
from pipelines.movies.clips import Clip, chosen_rows
from pipelines.movies.scales import Scale
from pipelines.words import counted

HINT = "On the plots, click to seek, scroll to zoom, and drag to select a range."
ANSWERS = {"fee": "FEE", "non-fee": "non-FEE"}


class Press(NamedTuple):
    """The last press of a button, with the id under which the label store takes it only once."""

    button: str = ""
    action: str = ""


class Offer(NamedTuple):
    """What the foot of the settings offers. By default, nothing."""

    title: str = ""  # of the range
    review: str = ""  # words on the drop in φ that the range stands for
    has_drops: bool = False
    batch: str = ""  # the one that Undo withdraws
    undo: str = ""  # the words on that button


class RangeActions:
    """`clear` unselects the range, and `press` acts as a key of the player would.

    `relabelled` is called when the labels have changed, with whether a range was labelled rather than taken back.
    """

    def __init__(
        self,
        visit: Visit,
        clear: Callable[[], None],
        press: Callable[[str], None],
        relabelled: Callable[[bool], None],
    ) -> None:
        self._visit = visit
        self._relabelled = relabelled
        self._clip: Clip
        self._offered = Offer()
        self._press = Press()
        self._unshown = ""  # the last batch that was sent to the store, until the page shows it
        self._accept = button("FEE", lambda: self.label("fee"), primary=True)
        self._reject = button("non-FEE", lambda: self.label("non-fee"), primary=True)
        self._queue_button = button("Queue", self._queue)
        self._looking = [button("Images", self._open_images), button("Clear", clear)]
        self._undo_button = button("Undo", self.undo, sizing_mode="stretch_width")
        self._next_drop = button("Next drop in φ (C)", lambda: press("c"), repeats=True, sizing_mode="stretch_width")
        self._trimming = pair(button("From here (S)", lambda: press("s")), button("To here (E)", lambda: press("e")))
        self._answers = pair(self._accept, self._reject)
        self._others = pair(self._queue_button, *self._looking)
        self.pane = column(kind="frame-group")
        self.rest()

    def rest(self) -> None:
        """Offer nothing, since there are no plots."""
        self._offer(Offer())

    def show(self, clip: Clip, undoable: pd.DataFrame, review: str) -> None:
        """Act on the clip's range. `undoable` holds the decisions that Undo would withdraw."""
        self._clip = clip
        title = _title(chosen_rows(clip.rows, clip.settings), clip.scale) if clip.settings.has_range else ""
        offer = Offer(title, review, has_drops=len(clip.drops) > 0)
        if len(undoable):
            batch, answer = undoable[["batch", "label"]].iloc[0]
            offer = offer._replace(batch=batch, undo=f"Undo {len(undoable):,} × {ANSWERS.get(answer, answer)}")
        if offer != self._offered:
            self._offer(offer)

    def label(self, answer: str) -> None:
        """Store an answer for every frame of the range."""
        visit = self._visit
        rows = self._range()
        action = self._action(answer)
        self._unshown = action
        message = f"Saved {self._offered.title} as {ANSWERS[answer]}."
        visit.later(
            lambda: label_range(visit.project, rows, answer, visit.person, action=action),
            lambda _: self._announce(message, labelled=True),
        )

    def undo(self) -> None:
        """Take back the last range, even if its labels are not on screen yet."""
        visit = self._visit
        batch = self._unshown or self._offered.batch
        if not batch:
            raise UserError("You have labelled no range of this series, so there is nothing to undo.")
        self._unshown = ""
        self._press = Press()
        visit.later(
            lambda: undo_batch(visit.project, batch, visit.person),
            lambda count: self._announce(f"Took back {counted(count, 'label[s]')}.", labelled=False),
        )

    def _offer(self, offer: Offer) -> None:
        if offer.title != self._offered.title or offer.batch != self._press.action:
            self._press = Press()
        if offer.batch == self._unshown or offer == Offer():
            self._unshown = ""
        self._offered = offer
        may_label = may(self._visit.person, Right.CHOOSE)
        for each in (self._accept, self._reject, self._queue_button):
            each.disabled = not (offer.title and may_label)
        for each in self._looking:
            each.disabled = not offer.title
        self._accept.label = "Accept (A)" if offer.review else "FEE"
        self._reject.label = "Reject (R)" if offer.review else "non-FEE"
        self._undo_button.label = offer.undo

        parts: list[Part] = [self._undo_button] if offer.batch else []  # At the foot, a message would cover it.
        if offer.has_drops:
            parts.append(self._next_drop)
        if offer.review:
            parts += [note(f"{offer.review} Label {offer.title}?", "plain"), self._trimming]
        else:
            parts.append(note(f"Label {offer.title} as", "plain") if offer.title else note(HINT))
        self.pane.objects = [*parts, self._answers, self._others]

    def _range(self) -> pd.DataFrame:
        """Return the rows of the range. A press can arrive after it was cleared, and must not act on the series."""
        if not self._offered.title:
            raise UserError("Drag on the plots to select a range first, or press C for a drop in φ.")
        return self._clip.chosen()

    def _action(self, name: str) -> str:
        """Return the id of a press of this button. It stays the same until the range or its labels change."""
        if self._press.button != name:
            self._press = Press(name, new_action())
        return self._press.action

    def _announce(self, message: str, *, labelled: bool) -> None:
        self._visit.say(message)
        self._relabelled(labelled)

    def _queue(self) -> None:
        rows = self._range()
        label_rows(
            self._visit,
            rows,
            self._offered.title,
            chosen_by=in_view(self._clip.rows),
            action=self._action("queue"),
            labels_shown=rows.loc[rows["fee"].notna(), "view"].tolist(),
        )

    def _open_images(self) -> None:
        show_images(self._visit, self._range(), self._offered.title, chosen_by=in_view(self._clip.rows))


def in_view(rows: pd.DataFrame) -> ChosenBy:
    """Return what a person sees on the timeline of these rows, besides the observables, as she picks frames."""
    seen = ChosenBy.NEITHER
    if shows_scores(rows):
        seen |= ChosenBy.SCORES
    if rows["fee"].notna().any():
        seen |= ChosenBy.LABELS
    return seen


def last_range(visit: Visit, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions of the last range that this person has labelled in a series, and has not undone."""
    made = decisions(visit.project)
    own = made[(made["queue"] == RANGE_QUEUE) & (made["annotator"] == visit.person.name)]
    here = own[among(own["image_id"], rows["image_id"])]
    return own[own["batch"].isin(here["batch"].iloc[-1:])]


def _title(chosen: pd.DataFrame, scale: Scale) -> str:
    """Return the words for the frames of a range, or "" if it has none."""
    if chosen.empty:
        return ""
    first, last = chosen["clock"].iloc[[0, -1]] * scale.time
    unit = "" if scale.time == 1 else f" {scale.time_unit}"
    return f"{counted(len(chosen), 'frame[s]')} from {first:.6g} to {last:.6g}{unit}"
