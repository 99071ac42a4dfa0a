"""The rows of text files, workbooks and Parquet files, a batch at a time."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pipelines.errors import UserError
from pipelines.tables.headers import PREAMBLE, SPREADSHEET_ERROR, find_header, fit, is_remark
from pipelines.tables.opening import BLOCK, check_size, check_text_size, first_text, text_blocks
from pipelines.tables.splitting import SEPARATORS, SPACES, Block, Row, quoted_rows, split
from pipelines.tables.writing import from_xml

if TYPE_CHECKING:
    from openpyxl import Workbook

MOST_WORKBOOK_ROWS = 250_000  # A workbook takes some fifty times longer to read than text.
PREVIEW = 200_000  # characters in which to look for the header
BATCH = 20_000  # rows


class Batch(NamedTuple):
    lines: NDArray[np.int64]
    columns: list[pa.Array]


class Source(Protocol):
    headings: list[str]
    """A heading for each place. It is empty for a column without one."""
    unused: set[int]
    """The places with neither a heading nor values, such as a separator at the end of each line makes."""

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        """Yield the cells at these places, for the rows of data only."""


class Grid:
    """Rows of text cells, in which the header has to be found among titles, remarks and empty rows."""

    def __init__(self, path: Path, first: list[Row], header: Row | None, blocks: Callable[[], Iterator[Block]]) -> None:
        self._path = path
        self._header = header
        self._blocks = blocks
        data = [row for row in first if not is_remark(row) and (header is None or row.line > header.line)]
        if header is None:
            self.headings = [""] * max((len(row.cells) for row in data), default=0)
            self.unused: set[int] = set()
        else:
            self.headings = header.cells
            filled = {place for row in (header, *data) for place, cell in enumerate(row.cells) if cell}
            self.unused = set(range(len(header.cells))) - filled

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        for block in self._blocks():
            kept = block.filled_from(0) & ~_remarks(block)
            if self._header is not None:
                kept &= (block.lines > self._header.line) & ~_repeats(block, self._header)
                self._check_widths(block, kept, self._header)
            columns = [block.column(place) for place in places]
            yield Batch(block.lines[kept], columns if kept.all() else [column.filter(kept) for column in columns])

    def _check_widths(self, block: Block, kept: NDArray[np.bool_], header: Row) -> None:
        too_wide = kept & block.filled_from(len(header.cells))
        if too_wide.any():
            raise UserError(
                f"{self._path}, line {block.lines[too_wide][0]}: The row has more cells than the {len(header.cells)} "
                f"of the header on line {header.line}. Name every column, and put quotes round cells that hold the "
                "separator."
            )


def text_source(path: Path, names: Sequence[str], *, headerless: bool, skip_last_line: bool) -> Grid:
    """Open text with the separator that explains its first rows best."""
    check_text_size(path)
    first_lines = io.StringIO(first_text(path)[:PREVIEW])
    start = "".join(islice(first_lines, 2 * PREAMBLE))
    previews = {separator: _preview(start, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda each: fit(previews[each], names))

    def blocks() -> Iterator[Block]:
        try:
            yield from split(text_blocks(path, skip_last_line=skip_last_line), separator)
        except csv.Error as error:
            raise UserError(f"{path}: It is not a valid table: {error}. Check its quotes.") from None

    first = previews[separator]
    return Grid(path, first, None if headerless else find_header(first, names), blocks)


def workbook_source(path: Path, names: Sequence[str], *, headerless: bool) -> Grid:
    """Open the sheet of an .xlsx file whose header has most of the names."""
    with _refusing_damage(path):
        _check_workbook_size(path)
    with _workbook(path) as book:
        previews = {sheet.title: next(_sheet_blocks(book, sheet.title, 10 * PREAMBLE)) for sheet in book.worksheets}
    firsts = {title: block.first_rows(PREAMBLE) for title, block in previews.items()}
    title = max(firsts, key=lambda each: (fit(firsts[each], names).names_found, bool(firsts[each])))

    def blocks() -> Iterator[Block]:
        with _workbook(path) as book:
            yield from _sheet_blocks(book, title, BATCH)

    return Grid(path, firsts[title], None if headerless else find_header(firsts[title], names), blocks)


class Parquet:
    """A Parquet file. Its rows get the lines that they would have in a CSV file with a header."""

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self._path = path
        self._open = partial(parquet.ParquetFile, path, pre_buffer=False, buffer_size=BLOCK)
        with _refusing_damage(path), self._open() as file:
            check_size(path, rows=file.metadata.num_rows)
            schema = file.schema_arrow
        # pandas stores an evenly spaced index as a description and not as a column.
        indices = (schema.pandas_metadata or {}).get("index_columns", [])
        self._ranges = {index["name"]: index for index in indices if isinstance(index, dict) and index["name"]}
        self.headings = [*self._ranges, *(name for name in schema.names if not name.startswith("__index_level_"))]
        self.unused: set[int] = set()

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        names = [self.headings[place] for place in places]
        stored = list(dict.fromkeys(name for name in names if name not in self._ranges))
        done = 0
        with _refusing_damage(self._path), self._open() as file:
            for batch in file.iter_batches(BATCH, columns=stored, use_threads=False):
                rows = done + np.arange(len(batch))
                done += len(batch)
                yield Batch(rows + 2, [self._column(batch, name, rows) for name in names])

    def _column(self, batch: pa.RecordBatch, name: str, rows: NDArray[np.int64]) -> pa.Array:
        """Return numbers as they are, and anything else as text."""
        if name in self._ranges:
            return pa.array(self._ranges[name]["start"] + rows * self._ranges[name]["step"])
        column = batch.column(name)
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return column
        if pa.types.is_nested(column.type):
            return pa.array([_text(value) for value in column.to_pylist()], pa.string())
        return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def _preview(text: str, separator: str) -> list[Row]:
    if separator == SPACES:
        text = re.sub(r"(?m)^ *#[ \t]+", "#", text)  # The mark of a remark is no cell.
    rows, _ = quoted_rows(text, separator)
    return Block.of_rows(rows).first_rows(PREAMBLE)


def _remarks(block: Block) -> NDArray[np.bool_]:
    first = block.column(0)
    marked = pc.starts_with(first, "#")
    if pc.any(marked).as_py():
        marked = pc.and_not(marked, pc.match_substring_regex(first, f"^({SPREADSHEET_ERROR})$"))
    return marked.to_numpy(zero_copy_only=False)


def _repeats(block: Block, header: Row) -> NDArray[np.bool_]:
    """Return which rows repeat the header, as they do where files were joined."""
    same = np.ones(len(block.lines), dtype=bool)
    for place, heading in enumerate(header.cells):
        same &= pc.equal(block.column(place), heading).to_numpy(zero_copy_only=False)
        if not same.any():
            break
    return same


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, SyntaxError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path}: It cannot be read as .xlsx or Parquet ({error}). Save it as .xlsx or CSV.") from None


def _check_workbook_size(path: Path) -> None:
    """Count the rows' tags without parsing them, since the size that a sheet states for itself may be wrong."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, size=sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            rows = 0
            with archive.open(name) as sheet:
                while rows <= MOST_WORKBOOK_ROWS + 1 and (piece := sheet.read(BLOCK)):
                    rows += piece.count(b"row>")
            if rows > MOST_WORKBOOK_ROWS + 1:
                raise UserError(
                    f"{path}: It has more rows than the limit of {MOST_WORKBOOK_ROWS:,} for .xlsx. Save it as CSV."
                )


@contextmanager
def _workbook(path: Path) -> Iterator["Workbook"]:
    import openpyxl

    with _refusing_damage(path), path.open("rb") as file:
        yield openpyxl.load_workbook(file, read_only=True, data_only=True)


def _sheet_blocks(book: "Workbook", title: str, size: int) -> Iterator[Block]:
    """Yield the sheet's rows, `size` at a time. An empty sheet gives one empty block."""
    sheet = book[title]
    sheet.reset_dimensions()  # Some programs record them wrongly.
    rows = ((line, [from_xml(_text(value)) for value in row]) for line, row in enumerate(sheet.values, start=1))
    yield Block.of_rows(list(islice(rows, size)))
    while more := list(islice(rows, size)):
        yield Block.of_rows(more)


def _text(value: object) -> str:
    return "" if value is None else str(value)
