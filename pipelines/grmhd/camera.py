"""What describes an image of a dump. Importing this costs nothing."""

from dataclasses import asdict, dataclass
from typing import Literal

from pipelines import units


@dataclass(frozen=True, kw_only=True)
class Camera:
    mass: float  # of the hole, in solar masses
    distance: float  # parsecs
    inclination: float  # degrees
    azimuth: float = 0.0  # degrees, in Kerr-Schild coordinates
    field_of_view: float  # μas
    pixels: int  # a side
    step: float = 1.0  # scales the spacing of the points along rays

    @property
    def theta_g(self) -> float:
        return units.angular_scale(self.mass, self.distance)

    @property
    def pitch(self) -> float:
        """The size of a pixel in M."""
        return self.field_of_view / self.theta_g / self.pixels


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """What sets one image apart from the others of a dump and a camera."""

    r_high: float
    frequency: float  # GHz
    mass_unit: float  # grams
    electrons: Literal["thermal", "kappa"] = "thermal"
    sigma_cut: float = 1.0


@dataclass(frozen=True, kw_only=True)
class UnscaledExposure:
    """An exposure whose unit of mass is still to be chosen."""

    r_high: float
    frequency: float  # GHz
    electrons: Literal["thermal", "kappa"]
    sigma_cut: float

    def scaled(self, mass_unit: float) -> Exposure:
        """Returns the exposure that has this unit of mass, in grams."""
        return Exposure(**asdict(self), mass_unit=mass_unit)
