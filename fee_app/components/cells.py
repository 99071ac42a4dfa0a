"""How a table's cells are written and ordered."""

import math

import numpy as np
import pandas as pd

FIGURES = 3  # significant figures of a column's usual number
MOST_DECIMALS = 6
MOST_EXACT_FIGURES = 5
LEADING_NUMBER = r"^\s*[<>≤≥~]?\s*([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:$|[\s%°±])"
BLANKS = ("", "–")


def sorted_rows(column: pd.Series, *, descending: bool) -> np.ndarray:
    """Returns the positions of the rows in the order of a column, with empty cells last.

    Text in which every cell starts with a number, such as 0.90 ± 0.02, is ordered by that number.
    """
    keys = column.reset_index(drop=True)
    if keys.dtype.kind == "O":
        texts = keys.astype("str")
        texts = texts.mask(texts.isin(BLANKS))
        spelt = texts.str.replace(",", "").str.replace("−", "-")
        numbers = pd.to_numeric(spelt.str.extract(LEADING_NUMBER, expand=False))
        keys = numbers if numbers.count() == texts.count() else texts.str.casefold()
    return keys.sort_values(ascending=not descending, kind="stable").index.to_numpy()


def cell_texts(column: pd.Series, rows: np.ndarray) -> list[str]:
    """Returns the texts of a column's cells at these positions. Numbers get one format, whichever rows are shown."""
    kind = column.dtype.kind
    if kind == "b":
        return ["yes" if cell else "" for cell in column.iloc[rows].fillna(False)]
    form = _number_format(column) if kind == "f" else {"i": ",", "u": ","}.get(kind, "")
    return ["–" if pd.isna(cell) else format(cell, form) for cell in column.iloc[rows].tolist()]


def _number_format(column: pd.Series) -> str:
    """Returns a format for real numbers. Those of one size get the same decimals, so that they line up.

    Numbers that were written with few figures, such as published ones, keep them all. Others get three figures of the
    usual number, at least two of the smallest, and two of the spread between them.
    """
    values = column.dropna().to_numpy(float)
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values):
        return "z.3f"
    sizes = np.abs(values)
    largest = sizes.max()
    usual = np.median(sizes)
    decimals = _decimals_for(0.999 * largest if largest < 10 * usual else 3 * usual, FIGURES)
    if largest >= 100 * usual or decimals > MOST_DECIMALS:
        return ",.5g" if largest > 999 else ".3g"
    exact = _exact_decimals(values)
    if exact is not None:
        return f"z,.{max(decimals, exact)}f"
    decimals = max(decimals, min(_decimals_for(sizes.min(), 2), decimals + 1))
    if np.ptp(values) > 1e-6 * largest:
        decimals = max(decimals, min(_decimals_for(np.ptp(values), 2), MOST_DECIMALS))
    return f"z,.{max(decimals, 0)}f"


def _decimals_for(size: float, figures: int) -> int:
    """Returns how many decimals show so many significant figures of a number of this size."""
    return figures - 1 - math.floor(math.log10(size))


def _exact_decimals(values: np.ndarray) -> int | None:
    """Returns the fewest decimals that hold every value exactly, or None if that takes many figures."""
    most = min(_decimals_for(np.abs(values).max(), MOST_EXACT_FIGURES), MOST_DECIMALS)
    for decimals in range(most + 1):
        if np.allclose(values.round(decimals), values, rtol=1e-12, atol=0):
            return decimals
    return None
