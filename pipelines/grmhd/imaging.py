"""Images of dumps from one camera."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from pipelines import units
from pipelines.errors import UserError
from pipelines.grmhd.camera import Camera, Exposure
from pipelines.grmhd.dumps import Dump
from pipelines.grmhd.flux_search import MOST_PASSES, SETTLED, FluxSearch
from pipelines.grmhd.grid import Grid
from pipelines.grmhd.horizon import horizon_fluxes
from pipelines.grmhd.kappa import kappa_table
from pipelines.grmhd.radiating import Radiation
from pipelines.grmhd.screen import Screen
from pipelines.grmhd.thermal import thermal_table
from pipelines.grmhd.transport import Tolerance
from pipelines.grmhd.zones import R_LOW, zone_table
from pipelines.images.image import Header, Image
from pipelines.numerics.arrays import Floats

PREVIEW_PIXELS = 24
# The estimated errors that one step may make, over the image's typical intensity and typical polarized intensity.
EMISSION_ERROR = 0.03
POLARIZATION_ERROR = 0.01
MOST_PARTS = 32  # of one step
_ROUGH = Tolerance(emission=1.0, polarization=1.0, most_parts=1)


class Imager:
    """A camera on one grid. It keeps the paths of its rays, so that the second dump costs less than the first."""

    def __init__(self, grid: Grid, camera: Camera) -> None:
        self.grid = grid
        self.camera = camera
        self._screen = Screen(grid, camera)
        self._preview = Screen(grid, replace(camera, pixels=PREVIEW_PIXELS, step=1.0))

    def images(self, dump: Dump, exposures: Sequence[Exposure]) -> Iterator[Image]:
        """Yields an image for each exposure, with I, Q, U, V and both depths."""
        if dump.header.grid != self.grid:
            raise ValueError("The dump is on another grid than the imager.")
        accretion_rate = horizon_fluxes(dump).accretion_rate
        for r_high, alike in groupby(exposures, lambda exposure: exposure.r_high):
            zones = zone_table(dump, r_high)
            for exposure in alike:
                radiation = self._radiation(exposure)
                light = self._screen.light(zones, radiation, self._tolerance(zones, radiation))
                yield self._image(light, self._header(dump, exposure, accretion_rate))

    def image_at_flux(self, dump: Dump, exposure: Exposure, flux: float) -> Image:
        """Returns the image whose unit of mass gives it `flux` Jy. The search starts from the exposure's unit.

        It is made on the rough preview, and the few per cent that this misses are made up by scaling the image.
        """
        zones = zone_table(dump, exposure.r_high)
        search = FluxSearch(flux)
        for _ in range(MOST_PASSES):
            intensity = self._preview.light(zones, self._radiation(exposure), _ROUGH)["i"].mean()
            shift = search.shift(intensity * _jansky_per_intensity(self.camera.field_of_view))
            exposure = replace(exposure, mass_unit=exposure.mass_unit * math.exp(shift))
            if search.is_lost:
                raise UserError(
                    f"No unit of mass gives this dump {flux:.3g} Jy at R_high = {exposure.r_high:g} and an inclination"
                    f" of {self.camera.inclination:g}°. Try a lower R_high."
                )
            if abs(shift) < SETTLED:
                break
        radiation = self._radiation(exposure)
        light = self._screen.light(zones, radiation, self._tolerance(zones, radiation))
        scale = flux / (light["i"].mean() * _jansky_per_intensity(self.camera.field_of_view))
        light |= {name: light[name] * scale for name in "iquv"}
        return self._image(light, self._header(dump, exposure, horizon_fluxes(dump).accretion_rate))

    def _radiation(self, exposure: Exposure) -> Radiation:
        length = self.camera.mass * units.SUN
        density = exposure.mass_unit / length**3
        return Radiation(
            frequency=exposure.frequency * 1e9,
            density_unit=density / (units.PROTON + units.ELECTRON),
            field_unit=units.LIGHT * math.sqrt(4 * math.pi * density),
            length_unit=length,
            sigma_cut=float(exposure.sigma_cut),
            is_kappa=exposure.electrons == "kappa",
            thermal_table=thermal_table(),
            kappa_table=kappa_table(),
        )

    def _tolerance(self, zones: Floats, radiation: Radiation) -> Tolerance:
        """Returns errors that are small beside the bright parts of a rough preview of the image."""
        preview = self._preview.light(zones, radiation, _ROUGH)
        strictness = self.camera.step**2
        return Tolerance(
            emission=EMISSION_ERROR * strictness * _typical(preview["i"]),
            polarization=POLARIZATION_ERROR * strictness * _typical(np.hypot(preview["q"], preview["u"])),
            most_parts=MOST_PARTS,
        )

    def _header(self, dump: Dump, exposure: Exposure, accretion_rate: float) -> Header:
        t_g = units.time_scale(self.camera.mass)
        return Header(
            spin=self.grid.spin,
            time=dump.header.time,
            frequency=exposure.frequency,
            inclination=self.camera.inclination,
            azimuth=self.camera.azimuth,
            r_low=R_LOW,
            r_high=exposure.r_high,
            electrons="variable-kappa" if exposure.electrons == "kappa" else "thermal",
            sigma_cut=exposure.sigma_cut,
            m_unit=exposure.mass_unit,
            theta_g=self.camera.theta_g,
            t_g=t_g,
            mdot_cgs=accretion_rate * exposure.mass_unit / t_g,
        )

    def _image(self, light: dict[str, Floats], header: Header) -> Image:
        pitch = self.camera.field_of_view / self.camera.pixels
        jansky = _jansky_per_intensity(pitch)
        return Image(
            i=light["i"] * jansky,
            q=light["q"] * jansky,
            u=light["u"] * jansky,
            v=light["v"] * jansky,
            tau=light["tau"],
            faraday=light["faraday"],
            pixel_size=(pitch, pitch),
            header=header,
        )


def _jansky_per_intensity(side: float) -> float:
    """Returns the Jy in a square of `side` μas, for each unit of specific intensity in cgs."""
    return (side * units.MICROARCSECOND) ** 2 / units.JANSKY


def _typical(intensities: Floats) -> float:
    """Returns the intensity of the pixels that hold the flux, however much empty sky lies round them."""
    return float((intensities**2).sum() / (intensities.sum() + 1e-100)) + 1e-100


@lru_cache(maxsize=1)
def kept_imager(grid: Grid, camera: Camera) -> Imager:
    """Returns an imager that this process keeps until it is asked for another. Its paths can take gigabytes."""
    return Imager(grid, camera)
