"""Write a table in the format that its file name asks for."""

from pathlib import Path

import pandas as pd

from pipelines.errors import unknown
from pipelines.files import atomic
from pipelines.tables.latex import to_latex

FORMATS = (".csv", ".tsv", ".parquet", ".json", ".xlsx", ".nc", ".tex")
# Spreadsheets run a cell that starts with one of these. Apostrophes in front count too, so that `unguard` is exact.
FORMULA = r"'*[=+\-@\t\r]"


def guard(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    guarded = table.copy()
    for name, column in table.items():
        if column.dtype.kind == "O":
            text = column.astype("str")
            risky = text.str.match(FORMULA, na=False) & ~text.str.fullmatch(r"[+-][\d.eE+-]+", na=False)
            guarded[name] = column.astype(object).mask(risky, "'" + text)
    return guarded


def unguard(text: pd.Series) -> pd.Series:
    """Undo `guard` on a column of text."""
    return text.str.replace(f"^'({FORMULA})", r"\1", regex=True)


def to_csv(table: pd.DataFrame, *, separator: str = ",") -> str:
    return guard(table).to_csv(index=False, sep=separator, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise unknown("table format", path.suffix, FORMATS)
    with atomic(path) as draft:
        match suffix:
            case ".csv" | ".tsv":
                draft.write_text(to_csv(table, separator="," if suffix == ".csv" else "\t"), encoding="utf-8")
            case ".parquet":
                table.to_parquet(draft, index=False)
            case ".json":
                table.to_json(draft, orient="records", force_ascii=False, double_precision=15)
            case ".xlsx":
                guard(table).to_excel(draft, index=False, engine="openpyxl")
            case ".tex":
                draft.write_text(to_latex(table), encoding="utf-8")
            case ".nc":
                table.reset_index(drop=True).rename_axis("row").to_xarray().to_netcdf(draft, engine="h5netcdf")
