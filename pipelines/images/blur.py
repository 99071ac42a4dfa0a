"""A Gaussian blur as two matrix products, with zeros outside the field."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pipelines.images.image import Pixels

BEAM = 20.0  # FWHM in μas: the resolution of the Event Horizon Telescope
FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
REACH = 5.5  # sigmas, beyond which the kernel is below single precision
BAND = 128  # points per matrix, so that a wide field costs in proportion to its pixels


class Kernel:
    """Blurs an axis of `pixels` pixels by `sigma` pixels, and gives the result at `points` (pixel coordinates)."""

    def __init__(self, pixels: int, sigma: float, points: NDArray[np.floating]) -> None:
        reach = REACH * sigma
        # The sum over an endless row of pixels, so that flux is kept even where a pixel is wider than the beam.
        total = sigma * math.sqrt(2 * math.pi) if sigma > 2 else np.exp(-0.5 * (np.arange(-12, 13) / sigma) ** 2).sum()
        self.bands = []
        for first in range(0, len(points), BAND):
            some = points[first : first + BAND]
            near = slice(max(0, math.floor(some[0] - reach)), min(pixels, math.ceil(some[-1] + reach) + 1))
            distance = np.abs(some[:, None] - np.arange(near.start, near.stop))
            weights = np.where(distance <= reach, np.exp(-0.5 * (distance / sigma) ** 2) / total, 0)
            self.bands.append((near, weights.astype(np.float32)))

    def down(self, plane: Pixels) -> Pixels:
        """Along the first axis."""
        return np.concatenate([weights @ plane[near] for near, weights in self.bands])

    def across(self, plane: Pixels) -> Pixels:
        """Along the second axis."""
        return np.concatenate([plane[:, near] @ weights.T for near, weights in self.bands], axis=1)


def blur(plane: Pixels, pixel_size: tuple[float, float], fwhm: float = BEAM) -> Pixels:
    """Blur a [row, column] plane at full resolution. `pixel_size` (width, height) and `fwhm` are in μas.

    Pixels that are not finite count as zero, and flux that spreads past the edge is lost.
    """
    clean = np.where(np.isfinite(plane), plane, 0).astype(np.float32, copy=False)
    if fwhm <= 0:
        return clean
    (rows, columns), (width, height), sigma = plane.shape, pixel_size, fwhm / FWHM_PER_SIGMA
    return _at_every_pixel(columns, sigma / width).across(_at_every_pixel(rows, sigma / height).down(clean))


@lru_cache(maxsize=8)
def _at_every_pixel(pixels: int, sigma: float) -> Kernel:
    return Kernel(pixels, sigma, np.arange(pixels, dtype=float))
