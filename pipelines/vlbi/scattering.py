"""Interstellar scattering toward Sgr A*: the dipole model of Johnson et al. (2018).

The coefficients of the axes and of the spectrum follow from that paper's parameters as in ehtim's `ScatteringModel`.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from pipelines.errors import UserError
from pipelines.images.image import offsets
from pipelines.numerics.arrays import Floats
from pipelines.units import LIGHT, MICROARCSECOND
from pipelines.vlbi.fourier import CYCLES, fringes, turned


class Axis(NamedTuple):
    """The coefficients of the phase structure function along one axis of the blur."""

    a: float
    b: float


ALPHA = 1.38  # the slope of the turbulence
INNER_SCALE = 8e7  # cm
KILOPARSEC = 3.0857e21  # cm
TO_SCREEN = 2.82 * KILOPARSEC  # from us
TO_SOURCE = 5.53 * KILOPARSEC  # from the screen
MAJOR_DIRECTION = np.radians(8.1)  # north of east
MAJOR = Axis(4.650020, 10.476371)
MINOR = Axis(1.206722, 3.502525)
MAJOR_FWHM = 1380  # μas at a wavelength of 1 cm; it grows as the wavelength squared
SPECTRUM_SCALE = 4.042381e19  # cm²
DIPOLE_SCALE = 0.512769
DIPOLE_ANISOTROPY = 3.893370

PIXEL = 2.0  # μas at 230 GHz, where the screen has no structure below 12 μas
MOST_PIXELS = 2048  # across a screen


def scattering_kernel(u: Floats, v: Floats, frequency: float) -> Floats:
    """Return the factor by which diffraction lowers the visibility at (u, v) in Gλ and a frequency in GHz."""
    wavelength = _wavelength(frequency)
    separation = np.hypot(u, v) * 1e9 * wavelength / (1 + TO_SCREEN / TO_SOURCE) / INNER_SCALE

    def structure_function(axis: Axis) -> Floats:
        p = (2 * axis.a / (ALPHA * axis.b)) ** (1 / (2 - ALPHA))
        return wavelength**2 * axis.b * p**-ALPHA * ((1 + (p * separation) ** 2) ** (ALPHA / 2) - 1)

    major = structure_function(MAJOR)
    minor = structure_function(MINOR)
    angle = np.arctan2(v, u) - MAJOR_DIRECTION
    return np.exp(-((major + minor) + (major - minor) * np.cos(2 * angle)) / 4)


def phase_spectrum(wavenumber: Floats, direction: Floats) -> Floats:
    """Return the power of the screen's phase at a wavenumber in 1/cm and a direction in radians north of east."""
    scaled = np.where(wavenumber > 0, wavenumber * INNER_SCALE, np.inf)
    dipole = DIPOLE_SCALE * (1 + DIPOLE_ANISOTROPY * np.sin(direction - MAJOR_DIRECTION) ** 2) ** (-(ALPHA + 2) / 2)
    return SPECTRUM_SCALE * scaled ** -(ALPHA + 2) * np.exp(-(scaled**2)) * dipole


class Screen:
    """One random refractive screen, laid out in the frame of images `field` μas wide that stand at `position_angle`."""

    def __init__(self, field: float, *, frequency: float, position_angle: float, rng: np.random.Generator) -> None:
        wavelength = _wavelength(frequency)
        self.pixel = PIXEL * min(1, 230 / frequency)  # μas
        padded_field = field + 4 * MAJOR_FWHM * wavelength**2
        if padded_field >= MOST_PIXELS * self.pixel:
            raise UserError(
                f"A field of {field:.0f} μas at {frequency:.0f} GHz is too wide to scatter. Crop the image."
            )
        count = fft.next_fast_len(int(padded_field / self.pixel) + 1)
        self.baselines = fft.fftfreq(count, self.pixel * CYCLES)  # Gλ, along either side of the screen's transform
        u, v = turned(self.baselines[None, :], self.baselines[:, None], -position_angle)
        self.kernel = scattering_kernel(u, v, frequency)
        self.looks_at = np.indices((count, count)) + self._displacements(u, v, wavelength, rng)

    def scatter(self, pixels: Floats, pixel_size: tuple[float, float]) -> Floats:
        """Return the blurred image, displaced by the screen, in square pixels of `self.pixel` μas."""
        rows, columns = pixels.shape
        width, height = pixel_size
        corner = offsets(len(self.baselines), self.pixel)[0]
        down = fringes(self.baselines, offsets(rows, height) - corner)
        across = fringes(self.baselines, offsets(columns, width) - corner)
        blurred = fft.ifft2(down @ pixels.astype(np.complex64) @ across.T * self.kernel).real
        return ndimage.map_coordinates(blurred, self.looks_at, order=3, mode="grid-wrap")

    def _displacements(self, u: Floats, v: Floats, wavelength: float, rng: np.random.Generator) -> Floats:
        """Return r_F² ∇phase of a random screen in pixels, as [down or across, row, column]."""
        count = len(self.baselines)
        side = count * self.pixel * MICROARCSECOND * TO_SCREEN  # cm
        to_wavenumber = 2 * np.pi * 1e9 / TO_SCREEN  # from Gλ to 1/cm
        noise = fft.fft2(rng.standard_normal((count, count)), norm="ortho")
        spectrum = phase_spectrum(np.hypot(u, v) * to_wavenumber, np.arctan2(v, u))
        phase = wavelength / (2 * np.pi * side) * np.sqrt(spectrum) * noise
        wavenumbers = self.baselines * to_wavenumber
        wavevectors = np.array(np.meshgrid(wavenumbers, wavenumbers, indexing="ij"))
        gradient = fft.ifft2(1j * wavevectors * phase, norm="forward").real
        fresnel_squared = wavelength * TO_SCREEN * TO_SOURCE / (2 * np.pi * (TO_SCREEN + TO_SOURCE))  # cm²
        return fresnel_squared * gradient * count / side


def _wavelength(frequency: float) -> float:
    """Return the wavelength in cm of a frequency in GHz."""
    return LIGHT / 1e9 / frequency
