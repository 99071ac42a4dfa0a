"""The routes of path fields, for the owner only: the server's folders, and files from the owner's computer."""

import asyncio
import hashlib
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO, cast

from pydantic import BaseModel
from tornado.http1connection import HTTP1Connection
from tornado.web import stream_request_body

from fee_app.server.route import Route
from pipelines.errors import UserError
from pipelines.files import new_draft
from pipelines.labels.access import Right
from pipelines.project.uploads import UPLOADS, delete_upload, list_uploads

MOST_ENTRIES = 500
LARGEST_UPLOAD = 2_000_000_000  # bytes
LONGEST_NAME = 255  # bytes


def list_folder(path: Path, match: str = "") -> dict[str, object]:
    """Returns the nearest folder at or above a path, with the entries whose names contain `match`.

    Folders come first, and their size is None. Hidden entries are listed only if `match` starts with a dot.
    """
    path = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111  Links and an unknown ~name stay.
    folder = next(place for place in (path, *path.parents) if os.path.isdir(place))  # noqa: PTH112  It never raises.
    try:
        with os.scandir(folder) as scan:
            found = [entry for entry in scan if match.casefold() in entry.name.casefold()]
    except OSError as error:
        raise UserError(f"{folder} cannot be listed: {error.strerror}.") from error
    if not match.startswith("."):
        found = [entry for entry in found if not entry.name.startswith(".")]
    found.sort(key=lambda entry: (not _is_folder(entry), entry.name.casefold()))
    entries = [{"name": entry.name, "path": entry.path, "size": _size(entry)} for entry in found[:MOST_ENTRIES]]
    return {"folder": str(folder), "parent": str(folder.parent), "entries": entries, "count": len(found)}


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return entry.is_dir()
    return False


def _size(entry: os.DirEntry[str]) -> int | None:
    if _is_folder(entry):
        return None
    with suppress(OSError):
        return entry.stat().st_size
    return 0


class Folders(Route):
    """api/folders?path=&match= lists a folder, by default the one that the server was started in."""

    reading = Right.MANAGE

    async def get(self) -> None:
        path = Path(self.get_argument("path", ""))
        match = self.get_argument("match", "")
        self.write(await self.off_loop(lambda: list_folder(path, match), self.hub.slow))


class Deletion(BaseModel):
    delete: Path


class Uploaded(Route):
    """api/uploaded lists the files that were uploaded. A POST deletes one first."""

    reading = Right.MANAGE

    async def get(self) -> None:
        uploads = await self.off_loop(lambda: list_uploads(self.project), self.hub.slow)
        files = [asdict(upload) | {"name": upload.path.name, "path": str(upload.path)} for upload in uploads]
        self.write({"files": files})

    async def post(self) -> None:
        path = self.body(Deletion).delete
        await self.off_loop(lambda: delete_upload(self.project, path))
        await self.get()


@stream_request_body
class Uploads(Route):
    """A POST to api/uploads?name= keeps its body as uploads/HASH/NAME in the project, and gives that path.

    The hash is of the content, so a corrected file has a new path and nothing is ever overwritten.
    """

    SUPPORTED_METHODS = ("POST",)

    _draft: IO[bytes] | None = None
    _failure: OSError | None = None

    def prepare(self) -> None:
        super().prepare()
        self._name = Path(self.get_argument("name")).name
        if self._name in ("", "..") or len(os.fsencode(self._name)) > LONGEST_NAME:
            raise UserError("That is no name for a file. Rename it, and upload it again.")
        if int(self.request.headers.get("Content-Length", 0)) > LARGEST_UPLOAD:
            raise UserError(f"{self._name} is larger than 2 GB. Copy it to the server, and browse for it there.")
        cast(HTTP1Connection, self.request.connection).set_max_body_size(LARGEST_UPLOAD)
        self._folder = self.project.root / UPLOADS
        self._draft = new_draft(self._folder).open("xb")
        self._hash = hashlib.sha256()

    async def data_received(self, chunk: bytes) -> None:
        if self._draft is None or self._failure is not None:
            return
        self._hash.update(chunk)
        try:
            await asyncio.to_thread(self._draft.write, chunk)
        except OSError as error:  # It is reported when the whole body has come, since only then is a reply read.
            self._failure = error

    def post(self) -> None:
        assert self._draft is not None
        if self._failure is not None:
            raise self._failure
        self._draft.close()
        path = self._folder / self._hash.hexdigest()[:8] / self._name
        path.parent.mkdir(exist_ok=True)
        if not path.exists():
            Path(self._draft.name).replace(path)
        self.write({"path": str(path)})

    def on_finish(self) -> None:
        self._discard_draft()

    def on_connection_close(self) -> None:
        self._discard_draft()
        super().on_connection_close()

    def _discard_draft(self) -> None:
        if self._draft is not None:
            with suppress(OSError):
                self._draft.close()
            Path(self._draft.name).unlink(missing_ok=True)
            self._draft = None
