"""A run: one job's folder, with its spec, frozen inputs, log, status and results."""

import fcntl
import json
import os
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import pandas as pd
import psutil
from pydantic import BaseModel

from pipelines.errors import UserError, unknown
from pipelines.files import DISK_FULL, atomic, is_disk_full
from pipelines.project.folder import Project

State = Literal["prepared", "running", "finished", "failed", "cancelled", "interrupted"]

NAME = "name.txt"
DELETED = ".deleted"
NO_ROOM_MARK = "disk-full"  # An empty file, which says why a job stopped where there is no room for its status.
SILENCE = 120  # seconds without a status, after which a job on another node is dead unless it holds its lock
CLOCK_SLACK = 5  # seconds by which a process may seem to have started after its own last status
KILLED = "It was killed before it finished, for example by a batch system or for lack of memory. Resume it."
OUT_OF_ROOM = f"{DISK_FULL} Free some space, and resume the job."


class Status(BaseModel):
    """What status.json holds. Times are in seconds since 1970."""

    state: State = "prepared"
    stage: str = ""
    done: int = 0
    total: int = 0
    message: str = ""  # the result in a line, or what went wrong
    started: float = 0
    updated: float = 0
    host: str = ""
    pid: int = 0
    detached: bool = False

    @property
    def alive(self) -> bool:
        """Whether its process exists, or, on another node, has reported lately."""
        if self.host != socket.gethostname():
            return time.time() - self.updated < SILENCE
        try:
            process = psutil.Process(self.pid)
            return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < self.updated + CLOCK_SLACK
        except psutil.Error:
            return False


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def id(self) -> str:
        """Its number and kind, such as 0007-train."""
        return self.folder.name

    @property
    def number(self) -> int:
        return int(self.id.partition("-")[0])

    @property
    def kind(self) -> str:
        return self.id.partition("-")[2]

    @property
    def name(self) -> str:
        """What the user calls it, or nothing."""
        path = self.folder / NAME
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def title(self) -> str:
        """Its id, and its name if it has one."""
        return f"{self.id} “{self.name}”" if self.name else self.id

    @property
    def spec(self) -> dict[str, Any]:
        return json.loads((self.folder / "spec.json").read_text(encoding="utf-8"))

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def cancelled(self) -> bool:
        return (self.folder / "cancel").exists()

    def read_log(self) -> str:
        return self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""

    def note_inputs_version(self, version: object) -> None:
        (self.folder / "inputs-version").write_text(repr(version), encoding="utf-8")

    def has_inputs_version(self, version: object) -> bool:
        noted = self.folder / "inputs-version"
        return noted.exists() and noted.read_text(encoding="utf-8") == repr(version)

    def status(self) -> Status:
        """Returns the latest status. A job that died without a word is interrupted."""
        status = self._reported()
        if status.state == "running" and (self.folder / NO_ROOM_MARK).exists():
            status.state = "failed"
            status.message = OUT_OF_ROOM
        if status.state == "running" and not status.alive and not self._is_claimed():
            latest = self._reported()  # It may have finished, or been resumed, during the look at its process.
            if latest.state == "running" and latest.started == status.started:
                latest.state = "interrupted"
                latest.message = KILLED
            status = latest
        if status.state in ("prepared", "interrupted") and self.cancelled:
            status.state = "cancelled"
            status.message = ""
        return status

    def report(self, status: Status) -> None:
        status.updated = time.time()
        with atomic(self.folder / "status.json", durable=True) as draft:
            draft.write_text(status.model_dump_json(), encoding="utf-8")

    def report_end(self, status: Status) -> None:
        """Write a job's last status. If there is no room even for that, the job has failed."""
        try:
            self.report(status)
        except OSError as error:
            if not is_disk_full(error):
                raise
            (self.folder / NO_ROOM_MARK).touch()
            raise UserError(OUT_OF_ROOM) from error

    def cancel(self) -> None:
        """Stop the job: at once if it is detached on this machine, else at its next step."""
        status = self.status()
        if status.state not in ("prepared", "running"):
            raise UserError(f"Run {self.id} is not running: it is {status.state}.")
        (self.folder / "cancel").touch()
        if status.detached and status.host == socket.gethostname():
            with suppress(ProcessLookupError):
                os.killpg(status.pid, signal.SIGTERM)

    @contextmanager
    def claim(self) -> Iterator[IO[bytes]]:
        """Yield a locked file. While a process has it open, even a suspended one, every node sees the job as alive."""
        with (self.folder / ".claim").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file

    def _is_claimed(self) -> bool:
        try:
            with (self.folder / ".claim").open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _reported(self) -> Status:
        return Status.model_validate_json((self.folder / "status.json").read_bytes())


def list_runs(project: Project, *kinds: str) -> list[Run]:
    """Returns the runs of these kinds, or all runs, oldest first."""
    folders = (project.root / "runs").glob("[0-9]*-*")
    runs = [Run(folder) for folder in folders if (folder / "status.json").exists()]
    return sorted((run for run in runs if not kinds or run.kind in kinds), key=lambda run: run.number)


def find_run(project: Project, name: str, *kinds: str) -> Run:
    """Returns the run that has this id or this number."""
    runs = list_runs(project, *kinds)
    for run in runs:
        if name == run.id or (name.isdecimal() and int(name) == run.number):
            return run
    raise unknown("run", name, (run.id for run in runs))


def job_table(project: Project) -> pd.DataFrame:
    """Returns a row for each run, with its state, its progress, when it started (UTC) and how long it took."""
    rows = []
    for run in list_runs(project):
        status = run.status()
        seconds = round(status.updated - status.started, 1)
        rows.append(status.model_dump() | {"run": run.id, "seconds": seconds, "name": run.name})
    columns = ["run", "state", "stage", "done", "total", "started", "seconds", "message", "name"]
    table = pd.DataFrame(rows, columns=columns)
    table.loc[table["started"] == 0, ["started", "seconds"]] = None
    return table.assign(started=pd.to_datetime(table["started"].astype(float).round(), unit="s"))


def next_folder(project: Project, kind: str) -> Path:
    """Returns where the next run goes. Hold the project's `runs` lock until that folder exists."""
    deleted = [Run(folder) for folder in (project.root / "runs" / DELETED).glob("[0-9]*-*")]
    number = max((run.number for run in [*list_runs(project), *deleted]), default=0) + 1
    return project.root / "runs" / f"{number:04d}-{kind}"
