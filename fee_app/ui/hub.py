"""What all visitors of one server share."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from pipelines.cnn.jobs import ScoreSpec
from pipelines.cnn.starter_pass import starter_is_behind
from pipelines.errors import UserError
from pipelines.indexing_job import IndexSpec
from pipelines.jobs.cores import using_cores_of
from pipelines.jobs.launch import running, start
from pipelines.labels.database import back_up_daily
from pipelines.library.catalog import catalog_version, fingerprint, is_current
from pipelines.library.rendering import frame_cache
from pipelines.project.folder import Project

Result = TypeVar("Result")


@dataclass
class Offer:
    """A file that a page can make on request; `write` gets a path with one of the suffixes."""

    write: Callable[[Path], object]
    suffixes: tuple[str, ...]


class Hub:
    """A served project, with its rendered frames, the files that its pages offer, and the server's threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.frame = frame_cache()
        self.offers: WeakValueDictionary[str, Offer] = WeakValueDictionary()
        # Each kind of work has its own threads, so that no export, slow disk or locked store holds up another kind.
        self.quick = ThreadPoolExecutor(4)  # reading labels
        self.writing = ThreadPoolExecutor(4)  # storing labels
        self.reading = ThreadPoolExecutor(4)  # reading images
        self.jobs = ThreadPoolExecutor(2)
        self.pages = ThreadPoolExecutor(16)
        self.slow = ThreadPoolExecutor(2)  # exports, and whatever needs the networks
        self.last_asked = time.monotonic()  # when a page last had something computed
        self._tried = ""
        self._scored: object = None
        self._complaint = ""

    def within_limits(self, work: Callable[[], Result]) -> Result:
        """Returns `work()`, which may use as many cores as the project's setting allows."""
        with using_cores_of(self.project):
            return work()

    def keep_house(self) -> None:
        """Index when the cache is gone or stale, and take the daily backup. A failure is logged once."""
        try:
            self._index_if_stale()
            self._score_if_behind()
            back_up_daily(self.project)
        except (UserError, OSError) as error:
            if str(error) != self._complaint:
                logging.getLogger(__name__).warning("%s", error)
            self._complaint = str(error)
        else:
            self._complaint = ""

    def _index_if_stale(self) -> None:
        if is_current(self.project):
            self._tried = ""
        elif self._tried != fingerprint(self.project):  # Only once, so that a cancelled job stays cancelled.
            self._tried = fingerprint(self.project)
            if not running(self.project, IndexSpec.kind):
                start(self.project, IndexSpec())

    def _score_if_behind(self) -> None:
        """Have the starter detector score a catalog that no job is at work on. Each catalog is tried once."""
        version = catalog_version(self.project)
        if self._scored == version or not is_current(self.project) or not starter_is_behind(self.project):
            return
        self._scored = version
        if not running(self.project):
            start(self.project, ScoreSpec())
