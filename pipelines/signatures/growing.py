"""Grow one decision tree by the Gini impurity, on rows that are sorted once for the whole forest.

Its random draws follow those of scikit-learn 1.9, so that the tests can compare the two node for node. That library
sorts the rows again at every node, which takes most of its time.

The root is node 1, and the children of node n are 2n and 2n + 1. A node that cannot be split sends all its rows left.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from pipelines.numerics.arrays import Booleans, Floats, Integers

Columns = NDArray[np.float32]  # [feature, row]
Orders = NDArray[np.uint32]  # [feature, place]: rows in the order of each feature

LEAST_GAP = np.float32(1e-7)  # Values that are closer are not parted.

# Without fast arithmetic, every processor settles a tie between two splits in the same way.
exact = njit(cache=True, nogil=True, error_model="numpy")


class Tree(NamedTuple):
    """Each array has one entry for each node."""

    feature: Integers
    threshold: Floats  # Rows with a greater value go right.
    weight: Floats  # How many of the drawn rows reach the node.
    fee_weight: Floats  # How many of those are FEEs.


class Sample(NamedTuple):
    """A bootstrap draw of the rows."""

    columns: Columns
    is_fee: Booleans
    counts: NDArray[np.int32]  # How often each row is drawn.


class Split(NamedTuple):
    """The best threshold of one feature, and what lies to the left of it."""

    impurity: float
    threshold: float
    rows: int
    weight: float
    fee_weight: float


@exact
def draw_counts(chances: Floats, uniform: Floats) -> NDArray[np.int32]:
    """Return how often each row is drawn, from the rows' cumulative chances and ascending random numbers below 1."""
    counts = np.zeros(len(chances), np.int32)
    row = 0
    for number in uniform:
        while chances[row] <= number:
            row += 1
        counts[row] += 1
    return counts


@exact
def grow_tree(sample: Sample, orders: Orders, depth: int, seed: int) -> Tree:
    """Return a tree whose every node takes the best split of √n of the n features."""
    nodes = 2 ** (depth + 1)
    tree = Tree(np.zeros(nodes, np.int64), np.full(nodes, np.inf), np.zeros(nodes), np.zeros(nodes))
    orders = _drawn_only(orders, sample.counts)
    for row in orders[0]:
        tree.weight[1] += sample.counts[row]
        tree.fee_weight[1] += sample.counts[row] * sample.is_fee[row]
    goes_left = np.empty_like(sample.is_fee)
    deck = np.arange(len(orders))
    state = np.full(1, max(seed, 1))

    waiting = [(1, 0, orders.shape[1], 0)]
    while waiting:
        node, start, end, constants = waiting.pop()
        order = orders[:, start:end]
        best = Split(np.inf, np.inf, end - start, tree.weight[node], tree.fee_weight[node])
        if 0 < tree.fee_weight[node] < tree.weight[node]:
            dealt, constants = _deal(deck, constants, sample.columns, order, state)
            for place in range(len(deck) - 1, len(deck) - 1 - dealt, -1):
                feature = deck[place]
                split = _best_split(sample, feature, order[feature], tree.weight[node], tree.fee_weight[node])
                if split.impurity < best.impurity:
                    best = split
                    tree.feature[node] = feature
        tree.threshold[node] = best.threshold
        left = 2 * node
        right = left + 1
        tree.weight[left] = best.weight
        tree.weight[right] = tree.weight[node] - best.weight
        tree.fee_weight[left] = best.fee_weight
        tree.fee_weight[right] = tree.fee_weight[node] - best.fee_weight
        if left >= 2**depth:
            continue
        if tree.weight[right]:
            for place, row in enumerate(order[tree.feature[node]]):
                goes_left[row] = place < best.rows
            _partition(order, goes_left)
            waiting.append((right, start + best.rows, end, constants))
        waiting.append((left, start, start + best.rows, constants))
    return tree


@exact
def _drawn_only(orders: Orders, counts: NDArray[np.int32]) -> Orders:
    """Return the orders without the rows that were not drawn."""
    is_drawn = counts > 0
    drawn = np.count_nonzero(is_drawn)
    kept = np.empty(len(orders) * drawn + 1, np.uint32)
    place = np.uint64(0)
    for row in orders.ravel():  # Writing every row is quicker than a branch that cannot be foreseen.
        kept[place] = row
        place += np.uint64(is_drawn[row])
    return kept[:-1].reshape(len(orders), drawn)


@exact
def _partition(orders: Orders, goes_left: Booleans) -> None:
    """Move the rows that go left to the front of each order, with both sides still sorted."""
    others = np.empty(orders.shape[1], np.uint32)
    for order in orders:
        kept = np.uint64(0)
        moved = np.uint64(0)
        for row in order:
            order[kept] = row
            others[moved] = row
            kept += np.uint64(goes_left[row])
            moved += np.uint64(not goes_left[row])
        for place in range(moved):
            order[kept + place] = others[place]


@exact
def _deal(deck: Integers, constants: int, columns: Columns, order: Orders, state: Integers) -> tuple[int, int]:
    """Draw √n features, or more until one varies. Return how many of them vary, and how many constants are known.

    The deck starts with the features that are known to be constant. Those that are drawn and vary go to its end.
    """
    wanted = int(np.sqrt(len(deck)))
    undrawn_constants = constants
    end = len(deck)
    while constants < end and (wanted > 0 or end == len(deck)):
        wanted -= 1
        draw = _random_integer(state) % (undrawn_constants + end - constants)
        if draw < undrawn_constants:
            undrawn_constants -= 1
            continue
        place = constants + draw - undrawn_constants
        feature = deck[place]
        if columns[feature, order[feature, -1]] > columns[feature, order[feature, 0]] + LEAST_GAP:
            end -= 1
            destination = end
        else:
            destination = constants
            constants += 1
        deck[place] = deck[destination]
        deck[destination] = feature
    return len(deck) - end, constants


@exact
def _random_integer(state: Integers) -> int:
    """Advance Marsaglia's xorshift generator of 32 bits, and return 31 of them."""
    state[0] ^= (state[0] << 13) & 0xFFFFFFFF
    state[0] ^= state[0] >> 17
    state[0] ^= (state[0] << 5) & 0xFFFFFFFF
    return state[0] & 0x7FFFFFFF


@exact
def _best_split(sample: Sample, feature: int, order: NDArray[np.uint32], weight: float, fee_weight: float) -> Split:
    """Return the split that leaves the least impurity, among a node's rows in the order of a feature."""
    values = sample.columns[feature]
    best = Split(np.inf, np.inf, len(order), weight, fee_weight)
    left = 0.0
    left_fees = 0.0
    below = values[order[0]]
    for place, row in enumerate(order):
        if values[row] > below + LEAST_GAP:
            impurity = _gini(left, left_fees) + _gini(weight - left, fee_weight - left_fees)
            if impurity < best.impurity:
                best = Split(impurity, below / 2.0 + values[row] / 2.0, place, left, left_fees)
        below = values[row]
        left += sample.counts[row]
        left_fees += sample.counts[row] * sample.is_fee[row]
    return best


@exact
def _gini(weight: float, fee_weight: float) -> float:
    """Return the Gini impurity of some rows, times their weight."""
    return weight * (1 - ((weight - fee_weight) ** 2 + fee_weight**2) / weight**2)
