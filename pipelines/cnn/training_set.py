"""Which labelled images a run trains on, and by which of them it may be judged."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.cnn.familiarity import REASONS
from pipelines.cnn.folds import assign_folds, blocks, eruptions, weights
from pipelines.cnn.input_keys import KEY_COLUMNS, field_in_radii, input_keys, keyed_image
from pipelines.cnn.models import description, frozen_labels
from pipelines.cnn.recipes import FOLDS
from pipelines.cnn.scale import pixel_pitch
from pipelines.errors import UserError
from pipelines.jobs.runs import Run
from pipelines.labels.resolution import lost_labels_warning, view_labels
from pipelines.library.catalog import among, catalog
from pipelines.project.folder import Project
from pipelines.words import counted

LEAST_SNAPSHOTS = 5  # Of each class.
FROM_CATALOG = ["path", "frame", *KEY_COLUMNS, "view", "snapshot", "simulation", "clock", "inclination", "synthetic"]


class JudgedSet(NamedTuple):
    """The rows of a training table that statistics rest on, with the label that each is judged by as `fee`."""

    rows: pd.DataFrame
    caution: str  # What scores had to do with the labels, in whole sentences; empty if nothing.


def training_table(
    project: Project, trainers: list[str] | None, seed: int, *, without_scale: Sequence[str] = ()
) -> pd.DataFrame:
    """Return one row for each image that trains, but those `without_scale`. It has `FROM_CATALOG`, and these columns.

    fee, rater       the label that trains, 1 or 0, and whose it is
    picked           whether scores chose the image for that label, or were in view when it was given
    independent_fee  the label that is in force if all such labels are set aside; NaN if there is none
    field            the image's side in GM/c²
    block, weight    the images that it is not independent of, and its share of their weight
    event            the number of its eruption
    fold             the fold in which it is held out, from 0
    """
    images = labelled_images(project, trainers)
    images = images[~images["image_id"].isin(without_scale)]
    independent = view_labels(project, trainers, without_scores=True)["fee"]
    rows = images[[*FROM_CATALOG, "fee", "rater"]].assign(
        picked=images["score_informed"].astype(bool),
        independent_fee=independent.reindex(images["view"]).to_numpy(),
        field=field_in_radii(images),
        block=blocks(images),
        event=eruptions(images),
    )
    _check_enough(rows, unused_labels(project, trainers, without_scale))
    return rows.assign(weight=weights(rows), fold=assign_folds(rows, seed)).reset_index(drop=True)


def labelled_images(project: Project, trainers: list[str] | None, columns: list[str] | None = None) -> pd.DataFrame:
    """Return the catalog's reference images of the views that are labelled FEE or non-FEE. Copies count once.

    They have all of the catalog's columns, or else `columns`, which must hold `image_id`, `path` and `view`.
    """
    table = catalog(project)
    labels = view_labels(project, trainers)[["fee", "rater", "score_informed"]]
    images = table.loc[table["reference"], columns or table.columns].join(labels, on="view").dropna(subset="fee")
    order = pc.sort_indices(pa.table(images[["image_id", "path"]]), [("image_id", "ascending"), ("path", "ascending")])
    return images.iloc[order.to_numpy()].drop_duplicates("image_id")


def unused_labels(project: Project, trainers: list[str] | None, without_scale: Sequence[str] = ()) -> str:
    """Return sentences that count the labels which cannot train, for want of an image that the networks see."""
    table = catalog(project)
    labelled_views = view_labels(project, trainers).dropna(subset="fee").index
    unseen = (~among(labelled_views, table.loc[table["reference"], "view"])).sum()
    sentences = [lost_labels_warning(project)]
    if unseen:
        sentences.append(
            counted(unseen, "label[s] [has|have] no image at the reference frequency and electron model to train on.")
        )
    if without_scale:
        sentences.append(counted(len(without_scale), f"labelled image[s] {REASONS['no scale']} do[es|] not train."))
    return " ".join(filter(None, sentences))


def images_without_scale(rows: pd.DataFrame) -> list[str]:
    """Return the content ids of a training table's images that have neither a field in GM/c² nor a photon ring."""
    unknown = rows[rows["field"].isna()]
    return [
        key.image_id
        for path, frame, key in zip(unknown["path"], unknown["frame"], input_keys(unknown), strict=True)
        if pixel_pitch(keyed_image(key, path, frame), key.theta_g) is None
    ]


def typical_field(rows: pd.DataFrame) -> float | None:
    """Return the median side in GM/c² of a training table's images, to three digits, or None if no file tells."""
    if rows["field"].isna().all():
        return None
    return float(f"{rows['field'].median():.3g}")


def judged_set(rows: pd.DataFrame) -> JudgedSet:
    """Return the rows of a training table whose label owes nothing to scores.

    An image that was labelled again with scores in play keeps its earlier label here. People look again at the
    networks' errors, so leaving those images out would flatter the run as much as taking their new labels would.
    """
    picked = rows["picked"]
    if not picked.any():
        return JudgedSet(rows, "")
    # A run of format 1 froze no earlier labels.
    fee = rows["independent_fee"] if "independent_fee" in rows else rows["fee"].mask(picked)
    if fee.nunique() < 2:
        return JudgedSet(rows, "Scores picked these labels or were in view, so they are no test set.")

    sentences = []
    if left_out := rows.loc[fee.isna(), "view"].nunique():
        unfit = "label[s] that scores picked or informed [is|are] left out, as [it is|they are] no test set."
        sentences.append(counted(left_out, unfit))
    if replaced := rows.loc[picked & fee.notna(), "view"].nunique():
        yielding = "label[s] that scores picked or informed give[s|] way to an independent one."
        sentences.append(counted(replaced, yielding))
    return JudgedSet(rows.assign(fee=fee).dropna(subset="fee"), " ".join(sentences))


def relocated(labels: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return a frozen training table with the paths at which the catalog `table` has its images today.

    A table of format 1 lacks the cameras and part of the keys, and takes them from the catalog too.
    """
    unfrozen = [name for name in [*KEY_COLUMNS, "inclination"] if name not in labels]
    known = table[["image_id", "path", "frame", *unfrozen]].drop_duplicates("image_id").set_index("image_id")
    today = known.reindex(labels["image_id"]).set_axis(labels.index)
    return labels.assign(
        path=today["path"].fillna(labels["path"]),
        frame=today["frame"].fillna(labels["frame"]).astype(int),
        **today[unfrozen],
    )


def changed_labels(project: Project, run: Run) -> int:
    """Return how many views would train with another label than in this run, or in only one of the two."""
    then = frozen_labels(run)
    if then is None:
        return 0
    try:
        now = labelled_images(project, run.spec.get("annotators"), ["path", "view", *KEY_COLUMNS])
    except UserError:  # The run's annotator has undone all her labels.
        return then["view"].nunique()
    now = now[~(now["image_id"].isin(description(run).without_scale) & field_in_radii(now).isna())]
    columns = ["image_id", "fee", "view"]
    both = pd.concat([then[columns], now[columns]])
    differing = both.drop_duplicates(["image_id", "fee"], keep=False)
    # A view may have been renamed since, so an image that is in both counts under today's name.
    return differing.drop_duplicates("image_id", keep="last")["view"].nunique()


def _check_enough(rows: pd.DataFrame, unused: str) -> None:
    """Refuse a table that five folds cannot be made of. The message ends with `unused`, which may be the reason."""
    if shortage := _shortage(rows):
        raise UserError(f"{shortage} {unused}".strip())


def _shortage(rows: pd.DataFrame) -> str:
    """Return what must be labelled before these rows can train, or nothing if they are enough."""
    classes = {"FEE": rows[rows["fee"] == 1], "non-FEE": rows[rows["fee"] == 0]}
    lacking = {name: LEAST_SNAPSHOTS - members["snapshot"].nunique() for name, members in classes.items()}
    wanted = " and ".join(f"{count} more {name}" for name, count in lacking.items() if count > 0)
    if wanted:
        return f"Training needs at least {LEAST_SNAPSHOTS} labelled snapshots of each class. Label {wanted}."

    rule = "Folds keep each 100 t_g of a movie whole"
    for name, members in classes.items():
        if members["block"].nunique() < 2:
            return f"{rule}, and all {name} labels lie in one such block. Label 1 more {name} at another time."
    lacking_blocks = FOLDS - rows["block"].nunique()
    if lacking_blocks > 0:
        return f"{rule}, and {FOLDS} folds need {FOLDS} such blocks. Label images in {lacking_blocks} more of them."
    return ""
