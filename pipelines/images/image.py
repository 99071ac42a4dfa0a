"""The one image type."""

from dataclasses import dataclass, field

import numpy as np
import xxhash
from numpy.typing import NDArray

Pixels = NDArray[np.floating]


@dataclass(frozen=True, kw_only=True)
class Header:
    """What a file says about an image. What it does not say is None, never zero."""

    state: str | None = None  # MAD or SANE
    spin: float | None = None
    time: float | None = None  # t_g
    hours: float | None = None  # clock time, for movies that are not timed in t_g
    frequency: float | None = None  # GHz
    inclination: float | None = None  # degrees
    azimuth: float | None = None  # of the camera, degrees
    r_low: float | None = None
    r_high: float | None = None
    electrons: str | None = None  # thermal, kappa, variable-kappa or power-law
    theta_g: float | None = None  # GM / c²D, μas
    t_g: float | None = None  # GM / c³, seconds
    mdot_cgs: float | None = None  # g/s
    synthetic: bool = False  # made by this product, not by a fluid simulation


@dataclass(frozen=True, kw_only=True, eq=False)
class Image:
    """One frame. Arrays are [row, column] with north up and east left, in Jy per pixel; EVPA is east of north."""

    i: Pixels
    q: Pixels | None = None
    u: Pixels | None = None
    v: Pixels | None = None
    tau: Pixels | None = None  # optical depth
    faraday: Pixels | None = None  # Faraday depth
    pixel_size: tuple[float, float] | None = None  # (width, height) of a pixel, μas
    header: Header = field(default_factory=Header)

    @property
    def field_of_view(self) -> tuple[float, float] | None:
        """(width, height) in μas."""
        if self.pixel_size is None:
            return None
        rows, columns = self.i.shape
        return columns * self.pixel_size[0], rows * self.pixel_size[1]

    @property
    def content_id(self) -> str:
        """A hash of the Stokes I pixels in single precision. Stored labels rest on it, so it must never change."""
        digest = xxhash.xxh3_64(np.array(self.i.shape, dtype="<i8").tobytes())
        digest.update(np.ascontiguousarray(self.i, dtype="<f4").data)
        return digest.hexdigest()
