"""labels.sqlite: transactions that are durable once they return, migrations and backups."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.project.folder import Project

# Script n takes a store from format n to n + 1.
MIGRATIONS = [files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")]
DAILY_BACKUPS = 30


class StoreError(UserError):
    """The store could not be read or written. Nothing of the failed transaction was kept."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def store_path(project: Project) -> Path:
    return project.root / "labels.sqlite"


def migrate(project: Project, *, create: bool = False) -> None:
    """Bring the store to this release's format, after a backup."""
    with _connection(store_path(project), "rwc" if create else "rw") as database:
        if _format(database, store_path(project)) == len(MIGRATIONS):
            return
        with project.lock("migration"):
            if version := _format(database, store_path(project)):
                back_up(project, f"format-{version}")
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                database.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")


@contextmanager
def transaction(project: Project) -> Iterator[sqlite3.Connection]:
    """All of the block is on disk when it ends, or none of it is."""
    # Threads queue on a lock, since SQLite would have them sleep and poll.
    with project.memo("writer", None, threading.RLock), _connection(store_path(project)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield database
        database.execute("COMMIT")


def query(project: Project, sql: str, *values: object) -> pd.DataFrame:
    with _connection(store_path(project)) as database:
        cursor = database.execute(sql, values)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def backups(project: Project) -> list[Path]:
    return sorted((project.root / "backups").glob("labels-*.sqlite"))


def back_up(project: Project, reason: str = "manual") -> Path:
    path = project.root / "backups" / f"labels-{now().replace(':', '')}-{reason}.sqlite"
    with _connection(store_path(project)) as database:
        _copy(database, path)
    return path


def back_up_daily(project: Project) -> None:
    """Take today's backup unless it exists. Only daily backups are ever deleted."""
    daily = [path for path in backups(project) if path.stem.endswith("-daily")]
    if not daily or not daily[-1].name.startswith(f"labels-{now()[:10]}"):
        for path in [*daily, back_up(project, "daily")][:-DAILY_BACKUPS]:
            path.unlink()


def restore(project: Project, backup: Path) -> None:
    """Put a backup in place. What it replaces is kept among the backups, even if it is damaged."""
    store = store_path(project)
    refusal = "A server is running on this project. Stop it, then restore."
    with project.exclusively("server", refusal=refusal), _connection(backup, "ro") as source:
        if not _format(source, backup) or source.execute("PRAGMA integrity_check").fetchone() != ("ok",):
            raise StoreError(f"{backup} is not a sound label store. Choose another backup.")
        _copy(source, draft := project.root / "backups" / "restoring.sqlite")
        kept = draft.with_name(f"labels-{now().replace(':', '')}-before-restore.sqlite")
        for suffix in ("", "-journal"):  # A crash's journal belongs to the old file, and would corrupt the new one.
            if (old := Path(f"{store}{suffix}")).exists():
                old.replace(f"{kept}{suffix}")
        draft.replace(store)
    migrate(project)


def _copy(database: sqlite3.Connection, path: Path) -> None:
    with atomic(path, durable=True) as draft, closing(sqlite3.connect(draft)) as copy:
        database.backup(copy)


def _format(database: sqlite3.Connection, path: Path) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise UserError(
            f"{path} has format {version}, and this release reads {len(MIGRATIONS)}. Upgrade FEE Workbench."
        )
    return version


@contextmanager
def _connection(path: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """A rollback journal, since WAL fails on NFS and Lustre; EXTRA also syncs the journal's removal."""
    try:
        uri = f"{path.absolute().as_uri()}?mode={mode}"
        with closing(sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
    except sqlite3.DatabaseError as error:
        lost = not path.exists() or error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        remedy = (
            "Put a backup in place with `fee labels restore`." if lost else "Check the disk's space and your quota."
        )
        raise StoreError(f"{path}: {error}. {remedy}") from error
