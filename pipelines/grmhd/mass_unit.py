"""Fit the simulation's unit of mass so that its images have a mean flux, as in section II of Ricarte et al."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipelines import units
from pipelines.errors import UserError
from pipelines.grmhd.camera import Camera, UnscaledExposure
from pipelines.grmhd.dumps import Dump, DumpHeader, UnreadableDump, read_dump
from pipelines.grmhd.flux_search import MOST_PASSES, SETTLED, FluxSearch
from pipelines.grmhd.horizon import horizon_fluxes
from pipelines.grmhd.imaging import Imager
from pipelines.numerics.arrays import Floats

SLOPE_TIME = 1e6  # t_g, the unit of time of the slope in the paper's file names
LEAST_SPAN = 5000.0  # t_g; over less, a slope would absorb the dimming of an eruption
PIXELS = 64
STAGES = (5, 100)  # The fit settles on a few dumps, and is then corrected on at most this many.
FIRST_FIELD = 2e4  # A first guess has a field of this many gauss over the fourth root of the mass in solar masses.


@dataclass(frozen=True)
class MassUnit:
    """ln M_unit = intercept + slope * t / `SLOPE_TIME`, with M_unit in grams."""

    intercept: float
    slope: float = 0.0

    def at(self, time: float) -> float:
        return math.exp(self.intercept + self.slope * time / SLOPE_TIME)


@dataclass(frozen=True, kw_only=True)
class FluxGoal:
    """Everything that a fit rests on, besides the dumps."""

    camera: Camera
    exposure: UnscaledExposure
    flux: float  # Jy


def fit_mass_unit(dumps: list[DumpHeader], goal: FluxGoal) -> MassUnit:
    """Returns the unit that gives dumps in time order the goal's mean flux, with no trend if the series is long."""
    imager = Imager(dumps[0].grid, replace(goal.camera, pixels=PIXELS))
    unit = _first_guess(dumps, goal.camera)
    search = FluxSearch(goal.flux)
    for count in STAGES:
        sample = [dumps[number] for number in np.unique(np.linspace(0, len(dumps) - 1, count).round().astype(int))]
        drifts = count == STAGES[-1] and dumps[-1].time - dumps[0].time >= LEAST_SPAN
        unit = _settle(imager, sample, goal, unit, search, drifts=drifts)
    return unit


def _settle(
    imager: Imager, sample: list[DumpHeader], goal: FluxGoal, unit: MassUnit, search: FluxSearch, *, drifts: bool
) -> MassUnit:
    for _ in range(MOST_PASSES):
        times, fluxes = _light_curve(imager, sample, goal.exposure, unit)
        shift = search.shift(fluxes.mean())
        lag = (times - times.mean()) / SLOPE_TIME
        tilt = -np.mean(fluxes * lag) / (search.last_flux * search.response * lag.var()) if drifts else 0.0
        unit = MassUnit(float(unit.intercept + shift - tilt * times.mean() / SLOPE_TIME), float(unit.slope + tilt))
        if search.is_lost:
            break
        if abs(shift) + abs(tilt) * lag.max() < SETTLED:
            return unit
    raise UserError(
        f"No unit of mass gives a mean flux of {goal.flux:g} Jy at R_high = {goal.exposure.r_high:g}; the last try"
        f" gave {search.last_flux:.3g} Jy. Check the mass, the distance and --flux, or give --m-unit."
    )


def _light_curve(
    imager: Imager, sample: list[DumpHeader], exposure: UnscaledExposure, unit: MassUnit
) -> tuple[Floats, Floats]:
    """Returns the times and the fluxes of those dumps that can be read."""
    times = []
    fluxes = []
    for header in sample:
        try:
            dump = read_dump(header.path)
        except UnreadableDump:  # It is listed when its images are made.
            continue
        image = next(imager.images(dump, [exposure.scaled(unit.at(header.time))]))
        times.append(header.time)
        fluxes.append(image.i.sum())
    return np.array(times), np.array(fluxes)


def _first_guess(dumps: list[DumpHeader], camera: Camera) -> MassUnit:
    """Returns a unit at which the field near the horizon is about what is seen in M87* and Sgr A*."""
    magnetic_flux = horizon_fluxes(middle_dump(dumps)).magnetic_flux
    field_unit = FIRST_FIELD * camera.mass**-0.25 / max(magnetic_flux / 10, 1e-3)
    density_unit = (field_unit / units.LIGHT) ** 2 / (4 * math.pi)
    return MassUnit(math.log(density_unit * (camera.mass * units.SUN) ** 3))


def middle_dump(dumps: list[DumpHeader]) -> Dump:
    """Returns the readable dump that lies nearest the middle of a series. Raises an error where there is none."""
    *others, last = sorted(dumps, key=lambda header: abs(header.time - dumps[len(dumps) // 2].time))
    for header in others:
        try:
            return read_dump(header.path)
        except UnreadableDump:
            continue
    return read_dump(last.path)
