"""What one person may see and decide. Whatever differs for a blind link is decided in this file and in no other."""

from dataclasses import dataclass
from enum import Enum, auto

import pandas as pd

from pipelines.errors import UserError
from pipelines.labels.guideline import FIRST, Example, Guideline
from pipelines.labels.people import Person
from pipelines.labels.queues import UNLABELLED, UNLABELLED_NAME, Queue, get_queue, list_queues
from pipelines.labels.samples import Sample, sample_ids, samples
from pipelines.labels.schema import CONTENT_ID_LENGTH
from pipelines.library.catalog import catalog, locate
from pipelines.project.folder import Project
from pipelines.words import counted

GONE = "This image is not in the library now."


class Right(Enum):
    """Something that a link may be allowed to do."""

    LABEL = auto()  # Open the Label page, see the images of her queue in the standard look, and answer.
    BROWSE = auto()  # See other pages, and names, parameters, labels, scores, other looks and the server's errors.
    CHOOSE = auto()  # Choose what to label: open or make any queue, and label a range of a movie.
    MANAGE = auto()  # Rule, revise the guideline, invite people, start jobs and change the project.


@dataclass(frozen=True)
class QueueChoice:
    id: str
    name: str


def rights(person: Person) -> frozenset[Right]:
    """Return all that a person may do."""
    if person.is_owner:
        return frozenset(Right)
    if person.blind:
        return frozenset({Right.LABEL})
    if person.queue:
        return frozenset({Right.LABEL, Right.BROWSE})
    return frozenset({Right.LABEL, Right.BROWSE, Right.CHOOSE})


def may(person: Person, right: Right) -> bool:
    return right in rights(person)


def require(person: Person, right: Right) -> None:
    """Refuse a person who lacks a right."""
    if may(person, right):
        return
    if right is Right.MANAGE:
        raise UserError("Only the project's owner can do this.")
    raise UserError("Your link labels only its own queue.")


def queue_of(project: Project, person: Person, wanted: str | None) -> Queue:
    """Return the queue that a person gets when she asks for `wanted`. A link to one queue always gets that one."""
    queue = get_queue(project, person.queue or wanted or UNLABELLED)
    if queue.kind == "blind" and not person.blind:
        raise UserError("That queue is a blind round. Open it with its own link.")
    if queue.kind == "ruling" and not person.is_owner:
        raise UserError("Only the project's owner makes rulings.")
    return queue


def queue_choices(project: Project, person: Person) -> list[QueueChoice]:
    """Return the queues that a person may open, the unlabelled views first and then the newest."""
    if person.blind:
        return [QueueChoice(queue_of(project, person, None).id, "Blind round")]
    if person.queue:
        return [QueueChoice(person.queue, queue_of(project, person, None).name)]
    stored = list_queues(project)[::-1]
    kinds = ["open", "ruling"] if person.is_owner else ["open"]
    rows = stored[stored["kind"].isin(kinds)].to_dict("records")
    named = [
        QueueChoice(row["queue"], _menu_name(row["queue"], row["name"], row["size"], row["created_at"])) for row in rows
    ]
    return [QueueChoice(UNLABELLED, UNLABELLED_NAME), *named]


def examples_for(person: Person, latest: Guideline) -> list[Example]:
    """Return the pinned examples that a person may see. They are labelled images of the library."""
    return [] if person.blind else latest.examples


def samples_for(project: Project, person: Person, latest: Guideline) -> list[Sample]:
    """Return the pictures that go with the default text where a person sees no pinned example.

    A blind link gets none if the library holds the sample movie, since its round could then be drawn from that.
    """
    if latest.text != FIRST or examples_for(person, latest):
        return []
    if person.blind and catalog(project)["image_id"].isin(sample_ids()).any():
        return []
    return samples()


def images_of(project: Project, person: Person, tickets: list[str]) -> pd.DataFrame:
    """Return a catalog row for each ticket. A blind person has only her round's tickets; anyone else's are items.

    Where the catalog does not hold the image, the row has `here` false and only what the ticket tells.
    """
    known = _entries_of_round(project, person, tickets) if person.blind else _entries_of_items(tickets)
    table = catalog(project)
    positions = locate(table, known)
    here = positions >= 0
    rows = table.iloc[positions[here]].reset_index().set_axis(known.index[here])
    if not here.all():
        rows = pd.concat([rows, known[~here]]).sort_index()
    return rows.assign(here=here).set_index("item")


def _menu_name(queue: str, name: str, size: int, created_at: str) -> str:
    """Return a name such as "3. Random (200 images, 2027-01-05)", which no other queue has."""
    return f"{queue}. {name} ({counted(size, 'image[s]')}, {created_at[:10]})"


def _entries_of_round(project: Project, person: Person, tickets: list[str]) -> pd.DataFrame:
    entries = queue_of(project, person, None).entries
    if (entries.index.get_indexer(tickets) < 0).any():
        raise UserError("That image is not part of this round.")
    return entries.loc[tickets].reset_index(drop=True)


def _entries_of_items(items: list[str]) -> pd.DataFrame:
    content_ids = [item[:CONTENT_ID_LENGTH] for item in items]
    return pd.DataFrame({"item": items, "image_id": content_ids, "path": "", "frame": 0})
