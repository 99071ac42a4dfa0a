"""Files that appear whole or not at all, though the writer is killed or the disk is full."""

import errno
import io
import os
import re
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

DRAFT = re.compile(r"\.draft-(?P<machine>[0-9a-f]{8})-(?P<pid>[0-9]{1,9})-[0-9a-f]{8}")
ABANDONED_AFTER = 2 * 24 * 3600  # seconds without a change, for the draft of a process on another machine
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DISK_FULL = "The disk or your quota is full."


@contextmanager
def atomic(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a hidden name to write to, and rename it to `path` if the block succeeds.

    `durable` flushes the file to disk first, for what cannot be computed again. Whatever a library raises for a full
    disk becomes an OSError that names `path`.
    """
    draft = new_draft(path.parent, path.suffix)
    try:
        yield draft
        if path.suffix == ".safetensors":  # That library makes its files private, whatever the umask is.
            _give_usual_mode(draft)
        if durable:
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except Exception as error:
        if is_disk_full(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        if isinstance(error, OSError) and error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def buffered(path: Path, *, durable: bool = False) -> Iterator[io.BytesIO]:
    """Yield a file in memory, and write it to `path` as `atomic` does if the block succeeds.

    Write HDF5 and NetCDF this way, since that library crashes the process when its own write finds the disk full.
    """
    memory = io.BytesIO()
    yield memory
    with atomic(path, durable=durable) as draft:
        draft.write_bytes(memory.getbuffer())


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Yield a new hidden folder in `parent`, which only its user can read, and remove it afterwards."""
    folder = new_draft(parent)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def new_draft(folder: Path, suffix: str = "") -> Path:
    """Returns a free hidden name in a folder, which is made if need be.

    The name tells whose draft it is, so that the next process to write there can remove what a killed one has left.
    """
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder)
    return folder / f".draft-{_machine()}-{os.getpid()}-{secrets.token_hex(4)}{suffix}"


def is_disk_full(error: BaseException) -> bool:
    """Returns whether a write failed for lack of room. Some libraries say so only in their messages."""
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return True
    return any(os.strerror(number) in str(error) for number in NO_ROOM)


def system_error_in_words(error: OSError) -> str:
    """Returns a line for what the system refused, which names the file if the error does."""
    place = f"{error.filename}: " if error.filename else ""
    if is_disk_full(error):
        return f"{place}{DISK_FULL} Free some space, and try again."
    return f"{place}{error.strerror}." if error.strerror else str(error)


def stamp(path: Path) -> tuple[int, int, int] | None:
    """Returns a value that changes whenever the file does, or None if the file is absent."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _give_usual_mode(path: Path) -> None:
    """Give a file the permissions that any new file in its folder gets."""
    sample = new_draft(path.parent)
    sample.touch()
    try:
        shutil.copymode(sample, path)
    finally:
        sample.unlink()


@cache
def _machine() -> str:
    """Returns a code for the processes whose ids this one can look up. Containers on one host have their own."""
    container = 0
    with suppress(OSError):
        container = Path("/proc/self/ns/pid").stat().st_ino
    return f"{zlib.crc32(f'{socket.gethostname()} {container}'.encode()):08x}"


@cache  # A process looks once, since a folder may hold 100,000 images.
def _remove_abandoned_drafts(folder: Path) -> None:
    for path in folder.glob(".draft-*"):
        with suppress(OSError):
            if not _is_abandoned(path):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_abandoned(draft: Path) -> bool:
    writer = DRAFT.match(draft.name)
    if writer is None:
        return False
    if writer["machine"] != _machine():
        return time.time() - draft.stat().st_mtime > ABANDONED_AFTER
    try:
        os.kill(int(writer["pid"]), 0)  # This sends no signal.
    except ProcessLookupError:
        return True
    return False
