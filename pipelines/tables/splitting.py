"""Split text into blocks of cells. A block is kept in Arrow arrays, so that no cell becomes a Python object."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SPACES = " "  # As a separator, this stands for any run of spaces and tabs.
SEPARATORS = ("\t", ";", ",", "|", SPACES)


class Row(NamedTuple):
    line: int
    cells: list[str]


class Block:
    """Consecutive rows of a table, which may differ in width."""

    def __init__(self, lines: NDArray[np.int64], rows: pa.ListArray) -> None:
        self.lines = lines
        self._cells = pc.utf8_trim_whitespace(rows.values)
        self._bounds = rows.offsets.to_numpy()

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[int, list[str]]]) -> Self:
        lines = np.array([line for line, _ in rows], dtype=np.int64)
        return cls(lines, pa.array([cells for _, cells in rows], pa.list_(pa.string())))

    @classmethod
    def of_text(cls, text: str, separator: str, first_line: int) -> Self:
        """Split text at every line end and every separator, whether or not it is between quotes."""
        lines = _lines(text)
        if separator == SPACES:
            rows = pc.ascii_split_whitespace(pc.utf8_trim_whitespace(lines))
        else:
            rows = pc.split_pattern(lines, separator)
        return cls(first_line + np.arange(len(lines)), rows)

    @property
    def widths(self) -> NDArray[np.int32]:
        """The number of cells in each row."""
        return np.diff(self._bounds)

    def column(self, place: int) -> pa.StringArray:
        """Return each row's cell at this place, counted from 0. It is empty where the row is too short."""
        positions = pa.array(self._bounds[:-1] + place, mask=self.widths <= place)
        return self._cells.take(positions).fill_null("")

    def filled_from(self, place: int) -> NDArray[np.bool_]:
        """Return whether each row has anything in its cells from this place on."""
        ends = self._bounds[1:]
        starts = np.minimum(self._bounds[:-1] + place, ends)
        return self._characters_before[ends] > self._characters_before[starts]

    def first_rows(self, count: int) -> list[Row]:
        """Return the first rows that are not empty."""
        rows = []
        for place in np.flatnonzero(self.filled_from(0))[:count]:
            cells = self._cells[self._bounds[place] : self._bounds[place + 1]]
            rows.append(Row(int(self.lines[place]), [cell.strip() for cell in cells.to_pylist()]))
        return rows

    @cached_property
    def _characters_before(self) -> NDArray[np.int64]:
        """How much text comes before each cell of the block."""
        lengths = pc.binary_length(self._cells).to_numpy()
        return np.cumulative_sum(lengths, include_initial=True)


def split(pieces: Iterable[str], separator: str) -> Iterator[Block]:
    """Yield a block for each piece of whole lines. A quote that is never closed raises a `csv.Error`."""
    line = 1
    unfinished = ""
    for piece in pieces:
        text = unfinished + piece
        if _needs_quotes(text, separator):
            rows, unfinished = quoted_rows(text, separator, line)
            yield Block.of_rows(rows)
        else:
            unfinished = ""
            yield Block.of_text(text.replace('"', ""), separator, line)
        line += text.count("\n") - unfinished.count("\n")
        if len(unfinished) > csv.field_size_limit():
            break
    if unfinished:
        raise csv.Error(f"the quote on line {line} is never closed")


def quoted_rows(text: str, separator: str, first_line: int = 1) -> tuple[list[tuple[int, list[str]]], str]:
    """Split text in which a quoted cell may hold separators and line ends.

    Returns each finished row with the line that it starts on, and the text of a last row whose quote is still open.
    """
    lines = io.StringIO(text).readlines()
    rows = []
    finished = 0  # lines

    def prepared() -> Iterator[str]:
        for number, line in enumerate(lines):
            if number == finished and line.startswith("#"):
                line = line.replace('"', "")  # A quote in a remark opens no cell.
            if separator == SPACES:
                line = line.replace("\t", " ").strip() + "\n"
            yield line
        raise EOFError  # Otherwise the reader would close an open quote itself.

    reader = csv.reader(prepared(), delimiter=separator, skipinitialspace=True)
    with suppress(EOFError, csv.Error):
        for cells in reader:
            rows.append((first_line + finished, cells))
            finished = reader.line_num
    return rows, "".join(lines[finished:])


def _needs_quotes(text: str, separator: str) -> bool:
    """Return whether the cells would differ without their quotes. Many programs quote words that need none."""
    if '"' not in text:
        return False
    if separator == SPACES:
        return True
    plain = f'[^"\\n{separator}]*'
    cell = f'(?:"{plain}"|{plain})'
    return not pc.match_substring_regex(text, f"^(?:{cell}[\\n{separator}])*{cell}$").as_py()


def _lines(text: str) -> pa.StringArray:
    """Return the lines of the text, each with its line end."""
    data = (text if text.endswith("\n") else text + "\n").encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    return pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(data))
