"""Find the files under a project's sources."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pipelines.fluxes.reading import is_flux_table
from pipelines.images.readers import FORMATS, PICTURE_SUFFIXES, SUFFIXES, file_version
from pipelines.library.problems import Problem
from pipelines.project.folder import SETTINGS
from pipelines.project.settings import Source
from pipelines.words import counted

PROJECT_FOLDERS = ("cache", "runs")


class Found(NamedTuple):
    """A file that may be an image. It is read again whenever any of these differs."""

    path: str
    source: str
    size: int  # bytes
    version: str  # of the file, and of the files that are read with it


class Walk:
    """Iterating yields every file that may be an image, and notes what else it meets."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.flux_tables: set[Path] = set()
        self.problems: list[Problem] = []
        self.away: list[str] = []  # sources that are absent or empty
        self._visited: set[tuple[int, int]] = set()
        self._searched_for_tables: set[Path] = set()

    def __iter__(self) -> Iterator[Found]:
        seen: set[str] = set()
        # The deepest source goes first, so that what was said about a subfolder holds for it.
        for source in sorted(self.sources, key=lambda source: -len(source.path)):
            for found in self._source(source.path):
                if found.path not in seen:
                    seen.add(found.path)
                    yield found

    def _source(self, source: str) -> Iterator[Found]:
        path = Path(source)
        if is_away(path):
            self.away.append(source)
        elif path.is_dir():
            yield from self._folder(source, source)
        else:
            self._search_for_tables(path.parent)
            yield _found(source, source)

    def _search_for_tables(self, folder: Path) -> None:
        if folder not in self._searched_for_tables:
            self._searched_for_tables.add(folder)
            self.flux_tables.update(filter(is_flux_table, folder.glob("*")))

    def _folder(self, folder: str, source: str) -> Iterator[Found]:
        pictures = []
        for entry in self._entries(folder):
            name = entry.name.lower()
            try:
                entry.path.encode()
                if entry.is_dir():
                    yield from self._folder(entry.path, source)
                elif name.endswith(SUFFIXES):
                    yield _found(entry.path, source)
                elif name.endswith(PICTURE_SUFFIXES):
                    pictures.append(entry.path)
                elif is_flux_table(entry.name):
                    self.flux_tables.add(Path(entry.path))
            except OSError as error:
                self.problems.append(Problem(entry.path, f"It cannot be read: {error.strerror}."))
            except UnicodeEncodeError:
                self.problems.append(Problem(ascii(entry.path), "Its name is not UTF-8. Rename it."))
        if pictures:
            words = "picture[s] in this folder [was|were] passed over, since [it holds|they hold] no intensities."
            passed_over = counted(len(pictures), words)
            self.problems.append(Problem(pictures[0], f"{passed_over} The formats that are read are {FORMATS}."))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """Return what a folder holds, by name, without hidden files or a project's own folders."""
        try:
            if not self._is_first_visit(folder):
                return []
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self.problems.append(Problem(folder, f"It cannot be listed: {error.strerror}."))
            return []
        if any(entry.name == SETTINGS for entry in entries):
            entries = [entry for entry in entries if entry.name not in PROJECT_FOLDERS]
        return [entry for entry in entries if not entry.name.startswith(".")]

    def _is_first_visit(self, folder: str) -> bool:
        """Return whether a folder is new to the walk. Links can lead to one twice, or round in a circle."""
        status = Path(folder).stat()
        identity = (status.st_dev, status.st_ino)
        is_first = identity not in self._visited
        self._visited.add(identity)
        return is_first


def is_away(path: Path) -> bool:
    """Return whether a source is absent, empty or out of reach."""
    return not exists(path) or is_unmounted(path)


def is_unmounted(path: Path) -> bool:
    """Return whether the path, or the nearest folder above it that exists, is empty or cannot be listed."""
    nearest = next(place for place in (path, *path.parents) if exists(place))
    if not nearest.is_dir():
        return False
    try:
        with os.scandir(nearest) as entries:
            return all(entry.name.startswith(".") for entry in entries)
    except OSError:
        return True


def exists(path: Path) -> bool:
    """Return whether there is such a path. `Path.exists` would raise an error on a stale mount."""
    return os.path.exists(path)  # noqa: PTH110


def _found(path: str, source: str) -> Found:
    status = os.stat(path)  # noqa: PTH116  A Path costs more than the call.
    return Found(path, source, status.st_size, file_version(path, status))
