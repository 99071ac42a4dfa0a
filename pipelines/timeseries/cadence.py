"""When the frames of a series fall: their order, their cadence and their holes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipelines.numerics.arrays import Booleans, Floats, Integers

HOLE = 1.5  # cadences; a longer step is a hole
COARSE = 14.0  # t_g; frames further apart are separate snapshots, not a movie
MOVIE = 20  # close frames in a row that make a movie among snapshots
SAME = 0.01  # cadences, within which two frames are one
SLACK = 1.005  # Dump times jitter, so seven frames at a cadence of 1.999 still make 14.


class Timing(NamedTuple):
    """The usable frames of a series, in order of time."""

    rows: Integers  # their positions in the input
    time: Floats
    cadence: float  # NaN for fewer than two frames
    stretch: Integers  # for each frame, the number of holes before it

    def after_holes(self) -> Integers:
        """Return the frames that follow a hole."""
        return np.flatnonzero(np.diff(self.stretch)) + 1

    def bounds(self) -> list[tuple[int, int]]:
        """Return the first frame, and one past the last, of every unbroken stretch of two frames or more."""
        edges = [0, *self.after_holes().tolist(), len(self.time)]
        return [(first, stop) for first, stop in pairwise(edges) if stop - first > 1]

    def nearest(self, times: Floats) -> Integers:
        """Return the frame that is nearest each time."""
        return np.searchsorted((self.time[:-1] + self.time[1:]) / 2, times)


def timing(time: ArrayLike, *columns: ArrayLike, cadence: float | None = None) -> Timing:
    """Sort a series by time, and leave out repeated frames and those for which any of `columns` is missing.

    Unless the `cadence` is given, it is that of the frames that remain.
    """
    t = np.asarray(time, dtype=float)
    known = np.isfinite(t)
    for column in columns:
        known &= np.isfinite(np.asarray(column, dtype=float))
    rows = np.flatnonzero(known)
    rows = rows[np.argsort(t[rows], kind="stable")]
    rows = rows[np.diff(t[rows], prepend=-np.inf) > 0]
    if len(rows) < 2:
        return Timing(rows, t[rows], np.nan, np.zeros(len(rows), np.intp))
    rows = rows[np.diff(t[rows], prepend=-np.inf) > SAME * (cadence or _cadence(t[rows]))]
    cadence = cadence or _cadence(t[rows])
    follows_hole = np.diff(t[rows], prepend=t[rows[0]]) > HOLE * cadence
    return Timing(rows, t[rows], cadence, np.cumsum(follows_hole))


def runs(flags: Booleans) -> tuple[Integers, Integers]:
    """Return where each run of true values starts, and one past where it ends."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[0::2], edges[1::2]


def _cadence(time: Floats) -> float:
    """Return the median step. Where sparse snapshots outnumber the frames of a movie, it is that of the movie."""
    steps = np.diff(time)
    median = float(np.median(steps))
    if median > COARSE:
        starts, stops = runs(steps <= min(COARSE, median / HOLE))
        movies = [steps[start:stop] for start, stop in zip(starts, stops, strict=True) if stop - start >= MOVIE]
        if movies:
            return float(np.median(np.concatenate(movies)))
    return median
