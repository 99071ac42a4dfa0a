"""The cross-correlation of two quantities, as sums over blocks of time, so that whole blocks can be drawn again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.numerics.arrays import Floats, Integers
from pipelines.timeseries.gridding import PIECE, TREND, Grid, GriddedMovie, Sampled, fft_size

MOST_CELLS = 20_000_000
LEAST_OVERLAP = 0.3  # of the greatest; lags at which the data overlap less have no correlation


@dataclass(frozen=True, eq=False)
class BlockSums:
    """Sums over the pairs x(t), y(t + lag) with t in a block. Each is [block, lag]."""

    xy: Floats
    xx: Floats
    yy: Floats
    inflation: float
    """The variance of the total of `xy` for unrelated series, over what it would be if blocks were independent."""

    def correlation(self, counts: Floats | None = None) -> Floats:
        """Return the correlation at each lag, or [draw, lag] for draws that take each block `counts` times."""
        taken = np.ones(len(self.xy), np.float32) if counts is None else counts
        scale = np.sqrt(np.maximum((taken @ self.xx) * (taken @ self.yy), 0))
        overlaps = scale > LEAST_OVERLAP * scale.max(axis=-1, keepdims=True)
        return (taken @ self.xy) / np.where(overlaps, scale, np.nan)

    def by_chance(self, signs: Floats) -> Floats:
        """Return correlations [draw, lag] of unrelated series: those with each block of x multiplied by its sign."""
        scale = np.sqrt(np.maximum(self.xx.sum(axis=0) * self.yy.sum(axis=0), 1e-12))
        overlaps = np.isfinite(self.correlation())
        return math.sqrt(self.inflation) * (signs @ self.xy[:, overlaps]) / scale[overlaps]


def block_sums(movies: Sequence[GriddedMovie], name: str, grid: Grid) -> BlockSums | None:
    """Return the sums of each movie's leader as x, and its quantity `name` as y, or None if they never overlap.

    The movies of one run add up in the same blocks.
    """
    size = fft_size(grid.block + 2 * grid.reach)
    lags = 2 * grid.reach + 1
    keys = []
    parts = []
    distance = np.arange(TREND * grid.block)
    bartlett = np.zeros(len(distance))
    for movie in movies:
        leader = movie.leader
        follower = movie.sample(name) if leader else None
        if leader is None or follower is None:
            continue
        numbers = leader.blocks(grid.block)
        if len(numbers) * size > MOST_CELLS:
            raise UserError("The times are too few for their span. Give a stretch with fewer holes, or a smaller lag.")
        sums = np.empty((len(numbers), 3, lags), np.float32)
        for piece in np.array_split(np.arange(len(numbers)), math.ceil(len(numbers) / max(PIECE // size, 1))):
            starts = numbers[piece] * grid.block
            x, has_x = _windows(leader, starts, grid.block)
            y, has_y = _windows(follower, starts - grid.reach, grid.block + 2 * grid.reach)
            left = np.fft.rfft(np.stack([x, x * x, has_x], axis=1), size)
            right = np.fft.rfft(np.stack([y, has_y, y * y], axis=1), size)
            sums[piece] = np.fft.irfft(left.conj() * right, size)[..., :lags]
        bartlett += leader.autocovariance * follower.autocovariance
        keys += [(movie.run, number) for number in numbers.tolist()]
        parts.append(sums)
    if not parts:
        return None
    block, names = pd.factorize(pd.Series(keys))
    total = np.zeros((len(names), 3, lags), np.float32)
    np.add.at(total, block, np.concatenate(parts))
    xy, xx, yy = np.moveaxis(total, 1, 0).copy()
    if (xx.sum(axis=0) * yy.sum(axis=0)).max() < 1:
        return None
    # The variance of a correlation is Σ ρx(k) ρy(k) (Bartlett's formula), of which blocks hold the pairs within them.
    bartlett[0] /= 2
    within = np.maximum(1 - distance / grid.block, 0)
    inflation = max(float(bartlett.sum() / (bartlett @ within)), 1.0)
    bessel = len(names) / max(len(names) - 2, 1)  # Both series are measured from their own running means.
    return BlockSums(xy, xx, yy, inflation * bessel)


def _windows(sampled: Sampled, starts: Integers, length: int) -> tuple[Floats, Floats]:
    """Return the values [window, step] from each start on, which are 0 in holes, and 1 for each that exists."""
    values = np.zeros((len(starts), length))
    exists = np.zeros((len(starts), length))
    for window, start in enumerate(starts):
        inside = slice(*np.searchsorted(sampled.steps, [start, start + length]))
        places = sampled.steps[inside] - start
        values[window, places] = sampled.values[inside]
        exists[window, places] = 1
    return values, exists
