"""A few numbers that say what an image looks like, by which a detector tells whether it has seen the like.

They are the same for every detector. A network's own features would not do, since training teaches it to ignore all
that does not tell its classes apart.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from pipelines.cnn.windows import Pitch, central_window
from pipelines.images.image import Pixels
from pipelines.images.stretch import DECADES, stretch
from pipelines.numerics.arrays import Booleans

SPAN = 24.0  # GM/c²; the part of an image that is described
PIXELS = 64
RADII = 1.5, 3.0, 4.25, 5.25, 6.25, 7.5, 9.0, 11.0  # GM/c²
SPOKES = 64
BAND_STARTS = 1, 2, 4, 9  # the first azimuthal mode of each band
FAINTEST = 0.005  # in units of the stretch; much weaker structure than this counts as none
STRUCTURE_UNIT = 0.1  # A band that is e times as strong differs as much as a ring that is so much brighter.

APPEARANCES = len(RADII) * (1 + len(BAND_STARTS))
TRAITS = np.dtype(
    [
        ("pitch", np.float32),  # the longer side of a pixel in GM/c²
        ("side", np.float32),  # the shorter side of the image in GM/c²
        ("sharpness", np.float32),  # the size of the intensity's Laplacian, over that of the intensity
        ("appearance", np.float32, APPEARANCES),
    ]
)
Traits = NDArray[np.void]  # Of that type, with one entry for each image. All is NaN for an image of unknown scale.


def unknown_traits(count: int) -> Traits:
    return np.full(count, np.nan, TRAITS)


def has_scale(traits: Traits) -> Booleans:
    return np.isfinite(traits["pitch"])


def described_window(intensity: Pixels, pitch: Pitch) -> Pixels:
    """Return the stretched centre [PIXELS, PIXELS] of an image, which its traits describe."""
    return stretch(central_window(intensity, pitch, SPAN, PIXELS))


def window_traits(window: Pixels, pitch: float, side: float) -> Traits:
    """Return the traits of an image whose centre, stretched, is `window`. Its pixel and its side are in GM/c²."""
    from scipy import ndimage  # Every command loads this module, and SciPy takes a tenth of a second.

    intensity = 10 ** (DECADES * window)
    sharpness = np.linalg.norm(ndimage.laplace(intensity)) / np.linalg.norm(intensity)
    rings = ndimage.map_coordinates(window, _ring_places(), order=1)
    return np.array((pitch, side, sharpness, _appearance(rings)), TRAITS)


def _appearance(rings: Pixels) -> NDArray[np.float32]:
    """Return the mean of each ring [radius, spoke] of a stretched window, and the strength of its bands of modes.

    Turning or mirroring the image changes none of them.
    """
    power = 2 * abs(np.fft.rfft(rings, norm="forward")) ** 2
    bands = np.sqrt(np.add.reduceat(power, BAND_STARTS, axis=1))
    return np.append(rings.mean(axis=1), STRUCTURE_UNIT * np.log1p(bands / FAINTEST))


@cache
def _ring_places() -> NDArray[np.float64]:
    """Return the row and the column of each point of the rings, as [2, radius, spoke]."""
    angles = np.linspace(0, 2 * np.pi, SPOKES, endpoint=False)
    radii = np.array(RADII) * PIXELS / SPAN
    return (PIXELS - 1) / 2 + np.array([np.outer(radii, np.sin(angles)), np.outer(radii, np.cos(angles))])
