"""The parameters of a radiatively inefficient accretion flow and of the camera that sees it."""

import math
from dataclasses import dataclass

from pipelines.errors import UserError
from pipelines.kerr.metric import isco
from pipelines.units import angular_scale


def within(name: str, value: float | None, low: float, high: float, unit: str = "") -> None:
    if value is not None and not low <= value <= high:
        raise UserError(f"The {name} {value:g} is out of range. Give a value from {low:g} to {high:g}{unit}.")


@dataclass(frozen=True, kw_only=True)
class Riaf:
    """A stationary flow. Gas orbits toward +φ, whose axis projects north, so a negative spin is retrograde."""

    spin: float
    inclination: float  # degrees from the gas's angular momentum
    height: float  # H / R
    keplerian: float  # the Keplerian share of the angular velocity; the rest is free fall's
    nonthermal: float = 0.0  # power-law electrons per thermal one, at r = 1
    infall: float = 0.05  # the free-fall share of the radial velocity
    temperature: float | None = None  # T0 in K; by default, what fits the spectrum of Sgr A*

    def __post_init__(self) -> None:
        within("spin", self.spin, -0.99, 0.99)
        within("inclination", self.inclination, 0, 180, " degrees")
        within("height", self.height, 0.05, 2)
        within("keplerian share", self.keplerian, 0.01, 1)
        within("nonthermal share", self.nonthermal, 0, 0.05)
        within("infall share", self.infall, 0, 1)
        within("temperature", self.temperature, 1e9, 1e13, " K")

    def scales(self) -> tuple[float, float]:
        """T0 in K, and a first guess at the n0 in 1/cm³ that gives 2.4 Jy, from smooth fits to Themis's SED table."""
        x, q = math.log(isco(abs(self.spin)) / 6), math.sin(math.radians(self.inclination)) ** 2
        fitted = 10 ** (10.6794 - 0.2526 * x - 0.0303 * x * x + 0.3217 * q + 0.0787 * q * q - 0.1561 * x * q)
        return self.temperature or fitted, 10 ** (8.5544 + 1.0860 * x + 0.2091 * x * x - 1.2700 * q + 0.0898 * x * q)


@dataclass(frozen=True, kw_only=True)
class Camera:
    """The source's scale and the image's grid. The defaults are Sgr A* at 230 GHz, in a field of 60 M."""

    mass: float = 4.3e6  # solar masses
    distance: float = 8122.0  # pc
    frequency: float = 230.0  # GHz
    fov: float | None = None  # width, μas
    pixels: int = 128  # columns
    rows: int | None = None  # by default as many as columns; pixels are square
    supersample: int | None = None  # rays along the side of a pixel near the photon ring; by default 0.15 M apart
    smooth: bool = False  # for Fourier transforms: see smooth.py
    step: float = 1.0  # scales the spacing of points along rays

    def __post_init__(self) -> None:
        within("mass", self.mass, 1, 1e12, " solar masses")
        within("distance", self.distance, 1, 1e11, " pc")
        within("frequency", self.frequency, 1, 1e6, " GHz")
        within("field of view", self.fov, self.theta_g, 400 * self.theta_g, " μas (1 to 400 M)")
        within("pixel count", self.pixels, 2, 4096)
        within("row count", self.rows, 2, 4096)
        within("supersampling", self.supersample, 1, 32)
        within("step", self.step, 0.02, 2)

    @property
    def theta_g(self) -> float:
        """GM / c²D in μas."""
        return angular_scale(self.mass, self.distance)

    @property
    def pitch(self) -> float:
        """The side of a pixel in M."""
        return (self.fov / self.theta_g if self.fov else 60) / self.pixels
