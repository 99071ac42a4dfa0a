"""The routes of the Label page. They are plain requests, so labelling goes on when the page's socket drops."""

from base64 import b64encode
from dataclasses import asdict
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from fee_app.server.route import Route
from pipelines.errors import UserError
from pipelines.labels import guideline
from pipelines.labels.access import Right, examples_for, images_of, may, queue_choices, queue_of, require, samples_for
from pipelines.labels.answering import Decision, Id, Undo, submit
from pipelines.labels.notes import notes_on
from pipelines.labels.queues import UNLABELLED, Queue, delete_queue
from pipelines.labels.resolution import answers
from pipelines.labels.samples import CREDIT, Sample
from pipelines.labels.schema import Answer
from pipelines.labels.standing import reopened, standing
from pipelines.library.captions import captions
from pipelines.library.catalog import among, is_current
from pipelines.library.rendering import Look, render
from pipelines.review.strategies import QueueSpec, make_queue
from pipelines.words import counted

AHEAD = 64  # How many waiting images a browser is told of.
BEHIND = 50  # How many of the person's past decisions it is told of.

Reply = dict[str, object]


class QueueChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    make: QueueSpec | None = None
    delete: str | None = None  # a queue's id


class Queues(Route):
    """api/queue: a GET gives a snapshot of where the person stands in a queue, and a POST makes or deletes one."""

    reading = Right.LABEL
    writing = Right.CHOOSE

    async def get(self) -> None:
        self.write(await self.off_loop(self._snapshot))

    async def post(self) -> None:
        change = self.body(QueueChange)
        self.write({"queue": await self.off_loop(lambda: self._change(change), self.hub.slow)})

    def _change(self, change: QueueChange) -> str:
        """Make the change, and return the queue to open."""
        if change.delete is not None:
            require(self.person, Right.MANAGE)
            delete_queue(self.project, change.delete)
        return UNLABELLED if change.make is None else make_queue(self.project, change.make, self.person)

    def _snapshot(self) -> Reply:
        queue = queue_of(self.project, self.person, self.get_argument("queue", None))
        choices = queue_choices(self.project, self.person)
        if queue.id not in {choice.id for choice in choices}:
            raise UserError(f"The queue “{queue.name}” has been deleted.")
        place = standing(self.project, queue, self.person.name)
        waiting = place.waiting.index[:AHEAD].tolist()
        recent = place.latest(BEHIND)
        tickets = [*waiting, *recent["ticket"]]
        rows = images_of(self.project, self.person, tickets).assign(ticket=tickets).query("here")
        notes = notes_on(self.project, rows["view"], self.person.name, blind_round=queue.blind_round)
        snapshot = {
            "queue": queue.id,
            "queues": [asdict(choice) for choice in choices],
            "done": place.done,
            "total": place.done + len(place.waiting),
            "waiting": waiting,
            "recent": recent[["id", "ticket", "label", "batch"]].to_dict("records"),
            "notes": dict(zip(rows["ticket"], notes, strict=True)),
            "guideline": {
                "latest": guideline.guideline(self.project).version,
                "shown": guideline.version_shown(self.project, self.person.name),
            },
            "indexing": not is_current(self.project),
        }
        if may(self.person, Right.BROWSE):
            return snapshot | {"about": self._about(rows, queue, waiting)}
        # Which of the images are synthetic would tell, so the round is marked as a whole.
        whole_round = images_of(self.project, self.person, queue.entries.index.tolist())
        return snapshot | {"synthetic": bool(whole_round["synthetic"].eq(True).any())}

    def _about(self, rows: pd.DataFrame, queue: Queue, waiting: list[str]) -> dict[str, Reply]:
        """Return what is shown beside each image, by ticket. A queue of rulings shows everyone's answers."""
        about: dict[str, Reply] = {}
        for ticket, caption, synthetic in zip(rows["ticket"], captions(rows), rows["synthetic"], strict=True):
            about[ticket] = {"caption": caption, "synthetic": bool(synthetic)}
        if queue.kind == "open":
            views = (
                rows.drop_duplicates("ticket").set_index("ticket")["view"].loc[lambda view: view.index.isin(waiting)]
            )
            for ticket in views.index[reopened(self.project, queue, self.person.name, views)]:
                about[ticket]["reopened"] = True
        else:
            given = answers(self.project)
            given = given[among(given["view"], rows["view"])]
            for ticket, view in zip(rows["ticket"], rows["view"], strict=True):
                on_view = given.loc[given["view"] == view, ["rater", "label", "note"]]
                about[ticket]["answers"] = on_view.rename(columns={"rater": "who"}).to_dict("records")
        return about


class Operations(BaseModel):
    operations: Annotated[list[Decision | Undo], Field(max_length=500)]


class Decisions(Route):
    """api/decisions: store decisions and undos. They are on disk when the reply comes."""

    writing = Right.LABEL

    async def post(self) -> None:
        operations = self.body(Operations).operations
        on_ruled_views = await self.off_loop(lambda: submit(self.project, self.person, operations))
        self.write({"saved": [operation.id for operation in operations], "notice": self._notice(on_ruled_views)})

    def _notice(self, on_ruled_views: int) -> str:
        if not on_ruled_views:
            return ""
        images = counted(on_ruled_views, "image[s]")
        if may(self.person, Right.MANAGE):
            return f"You had ruled on {images} that you just answered. The new answer is your ruling."
        return f"The owner has ruled on {images} that you just answered. The ruling is what trains."


class Revision(BaseModel):
    text: str | None = None
    ticket: Id | None = None  # an image to pin as an example of `label`, or to unpin
    label: Answer | None = None


class Guidelines(Route):
    """api/guideline: a GET shows the latest version, and a POST revises it first."""

    reading = Right.LABEL

    async def get(self) -> None:
        latest = await self.off_loop(lambda: guideline.show_to(self.project, self.person.name), self.hub.writing)
        self.write(await self.off_loop(lambda: self._describe(latest), self.hub.reading))

    async def post(self) -> None:
        change = self.body(Revision)
        await self.off_loop(lambda: self._revise(change))
        await self.get()

    def _describe(self, latest: guideline.Guideline) -> Reply:
        examples = examples_for(self.person, latest)
        return {
            "version": latest.version,
            "text": latest.text,
            "examples": [{"item": example["item"], "label": example["label"]} for example in examples],
            "samples": [_picture(sample) for sample in samples_for(self.project, self.person, latest)],
            "credit": CREDIT,
        }

    def _revise(self, change: Revision) -> None:
        guideline.revise(self.project, text=change.text)
        if change.ticket:
            guideline.pin(self.project, images_of(self.project, self.person, [change.ticket]), change.label)


def _picture(sample: Sample) -> Reply:
    """Return a sample as a frame in the standard look, with its 8-bit levels in base 64."""
    frame = render(sample.image, Look())
    return {
        "label": sample.label,
        "remark": sample.remark,
        "shape": frame.levels.shape,
        "aspect": frame.aspect,
        "levels": b64encode(frame.levels.tobytes()).decode(),
    }
