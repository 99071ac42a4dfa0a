"""Fit the Gaussian mixture of the RIAF paper's Eq. 1 to draws, by expectation-maximisation (EM).

The sorted draws are gathered into a few hundred groups, so the cost hardly grows with their number.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipelines.numerics.arrays import Floats, Integers
from pipelines.numerics.compiling import compiled, exp, log

MOST_COMPONENTS = 6
DRAWS_A_COMPONENT = 20  # The first component needs none.
COARSEST = 60  # Draws that take fewer distinct values still count as this many.
PATIENCE = 2  # components that are added in vain before the search ends

QUANTILE_GROUPS = 192
WIDEST_GAPS = 32  # A group never spans one of these.
NEIGHBOUR = 3  # A draw is blurred by half the distance to this nearest neighbour.

TRIAL_STEPS = 10  # of EM from each start, before the better one goes on
MOST_STEPS = 150
TOLERANCE = 1e-5  # of the gain in ln L a draw


class Groups(NamedTuple):
    """Runs of neighbouring draws, in ascending order."""

    counts: Floats
    means: Floats
    variances: Floats


def effective_size(weights: Floats) -> float:
    """Return the number of equal draws that weighted ones are worth (Kish 1965)."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def fit_mixture(draws: ArrayLike, weights: Floats | None = None) -> Floats:
    """Return the mixture [3, component] of 1 to 6 components with the best BIC. The same draws give the same mixture.

    `weights`, if given, are the draws' positive weights.
    """
    draws = np.asarray(draws, dtype=float)
    values, repeats = np.unique(draws, return_counts=True)
    masses = repeats if weights is None else np.bincount(np.searchsorted(values, draws), weights)
    # A rejected step or a resampling repeats a draw. That adds to its weight, but is no evidence of a component there.
    size = min(len(draws) if weights is None else effective_size(weights), max(len(values), COARSEST))
    counts = masses * (size / masses.sum())
    centre = values[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    if len(values) == 1:
        return np.array([[1.0], [centre], [max(abs(centre) * 1e-12, 1e-30)]])
    scale = np.ptp(values)
    shares, means, widths = _best_mixture(_grouped((values - centre) / scale, counts, repeats))
    return np.array([shares, centre + scale * means, scale * widths])


def _grouped(values: Floats, counts: Floats, repeats: Integers) -> Groups:
    """Return distinct ascending values in groups, which are finer in the tails and end at every wide gap.

    Each value also gets a variance from the distance to its neighbours. A stray draw so becomes a faint, broad
    component, and neither a spike nor a part of the bulk.
    """
    levels = np.sin(np.linspace(0, np.pi / 2, QUANTILE_GROUPS, endpoint=False)) ** 2
    at_quantiles = np.searchsorted(counts.cumsum(), levels * counts.sum())
    gaps = np.diff(values)
    widest = min(WIDEST_GAPS, len(gaps))
    after_gaps = np.argpartition(gaps, -widest)[-widest:] + 1
    starts = np.union1d(at_quantiles, after_gaps)

    blur = (_neighbour_distances(values) / 2) ** 2 / repeats
    totals = np.add.reduceat(counts, starts)
    means = np.add.reduceat(counts * values, starts) / totals
    offsets = values - np.repeat(means, np.diff(starts, append=len(values)))
    variances = np.add.reduceat(counts * (offsets**2 + blur), starts) / totals
    return Groups(totals, means, np.maximum(variances, 1e-100))


def _neighbour_distances(values: Floats) -> Floats:
    """Return the distance from each ascending value to its third nearest neighbour, or to the farthest of fewer."""
    rank = min(NEIGHBOUR, len(values) - 1)
    padded = np.concatenate([np.full(rank, -np.inf), values, np.full(rank, np.inf)])
    distances = np.full(len(values), np.inf)
    for first in range(rank + 1):  # The nearest neighbours fill one of the windows that hold the value.
        left = padded[first : first + len(values)]
        right = padded[first + rank : first + rank + len(values)]
        distances = np.minimum(distances, np.maximum(values - left, right - values))
    return distances


def _best_mixture(groups: Groups) -> Floats:
    """Return the mixture with the lowest BIC.

    EM finds only the nearest optimum, so it has two starts. Equal shares of the draws suit one skewed or bounded hump,
    and the cuts that set clusters apart suit modes and stray draws of any weight.
    """
    size = groups.counts.sum()
    most = min(MOST_COMPONENTS, 1 + round(size) // DRAWS_A_COMPONENT, len(groups.counts))
    cluster_edges = np.array([0, len(groups.counts)])
    fits: list[Floats] = []
    criteria: list[float] = []
    for parts in range(1, most + 1):
        if parts > 1:
            cluster_edges = np.sort(np.append(cluster_edges, _best_cut(groups, cluster_edges)))
        equal_edges = np.searchsorted(groups.counts.cumsum(), size * np.arange(1, parts) / parts)
        starts = [_memberships(groups, edges, parts) for edges in (cluster_edges[1:-1], equal_edges)]
        trials = [_maximise(groups, start, TRIAL_STEPS)[1] for start in starts]
        mixture, ln_likelihood = _maximise(groups, starts[np.argmax(trials)], MOST_STEPS)
        fits.append(mixture)
        criteria.append((3 * parts - 1) * math.log(size) - 2 * ln_likelihood)
        if np.argmin(criteria) < parts - PATIENCE:
            break
    return fits[np.argmin(criteria)]


def _memberships(groups: Groups, edges: Integers, parts: int) -> Floats:
    """Return [component, group], in which the groups between two edges belong wholly to one component."""
    owner = np.searchsorted(edges, np.arange(len(groups.counts)), side="right")
    return (owner == np.arange(parts)[:, None]).astype(float)


@compiled
def _best_cut(groups: Groups, edges: Integers) -> int:
    """Return the new edge that raises the likelihood most, if the groups between two edges are one Gaussian."""
    best = 0
    best_gain = -1e300
    for n in range(len(edges) - 1):
        members = np.arange(edges[n], edges[n + 1])
        from_left = _running_likelihoods(groups, members)
        from_right = _running_likelihoods(groups, members[::-1].copy())[::-1]
        for cut in range(1, len(members)):
            gain = from_left[cut - 1] + from_right[cut] - from_left[-1]
            if gain > best_gain:
                best = members[cut]
                best_gain = gain
    return best


@compiled
def _running_likelihoods(groups: Groups, members: Integers) -> Floats:
    """Return ln L, less a constant a draw, of the first one, two and so on of these groups as one component."""
    found = np.empty(len(members))
    count = 0.0
    mean = groups.means[members[0]]
    squares = 0.0
    for n, group in enumerate(members):
        added = groups.counts[group]
        offset = groups.means[group] - mean
        squares += added * (groups.variances[group] + offset * offset * count / (count + added))
        count += added
        mean += offset * added / count
        found[n] = count * (math.log(count) - math.log(squares / count) / 2)
    return found


@compiled
def _maximise(groups: Groups, memberships: Floats, steps: int) -> tuple[Floats, float]:
    """Improve `memberships` [component, group] in place by EM. Returns the mixture, and its ln L less a constant."""
    before = -1e300
    for _ in range(steps):
        mixture = _moments(groups, memberships)
        ln_likelihood = _assign(groups, mixture, memberships)
        if ln_likelihood - before < TOLERANCE * groups.counts.sum():
            break
        before = ln_likelihood
    return mixture, ln_likelihood


@compiled
def _moments(groups: Groups, memberships: Floats) -> Floats:
    """Return the mixture in which each component has the weight, mean and width of its members."""
    mixture = np.empty((3, len(memberships)))
    weights, means, widths = mixture
    for part, shares in enumerate(memberships):
        size = 1e-100
        total = 0.0
        for n in range(len(shares)):
            size += shares[n] * groups.counts[n]
            total += shares[n] * groups.counts[n] * groups.means[n]
        mean = total / size
        squares = 1e-200
        for n in range(len(shares)):
            squares += shares[n] * groups.counts[n] * ((groups.means[n] - mean) ** 2 + groups.variances[n])
        weights[part] = size
        means[part] = mean
        widths[part] = math.sqrt(squares / size)
    weights /= weights.sum()
    return mixture


@compiled
def _assign(groups: Groups, mixture: Floats, memberships: Floats) -> float:
    """Set each group's memberships in proportion to the components' densities, and return ln L less a constant."""
    weights, means, widths = mixture
    size = len(groups.counts)
    highest = np.full(size, -1e300)
    for part in range(len(weights)):
        ln_peak = math.log(weights[part] / widths[part])
        mean = means[part]
        curvature = 0.5 / widths[part] ** 2
        for n in range(size):
            memberships[part, n] = ln_peak - curvature * ((groups.means[n] - mean) ** 2 + groups.variances[n])
            highest[n] = max(highest[n], memberships[part, n])
    totals = np.zeros(size)
    for part in range(len(weights)):
        for n in range(size):
            memberships[part, n] = exp(memberships[part, n] - highest[n])
            totals[n] += memberships[part, n]
    for part in range(len(weights)):
        for n in range(size):
            memberships[part, n] /= totals[n]
    for n in range(size):
        highest[n] += log(totals[n])
    return (groups.counts * highest).sum()
