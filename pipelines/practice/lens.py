"""Kerr lensing as one sparse matrix from the flow's cells to pixels, made once for each spin and camera."""

import math
from functools import lru_cache

import numpy as np
from scipy import sparse

from pipelines.kerr.geodesics import azimuths, follow
from pipelines.kerr.metric import isco
from pipelines.kerr.plasma import kinematics
from pipelines.kerr.screen import screen
from pipelines.practice.plane import INNER, OUTER, Plane

HEIGHT = 0.14  # H / R of the layer that shines
KEPLERIAN, INFALL = 0.65, 0.2
BOOST = 3.3  # the power of the redshift: 3 and a falling spectrum


@lru_cache(maxsize=2)
def lens(a: float, inclination: float, pixels: int, field: float, rings: int) -> sparse.csr_array:
    """[pixel, cell] for a field of `field` M. Times an emissivity, it gives the optically thin image."""
    pitch = field / pixels
    rays = screen(a, inclination, (pixels, pixels), pitch, supersample=min(math.ceil(pitch / 0.15), 6))
    parts = []
    for bundle in rays.bundles(4096):
        points = follow(a, inclination, rays.x[bundle], rays.y[bundle], thickness=HEIGHT, step=0.4)
        shift, _, path = kinematics(points, a, isco(a), KEPLERIAN, INFALL)
        layer = np.exp(-(points.mu**2) / (2 * HEIGHT**2 * np.maximum(1 - points.mu**2, 1e-9)))
        lit = (path > 0) & (layer > 0.02) & (points.u > 1 / OUTER) & (points.u < 1 / INNER)
        ray = np.nonzero(lit)[1]
        weight = (path * points.u * layer)[lit] * shift[lit] ** -BOOST * rays.share[bundle][ray]
        ring = -np.log(points.u[lit] * INNER) / math.log(OUTER / INNER) * (rings - 1)
        spoke = azimuths(a, inclination, rays.y[bundle], points)[lit] / np.pi * rings
        parts.append(_bilinear(rays.pixel[bundle][ray], ring, spoke, weight, pixels, Plane(rings)).tocoo())
    values, rows, columns = (np.concatenate([getattr(part, name) for part in parts]) for name in ("data", "row", "col"))
    return sparse.csr_array((values, (rows, columns)), shape=parts[0].shape)


def _bilinear(
    pixel: np.ndarray, ring: np.ndarray, spoke: np.ndarray, weight: np.ndarray, pixels: int, plane: Plane
) -> sparse.csr_array:
    rings, spokes = plane.shape
    (low, up), (left, right) = np.divmod(np.minimum(ring, rings - 1.001), 1), np.divmod(spoke, 1)
    corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    cells = [(low + i) * spokes + (left + j) % spokes for i, j in corners]
    shares = [weight * abs(1 - i - up) * abs(1 - j - right) for i, j in corners]
    places = np.tile(pixel, 4).astype(np.int32), np.concatenate(cells).astype(np.int32)
    return sparse.csr_array((np.concatenate(shares).astype(np.float32), places), shape=(pixels**2, rings * spokes))
