"""A calibration as a table in the layout of the RIAF paper, with every number as the text that a reader sees."""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from pipelines.calibration.cases import CalibrationSet
from pipelines.calibration.published import published
from pipelines.calibration.quantities import LEVELS, SIX
from pipelines.calibration.solved import solved_table
from pipelines.calibration.stored import set_file
from pipelines.errors import unknown
from pipelines.tables.digits import format_value

# A shipped set's id, "published-1", "published-2", a saved set, a table of cases, or the result of `Calibrator.table`.
Source: TypeAlias = str | Path | pd.DataFrame

PUBLISHED = {"published-1": 1, "published-2": 2}
SYMBOLS = dict(zip(SIX, ("ln F", "ln M", "|a|", "z_a", "a", "n_a"), strict=True))
MEANINGS = {
    "ln_flux": "the logarithm of the flux",
    "ln_mass": "the logarithm of the mass",
    "spin_magnitude": "the size of the spin",
    "spin_axis": "1 − |cos| of the angle to the true spin axis",
    "spin": "the spin, which is negative for a retrograde flow",
    "spin_vector": "1 − cos of the angle to the true spin vector",
}
UNCERTAINTY_DEFINITIONS = {
    "Δ": "The bias, truth minus fit.",
    "σ": "The extra scatter.",
    "Δ, 95% from": "With the next column, the central 95% of 200 bootstrap draws of whole simulations.",
    "Coverage": "The share of these cases' truths that is covered.",
    "Left-out coverage": "The same with each simulation left out in turn, which is what a new one can expect.",
}
LEAST_ERROR = 0.01  # of a result. Bootstrap draws may agree more closely, since one worst case can set them all.
SIGNS = {"delta": "Δ", "sigma": "σ"}
TOO_SMALL = "† marks slices with too few simulations for their level, where the result follows the worst."


def calibration_table(source: Source = "shipped", *, sigmas: int = 2, by: Sequence[str] | None = None) -> pd.DataFrame:
    """Return Δ and σ at 2σ or 3σ, with a row for each model and slice, as the Calibration page shows them.

    `source` is "shipped", "shipped-means", "shipped-riafs", "published-1", "published-2", the path of a saved set or
    of a table of cases, or the result of `Calibrator.table`. `by` slices a set by every combination of those tags.
    """
    return paper_layout(rows_of(source, sigmas, by)).fillna("")


def rows_of(source: Source, sigmas: int, by: Sequence[str] | None) -> pd.DataFrame:
    """Return a source's rows at one level, in the form of `Calibrator.table`."""
    if sigmas not in LEVELS:
        raise unknown("level", sigmas, LEVELS)
    if isinstance(source, pd.DataFrame):
        table = source
    elif source in PUBLISHED:
        table = published(PUBLISHED[str(source)])
    elif set_file(source).suffix.lower() == ".json":
        table = solved_table(set_file(source), by or (), sigmas=sigmas)
    else:
        from pipelines.calibration.reading import read_cases
        from pipelines.calibration.tables import Calibrator

        table = Calibrator(read_cases(Path(source))).table(by, sigmas=sigmas)
    return table[table["sigmas"] == sigmas]


def row_titles(rows: pd.DataFrame) -> pd.Series:
    """Return titles such as "thick: state=MAD (12) †"."""
    marks = np.where(rows["too_small"], " †", "")
    return rows["model"] + ": " + rows["slice"] + " (" + rows["n"].astype("str") + ")" + marks


def in_hundredths(rows: pd.DataFrame) -> bool:
    """Tell whether a table has the paper's own quantities, which it prints in hundredths."""
    return bool(rows["parameter"].isin(SIX.keys() - {"spin"}).any())


def cells(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each cell of the paper's layout: its `row` and `column` titles, `value`, `text` and `place` in `rows`."""
    scale = 100 if in_hundredths(rows) else 1
    symbols = rows["parameter"].replace(SYMBOLS)
    halves = []
    for name, sign in SIGNS.items():
        printed = rows.get(f"{name}_printed")
        half = {
            "row": row_titles(rows),
            "column": f"{sign} " + symbols,
            "value": rows[name],
            "text": _texts(rows, name, name, scale) if printed is None else printed,
            "place": np.arange(len(rows)),
        }
        halves.append(pd.DataFrame(half))
    return pd.concat(halves).sort_values("place", kind="stable", ignore_index=True)


def paper_layout(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each model and slice, with Δ and σ of each quantity. A cell with no result is missing."""
    found = cells(rows)
    table = found.pivot(index="row", columns="column", values="text")
    table = table.reindex(index=found["row"].unique(), columns=found["column"].unique())
    corner = "Slice (cases) × 0.01" if in_hundredths(rows) else "Slice (cases)"
    return table.rename_axis(columns=None).reset_index(names=corner)


def definitions(rows: pd.DataFrame) -> dict[str, str]:
    """Return a sentence for the first column of each of the paper's quantities in `paper_layout`."""
    present = set(rows["parameter"])
    return {f"Δ {SYMBOLS[name]}": f"The bias in {meaning}." for name, meaning in MEANINGS.items() if name in present}


def result_texts(result: pd.Series) -> tuple[str, str]:
    """Return Δ and σ of one row as plain numbers: with the paper's digits, or else down to the second digit of σ."""

    def text(name: str) -> str:
        if f"{name}_printed" in result:
            return f"{Decimal(result[f'{name}_printed']).scaleb(-2):f}"
        if result["sigma"] > 0:
            return format_value(result[name], result["sigma"])
        return _texts(result.to_frame().T, name, name).item()

    return text("delta"), text("sigma")


def uncertainty_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each result with its bootstrap interval and its coverage, for the screen."""
    columns = {
        "Model": rows["model"],
        "Slice": rows["slice"],
        "Quantity": rows["parameter"].replace(SIX),
        "Cases": rows["n"],
        "Simulations": rows["simulations"],
    }
    for name, sign in SIGNS.items():
        columns[sign] = _texts(rows, name, name)
        columns[f"{sign}, 95% from"] = _texts(rows, f"{name}_low", name)
        columns[f"{sign}, 95% to"] = _texts(rows, f"{name}_high", name)
    columns["Coverage"] = rows["coverage"].round(3)
    columns["Left-out coverage"] = rows["loo_coverage"].round(3)
    return pd.DataFrame(columns)


def case_table(cases: CalibrationSet) -> pd.DataFrame:
    """Return a row for each case, with its tags and, where the fits say, how well each model fits it."""
    rows = []
    for case in cases.cases:
        row: dict[str, object] = {"Case": case.name, **case.tags}
        row |= {f"Reduced χ², {model}": round(chi2, 2) for model, chi2 in case.chi2.items()}
        if case.chi2:
            row["Poor fit"] = ", ".join(case.poor_models)
        rows.append(row)
    return pd.DataFrame(rows)


def _texts(rows: pd.DataFrame, column: str, result: str, scale: float = 1) -> pd.Series:
    """Return a column with the digits that the bootstrap error of `result`, which is delta or sigma, calls for."""
    bootstrap = (rows[f"{result}_high"] - rows[f"{result}_low"]) / 4
    size = rows[result].abs().astype(float)
    errors = np.maximum(bootstrap.astype(float).fillna(size), LEAST_ERROR * size)  # One simulation has no bootstrap.
    return pd.Series(map(format_value, scale * rows[column], scale * errors), rows.index, dtype="str")
