"""Make runs, and execute them here or in a process that outlives this one."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from typing import IO

from pipelines.errors import UserError
from pipelines.files import draft_folder
from pipelines.jobs.cores import chosen_cores
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runner import execute
from pipelines.jobs.runs import NO_ROOM_MARK, Run, Status, list_runs, next_folder
from pipelines.jobs.spec import JobSpec
from pipelines.jobs.threads import QUIET_THREADS
from pipelines.project.folder import Project


def running(project: Project, *kinds: str) -> list[Run]:
    """Returns the runs of these kinds, or of any, that are running."""
    return [run for run in list_runs(project, *kinds) if run.status().state == "running"]


def prepare(project: Project, spec: JobSpec) -> Run:
    """Returns a new run with frozen inputs, for `resume` to execute on this node or another."""
    with project.lock("runs"):
        folder = next_folder(project, spec.kind)
        with draft_folder(folder.parent) as scratch:
            draft = Run(scratch / folder.name)
            draft.folder.mkdir()
            (draft.folder / "spec.json").write_text(spec.model_dump_json(indent=2), encoding="utf-8")
            draft.note_inputs_version(spec.inputs_version(project))
            spec.freeze(project, draft)
            draft.report(Status())
            shutil.move(draft.folder, folder)
    return Run(folder)


def start(project: Project, spec: JobSpec) -> Run:
    """Start a detached job, and return its run. If the same job is running on the same inputs, return that instead."""
    with project.lock("runs"):
        for run in running(project, spec.kind):
            if run.spec == spec.model_dump(mode="json") and run.has_inputs_version(spec.inputs_version(project)):
                return run
        return resume(project, prepare(project, spec), detach=True)


def complete(project: Project, spec: JobSpec, progress: Progress = silent) -> Run:
    """Run a job in this process, and return its run when it has finished."""
    return resume(project, prepare(project, spec), progress)


def resume(project: Project, run: Run, progress: Progress = silent, *, detach: bool = False) -> Run:
    """Execute a run that is prepared or has stopped short, from its checkpoints, and return it."""
    with ExitStack() as until_done:
        with project.lock("runs"):
            last = run.status()
            if last.state in ("running", "finished"):
                raise UserError(f"Run {run.id} is {last.state}, so there is nothing to resume.")
            claim = until_done.enter_context(run.claim())
            run.report(last)  # On a disk that is still full, this fails before the cause is forgotten.
            for mark in ("cancel", NO_ROOM_MARK):
                (run.folder / mark).unlink(missing_ok=True)
            status = Status(state="running", stage="Starting", started=time.time(), host=socket.gethostname())
            if detach:
                _detach(run, status, claim)
                return run
            status.pid = os.getpid()
            run.report(status)
        execute(project, run, progress)
    return run


def _detach(run: Run, status: Status, claim: IO[bytes]) -> None:
    """Hand a run, with its claim, to a new process."""
    # The process inherits the blocked signal, so a SIGTERM during its start waits until it can be recorded.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        with run.log.open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "pipelines.jobs.runner", str(run.folder), str(chosen_cores() or 0)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
                pass_fds=[claim.fileno()],
                env=QUIET_THREADS | os.environ,
            )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    assert process.stdin is not None
    with process.stdin:  # The runner waits for this to close, so its own status always comes after this one.
        run.report(status.model_copy(update={"pid": process.pid, "detached": True}))
    threading.Thread(target=process.wait, daemon=True).start()
