"""A random forest of two classes with equal weight, and its votes.

Throughout, `x` is [row, feature], and `y` says for each row whether it is a FEE.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipelines.numerics.arrays import Booleans, Floats, Integers
from pipelines.numerics.compiling import compiled, on_all_cores
from pipelines.signatures.growing import Columns, Sample, Tree, draw_counts, grow_tree

TREES = 100
DEPTH = 5
MOST_ROWS_A_TREE = 20_000  # More do not change a tree of five levels.
ROWS_A_BLOCK = 2000  # So many stay in a core's cache while every tree looks at them.
SEEDS = 2**31 - 1


class Forest(NamedTuple):
    """Each array is [tree, node]. The nodes are numbered as in `growing`."""

    feature: Integers
    threshold: Floats  # Rows with a greater value go right.
    weight: Floats  # How many of the tree's rows reach the node.
    probability: Floats  # The share of FEEs among them, or 0 if there are none.

    @property
    def depth(self) -> int:
        return int(math.log2(self.feature.shape[1])) - 1


def grow(x: Floats, y: Booleans, *, depth: int = DEPTH, trees: int = TREES, seed: int = 0) -> Forest:
    """Return a forest whose trees each learn from a bootstrap draw, in which both classes are equally likely."""
    columns = _columns(x)
    is_fee = np.array(y)  # A view that is read-only or strided would be compiled for again.
    orders = np.argsort(columns, axis=1).astype(np.uint32)
    chances = np.cumsum(np.where(y, 1 / y.sum(), 1 / (~y).sum()))
    chances /= chances[-1]

    def grown(tree_seed: int) -> Tree:
        rng = np.random.RandomState(tree_seed)
        counts = draw_counts(chances, np.sort(rng.random(min(len(x), MOST_ROWS_A_TREE))))
        rng.seed(tree_seed)
        return grow_tree(Sample(columns, is_fee, counts), orders, depth, rng.randint(SEEDS))

    tree_seeds = np.random.RandomState(seed).randint(SEEDS, size=trees).tolist()
    nodes = Tree(*map(np.stack, zip(*on_all_cores(grown, tree_seeds), strict=True)))
    return Forest(nodes.feature, nodes.threshold, nodes.weight, nodes.fee_weight / np.maximum(nodes.weight, 1))


def probabilities(forest: Forest, x: Floats, *, levels: int = 1) -> Floats:
    """Return P(FEE) as [level, row], with the trees cut off at each of their last levels. The last is the forest's."""
    return in_blocks(lambda columns: _mean_votes(forest, columns, forest.depth, levels), x)


def verdicts(forest: Forest, x: Floats) -> Booleans:
    """Return whether the forest takes each row for a FEE."""
    return probabilities(forest, x)[-1] > 0.5


def in_blocks(function: Callable[[Columns], Floats], x: Floats) -> Floats:
    """Return a function's values [..., row] for all rows, which it is given a block at a time, on all cores."""
    blocks = np.array_split(x, math.ceil(len(x) / ROWS_A_BLOCK))
    return np.concatenate(on_all_cores(lambda block: function(_columns(block)), blocks), axis=-1)


def _columns(x: Floats) -> Columns:
    return np.array(x.T, np.float32, order="C")


@compiled
def _mean_votes(forest: Forest, columns: Columns, depth: int, levels: int) -> Floats:
    """All rows step down one level together, so that no step has to wait for the one before it."""
    rows = columns.shape[1]
    votes = np.zeros((levels, rows))
    nodes = np.empty(rows, np.uint32)
    for tree in range(len(forest.feature)):
        feature = forest.feature[tree].view(np.uint64)  # An index that cannot be negative needs no check.
        threshold = forest.threshold[tree]
        probability = forest.probability[tree]
        nodes[:] = 1
        for level in range(levels - depth, levels):
            for row in range(rows):
                node = nodes[row]
                nodes[row] = 2 * node + (columns[feature[node], row] > threshold[node])
            if level >= 0:
                for row in range(rows):
                    votes[level, row] += probability[nodes[row]]
    return votes / len(forest.feature)
