"""Statistics of agreement between people who gave nominal answers."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DRAWS = 2000


def confusion(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    """Counts of the first's answers (rows) against the second's, over the same answers."""
    answers = sorted({*first, *second})
    return pd.crosstab(first, second).reindex(index=answers, columns=answers, fill_value=0)


def cohens_kappa(counts: NDArray) -> NDArray[np.float64]:
    """Of confusion matrices [..., answer, answer]; NaN where both only ever gave one and the same answer."""
    shares = counts / counts.sum(axis=(-2, -1), keepdims=True)
    chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (np.trace(shares, axis1=-2, axis2=-1) - chance) / (1 - chance)


def kappa_interval(counts: NDArray) -> tuple[float, float]:
    """95%, by a Bayesian bootstrap of the cells with Jeffreys' prior, so that perfect agreement has an interval too."""
    if len(counts) < 2:
        return np.nan, np.nan
    drawn = np.random.default_rng(0).dirichlet(counts.ravel() + 2 / counts.size, DRAWS).reshape(-1, *counts.shape)
    low, high = np.quantile(cohens_kappa(drawn), [0.025, 0.975])
    best = float(cohens_kappa(counts))
    return min(low, best), max(high, best)


def krippendorffs_alpha(units: pd.Series, answers: pd.Series) -> float:
    """For any number of people, each of whom answered some of the units. A unit with one answer does not count."""
    counts = pd.crosstab(units, answers).to_numpy() if len(units) else np.zeros((0, 0))
    counts = counts[counts.sum(axis=1) > 1]
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    observed = ((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1)).sum()
    expected = (totals.sum() ** 2 - (totals**2).sum()) / max(totals.sum() - 1, 1)
    return float(1 - observed / expected) if expected else np.nan
