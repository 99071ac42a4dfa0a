"""One step of the work, and how its jobs bear on it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from pipelines.jobs.runs import list_runs
from pipelines.project.folder import Project

# A step that is `waiting` needs an earlier one. One that needs `attention` has something stale or broken.
State = Literal["waiting", "next", "running", "attention", "done"]


@dataclass(frozen=True, kw_only=True)
class Step:
    title: str
    state: State
    number: str = ""  # the headline
    meaning: str = ""  # of that number
    detail: str = ""
    troubles: list[str] = field(default_factory=list)  # whole sentences
    action: str  # what to do next, as a button says it
    page: str  # where that is done
    settings: dict[str, str] = field(default_factory=dict)  # of that page


def with_troubles(step: Step, *sentences: str) -> Step:
    """Returns the step with those sentences that are not empty. It then needs attention, unless it is running."""
    troubles = [sentence for sentence in sentences if sentence]
    if not troubles:
        return step
    state: State = "running" if step.state == "running" else "attention"
    return replace(step, state=state, troubles=[*step.troubles, *troubles])


def with_jobs(step: Step, project: Project, *kinds: str) -> Step:
    """Returns the step as running while a job of these kinds is, and with the cause if the newest one stopped short."""
    runs = list_runs(project, *kinds)
    statuses = [run.status() for run in runs]
    for run, status in zip(runs, statuses, strict=True):
        if status.state == "running":
            return replace(step, state="running", detail=f"Run {run.id}: {status.stage}.")
    if runs and statuses[-1].state in ("failed", "interrupted"):
        return with_troubles(step, f"Run {runs[-1].id} did not finish. {statuses[-1].message}")
    return step
