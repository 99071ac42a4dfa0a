"""The polar grid on which the flow lives. Fields are [radius, azimuth], in single precision."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.floating]

INNER, OUTER = 1.1, 36.0  # M


class Plane:
    def __init__(self, rings: int) -> None:
        self.shape = rings, 2 * rings
        self.ln_r = np.linspace(np.log(INNER), np.log(OUTER), rings, dtype=np.float32)[:, None]
        self.r = np.exp(self.ln_r)
        self.phi = np.linspace(0, 2 * np.pi, 2 * rings, endpoint=False, dtype=np.float32)

    @cached_property
    def area(self) -> Field:
        """Of a cell in each ring, M²."""
        return self.r**2 * (self.ln_r[1] - self.ln_r[0]) * self.phi[1]

    @cached_property
    def pattern_speed(self) -> Field:
        """Radians per t_g. Patterns in simulated images turn much more slowly than the gas."""
        return 0.3 / (self.r**1.5 + 2.5)

    def offset(self, centre: Field | float) -> Field:
        """The angle from a line φ(r), between -π and π."""
        turns = (self.phi - np.float32(centre)) / np.float32(2 * np.pi)
        return (turns - np.rint(turns)) * np.float32(2 * np.pi)


def smoothstep(x: Field | float) -> Field:
    """0 below 0, and 1 above 1."""
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)
