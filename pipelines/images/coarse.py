"""Sums over a blurred image, taken on a coarse grid.

A blurred image is smooth, so its value at any pixel follows by interpolation from nodes a quarter of a sigma apart.
A weighted sum over the pixels is then a sum over the nodes, whose weights depend only on the shape of the field.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipelines.images.blur import BEAM, FWHM_PER_SIGMA, Kernel
from pipelines.images.image import Pixels

MODES = 5
NODES_PER_SIGMA = 4
STENCIL = range(-2, 4)  # Lagrange interpolation through six nodes


class Axis:
    """The nodes along one side of the field: the pixels themselves, where those are already coarse."""

    def __init__(self, pixels: int, size: float) -> None:
        sigma = BEAM / FWHM_PER_SIGMA / size
        step = sigma / NODES_PER_SIGMA
        nodes = np.arange(pixels, dtype=float)
        self.offsets = ((pixels - 1) / 2 - nodes) * size  # μas north or east of the centre
        self.interpolation = None  # [pixel, node]
        if (intervals := math.ceil(pixels / step)) + len(STENCIL) < pixels:
            step = pixels / intervals
            cell, fraction = np.divmod((nodes + 0.5) / step, 1)
            self.interpolation = np.zeros((pixels, intervals + len(STENCIL) - 1))
            for place, node in enumerate(STENCIL):
                weight = np.prod([(fraction - other) / (node - other) for other in STENCIL if other != node], axis=0)
                self.interpolation[np.arange(pixels), cell.astype(int) + place] = weight
            nodes = (np.arange(self.interpolation.shape[1]) + STENCIL[0]) * step - 0.5
        self.kernel = Kernel(pixels, sigma, nodes)
        self.weights = self.gather(np.ones(pixels))
        # The share of each pixel's flux that is still in the field after the blur.
        self.kept = np.zeros(pixels)
        first = 0
        for near, band in self.kernel.bands:
            self.kept[near] += self.weights[first : first + len(band)] @ band
            first += len(band)

    def gather(self, weights: NDArray) -> NDArray:
        """Turn weights on pixels, along the last axis, into weights on nodes."""
        return weights if self.interpolation is None else weights @ self.interpolation


class Grid:
    """The nodes of one field, and their weights for the sums that the observables need."""

    def __init__(self, shape: tuple[int, ...], pixel_size: tuple[float, float]) -> None:
        self.north, self.east = Axis(shape[0], pixel_size[1]), Axis(shape[1], pixel_size[0])
        turn = (self.north.offsets[:, None] - 1j * self.east.offsets).astype(np.complex64)
        turn /= np.maximum(np.abs(turn), 1e-30)  # exp(-iφ); a pixel at the very centre has no angle, and no weight
        self._modes = np.empty((MODES, 2, len(self.north.weights), len(self.east.weights)), np.float32)
        wave = np.ones_like(turn)
        for mode in self._modes:
            wave *= turn
            mode[:] = [self.north.gather(self.east.gather(part).T).T for part in (wave.real, wave.imag)]

    def blur(self, plane: Pixels) -> Pixels:
        """The blurred plane at the nodes."""
        return self.east.kernel.across(self.north.kernel.down(plane))

    def total(self, nodes: Pixels) -> float:
        """The sum over all pixels of what is given at the nodes."""
        return float(self.north.weights @ nodes @ self.east.weights)

    def blurred_total(self, plane: Pixels) -> float:
        """`total(blur(plane))`, without the blur."""
        return float(self.north.kept @ plane @ self.east.kept)

    def modes(self, q: Pixels, u: Pixels) -> NDArray[np.complexfloating]:
        """Σ (Q + iU) exp(-imφ) over all pixels, for m = 1 to 5, from Q and U at the nodes."""
        weights = self._modes.reshape(2 * MODES, -1)
        sums = weights @ q.ravel() + 1j * (weights @ u.ravel())
        return sums[0::2] + 1j * sums[1::2]


def grid(shape: tuple[int, ...], pixel_size: tuple[float, float]) -> Grid:
    # Sizes that differ only by rounding in a header share one grid.
    return _grid(shape, (float(f"{pixel_size[0]:.9g}"), float(f"{pixel_size[1]:.9g}")))


_grid = lru_cache(maxsize=8)(Grid)
