"""The demo project: four coarse GRMHD simulations, with their labels, a forecast and a fit."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from pipelines.cnn.jobs import TrainSpec
from pipelines.errors import UserError
from pipelines.grmhd.origin import LABELS
from pipelines.indexing_job import indexed_and_scored
from pipelines.jobs.launch import complete, resume, start
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runs import Run, list_runs
from pipelines.jobs.spec import JobSpec
from pipelines.labels.importing import import_labels
from pipelines.library.indexing import index
from pipelines.library.sources import add_sources
from pipelines.movies.series import all_series
from pipelines.project.folder import SETTINGS, Project
from pipelines.workbench import create_project, open_project

# assets/demo/README.md describes these folders.
SAMPLE = Path(str(files("fee_assets") / "demo"))
SAMPLE_DUMPS = SAMPLE / "dumps"
SAMPLE_RUNS = SAMPLE / "runs"
MOVIE = "mad-movie"
TRACED = "coarse-grmhd"

MODEL_LABELLED = "model-labelled"
TRUTH = "synthetic truth"
STRICT = 5.0  # M; a second rule for the synthetic images, so that there is agreement to measure
MARK = "demo.txt"
FINISHED = "Made by `fee demo`.\n"

# The demo opens at an eruption of the simulation that the starter detector never saw.
FIRST_SERIES = f"{TRACED} MAD a=0.2 i=163 R_high=1 228 GHz thermal"
FIRST_TIME = 1120


def make_demo(folder: Path, progress: Progress = silent, *, practice: bool = False, runs: bool = True) -> Project:
    """Make the demo, or finish one that was cut short, and return it. It needs no network.

    `practice` starts a job that adds synthetic images, and `runs` copies the finished forecast and fit in.
    """
    mark = folder / MARK
    if folder.exists() and any(folder.iterdir()) and not mark.exists():
        raise UserError(
            f"{folder} is not empty, and is no demo. Name another folder, or open a project with `fee serve`."
        )
    folder.mkdir(parents=True, exist_ok=True)
    mark.touch()
    project = open_project(folder) if (folder / SETTINGS).exists() else create_project(folder)
    if mark.read_text() != FINISHED:
        _add_simulations(project, progress)
        if runs:
            _copy_in(project, SAMPLE_RUNS)
        mark.write_text(FINISHED)
    if practice:
        _start_practice_job(project)
    return project


def opening(project: Project) -> dict[str, str]:
    """Returns the page and the settings that a demo opens at, or none if their movie has been removed."""
    if FIRST_SERIES not in all_series(project).index:
        return {}
    return {"page": "movie", "series": FIRST_SERIES, "t": str(FIRST_TIME), "fluid": "true"}


def _copy_in(project: Project, folder: Path) -> Path:
    """Returns the project's own copy of a folder of the sample."""
    return shutil.copytree(folder, project.root / folder.name, copy_function=shutil.copyfile, dirs_exist_ok=True)


def _add_simulations(project: Project, progress: Progress) -> None:
    _copy_in(project, SAMPLE_DUMPS)
    movie = _copy_in(project, SAMPLE / MOVIE)
    traced = _copy_in(project, SAMPLE / TRACED)
    add_sources(project, [movie, traced])
    indexed_and_scored(project, progress)
    import_labels(project, traced / LABELS)
    for images in (movie, traced):
        import_labels(project, images / "model_labels.csv", annotator=MODEL_LABELLED)


def _start_practice_job(project: Project) -> None:
    jobs = list_runs(project, PracticeSpec.kind)
    if not jobs:
        start(project, PracticeSpec())
    elif jobs[-1].status().state == "interrupted":
        resume(project, jobs[-1], detach=True)


class PracticeSpec(JobSpec):
    """Add the small synthetic practice library with two sets of labels, and train on all the project's labels."""

    kind: ClassVar[str] = "practice"

    def execute(self, project: Project, run: Run, progress: Progress) -> str:
        from pipelines.practice.writing import simulate

        folder = project.root / "synthetic"
        truth = simulate(folder, progress=progress)
        add_sources(project, [folder])
        index(project, progress)
        standard = truth[truth["set"] == "standard"]
        stricter = standard.assign(label=standard["label"].mask(standard["cavity_size"] < STRICT, "non-fee"))
        sheet = folder / "labels.csv"
        for name, table in {TRUTH: standard, f"synthetic rule: cavity over {STRICT:g} M": stricter}.items():
            table.to_csv(sheet, index=False)
            import_labels(project, sheet, annotator=name)
        sheet.unlink()
        progress("Training on the synthetic truth too", 0, 0)
        complete(project, TrainSpec(recipe="quick"))
        return f"Added {len(truth):,} synthetic images."
