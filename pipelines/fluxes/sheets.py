"""Read flux tables with named columns, where only a letter's case tells Φ from φ."""

import re
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError
from pipelines.fluxes.layouts import Column, Layout, place_of
from pipelines.fluxes.logs import ends_mid_row
from pipelines.tables.opening import is_text
from pipelines.tables.reading import Table, open_table

TIME = ("time", "t", "time_tg", "t/M")
MDOT = ("mdot", "Ṁ", "M\u0307", "mdot_bh", "mdot_eh", "accretion_rate")
FLUX = re.compile(r"(phi|φ|ϕ)(?:[ _]?(?:bh|eh|b|h))?(?:\s*[(\[].*)?", re.IGNORECASE)
RAW = ("Phi", "Φ")
NORMALISED = ("phi", "φ", "ϕ")
HIGHEST_PHI = 150  # This is twice what the most strongly magnetised flows sustain.
REMEDY = "Head it Phi for the raw flux Φ or phi for the normalised φ, beside time and mdot, or name the columns"


def read_sheet(path: Path, named: Layout | None) -> pd.DataFrame:
    """Return `time`, `mdot` if there is one, and `Phi` or `phi`, in Gaussian units and in the order of writing."""
    names = [*TIME, *MDOT, *NORMALISED]
    if named is not None:
        names += [column for column in named.columns().values() if isinstance(column, str)]
    table = open_table(path, names=names, skip_last_line=is_text(path) and ends_mid_row(path))
    layout = named or _layout_of_header(table)
    columns = {role: _column(table, column) for role, column in layout.columns().items()}
    found = table.read(numbers=columns.values())
    for role in ("time", "flux"):
        if len(found) and found[columns[role]].isna().all():
            raise UserError(f"{path}: Column {columns[role]!r} has no values. Fill it in, or name another.")
    rows = layout.to_gaussian(pd.DataFrame({role: found[column] for role, column in columns.items()}, copy=False))
    if named is None and "phi" in rows and "mdot" in rows:
        _check_normalised(path, rows, columns["flux"])
    return _in_order(rows)


def _layout_of_header(table: Table) -> Layout:
    time = table.find(*TIME)
    by_symbol = {match[1]: match.string for match in map(FLUX.fullmatch, table.columns) if match}
    if time is None or not by_symbol:
        raise UserError(
            f"{table.path}: It is not a known log, and lacks a time column or a Phi or phi column; "
            f"{table.describe()}, or name the columns that hold time, mdot, and Phi or phi."
        )
    raw = [by_symbol[symbol] for symbol in RAW if symbol in by_symbol]
    normalised = [by_symbol[symbol] for symbol in NORMALISED if symbol in by_symbol]
    all_capitals = len(time) > 1 and all(column == column.upper() for column in table.columns)
    if all_capitals or not (raw or normalised):
        column = next(iter(by_symbol.values()))
        raise UserError(f"{table.path}: In capitals, column {column!r} could be Φ or φ. {REMEDY}.")
    if raw:
        return Layout(time, table.require(*MDOT), raw[0], holds="Phi")
    return Layout(time, table.find(*MDOT), normalised[0], holds="phi")


def _column(table: Table, column: Column) -> str:
    if isinstance(column, str):
        return table.require(column)
    return table.columns[place_of(table.path, column, table.columns)]


def _check_normalised(path: Path, rows: pd.DataFrame, column: str) -> None:
    usual = rows["phi"].median()
    if usual > HIGHEST_PHI and rows["mdot"].median() > 1:
        raise UserError(f"{path}: Column {column!r} is near {usual:.0f}, too high for φ, so it may be Φ. {REMEDY}.")


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows as they are, or sorted by time if they step back too often for that to be restarts."""
    back = rows["time"].diff() < 0
    shuffled = back.sum() > max(2, len(rows) // 5) or back.iloc[1:].all()
    return rows.sort_values("time", kind="stable") if shuffled else rows
