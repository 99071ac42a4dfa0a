"""Decisions: appended, never changed. Undo appends a retraction."""

import uuid
from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.labels.database import now, query, store_path, transaction
from pipelines.library.catalog import PARAMETERS
from pipelines.project.folder import Project

Answer = Literal["fee", "non-fee", "unsure", "bad-image", "later"]
Kind = Literal["open", "imported", "blind", "ruling"]

PLACE = ["item", "image_id", "path", "frame"]
DEFAULTS = {"kind": "open", "round": "", "queue": "", "ticket": "", "score_visible": False, "guideline": 0, "note": ""}
COLUMNS = ["id", "annotator", "label", *PLACE, *DEFAULTS, "decided_at"]
LONGEST_NAME, LONGEST_NOTE = 80, 2000


def check_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UserError(f"An annotator's name needs 1 to {LONGEST_NAME} characters.")
    return name


def record(project: Project, images: pd.DataFrame, **fields: object) -> None:
    """Append a decision on each of these catalog rows. It is on disk when this returns.

    `annotator` and `label` are needed; each field is one value or one a row. A decision whose `id` is stored already
    is a replay, and does nothing.
    """
    if images.empty:
        return
    rows = images.reset_index()
    made = {"id": [uuid.uuid4().hex for _ in range(len(rows))], "decided_at": now()}
    new = rows[PLACE].assign(**(DEFAULTS | made | fields))[COLUMNS]
    for name, valid in (("label", get_args(Answer)), ("kind", get_args(Kind))):
        if wrong := set(new[name].unique()) - set(valid):
            raise unknown(name, wrong.pop(), valid)
    parameters = rows.reindex(columns=list(PARAMETERS)).to_json(orient="records", lines=True, double_precision=10)
    values = zip(*(new[name].tolist() for name in COLUMNS), parameters.splitlines(), strict=True)
    with transaction(project) as database:
        database.executemany(
            f"INSERT INTO decisions ({', '.join(COLUMNS)}, parameters) VALUES (?{', ?' * len(COLUMNS)})"
            " ON CONFLICT (id) DO NOTHING",
            values,
        )


def retract(project: Project, ids: Iterable[str], *, annotator: str) -> None:
    """Undo decisions of one's own; the one before each is in force again."""
    with transaction(project) as database:
        database.executemany(
            "INSERT OR IGNORE INTO retractions SELECT id, ? FROM decisions WHERE id = ? AND annotator = ?",
            ((now(), decision, annotator) for decision in ids),
        )


def labels_version(project: Project) -> tuple[int, ...]:
    """Changes with every decision and undo."""
    counts = query(project, "SELECT (SELECT IFNULL(MAX(seq), 0) FROM decisions), (SELECT COUNT(*) FROM retractions)")
    return store_path(project).stat().st_ino, *counts.iloc[0]


def decisions(project: Project) -> pd.DataFrame:
    """Every decision that has not been undone, oldest first, indexed by `seq`."""
    version = labels_version(project)
    read: dict[str, pd.DataFrame] = project.memo("decisions read", version[0], dict)

    def refresh() -> pd.DataFrame:
        last = read["all"].index[-1] if len(read.get("all", ())) else 0
        new = query(project, f"SELECT seq, {', '.join(COLUMNS)} FROM decisions WHERE seq > ?", int(last))
        numbers = {"seq": np.int64, "frame": np.int64, "guideline": np.int64, "score_visible": bool}
        new = new.astype(dict.fromkeys(COLUMNS, "str") | numbers).set_index("seq")
        read["all"] = pd.concat([read["all"], new]) if last else new
        undone = query(project, "SELECT seq FROM retractions JOIN decisions ON decision = id")["seq"]
        return read["all"].drop(index=undone, errors="ignore")

    return project.memo("decisions", version, refresh)
