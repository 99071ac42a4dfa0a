"""The files that the owner has uploaded, each kept as uploads/HASH/NAME in the project."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import UserError
from pipelines.project.folder import SETTINGS, Project

UPLOADS = "uploads"


@dataclass(frozen=True, kw_only=True)
class Upload:
    path: Path
    size: int  # bytes
    time: float  # seconds since 1970
    used_by: str  # what still reads it, in words, or nothing


def list_uploads(project: Project) -> list[Upload]:
    """Returns the uploaded files, the newest first."""
    records = {"the library": project.root / SETTINGS}
    records |= {f"run {spec.parent.name}": spec for spec in project.root.glob("runs/[0-9]*/spec.json")}
    texts = {user: path.read_text(encoding="utf-8") for user, path in records.items()}
    uploads = []
    for path in project.root.glob(f"{UPLOADS}/[!.]*/*"):
        users = [user for user, text in texts.items() if f"{UPLOADS}/{path.parent.name}" in text]
        status = path.stat()
        uploads.append(Upload(path=path, size=status.st_size, time=status.st_mtime, used_by=", ".join(users)))
    return sorted(uploads, key=lambda upload: upload.time, reverse=True)


def delete_upload(project: Project, path: Path) -> None:
    """Delete an uploaded file that nothing in the project reads."""
    upload = next((upload for upload in list_uploads(project) if upload.path == path), None)
    if upload is None:
        raise UserError(f"{path} is not among this project's uploads.")
    if upload.used_by:
        raise UserError(f"{path.name} is used by {upload.used_by}. Remove that first.")
    path.unlink()
    with suppress(OSError):  # The same content may be there under another name.
        path.parent.rmdir()
