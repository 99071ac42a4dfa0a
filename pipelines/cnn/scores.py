"""Scores as the rest of the product sees them: one row for each catalog image, and what they rest on in words."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.cnn.input_keys import KEY_COLUMNS, field_in_radii, input_ids
from pipelines.cnn.models import active_run, chosen_run, description, frozen_labels
from pipelines.cnn.recipes import FOLDS, MEMBERS
from pipelines.cnn.schema import COLUMNS
from pipelines.cnn.score_files import score_files, stored_scores
from pipelines.cnn.starter import is_starter
from pipelines.cnn.training_set import changed_labels
from pipelines.cnn.verdicts import reasons_note, verdicts
from pipelines.jobs.runs import Run
from pipelines.labels import resolution
from pipelines.library.catalog import catalog, catalog_version
from pipelines.library.relations import unscored_note
from pipelines.library.schema import PARAMETERS
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.words import counted


class _Scored(NamedTuple):
    """Each has one row for each catalog row."""

    table: pd.DataFrame
    reasons: pd.Series  # Why an image is unfamiliar, as a key of `familiarity.REASONS`; empty text where it is not.


def scores_version(project: Project, run: Run | None = None) -> Hashable:
    """Return a value that changes whenever the scores of a run, by default the active one, or their provenance do."""
    run = run or active_run(project)
    return catalog_version(project), run.title, tuple(score_files(project, run)), project.settings.pinned_run


def scores_and_labels_version(project: Project) -> Hashable:
    """Return a value that changes whenever the active scores or the labels do."""
    return scores_version(project), resolution.version(project)


def scores(project: Project, run: Run | None = None) -> pd.DataFrame:
    """Return `schema.COLUMNS` for every catalog row, by the active run or another.

    An image at another frequency, or of another electron model, carries the scores of its reference image.
    """
    return _scored(project, run).table


def unfamiliar_reasons(project: Project, run: Run | None = None) -> pd.Series:
    """Return why each catalog row has no verdict, as a key of `familiarity.REASONS`, or else empty text."""
    return _scored(project, run).reasons


def unfamiliar_note(project: Project, run: Run | None = None) -> str:
    """Return a sentence that counts the library's unfamiliar images by their reason, or nothing if there is none."""
    return reasons_note(unfamiliar_reasons(project, run)[catalog(project)["reference"]])


def no_verdict_note(rows: pd.DataFrame) -> str:
    """Return a sentence on how many rows of scores a statistic leaves out as unfamiliar, or nothing if none."""
    count = (rows["outside_training_range"] == 1).sum()
    words = "image[s] that [is|are] unfamiliar to the detector [has|have] no verdict, and [is|are] left out."
    return counted(count, words) if count else ""


def judged_probability(project: Project, run: Run | None = None, items: pd.Index | None = None) -> pd.Series:
    """Return the P(FEE) by which to judge each image's label: out of fold where it trained, and else the mean.

    An unfamiliar image has none. By default the `items` are those of the whole catalog.
    """
    scored = scores(project, run)
    if items is not None:
        scored = scored.reindex(items)
    return scored["out_of_fold"].fillna(scored["probability"]).mask(scored["outside_training_range"] == 1)


def score_table(project: Project, run: str | None = None) -> pd.DataFrame:
    """Return each image's place, parameters and scores, for export."""
    chosen = chosen_run(project, run)
    images = catalog(project)[["path", "frame", "image_id", *PARAMETERS, "synthetic"]]
    scored = images.join(scores(project, chosen).astype(COLUMNS))
    return scored.assign(run=chosen.id, unfamiliar=unfamiliar_reasons(project, chosen).astype("str")).reset_index(
        drop=True
    )


def flipped(project: Project, first: str, second: str) -> pd.DataFrame:
    """Return the catalog rows whose consensus differs between two runs, with the largest change first.

    `before` and `after` are the two runs' probabilities, and `now` is the second run's consensus.
    """
    before = scores(project, chosen_run(project, first))
    after = scores(project, chosen_run(project, second))
    table = catalog(project).assign(before=before["probability"], after=after["probability"], now=after["consensus"])
    differs = (before["consensus"] - after["consensus"]).abs() == 1
    rows = table[table["reference"] & differs]
    change = (rows["after"] - rows["before"]).abs()
    return rows.iloc[np.argsort(-change.to_numpy(), kind="stable")]


def provenance(project: Project, run: Run | None = None) -> str:
    """Return a sentence on which run the scores are from, whether it is pinned, and whose labels it learnt."""
    run = run or active_run(project)
    about = description(run)
    is_pinned = run.id == project.settings.pinned_run
    if is_starter(run):
        name = "The starter detector (pinned)" if is_pinned else "The starter detector"
        return f"{name}, {about.origin}."
    remarks = f"{about.recipe}, pinned" if is_pinned else about.recipe
    return f"Run {run.title} ({remarks}), {about.origin}."


def staleness(project: Project, run: Run | None = None) -> str:
    """Return how a run's scores have fallen behind, and which images can have none. It is empty if all is well."""
    active = active_run(project)
    chosen = run or active
    slot = "active" if chosen == active else "other"
    version = scores_version(project, chosen)

    def compute() -> str:
        counts = {"label[s] added or changed since this run": changed_labels(project, chosen)}
        counts |= project.memo(("score gaps", slot), version, lambda: _gaps(project, chosen))
        shortfalls = [counted(count, what) for what, count in counts.items() if count]
        stale = f"Stale scores: {'; '.join(shortfalls)}." if shortfalls else ""
        return f"{stale} {unscored_note(catalog(project))}".strip()

    return project.memo(("staleness", slot), (version, resolution.version(project)), compute)


def own_fold(probabilities: Floats, folds: pd.Series) -> Floats:
    """Return from P(FEE) [image, member] that of the network which held each image out. A fold of -1 gives NaN."""
    fold = folds.to_numpy()
    return np.where(fold >= 0, probabilities[np.arange(len(fold)), fold], np.nan)


def _scored(project: Project, run: Run | None) -> _Scored:
    active = active_run(project)
    chosen = run or active
    slot = "active" if chosen == active else "other"
    return project.memo(("scores", slot), scores_version(project, chosen), lambda: _catalog_scores(project, chosen))


def _catalog_scores(project: Project, run: Run) -> _Scored:
    table = catalog(project)
    inputs = _carried_inputs(table)
    stored = stored_scores(project, run)
    found = stored.of(inputs).assign(inclination=table["inclination"])
    folds = _folds(run, inputs)
    probabilities = found[MEMBERS].to_numpy()
    answers = np.isfinite(probabilities).sum(axis=1)

    reasons = pd.Series("", inputs.index)
    if stored.validity:
        reasons = stored.validity.with_edge_on_movies(stored.validity.reasons(found), table)
    # Networks that learnt without a scale cannot resample, and an earlier release did not look for the ring.
    has_field = field_in_radii(inputs).notna()
    is_unmatched = has_field if description(run).design.field is None else ~has_field & found["strangeness"].isna()
    reasons = reasons.mask(is_unmatched, "scale").where(found[[*MEMBERS, "strangeness"]].notna().any(axis=1), "")
    # A training image is familiar, unless its θ_g has changed since.
    reasons = reasons.mask(_trained_as_it_is(run, inputs), "")
    scored = verdicts(found, reasons).assign(out_of_fold=own_fold(probabilities, folds))

    # A consensus pass completes the images that look like FEEs, and few others. Any statistic of what it has completed
    # would lack most of the negatives, so a column waits until it is there for all.
    is_incomplete = (answers > 0) & (answers < FOLDS)
    if is_incomplete.any():
        scored[["probability", *MEMBERS, "majority"]] = np.nan
    if is_incomplete[folds >= 0].any():
        scored["out_of_fold"] = np.nan
    return _Scored(
        scored.reindex(index=table.index, columns=list(COLUMNS)), reasons.reindex(table.index, fill_value="")
    )


def _trained_as_it_is(run: Run, inputs: pd.DataFrame) -> pd.Series:
    """Return whether the run learnt from each input. Format 1 froze only the content ids."""
    labels = frozen_labels(run)
    if labels is None:
        return pd.Series(False, inputs.index)
    if set(KEY_COLUMNS) <= set(labels):
        return input_ids(inputs).isin(input_ids(labels))
    return inputs["image_id"].isin(labels["image_id"])


def _carried_inputs(table: pd.DataFrame) -> pd.DataFrame:
    """Return the key of the input whose scores each catalog row carries, for the rows that have a reference image."""
    own = table.loc[table["reference"], ["view", *KEY_COLUMNS]]
    heirs = table.loc[~table["reference"], ["view", "scored_id"]].rename(columns={"scored_id": "image_id"})
    inherited = heirs.reset_index().merge(own.drop_duplicates(["view", "image_id"]), on=["view", "image_id"])
    return pd.concat([own, inherited.set_index("item")])[KEY_COLUMNS]


def _folds(run: Run, images: pd.DataFrame) -> pd.Series:
    """Return the fold in which each image was held out, or -1 if it did not train."""
    labels = frozen_labels(run)
    if labels is None:
        return pd.Series(-1, images.index)
    return labels.set_index("image_id")["fold"].reindex(images["image_id"], fill_value=-1)


def _gaps(project: Project, run: Run) -> dict[str, int]:
    """Return how many images lack a sound score by a run, under a phrase for each reason."""
    table = catalog(project)
    images = table[table["reference"]]
    stored = stored_scores(project, run)
    is_scored = scores(project, run).loc[images.index, "outside_training_range"].notna().to_numpy()
    is_begun = stored.is_begun(images)
    is_incomplete = is_begun & ~stored.is_complete(images)
    return {
        "image[s] not scored yet": (~is_scored).sum(),
        "image[s] with only [its|their] consensus so far, so probabilities and majorities wait": is_incomplete.sum(),
        "image[s] to score again, since an earlier release did not check that [it is|they are] familiar": (
            is_scored & ~is_begun
        ).sum(),
    }
