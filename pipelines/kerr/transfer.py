"""Radiative transfer of Stokes I along rays."""

from typing import NamedTuple

import numpy as np

from pipelines.numerics.arrays import Floats
from pipelines.numerics.compiling import compiled, exp

THIN = 1e-4  # Below this optical depth, (1 - exp(-τ)) / τ is taken from its series.


class Light(NamedTuple):
    """What reaches the camera along each ray, as [ray]."""

    intensity: Floats  # I_ν in cgs
    tau: Floats  # the optical depth of the whole ray


@compiled
def transfer(emission: Floats, depth: Floats) -> Light:
    """Return each ray's intensity and optical depth, from dI = exp(-τ) j W⁻³ dl with each point as a uniform slab.

    `emission` is each point's j W⁻³ dl and `depth` its optical depth, both as [point, ray].
    """
    points, rays = emission.shape
    intensity = np.zeros(rays)
    total_depth = np.zeros(rays)
    transmitted = np.ones(rays)
    for point in range(points):
        for ray in range(rays):
            tau = depth[point, ray]
            through = exp(-tau)
            escaping = (1 - through) / max(tau, THIN) if tau > THIN else 1 - tau / 2
            intensity[ray] += transmitted[ray] * emission[point, ray] * escaping
            total_depth[ray] += tau
            transmitted[ray] = max(transmitted[ray] * through, 1e-100)  # Subnormal numbers are slow.
    return Light(intensity, total_depth)
