import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.errors import UserError
from pipelines.tables.reading import find_column, numbers, read_table, require_column

NAMES = ["time", "fee"]


def read(folder, text, names=NAMES):
    (folder / "table.csv").write_text(text, newline="")
    return read_table(folder / "table.csv", names=names)


@pytest.mark.parametrize("names", [NAMES, []])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("time,fee\n1.5,0\n2,1", [2, 3]),
        ("\ufeffTIME;Fee\r\n1,5;0\r\n;\r\n2;1\r\n", [2, 4]),
        ("Results of May\t\n\t\n Time (t_g) \tfee\n1,5\t0\n2\t1\n", [4, 5]),
        ("# made by hand, in a hurry\ntime   fee\n  1.5   0\n# again\ntime fee\n  2   1\n", [3, 6]),
        ('"time", "fee",\n"1,5", 0,\n2, 1,\n', [2, 3]),
        ("# time fee\n1.5 0\n2.0D+00 1\n", [2, 3]),
    ],
)
def test_every_way_of_saving_gives_one_table(tmp_path, text, lines, names):
    table = read(tmp_path, text, NAMES if text.startswith("# time") else names)  # Only its names tell it from a remark.
    assert [list(numbers(table, require_column(table, name))) for name in NAMES] == [[1.5, 2], [0, 1]]
    assert list(table.index) == lines


def test_xlsx_and_parquet(tmp_path):
    frame = pd.DataFrame({"time": [1.5, np.nan], "fee": [0, 1], "id": ["0012", "1e5"]})
    frame.to_parquet(tmp_path / "a.parquet")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["this book"]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    for name, lines in (("a.parquet", [2, 3]), ("a.xlsx", [4, 5])):
        table = read_table(tmp_path / name, names=NAMES)
        assert table[["time", "fee", "id"]].to_numpy().tolist() == [["1.5", "0", "0012"], ["", "1", "1e5"]]
        assert list(table.index) == lines


def test_any_text_survives_any_separator(tmp_path):
    cell = st.text("ab1 ,;\t\"'|φ\n#", max_size=6).map(lambda text: f"x{text}x")

    @given(st.lists(st.tuples(cell, cell), min_size=1, max_size=5), st.sampled_from(",;\t"))
    def check(rows, separator):
        with (tmp_path / "a.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([NAMES, *rows])
        assert list(read_table(tmp_path / "a.csv", names=NAMES).itertuples(index=False, name=None)) == rows

    check()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["1,234", "0,5"], [1.234, 0.5]), (["1,234", "1,000.5"], [1234, 1000.5]), (["1.234,5", "−2"], [1234.5, -2])],
)
def test_a_column_settles_what_its_commas_mean(tmp_path, cells, expected):
    assert list(numbers(read(tmp_path, "time;fee\n" + "".join(f"{cell};0\n" for cell in cells)), "time")) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time;fee\n998;0\n1,234;1\n", "line 3: '1,234'.*decimal comma"),
        ("time,fee\n1,0\n\nsoon,1\n", "line 4: 'soon'"),
        ("time,fee\n1,5,0\n", "line 2.*more cells"),
        ('time,fee\n1,"0\n2,1\n', "never closed"),
        ("when,fee\n1,0\n", "no 'time' column; the header has when, fee"),
        ("time,time,fee\n1,2,0\n", "2 columns"),
        ("1,0\n2,1\n", "Add a header"),
        ("", "Add a header"),
    ],
)
def test_what_cannot_be_read_names_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        table = read(tmp_path, text)
        numbers(table, require_column(table, "time"))


@pytest.mark.parametrize("content", [b"PK\x03\x04 cut", b"PAR1 cut", b"\xd0\xcf\x11\xe0", b"caf\xe9", None])
def test_damaged_and_absent_files(tmp_path, content):
    if content:
        (tmp_path / "a").write_bytes(content)
    with pytest.raises(UserError, match=r"Save it as|no such file"):
        read_table(tmp_path / "a")


def test_columns_that_differ_only_by_case(tmp_path):
    table = read(tmp_path, "time,Phi,phi\n1,2,3\n")
    assert (find_column(table, "Phi"), find_column(table, "phi"), find_column(table, "mdot")) == ("Phi", "phi", None)


def test_a_spreadsheet_s_error_is_no_remark_and_a_last_separator_is_no_column(tmp_path):
    table = read(tmp_path, "time,fee,\n#DIV/0!,0,\n# a remark\n2,1,\n")
    assert list(table) == NAMES
    with pytest.raises(UserError, match="line 2: '#DIV/0!'"):
        numbers(table, "time")
