import re

import numpy as np
import pandas as pd
import pytest

from fee_app.components.table import RowButton, Table
from pipelines.tables.latex import to_latex


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ([1.0, 0.97312345, np.nan], ["1.000", "0.973", "–"]),
        ([61 / 64, 0.83], ["0.953", "0.830"]),
        ([10156.0, 11386.0], ["10,156", "11,386"]),
        ([5.0, 3.0, -1e-9], ["5.000", "3.000", "0.000"]),
        ([-0.25, 12.5, 31.0], ["-0.25", "12.50", "31.00"]),
        ([0.99871234, 1.00021234, 1.00171234], ["0.9987", "1.0002", "1.0017"]),
        ([0.0012, 0.002, 240.0], ["0.0012", "0.002", "240"]),
        ([0.0, np.inf], ["0.000", "inf"]),
        ([1200, 3], ["1,200", "3"]),
        ([True, False], ["yes", ""]),
        (["<table>", "R_high", "my_file"], ["&lt;table&gt;", "R<sub>high</sub>", "my_file"]),
    ],
)
def test_cells(column, texts):
    assert re.findall(r"<td[^>]*>(.*?)</td>", Table(pd.DataFrame({"x": column}), print).model.html) == texts


def test_a_click_outside_the_table_is_ignored():
    clicks = []
    table = Table(pd.DataFrame({"x": [1, 2]}), lambda *cell: clicks.append(cell))
    for row, column in [(2, 0), (-1, 0), (0, 1), ("x", 0), (1, 0)]:
        table.click({"row": str(row), "column": str(column)})
    assert clicks == [(1, 0)]


def cells(table):
    return re.findall(r"<td[^>]*>(.*?)</td>", table.model.html)


def test_a_long_table_sorts_as_a_whole_and_turns_its_pages():
    table = Table(pd.DataFrame({"x": np.roll(np.arange(1050), 7)}))
    table.click({"sort": "0"})
    assert cells(table) == [str(number) for number in range(100)]
    table.click({"first": "1000"})
    assert cells(table)[-1] == "1,049" and "Rows 1,001–1,050 of 1,050" in table.model.html
    table.click({"sort": "0"})
    assert cells(table)[0] == "1,049" and '<tr data-row="6">' in table.model.html
    table.click({"sort": "0"})
    assert cells(table)[0] == "1,043"


@pytest.mark.parametrize("ordered", [["−3 ± 1", "9.0 ± 0.1", "1,200 ± 5", "–"], ["a", "B", "c 1", ""]])
def test_text_sorts_by_its_numbers_or_else_by_the_alphabet(ordered):
    table = Table(pd.DataFrame({"x": ordered[::-1]}))
    table.click({"sort": "0"})
    assert cells(table) == ordered


def test_a_button_acts_only_in_the_rows_that_have_it():
    pressed = []
    table = Table(pd.DataFrame({"x": [1, 2]}), buttons=[RowButton("Revoke", pressed.append, where=[False, True])])
    for row in "012":
        table.click({"row": row, "button": "0"})
    assert pressed == [1] and table.model.html.count("Revoke") == 1


def test_latex_has_the_same_subscripts():
    assert r"$\beta_{2}$ & my\_file" in to_latex(pd.DataFrame({"a": ["β_2"], "b": ["my_file"]}))
