"""Where the rays of a distant camera first meet the equator. It needs no Numba, so that pages need not wait for it.

The equations are those of `geodesics`. With μ = μ₊ sin ψ, where μ₊ is a ray's highest point, the phase ψ only grows,
and the equator is at ψ = π. So every ray gets there in the same few steps of ψ.
"""

from dataclasses import dataclass

import numpy as np

from pipelines.numerics.arrays import Floats

STEPS = 4
GAP = 0.3  # M; a ray that comes this near to the horizon stops there
LEAST_CARTER = 0.01  # Rays with less, at the very centre of the shadow, may never reach the equator.


@dataclass(frozen=True, eq=False)
class Landings:
    """Places in the equator. Their azimuths are in radians from the camera's, and grow as the flow turns."""

    radius: Floats  # M
    azimuth: Floats  # Boyer-Lindquist
    kerr_schild: Floats  # the azimuth in the ingoing Kerr-Schild coordinates of fluid codes


def landings(a: Floats, inclination: Floats, east: Floats, north: Floats) -> Landings:
    """Return where the rays land that reach the screen so far east and north of the hole, in M.

    Each ray has its own spin, of a size below 1, and its own inclination in degrees, which is not 90. The flow's
    axis points north on the screen.
    """
    sine = np.sin(np.radians(inclination))
    cosine = np.cos(np.radians(inclination))
    mu_camera = np.abs(cosine)
    upward = north * np.sign(cosine)  # A camera below the equator sees the mirror image.
    momentum = east * sine
    carter = np.maximum(north**2 + (east**2 - a**2) * cosine**2, LEAST_CARTER)

    # The polar potential is (dμ/dσ)² = (μ₊² - μ²) (ω² + a² μ²), and u'' = k1 u + k2 u² + k3 u³.
    k1 = a**2 - momentum**2 - carter
    k2 = 3 * (carter + (momentum - a) ** 2)
    k3 = -2 * a**2 * carter
    omega_squared = (np.sqrt(k1**2 - 2 * k3) - k1) / 2
    most_squash = a**2 * carter / omega_squared  # a² μ₊²
    half_gap = np.sqrt(1 - a**2)  # The horizons are at 1 ± this.
    u_inner = 1 / (1 + half_gap + GAP)

    def rates(phase: Floats, state: Floats) -> Floats:
        """Return how u, du/dσ and the part of φ that is due to the spin change with the phase."""
        u = np.minimum(state[0], u_inner)
        squash = most_squash * np.sin(phase) ** 2
        pull = u * (k1 + u * (k2 + u * k3))
        drag = a * u * (2 - a * momentum * u) / (1 - 2 * u + (a * u) ** 2) + momentum * squash / (carter + squash)
        return np.where(u < u_inner, [state[1], pull, drag], 0) / np.sqrt(omega_squared + squash)

    phase = np.arctan2(mu_camera * np.sqrt(omega_squared + (a * mu_camera) ** 2), upward * sine)
    step = (np.pi - phase) / STEPS
    state = np.array([np.zeros_like(step), np.ones_like(step), np.zeros_like(step)])
    for _ in range(STEPS):  # by the classical rule of Runge and Kutta
        first = rates(phase, state)
        second = rates(phase + step / 2, state + step / 2 * first)
        third = rates(phase + step / 2, state + step / 2 * second)
        fourth = rates(phase + step, state + step * third)
        state = state + step / 6 * (first + 2 * second + 2 * third + fourth)
        phase = phase + step

    u, _, dragged = state
    radius = 1 / np.minimum(u, u_inner)
    azimuth = np.arctan2(-east * mu_camera, -upward) - dragged
    # dφ_KS = dφ + a dr / Δ, and the two agree far away.
    twist = a / (2 * half_gap) * np.log((radius - 1 - half_gap) / (radius - 1 + half_gap))
    return Landings(radius, azimuth, azimuth + twist)
