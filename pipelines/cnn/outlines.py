"""The outline of the cavity in one image, and its area, radius and position angle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from contourpy import contour_generator

from pipelines.cnn.outliner import EAST, NORTH, RINGS, SPOKES, Weights, cavity_logits, on_sky, polar, shipped_weights
from pipelines.images.image import Image
from pipelines.numerics.arrays import Floats
from pipelines.quantities import Quantity

SMALLEST = 1.0  # (GM/c²)²; a smaller patch is no cavity
OUTSIDE = -10.0  # the log odds of a cavity beyond the grid and beyond the image
FRAME_RINGS, FRAME_SPOKES = np.indices((RINGS + 2, SPOKES + 2)) - 1.0  # of the grid with a frame round it

CAVITY_QUANTITIES = {
    "cavity_area": Quantity("Cavity area", "μas²", "Area of the cavity on the sky"),
    "cavity_area_rg": Quantity("Cavity area", "G²M²/c⁴", "Area of the cavity on the sky in gravitational radii"),
    "cavity_radius": Quantity("Cavity radius", "μas", "Distance of the cavity's centroid from the centre"),
    "cavity_radius_rg": Quantity("Cavity radius", "GM/c²", "Distance of the cavity's centroid in gravitational radii"),
    "cavity_angle": Quantity("Cavity angle", "deg", "Position angle of the cavity's centroid, east of north"),
}


@dataclass(frozen=True, eq=False)
class Outline:
    """A closed line on the sky. Its points are offsets from the field's centre in GM/c²; the last is the first."""

    east: Floats
    north: Floats
    theta_g: float  # μas in GM/c²; NaN where the image has no pixel size
    field: tuple[float, float]  # the image's width and height in GM/c²

    @property
    def area(self) -> float:
        """The area that it encloses, in (GM/c²)²."""
        return abs(float(self._wedges.sum()))

    @property
    def centroid(self) -> complex:
        """North + i east of the centre of that area, so that its argument is a position angle."""
        points = self.north + 1j * self.east
        wedges = self._wedges
        return complex((wedges * (points[:-1] + points[1:])).sum() / (3 * wedges.sum()))

    def measures(self) -> dict[str, float]:
        """Return the values of `CAVITY_QUANTITIES`."""
        area = self.area
        centroid = self.centroid
        return {
            "cavity_area": area * self.theta_g**2,
            "cavity_area_rg": area,
            "cavity_radius": abs(centroid) * self.theta_g,
            "cavity_radius_rg": abs(centroid),
            "cavity_angle": math.degrees(np.angle(centroid)) % 360,
        }

    def on_image(self) -> Floats:
        """Return [point, x or y]: how far right of and below the centre each point is, in the image's own sides."""
        return -np.column_stack([self.east, self.north]) / self.field

    @cached_property
    def _wedges(self) -> Floats:
        """The signed area of the triangle between the centre of the field and each side."""
        return (self.north[:-1] * self.east[1:] - self.north[1:] * self.east[:-1]) / 2


def outline_of(image: Image, theta_g: float, weights: Weights | None = None) -> Outline | None:
    """Return the outline of an image's largest cavity, or None if it shows none or its scale cannot be found.

    `theta_g` is in μas. Where it is NaN, or the image has no pixel size, the scale is found from the ring.
    """
    from pipelines.cnn.scale import pixel_pitch  # Pages that only read outlines need not wait for SciPy.

    pitch = pixel_pitch(image, theta_g)
    if pitch is None:
        return None
    rows, columns = image.i.shape
    field = (columns * pitch.width, rows * pitch.height)
    logits = cavity_logits(polar(image.i, pitch), weights or shipped_weights())
    in_field = (np.abs(EAST) <= field[0] / 2) & (np.abs(NORTH) <= field[1] / 2)
    angular = image.pixel_size[0] / pitch.width if image.pixel_size else math.nan
    found = [Outline(east, north, angular, field) for east, north in _zero_lines(np.where(in_field, logits, OUTSIDE))]
    largest = max(found, key=lambda outline: outline.area, default=None)
    return largest if largest and largest.area >= SMALLEST else None


def cavity_columns(outlines: Sequence[Outline | None]) -> pd.DataFrame:
    """Return `CAVITY_QUANTITIES`, with a row for each outline. The row of None is missing throughout."""
    rows = [outline.measures() if outline else {} for outline in outlines]
    return pd.DataFrame(rows, index=range(len(rows)), columns=list(CAVITY_QUANTITIES), dtype=float)


def _zero_lines(logits: Floats) -> list[tuple[Floats, Floats]]:
    """Return the closed lines, as east and north, round the parts of [ring, spoke] that are above zero."""
    highest = logits.max(axis=0)
    if highest.max() <= 0:
        return []
    seam = int(highest.argmin())  # The grid is cut open where a cavity is least likely.
    framed = np.full(FRAME_RINGS.shape, OUTSIDE)
    framed[1:-1, 1:-1] = logits[:, np.arange(seam - SPOKES, seam)]
    places = [np.asarray(line).T for line in contour_generator(FRAME_SPOKES, FRAME_RINGS, framed).lines(0)]
    return [on_sky(ring, spoke + seam) for spoke, ring in places]
