"""Write a table in the format that its file name asks for."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.files import buffered
from pipelines.tables.latex import to_latex
from pipelines.tables.netcdf import write_netcdf

FORMATS = (".csv", ".tsv", ".parquet", ".json", ".xlsx", ".nc", ".tex")
ROWS_OF_A_SHEET = 2**20 - 1  # Excel's own limit, less the header

# Spreadsheets run a cell that starts with one of these. Apostrophes in front count too, so that `unguard` is exact.
FORMULA = r"'*[=+\-@\t\r]"
SIGNED_NUMBER = r"[+-][\d.eE+-]+"
# XML cannot hold these characters, so .xlsx spells each as _xHHHH_. Text that looks like that has its "_" spelled so.
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x(00[01][0-9A-F]|FFF[EF]|005F))")
SPELLED_OUT = re.compile(r"_x(00[01][0-9A-F]|FFF[EF]|005F)_")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write the table without its index. The file appears whole or not at all."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise unknown("table format", path.suffix, FORMATS)
    if suffix == ".xlsx" and len(table) > ROWS_OF_A_SHEET:
        raise UserError(f"{path}: An .xlsx sheet cannot hold {len(table):,} rows. Choose .csv or .parquet.")
    if suffix == ".nc":
        cells = _replaced(table, r"\x00", lambda text: text.replace("\0", "␀"))  # NetCDF's text ends at a NUL.
        write_netcdf(cells.reset_index(drop=True).rename_axis("row").to_xarray(), path)
        return
    with buffered(path) as file:
        match suffix:
            case ".csv":
                file.write(to_csv(table).encode())
            case ".tsv":
                file.write(to_csv(table, separator="\t").encode())
            case ".parquet":
                table.to_parquet(file, index=False)
            case ".json":
                table.to_json(file, orient="records", force_ascii=False, double_precision=15)
            case ".xlsx":
                cells = _replaced(guard(table), "[^ -~]|_x", _to_xml)
                cells.rename(columns=lambda name: _to_xml(str(name))).to_excel(file, index=False, engine="openpyxl")
            case ".tex":
                file.write(to_latex(table).encode())


def to_csv(table: pd.DataFrame, *, separator: str = ",") -> str:
    """Return the table as text, in which every line end within a cell is a newline."""
    cells = _replaced(guard(table), "\r", lambda text: re.sub(r"\r\n?", "\n", text))
    return cells.to_csv(index=False, sep=separator, lineterminator="\n")


def guard(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with an apostrophe before any text that a spreadsheet would take for a formula."""
    return _replaced(table, f"^{FORMULA}", lambda text: text if re.fullmatch(SIGNED_NUMBER, text) else f"'{text}")


def unguard(text: pd.Series) -> pd.Series:
    """Undo `guard` on a column of text."""
    return text.str.replace(f"^'({FORMULA})", r"\1", regex=True)


def from_xml(text: str) -> str:
    """Return the text of an .xlsx cell with the characters that the format spells out."""
    return SPELLED_OUT.sub(lambda match: chr(int(match[1], 16)), text)


def _to_xml(text: str) -> str:
    return NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _replaced(table: pd.DataFrame, pattern: str, change: Callable[[str], str]) -> pd.DataFrame:
    """Return the table with `change` applied to the cells of text in which the pattern is found."""
    changed = table.copy()
    for place, (_, column) in enumerate(table.items()):
        if column.dtype.kind != "O":
            continue
        text = column.astype("str")
        found = text.str.contains(pattern, na=False).to_numpy()
        if found.any():
            cells = column.to_numpy(dtype=object, copy=True)
            cells[found] = [change(cell) for cell in text[found]]
            changed.isetitem(place, cells)
    return changed
