"""Split a file into rows of text cells, and find the header among them."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pipelines.errors import UserError

MAX_BYTES = 500_000_000
PREAMBLE = 200  # rows in which to look for the header
SEPARATORS = ("\t", ";", ",", "|", " ")
NUMBER = re.compile(r"[+-]?[\d.,]+([eEdD][+-]?\d+)?")
SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")
XLSX, PARQUET, XLS = b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


class Row(NamedTuple):
    line: int
    cells: list[str]


def key(name: str) -> str:
    """A column's name without its case, separators or unit: "Image ID" and "image_id" are one."""
    return re.sub(r"\s*[(\[].*[)\]]$|[\s_#-]", "", name).lower()


def is_text(path: Path) -> bool:
    return _magic(path) not in (XLSX, PARQUET, XLS)


def read_text(path: Path) -> str:
    _magic(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: It is not UTF-8 text. Save it as CSV UTF-8, or as .xlsx.") from None


def read_rows(path: Path, keys: set[str]) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows of data under it."""
    if is_text(path):
        text = read_text(path)
        separator = max(SEPARATORS, key=lambda each: _fit(_preview(text, each), keys))
        rows = _split_strictly(path, text, separator)
    else:
        rows = max(_sheets(path), key=lambda sheet: _fit(sheet[:PREAMBLE], keys)[0], default=[])
    place = _header_place(rows[:PREAMBLE], keys)
    if place is None:
        return None, [row for row in rows if not _is_comment(row)]
    header = Row(rows[place].line, _names(rows[place]))
    return header, [row for row in rows[place + 1 :] if not _is_comment(row)]


def _magic(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UserError(f"{path}: There is no such file. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path}: It is larger than the limit of {MAX_BYTES // 10**6} MB. Thin it, or split it.")
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise UserError(f"{path}: It cannot be read ({error.strerror}). Check its permissions.") from None


def _kept(rows: Iterable[tuple[int, Iterable[str]]]) -> Iterator[Row]:
    return (Row(line, clean) for line, cells in rows if any(clean := [cell.strip() for cell in cells]))


def _split(text: str, separator: str, *, strict: bool = False) -> Iterator[Row]:
    lines = io.StringIO(text.replace("\t", " ") if separator == " " else text)
    # A quote in a comment opens no cell.
    tidy = (re.sub(r"^#\s+", "#", line.replace('"', "")) if line.startswith("# ") else line for line in lines)
    reader = csv.reader(map(str.strip, tidy) if separator == " " else tidy, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if strict and reader.line_num > line and not lines.tell() < len(text) and text.count('"') % 2:
            raise csv.Error(f"the quote on line {line} is never closed")
        yield from _kept([(line, cells)])
        line = reader.line_num + 1


def _preview(text: str, separator: str) -> list[Row]:
    try:
        return list(islice(_split(text[:200_000], separator), PREAMBLE))
    except csv.Error:
        return []


def _split_strictly(path: Path, text: str, separator: str) -> list[Row]:
    try:
        return list(_split(text, separator, strict=True))
    except csv.Error as error:
        raise UserError(f"{path}: It is not a valid table: {error}. Check its quotes.") from None


def _sheets(path: Path) -> list[list[Row]]:
    import openpyxl
    import pandas as pd

    try:
        if _magic(path) == PARQUET:
            table = pd.read_parquet(path, dtype_backend="pyarrow")
            table = table.reset_index(drop=table.index.names == [None]).astype(object)
            sheets = [[tuple(table.columns), *table.where(table.notna(), None).itertuples(index=False)]]
        else:
            with path.open("rb") as file:
                if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_BYTES // 10**6} MB")
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # Some programs record them wrongly.
                sheets = [list(sheet.values) for sheet in book.worksheets]
    except (OSError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
        raise UserError(f"{path}: It cannot be read as .xlsx or Parquet ({error}). Save it as .xlsx or CSV.") from None
    found = (list(_kept((line, map(_text, row)) for line, row in enumerate(sheet, start=1))) for sheet in sheets)
    return [rows for rows in found if rows]


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not SPREADSHEET_ERROR.fullmatch(row.cells[0])


def _names(row: Row) -> list[str]:
    """A header's cells; NumPy writes a "#" before the first."""
    return [row.cells[0].lstrip("# "), *row.cells[1:]]


def _width(rows: list[Row]) -> tuple[int, int]:
    """The usual number of cells, and how many rows have it."""
    widths = Counter(len(row.cells) for row in rows if not _is_comment(row))
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _hits(row: Row, keys: set[str]) -> int:
    return len(keys & {key(cell) for cell in row.cells[:1000]})


def _fit(rows: list[Row], keys: set[str]) -> tuple[int, int]:
    """How well one way to split a file explains it: by the names in its header, then by its evenness."""
    place = _header_place(rows, keys)
    width, even = _width(rows[place or 0 :])
    return 0 if place is None else _hits(rows[place], keys), even if width > 1 else 0


def _header_place(rows: list[Row], keys: set[str]) -> int | None:
    width = _width(rows)[0]

    def merit(place: int) -> tuple[int, bool, bool]:
        row = rows[place]
        return _hits(row, keys), not _is_comment(row), len(row.cells) == width

    # A title or a comment can mention a column, but it does not line up with the data.
    fitting = [place for place, row in enumerate(rows) if _hits(row, keys) and _lines_up(row, rows[place + 1 :])]
    if fitting:
        return max(fitting, key=merit)
    for place, row in enumerate(rows):
        if not _is_comment(row) and len(row.cells) >= width and 2 * sum(map(bool, row.cells)) > width:
            return None if (width < 2 and keys) or any(NUMBER.fullmatch(cell) for cell in row.cells) else place
    return None


def _lines_up(header: Row, rows: list[Row]) -> bool:
    width = _width(rows)[0]
    return len(header.cells) == width if _is_comment(header) else width != 1 or len(header.cells) == 1 or len(rows) < 3
