"""How good a run is: from each labelled image's score by the one network that never saw it, pooled over the folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.cnn.models import active_run, description, frozen_labels, pinned_run, ready_runs
from pipelines.cnn.schema import THRESHOLD
from pipelines.cnn.score_files import stored_scores
from pipelines.cnn.scores import own_fold, provenance, scores_version
from pipelines.cnn.shares import shares
from pipelines.cnn.starter import is_starter
from pipelines.cnn.training_set import judged_set, relocated
from pipelines.errors import UserError
from pipelines.jobs.runs import Run
from pipelines.library.catalog import catalog
from pipelines.numerics.arrays import Integers
from pipelines.project.folder import Project
from pipelines.words import counted

# Ricarte et al., Table 2.
PUBLISHED = {"FPR": 0.014, "TPR": 0.930, "precision": 0.976, "F1": 0.952, "ROC-AUC": 0.980, "PR-AUC": 0.981}
STATISTICS = list(PUBLISHED)
DEFINITIONS = {
    "FPR": "The false positive rate: the share of non-FEE images that are scored FEE.",
    "TPR": "The true positive rate, or recall: the share of FEE images that are scored FEE.",
    "precision": "The share of the images scored FEE that are labelled FEE.",
    "F1": "The harmonic mean of precision and recall; 1 is perfect.",
    "ROC-AUC": "The chance that a FEE scores higher than a non-FEE; 0.5 is a guess, and 1 is perfect.",
    "PR-AUC": "The precision averaged over all values of recall; 1 is perfect.",
}
RUN_COLUMNS = ["run", "name", "active", "pinned", "recipe", *STATISTICS, "origin", "rests_on", "cautions"]

FEW_ERUPTIONS = 5
BINS = 10  # Of a calibration curve.


@dataclass(frozen=True, eq=False)
class Evaluation:
    rows: pd.DataFrame
    """The rows of the training table that are judged, with their out-of-fold `probability`."""
    statistics: dict[str, float]
    basis: str
    """How many images, snapshots and eruptions the statistics rest on, as a phrase."""
    cautions: list[str]


def curve(fee: pd.Series, probability: pd.Series) -> pd.DataFrame:
    """Return `FPR`, `TPR` and `precision` at each `threshold`, from the highest down."""
    classes = pd.DataFrame({"true": fee, "false": 1 - fee})
    positives = classes.groupby(probability.to_numpy()).sum()[::-1].cumsum()
    rates = {
        "FPR": positives["false"] / classes["false"].sum(),
        "TPR": positives["true"] / classes["true"].sum(),
        "precision": positives["true"] / positives.sum(axis=1),
    }
    return pd.DataFrame(rates).reset_index(names="threshold")


def statistics(fee: pd.Series, probability: pd.Series) -> dict[str, float]:
    """Return the statistics of Ricarte et al., Table 2, at a threshold of one half. PR-AUC is the average precision."""
    said = probability > THRESHOLD
    points = curve(fee, probability)
    fpr = np.append(0, points["FPR"])
    tpr = np.append(0, points["TPR"])
    values = {
        "FPR": said[fee == 0].mean(),
        "TPR": said[fee == 1].mean(),
        "precision": fee[said].mean(),
        "F1": 2 * fee[said].sum() / (fee.sum() + said.sum()),
        "ROC-AUC": np.trapezoid(tpr, fpr),
        "PR-AUC": np.diff(tpr) @ points["precision"],
    }
    return {name: float(value) for name, value in values.items()}


def probability_bin(probability: pd.Series) -> Integers:
    """Return the tenth that each probability lies in, from 0 to 9."""
    return np.minimum(probability.to_numpy() * BINS, BINS - 1).astype(int)


def calibration_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each `bin` that has images, with their mean `probability`, their share of `fee` and how many `images`.

    `low` to `high` is the share's 95% interval, which allows for the correlation of images that are close in time.
    """
    binned = rows.assign(bin=probability_bin(rows["probability"]))
    groups = binned.groupby("bin")
    bins = groups[["probability", "fee"]].mean().assign(images=groups.size()).reset_index()
    return bins.merge(shares(binned, ["bin"], "fee"), on="bin")


def evaluate(project: Project, run: Run) -> Evaluation:
    """Judge a run by the labels that it froze. A UserError says why it cannot be judged, or not yet."""
    return project.memo(("evaluation", run.id), scores_version(project, run), lambda: _evaluate(project, run))


def headline(project: Project, run: Run) -> str:
    """Return a run's main statistics with their basis and cautions, in one line."""
    found = evaluate(project, run)
    figures = ", ".join(f"{name} {found.statistics[name]:.3f}" for name in ("ROC-AUC", "F1"))
    return " ".join([f"Out of fold: {figures}, on {found.basis}.", *found.cautions])


def evaluation_caption(project: Project, run: Run) -> str:
    """Return what a figure or table of a run's statistics rests on, in words."""
    found = evaluate(project, run)
    return " ".join([f"Out of fold, on {found.basis}.", provenance(project, run), *found.cautions])


def run_table(project: Project) -> pd.DataFrame:
    """Return `RUN_COLUMNS` for each ensemble, oldest first. The starter is listed while it is active.

    An ensemble that cannot be judged here has no statistics.
    """
    active = active_run(project)
    pinned = pinned_run(project)
    rows = []
    starter = [active] if is_starter(active) else []
    for run in [*starter, *ready_runs(project)]:
        about = description(run)
        row = {"run": run.id, "name": run.name, "active": run == active, "pinned": run == pinned, **about.model_dump()}
        try:
            found = evaluate(project, run)
        except UserError as error:
            rows.append(row | {"cautions": str(error)})
        else:
            rows.append(row | found.statistics | {"rests_on": found.basis, "cautions": " ".join(found.cautions)})
    return pd.DataFrame(rows, columns=RUN_COLUMNS)


def _evaluate(project: Project, run: Run) -> Evaluation:
    labels = frozen_labels(run)
    if is_starter(run):
        raise UserError("The starter detector has no folds in this project. The Review page sets it beside labels.")
    if labels is None:
        raise UserError(f"Run {run.id} was imported, so it has no folds here. The Review page sets it beside labels.")
    judged = judged_set(relocated(labels, catalog(project)))
    probabilities = stored_scores(project, run).probabilities(judged.rows)
    is_missing = np.isnan(probabilities)
    is_unscored = is_missing.all(axis=1)
    rows = judged.rows.assign(probability=own_fold(probabilities, judged.rows["fold"]))[~is_unscored]
    # What a consensus pass has completed is mostly FEEs, and no sample to judge by.
    if is_missing[~is_unscored].any() or rows["fee"].nunique() < 2:
        raise UserError(f"Run {run.id} has not finished scoring its labelled images. Resume it, or score again.")

    about = description(run)
    eruptions = rows["event"].nunique()
    cautions = [judged.caution, about.unused_labels]
    if is_unscored.any():
        unread = "labelled image[s] could not be read for scoring, and [is|are] left out."
        cautions.append(counted(is_unscored.sum(), unread))
    if eruptions == 1:
        cautions.append("One eruption is no test of generalisation.")
    elif eruptions < FEW_ERUPTIONS:
        cautions.append("So few eruptions are no test of generalisation.")
    if about.recipe == "paper":
        cautions.append("Each fold kept the epoch that did best on these same images, which flatters it.")
    if about.design.field is None:
        cautions.append("The scale of the training images is unknown, so the networks see whole images as they are.")
    if rows["synthetic"].any():
        cautions.append(f"{rows['synthetic'].sum():,} of the images are synthetic.")
    snapshots = rows["snapshot"].nunique()
    return Evaluation(
        rows=rows,
        statistics=statistics(rows["fee"], rows["probability"]),
        basis=f"{len(rows):,} images of {snapshots:,} snapshots and {counted(eruptions, 'separate eruption[s]')}",
        cautions=list(filter(None, cautions)),
    )
