"""A project's trained ensembles: which there are, which is active, and what each rests on. None of this needs torch."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from pipelines.errors import UserError
from pipelines.jobs.runs import Run, find_run, list_runs
from pipelines.project.folder import Project

KINDS = "train", "import"
ENSEMBLE, LABELS, ABOUT = "ensemble.safetensors", "labels.parquet", "about.json"
READY = "ready"  # written once the whole library has its consensus


def models(project: Project) -> list[Run]:
    """Oldest first."""
    return [run for run in list_runs(project, *KINDS) if (run.folder / READY).exists()]


def active_run(project: Project) -> Run | None:
    """The pinned run, else the newest."""
    ready = models(project)
    return next((run for run in ready if run.id == project.settings.pinned_run), ready[-1] if ready else None)


def chosen_run(project: Project, name: str | None) -> Run:
    """A run by id or number; by default the active one."""
    run = active_run(project) if name is None else find_run(project, name, *KINDS)
    if run is None:
        raise UserError("No network has been trained yet. Label some images, then run `fee train` or press Retrain.")
    if not (run.folder / READY).exists():
        raise UserError(f"Run {run.id} has not finished. Wait for it, or resume it with `fee jobs`.")
    return run


def pin_run(project: Project, name: str | None) -> None:
    """Make a run the active one; None goes back to the newest."""
    project.update(pinned_run=name and chosen_run(project, name).id)


def about(run: Run) -> dict[str, Any]:
    """`recipe`, `design`, `origin` (whose labels, in words) and `versions`."""
    return json.loads((run.folder / ABOUT).read_text(encoding="utf-8"))


def frozen_labels(run: Run) -> pd.DataFrame | None:
    """The training table that it was made from; an imported ensemble has none."""
    path = run.folder / LABELS
    return pd.read_parquet(path) if path.exists() else None


def history(run: Run) -> pd.DataFrame:
    """Each fold's curves so far, also while it trains."""
    rows = [row for path in sorted(run.folder.glob("history-*.json")) for row in json.loads(path.read_text())]
    return pd.DataFrame(rows, columns=["fold", "epoch", "loss", "accuracy", "held_loss", "held_accuracy"], dtype=float)


def score_files(project: Project, run: Run) -> list[Path]:
    """Those of the run itself and of the later jobs that scored with it, oldest first."""
    later = [job for job in list_runs(project, "score") if (job.folder / f"model-{run.id}").exists()]
    return [path for job in (run, *later) for path in sorted(job.folder.glob("scores/[!.]*"))]
