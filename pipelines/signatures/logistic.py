"""Class-balanced logistic fits of one feature (Eq. 16), with all bootstrap draws in one Newton iteration."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DRAWS = 100
COLUMNS = ["k", "k_error", "x0", "x0_error", "intercept", "intercept_error", "accuracy", "accuracy_error"]
SEPARATED = "It separates the classes perfectly, so its slope has no finite best value."


def logistic_table(features: pd.DataFrame, fee: pd.Series, groups: pd.Series, *, seed: int = 0) -> pd.DataFrame:
    """One row a feature, the best first. Errors are the spread over bootstrap draws of whole groups.

    `x0` is the midpoint, -intercept / k. Where there is no fit, the numbers are missing and `note` says why.
    """
    group, names = pd.factorize(groups)
    drawn = np.random.default_rng(seed).multinomial(len(names), np.full(len(names), 1 / len(names)), DRAWS)
    counts = np.vstack([np.ones(len(names)), drawn]).astype(np.float32)
    rows = []
    for name, values in features.items():
        known = values.notna().to_numpy()
        x, y = values.to_numpy()[known], fee.to_numpy()[known] == 1
        rows.append({"feature": name, "n": len(x), "note": ""} | _fit(x, y, counts[:, group[known]]))
    table = pd.DataFrame(rows, columns=["feature", *COLUMNS, "n", "note"])
    return table.sort_values("accuracy", ascending=False, kind="stable", ignore_index=True)


def _fit(x: NDArray[np.float64], y: NDArray[np.bool_], counts: NDArray[np.float32]) -> dict[str, object]:
    if y.all() or not y.any():
        return {"note": "It is known for one class only." if len(x) else "It has no values."}
    if x.min() == x.max():
        return {"note": "It is constant."}
    (low_no, high_no), (low_yes, high_yes) = (_extent(x[side], counts[:, side]) for side in (~y, y))
    overlap = (high_no > low_yes) & (high_yes > low_no)
    if not overlap[0]:
        return {"note": SEPARATED}
    weights = counts[overlap]
    weights /= 2 * np.where(y, (weights @ y.astype("f"))[:, None], (weights @ (~y).astype("f"))[:, None])
    best = _newton(x, y, weights[:1].astype(float), np.zeros((1, 2)))
    fits = np.vstack([best, _newton(x.astype("f"), y, weights[1:], np.repeat(best, len(weights) - 1, axis=0))])
    intercept, k = fits.T
    accuracy = (weights * ((np.outer(k.astype("f"), x.astype("f")) > -intercept[:, None]) == y)).sum(
        axis=1, dtype=float
    )
    found: dict[str, object] = {}
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, values in {"k": k, "x0": -intercept / k, "intercept": intercept, "accuracy": accuracy}.items():
            found |= {name: values[0], f"{name}_error": values[1:].std(ddof=1) if len(values) > DRAWS / 2 else np.nan}
    if not overlap.all():
        found["note"] = (
            f"{(~overlap).sum()} of {DRAWS} bootstrap draws were separable or had one class, and are left out."
        )
    return found


def _extent(x: NDArray[np.float64], counts: NDArray[np.float32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The least and greatest value in each draw; NaN in one that has none."""
    order = np.argsort(x)
    present = (counts > 0)[:, order]
    ends = present.argmax(axis=1), len(x) - 1 - present[:, ::-1].argmax(axis=1)
    low, high = (np.where(present.any(axis=1), x[order[end]], np.nan) for end in ends)
    return low, high


def _newton(x: NDArray, y: NDArray[np.bool_], weights: NDArray, fits: NDArray[np.float64]) -> NDArray[np.float64]:
    """[draw, intercept or k] for weights [draw, row]."""
    powers = np.vander(x, 3, increasing=True).astype(x.dtype)
    target, going = (weights * np.where(y, 1, -1).astype(x.dtype)) @ powers[:, :2], np.arange(len(fits))
    for _ in range(200):
        if not len(going):
            break
        swing = np.tanh(fits[going].astype(x.dtype) @ powers[:, :2].T / 2)  # 2p - 1
        pulled = weights[going] * swing
        slope, moments = (target[going] - pulled @ powers[:, :2]) / 2, (weights[going] - pulled * swing) @ powers / 4
        step = np.linalg.solve(moments[:, [[0, 1], [1, 2]]] + 1e-12 * np.eye(2), slope[..., None])[..., 0]
        size = abs(step).max(axis=1) / (1 + abs(fits[going]).max(axis=1))
        fits[going] += step / np.maximum(size, 1)[:, None]
        going = going[size > (1e-9 if x.dtype == float else 3e-3)]  # The next step would be this one's square.
    return fits
