"""How far a camera is from face-on. A flow looks much the same from above and from below."""

import numpy as np
from numpy.typing import ArrayLike

from pipelines.numerics.arrays import Floats


def tilt_of(inclination: ArrayLike) -> Floats:
    """Return the angle in degrees between a camera and the nearer pole."""
    return np.abs((np.asarray(inclination, float) + 90) % 180 - 90)
