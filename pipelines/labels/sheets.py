"""Labels as people keep them: spreadsheets, this product's exports, and lists of file names."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.tables.reading import bad_cell, describe_columns, find_column, numbers, read_table, truth
from pipelines.tables.rows import is_text, key, read_text
from pipelines.tables.writing import unguard

COLUMNS = ["line", "path", "image_id", "frame", "label", "annotator", "time", "note", "kind", "round"]
HEADINGS = {
    "path": ("path", "file", "filename", "filepath", "name", "image"),
    "image_id": ("image_id",),
    "frame": ("frame",),
    "label": ("label", "fee", "is_fee", "fee?", "class"),
    "annotator": ("annotator",),
    "time": ("decided_at",),
    "note": ("note", "notes", "comment", "comments"),
    "kind": ("kind",),
    "round": ("round",),
}
LABELS = ("fee", "non-fee", "unsure", "bad-image")
UNDECIDED = dict.fromkeys(("unsure", "maybe", "uncertain", "?"), "unsure") | dict.fromkeys(
    ("badimage", "bad"), "bad-image"
)
FILE_NAME = re.compile(r"(?i)\.(h5|hdf5?|fits?|fts|fits\.gz|txt)$")


def read_sheet(path: str | Path, *, label: str | None = None) -> pd.DataFrame:
    """One row per label, with `COLUMNS`. `label` gives the class of a list that has only names.

    `line` is the line in the file and `frame` is -1 where not given. The rest is text, empty where not given;
    `time` is when the decision was made, in ISO form and UTC.
    """
    path = Path(path)
    if label is not None and _label(label) is None:
        raise unknown("label", label, LABELS)
    table = _name_list(path)
    if table is None:
        table = read_table(path, names=[name for names in HEADINGS.values() for name in names])
    found = {name: column for name, names in HEADINGS.items() if (column := find_column(table, *names)) is not None}
    if not found and list(table.columns) == [0]:
        found = {"path": 0}  # type: ignore[dict-item]
    if not found.keys() & {"path", "image_id"}:
        raise UserError(f"{path}: There is no 'path' or 'image_id' column; {describe_columns(table)}.")
    if "label" in found:
        table = table[table[found["label"]] != ""]
    elif label is None:
        raise UserError(f"{path}: There is no 'label' column. Add one, or give the class of every row with --label.")
    sheet = pd.DataFrame({name: unguard(table[found[name]]) if name in found else "" for name in HEADINGS}, dtype="str")
    sheet["label"] = _labels(table, found["label"], label) if "label" in found else _label(label or "")
    sheet["frame"] = _frames(table, found["frame"]) if "frame" in found else -1
    if "time" in found:
        sheet["time"] = _times(table, found["time"])
    if (nameless := (sheet["path"] == "") & (sheet["image_id"] == "")).any():
        if "label" in found:
            raise UserError(f"{path}, line {nameless.idxmax()}: The label has no image. Fill in its path, or clear it.")
        sheet = sheet[~nameless]
    return sheet.reset_index()[COLUMNS]


def _label(text: str) -> str | None:
    return {True: "fee", False: "non-fee", None: UNDECIDED.get(key(text))}[truth(text)]


def _name_list(path: Path) -> pd.DataFrame | None:
    """A file with one name a line, and perhaps a title and "# remarks", as a table. None for any other file."""
    if not is_text(path):
        return None
    rows = {}
    for line, text in enumerate(read_text(path).split("\n"), start=1):
        name, _, note = re.sub(r"(^|\s)#", "\n", text, count=1).partition("\n")
        if name := name.strip(' \t,;"'):
            rows[line] = name, note.strip()
    first = next((line for line, (name, _) in rows.items() if FILE_NAME.search(name)), None)
    if first is None:
        return None
    above = [key(cell) for line, row in rows.items() if line < first for cell in re.split(r'[\s,;|"]+', row[0])]
    names = {line: row for line, row in rows.items() if line >= first}
    if any(re.search(r"[\t,;|]", name) or not FILE_NAME.search(name) for name, _ in names.values()) or (
        set(above) & set(HEADINGS["label"]) and set(above) & set(HEADINGS["path"])
    ):
        return None
    return pd.DataFrame(list(names.values()), columns=["path", "note"], index=pd.Index(names, name="line"), dtype="str")


def _labels(table: pd.DataFrame, column: str, expected: str | None) -> pd.Series:
    labels = table[column].map({text: _label(text) for text in table[column].unique()}).astype("str")
    if labels.isna().any():
        complaint = "is not a label. Use FEE or non-FEE, yes or no, 1 or 0, unsure or bad-image"
        raise bad_cell(table, column, labels.isna().idxmax(), complaint)
    if expected is not None and (differs := labels != _label(expected)).any():
        raise bad_cell(table, column, differs.idxmax(), f"is not {expected}. Drop --label: the file has its own labels")
    return labels


def _frames(table: pd.DataFrame, column: str) -> np.ndarray:
    frames = np.nan_to_num(numbers(table, column), nan=-1)
    if (bad := (frames < -1) | (frames > 2**31) | (frames != np.round(frames))).any():
        raise bad_cell(table, column, table.index[bad][0], "is not a frame. Count frames from 0, in whole numbers")
    return frames.astype(np.int64)


def _times(table: pd.DataFrame, column: str) -> pd.Series:
    text = table[column].str.replace(r"(?i)\s*(UTC|GMT)$", "Z", regex=True)
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if (bad := times.isna() & (text != "")).any():
        raise bad_cell(table, column, bad.idxmax(), "is not an ISO time. Write it like 2025-09-30 14:05, in UTC")
    return pd.Series(["" if pd.isna(time) else time.isoformat() for time in times], index=table.index, dtype="str")
