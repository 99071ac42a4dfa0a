"""The steps from images to labels, a detector, events and a report."""

from dataclasses import dataclass, replace

import pandas as pd

from pipelines.cnn.metrics import evaluate
from pipelines.cnn.models import active_run
from pipelines.cnn.scores import provenance, scores, scores_version, staleness
from pipelines.cnn.starter import is_starter
from pipelines.cnn.training_set import LEAST_SNAPSHOTS
from pipelines.errors import UserError
from pipelines.jobs.runs import Run
from pipelines.labels.resolution import lost_labels_warning, view_labels
from pipelines.library.catalog import catalog, is_current, problems
from pipelines.movies.events import events_note, events_of
from pipelines.movies.series import all_series, default_series, kept_rows
from pipelines.movies.settings import EventRule
from pipelines.overview.steps import Step, with_jobs, with_troubles
from pipelines.project.folder import Project
from pipelines.words import agreeing, counted

SCORING = "scores the images"


@dataclass(frozen=True, eq=False)
class MovieEvents:
    rows: pd.DataFrame
    events: pd.DataFrame
    note: str  # why it can have none


def eruption_steps(project: Project) -> list[Step]:
    labels = view_labels(project)
    can_train = min((labels["fee"] == 1).sum(), (labels["fee"] == 0).sum()) >= LEAST_SNAPSHOTS
    return [
        with_jobs(_images(project), project, "index", "trace", "practice"),
        _labels(project, labels, can_train=can_train),
        with_jobs(_detector(project, can_train=can_train), project, "train", "score", "import", "holdout"),
        _events(project),
        _report(project),
    ]


def movie_events(project: Project) -> MovieEvents | None:
    """Returns the events of the project's main movie, by the usual rule. It is None without a series."""

    def find() -> MovieEvents | None:
        series = _featured_series(project)
        if series is None:
            return None
        rows = kept_rows(project, series)
        return MovieEvents(rows, events_of(rows, EventRule()), events_note(rows, EventRule()))

    return project.memo("overview events", scores_version(project), find)


def _featured_series(project: Project) -> str | None:
    """Returns the longest series that is not synthetic, if it has scores. Otherwise it returns the usual one."""
    simulated = all_series(project).query("~synthetic").index
    if len(simulated) and kept_rows(project, simulated[0])["consensus"].notna().any():
        return simulated[0]
    return default_series(project)


def _images(project: Project) -> Step:
    table = catalog(project)
    step = Step(title="Images", state="next", action="Add images", page="library")
    if table.empty:
        step = replace(step, detail="Add a folder of ray-traced images, or trace some from GRMHD dumps.")
    else:
        synthetic = int(table["synthetic"].sum())
        step = replace(
            step,
            state="done",
            number=f"{len(table):,}",
            meaning=f"images of {counted(table['simulation'].nunique(), 'simulation[s]')}",
            detail=f"{synthetic:,} of them are synthetic." if synthetic else "",
            action="Browse the images",
        )
    listed = len(problems(project))
    return with_troubles(
        step,
        counted(listed, "file[s] could not be used as [it is|they are].") if listed else "",
        "" if is_current(project) else "Indexing has not finished.",
    )


def _labels(project: Project, labels: pd.DataFrame, *, can_train: bool) -> Step:
    step = Step(title="Labels", state="next", action="Label images", page="label")
    if catalog(project).empty:
        step = replace(step, state="waiting", detail="You answer with one key for each image: FEE or non-FEE.")
    elif labels.empty:
        step = replace(step, detail=f"A detector of your own needs at least {LEAST_SNAPSHOTS} labels of each class.")
    else:
        fee = int((labels["fee"] == 1).sum())
        non_fee = int((labels["fee"] == 0).sum())
        step = replace(
            step,
            state="done" if can_train else "next",
            number=f"{fee + non_fee:,}",
            meaning=f"labels: {fee:,} FEE, {non_fee:,} non-FEE",
            detail=f"They are by {_names(list(labels['rater'].unique()))}.",
            action="Label more images",
        )
    return with_troubles(step, lost_labels_warning(project))


def _names(raters: list[str]) -> str:
    return " and ".join(raters) if len(raters) <= 2 else f"{raters[0]} and {len(raters) - 1} others"


def _detector(project: Project, *, can_train: bool) -> Step:
    step = Step(title="Detector", state="waiting", action="Train a detector", page="train")
    if catalog(project).empty:
        return replace(step, detail="The starter detector will score the images as soon as they are indexed.")
    run = active_run(project)
    stale = staleness(project)
    if is_starter(run):
        detail = "It ships with the program. Your own labels will make a better one for your images."
        step = replace(step, state="next" if can_train else "done", number="Starter", meaning=SCORING, detail=detail)
    else:
        step = _judged(step, project, run)
    if stale:
        step = replace(step, action="Bring the detector up to date")
    if unfamiliar := (scores(project)["outside_training_range"][catalog(project)["reference"]] == 1).sum():
        images = counted(unfamiliar, "unfamiliar image[s]")
        step = replace(step, detail=f"{step.detail} It gives no verdict on {images}.")
    return with_troubles(step, stale)


def _judged(step: Step, project: Project, run: Run) -> Step:
    """Returns the detector's step for a run of the project's own."""
    step = replace(step, state="done", action="Judge the detector")
    try:
        evaluation = evaluate(project, run)
    except UserError:  # An imported ensemble has no labels of its own to be judged by.
        return replace(step, number=run.id, meaning=SCORING, detail=provenance(project))
    return replace(
        step,
        number=f"{evaluation.statistics['F1']:.2f}",
        meaning="F1 on labels that it did not learn",
        detail=" ".join([f"It rests on {evaluation.basis}.", *evaluation.cautions]),
    )


def _events(project: Project) -> Step:
    step = Step(title="Events", state="waiting", action="Watch the movie", page="movie")
    movie = movie_events(project)
    if movie is None:
        return replace(step, detail="Images that differ only in time make a movie, in which eruptions are found.")
    if movie.note:
        return replace(step, detail=movie.note)
    first = movie.rows.iloc[0]
    kind = "synthetic eruption" if first["synthetic"] else "eruption"
    settings = {"series": first["series"]}
    if len(movie.events):
        settings["t"] = f"{longest_event(movie)[['start', 'end']].mean():g}"
    return replace(
        step,
        state="done",
        number=f"{len(movie.events):,}",
        meaning=agreeing(len(movie.events), f"{kind}[s]"),
        detail=f"The movie of {first['simulation']} has {len(movie.rows):,} frames.",
        settings=settings,
    )


def longest_event(movie: MovieEvents) -> pd.Series:
    return movie.events.iloc[int((movie.events["end"] - movie.events["start"]).argmax())]


def _report(project: Project) -> Step:
    step = Step(title="Report", state="waiting", action="See the signatures", page="signatures")
    if catalog(project).empty:
        return replace(step, detail="It shows what eruptions look like to a telescope, in figures for a paper.")
    return replace(step, state="done", number="Ready", meaning="to download", detail="It is made from today's scores.")
