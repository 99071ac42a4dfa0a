"""Which labelled images train, in which fold, and with what weight."""

import numpy as np
import pandas as pd

from pipelines.cnn.recipes import FOLDS
from pipelines.errors import UserError
from pipelines.labels.queues import BY_SCORE, list_queues
from pipelines.labels.resolution import view_labels
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project

BLOCKS = {"time": 100.0, "hours": 0.5, "step": 20.0, "frame": 20.0}  # the length of a block on each clock
LEAST = 5  # snapshots of each class
KEPT = ["path", "frame", "image_id", "theta_g", "view", "snapshot", "simulation", "clock", "synthetic"]


def training_table(project: Project, trainers: list[str] | None, seed: int) -> pd.DataFrame:
    """One row an image that trains, with its `fee`, `rater`, `block`, `event`, `weight` and `fold`.

    `field` is its size in M, and `picked` says whether an earlier run's scores chose it for labelling.
    """
    table, queues = labelled_images(project, trainers), list_queues(project)
    rows = table[[*KEPT, "fee", "rater"]].assign(
        field=field_of(table),
        picked=table["queue"].isin(queues.loc[queues["name"].isin(BY_SCORE.values()), "queue"]),
        block=blocks(table),
        event=_events(table),
    )
    _check(rows)
    return rows.assign(weight=weights(rows), fold=assign_folds(rows, seed)).reset_index(drop=True)


def labelled_images(project: Project, trainers: list[str] | None) -> pd.DataFrame:
    """The reference images of views labelled FEE or non-FEE; copies count once."""
    table = catalog(project)
    table = table[table["reference"]].join(view_labels(project, trainers)[["fee", "rater", "queue"]], on="view")
    return table.dropna(subset="fee").sort_values(["image_id", "path"]).drop_duplicates("image_id")


def field_of(table: pd.DataFrame) -> pd.Series:
    """The longer side of each image in M, where its file tells."""
    return np.fmax(table["fov_x"], table["fov_y"]) / table["theta_g"]


def typical_field(rows: pd.DataFrame) -> float | None:
    """Of a training table, in M."""
    return float(f"{rows['field'].median():.3g}") if rows["field"].notna().any() else None


def blocks(table: pd.DataFrame) -> pd.Series:
    """What must stay in one fold: a snapshot, with all that lie in the same fixed block of time."""
    clock = table.groupby("snapshot")["clock"].transform("min")
    number = (clock // table["clock_name"].map(BLOCKS).astype(float)).astype("Int64").astype("str")
    return (table["simulation"] + " " + table["clock_name"] + " " + number).fillna(table["snapshot"])


def weights(rows: pd.DataFrame) -> pd.Series:
    """Each class of each block weighs 1, so a labelled stretch of movie counts as one snapshot per block."""
    return 1 / rows.groupby(["block", "fee"])["fee"].transform("size")


def assign_folds(rows: pd.DataFrame, seed: int) -> pd.Series:
    """Deal the blocks out in turn: those with both classes, then FEE, then non-FEE."""
    share = rows.groupby("block")["fee"].mean().sample(frac=1, random_state=seed)
    order = np.select([share == 0, share == 1], [2, 0], 1).argsort(kind="stable")
    return rows["block"].map(pd.Series(np.arange(len(share)) % FOLDS, share.index[order])).astype(int)


def _events(table: pd.DataFrame) -> pd.Series:
    """Number the separate eruptions: FEE labels with no non-FEE label and no empty block between them are one."""
    ordered = table.sort_values(["simulation", "clock_name", "clock"])
    near = ordered["clock"].diff() <= ordered["clock_name"].map(BLOCKS).astype(float)
    same = (ordered["snapshot"] == ordered["snapshot"].shift()) | (
        near & (ordered["simulation"] == ordered["simulation"].shift())
    )
    fee = ordered["fee"] == 1
    return (fee & ~(same & fee.shift(fill_value=False))).cumsum().where(fee)


def _check(rows: pd.DataFrame) -> None:
    classes = {"FEE": rows[rows["fee"] == 1], "non-FEE": rows[rows["fee"] == 0]}
    lacking = {name: LEAST - some["snapshot"].nunique() for name, some in classes.items()}
    if wanted := " and ".join(f"{count} more {name}" for name, count in lacking.items() if count > 0):
        raise UserError(f"Training needs at least {LEAST} labelled snapshots of each class. Label {wanted}.")
    why = "Folds keep each 100 t_g of a movie whole"
    for name, some in classes.items():
        if some["block"].nunique() < 2:
            raise UserError(f"{why}, and all {name} labels lie in one such block. Label 1 more {name} at another time.")
    if (count := FOLDS - rows["block"].nunique()) > 0:
        raise UserError(f"{why}, and {FOLDS} folds need {FOLDS} such blocks. Label images in {count} more of them.")
