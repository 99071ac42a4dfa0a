"""The five parameters of the library, their ranges, and the grid of its images.

A point is the five parameters in the order of `RANGES`, which are those of Section 2.1 of the RIAF paper.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipelines.numerics.arrays import Floats
from pipelines.units import SGRA

Depth = Literal["thick", "thin"]

RANGES = {
    "spin": (-0.99, 0.99),
    "cos_inclination": (-0.99, 0.99),
    "height": (0.05, 2.0),
    "nonthermal": (0.0, 0.05),
    "keplerian": (0.01, 1.0),
}
LOW, HIGH = np.array(list(RANGES.values())).T
MU = list(RANGES).index("cos_inclination")  # the place of μ in a point
FLUXES: dict[Depth, float] = {"thick": 2.4, "thin": 0.1}  # Jy

PIXELS = 128  # along a side
FIELD = 60.0  # M
THETA_G = SGRA.theta_g  # μas; this is a mass ratio of 1
PIXEL = FIELD * THETA_G / PIXELS  # μas

# Training points crowd toward the low end of a range by this power.
CROWDING = {"spin": 1, "cos_inclination": 1, "height": 1.8, "nonthermal": 2, "keplerian": 1}
TAIL_KNEE = 2e-4  # The non-thermal share at which it starts to matter.
FEATURES = 9


def training_points(count: int, seed: int = 0) -> Floats:
    """Return [count, 5] points that crowd at the edges and where images change fastest.

    They all have μ >= 0, since the image at -μ is a mirror image.
    """
    from scipy.stats import qmc

    exponent = int(np.ceil(np.log2(max(count, 2))))
    even = qmc.Sobol(len(RANGES), seed=seed).random_base2(exponent)[:count]
    toward_edges = 0.6 * even + 0.4 * np.sin(np.pi / 2 * even) ** 2
    share = toward_edges ** [CROWDING[name] for name in RANGES]
    low = LOW.copy()
    low[MU] = 0
    return low + share * (HIGH - low)


def prior_points(count: int, seed: int) -> Floats:
    """Return [count, 5] points that are uniform over the ranges."""
    return np.random.default_rng(seed).uniform(LOW, HIGH, (count, len(RANGES)))


def mirrored_below(points: Floats, images: Floats) -> Floats:
    """Return images [n, row, column] with those at μ < 0 mirrored top to bottom. This turns μ into |μ|, or back."""
    below = points[:, MU, None, None] < 0
    return np.where(below, images[:, ::-1], images)


def features(points: Floats) -> NDArray[np.float32]:
    """Return the network's inputs [n, 9]: functions of order one in which the image at |μ| is smooth.

    The offsets and factors only centre and scale each input. Trained weights depend on them.
    """
    spin, mu, height, nonthermal, keplerian = points.T
    columns = (
        np.arcsin(spin),
        2 * np.abs(np.arcsin(spin)) - 1,  # The temperature has a kink at a = 0.
        2 * np.abs(np.arcsin(mu)) - 1,
        np.log(height / 0.4),
        np.log1p(nonthermal / TAIL_KNEE) / 2 - 1.5,
        3 * keplerian - 1.5,
        2 * np.exp(-np.abs(mu) / 0.15) - 0.5,  # Images change fastest near edge-on.
        1.5 * height - 1.5,
        60 * nonthermal - 1.5,
    )
    return np.array(columns, dtype=np.float32).T
