"""Many points, gathered into the cells of an image.

NumPy gathers a million points in 20 ms, whereas Datashader would first compile for seconds in every process.
"""

import numpy as np
import pandas as pd

from pipelines.numerics.arrays import Floats, Integers

MOST_POINTS = 20_000  # More are drawn as an image.

Limits = tuple[float, float, float, float]  # left, right, bottom, top


def cell_sums(
    x: pd.Series, y: pd.Series, limits: Limits, size: tuple[int, int], weights: pd.Series | None = None
) -> Floats:
    """Return the number of points in each cell [up, across], or the sum of their weights. Those outside are left out.

    `size` is the number of cells across and up.
    """
    left, right, bottom, top = limits
    across, up = size
    inside = (x.between(left, right) & y.between(bottom, top)).to_numpy()
    columns = _cells(x.to_numpy(float)[inside], left, right, across)
    rows = _cells(y.to_numpy(float)[inside], bottom, top, up)
    kept = None if weights is None else weights.to_numpy(float)[inside]
    return np.bincount(rows * across + columns, kept, minlength=up * across).reshape(up, across).astype(float)


def shade(points: pd.DataFrame, limits: Limits, size: tuple[int, int], mean: str) -> dict[str, list]:
    """Return an image glyph's data: the mean of a column over the `x`, `y` points of each cell, or else NaN."""
    points = points.dropna(subset=mean)
    counts = cell_sums(points["x"], points["y"], limits, size)
    sums = cell_sums(points["x"], points["y"], limits, size, points[mean])
    image = (sums / np.where(counts > 0, counts, np.nan)).astype(np.float32)
    left, right, bottom, top = limits
    return {"image": [image], "x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}


def _cells(values: Floats, low: float, high: float, count: int) -> Integers:
    """Return the cell of each value. The last cell holds its upper edge."""
    return np.minimum((values - low) * (count / (high - low)), count - 1).astype(np.intp)
