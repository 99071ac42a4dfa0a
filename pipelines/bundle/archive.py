"""Check a ZIP file that claims to be a bundle, and take its files out. Nothing in it is trusted."""

import hashlib
import json
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from pipelines.bundle import layout
from pipelines.bundle.layout import Manifest
from pipelines.errors import UserError, describe

LARGEST_MANIFEST = 32 << 20  # bytes
CHUNK = 1 << 20  # bytes
# What zipfile raises on a broken archive, on one with a password, and on a compression that it lacks.
ZIP_ERRORS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OverflowError


class Damaged(UserError):
    def __init__(self, bundle: Path, fault: str) -> None:
        super().__init__(f"{bundle} is damaged or was altered: {fault}. Ask for a new copy.")


class Foreign(UserError):
    def __init__(self, bundle: Path, reason: str) -> None:
        super().__init__(f"{bundle} is not a bundle: {reason}. Give a file that `fee bundle` wrote.")


def read_manifest(bundle: Path) -> Manifest:
    """Return a bundle's manifest, if the archive holds just the files that it lists, and all of them belong there."""
    with _opened(bundle) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        sizes = {member.filename: member.file_size for member in members}
        if sizes.pop(layout.MANIFEST, LARGEST_MANIFEST) >= LARGEST_MANIFEST:
            raise Foreign(bundle, f"it has no {layout.MANIFEST} of ours")
        manifest = _parsed(bundle, b"".join(_chunks(bundle, archive, layout.MANIFEST)))
    if len(members) != len(sizes) + 1:
        raise Damaged(bundle, "it holds two files of one name")
    for name in sorted({*sizes, *manifest.files, *layout.REQUIRED}):
        if name not in sizes:
            raise Damaged(bundle, f"{name!r} is missing")
        if not layout.belongs(name):
            raise Damaged(bundle, f"it holds {name!r}, which no bundle does")
        if name not in manifest.files:
            raise Damaged(bundle, f"its manifest does not list {name!r}")
        if sizes[name] != manifest.files[name].size:
            raise Damaged(bundle, f"{name!r} has another size than its manifest says")
    return manifest


def extract(bundle: Path, manifest: Manifest, folder: Path) -> None:
    """Write a bundle's files into an empty folder, and refuse any whose checksum is wrong."""
    needed = sum(checksum.size for checksum in manifest.files.values())
    if needed > shutil.disk_usage(folder).free:
        raise UserError(f"{bundle} unpacks to {needed / 1e6:,.1f} MB, for which there is no room. Choose another disk.")
    with _opened(bundle) as archive:
        for name, checksum in manifest.files.items():
            if any(str(above) in manifest.files for above in Path(name).parents):
                raise Damaged(bundle, f"{name!r} lies within another file")
            digest = hashlib.sha256()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                for chunk in _chunks(bundle, archive, name):
                    digest.update(chunk)
                    file.write(chunk)
            if digest.hexdigest() != checksum.sha256:
                raise Damaged(bundle, f"{name!r} does not have the checksum that its manifest gives")


@contextmanager
def _opened(bundle: Path) -> Iterator[zipfile.ZipFile]:
    if not bundle.is_file():
        raise UserError(f"{bundle} is not a file on this machine. Check the path.")
    with bundle.open("rb") as file:
        starts_as_zip = file.read(2) == b"PK"
        try:
            archive = zipfile.ZipFile(file)
        except (*ZIP_ERRORS, OSError) as error:
            if starts_as_zip:
                raise Damaged(bundle, "its list of files cannot be read, as after a broken download") from error
            raise Foreign(bundle, "it is not a ZIP file") from error
        with archive:
            yield archive


def _chunks(bundle: Path, archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield a member's bytes. zipfile gives no more of them than the size that it lists."""
    try:
        with archive.open(name) as member:
            while chunk := member.read(CHUNK):
                yield chunk
    except (*ZIP_ERRORS, OSError) as error:
        raise Damaged(bundle, f"{name!r} cannot be unpacked") from error


def _parsed(bundle: Path, text: bytes) -> Manifest:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Damaged(bundle, "its manifest cannot be read") from error
    if not isinstance(content, dict) or content.get("kind") != layout.KIND:
        raise Foreign(bundle, "its manifest is another program's")
    found = content.get("format")
    if isinstance(found, int) and found > layout.FORMAT:
        raise UserError(f"{bundle} has format {found}, and this release reads {layout.FORMAT}. Upgrade FEE Workbench.")
    try:
        return Manifest.model_validate(content)
    except ValidationError as error:
        raise Damaged(bundle, f"in its manifest, {describe(error).partition('. ')[0].rstrip('.')}") from error
