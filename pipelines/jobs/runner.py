"""Execute a run, keeping its status and log.

The detached process is `python -m pipelines.jobs.runner RUN_FOLDER CORES`, where 0 cores means the default.
"""

import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from pydantic import ValidationError

from pipelines.errors import UserError, describe
from pipelines.files import is_disk_full
from pipelines.jobs.cores import using_cores, using_cores_of
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runs import KILLED, OUT_OF_ROOM, Run, State
from pipelines.jobs.spec import spec_of
from pipelines.project.folder import Project

HEARTBEAT = 0.3  # seconds


class Cancelled(UserError):
    pass


class Reporter:
    """Keeps a running job's status and log, from a thread of its own, until `end` is called."""

    def __init__(self, run: Run, progress: Progress) -> None:
        self._run = run
        self._progress = progress
        self._status = run.status()
        self._cancelled = False
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._heart.start()

    def step(self, stage: str, done: int, total: int) -> None:
        """The job's `Progress`. It raises `Cancelled` once someone has asked for that."""
        if self._cancelled:
            raise Cancelled(f"Run {self._run.id} was cancelled.")
        if stage != self._status.stage:
            _log(self._run, stage)
        self._status.stage = stage
        self._status.done = done
        self._status.total = total
        self._progress(stage, done, total)

    def end(self, state: State, message: str = "") -> None:
        self._ended.set()
        self._heart.join()
        self._status.state = state
        self._status.message = message
        _log(self._run, f"{state.capitalize()}. {message}")
        self._run.report_end(self._status)

    def terminated(self) -> None:
        if self._run.cancelled:
            self.end("cancelled")
        else:
            self.end("interrupted", KILLED)

    def _beat(self) -> None:
        while not self._ended.wait(HEARTBEAT):
            with suppress(OSError):  # A full disk must fail the work, which says so, and not this thread.
                self._run.report(self._status)
            self._cancelled = self._run.cancelled


def execute(project: Project, run: Run, progress: Progress = silent) -> None:
    """Take a run that is marked as running to its end. A failure is recorded in words, and raised as a UserError."""
    reporter = Reporter(run, progress)
    try:
        with _before_termination(reporter.terminated), using_cores_of(project):
            result = spec_of(run).execute(project, run, reporter.step)
    except (Cancelled, KeyboardInterrupt):
        reporter.end("cancelled")
        raise
    except Exception as error:
        if not isinstance(error, UserError):
            _log(run, traceback.format_exc())
        message = _in_words(error, run)
        reporter.end("failed", message)
        raise UserError(message) from error
    except BaseException:
        reporter.terminated()
        raise
    reporter.end("finished", result)


@contextmanager
def _before_termination(record: Callable[[], None]) -> Iterator[None]:
    """Call `record` if SIGTERM comes during the block, and then let the signal end the process."""
    if threading.current_thread() is not threading.main_thread():  # Python gives signals to no other.
        yield
        return

    def terminate(number: int, frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_IGN)  # A batch system may send it again.
        record()
        signal.signal(number, previous)
        signal.raise_signal(number)
        sys.exit(128 + number)

    previous = signal.getsignal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, terminate)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _in_words(error: Exception, run: Run) -> str:
    text = " ".join(str(error).split())
    if isinstance(error, UserError):
        return text
    if isinstance(error, ValidationError):
        return describe(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return "The job ran out of memory. Resume it on a machine or GPU with more."
    if is_disk_full(error):
        return OUT_OF_ROOM
    return f"The job failed with {type(error).__name__}: {text[:300]} The traceback is in {run.log}."


def _log(run: Run, line: str) -> None:
    with suppress(OSError), run.log.open("a", encoding="utf-8") as log:
        print(time.strftime("%Y-%m-%d %H:%M:%S"), line, file=log)


def _main(folder: str, cores: str) -> int:
    sys.stdin.read()  # The launcher closes it when it has written the first status.
    run = Run(Path(folder))
    try:
        with using_cores(int(cores) or None):
            execute(Project(run.folder.parents[1]), run)
    except UserError as error:
        if run.status().state == "running":  # The project itself could not be opened.
            Reporter(run, silent).end("failed", str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
