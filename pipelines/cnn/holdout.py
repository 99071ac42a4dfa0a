"""A harder test than five folds: leave out one whole simulation, or one inclination, at a time."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from pipelines.cnn.baselines import best_interval, f1_score
from pipelines.cnn.familiarity import fit_validity
from pipelines.cnn.folds import assign_folds
from pipelines.cnn.jobs import LearningSpec
from pipelines.cnn.models import LABELS, description
from pipelines.cnn.schema import THRESHOLD
from pipelines.cnn.training_set import judged_set, relocated
from pipelines.cnn.traits import Traits
from pipelines.errors import UserError
from pipelines.jobs.progress import Progress
from pipelines.jobs.runs import Run, find_run, list_runs
from pipelines.library.catalog import catalog
from pipelines.library.indexing import indexed
from pipelines.project.folder import Project
from pipelines.tables.noted import Noted
from pipelines.tables.writing import write_table
from pipelines.words import counted

Grouping = Literal["simulation", "inclination"]

RESULT = "holdout.parquet"
POOLED = "All"
MOST_GROUPS = 100
DEFINITIONS = {
    "eruptions": "Separate eruptions among the images. All frames and cameras of one count once.",
    "F1": "The harmonic mean of precision and recall. A FEE without a verdict counts as missed.",
    "recall": "The share of FEE images that get the verdict FEE.",
    "false_alarms": "The share of non-FEE images that get the verdict FEE.",
    "no_verdict_fee": "FEE images that are unfamiliar to the network, and get no verdict.",
    "no_verdict_non_fee": "Non-FEE images that are unfamiliar to the network, and get no verdict.",
    "F1_forced": "F1 if the network had to answer on unfamiliar images too.",
    "F1_time": "F1 of the range of times that best picks out the FEEs among the other images.",
    "F1_fwhm": "F1 of the range of image sizes that best picks out the FEEs among the other images.",
}


class HoldoutSpec(LearningSpec):
    kind: ClassVar[str] = "holdout"

    by: Grouping = "simulation"
    """What is left out in turn. One network is trained on the labels of all the rest."""

    def with_folds(self, project: Project, rows: pd.DataFrame) -> pd.DataFrame:
        group = rows["simulation"] if self.by == "simulation" else _inclination_names(rows["inclination"])
        folds, names = pd.factorize(group, sort=True)
        if not 2 <= len(names) <= MOST_GROUPS:
            raise UserError(
                f"Leaving out one {self.by} at a time needs labels in 2 to {MOST_GROUPS} of them,"
                f" and the labels are in {len(names):,}."
            )
        for name in names:
            if rows.loc[group != name, "fee"].nunique() < 2:
                raise UserError(f"Without {name} the labels are all of one class. Label both classes elsewhere too.")
        images = catalog(project).drop_duplicates("image_id").set_index("image_id")
        size = images["fwhm"] / images["theta_g"] if rows["theta_g"].notna().all() else images["fwhm"]
        return rows.assign(fold=folds, group=group, size=rows["image_id"].map(size))

    def execute(self, project: Project, run: Run, progress: Progress) -> str:
        from pipelines.cnn.crossvalidation import held_out_probabilities, remove_scratch_files, train_folds

        if not (run.folder / RESULT).exists():
            networks = train_folds(project, run, self.recipe_of(run), self.seed, progress, self.scheduler)
            rows = relocated(pd.read_parquet(run.folder / LABELS), indexed(project, progress))
            design = description(run).design
            probability, traits = held_out_probabilities(project, design, networks, rows, progress, self.scheduler)
            answers = rows.assign(probability=probability, **_marks_and_baselines(rows, traits, self.seed))
            write_table(answers, run.folder / RESULT)
        remove_scratch_files(run)
        pooled = holdout_table(project, run.id).table.iloc[-1]
        return (
            f"Leaving out one {self.by} at a time: F1 {pooled['F1']:.3f}, on {pooled['images']:,} images and"
            f" {counted(pooled['eruptions'], 'separate eruption[s]')}."
            f" The time alone gives {pooled['F1_time']:.3f}, and the size alone {pooled['F1_fwhm']:.3f}."
        )


def finished_holdouts(project: Project) -> list[Run]:
    """Return the tests that have a result, oldest first."""
    return [run for run in list_runs(project, HoldoutSpec.kind) if (run.folder / RESULT).exists()]


def held_out_answers(run: Run) -> pd.DataFrame:
    """Return a test's judged rows of the training table, with their `group`, `probability` and `unfamiliar`."""
    return judged_set(pd.read_parquet(run.folder / RESULT)).rows


def holdout_table(project: Project, run: str | None = None) -> Noted:
    """Return a row for each group that a test left out, and one for all together. By default the test is the newest."""
    finished = finished_holdouts(project)
    if not finished:
        raise UserError("No test that leaves out a simulation or an inclination has finished yet.")
    chosen = find_run(project, run, HoldoutSpec.kind) if run else finished[-1]
    if chosen not in finished:
        raise UserError(f"Run {chosen.id} has not finished. Wait for it, or resume it with `fee jobs`.")
    answers = held_out_answers(chosen)
    groups = [*answers.groupby("group"), (POOLED, answers)]
    table = pd.DataFrame([{"left_out": name} | _performance(rows) for name, rows in groups])
    return Noted(table.assign(run=chosen.id), _note(chosen, answers))


def _inclination_names(inclination: pd.Series) -> pd.Series:
    if inclination.isna().any():
        lacking = "labelled image[s] [has|have] no inclination. Set it for [its|their] folder."
        raise UserError(counted(inclination.isna().sum(), lacking))
    return inclination.map("i = {:3.0f}°".format)


def _marks_and_baselines(rows: pd.DataFrame, traits: Traits, seed: int) -> dict[str, np.ndarray]:
    """Return for each row whether it is `unfamiliar`, and what the baselines say, all learnt from the other groups."""
    columns = {name: np.zeros(len(rows), bool) for name in ("unfamiliar", "by_time", "by_size")}
    for fold in rows["fold"].unique():
        is_held = (rows["fold"] == fold).to_numpy()
        others = rows[~is_held]
        held = rows[is_held]
        validity = fit_validity(traits[~is_held], others.assign(fold=assign_folds(others, seed)))
        looks = held.assign(**validity.measures(traits[is_held]))
        columns["unfamiliar"][is_held] = validity.reasons(looks) != ""
        columns["by_time"][is_held] = best_interval(others["clock"], others["fee"]).says(held["clock"])
        columns["by_size"][is_held] = best_interval(others["size"], others["fee"]).says(held["size"])
    return columns


def _performance(rows: pd.DataFrame) -> dict[str, float]:
    fee = rows["fee"]
    forced = rows["probability"] > THRESHOLD
    said = forced & ~rows["unfamiliar"]
    return {
        "images": len(rows),
        "fee_images": int(fee.sum()),
        "eruptions": rows["event"].nunique(),
        "F1": f1_score(fee, said),
        "recall": said[fee == 1].mean(),
        "false_alarms": said[fee == 0].mean(),
        "no_verdict_fee": rows.loc[fee == 1, "unfamiliar"].sum(),
        "no_verdict_non_fee": rows.loc[fee == 0, "unfamiliar"].sum(),
        "F1_forced": f1_score(fee, forced),
        "F1_time": f1_score(fee, rows["by_time"]),
        "F1_fwhm": f1_score(fee, rows["by_size"]),
    }


def _note(run: Run, answers: pd.DataFrame) -> str:
    about = description(run)
    by = run.spec["by"]
    sentences = [
        f"Run {run.title} ({about.recipe}), {about.origin}.",
        f"Each {by} is judged by one network that learnt from all the others.",
        f"The images hold {counted(answers['event'].nunique(), 'separate eruption[s]')}"
        f" of {counted(answers['simulation'].nunique(), 'simulation[s]')}.",
        judged_set(pd.read_parquet(run.folder / RESULT)).caution,
    ]
    if (answers.groupby("snapshot")["group"].nunique() > 1).any():
        sentences.append("The networks saw the same snapshots from other cameras, so this tests the camera alone.")
    if about.recipe == "paper":
        sentences.append("Each network kept the epoch that did best on the images left out, which flatters it.")
    return " ".join(filter(None, sentences))
