"""A copy of the label store that can be handed to others."""

import sqlite3
from functools import cache
from pathlib import Path

from pipelines.bundle.redacting import Redaction
from pipelines.labels.database import connect, copy_store, query, store_path
from pipelines.project.folder import Project

# A ruling that the owner imported from her own export stays a ruling under the next owner.
OWN_RULINGS = "UPDATE decisions SET imported_from = '' WHERE kind = 'ruling' AND annotator = ?"
WITHOUT_PATHS = (
    "DELETE FROM invitations",
    "UPDATE decisions SET path = stand_in(path)",
    "UPDATE queue_items SET path = stand_in(path)",
    "UPDATE guidelines SET examples = redacted_json(examples)",
)
# Notes, and the names of files and of queues, can name anybody.
WITHOUT_NAMES = (
    "UPDATE decisions SET annotator = words(annotator), round = words(round), queue = words(queue), note = ''",
    "UPDATE decisions SET imported_from = 'a file' WHERE imported_from != ''",
    "UPDATE decisions SET queue = 'import' WHERE queue GLOB 'import of *'",
    """UPDATE decisions SET batch = 'import-' || first
       FROM (SELECT batch AS old, MIN(seq) AS first FROM decisions WHERE batch GLOB 'import-of-*' GROUP BY batch)
       WHERE batch = old""",
    "UPDATE queues SET name = 'Queue ' || id",
    "UPDATE guidelines SET text = words(text)",
    "UPDATE guideline_readings SET annotator = 'was ' || annotator",  # No two may be equal on the way.
    "UPDATE guideline_readings SET annotator = words(SUBSTR(annotator, 5))",
)


def names_in_store(project: Project) -> list[str]:
    """Return the names of all who have labelled, been invited or read the guideline, in order of appearance."""
    selections = (
        "SELECT annotator FROM decisions GROUP BY annotator ORDER BY MIN(seq)",
        "SELECT annotator FROM invitations",
        "SELECT annotator FROM guideline_readings",
    )
    return [name for selection in selections for name in query(project, selection)["annotator"]]


def copy_labels(project: Project, target: Path, redaction: Redaction, *, anonymous: bool) -> None:
    """Write every decision, queue and version of the guideline to a new store, which has no invitations."""
    copy_store(store_path(project), target)
    with connect(target) as database:
        database.create_function("stand_in", 1, redaction.path)
        database.create_function("words", 1, cache(redaction.words))
        database.create_function("redacted_json", 1, redaction.json)
        database.execute("PRAGMA synchronous = OFF")
        triggers = _drop_triggers(database)
        database.execute(OWN_RULINGS, (project.settings.owner,))
        for statement in [*WITHOUT_PATHS, *(WITHOUT_NAMES if anonymous else ()), *triggers]:
            database.execute(statement)
        database.execute("VACUUM")  # What was replaced would otherwise stay in the file's free pages.


def _drop_triggers(database: sqlite3.Connection) -> list[str]:
    """Drop the triggers that keep decisions from changing, and return the statements that make them again."""
    triggers = dict(database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall())
    for name in triggers:
        database.execute(f'DROP TRIGGER "{name}"')
    return list(triggers.values())
