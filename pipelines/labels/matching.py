"""Find the images that a sheet's rows name."""

import os
from collections import defaultdict
from pathlib import Path

import pandas as pd

from pipelines.library.catalog import locate


def match(sheet: pd.DataFrame, table: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Add each row's catalog `position`, or -1 and the `problem`. Relative paths start at `folder`.

    A content id decides where there is one. Else a path matches in full, or by the longest ending that is unique,
    so a bare name or a path from another machine will do.
    """
    finder = _Finder(table, folder)
    by_content = locate(table, sheet.assign(item="", frame=sheet["frame"].clip(lower=0)))
    results = [
        (position, "") if position >= 0 else finder.find(path, frame, image_id)
        for position, path, frame, image_id in zip(
            by_content, *(sheet[name].tolist() for name in ("path", "frame", "image_id")), strict=True
        )
    ]
    return sheet.assign(position=[position for position, _ in results], problem=[problem for _, problem in results])


class _Finder:
    def __init__(self, table: pd.DataFrame, folder: Path) -> None:
        self.folder = str(folder.absolute())
        self.frames: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for position, (path, frame) in enumerate(zip(table["path"].tolist(), table["frame"].tolist(), strict=True)):
            self.frames[path][frame] = position
        self.endings: list[dict[str, list[str]]] = []

    def find(self, path: str, frame: int, image_id: str) -> tuple[int, str]:
        if len(image_id) == 16 or not path:
            return -1, "no image of the library has this content id"
        path = path.replace("\\", "/")
        full = os.path.normpath(os.path.join(self.folder, os.path.expanduser(path)))  # noqa: PTH111, PTH118
        files = [full] if full in self.frames else self._by_ending(os.path.normpath(path))
        if len(files) != 1:
            return -1, f"{len(files)} files have this name; give more of the path" if files else "not in the library"
        frames = self.frames[files[0]]
        if frame < 0 and len(frames) > 1:
            return -1, "the file is a movie; add a `frame` column"
        position = frames.get(max(frame, 0), -1)
        return position, "" if position >= 0 else f"the file has no readable frame {frame}"

    def _by_ending(self, path: str) -> list[str]:
        """Where the row's folders and the file's differ, it may be another simulation's file of the same name."""
        parts = [part for part in path.lower().split("/") if part not in ("", "..")]
        for depth in range(len(parts), 0, -1):
            if files := self._ending_in(depth).get("/".join(parts[-depth:])):
                # A name that spells out its parameters needs no folder to tell it apart.
                return files if depth >= min(len(parts), 2) or "spin" in parts[-1] else []
        return []

    def _ending_in(self, depth: int) -> dict[str, list[str]]:
        while len(self.endings) < depth:
            count, endings = len(self.endings) + 1, defaultdict(list)
            for path in self.frames:
                endings["/".join(path.lower().split("/")[-count:])].append(path)
            self.endings.append(endings)
        return self.endings[depth - 1]
