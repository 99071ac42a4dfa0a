"""Measure many files, on all cores or on a cluster."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from threadpoolctl import threadpool_limits

from pipelines.images.observables import measure
from pipelines.images.quantities import MEASURED
from pipelines.images.readers import SUFFIXES, CompanionFile, NotAnImage, UnreadableImage, read_frames
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress, silent

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["path", *MEASURED, "frame", "time", "frequency", "synthetic"]
BATCH = 16  # files a task
FEW = 100  # files, which take less time to measure than workers take to start


class Task(NamedTuple):
    order: int
    shown: str  # the path as it was given
    path: Path  # absolute, since a worker may be in another folder
    asked: bool  # named itself, not found in a folder


class Measured(NamedTuple):
    table: "pd.DataFrame"  # one row an image, in the order of the files
    problems: list[UnreadableImage]


def measure_files(
    paths: Iterable[str | Path], *, scheduler: str | None = None, progress: Progress = silent
) -> Measured:
    """The observables of every frame of the files, and of the image files under any folders. Bad files stop nothing."""
    tasks = _tasks(paths)
    batches = [tasks[first : first + BATCH] for first in range(0, len(tasks), BATCH)]
    results: dict[int, list[Any]] = {}
    with threadpool_limits(1):  # The matrices are too small to share out.
        for batch in spread(_measure_batch, batches, scheduler=scheduler, inline=len(tasks) <= FEW):
            results |= batch
            progress("Measuring", len(results), len(tasks))
    import pandas as pd  # Not at the top: workers import this module, and have no need of it.

    found = [item for order in sorted(results) for item in results[order]]
    rows = [item for item in found if not isinstance(item, UnreadableImage)]
    # `fee measure *.fits` names the Q, U and V files along with their I file.
    problems = [
        item
        for item in found
        if isinstance(item, UnreadableImage) and not (isinstance(item, CompanionFile) and len(tasks) > 1 and rows)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"time": float, "frequency": float})
    return Measured(table, problems)


def _tasks(paths: Iterable[str | Path]) -> list[Task]:
    files: list[tuple[Path, bool]] = []
    for path in map(Path, paths):
        inside = [file for file in path.rglob("[!.]*") if file.name.lower().endswith(SUFFIXES)] if path.is_dir() else []
        files += [(file, False) for file in sorted(inside)] or [(path, True)]
    here = Path.cwd()
    return [Task(order, os.fspath(file), here / file, asked) for order, (file, asked) in enumerate(files)]


def _measure_batch(tasks: list[Task]) -> dict[int, list[Any]]:
    return {task.order: _measure_file(task) for task in tasks}


def _measure_file(task: Task) -> list[Any]:
    """A row or an error for each frame."""
    found: list[Any] = []
    try:
        for frame, image in enumerate(read_frames(task.path)):
            header = image.header
            try:
                values = measure(image).values()
                found.append((task.shown, *values, frame, header.time, header.frequency, header.synthetic))
            except UnreadableImage as error:
                found.append(UnreadableImage(f"Frame {frame}: {error.reason}", Path(task.shown)))
    except UnreadableImage as error:
        if task.asked or not isinstance(error, CompanionFile | NotAnImage):
            found.append(type(error)(error.reason, Path(task.shown)))
    return found
