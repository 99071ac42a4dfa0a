"""The file labels.sqlite: transactions that are durable once they return, migrations and backups."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Literal

import pandas as pd

from pipelines.errors import UserError
from pipelines.files import atomic, stamp
from pipelines.project.folder import Project

# Script n takes a store from format n - 1 to format n.
MIGRATIONS = [files(__package__).joinpath(f"format-{number}.sql").read_text(encoding="utf-8") for number in (1, 2)]
DAILY_BACKUPS = 30

# How long to wait for another process's lock, in seconds.
READING_PATIENCE = 5.0
WRITING_PATIENCE = 15.0

STORE = "labels.sqlite"
RESTORE = "Put a backup in place with `fee labels restore`."
NEEDS_LOCKS = "Keep the project on a file system that has locks; Lustre needs the mount option `flock`."
LOCKING_ERRORS = ("SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_IOERR_UNLOCK", "SQLITE_IOERR_CHECKRESERVEDLOCK")


class StoreError(UserError):
    """The store could not be read or written. Nothing of the failed transaction was kept."""


def now() -> str:
    """Return the present time in ISO 8601 and UTC, to the millisecond."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def store_path(project: Project) -> Path:
    return project.root / STORE


def create_store(root: Path) -> None:
    """Make the empty store of a new project, or finish one that was begun."""
    root.mkdir(parents=True, exist_ok=True)
    with connect(root / STORE, "rwc") as database:
        _run_migrations(database)


def migrate(project: Project) -> None:
    """Bring the store to this release's format, after a backup. A read-only store is checked and left as it is."""
    path = store_path(project)
    with connect(path) as database:
        if format_of(database, path) == len(MIGRATIONS) or not _is_writable(path):
            return
        with project.lock("migration"):
            found = format_of(database, path)
            if found < len(MIGRATIONS):
                back_up(project, f"format-{found}")
                _run_migrations(database)


@contextmanager
def transaction(project: Project) -> Iterator[sqlite3.Connection]:
    """Yield a connection. All that the block writes is on disk when it ends, or none of it is."""
    # Threads queue on a lock, since SQLite would have them sleep and poll.
    writer = project.memo("writer", None, threading.RLock)
    with writer, connect(store_path(project)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield database
        database.execute("COMMIT")


def query(project: Project, sql: str, *values: object, patience: float = READING_PATIENCE) -> pd.DataFrame:
    """Return the rows of a SELECT statement."""
    with connect(_path_to_read(project), patience=patience) as database:
        cursor = database.execute(sql, values)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def backups(project: Project) -> list[Path]:
    """Return the backups, oldest first."""
    return sorted((project.root / "backups").glob("labels-*.sqlite"))


def backup_path(project: Project, reason: str) -> Path:
    """Return the name for a backup that is taken at this moment."""
    return project.root / "backups" / f"labels-{now().replace(':', '')}-{reason}.sqlite"


def back_up(project: Project, reason: str = "manual") -> Path:
    """Copy the store among the backups, and return the copy's path."""
    path = backup_path(project, reason)
    copy_store(store_path(project), path)
    return path


def back_up_daily(project: Project) -> None:
    """Take today's backup unless it exists. Only daily backups are ever deleted."""
    daily = [path for path in backups(project) if path.stem.endswith("-daily")]
    today = now()[:10]
    if daily and daily[-1].name.startswith(f"labels-{today}"):
        return
    daily.append(back_up(project, "daily"))
    for path in daily[:-DAILY_BACKUPS]:
        path.unlink()


def copy_store(source: Path, target: Path) -> None:
    """Copy a store as it is at one moment, even while it is in use."""
    with connect(source) as database, atomic(target, durable=True) as draft, closing(sqlite3.connect(draft)) as copy:
        # The backup call would wait for a lock without end, so the lock is taken first.
        database.execute("BEGIN")
        format_of(database, source)
        database.backup(copy)


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """Return a store's format. An empty file, and a store that a later release wrote, are refused."""
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found == 0:
        raise StoreError(f"{path} is empty, or is not a label store. {RESTORE}")
    if found > len(MIGRATIONS):
        raise UserError(f"{path} has format {found}, and this release reads {len(MIGRATIONS)}. Upgrade FEE Workbench.")
    return found


@contextmanager
def connect(
    path: Path, mode: Literal["ro", "rw", "rwc"] = "rw", *, patience: float = WRITING_PATIENCE
) -> Iterator[sqlite3.Connection]:
    """Yield a connection, and turn SQLite's errors into a `StoreError` that gives the remedy."""
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=patience, isolation_level=None)) as database:
            # The journal is a rollback journal, since WAL fails on NFS and Lustre. EXTRA also syncs its removal.
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
    except sqlite3.DatabaseError as error:
        raise StoreError(f"{path}: {error}. {_remedy(path, error.sqlite_errorname)}") from error


def _remedy(path: Path, error_name: str) -> str:
    is_lost = not path.exists() or path.stat().st_size == 0
    if error_name.startswith(LOCKING_ERRORS):
        return f"This file system cannot lock files. {NEEDS_LOCKS}"
    if error_name.startswith("SQLITE_BUSY"):  # SQLite also says this where NFS has no lock service.
        return f"Close the program that holds it open. If there is none, locks do not work here. {NEEDS_LOCKS}"
    if error_name == "SQLITE_FULL":
        return "Free some space, and try again."
    if error_name == "SQLITE_IOERR_WRITE":  # SQLite does not tell a full quota from a failing disk.
        return "Your quota may be full. Free some space, and try again."
    if is_lost or error_name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        return RESTORE
    if not _is_writable(path):
        return "You may only read this project. Copy it to a folder of your own to change it."
    return "Check the disk's space and your quota."


def _run_migrations(database: sqlite3.Connection) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    for number, script in enumerate(MIGRATIONS[found:], start=found + 1):
        database.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")


def _is_writable(path: Path) -> bool:
    """Return whether both the file and the folder, which holds its journal, can be written."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _path_to_read(project: Project) -> Path:
    """Return the store's path. A read-only store may have an older format, so a migrated copy stands in for it."""
    path = store_path(project)
    if _is_writable(path):
        return path
    return Path(project.memo("migrated store", stamp(path), lambda: _migrated_copy(path)).name)


def _migrated_copy(path: Path) -> IO[bytes]:
    file = NamedTemporaryFile(suffix=".sqlite")  # noqa: SIM115  It is deleted when the project lets go of it.
    copy_store(path, Path(file.name))
    with connect(Path(file.name)) as database:
        _run_migrations(database)
    return file
