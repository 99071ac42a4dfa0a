"""Read anyone's table of features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.errors import UserError
from pipelines.signatures.features import MODEL_PARAMETERS, Features
from pipelines.tables.reading import open_table
from pipelines.timeseries.reading import TIME
from pipelines.words import counted

LABEL_NAMES = "fee", "is_fee", "label"
MOST_COLUMNS = 200


def read_features(path: Path) -> tuple[Features, list[str]]:
    """Return the features in a table that has a `fee` column, and a sentence on each thing that was left out.

    Rows with the same `snapshot` form a group, and `MODEL_PARAMETERS` group the z-scores. Every other column of numbers
    is a feature. A `time` also tells which groups are neighbours, whose correlation then widens the intervals.
    """
    table = open_table(path, names=[*LABEL_NAMES, "snapshot", *MODEL_PARAMETERS])
    if len(table.columns) > MOST_COLUMNS:
        raise UserError(f"{path}: It has {len(table.columns)} columns, and the most is {MOST_COLUMNS}. Drop some.")
    label = table.require(*LABEL_NAMES)
    snapshot = table.find("snapshot")
    our_names = {column: name for name in MODEL_PARAMETERS if (column := table.find(name))}

    numeric = {*table.numeric_columns(), *our_names}
    others = [column for column in table.columns if column not in (label, snapshot)]
    columns = [column for column in others if column in numeric]
    rows = table.read(numbers=columns, text=[snapshot] if snapshot else [], label=label)

    notes = []
    if unlabelled := rows[label].isna().sum():
        notes.append(counted(unlabelled, "row[s] [has|have] no label, and [is|are] left out."))
        rows = rows.dropna(subset=label)
    notes += [f"{column} is text, and is left out." for column in others if column not in numeric]

    if rows.empty:
        raise UserError(f"{path}: No row has a label in the column {label!r}. Give each row a 1 for FEE or a 0.")
    values = rows[columns].rename(columns=our_names)
    for name in values:  # Only such columns are copied, since a table may have a million rows.
        if np.isinf(values[name]).any():
            values[name] = values[name].mask(np.isinf)
    groups = _groups(rows[snapshot] if snapshot else pd.Series("", rows.index))
    time = table.find(*TIME)
    features = Features(
        values=values,
        fee=rows[label],
        groups=groups,
        models=values.filter(MODEL_PARAMETERS),
        label_origin="",
        row_noun=f"rows of {path.name}",
        places=_places(rows[time], groups) if time in columns else None,
    )
    return features, notes


def _places(time: pd.Series, groups: pd.Series) -> pd.DataFrame:
    """Return the order of the rows' groups in time. Groups without a time are runs by themselves."""
    number = time.groupby(groups).transform("min")
    return pd.DataFrame({"run": (groups + 1).where(number.isna(), 0), "number": number.fillna(0)})


def _groups(snapshots: pd.Series) -> pd.Series:
    """Return a number for each snapshot, in order of appearance. A row that names none is a group by itself."""
    ranks = pc.rank(pa.array(snapshots), tiebreaker="dense")  # Hashing the text would take twice the memory.
    numbers, names = pd.factorize(ranks.to_numpy())
    is_unnamed = (snapshots == "").to_numpy()
    numbers[is_unnamed] = len(names) + np.arange(is_unnamed.sum())
    return pd.Series(numbers, snapshots.index)
