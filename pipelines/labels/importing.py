"""Bring labels in from a sheet or a name list."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError
from pipelines.labels.database import back_up_daily, now
from pipelines.labels.decisions import LONGEST_NOTE, check_name, record
from pipelines.labels.matching import match
from pipelines.labels.resolution import in_force
from pipelines.labels.sheets import read_sheet
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project

WHO = ["annotator", "set"]


@dataclass(frozen=True)
class Imported:
    new: int
    unchanged: int
    unmatched: pd.DataFrame  # line, path, image_id, problem

    def __str__(self) -> str:
        return f"{self.new:,} new, {self.unchanged:,} already there, {len(self.unmatched):,} unmatched."


def import_labels(
    project: Project, path: Path, *, annotator: str | None = None, label: str | None = None, dry_run: bool = False
) -> Imported:
    """Append the rows that say something new, all or none. Importing a file twice changes nothing.

    Without `annotator`, the file's own column names each row's. `label` gives the class of a name list.
    """
    table = catalog(project)
    sheet = read_sheet(path, label=label)
    if annotator is not None:
        sheet["annotator"] = annotator
    elif (sheet["annotator"] == "").any():
        raise UserError(f"{path} does not say whose labels these are. Give --annotator NAME.")
    sheet["annotator"] = sheet["annotator"].map({name: check_name(name) for name in sheet["annotator"].unique()})
    sheet = match(sheet, table, path.parent)
    rows = sheet[sheet["position"] >= 0]
    images = table.iloc[rows["position"]]
    # A column that happens to be called `kind` is not ours unless it holds our words.
    kind = rows["kind"].where(rows["kind"].isin(["open", "blind", "ruling"]), "imported")
    rows = rows.assign(
        item=images.index, view=images["view"].array, kind=kind, round=rows["round"].where(kind == "blind", "")
    )
    rows = _with_set(rows).sort_values("time", kind="stable")
    _refuse_contradictions(rows[rows["time"] == ""], path)
    rows = rows.drop_duplicates([*WHO, "item"], keep="last")
    held = _with_set(in_force(project))[[*WHO, "item", "label", "decided_at"]]
    rows = rows.merge(held, how="left", on=[*WHO, "item"], suffixes=("", "_held"))
    outdated = (rows["time"] != "") & (
        pd.to_datetime(rows["time"], format="ISO8601", utc=True)
        < pd.to_datetime(rows["decided_at"], format="ISO8601", utc=True)
    )
    new = rows[(rows["label"] != rows["label_held"]) & ~outdated]
    if not dry_run:
        back_up_daily(project)
        fields = {name: new[name].tolist() for name in ("annotator", "label", "kind", "round")}
        notes, times = new["note"].str[:LONGEST_NOTE].tolist(), new["time"].replace("", now()).tolist()
        record(
            project, table.iloc[new["position"]], **fields, queue=f"import of {path.name}", note=notes, decided_at=times
        )
    unmatched = sheet.loc[sheet["position"] < 0, ["line", "path", "image_id", "problem"]]
    return Imported(len(new), len(rows) - len(new), unmatched.reset_index(drop=True))


def _with_set(rows: pd.DataFrame) -> pd.DataFrame:
    """A person's open and imported labels are one set; each blind round, and her rulings, are others."""
    return rows.assign(set=rows["kind"].replace("imported", "open") + rows["round"])


def _refuse_contradictions(rows: pd.DataFrame, path: Path) -> None:
    distinct = rows.drop_duplicates([*WHO, "view", "label"])
    second = distinct[distinct.duplicated([*WHO, "view"])]
    if len(second):
        later = second.iloc[0]
        first = distinct[(distinct[[*WHO, "view"]] == later[[*WHO, "view"]]).all(axis=1)].iloc[0]
        raise UserError(
            f"{path}: line {first['line']} says {first['label']} and line {later['line']} says {later['label']} of one"
            f" view ({later['view']}); the file has {len(second)} such pair(s)."
            " Keep one label a view. Nothing was imported."
        )
