"""Sums over a blurred image, taken on a coarse grid.

A blurred image is smooth, so its value at any pixel follows by interpolation from nodes a quarter of a sigma apart.
A weighted sum over the pixels is then a sum over the nodes, whose weights depend only on the shape of the field.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipelines.images.blur import BEAM, FWHM_PER_SIGMA, Kernel
from pipelines.images.image import Pixels, PixelSize, offsets

MODES = 5
NODES_PER_SIGMA = 4
STENCIL = range(-2, 4)  # Lagrange interpolation through six nodes


class Axis:
    """The nodes along one side of the field. They are the pixels themselves where those are already coarse."""

    def __init__(self, pixels: int, size: float) -> None:
        sigma = BEAM / FWHM_PER_SIGMA / size
        intervals = math.ceil(pixels / (sigma / NODES_PER_SIGMA))
        self.offsets = offsets(pixels, size)  # μas
        self.interpolation = None  # [pixel, node]
        nodes = np.arange(pixels, dtype=float)
        if intervals + len(STENCIL) < pixels:
            self.interpolation = _interpolation(pixels, intervals)
            nodes = (np.arange(self.interpolation.shape[1]) + STENCIL.start) * (pixels / intervals) - 0.5
        self.kernel = Kernel(pixels, sigma, nodes)
        self.weights = self.gather(np.ones(pixels))
        self.kept = self._kept_shares(pixels)

    def gather(self, weights: NDArray) -> NDArray:
        """Return the weights on nodes [..., node] that stand for weights on pixels [..., pixel]."""
        return weights if self.interpolation is None else weights @ self.interpolation

    def _kept_shares(self, pixels: int) -> NDArray[np.float64]:
        """Return the share of each pixel's flux that is still in the field after the blur."""
        kept = np.zeros(pixels)
        start = 0
        for band in self.kernel.bands:
            stop = start + len(band.weights)
            kept[band.near] += self.weights[start:stop] @ band.weights
            start = stop
        return kept


class Grid:
    """The nodes of one field, and their weights for the sums that the observables need."""

    def __init__(self, shape: tuple[int, ...], pixel_size: PixelSize) -> None:
        rows, columns = shape
        width, height = pixel_size
        self.north = Axis(rows, height)
        self.east = Axis(columns, width)
        turn = (self.north.offsets[:, None] - 1j * self.east.offsets).astype(np.complex64)
        turn /= np.maximum(np.abs(turn), 1e-30)  # exp(-iφ); a pixel at the very centre has no angle, and no weight
        self._modes = np.empty((MODES, 2, len(self.north.weights), len(self.east.weights)), np.float32)
        wave = np.ones_like(turn)
        for mode in self._modes:
            wave *= turn
            mode[:] = [self.north.gather(self.east.gather(part).T).T for part in (wave.real, wave.imag)]

    def blur(self, plane: Pixels) -> Pixels:
        """Return the blurred plane at the nodes."""
        return self.east.kernel.across(self.north.kernel.down(plane))

    def total(self, nodes: Pixels) -> float:
        """Return the sum over all pixels of what is given at the nodes."""
        return float(self.north.weights @ nodes @ self.east.weights)

    def blurred_total(self, plane: Pixels) -> float:
        """Return `total(blur(plane))`, without making the blur."""
        return float(self.north.kept @ plane @ self.east.kept)

    def modes(self, q: Pixels, u: Pixels) -> NDArray[np.complexfloating]:
        """Return Σ (Q + iU) exp(-imφ) over all pixels, for m = 1 to 5, from Q and U at the nodes."""
        weights = self._modes.reshape(2 * MODES, -1)
        sums = weights @ q.ravel() + 1j * (weights @ u.ravel())
        return sums[0::2] + 1j * sums[1::2]


def grid(shape: tuple[int, ...], pixel_size: PixelSize) -> Grid:
    """Return the grid of a field. Sizes that differ only by rounding in a header share one."""
    width, height = (float(f"{size:.9g}") for size in pixel_size)
    return _cached_grid(shape, (width, height))


_cached_grid = lru_cache(maxsize=8)(Grid)


def _interpolation(pixels: int, intervals: int) -> NDArray[np.float64]:
    """Return the [pixel, node] weights that interpolate from the ends of equal intervals to the pixels' centres."""
    cell, fraction = np.divmod((np.arange(pixels) + 0.5) / (pixels / intervals), 1)
    weights = np.zeros((pixels, intervals + len(STENCIL) - 1))
    for place, node in enumerate(STENCIL):
        factors = [(fraction - other) / (node - other) for other in STENCIL if other != node]
        weights[np.arange(pixels), cell.astype(int) + place] = np.prod(factors, axis=0)
    return weights
