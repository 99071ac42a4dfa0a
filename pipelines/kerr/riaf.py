"""The parameters of a radiatively inefficient accretion flow and of the camera that sees it."""

import math
from dataclasses import dataclass

from pipelines.errors import UserError
from pipelines.kerr.metric import isco
from pipelines.units import EHT_FREQUENCY, SGRA, angular_scale

DEFAULT_FIELD = 60.0  # M
FLUX_RANGE = 1e-9, 1e6  # Jy

# log10 of T0 in K and of n0 in 1/cm³ that fit the spectrum of Sgr A*, as coefficients of `spectrum_terms`.
# scripts/fit_riaf_constants.py makes them from Themis's table of spectral fits. The density, which is only a first
# guess, leaves out its term of -0.002 q².
LOG_TEMPERATURE = {"1": 10.6794, "x": -0.2526, "x²": -0.0303, "q": 0.3217, "q²": 0.0787, "xq": -0.1561}
LOG_DENSITY = {"1": 8.5544, "x": 1.0860, "x²": 0.2091, "q": -1.2700, "xq": 0.0898}


def spectrum_terms(spin: float, inclination: float) -> dict[str, float]:
    """Return the terms of a quadratic in x = ln(r_isco(|a|) / 6) and q = sin² i, for an inclination in degrees."""
    x = math.log(isco(abs(spin)) / 6)
    q = math.sin(math.radians(inclination)) ** 2
    return {"1": 1.0, "x": x, "x²": x * x, "q": q, "q²": q * q, "xq": x * q}


def require_within(name: str, value: float | None, low: float, high: float, unit: str = "") -> None:
    """Refuse a value that is given and lies outside its range."""
    if value is not None and not low <= value <= high:
        raise UserError(f"The {name} {value:g} is out of range. Give a value from {low:g} to {high:g}{unit}.")


@dataclass(frozen=True, kw_only=True)
class Riaf:
    """A stationary flow, as in Section 2.1 of the RIAF paper.

    Gas orbits toward +φ, whose axis projects north, so a negative spin is retrograde.
    """

    spin: float
    inclination: float  # degrees from the gas's angular momentum
    height: float  # H / R
    keplerian: float  # the Keplerian share of the angular velocity; the rest is free fall's
    nonthermal: float = 0.0  # power-law electrons per thermal one, at r = 1
    infall: float = 0.05  # the free-fall share of the radial velocity
    temperature: float | None = None  # T0 in K; by default, what fits the spectrum of Sgr A*

    def __post_init__(self) -> None:
        require_within("spin", self.spin, -0.99, 0.99)
        require_within("inclination", self.inclination, 0, 180, " degrees")
        require_within("height", self.height, 0.05, 2)
        require_within("keplerian share", self.keplerian, 0.01, 1)
        require_within("nonthermal share", self.nonthermal, 0, 0.05)
        require_within("infall share", self.infall, 0, 1)
        require_within("temperature", self.temperature, 1e9, 1e13, " K")

    @property
    def t0(self) -> float:
        """The electron temperature at r = 1, in K."""
        return self.temperature or self._from_spectrum(LOG_TEMPERATURE)

    @property
    def density_guess(self) -> float:
        """A first guess at the n0 that gives 2.4 Jy, in 1/cm³."""
        return self._from_spectrum(LOG_DENSITY)

    def _from_spectrum(self, coefficients: dict[str, float]) -> float:
        terms = spectrum_terms(self.spin, self.inclination)
        return 10 ** sum(coefficient * terms[name] for name, coefficient in coefficients.items())


@dataclass(frozen=True, kw_only=True)
class Camera:
    """The source's scale and the image's grid. The defaults are Sgr A* at 230 GHz, in a field of 60 M."""

    mass: float = SGRA.mass  # solar masses
    distance: float = SGRA.distance  # pc
    frequency: float = EHT_FREQUENCY  # GHz
    fov: float | None = None  # width, μas
    pixels: int = 128  # columns
    rows: int | None = None  # by default as many as columns; pixels are square
    supersample: int | None = None  # rays along the side of a pixel near the photon ring; by default 0.15 M apart
    smooth: bool = False  # for Fourier transforms: see smooth.py
    step: float = 1.0  # scales the spacing of points along rays

    def __post_init__(self) -> None:
        require_within("mass", self.mass, 1, 1e12, " solar masses")
        require_within("distance", self.distance, 1, 1e11, " pc")
        require_within("frequency", self.frequency, 1, 1e6, " GHz")
        require_within("field of view", self.fov, self.theta_g, 400 * self.theta_g, " μas (1 to 400 M)")
        require_within("pixel count", self.pixels, 2, 4096)
        require_within("row count", self.rows, 2, 4096)
        require_within("supersampling", self.supersample, 1, 32)
        require_within("step", self.step, 0.02, 2)

    @property
    def theta_g(self) -> float:
        """GM / c²D in μas."""
        return angular_scale(self.mass, self.distance)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.rows or self.pixels, self.pixels

    @property
    def pitch(self) -> float:
        """The side of a pixel in M."""
        field = self.fov / self.theta_g if self.fov else DEFAULT_FIELD
        return field / self.pixels
