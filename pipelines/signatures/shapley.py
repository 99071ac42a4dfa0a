"""The SHAP values of a shallow forest (Ricarte et al., Eq. 15), from tables.

They are path-dependent TreeSHAP: an unknown feature is averaged over the training rows that reached its split. What a
leaf adds to a row's values depends only on which way the row would turn at each node above it. So it is worked out
once for every pattern of turns, of which a tree of five levels has 32, and then looked up for each row.
"""

import numpy as np
from scipy.special import roots_sh_legendre

from pipelines.numerics.arrays import Floats
from pipelines.numerics.compiling import compiled
from pipelines.signatures.growing import Columns
from pipelines.signatures.random_forest import Forest, in_blocks


def shap_values(forest: Forest, x: Floats) -> tuple[Floats, float]:
    """Return the SHAP values [row, feature] of P(FEE) for the rows `x`, and the value that they start from."""
    by_leaf = _leaf_tables(forest)
    by_parent = (by_leaf[:, 0::2] + by_leaf[:, 1::2]) / len(forest.feature)  # Two leaves lie below the same nodes.
    values = in_blocks(lambda columns: _look_up(forest, by_parent, columns), x)
    return values.T, float(forest.probability[:, 1].mean())


def _leaf_tables(forest: Forest) -> Floats:
    """Return [tree, leaf, level, pattern]: what a leaf adds for the feature that its path splits on at a level.

    A pattern has one bit a level, which is set for a turn to the right, with the root's first.
    """
    leaves = np.arange(2**forest.depth, 2 ** (forest.depth + 1))
    path = leaves[:, None] >> np.arange(forest.depth)[::-1]  # [leaf, level]: the node that each split leads to
    turns = path % 2
    follows = turns[:, :, None] == turns.T  # [leaf, level, pattern]
    share = np.maximum(forest.weight[:, path], 1) / np.maximum(forest.weight[:, path // 2], 1)

    # A feature that is split on several times is one player, at its first level. The later ones change nothing.
    features = forest.feature[:, path // 2]
    first_level = (features[..., None] == features[..., None, :]).argmax(axis=-1)
    belongs = first_level[..., None, :] == np.arange(forest.depth)[:, None]  # [tree, leaf, player, level]
    unknown = np.where(belongs, share[..., None, :], 1).prod(axis=-1)[..., None]
    known = ~(belongs @ ~follows)

    # The Shapley value is the integral over t of a player's gain, when each of the others is known with probability t.
    integral = np.zeros(known.shape)
    gain = known - unknown
    for t, width in zip(*roots_sh_legendre((forest.depth + 1) // 2), strict=True):
        reaching = unknown + t * gain
        integral += width * reaching.prod(axis=2, keepdims=True) / reaching
    return forest.probability[:, leaves, None, None] * gain * integral


@compiled
def _look_up(forest: Forest, tables: Floats, columns: Columns) -> Floats:
    """Return the SHAP values [feature, row], from the tables [tree, parent of two leaves, level, pattern]."""
    trees, parents, depth, _ = tables.shape
    rows = columns.shape[1]
    values = np.zeros(columns.shape)
    patterns = np.zeros((2 * parents, rows), np.uint8)
    for tree in range(trees):
        for node in range(1, 2 * parents):
            column = columns[forest.feature[tree, node]]
            threshold = forest.threshold[tree, node]
            above = patterns[node // 2]
            pattern = patterns[node]
            for row in range(rows):
                pattern[row] = 2 * above[row] + (column[row] > threshold)
        for parent in range(parents):
            node = parents + parent
            pattern = patterns[node]
            for level in range(depth):
                table = tables[tree, parent, level]
                total = values[forest.feature[tree, node >> (depth - 1 - level)]]
                if table.any():
                    for row in range(rows):
                        total[row] += table[pattern[row]]
    return values
