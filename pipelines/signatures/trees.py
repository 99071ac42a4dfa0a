"""Learn FEE against non-FEE from any features, in the folds of a study table `rows`.

Throughout, `x` holds the features as [image, draw, feature].
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from pipelines.jobs.cores import cores
from pipelines.numerics.arrays import Floats
from pipelines.signatures.accuracy import CHANCE, held_out_accuracy
from pipelines.signatures.held_out import balanced_weights

TREES = 60
SMALLEST_LEAF = 5
WORTH_THREADS = 200_000  # values in `x`


@dataclass(frozen=True, eq=False)
class Learnt:
    probability: Floats  # [image, draw]: P(FEE) by the forest that did not see the image
    separation: Floats  # [feature]: its part of the mean probability of FEEs less that of non-FEEs
    of_observed: float  # the forests' mean P(FEE) for a real observation, or NaN


def learn(rows: pd.DataFrame, x: Floats, seed: int, observed: Floats | None = None) -> Learnt:
    """Return what extremely randomized trees, grown on the other folds, say of each fold. One fold teaches nothing."""
    _, draws, count = x.shape
    probability = np.full(x.shape[:2], np.nan if rows["fold"].nunique() < 2 else CHANCE)
    separation = np.zeros(count)
    votes = []
    signed_weight = rows["weight"] * (2 * rows["fee"] - 1) / (draws * rows["weight"].sum() / 2)
    for fold in rows["fold"].unique():
        is_held = (rows["fold"] == fold).to_numpy()
        weight = balanced_weights(rows[~is_held])
        if not count or not weight.sum() > 0:
            continue
        threads = cores() if x.size > WORTH_THREADS else None
        forest = ExtraTreesClassifier(TREES, min_samples_leaf=SMALLEST_LEAF, n_jobs=threads, random_state=seed)
        forest.fit(x[~is_held].reshape(-1, count), rows["fee"][~is_held].repeat(draws), weight.repeat(draws))
        forest.set_params(n_jobs=None)  # Threads would add up the trees in any order.
        held = x[is_held].reshape(-1, count)
        probability[is_held] = forest.predict_proba(held)[:, 1].reshape(-1, draws)
        separation += _contributions(forest, held, signed_weight[is_held].to_numpy().repeat(draws))
        if observed is not None:
            votes.append(forest.predict_proba(observed[None])[0, 1])
    return Learnt(probability, separation, float(np.mean(votes)) if votes else np.nan)


def simple_baselines(rows: pd.DataFrame, seed: int) -> dict[str, float]:
    """Return the accuracies by the time alone, by the true FWHM and m_net alone, and the better of the two.

    The time is tried both as it is and from each simulation's first image, and the better counts.
    """

    def accuracy(*columns: pd.Series) -> float:
        x = np.nan_to_num(np.column_stack(columns))[:, None]
        return held_out_accuracy(rows, learn(rows, x, seed).probability).accuracy

    elapsed = rows["clock"] - rows.groupby("simulation")["clock"].transform("min")
    time_only = max(accuracy(rows["clock"]), accuracy(elapsed))
    size = rows["fwhm"] / rows["theta_g"].fillna(rows["theta_g"].median()).fillna(1)
    fwhm_m_net = accuracy(size, rows["m_net"])
    return {"time_only": time_only, "fwhm_m_net": fwhm_m_net, "baseline": max(time_only, fwhm_m_net)}


def _contributions(forest: ExtraTreesClassifier, x: Floats, weight: Floats) -> Floats:
    """Return for each feature the weighted sum, over the rows `x`, of the steps in P(FEE) at the splits on it."""
    total = np.zeros(x.shape[1])
    for tree in forest.estimators_:
        nodes = tree.tree_
        reaching = tree.decision_path(x.astype(np.float32), check_input=False).T @ weight
        value = nodes.value[:, 0, 1]
        splits = np.flatnonzero(nodes.children_left >= 0)
        for children in (nodes.children_left[splits], nodes.children_right[splits]):
            np.add.at(total, nodes.feature[splits], reaching[children] * (value[children] - value[splits]))
    return total / len(forest.estimators_)
