"""Bring labels in from a sheet or a name list, as one batch."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipelines.errors import UserError
from pipelines.labels.database import back_up_daily, now, query
from pipelines.labels.decisions import check_name, new_action, record
from pipelines.labels.matching import match
from pipelines.labels.resolution import located
from pipelines.labels.sheets import FLAGS, read_sheet
from pipelines.library.catalog import among, catalog
from pipelines.project.folder import Project
from pipelines.words import counted

WHO = ["annotator", "set"]
CARRIED = ["id", "annotator", "label", "kind", "round", "queue", *FLAGS, "guideline", "note", "decided_at"]
DECISION_ID = r"[0-9a-f]{24,32}"
RULED = "the owner has ruled otherwise on this view, and an import never replaces a ruling"


@dataclass(frozen=True)
class Imported:
    new: int
    unchanged: int
    unmatched: pd.DataFrame
    """The rows that were not stored, with their `line`, `path`, `image_id` and `problem`."""
    batch: str = ""
    """The id by which the import can be undone. It is empty if nothing was stored."""

    def __str__(self) -> str:
        return f"{self.new:,} new, {self.unchanged:,} already there, {len(self.unmatched):,} unmatched."


def import_labels(
    project: Project, path: Path, *, annotator: str | None = None, label: str | None = None, dry_run: bool = False
) -> Imported:
    """Append the rows that say something new, all or none. Importing a file twice changes nothing.

    Without `annotator`, the file's own column names each row's. `label` gives the class of a name list.
    """
    table = catalog(project)
    sheet = _attributed(read_sheet(path, label=label), path, annotator, project.settings.owner)
    sheet = match(sheet, table, path.parent)
    rows = _in_order(sheet[sheet["position"] >= 0], table)
    _refuse_contradictions(rows[rows["moment"].isna()], path)
    rows = rows[rows["moment"].notna() | ~rows.duplicated([*WHO, "item"], keep="last")]

    # The lock makes the second of two simultaneous imports see what the first has stored.
    with nullcontext() if dry_run else project.lock("import"):
        held = _comparable(located(project))
        new = rows[_is_new(rows, held)]
        overruled = _is_overruled(new, held)
        sheet.loc[new.index[overruled], "problem"] = RULED
        batch = "" if dry_run else _store(project, new[~overruled], table, path)
    unmatched = sheet.loc[sheet["problem"] != "", ["line", "path", "image_id", "problem"]]
    return Imported(int((~overruled).sum()), len(rows) - len(new), unmatched.reset_index(drop=True), batch)


def _attributed(sheet: pd.DataFrame, path: Path, annotator: str | None, owner: str) -> pd.DataFrame:
    """Return the sheet with the annotator and the kind under which each row is stored.

    Only the owner rules. What a colleague ruled in her own project is her answer here, given with labels in view.
    """
    if annotator is None and (sheet["annotator"] == "").any():
        raise UserError(f"{path} does not say whose labels these are. Give --annotator NAME.")
    names = sheet["annotator"] if annotator is None else pd.Series(annotator, sheet.index, dtype="str")
    names = names.map({name: check_name(name) for name in names.unique()}).astype("str")
    is_ruling = sheet["kind"] == "ruling"
    is_owners = (sheet["annotator"] == owner) & (names == owner)
    # A column that happens to be called `kind` is not ours unless it holds our words.
    kind = sheet["kind"].where(sheet["kind"].isin(["open", "blind"]) | (is_ruling & is_owners), "imported")
    return sheet.assign(
        annotator=names,
        kind=kind,
        round=sheet["round"].where(kind == "blind", ""),
        labels_visible=sheet["labels_visible"] | (is_ruling & ~is_owners),
    )


def _in_order(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return matched rows with their images, so ordered that a person's latest answer on a view comes last."""
    images = table.iloc[rows["position"]]
    rows = _comparable(rows.assign(item=images.index, view=images["view"].array))
    rows = rows[(rows["label"] != "later") | rows["moment"].notna()]
    rank = rows["moment"].rank(method="min", na_option="top")
    latest_so_far = rank.groupby([rows[name] for name in (*WHO, "view")]).cummax()
    if (rank == latest_so_far).all():
        return rows
    return rows.sort_values("moment", kind="stable", na_position="first")


def _comparable(rows: pd.DataFrame) -> pd.DataFrame:
    """Add what a sheet's rows and stored decisions are compared by.

    A person's open and imported labels are one `set`. Each of her blind rounds is another, and so are the rulings.
    """
    return rows.assign(
        set=rows["kind"].replace("imported", "open") + rows["round"],
        moment=pd.to_datetime(rows["decided_at"], format="ISO8601", utc=True).dt.as_unit("ns"),
        note=rows["note"].str.replace(r"\r\n?", "\n", regex=True).str.strip(),
    )


def _is_new(rows: pd.DataFrame, held: pd.DataFrame) -> pd.Series:
    """Return which rows are not stored already, not older than the person's answer, and not just that answer again."""
    same_content = _found(rows, held, [*WHO, "item", "label", "moment", "note"])
    same_id = _found(rows, held, ["id", "annotator", "label", "note"])
    answers = held[held["label"] != "later"]
    outdated = rows["moment"] < _latest(rows, answers, [*WHO, "view"])["moment"]
    candidate = ~(same_content | same_id | outdated)

    in_force = _latest(rows, answers, [*WHO, "item"])
    adds_note = (rows["note"] != "") & (rows["note"] != in_force["note"])
    changes = candidate & ((rows["label"] != in_force["label"]) | adds_note)
    return candidate & changes.groupby([rows[name] for name in (*WHO, "item")]).transform("any")


def _is_overruled(rows: pd.DataFrame, held: pd.DataFrame) -> pd.Series:
    """Return which rows are rulings that differ from one that the project holds."""
    rulings = held[(held["kind"] == "ruling") & (held["label"] != "later")]
    standing = _latest(rows, rulings, ["view"])["label"]
    return (rows["kind"] == "ruling") & standing.notna() & (standing != rows["label"])


def _found(rows: pd.DataFrame, held: pd.DataFrame, keys: list[str]) -> NDArray[np.bool_]:
    return pd.notna(_latest(rows, held, keys)["kind"].to_numpy())


def _latest(rows: pd.DataFrame, held: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return for each row the latest stored decision that has the same keys. Its fields are missing if none has."""
    latest = held[list({*keys, "kind", "label", "moment", "note"})].drop_duplicates(keys, keep="last")
    return rows[keys].merge(latest, how="left", on=keys).set_axis(rows.index)


def _store(project: Project, rows: pd.DataFrame, table: pd.DataFrame, path: Path) -> str:
    """Store the rows as one batch, and return its id. A decision keeps its own id unless that is taken."""
    if rows.empty:
        return ""
    back_up_daily(project)
    batch = new_action()
    taken = query(project, "SELECT id FROM decisions")["id"].astype("str")
    keeps_id = rows["id"].str.fullmatch(DECISION_ID) & ~rows["id"].duplicated() & ~among(rows["id"], taken)
    is_export = rows["id"] != ""
    rows = rows.assign(
        id=rows["id"].where(keeps_id, [new_action() for _ in range(len(rows))]),
        queue=rows["queue"].where(is_export | (rows["queue"] != ""), f"import of {path.name}"),
        decided_at=rows["decided_at"].replace("", now()),
    )
    fields = {name: rows[name].tolist() for name in CARRIED}
    record(project, table.iloc[rows["position"]], action=batch, imported_from=path.name, **fields)
    return batch


def _refuse_contradictions(rows: pd.DataFrame, path: Path) -> None:
    """Refuse rows that give one view two labels, with no time to tell which is the later."""
    keys = [*WHO, "view"]
    distinct = rows.drop_duplicates([*keys, "label"])
    contradicting = distinct[distinct.duplicated(keys)]
    if contradicting.empty:
        return
    second = contradicting.iloc[0]
    first = distinct[(distinct[keys] == second[keys]).all(axis=1)].iloc[0]
    raise UserError(
        f"{path}: line {first['line']} says {first['label']} and line {second['line']} says {second['label']} of one"
        f" view ({second['view']}); the file has {counted(len(contradicting), 'such pair[s]')}."
        " Keep one label a view. Nothing was imported."
    )
