"""A forest with all that explains it. Numba is loaded only when one is grown."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pipelines.cnn.folds import assign_folds
from pipelines.numerics.arrays import Booleans
from pipelines.timeseries.resampling import student_quantile

if TYPE_CHECKING:
    from pipelines.signatures.forest import FoldForest

LEAST_GROUPS = 3  # Of each class, for a forest.
FEWEST_DRAWS = 6
MEASURES = ["shap", "permutation"]


@dataclass(frozen=True, eq=False)
class ExplainedForest:
    """A forest's results. `z` and `shap` have one row for each row of the features that lacks no value.

    What the SHAP values do not need is worked out when it is first asked for.
    """

    held_out: float
    """The class-weighted accuracy on groups that the forest never saw."""
    in_sample: float
    z: pd.DataFrame
    shap: pd.DataFrame
    base: float
    """This plus a row's SHAP values is the forest's P(FEE) for that row."""
    rows: pd.DataFrame
    """Each row's `fee`, its `block`, and the `stretch` of time that is drawn as a whole."""
    seed: int
    fold_forests: "list[FoldForest]"

    @cached_property
    def ranked(self) -> list[str]:
        """The features by their mean |SHAP value|, with the most important first."""
        return self.shap.abs().mean().sort_values(ascending=False).index.tolist()

    @cached_property
    def importance(self) -> pd.DataFrame:
        """`feature`, `shap` and `permutation`, with the most important first. Each measure sums to 1."""
        from pipelines.signatures.forest import shuffle_losses

        losses = shuffle_losses(self.fold_forests, self.z.to_numpy(), self._is_fee, self.seed)
        sizes = pd.DataFrame({"shap": self.shap.abs().mean(), "permutation": np.maximum(losses, 0)})
        return (sizes / sizes.sum()).loc[self.ranked].reset_index(names="feature")

    @cached_property
    def depths(self) -> pd.DataFrame:
        """`held_out` and `in_sample` accuracy at each `depth`."""
        from pipelines.signatures.forest import depth_scan

        is_held = _held_with_both_classes(self._is_fee, [each.is_held for each in self.fold_forests])
        return depth_scan(self.z.to_numpy(), self._is_fee, is_held, self.seed)

    @cached_property
    def bounded_importance(self) -> pd.DataFrame:
        """`importance` with each measure's 95% interval, in columns that end in _low and _high, and its `stretches`.

        The intervals are the spread of forests that are grown again on bootstrap draws of whole stretches of time.
        There are none where the FEEs or the other images lie in fewer than three stretches.
        """
        from pipelines.signatures.forest import regrown_importances

        stretches, names = pd.factorize(self.rows["stretch"])
        table = self.importance.set_index("feature")
        errors = pd.DataFrame(np.nan, self.z.columns, MEASURES)
        if self.rows.groupby("fee")["stretch"].nunique().min() >= LEAST_GROUPS:
            drawn = regrown_importances(self.z.to_numpy(), self._is_fee, stretches, self.seed)
            for measure, values in zip(MEASURES, drawn, strict=True):
                draws = pd.DataFrame(np.maximum(values, 0), columns=self.z.columns)
                shares = draws.div(draws.sum(axis="columns"), axis="index").dropna()
                if len(shares) >= FEWEST_DRAWS:
                    errors[measure] = student_quantile(min(len(shares), len(names))) * shares.std()
        for measure in MEASURES:
            table[f"{measure}_low"] = (table[measure] - errors[measure]).clip(0, 1)
            table[f"{measure}_high"] = (table[measure] + errors[measure]).clip(0, 1)
        return table.assign(stretches=len(names)).reset_index()

    @property
    def _is_fee(self) -> Booleans:
        return self.rows["fee"].to_numpy() == 1


def explained_forest(z: pd.DataFrame, rows: pd.DataFrame, seed: int) -> ExplainedForest:
    """Grow and explain the forest of z-scores without gaps. `rows` gives each one's `fee`, `block` and `stretch`."""
    from pipelines.signatures.forest import balanced_accuracy, fold_forests, held_out_accuracy
    from pipelines.signatures.random_forest import grow, verdicts
    from pipelines.signatures.shapley import shap_values

    x = z.to_numpy()
    y = rows["fee"].to_numpy() == 1
    folds = assign_folds(rows, seed).to_numpy()
    forest = grow(x, y, seed=seed)
    shap, base = shap_values(forest, x)
    others = fold_forests(x, y, folds, seed)
    return ExplainedForest(
        held_out=held_out_accuracy(others, x, y),
        in_sample=float(balanced_accuracy(y, verdicts(forest, x))),
        z=z,
        shap=pd.DataFrame(shap, z.index, z.columns),
        base=base,
        rows=rows,
        seed=seed,
        fold_forests=others,
    )


def _held_with_both_classes(y: Booleans, folds: list[Booleans]) -> Booleans:
    """Return the rows of the first fold that has both classes, or else of two folds that have them together."""
    for is_held in folds:
        if y[is_held].any() and not y[is_held].all():
            return is_held
    with_fees = next(is_held for is_held in folds if y[is_held].all())
    without = next(is_held for is_held in folds if not y[is_held].any())
    return with_fees | without
