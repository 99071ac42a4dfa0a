"""Movies on common steps of time, with their slow changes taken off, as the cross-correlation needs them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pipelines.errors import UserError
from pipelines.numerics.arrays import Floats, Integers
from pipelines.timeseries.cadence import Timing, timing

FEWEST_SAMPLES = 32
FEWEST_BLOCKS = 16
MOST_BLOCKS = 100
TREND = 2  # blocks; the running mean over this time is taken off, since slower changes cannot be tested
USUAL_REACH = 0.2  # of the mean length of the movies
USUAL_STEPS = 500
MOST_STEPS = 5000
PIECE = 100_000  # values that are worked on together, which bounds the memory


@dataclass(frozen=True, eq=False)
class Curves:
    """The quantities of one movie against time. Movies of one `run` show the same flow, and so are not independent."""

    time: Floats
    values: pd.DataFrame
    run: str = ""
    name: str = ""

    @cached_property
    def frames(self) -> Timing:
        return timing(self.time)


class Sampled(NamedTuple):
    """A quantity at whole numbers of steps, which ascend and skip the holes."""

    steps: Integers
    values: Floats
    autocovariance: Floats  # the sums of products of values that are 0, 1, 2 and so on places apart

    def blocks(self, length: int) -> Integers:
        """Return the numbers of the blocks of so many steps that hold any value."""
        numbers = self.steps // length
        return numbers[np.append(True, numbers[1:] > numbers[:-1])]


class Placing(NamedTuple):
    """Where a movie's frames fall on a grid."""

    rows: Integers  # [frame]: its position in the movie
    place: Floats  # [frame]: its time in steps
    steps: Integers  # those that the frames cover
    first: NDArray[np.int32]  # [step]: where its running mean starts among the steps
    stop: NDArray[np.int32]  # [step]: one past where that ends

    def detrended(self, column: Floats) -> Floats:
        """Return a quantity at each step, in units of its range, less its running mean."""
        level = column[self.rows]
        level = (level - level.mean()) / np.ptp(level)
        level = np.interp(self.steps, self.place, level)
        total = np.cumulative_sum(level, include_initial=True)
        for start in range(0, len(level), PIECE):
            first = self.first[start : start + PIECE]
            stop = self.stop[start : start + PIECE]
            level[start : start + PIECE] -= (total[stop] - total[first]) / (stop - first)
        return level


@dataclass(frozen=True)
class Grid:
    """The steps of time on which movies are compared."""

    step: float
    block: int  # steps
    reach: int  # the largest lag, in steps
    trend: int  # the steps over which a running mean is taken off
    origins: dict[str, float]  # the time of step 0 in each run

    @classmethod
    def of(cls, movies: Sequence[Curves], max_lag: float | None) -> Self:
        """Return the grid of the finest cadence, with a number of blocks that grows slowly with the data."""
        origins: dict[str, float] = {}
        lengths: dict[str, float] = {}
        cadences = []
        samples = 0
        for movie in movies:
            series = movie.frames
            if len(series.time) > 1:
                origins[movie.run] = min(origins.get(movie.run, math.inf), series.time[0])
                lengths[movie.run] = max(lengths.get(movie.run, 0), len(series.time) * series.cadence)
                cadences.append(series.cadence)
                samples += len(series.time)
        if samples < FEWEST_SAMPLES:
            raise UserError(f"A lag needs at least {FEWEST_SAMPLES} different times.")
        step = min(cadences)
        steps = sum(lengths.values()) / step
        blocks = min(max(math.sqrt(steps) / 2, FEWEST_BLOCKS), MOST_BLOCKS)
        if max_lag is None:
            reach = min(USUAL_REACH * steps / len(lengths), USUAL_STEPS)
        else:
            reach = min(max_lag / step, max(lengths.values()) / step / 2)
        if reach > MOST_STEPS:
            raise UserError(f"The largest lag can be at most {MOST_STEPS:,} steps of time, or {MOST_STEPS * step:.6g}.")
        block = max(math.ceil(steps / blocks), 2)
        return cls(step, block, max(round(reach), 2), TREND * block, origins)

    @property
    def lags(self) -> Floats:
        return np.arange(-self.reach, self.reach + 1) * self.step

    def placing(self, frames: Timing, run: str) -> Placing:
        """Return where two frames or more of a run fall."""
        place = (frames.time - self.origins[run]) / self.step
        steps = _covered_steps(np.rint(place).astype(np.intp), frames.after_holes())
        half = self.trend // 2
        first = np.searchsorted(steps, steps - half).astype(np.int32)
        stop = np.searchsorted(steps, steps + half, side="right").astype(np.int32)
        return Placing(frames.rows, place, steps, first, stop)


class GriddedMovie:
    """A movie on a grid, with the `leader` that its other quantities are compared with. That is None if it is flat."""

    def __init__(self, movie: Curves, grid: Grid, of: str) -> None:
        self.run = movie.run
        self._movie = movie
        self._grid = grid
        self.leader = self.sample(of)

    def sample(self, name: str) -> Sampled | None:
        """Return a quantity less its running mean, with unit variance, or None if nothing is left of it.

        It is interpolated between neighbouring frames, and never across a hole.
        """
        column = self._movie.values[name].to_numpy(float)
        is_whole = np.isfinite(column).all()
        frames = self._movie.frames if is_whole else timing(self._movie.time, column)
        if len(frames.rows) < 3 or np.ptp(column[frames.rows]) == 0:
            return None
        placing = self._whole_placing if is_whole else self._grid.placing(frames, self.run)
        level = placing.detrended(column)
        scatter = level.std()
        if scatter <= 1e-9:
            return None
        level /= scatter
        return Sampled(placing.steps, level, _autocovariance(level, TREND * self._grid.block))

    @cached_property
    def _whole_placing(self) -> Placing:
        """The placing that all quantities without missing values share."""
        return self._grid.placing(self._movie.frames, self.run)


def fft_size(least: int) -> int:
    """Return the least power of two, or three times one, that is so long."""
    power = 1 << (least - 1).bit_length()
    return 3 * power // 4 if 3 * power >= 4 * least else power


def _covered_steps(nearest: Integers, after_holes: Integers) -> Integers:
    """Return the steps that are nearest the frames, and those between two frames unless that is a hole."""
    spans = np.diff(nearest, append=nearest[-1] + 1)
    spans[after_holes - 1] = 1
    if (spans == 1).all():
        return nearest
    steps = np.repeat(nearest - np.cumsum(spans) + spans, spans) + np.arange(spans.sum())
    return steps[np.diff(steps, prepend=-1) > 0]


def _autocovariance(values: Floats, distances: int) -> Floats:
    """Return the sums of products at each distance. A long series is taken in pieces that stay in the CPU's cache."""
    size = fft_size(min(len(values), PIECE) + distances)
    starts = range(0, len(values), size - distances)
    pieces = (values[start : start + size] for start in starts)
    spectrum = sum(np.fft.rfft(piece[: size - distances], size).conj() * np.fft.rfft(piece, size) for piece in pieces)
    return np.fft.irfft(spectrum, size)[:distances]
