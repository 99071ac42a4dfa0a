"""Which rays make up which pixels."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from pipelines.kerr.geodesics import from_critical_curve
from pipelines.numerics.arrays import Floats, Integers

BUNDLE = 256  # Rays that step together: their points fit in a core's cache.
RING_SPACING = 0.15  # M; rays this far apart resolve the photon ring


@dataclass(frozen=True, kw_only=True, eq=False)
class Screen(ABC):
    """Rays, sorted so that neighbours take about as many steps. x is to the west and y to the north, in M."""

    x: Floats
    y: Floats
    share: Floats  # the area that a ray stands for, in pixels
    shape: tuple[int, int]

    def bundles(self, size: int = BUNDLE) -> list[slice]:
        """Return slices that cut the rays into groups of `size`."""
        return [slice(start, start + size) for start in range(0, self.x.size, size)]

    @abstractmethod
    def gather(self, values: Floats) -> Floats:
        """Return the image [row, column] that averages one value a ray, with north up and east left."""


@dataclass(frozen=True, kw_only=True, eq=False)
class PixelScreen(Screen):
    """A screen on which every ray belongs to one pixel."""

    pixel: Integers  # into the flattened image

    def gather(self, values: Floats) -> Floats:
        sums = np.bincount(self.pixel, values * self.share, math.prod(self.shape))
        return sums.reshape(self.shape).astype(float)


def ring_supersample(pitch: float, *, most: int) -> int:
    """Return how many rays along the side of a pixel of `pitch` M resolve the photon ring, up to `most`."""
    return min(math.ceil(pitch / RING_SPACING), most)


def screen(a: float, inclination: float, shape: tuple[int, int], pitch: float, *, supersample: int = 1) -> PixelScreen:
    """Return a ray through the centre of each pixel of `pitch` M, and `supersample`² in each near the photon ring.

    The two estimates of a pixel blend gradually, so that no pixel jumps as the ring moves over it.
    """
    rows, columns = shape
    row, column = np.indices(shape).reshape(2, -1)
    x = (column - (columns - 1) / 2) * pitch
    y = ((rows - 1) / 2 - row) * pitch
    pixel = np.arange(x.size)
    share = np.ones(x.size)
    if supersample > 1:
        fine_share = _fine_share(from_critical_curve(a, inclination, x, y), pitch)
        fine = np.flatnonzero(fine_share)
        coarse = np.flatnonzero(fine_share < 1)
        dx, dy = _sheared_grid(supersample, pitch)
        x = np.concatenate([x[coarse], (x[fine, None] + dx).ravel()])
        y = np.concatenate([y[coarse], (y[fine, None] + dy).ravel()])
        pixel = np.concatenate([coarse, np.repeat(fine, dx.size)])
        share = np.concatenate([1 - fine_share[coarse], np.repeat(fine_share[fine] / dx.size, dx.size)])
    order = np.argsort(from_critical_curve(a, inclination, x, y))
    return PixelScreen(x=x[order], y=y[order], pixel=pixel[order], share=share[order], shape=shape)


def _fine_share(distance: Floats, pitch: float) -> Floats:
    """Return the weight, 0 to 1, of the fine rays in pixels that lie `distance` M outside the critical curve."""
    reach = 1.2 + pitch
    fade = 0.4 + 0.3 * pitch
    from_ring = np.abs(distance - 0.2)  # The ring is brightest just outside the curve.
    edge = np.clip((reach - from_ring) / fade, 0, 1)
    return edge * edge * (3 - 2 * edge)


def _sheared_grid(side: int, pitch: float) -> tuple[Floats, Floats]:
    """Return the offsets in M of `side`² rays from a pixel's centre.

    The shear gives every ray its own x and y, which resolves arcs that run along rows or columns.
    """
    across, along = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    dx = (across + along / side) * pitch / side
    dy = (along - across / side) * pitch / side
    return dx, dy
