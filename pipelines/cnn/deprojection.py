"""Where an outlined cavity lies in the equatorial plane: its outline is followed back along the rays that drew it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pipelines.cnn.outlines import Outline
from pipelines.cnn.tilt import tilt_of
from pipelines.kerr.equator import landings
from pipelines.numerics.arrays import Floats
from pipelines.quantities import Quantity

MOST_TILT = 70.0  # degrees from the pole; nearer to edge-on, an image says too little about the plane
FASTEST_SPIN = 0.999
SMALLEST = 0.25  # (GM/c²)² in the plane; an outline that lies in the inner shadow has no place there

PLANE_QUANTITIES = {
    "cavity_plane_radius": Quantity("Radius in the plane", "GM/c²", "Radius of the cavity's centroid in the equator"),
    "cavity_plane_angle": Quantity("Angle in the plane", "deg", "Angle of that centroid as if face-on and unlensed"),
    "cavity_unlensed_angle": Quantity("Unlensed angle", "deg", "Position angle of that centroid by the fluid rule"),
}


def plane_columns(outlines: Sequence[Outline | None], spins: ArrayLike, inclinations: ArrayLike) -> pd.DataFrame:
    """Return `PLANE_QUANTITIES`, with a row for each outline, which has its own spin and inclination in degrees.

    An unknown spin counts as 0. A row is missing if the inclination is unknown, or over `MOST_TILT` from the pole.
    """
    spin = np.nan_to_num(np.asarray(spins, float)).clip(-FASTEST_SPIN, FASTEST_SPIN)
    inclination = np.asarray(inclinations, float)
    is_seen = tilt_of(inclination) <= MOST_TILT
    chosen = {row: outline for row, outline in enumerate(outlines) if outline and is_seen[row]}
    values = np.full((len(outlines), len(PLANE_QUANTITIES)), np.nan)
    if chosen:
        rows = list(chosen)
        values[rows] = _places(list(chosen.values()), spin[rows], inclination[rows])
    return pd.DataFrame(values, columns=list(PLANE_QUANTITIES))


def _places(outlines: list[Outline], spin: Floats, inclination: Floats) -> Floats:
    """Return [outline, quantity]. The rays of all outlines are followed together."""
    counts = [len(outline.east) for outline in outlines]
    east = np.concatenate([outline.east for outline in outlines])
    north = np.concatenate([outline.north for outline in outlines])
    landed = landings(*np.array([spin.repeat(counts), inclination.repeat(counts), east, north], np.float32))
    cosine = np.cos(np.radians(inclination))

    def centroids(azimuth: Floats) -> Floats:
        """Return north + i east of each centroid, where the plane is seen from the pole on the camera's side."""
        points = -landed.radius * (np.sign(cosine).repeat(counts) * np.cos(azimuth) + 1j * np.sin(azimuth))
        lines = zip(outlines, np.split(points, np.cumsum(counts)[:-1]), strict=True)
        flat = [replace(outline, east=line.imag, north=line.real) for outline, line in lines]
        return np.array([outline.centroid if outline.area >= SMALLEST else complex(np.nan) for outline in flat])

    in_plane = centroids(landed.azimuth)
    in_dump = centroids(landed.kerr_schild)
    unlensed = np.arctan2(in_dump.imag, in_dump.real * np.abs(cosine))
    return np.column_stack([np.abs(in_plane), np.angle(in_plane, deg=True) % 360, np.degrees(unlensed) % 360])
