"""Bring the catalog up to date. Only new, changed and failed files are read, and what is read is saved as it goes."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd
from filelock import Timeout

from pipelines.images.readers import FORMATS
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress, silent
from pipelines.library import store
from pipelines.library.catalog import among, catalog, is_current, problems
from pipelines.library.cataloguing import make_catalog
from pipelines.library.inputs import catalog_inputs
from pipelines.library.problems import Problem, problem_table
from pipelines.library.records import as_records, read_records
from pipelines.library.relations import unscored_note
from pipelines.library.walking import Found, Walk, exists, is_unmounted
from pipelines.project.folder import Project
from pipelines.words import counted

FIRST_FILES = 48  # are read before the walk has ended, so that labelling can start
CHUNK_FILES = 128
CHUNK_BYTES = 64e6
WORTH_SPREADING = 400  # files; fewer are read sooner than workers start
WORK_PER_SAVE = 12  # The time between two saves is at least this many times that of a save.

ABSENT = "It is not there. If it has moved, add its new place and remove this one."
UNMOUNTED = (
    "It is empty or out of reach, as if its disk were not mounted. Its images stay in the catalog, and it is read "
    "again when it comes back. If they are gone for good, remove it."
)
NO_IMAGES = f"It holds no images that can be read. The formats that are read are {FORMATS}."


def summary(project: Project) -> str:
    """Return what the catalog holds, and what needs attention, in a line."""
    table = catalog(project)
    counts = {
        "file[s] could not be used or need[s|] attention.": len(problems(project)),
        "image[s] [is a copy|are copies] under other parameters.": table["copy"].sum(),
        "image[s] [has|have] parameters that disagree.": (table["disagreement"] != "").sum(),
    }
    sentences = [f"{counted(len(table), 'image[s]')} in {counted(table['simulation'].nunique(), 'simulation[s]')}."]
    sentences += [counted(count, what) for what, count in counts.items() if count]
    return " ".join([*sentences, unscored_note(table)]).strip()


def indexed(project: Project, progress: Progress = silent) -> pd.DataFrame:
    """Return the catalog, made first if it is gone or stale. While another process indexes, return what it has."""
    if not is_current(project):
        patience = -1 if catalog(project).empty else 0
        with suppress(Timeout), store.index_lock(project).acquire(timeout=patience):
            if not is_current(project):
                index(project, progress)
    return catalog(project)


def index(project: Project, progress: Progress = silent, *, scheduler: str | None = None) -> None:
    """Walk the sources and bring the catalog up to date, again if a source is added meanwhile."""
    with store.index_lock(project):
        _Pass(project, progress).run(scheduler)
        while not is_current(project):
            _Pass(project, progress).run(scheduler)


class _Pass:
    """One walk over the sources, with the settings as they were at its start."""

    def __init__(self, project: Project, progress: Progress) -> None:
        self.project = project
        self.progress = progress
        self.inputs = catalog_inputs(project)
        self.walk = Walk(self.inputs.sources)
        stored = store.read_table(project, "records")
        self.old = as_records([]) if stored is None else stored
        self.unchanged: list[str] = []  # paths
        self.new: list[pd.DataFrame] = []

    def run(self, scheduler: str | None) -> None:
        store.forget_completion(self.project)
        self.progress("Looking for files", 0, 0)
        changed = self._changed_files()
        if self.old.empty:
            self.new.append(read_records(list(islice(changed, FIRST_FILES))))
            self._save(is_last=False)
        files = list(changed)
        self._read(files, scheduler)
        self.progress("Grouping", len(files), len(files))
        self._save(is_last=True)
        store.write_completion(self.project, store.Completion(fingerprint=self.inputs.fingerprint, away=self.walk.away))

    def _changed_files(self) -> Iterator[Found]:
        failed = self.old.loc[self.old["problem"].notna(), "path"]
        good = self.old[~among(self.old["path"], failed)]
        known = set(zip(*(good[name].tolist() for name in Found._fields), strict=True))
        for count, found in enumerate(self.walk, start=1):
            if count % 1000 == 0:
                self.progress("Looking for files", count, 0)
            if found in known:
                self.unchanged.append(found.path)
            else:
                yield found

    def _read(self, files: list[Found], scheduler: str | None) -> None:
        is_little = len(files) < WORTH_SPREADING and sum(found.size for found in files) < 4 * CHUNK_BYTES
        done = 0
        next_save = time.monotonic() + 1
        for records in spread(read_records, _chunks(files), scheduler=scheduler, inline=is_little):
            self.new.append(records)
            done += records["path"].nunique()
            self.progress("Reading and measuring", done, len(files))
            began = time.monotonic()
            if began > next_save:
                self._save(is_last=False)
                next_save = time.monotonic() + max(2, WORK_PER_SAVE * (time.monotonic() - began))

    def _save(self, *, is_last: bool) -> None:
        is_unchanged = among(self.old["path"], pd.Index(self.unchanged, dtype="str"))
        present = pd.concat([self.old[is_unchanged], *self.new], ignore_index=True)
        away = self.old[self.old["source"].isin(self.walk.away)]
        if self.new or len(present) + len(away) < len(self.old):
            # The records of a source that is away are kept, so that nothing is read again when it comes back.
            store.write_table(self.project, "records", pd.concat([present, away], ignore_index=True))

        unmounted = [source for source in self.walk.away if is_unmounted(Path(source))]
        has_moved = among(away["image_id"], present["image_id"].dropna())
        waiting = away[away["source"].isin(unmounted) & ~has_moved]
        records = pd.concat([present, waiting], ignore_index=True)
        table, found = make_catalog(records, self.inputs, self.walk.flux_tables)
        found += self.walk.problems
        if is_last:
            found += self._source_problems(records)
        store.write_table(self.project, "problems", problem_table(found))
        store.write_table(self.project, "catalog", table)

    def _source_problems(self, records: pd.DataFrame) -> list[Problem]:
        """Return a problem for each source that is away, or has neither an image nor a file that failed."""
        fruitful = records.loc[records["image_id"].notna() | records["problem"].notna(), "source"].unique()
        holding = {str(place) for source in map(Path, fruitful) for place in (source, *source.parents)}
        found = []
        for source in self.inputs.sources:
            if source.path in self.walk.away and source.path in holding:
                found.append(Problem(source.path, UNMOUNTED))
            elif source.path not in holding:
                found.append(Problem(source.path, NO_IMAGES if exists(Path(source.path)) else ABSENT))
        return found


def _chunks(files: list[Found]) -> Iterator[list[Found]]:
    chunk = []
    size = 0
    for found in files:
        chunk.append(found)
        size += found.size
        if len(chunk) == CHUNK_FILES or size > CHUNK_BYTES:
            yield chunk
            chunk = []
            size = 0
    if chunk:
        yield chunk
