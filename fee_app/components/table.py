"""A table that sorts and turns pages, and whose cells are always text."""

import html
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from fee_app.components.cells import cell_texts, sorted_rows
from fee_app.components.markup import Markup, escaped
from pipelines.tables.latex import holds_numbers

PAGE = 100  # rows
LONG_CELL = 18  # characters, beyond which a cell may wrap


class RowButton(NamedTuple):
    """A button at the end of each row, or of those `where` is true. `act` gets the position of the row."""

    text: str
    act: Callable[[int], object]
    where: Sequence[bool] | None = None

    def is_in(self, row: int) -> bool:
        return self.where is None or bool(np.asarray(self.where)[row])


class Table(Markup):
    """A table of any length, at most `tallest` pixels high. Positions are those in `table`, however it is sorted.

    `picked` is told the row and the column of a click. `shades` [row, column] tint the cells, and run from -1 to 1.
    `definitions` holds a sentence for each header that needs one.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        picked: Callable[[int, int], object] | None = None,
        *,
        shades: np.ndarray | None = None,
        tallest: int = 420,
        definitions: Mapping[str, str] | None = None,
        buttons: Sequence[RowButton] = (),
    ) -> None:
        self.key = secrets.token_hex(6)
        self._table = table
        self._picked = picked
        self._shades = np.zeros(table.shape) if shades is None else np.nan_to_num(shades)
        self._tallest = tallest
        self._definitions = {name: text for name, text in (definitions or {}).items() if name in table.columns}
        self._buttons = buttons
        self._alignments = ["number" if holds_numbers(column) else "" for _, column in table.items()]
        self._order = np.arange(len(table))
        self._sorted_by: int | None = None
        self._descending = False
        self._first = 0
        super().__init__(self._html())

    def click(self, clicked: Mapping[str, str]) -> None:
        """Act on the `data-` attributes of what the browser says was clicked, unless the table has no such thing."""
        numbers = {name: int(text) for name, text in clicked.items() if text.isdecimal()}
        rows, columns = self._table.shape
        row = numbers.get("row", rows)
        if numbers.get("sort", columns) < columns:
            self._sort(numbers["sort"])
        elif numbers.get("first", rows) < rows:
            self._show_from(numbers["first"])
        elif row < rows and numbers.get("button") in range(len(self._buttons)):
            button = self._buttons[numbers["button"]]
            if button.is_in(row):
                button.act(row)
        elif row < rows and numbers.get("column", columns) < columns and self._picked is not None:
            self._picked(row, numbers["column"])

    def take_over(self, old: Self) -> None:
        """Keep the order that a person chose, if the other table had the same columns."""
        if old._sorted_by is not None and self._table.columns.equals(old._table.columns):
            self._sorted_by = old._sorted_by
            self._descending = old._descending
            self._show_in_order()
        super().take_over(old)

    def _sort(self, column: int) -> None:
        """Sort upward by a column, then downward, and the third time go back to the table's own order."""
        if column != self._sorted_by:
            self._sorted_by = column
            self._descending = False
        elif not self._descending:
            self._descending = True
        else:
            self._sorted_by = None
        self._show_in_order()

    def _show_in_order(self) -> None:
        if self._sorted_by is None:
            self._order = np.arange(len(self._table))
        else:
            self._order = sorted_rows(self._table.iloc[:, self._sorted_by], descending=self._descending)
        self._show_from(0)

    def _show_from(self, first: int) -> None:
        self._first = first
        assert self.model is not None
        self.model.html = self._html()

    def _html(self) -> str:
        opening = "<table>" if self._picked is None else "<table data-pick>"
        table = f"{opening}<thead>{self._head()}</thead><tbody>{self._body()}</tbody></table>"
        scroller = f'<div class="scroller" style="max-height: {self._tallest}px">{table}</div>'
        return (
            f'<div data-table="{self.key}">{scroller}<div class="table-foot">{self._key()}{self._pager()}</div></div>'
        )

    def _head(self) -> str:
        cells = []
        for column, name in enumerate(self._table.columns):
            text = escaped(str(name))
            if name in self._definitions:
                text = f'<abbr title="{html.escape(self._definitions[name])}">{text}</abbr>'
            order = "none"
            if column == self._sorted_by:
                order = "descending" if self._descending else "ascending"
            attributes = f'class="{self._alignments[column]}" aria-sort="{order}" data-sort="{column}" tabindex="0"'
            cells.append(f"<th {attributes}>{text}</th>")
        if self._buttons:
            cells.append('<th aria-label="Actions"></th>')
        return f"<tr>{''.join(cells)}</tr>"

    def _body(self) -> str:
        rows = self._order[self._first : self._first + PAGE]
        columns = [cell_texts(column, rows) for _, column in self._table.items()]
        lines = []
        for row, texts in zip(rows.tolist(), zip(*columns, strict=True), strict=False):
            cells = "".join(map(_cell, texts, self._alignments, self._shades[row].tolist()))
            lines.append(f'<tr data-row="{row}">{cells}{self._buttons_of(row)}</tr>')
        return "".join(lines)

    def _buttons_of(self, row: int) -> str:
        if not self._buttons:
            return ""
        buttons = [
            f'<button data-button="{number}">{escaped(button.text)}</button>'
            for number, button in enumerate(self._buttons)
            if button.is_in(row)
        ]
        return f'<td class="row-buttons">{"".join(buttons)}</td>'

    def _key(self) -> str:
        if not self._definitions:
            return ""
        items = "".join(f"<dt>{escaped(name)}</dt><dd>{escaped(text)}</dd>" for name, text in self._definitions.items())
        return f"<details><summary>What the columns mean</summary><dl>{items}</dl></details>"

    def _pager(self) -> str:
        count = len(self._table)
        if count <= PAGE:
            return ""
        last = (count - 1) // PAGE * PAGE

        def turn(sign: str, name: str, first: int) -> str:
            disabled = " disabled" if first == self._first else ""
            return f'<button data-first="{first}" aria-label="{name} page"{disabled}>{sign}</button>'

        back = turn("«", "First", 0) + turn("‹", "Previous", max(self._first - PAGE, 0))
        on = turn("›", "Next", min(self._first + PAGE, last)) + turn("»", "Last", last)
        place = f"Rows {self._first + 1:,}–{min(self._first + PAGE, count):,} of {count:,}"
        return f'<div class="pager repeats">{back}<span>{place}</span>{on}</div>'


def _cell(text: str, alignment: str, shade: float) -> str:
    attributes = f'class="{"long" if len(text) > LONG_CELL else alignment}"'
    if shade:
        colour = "--fee" if shade > 0 else "--calm"
        attributes += f' style="background: color-mix(in srgb, var({colour}) {60 * abs(shade):.0f}%, transparent)"'
    return f"<td {attributes}>{escaped(text)}</td>"
