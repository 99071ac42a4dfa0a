"""How the forest of Ricarte et al., section V.1, is judged: its held-out accuracy, importances and depth scan.

Throughout, `x` is [row, feature], and `y` says for each row whether it is a FEE.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.numerics.arrays import Booleans, Floats, Integers
from pipelines.signatures.random_forest import Forest, grow, probabilities, verdicts
from pipelines.signatures.shapley import shap_values
from pipelines.timeseries.resampling import block_counts

DEEPEST_SCANNED = 12
SHUFFLES = 3  # Of each feature, for its permutation importance.

# The intervals of importances come from small forests, each grown on a bootstrap draw.
REGROWN = 16
REGROWN_TREES = 16
REGROWN_ROWS = 6000  # at most, to grow one, and again to judge it
EXPLAINED_ROWS = 400


def balanced_accuracy(y: Booleans, said: Booleans) -> Floats:
    """Return the mean of the two classes' accuracies, over the last axis of the predictions `said`."""
    return (said[..., y].mean(axis=-1) + (~said[..., ~y]).mean(axis=-1)) / 2


class FoldForest(NamedTuple):
    """A forest, and the rows that it never saw."""

    forest: Forest
    is_held: Booleans


def fold_forests(x: Floats, y: Booleans, folds: Integers, seed: int) -> list[FoldForest]:
    """Return a forest for each fold, which learns from all the others."""
    held = [folds == fold for fold in np.unique(folds)]
    return [FoldForest(grow(x[~is_held], y[~is_held], seed=seed), is_held) for is_held in held]


def held_out_accuracy(forests: list[FoldForest], x: Floats, y: Booleans) -> float:
    """Return the pooled accuracy of forests on the rows that each never saw."""
    said = np.zeros(len(x), bool)
    for forest, is_held in forests:
        said[is_held] = verdicts(forest, x[is_held])
    return float(balanced_accuracy(y, said))


def shuffle_losses(forests: list[FoldForest], x: Floats, y: Booleans, seed: int) -> Floats:
    """Return how much of the `held_out_accuracy` is lost [feature] by a shuffle."""
    rng = np.random.default_rng(seed)
    said = np.zeros((1 + x.shape[1] * SHUFFLES, len(x)), bool)
    for forest, is_held in forests:
        said[:, is_held] = _said_when_shuffled(forest, x[is_held], x, rng)
    return _losses(y, said)


def regrown_importances(x: Floats, y: Booleans, stretches: Integers, seed: int) -> tuple[Floats, Floats]:
    """Return the mean |SHAP| and the loss by a shuffle, each [draw, feature], for bootstrap draws of whole stretches.

    The loss is that of the rows which a draw leaves out. Either is NaN where its rows are of one class. All draws grow
    their trees from one seed, so that they differ by their data and little by chance.
    """
    rng = np.random.default_rng(seed)
    shap = np.full((REGROWN, x.shape[1]), np.nan)
    losses = shap.copy()
    for draw, counts in enumerate(block_counts(stretches.max() + 1, draws=REGROWN, seed=seed)):
        taken = rng.permutation(np.repeat(np.arange(len(x)), counts[stretches].astype(int)))[:REGROWN_ROWS]
        if len(np.unique(y[taken])) < 2:
            continue
        forest = grow(x[taken], y[taken], trees=REGROWN_TREES, seed=seed)
        shap[draw] = abs(shap_values(forest, x[taken[:EXPLAINED_ROWS]])[0]).mean(axis=0)
        left_out = rng.permutation(np.flatnonzero(counts[stretches] == 0))[:REGROWN_ROWS]
        if len(np.unique(y[left_out])) == 2:
            losses[draw] = _losses(y[left_out], _said_when_shuffled(forest, x[left_out], x, rng))
    return shap, losses


def depth_scan(x: Floats, y: Booleans, is_held: Booleans, seed: int) -> pd.DataFrame:
    """Return the `held_out` and `in_sample` accuracy at each `depth`.

    Trees grow greedily, so one deep forest that is cut off at each depth stands for forests of all depths.
    """
    forest = grow(x[~is_held], y[~is_held], depth=DEEPEST_SCANNED, seed=seed)
    said = probabilities(forest, x, levels=DEEPEST_SCANNED) > 0.5
    return pd.DataFrame(
        {
            "depth": np.arange(1, DEEPEST_SCANNED + 1),
            "held_out": balanced_accuracy(y[is_held], said[:, is_held]),
            "in_sample": balanced_accuracy(y[~is_held], said[:, ~is_held]),
        }
    )


def _said_when_shuffled(forest: Forest, held: Floats, x: Floats, rng: np.random.Generator) -> Booleans:
    """Return the verdicts [version, row] on the held rows as they are, and with each feature drawn from `x`."""
    shuffled_features = np.repeat(np.arange(x.shape[1]), SHUFFLES)
    versions = np.repeat(held[None].astype(np.float32), 1 + len(shuffled_features), axis=0)
    for version, feature in zip(versions[1:], shuffled_features, strict=True):
        version[:, feature] = rng.choice(x[:, feature], len(version), replace=False)
    return verdicts(forest, versions.reshape(-1, x.shape[1])).reshape(len(versions), -1)


def _losses(y: Booleans, said: Booleans) -> Floats:
    """Return the accuracy [feature] that is lost by a shuffle, from the verdicts of `_said_when_shuffled`."""
    return balanced_accuracy(y, said[0]) - balanced_accuracy(y, said[1:]).reshape(-1, SHUFFLES).mean(axis=1)
