"""Class-balanced logistic fits of one feature (Ricarte et al., Eq. 16), with all bootstrap draws solved together.

A draw is a set of counts: how often each row is taken.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipelines.numerics.arrays import Booleans, Floats, Integers

DRAWS = 100
QUANTITIES = "k", "x0", "intercept", "accuracy"
COLUMNS = ["feature", *(f"{name}{end}" for name in QUANTITIES for end in ("", "_error")), "n", "groups", "note"]
SEPARATED = "It separates the classes perfectly, so its slope has no finite best value."

MOST_POINTS = 4000  # With more rows, the draws take neighbouring values together. The best fit always has every row.
MOST_STEPS = 200
# Newton's method stops at these relative steps. The next step would be the square of the last.
BEST_TOLERANCE = 1e-9
DRAW_TOLERANCE = 3e-3


class Points(NamedTuple):
    """What the bootstrap draws are fitted to. A point stands for neighbouring rows of one class."""

    x: Floats
    y: Booleans
    counts: NDArray[np.float32]  # [draw, point]


def logistic_table(features: pd.DataFrame, fee: pd.Series, groups: pd.Series, *, seed: int = 0) -> pd.DataFrame:
    """Return `COLUMNS` for each feature, with the most accurate first.

    `x0` is the midpoint, -intercept / k. Errors are the spread over bootstrap draws of whole groups. `n` and `groups`
    count the rows that have the feature, which are those it was fitted on. Where there is no fit, `note` says why.
    """
    group_of_row, names = pd.factorize(groups)
    drawn = np.random.default_rng(seed).multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS)
    group_counts = drawn.T.astype(np.float32, order="C")
    is_fee = fee.to_numpy() == 1

    rows = []
    for name, values in features.items():
        known = values.notna().to_numpy()
        fit = _fit(values.to_numpy()[known], is_fee[known], group_of_row[known], group_counts)
        rows.append({"feature": name, "n": known.sum(), "groups": len(np.unique(group_of_row[known]))} | fit)
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values("accuracy", ascending=False, kind="stable", ignore_index=True)


def logistic_curve(x: Floats, k: float, intercept: float) -> Floats:
    """Return P(FEE) at each x (Ricarte et al., Eq. 16), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh((intercept + k * x) / 2)


def _fit(x: Floats, y: Booleans, groups: Integers, group_counts: NDArray[np.float32]) -> dict[str, float | str]:
    """Return the cells of one feature's row, from its values, classes and groups, and the counts [group, draw]."""
    if not len(x):
        return {"note": "It has no values."}
    if y.all() or not y.any():
        return {"note": "It is known for one class only."}
    if x.min() == x.max():
        return {"note": "It is constant."}
    once = np.ones((1, len(x)), np.float32)
    if not _classes_overlap(x, y, once)[0]:
        return {"note": SEPARATED}

    # The best fit is found in double precision. The draws start from it, and need only single.
    weights = _balanced(once, y).astype(float)
    best = _newton(x.astype(float), y, weights, np.zeros((1, 2)), BEST_TOLERANCE)
    best_accuracy = _accuracy(x, y, weights, best)
    points = _drawn_points(x, y, groups, group_counts)
    overlaps = _classes_overlap(points.x, points.y, points.counts)
    weights = _balanced(points.counts[overlaps], points.y)
    draws = _newton(points.x, points.y, weights, np.repeat(best, len(weights), axis=0), DRAW_TOLERANCE)
    intercept, k = np.vstack([best, draws]).T
    accuracy = np.concatenate([best_accuracy, _accuracy(points.x, points.y, weights, draws)])

    cells: dict[str, float | str] = {"note": ""}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, values in zip(QUANTITIES, (k, -intercept / k, intercept, accuracy), strict=True):
            cells[name] = values[0]
            cells[f"{name}_error"] = values[1:].std(ddof=1) if len(values) > DRAWS / 2 else np.nan
    if failed := (~overlaps).sum():
        cells["note"] = f"{failed} of {DRAWS} bootstrap draws were separable or had one class, and are left out."
    return cells


def _drawn_points(x: Floats, y: Booleans, groups: Integers, group_counts: NDArray[np.float32]) -> Points:
    """Return about `MOST_POINTS` points at most, from the rows and the counts [group, draw]."""
    order = np.lexsort((x, y))
    size = math.ceil(len(x) / MOST_POINTS)
    quiet = int((~y).sum())
    starts = np.concatenate([np.arange(0, quiet, size), np.arange(quiet, len(x), size)])
    values = np.add.reduceat(x[order], starts) / np.diff(starts, append=len(x))
    counts = np.zeros((len(starts), DRAWS), np.float32)
    for offset in range(size):
        rows = starts + offset
        exists = rows < np.append(starts[1:], len(x))
        counts[exists] += group_counts[groups[order[rows[exists]]]]
    return Points(values.astype(np.float32), y[order[starts]], counts.T.copy())


def _accuracy(x: Floats, y: Booleans, weights: Floats, fits: Floats) -> Floats:
    """Return the weight of the rows that each of the fits [draw, 2] calls rightly."""
    intercept, k = fits.T
    said = np.outer(k.astype(x.dtype), x) > -intercept[:, None]
    return (weights * (said == y)).sum(axis=1, dtype=float)


def _balanced(counts: NDArray[np.float32], y: Booleans) -> NDArray[np.float32]:
    """Return weights [draw, row] in which each class of each draw sums to one half."""
    fee_total = counts @ y.astype(np.float32)
    quiet_total = counts @ (~y).astype(np.float32)
    return counts / (2 * np.where(y, fee_total[:, None], quiet_total[:, None]))


def _classes_overlap(x: Floats, y: Booleans, counts: NDArray[np.float32]) -> Booleans:
    """Return whether each draw has both classes, with ranges that overlap. Only then does its fit have a best value."""
    fee_low, fee_high = _extent(x[y], counts[:, y])
    quiet_low, quiet_high = _extent(x[~y], counts[:, ~y])
    return (quiet_high > fee_low) & (fee_high > quiet_low)


def _extent(x: Floats, counts: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """Return the least and the greatest value in each draw, or NaN for a draw that takes none."""
    order = np.argsort(x)
    is_taken = (counts > 0)[:, order]
    first = is_taken.argmax(axis=1)
    last = len(x) - 1 - is_taken[:, ::-1].argmax(axis=1)
    takes_any = is_taken.any(axis=1)
    return np.where(takes_any, x[order[first]], np.nan), np.where(takes_any, x[order[last]], np.nan)


def _newton(x: Floats, y: Booleans, weights: Floats, start: Floats, tolerance: float) -> Floats:
    """Return the intercept and k [draw, 2] that maximise the likelihood under each draw's weights [draw, row].

    The sums over rows keep the precision of `x`.
    """
    powers = np.vander(x, 3, increasing=True).astype(x.dtype)  # 1, x and x²
    linear = powers[:, :2]
    target = (weights * np.where(y, 1, -1).astype(x.dtype)) @ linear
    fits = start.copy()
    moving = np.arange(len(fits))
    for _ in range(MOST_STEPS):
        if not len(moving):
            break
        swing = np.tanh(fits[moving].astype(x.dtype) @ linear.T / 2)  # 2p - 1
        weighted_swing = weights[moving] * swing
        gradient = (target[moving] - weighted_swing @ linear) / 2
        moments = (weights[moving] - weighted_swing * swing) @ powers / 4  # Of the weights times p(1 - p).
        hessian = moments[:, [[0, 1], [1, 2]]] + 1e-12 * np.eye(2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        relative_step = abs(step).max(axis=1) / (1 + abs(fits[moving]).max(axis=1))
        fits[moving] += step / np.maximum(relative_step, 1)[:, None]
        moving = moving[relative_step > tolerance]
    return fits
