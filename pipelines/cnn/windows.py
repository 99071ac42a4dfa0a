"""The centre of an image on a fixed grid in GM/c², whatever its own pixels and field are."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.images.blur import Band
from pipelines.images.image import Pixels
from pipelines.images.stretch import emission


class Pitch(NamedTuple):
    """The size of a pixel in GM/c²."""

    width: float
    height: float


def central_window(intensity: Pixels, pitch: Pitch, span: float, pixels: int) -> NDArray[np.float32]:
    """Return the mean intensity [pixels, pixels] over the central `span` GM/c², which is zero outside the image.

    Intensities are averaged before any stretch, so a photon ring is no brighter on a fine grid than on a coarse one.
    """
    rows, columns = intensity.shape
    width, height = pitch
    down = _averaging(rows, height, span, pixels)
    across = _averaging(columns, width, span, pixels)
    return down.weights @ emission(intensity[down.near, across.near]) @ across.weights.T


@lru_cache(maxsize=16)
def _averaging(count: int, pitch: float, span: float, pixels: int) -> Band:
    """Return the old pixels that count along one axis, and their weights: a triangle as wide as the larger pixel."""
    new_pitch = span / pixels
    old = (np.arange(count) - (count - 1) / 2) * pitch
    new = (np.arange(pixels) - (pixels - 1) / 2) * new_pitch
    weights = np.maximum(1 - abs(new[:, None] - old) / max(pitch, new_pitch), 0)
    is_inside = abs(new) <= count * pitch / 2
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    margin = int(shares.any(axis=0).argmax())
    near = slice(margin, count - margin)
    return Band(near, (shares[:, near] * is_inside[:, None]).astype(np.float32))
