"""Images of a RIAF, at a given density or a given flux."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipelines import units
from pipelines.errors import UserError
from pipelines.images.image import Header, Image
from pipelines.kerr.geodesics import Spacing, follow
from pipelines.kerr.metric import isco
from pipelines.kerr.plasma import Gas, coefficients, kinematics, plasma
from pipelines.kerr.riaf import FLUX_RANGE, Camera, Riaf, require_within
from pipelines.kerr.screen import Screen, ring_supersample, screen
from pipelines.kerr.smooth import smooth_screen
from pipelines.kerr.synchrotron import power_law_table
from pipelines.kerr.transfer import Light, transfer
from pipelines.numerics.compiling import on_all_cores

LEAST_DENSITY = 1e-2  # 1 / cm³
MOST_DENSITY = 1e13
DEFAULT_FLUX = units.SGRA.flux  # Jy
SKETCH = 32  # pixels a side of the image on which a flux is first solved
BRACKET = 0.012  # The full image is traced this far to either side in ln n0, and interpolated.
MOST_TRACES = 12  # of the full image, in the search for a flux


class Unreachable(UserError):
    """No density gives the flux."""


class Traced(NamedTuple):
    image: Image  # Stokes I
    density: float  # n0 in 1/cm³


def trace(
    flow: Riaf, camera: Camera | None = None, *, density: float | None = None, flux: float | None = None
) -> Traced:
    """Return the Stokes I image and its n0 in 1/cm³: either `density`, or what gives `flux` in Jy (by default 2.4)."""
    if density is not None and flux is not None:
        raise UserError("A density and a flux were both given, but each sets the other. Give only one.")
    require_within("density", density, LEAST_DENSITY, MOST_DENSITY, " per cm³")
    require_within("flux", flux, *FLUX_RANGE, " Jy")
    camera = camera or Camera()
    if density is None:
        return trace_fluxes(flow, camera, [flux or DEFAULT_FLUX])[0]
    scene = _Scene(flow, camera)
    [light] = scene.lights([density])
    return Traced(scene.image(light), density)


def trace_fluxes(flow: Riaf, camera: Camera, fluxes: Sequence[float]) -> list[Traced]:
    """Return the image and n0 for each flux in Jy. They share their geodesics."""
    scene = _Scene(flow, camera)
    ln_density = _sketched_densities(flow, camera, fluxes)
    found: dict[float, Traced] = {}
    for _ in range(MOST_TRACES):
        waiting = [flux for flux in ln_density if flux not in found]
        lights = scene.lights([math.exp(ln_density[flux] + side) for flux in waiting for side in (-BRACKET, BRACKET)])
        for flux, low, high in zip(waiting, lights[::2], lights[1::2], strict=True):
            low_flux = scene.flux(low)
            rise = scene.flux(high) - low_flux
            fraction = (flux - low_flux) / (rise or 1e-300)  # of the way from `low` to `high`
            ln_density[flux] += np.clip((2 * fraction - 1) * BRACKET, -1, 1)
            if -1 < fraction < 2:
                found[flux] = Traced(scene.image(_between(low, high, fraction)), math.exp(ln_density[flux]))
        if len(found) == len(ln_density):
            return [found[flux] for flux in fluxes]
    raise Unreachable(f"The search for {waiting[0]:g} Jy did not settle. Use more pixels, or give a density.")


class _Scene:
    """A flow before a camera."""

    def __init__(self, flow: Riaf, camera: Camera) -> None:
        self.flow = flow
        self.camera = camera
        self.screen = _screen_for(flow, camera)
        self.r_isco = isco(flow.spin)
        self.t0 = float(flow.t0)
        self.pixel_size = camera.pitch * camera.theta_g  # μas
        self.to_jansky = (self.pixel_size * units.MICROARCSECOND) ** 2 / units.JANSKY

    def gas(self, bundle: slice) -> Gas:
        """Follow some of the screen's rays, and return the gas along them."""
        # Every number is made a float, since Numba would compile its functions again for an int.
        flow = self.flow
        a = float(flow.spin)
        x = self.screen.x[bundle]
        y = self.screen.y[bundle]
        rays = follow(a, flow.inclination, x, y, Spacing.for_disc(flow.height, self.camera.step))
        motion = kinematics(rays, a, self.r_isco, float(flow.keplerian), float(flow.infall))
        hertz = self.camera.frequency * 1e9
        return plasma(rays, motion, float(flow.height), self.t0, hertz, self.camera.mass * units.SUN)

    def light(self, gas: Gas, density: float) -> Light:
        """Return the light from some gas at one density."""
        emission, depth = coefficients(gas, float(density), float(self.flow.nonthermal), power_law_table())
        return transfer(emission, depth)

    def lights(self, densities: Sequence[float]) -> list[Light]:
        """Return the light on the whole screen at each density."""

        def bundle_lights(bundle: slice) -> list[Light]:
            gas = self.gas(bundle)
            return [self.light(gas, density) for density in densities]

        by_bundle = on_all_cores(bundle_lights, self.screen.bundles())
        return [_joined(parts) for parts in zip(*by_bundle, strict=True)]

    def flux(self, light: Light) -> float:
        """Return the total flux in Jy."""
        return float((light.intensity * self.screen.share).sum()) * self.to_jansky

    def image(self, light: Light) -> Image:
        header = Header(
            spin=float(self.flow.spin),
            frequency=self.camera.frequency,
            inclination=self.flow.inclination,
            electrons="power-law" if self.flow.nonthermal else "thermal",
            theta_g=self.camera.theta_g,
            t_g=units.time_scale(self.camera.mass),
            synthetic=True,
        )
        return Image(
            i=self.screen.gather(light.intensity) * self.to_jansky,
            tau=self.screen.gather(light.tau),
            pixel_size=(self.pixel_size, self.pixel_size),
            header=header,
        )


def _screen_for(flow: Riaf, camera: Camera) -> Screen:
    a = float(flow.spin)
    if camera.smooth:
        return smooth_screen(a, flow.inclination, camera.shape, camera.pitch, sparse=flow.height > 0.12)
    supersample = camera.supersample or ring_supersample(camera.pitch, most=32)
    return screen(a, flow.inclination, camera.shape, camera.pitch, supersample=supersample)


def _joined(parts: Sequence[Light]) -> Light:
    intensity = np.concatenate([part.intensity for part in parts])
    tau = np.concatenate([part.tau for part in parts])
    return Light(intensity, tau)


def _between(low: Light, high: Light, fraction: float) -> Light:
    intensity = low.intensity + fraction * (high.intensity - low.intensity)
    tau = low.tau + fraction * (high.tau - low.tau)
    return Light(np.maximum(intensity, 0), np.maximum(tau, 0))


def _sketched_densities(flow: Riaf, camera: Camera, fluxes: Sequence[float]) -> dict[float, float]:
    """Return ln n0 for each flux, solved on a coarse image whose gas is kept between trials."""
    rows, columns = camera.shape
    coarsening = max(1, columns / SKETCH)
    coarse_rows = max(2, round(rows / coarsening))
    sketch = _Scene(flow, replace(camera, pixels=min(columns, SKETCH), rows=coarse_rows, supersample=2, smooth=False))
    gases = [sketch.gas(bundle) for bundle in sketch.screen.bundles(2048)]

    def flux_at(density: float) -> float:
        return sketch.flux(_joined([sketch.light(gas, density) for gas in gases]))

    return {flux: _solve(flux_at, flux, flow.density_guess) for flux in fluxes}


def _solve(flux_at: Callable[[float], float], target: float, guess: float) -> float:
    """Return ln n0 that gives `target` Jy within 0.1%, by secants in the logarithms that stay inside a bracket."""
    low = math.log(LEAST_DENSITY)
    high = math.log(MOST_DENSITY)
    x = math.log(guess)
    slope = 1.0
    last_x = last_error = 0.0
    for trial in range(60):
        flux = flux_at(math.exp(x))
        error = math.log(max(flux, 1e-300) / target)
        if abs(error) < 1e-3:
            return x
        if error < 0:
            low = x
        else:
            high = x
        if high - low < 1e-9:
            break
        if trial > 0:
            slope = max((error - last_error) / (x - last_x), 1e-3)
        last_x = x
        last_error = error
        x -= min(max(error / slope, -3), 3)
        if not low < x < high:
            x = (low + high) / 2
    raise Unreachable(
        f"No density from {LEAST_DENSITY:g} to {MOST_DENSITY:g} per cm³ gives {target:g} Jy; the search ended at "
        f"{flux:.3g} Jy. Change the flux, the temperature or the field of view."
    )
