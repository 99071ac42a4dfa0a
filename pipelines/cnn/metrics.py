"""How good a run is: from each labelled image's score by the one network that never saw it, pooled over the folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.cnn.folds import blocks
from pipelines.cnn.models import about, active_run, chosen_run, frozen_labels, models
from pipelines.cnn.scores import scores, stored_scores
from pipelines.errors import UserError
from pipelines.jobs.runs import Run
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project

STATISTICS = ["FPR", "TPR", "precision", "F1", "ROC-AUC", "PR-AUC"]
PUBLISHED = dict(zip(STATISTICS, (0.014, 0.930, 0.976, 0.952, 0.980, 0.981), strict=True))  # Ricarte et al., Table 2
FEW_EVENTS = 5


@dataclass(frozen=True, eq=False)
class Evaluation:
    rows: pd.DataFrame  # the training table's, with `probability`
    statistics: dict[str, float]
    basis: str  # what they rest on
    cautions: list[str]


def curve(fee: pd.Series, probability: pd.Series) -> pd.DataFrame:
    """`FPR`, `TPR` and `precision` at each `threshold`, from the highest down."""
    counts = pd.DataFrame({"yes": fee, "no": 1 - fee}).groupby(probability.to_numpy()).sum()[::-1].cumsum()
    rates = {"FPR": counts["no"] / (1 - fee).sum(), "TPR": counts["yes"] / fee.sum()}
    table = pd.DataFrame(rates).assign(precision=counts["yes"] / counts.sum(axis=1))
    return table.rename_axis("threshold").reset_index()


def statistics(fee: pd.Series, probability: pd.Series) -> dict[str, float]:
    """Those of the paper's Table 2, at a threshold of one half. PR-AUC is the average precision."""
    said, points = probability > 0.5, curve(fee, probability)
    hits, fpr, tpr = fee[said].sum(), np.append(0, points["FPR"]), np.append(0, points["TPR"])
    values = (
        said[fee == 0].mean(),
        said[fee == 1].mean(),
        fee[said].mean(),
        2 * hits / (fee.sum() + said.sum()),
        np.trapezoid(tpr, fpr),
        np.diff(tpr) @ points["precision"],
    )
    return dict(zip(STATISTICS, map(float, values), strict=True))


def calibration_bins(rows: pd.DataFrame) -> pd.DataFrame:
    """For each tenth of probability that has images: its mean `probability`, its share of `fee`, and its `images`."""
    groups = rows.groupby(tenth(rows["probability"]))
    return groups[["probability", "fee"]].mean().assign(images=groups.size()).reset_index(names="bin")


def tenth(probability: pd.Series) -> np.ndarray:
    return np.minimum(probability.to_numpy() * 10, 9).astype(int)


def evaluate(project: Project, run: Run) -> Evaluation:
    def compute() -> Evaluation:
        rows = frozen_labels(run)
        if rows is None:
            raise UserError(
                f"Run {run.id} was imported, so it has no folds here. The Review page sets it beside labels."
            )
        members = stored_scores(project, run).reindex(rows["image_id"]).to_numpy()
        rows = rows.assign(probability=members[np.arange(len(rows)), rows["fold"]]).dropna(subset="probability")
        cautions, picked = [], rows.loc[rows["picked"], "view"].nunique()
        if picked and rows.loc[~rows["picked"], "fee"].nunique() == 2:
            rows = rows[~rows["picked"]]
            cautions.append(f"{picked:,} labels that scores picked are left out, since they are no test set.")
        elif picked:
            cautions.append("Scores picked these labels, so they are no test set.")
        if rows["fee"].nunique() < 2:
            raise UserError(f"Run {run.id} has not scored its labelled images yet.")
        if (events := rows["event"].nunique()) < FEW_EVENTS:
            cautions.append(
                f"{'One eruption is' if events == 1 else 'So few eruptions are'} no test of generalisation."
            )
        if about(run)["recipe"] == "paper":
            cautions.append("Each fold kept the epoch that did best on these same images, which flatters it.")
        if rows["synthetic"].any():
            cautions.append(f"{rows['synthetic'].sum():,} of the images are synthetic.")
        basis = f"{len(rows):,} images of {rows['snapshot'].nunique():,} snapshots and {events:,} separate eruption(s)"
        return Evaluation(rows, statistics(rows["fee"], rows["probability"]), basis, cautions)

    return project.memo(("evaluation", run.id), run.status().state, compute)


def headline(project: Project, run: Run) -> str:
    found = evaluate(project, run)
    figures = ", ".join(f"{name} {found.statistics[name]:.3f}" for name in ("ROC-AUC", "F1"))
    return " ".join([f"Out of fold: {figures}, on {found.basis}.", *found.cautions])


def run_table(project: Project) -> pd.DataFrame:
    """One row an ensemble, with its out-of-fold statistics."""
    rows = []
    for run in models(project):
        row = {"run": run.id, "active": run == active_run(project)} | about(run)
        try:
            found = evaluate(project, run)
            rows.append(row | found.statistics | {"rests_on": found.basis, "cautions": " ".join(found.cautions)})
        except UserError:
            rows.append(row)
    return pd.DataFrame(rows, columns=["run", "active", "recipe", *STATISTICS, "origin", "rests_on", "cautions"])


def incidence(project: Project, run: str | None = None) -> pd.DataFrame:
    """The share of FEE images in each model by either vote (Figure 4). Each block of time counts once."""
    table = catalog(project).join(scores(project, chosen_run(project, run)))
    table = table[table["reference"]].dropna(subset="consensus")
    model = ["synthetic", "state", "spin", "r_high"]
    by_block = table.groupby([*model, blocks(table)], dropna=False)[["consensus", "majority"]].mean()
    groups = by_block.groupby(model, dropna=False)
    return groups.mean().assign(blocks=groups.size()).reset_index()
