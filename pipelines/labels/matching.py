"""Find the images that a sheet's rows name."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pandas as pd

from pipelines.labels.schema import CONTENT_ID_LENGTH
from pipelines.labels.sheet_words import DATA_SUFFIX, IMAGE_NAME, PICTURE_SUFFIX
from pipelines.library.catalog import locate

PICTURE = re.compile(rf"(?i){PICTURE_SUFFIX}$")
SUFFIXES = re.compile(rf"(?i)(?:{DATA_SUFFIX})?(?:{PICTURE_SUFFIX})?$")
# Label Studio puts these before the names of uploaded and of local files.
TOOL_PREFIX = re.compile(r".*/upload/\d+/(?:[0-9a-f]{8}-)?|.*/local-files/?\?d=")
SIMULATION_FOLDER = re.compile(r"\d|mad|sane")


class Match(NamedTuple):
    position: int  # in the catalog, or -1
    problem: str = ""


def match(sheet: pd.DataFrame, table: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Return the sheet with each row's catalog `position`, or -1 and the `problem`. Relative paths start at `folder`.

    A content id decides where there is one. Otherwise a path matches in full, or by the longest ending that is unique,
    so a bare name or a path from another machine will do. A picture stands for the file that it is named after.
    """
    finder = _Finder(table, folder)
    by_content = locate(table, sheet.assign(item="", frame=sheet["frame"].clip(lower=0)))
    rows = sheet[["path", "frame", "image_id"]].itertuples(index=False)
    matches = [
        Match(position) if position >= 0 else finder.find(*row) for position, row in zip(by_content, rows, strict=True)
    ]
    return sheet.assign(position=[found.position for found in matches], problem=[found.problem for found in matches])


class _Finder:
    def __init__(self, table: pd.DataFrame, folder: Path) -> None:
        self._folder = folder.absolute()
        self._positions: defaultdict[str, dict[int, int]] = defaultdict(dict)  # by path, then by frame
        for position, (path, frame) in enumerate(zip(table["path"].tolist(), table["frame"].tolist(), strict=True)):
            self._positions[path][frame] = position
        self._names = _Endings(self._positions, _parts)
        self._stems = _Endings(self._positions, _parts_without_suffix)

    def find(self, path: str, frame: int, image_id: str) -> Match:
        if len(image_id) == CONTENT_ID_LENGTH or not path:
            return Match(-1, "no image of the library has this content id")
        if path.isdecimal():
            return Match(-1, "a number does not name an image; give its file's name")
        files = self._files(path.replace("\\", "/"))
        if not files:
            return Match(-1, "not in the library")
        if len(files) > 1:
            return Match(-1, f"{len(files)} files have this name; give more of the path")
        positions = self._positions[files[0]]
        if frame < 0 and len(positions) > 1:
            return Match(-1, "the file is a movie; add a `frame` column")
        if max(frame, 0) not in positions:
            return Match(-1, f"the file has no readable frame {frame}")
        return Match(positions[max(frame, 0)])

    def _files(self, path: str) -> list[str]:
        full = os.path.normpath(os.path.join(self._folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118
        if full in self._positions:
            return [full]
        if PICTURE.search(path):
            return self._stems.files(TOOL_PREFIX.sub("", unquote(path)), any_plain_folder=True)
        files = self._names.files(path)
        if not files and not IMAGE_NAME.search(path):
            return self._stems.files(path)
        return files


class _Endings:
    """The library's files by the last few parts of their paths, as `split` gives those."""

    def __init__(self, paths: Iterable[str], split: Callable[[str], list[str]]) -> None:
        self._paths = paths
        self._split = split
        self._by_depth: dict[int, dict[str, list[str]]] = {}

    def files(self, path: str, *, any_plain_folder: bool = False) -> list[str]:
        """Return the files that share the longest ending with this path.

        Where only the name is shared and the folders differ, it may be another simulation's file. That is no match,
        unless the name spells out its parameters, or a folder such as `pngs` is allowed for.
        """
        parts = self._split(os.path.normpath(path))
        for depth in range(len(parts), 0, -1):
            files = self._ending_in(depth).get("/".join(parts[-depth:]))
            if not files:
                continue
            if depth > 1 or len(parts) == 1 or "spin" in parts[-1]:
                return files
            if any_plain_folder and not SIMULATION_FOLDER.search(parts[-2]):
                return files
        return []

    def _ending_in(self, depth: int) -> dict[str, list[str]]:
        if depth not in self._by_depth:
            endings = defaultdict(list)
            for path in self._paths:
                endings["/".join(self._split(path)[-depth:])].append(path)
            self._by_depth[depth] = endings
        return self._by_depth[depth]


def _parts(path: str) -> list[str]:
    return [part for part in path.lower().split("/") if part not in ("", "..")]


def _parts_without_suffix(path: str) -> list[str]:
    """Uploading a picture also turns the spaces in its name to underscores, and drops any plus sign."""
    stem = SUFFIXES.sub("", path, count=1)
    return _parts(stem.replace(" ", "_").replace("+", ""))
