"""Queues: ordered images to label. One is always there, of the unlabelled views; the others are stored."""

import secrets
from dataclasses import dataclass

import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.labels.database import now, query, transaction
from pipelines.labels.decisions import PLACE, Kind
from pipelines.labels.resolution import answers, located
from pipelines.library.catalog import among, catalog, catalog_version, locate
from pipelines.project.folder import Project

UNLABELLED = "unlabelled"
BY_SCORE = {
    "uncertain": "Most uncertain and varied",
    "errors": "Likely label errors",
}  # names of queues that scores pick


@dataclass(frozen=True)
class Queue:
    id: str
    name: str
    kind: Kind  # of the decisions made in it
    entries: pd.DataFrame  # `item`, `image_id`, `path` and `frame` when it was made, indexed by ticket


@dataclass(frozen=True)
class Standing:
    """Where one person is in a queue."""

    waiting: pd.Index  # tickets in order; those put off come last, and those whose image is gone are left out
    done: int
    decisions: pd.DataFrame  # hers in this queue, oldest first


def create_queue(project: Project, images: pd.DataFrame, *, name: str, kind: Kind = "open") -> str:
    """Store catalog rows as a queue, one image a view, in the order given. Returns its id."""
    images = images.drop_duplicates("view").reset_index()
    if images.empty:
        raise UserError(f"No image fits “{name}”, so there is no queue to make.")
    tickets = [secrets.token_hex(12) for _ in range(len(images))] if kind == "blind" else images["item"].tolist()
    with transaction(project) as database:
        queue = database.execute("INSERT INTO queues VALUES (NULL, ?, ?, ?)", (name, kind, now())).lastrowid
        rows = zip(tickets, *(images[column].tolist() for column in PLACE), strict=True)
        database.executemany(
            "INSERT INTO queue_items VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((queue, position, *row) for position, row in enumerate(rows)),
        )
    return str(queue)


def list_queues(project: Project) -> pd.DataFrame:
    size = "(SELECT MAX(position) + 1 FROM queue_items WHERE queue = id) AS size"
    return query(project, f"SELECT CAST(id AS TEXT) AS queue, name, kind, {size}, created_at FROM queues ORDER BY id")


def get_queue(project: Project, queue: str) -> Queue:
    def unlabelled() -> Queue:
        table = catalog(project)
        # Content ids are hashes: a random order, which holds while the catalog grows.
        shown = table.loc[table["shown"], PLACE[1:]].sort_values("image_id")
        return Queue(UNLABELLED, "Unlabelled, at random", "open", shown.assign(item=shown.index))

    def stored() -> Queue:
        found = query(project, "SELECT name, kind FROM queues WHERE CAST(id AS TEXT) = ?", queue)
        if found.empty:
            raise unknown("queue", queue, [UNLABELLED, *list_queues(project)["queue"]])
        sql = f"SELECT ticket, {', '.join(PLACE)} FROM queue_items WHERE queue = ? ORDER BY position"
        return Queue(queue, found["name"][0], found["kind"][0], query(project, sql, int(queue)).set_index("ticket"))

    if queue == UNLABELLED:
        return project.memo(("queue", queue), catalog_version(project), unlabelled)
    return project.memo(("queue", queue), None, stored)


def standing(project: Project, queue: Queue, annotator: str) -> Standing:
    table, made = catalog(project), located(project)
    mine = made[(made["annotator"] == annotator) & (made["queue"] == queue.id)]
    positions = project.memo(("positions", queue.id), catalog_version(project), lambda: locate(table, queue.entries))
    views = pd.Series(table["view"].array.take(positions, allow_fill=True), queue.entries.index).dropna()
    if queue.id == UNLABELLED:
        given = answers(project).query("kind != 'blind'")
        finished = among(views, given.loc[given["annotator"] == annotator, "view"])
        # Views that nobody has labelled go first.
        waiting = views[~finished].iloc[among(views[~finished], given["view"]).argsort(kind="stable")]
    else:
        finished = among(views, mine.loc[mine["label"] != "later", "view"])
        waiting = views[~finished]
    put_off = mine[mine["label"] == "later"].drop_duplicates("view", keep="last")["view"].dropna()
    order = pd.Index(put_off).get_indexer(waiting).argsort(kind="stable")
    return Standing(waiting.index[order], int(finished.sum()), mine)
