"""What can be chosen about the images of a set of dumps. Importing this costs nothing."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pipelines import units
from pipelines.grmhd.camera import Camera, UnscaledExposure

MOST_PIXELS = 2048
SIGMA_CUTS = {"thermal": 1.0, "kappa": 20.0}  # those of Ricarte et al.


@dataclass(frozen=True, kw_only=True)
class Target:
    """A source, and how it is seen by default."""

    source: units.Source
    name: str  # in the names of files
    frequency: float  # GHz
    inclination: float  # degrees
    field_of_view: float  # μas

    @property
    def flux(self) -> float:
        """The mean flux in Jy."""
        return self.source.flux


TARGETS = {
    "m87": Target(source=units.M87, name="M87", frequency=228, inclination=163, field_of_view=160),
    "sgra": Target(source=units.SGRA, name="SgrA", frequency=230, inclination=150, field_of_view=200),
}


class TraceOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    source: units.SourceKey = "m87"
    """Whose mass, distance, flux, frequency, inclination and field of view are the defaults."""
    mass: Annotated[float, Field(ge=1, le=1e12)] | None = None
    """The black hole's mass in solar masses. M87* has 6.2e9, and Sgr A* 4.3e6."""
    distance: Annotated[float, Field(ge=1, le=1e11)] | None = None
    """The distance in parsecs. M87* is at 16.9e6, and Sgr A* at 8,122."""
    inclination: list[Annotated[float, Field(ge=0.1, le=179.9)]] = []
    """Degrees from the axis of the flow. Repeat it for more cameras. By default 163 for M87*, and 150 for Sgr A*."""
    azimuth: list[Annotated[float, Field(ge=-360, le=360)]] = []
    """The camera's azimuth in degrees, by default 0. Repeat it for more cameras."""
    r_high: list[Annotated[float, Field(ge=0.1, le=1e4)]] = []
    """The ratio of ion to electron temperature where the field is weak, by default 1. Repeat it for more."""
    frequency: list[Annotated[float, Field(ge=0.1, le=1e6)]] = []
    """In GHz. Repeat it for more. By default 228 for M87*, and 230 for Sgr A*."""
    electrons: Literal["thermal", "kappa"] = "thermal"
    """A thermal distribution, or one whose κ follows the plasma."""
    sigma_cut: Annotated[float, Field(gt=0)] | None = None
    """Plasma that is more magnetized than this is left out. By default 1 for thermal electrons, and 20 for κ."""
    flux: Annotated[float, Field(ge=1e-9, le=1e6)] | None = None
    """The mean flux in Jy, at the frequency nearest 230 GHz. By default 0.5 for M87*, and 2.4 for Sgr A*."""
    m_unit: Annotated[float, Field(ge=1, le=1e40)] | None = None
    """The grams in the simulation's unit of mass, in place of a fit to the flux."""
    fov: Annotated[float, Field(gt=0)] | None = None
    """The field of view in μas. By default it holds as many GM/c² as 160 μas do for M87*, or 200 for Sgr A*."""
    pixels: Annotated[int, Field(ge=8, le=MOST_PIXELS)] = 320
    """The pixels a side."""
    state: Literal["MAD", "SANE"] | None = None
    """The magnetic state. By default it is told from the magnetic flux on the horizon."""
    step: Annotated[float, Field(ge=0.1, le=2)] = 1.0
    """Scales the steps along rays. Halve it to see that a result has converged."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.flux is not None and self.m_unit is not None:
            raise ValueError("Give --flux or --m-unit, but not both.")
        field = self.cameras()[0].pitch * self.pixels
        if not 1 <= field <= 400:
            raise ValueError(f"The field of view is {field:.3g} GM/c² wide, and must be 1 to 400. Check --fov.")
        return self

    @property
    def target(self) -> Target:
        return TARGETS[self.source]

    @property
    def r_highs(self) -> list[float]:
        return _distinct(self.r_high, 1)

    @property
    def frequencies(self) -> list[float]:
        return _distinct(self.frequency, self.target.frequency)

    def cameras(self) -> list[Camera]:
        """Returns a camera for each inclination and azimuth."""
        target = self.target
        source = target.source
        mass = float(self.mass or source.mass)
        distance = float(self.distance or source.distance)
        enlargement = units.angular_scale(mass, distance) / units.angular_scale(source.mass, source.distance)
        field = self.fov or target.field_of_view * enlargement
        azimuths = _distinct([azimuth % 360 for azimuth in self.azimuth], 0)
        return [
            Camera(
                mass=mass,
                distance=distance,
                inclination=inclination,
                azimuth=azimuth,
                field_of_view=field,
                pixels=self.pixels,
                step=self.step,
            )
            for inclination, azimuth in product(_distinct(self.inclination, target.inclination), azimuths)
        ]

    def exposure(self, r_high: float, frequency: float) -> UnscaledExposure:
        sigma_cut = self.sigma_cut or SIGMA_CUTS[self.electrons]
        return UnscaledExposure(r_high=r_high, frequency=frequency, electrons=self.electrons, sigma_cut=sigma_cut)


def _distinct(values: list[float], default: float) -> list[float]:
    return [float(value) for value in dict.fromkeys(values or [default])]
