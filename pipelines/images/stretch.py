"""The one log stretch, for the screen and for the network."""

import numpy as np
from numpy.typing import NDArray

from pipelines.images.image import Pixels

DECADES = 3.0


def emission(intensity: Pixels) -> NDArray[np.float32]:
    """Return the intensity with negative and non-finite pixels set to 0."""
    return np.where(np.isfinite(intensity) & (intensity > 0), intensity, 0).astype(np.float32, copy=False)


def stretch(intensity: Pixels, *, decades: float = DECADES) -> NDArray[np.float32]:
    """Return the top `decades` of an image as 0 to 1: clip(1 + log10(I / peak) / decades, 0, 1)."""
    clean = emission(intensity)
    peak = clean.max()
    if peak == 0:
        return clean
    with np.errstate(divide="ignore"):
        return np.clip(1 + np.log10(clean / peak) / np.float32(decades), 0, 1)
