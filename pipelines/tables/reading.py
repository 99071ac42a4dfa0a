"""The one reader for the tables that users bring.

    table = open_table(path, names=["time", "fee"])
    rows = table.read(numbers=[table.require("time")], label=table.require("fee"))

Opening a table finds its header. Reading passes through the file once and keeps only the columns asked for, each as
the type asked for, so nothing is converted by guesswork. Rows are indexed by their line in the file.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.errors import UserError
from pipelines.tables import cells
from pipelines.tables.cells import BadCellError, Growing, NumberColumn
from pipelines.tables.headers import key
from pipelines.tables.opening import Format, format_of
from pipelines.tables.sources import Parquet, Source, text_source, workbook_source

MOST_CELLS = 100_000_000  # that one reading may keep
SAMPLE = 1000  # filled cells by which a column is judged to hold numbers
LIKE_A_NUMBER = rf"^[-+−]?[\d.,][\d.,eEdD+\-{cells.BETWEEN_THOUSANDS}]*$"


class Table:
    """A table whose header is known. A column without a heading is called "column 0" and so on, by its place."""

    def __init__(self, path: Path, source: Source) -> None:
        self.path = path
        self.has_header = any(source.headings)
        self._source = source
        self._places: dict[str, int] = {}
        seen: Counter[str] = Counter()
        for place, heading in enumerate(source.headings):
            if place in source.unused:
                continue
            name = heading or f"column {place}"
            seen[name] += 1
            self._places[name if seen[name] == 1 else f"{name} ({seen[name]})"] = place
        self.columns = list(self._places)

    def find(self, *names: str) -> str | None:
        """Return the column with the first of `names` that the table has, as `find_name` matches them."""
        return find_name(filter(None, self._source.headings), *names, where=self.path)

    def require(self, *names: str) -> str:
        """Return what `find` does, and refuse a table that has none of the names."""
        column = self.find(*names)
        if column is None:
            raise UserError(f"{self.path}: There is no {names[0]!r} column; {self.describe()}.")
        return column

    def describe(self) -> str:
        """Return the end of a message about a missing column."""
        if not self.has_header:
            return "no row names the columns. Add a header"
        return f"the header has {', '.join(column[:30] for column in self.columns[:20])}. Rename or add a column"

    def read(self, *, numbers: Iterable[str] = (), text: Iterable[str] = (), label: str | None = None) -> pd.DataFrame:
        """Return these columns, indexed by line, without titles, remarks and empty rows.

        `numbers` become floats, which are NaN for empty cells, and `text` stays text. The `label` column becomes 1 for
        FEE, 0 for non-FEE, and NaN where it is empty or undecided. The numbers of such a row are left unread, as NaN.
        """
        number_columns = {column: NumberColumn() for column in numbers}
        text_columns: dict[str, list[pa.Array]] = {column: [] for column in text}
        all_labels = Growing()
        all_lines = Growing()
        wanted = [*number_columns, *text_columns]
        if label is not None:
            wanted.append(label)
        for lines, batch in self._batches(wanted):
            all_lines.add(lines)
            undecided = None
            if label is not None:
                with self._naming_bad_cells(label):
                    labels = cells.labels(lines, _as_text(batch[label]))
                all_labels.add(labels)
                undecided = np.isnan(labels)
            for column, collected in number_columns.items():
                with self._naming_bad_cells(column):
                    collected.add(lines, _blanked(batch[column], undecided))
            for column, parts in text_columns.items():
                parts.append(_as_text(batch[column]).cast(pa.large_string()))

        found = {}
        for column, collected in number_columns.items():
            with self._naming_bad_cells(column):
                found[column] = collected.values()
        for column, parts in text_columns.items():
            found[column] = pd.array(pa.chunked_array(parts, pa.large_string()), dtype="str")
        if label is not None:
            found[label] = all_labels.values()
        index = pd.Index(all_lines.values(), dtype=np.int64, name="line")
        pa.default_memory_pool().release_unused()  # Arrow would keep the memory that the text took.
        return pd.DataFrame(found, index=index, copy=False)

    def numeric_columns(self) -> list[str]:
        """Return the columns whose first filled cells are mostly numbers, and those that are empty."""
        filled: Counter[str] = Counter()
        numeric: Counter[str] = Counter()
        for _, batch in self._batches(self.columns):
            pending = [column for column in self.columns if filled[column] < SAMPLE]
            if not pending:
                break
            for column in pending:
                text = _as_text(batch[column])
                sample = text.filter(pc.invert(cells.is_missing(text)))[:SAMPLE]
                filled[column] += len(sample)
                numeric[column] += pc.match_substring_regex(sample, LIKE_A_NUMBER).true_count
        return [column for column in self.columns if not filled[column] or numeric[column] > filled[column] / 2]

    def bad_cell(self, column: str, line: int, complaint: str) -> UserError:
        """Return the error that quotes a cell, names its line and ends with the complaint."""
        cell = ""
        for lines, batch in self._batches([column]):
            if line in lines:
                cell = _as_text(batch[column]).filter(lines == line)[0].as_py()
                break
        return UserError(f"{self.path}, line {line}: {cell[:60]!r} in column {column!r} {complaint}.")

    def _batches(self, columns: Sequence[str]) -> Iterator[tuple[np.ndarray, dict[str, pa.Array]]]:
        count = 0
        for batch in self._source.batches([self._places[column] for column in columns]):
            count += len(batch.lines) * len(columns)
            if count > MOST_CELLS:
                raise UserError(f"{self.path}: It has more cells than the limit of {MOST_CELLS:,}. Thin it.")
            yield batch.lines, dict(zip(columns, batch.columns, strict=True))

    @contextmanager
    def _naming_bad_cells(self, column: str) -> Iterator[None]:
        try:
            yield
        except BadCellError as error:
            raise self.bad_cell(column, error.line, error.complaint) from None


def open_table(
    path: str | Path, *, names: Iterable[str] = (), headerless: bool = False, skip_last_line: bool = False
) -> Table:
    """Open text with commas, semicolons, tabs, bars or spaces, which may be gzipped, or .xlsx or Parquet.

    `names` are the columns to look for, in any case: the header is the row that has most of them. With `headerless`,
    every row is data. `skip_last_line` leaves out a last line of text that has no line end.
    """
    path = Path(path)
    match format_of(path):
        case Format.PARQUET:
            return Table(path, Parquet(path))
        case Format.XLSX | Format.XLS:
            return Table(path, workbook_source(path, list(names), headerless=headerless))
        case _:
            return Table(path, text_source(path, list(names), headerless=headerless, skip_last_line=skip_last_line))


def find_name(headings: Iterable[str], *names: str, where: str | Path) -> str | None:
    """Return the heading that is the first of `names`, whatever its case, spacing or unit in brackets.

    Of headings that differ only in such ways, the one spelled exactly like the name wins. `where` starts the message
    if that leaves several.
    """
    headings = list(headings)
    keys = [key(heading) for heading in headings]
    for name in names:
        wanted = key(name)
        alike = [heading for heading, each in zip(headings, keys, strict=True) if each == wanted]
        if alike.count(name) == 1:
            return name
        if len(alike) > 1:
            raise UserError(f"{where}: {len(alike)} columns are called {name!r}. Rename or remove all but one.")
        if alike:
            return alike[0]
    return None


def _as_text(column: pa.Array) -> pa.StringArray:
    return column.cast(pa.string()).fill_null("")


def _blanked(column: pa.Array, unread: np.ndarray | None) -> pa.Array:
    """Return the column with NaN in the rows that are not to be read."""
    if unread is None or not unread.any():
        return column
    blank = pa.scalar("nan" if pa.types.is_string(column.type) else None, column.type)
    return pc.if_else(unread, blank, column)
