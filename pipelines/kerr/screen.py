"""Which rays make up which pixels."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipelines.kerr.geodesics import Array, from_critical_curve

BUNDLE = 256  # Rays that step together: their points fit in a core's cache.


@dataclass(frozen=True, kw_only=True, eq=False)
class Screen:
    """Rays, sorted so that neighbours take about as many steps. x is to the west and y to the north, in M."""

    x: Array
    y: Array
    share: Array  # the area that a ray stands for, in pixels
    shape: tuple[int, int]

    def bundles(self, size: int = BUNDLE) -> list[slice]:
        return [slice(start, start + size) for start in range(0, self.x.size, size)]

    def gather(self, values: Array) -> Array:
        """One value a ray, averaged into [row, column] with north up and east left."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class PixelScreen(Screen):
    pixel: NDArray[np.intp]  # into the flattened image

    def gather(self, values: Array) -> Array:
        return np.bincount(self.pixel, values * self.share, math.prod(self.shape)).reshape(self.shape).astype(float)


def screen(a: float, inclination: float, shape: tuple[int, int], pitch: float, *, supersample: int = 1) -> PixelScreen:
    """A ray through the centre of each pixel of `pitch` M, and `supersample`² in each pixel near the photon ring.

    The two estimates of a pixel blend gradually, so that no pixel jumps as the ring moves over it.
    """
    row, column = np.indices(shape).reshape(2, -1)
    x, y = (column - (shape[1] - 1) / 2) * pitch, ((shape[0] - 1) / 2 - row) * pitch
    pixel, share = np.arange(x.size), np.ones(x.size)
    distance = from_critical_curve(a, inclination, x, y)
    if supersample > 1:
        edge = np.clip((1.2 + pitch - np.abs(distance - 0.2)) / (0.4 + 0.3 * pitch), 0, 1)
        fine = edge * edge * (3 - 2 * edge)
        near, far, count = np.flatnonzero(fine), np.flatnonzero(fine < 1), supersample**2
        # A sheared grid gives every ray its own x and y, which resolves arcs that run along rows or columns.
        across, along = np.indices((supersample, supersample)).reshape(2, -1) - (supersample - 1) / 2
        dx, dy = np.array([across + along / supersample, along - across / supersample]) * pitch / supersample
        x = np.concatenate([x[far], (x[near, None] + dx).ravel()])
        y = np.concatenate([y[far], (y[near, None] + dy).ravel()])
        pixel = np.concatenate([far, np.repeat(near, count)])
        share = np.concatenate([1 - fine[far], np.repeat(fine[near] / count, count)])
        distance = from_critical_curve(a, inclination, x, y)
    order = np.argsort(distance)
    return PixelScreen(x=x[order], y=y[order], pixel=pixel[order], share=share[order], shape=shape)
