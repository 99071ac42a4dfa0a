"""The outlines of a project's FEE frames. They are cached by each input's key and its camera, for all detectors.

A scoring job makes them for its FEE frames, and whatever is missing is made when it is first asked for.
"""

import secrets
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.cnn.deprojection import PLANE_QUANTITIES, plane_columns
from pipelines.cnn.input_keys import KEY_COLUMNS, input_ids, input_keys, keyed_image
from pipelines.cnn.outliner import shipped_hash
from pipelines.cnn.outlines import CAVITY_QUANTITIES, Outline, cavity_columns, outline_of
from pipelines.cnn.scores import scores
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runs import Run
from pipelines.library.catalog import catalog
from pipelines.numerics.arrays import Booleans
from pipelines.project.folder import Project

VERSION = 2  # Raise it with any change to how an outline follows from the weights, or to how it is stored.
CHUNK = 500  # images a task, and so a file
WORTH_SPREADING = 4000  # Fewer images are done before workers have started.
AREAS = ["cavity_area", "cavity_area_rg"]
CAMERA = ["spin", "inclination"]
MEASURES = CAVITY_QUANTITIES | PLANE_QUANTITIES

# One row for each input and camera. An image that shows no cavity has nothing but its `input`.
STORED = pa.schema(
    [
        ("input", pa.int64()),
        *((name, pa.float64()) for name in (*MEASURES, "theta_g", "width", "height")),
        ("line", pa.binary()),  # [east or north, point] in single precision
    ]
)


def cavities(project: Project, rows: pd.DataFrame, run: Run | None = None) -> pd.DataFrame:
    """Return `MEASURES` for catalog rows, by the verdicts of the active run or another.

    The FEE frames are those that a vote calls so, and those with a 1 in the column `fee`, if the rows have it. The
    areas are 0 in any other frame that has a verdict. All else is missing where there is no outline.
    """
    votes = scores(project, run).loc[rows.index]
    is_fee = _called_fee(votes)
    if "fee" in rows:
        is_fee = is_fee | (rows["fee"] == 1).to_numpy()
    values = np.full((len(rows), len(MEASURES)), np.nan)
    values[is_fee] = _stored_for(project, rows[is_fee])[list(MEASURES)].to_numpy()
    table = pd.DataFrame(values, rows.index, list(MEASURES))
    table.loc[~is_fee & votes["consensus"].notna().to_numpy(), AREAS] = 0.0
    return table


def outlines(project: Project, rows: pd.DataFrame) -> dict[str, Outline]:
    """Return by item the outlines of catalog rows that have been joined to their `cavities`."""
    outlined = rows[rows["cavity_area_rg"] > 0]
    stored = _stored_for(project, outlined).set_axis(outlined.index).dropna(subset="line")
    found = {}
    for item, line, theta_g, width, height in stored[["line", "theta_g", "width", "height"]].itertuples():
        east, north = np.frombuffer(line, "<f4").reshape(2, -1).astype(float)
        found[item] = Outline(east, north, theta_g, (width, height))
    return found


def outline_library(project: Project, run: Run, progress: Progress = silent, scheduler: str | None = None) -> None:
    """Outline the images that a run calls FEE, unless that has been done."""
    images = catalog(project)[_called_fee(scores(project, run))]
    missing = images[~_ids(images).isin(_stored(project).index)]
    _outline(project, missing, progress, scheduler, inline=len(missing) < WORTH_SPREADING)


def _called_fee(votes: pd.DataFrame) -> Booleans:
    return ((votes["consensus"] == 1) | (votes["majority"] == 1)).to_numpy()


def _ids(images: pd.DataFrame) -> pd.Series:
    """Return a 64-bit hash of all that each image's row of `STORED` depends on."""
    return pd.util.hash_pandas_object(images[CAMERA].assign(input=input_ids(images)), index=False).astype(np.int64)


def _stored_for(project: Project, images: pd.DataFrame) -> pd.DataFrame:
    """Return a row of `STORED` for each image, after outlining those that have none. It is empty if that fails."""
    ids = _ids(images)
    stored = _stored(project)
    is_missing = stored.index.get_indexer(ids) < 0
    if is_missing.any():
        _outline(project, images[is_missing], silent, None, inline=True)
        stored = _stored(project)
    return stored.reindex(ids)


def _outline(
    project: Project, images: pd.DataFrame, progress: Progress, scheduler: str | None, *, inline: bool
) -> None:
    wanted = images.loc[~_ids(images).duplicated().to_numpy(), ["path", "frame", *KEY_COLUMNS, *CAMERA]]
    if wanted.empty:
        return
    chunks = [wanted.iloc[first : first + CHUNK] for first in range(0, len(wanted), CHUNK)]
    done = 0
    for part in spread(_outline_chunk, chunks, scheduler=scheduler, inline=inline):
        if len(part):
            with atomic(_folder(project) / f"{secrets.token_hex(8)}.parquet") as draft:
                pq.write_table(part, draft)
        done += len(part)
        progress("Outlining cavities", done, len(wanted))


def _outline_chunk(images: pd.DataFrame) -> pa.Table:
    """Return the rows of `STORED` for the images that can be read. This may run on a worker."""
    found = {}
    for item, key, path, frame in zip(images.index, input_keys(images), images["path"], images["frame"], strict=True):
        with suppress(UserError):
            found[item] = outline_of(keyed_image(key, path, frame), key.theta_g)
    read = images.loc[list(found)]
    lines = list(found.values())
    parts = [
        pd.DataFrame(
            [_record(outline) for outline in lines], range(len(lines)), ["theta_g", "width", "height", "line"]
        ),
        cavity_columns(lines),
        plane_columns(lines, read["spin"], read["inclination"]),
    ]
    table = pd.concat(parts, axis=1).assign(input=_ids(read).to_numpy())
    return pa.Table.from_pandas(table, STORED, preserve_index=False)


def _record(outline: Outline | None) -> dict[str, object]:
    if outline is None:
        return {"line": None}
    width, height = outline.field
    line = np.array([outline.east, outline.north], "<f4").tobytes()
    return {"theta_g": outline.theta_g, "width": width, "height": height, "line": line}


def _stored(project: Project) -> pd.DataFrame:
    """Return all that is stored, indexed by `_ids`."""
    folder = _folder(project)
    return project.memo("outlines", folder, _Shelf).holding(set(folder.glob("[!.]*")))


class _Shelf:
    """The rows of some files. A file never changes, so only those that are new are read."""

    def __init__(self) -> None:
        self._reading = threading.Lock()
        self._files: set[Path] = set()
        self._rows = _read([])

    def holding(self, files: set[Path]) -> pd.DataFrame:
        with self._reading:
            if not files >= self._files:
                self._rows = _read(sorted(files))
            elif files != self._files:
                rows = pd.concat([self._rows, _read(sorted(files - self._files))])
                self._rows = rows[~rows.index.duplicated()]
            self._files = files
            return self._rows


def _read(files: list[Path]) -> pd.DataFrame:
    parts = [STORED.empty_table()]
    for path in files:
        with suppress(OSError, pa.ArrowException), pq.ParquetFile(path) as file:  # What is damaged is made again.
            parts.append(file.read())
    return pa.concat_tables(parts).to_pandas().drop_duplicates("input").set_index("input")


def _folder(project: Project) -> Path:
    return project.cache / "outlines" / f"{VERSION}-{shipped_hash()}"
