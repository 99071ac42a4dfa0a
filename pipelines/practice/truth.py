"""Where a snapshot's cavity really is, in the flow and on the sky. Outlines are trained and judged on this."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path

from pipelines.images.image import offsets
from pipelines.kerr.geodesics import Spacing, azimuths, follow
from pipelines.numerics.arrays import Booleans, Floats
from pipelines.practice.flow import Snapshot
from pipelines.practice.imager import FIELD, THETA_G, Imager
from pipelines.practice.lens import HEIGHT
from pipelines.practice.plane import INNER, OUTER


class Crossings(NamedTuple):
    """Where the ray of each pixel [row, column] first meets the equator. Both are NaN where it never does."""

    radius: Floats  # M
    azimuth: Floats  # radians


def cavity_pixels(imager: Imager, snapshot: Snapshot) -> Booleans:
    """Return the direct image of a snapshot's empty cells: the pixels [row, column] whose rays first land in one."""
    plane = imager.plane
    radius, azimuth = crossings(imager.simulation.spin, imager.inclination, imager.pixels)
    on_plane = (radius >= INNER) & (radius <= OUTER)
    ring = np.rint(np.log(radius[on_plane] / INNER) / math.log(OUTER / INNER) * (plane.rings - 1)).astype(int)
    spoke = np.rint(azimuth[on_plane] / (2 * np.pi) * plane.spokes).astype(int) % plane.spokes
    inside = np.zeros(radius.shape, bool)
    inside[on_plane] = snapshot.empty[ring, spoke]
    return inside


def overlap(east: Floats, north: Floats, truth: Booleans) -> float:
    """Return the intersection over the union of a closed line's inside, in GM/c², and of `cavity_pixels`."""
    inside = Path(np.column_stack([east, north])).contains_points(np.column_stack(_pixel_places(len(truth))))
    return float((inside & truth.ravel()).sum() / (inside | truth.ravel()).sum())


def cavity_azimuth(imager: Imager, snapshot: Snapshot) -> float:
    """Return the azimuth in degrees of the centroid of a snapshot's empty cells. It grows as the flow turns."""
    plane = imager.plane
    centroid = (snapshot.empty * plane.area * plane.r * np.exp(1j * plane.phi)).sum()
    return float(np.angle(centroid, deg=True))


@lru_cache(maxsize=4)
def crossings(a: float, inclination: float, pixels: int) -> Crossings:
    """Return where the ray of each pixel of the practice library's field meets the equator."""
    east, north = _pixel_places(pixels)
    points = follow(a, inclination, -east, north, Spacing.for_disc(HEIGHT, step=1.0))
    crosses = (points.mu[:-1] > 0) != (points.mu[1:] > 0)
    before = crosses.argmax(axis=0), np.arange(north.size)
    after = before[0] + 1, before[1]
    share = points.mu[before] / (points.mu[before] - points.mu[after] + 1e-30)

    turned = np.exp(1j * azimuths(a, inclination, north, points))
    u = points.u[before] + share * (points.u[after] - points.u[before])
    azimuth = np.angle(turned[before] + share * (turned[after] - turned[before]))
    never = np.where(crosses.any(axis=0), 0, np.nan)
    return Crossings((1 / u + never).reshape(pixels, pixels), (azimuth + never).reshape(pixels, pixels))


def _pixel_places(pixels: int) -> tuple[Floats, Floats]:
    """Return how far east and how far north each pixel of the flattened image lies, in GM/c²."""
    along = offsets(pixels, FIELD / THETA_G / pixels)
    return np.tile(along, pixels), np.repeat(along, pixels)
