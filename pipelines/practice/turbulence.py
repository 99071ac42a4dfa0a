"""Random fields and random functions that can be evaluated at any time, in any order."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from pipelines.practice.plane import Field, Plane

LIFETIME = 70.0  # t_g of an eddy
WAVES = 24


def wander(seed: tuple[int, ...], time: ArrayLike, period: float) -> NDArray[np.float64]:
    """A smooth function of time with mean 0 and variance 1, of waves around `period` t_g."""
    rates, phases = _waves(seed, period)
    return np.cos(np.multiply.outer(time, rates) + phases).sum(axis=-1) * np.sqrt(2 / WAVES)


def eddies(plane: Plane, seed: tuple[int, ...], time: float, *, winding: float, fineness: float) -> Field:
    """A Gaussian field of variance 1, in trailing spirals of `winding` radians per e-fold of radius, that shear.

    Two generations of eddies overlap, one fading as the next grows. `fineness`, 0 to 1, adds thin filaments.
    """
    generation, phase = divmod(2 * time / LIFETIME, 1)
    spectrum = np.zeros((plane.shape[0], plane.shape[0] + 1), np.complex64)
    modes = np.arange(spectrum.shape[1], dtype=np.float32)
    for born, age in ((generation, phase / 2), (generation - 1, phase / 2 + 0.5)):
        turn = modes * (winding * plane.ln_r - plane.pattern_speed * np.float32((age - 0.3) * LIFETIME))
        coarse, fine = _generation((*seed, int(born) + 2), plane.shape[0])
        mixed = np.float32(np.sqrt(1 - fineness)) * coarse + np.float32(np.sqrt(fineness)) * fine
        spectrum += np.float32(np.sin(np.pi * age)) * mixed * (np.cos(turn) + np.complex64(1j) * np.sin(turn))
    return fft.irfft(spectrum, norm="forward")


@lru_cache(maxsize=64)
def _waves(seed: tuple[int, ...], period: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    rng = np.random.default_rng(seed)
    return 2 * np.pi / period * rng.lognormal(0, 0.8, WAVES), rng.uniform(0, 2 * np.pi, WAVES)


@lru_cache(maxsize=8)
def _generation(seed: tuple[int, ...], rings: int) -> NDArray[np.complex64]:
    """[coarse or fine, radius, azimuthal mode]. The modes do not depend on the grid, so neither does the flow."""
    across, around = np.arange(-12, 13)[:, None], np.arange(1, 33)
    noise = np.random.default_rng(seed).standard_normal((2, 25, 32, 2)) @ [1, 1j]
    coarse = np.exp(-((across / 2.5) ** 2) - (around / 4) ** 2) / np.sqrt(around)
    fine = np.exp(-((across / 5) ** 2) - (around / 20) ** 2) * around / (4 + around) ** 1.6
    amplitudes = np.array([shape / np.sqrt(4 * (shape**2).sum()) for shape in (coarse, fine)]) * noise
    spectrum = np.zeros((2, rings, rings + 1), np.complex64)
    spectrum[..., 1:33] = np.exp(2j * np.pi * np.linspace(0, 1, rings)[:, None] * across.T) @ amplitudes
    return spectrum
