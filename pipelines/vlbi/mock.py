"""Observe an image or a movie."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from pipelines.errors import UserError
from pipelines.images.image import Image
from pipelines.vlbi.averaging import bins, is_normalised
from pipelines.vlbi.fourier import turned, visibilities
from pipelines.vlbi.movie import check_series, frame_hours, playhead
from pipelines.vlbi.observation import SGRA_FLUX, SGRA_THETA_G, Mock, Observation
from pipelines.vlbi.stations import coverage, station


class MockOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    theta_g: float | None = Field(default=None, gt=0, le=1000)
    """GM/c²D in μas. Angles are rescaled to it, and times to such a mass at the distance of Sgr A*, which has 5.225."""
    flux: float | None = Field(default=None, gt=0, le=1e6)
    """The mean total flux, Jy. By default, that of the images."""
    pa: float = 0
    """Turn the image's north this many degrees east."""
    mean: bool = False
    """Observe the mean of the images, and not the movie."""
    scatter: bool = False
    """Add the diffractive and refractive scattering toward Sgr A*."""
    gains: bool = False
    """Add station gain errors of the size measured in 2017, and random phases."""
    prior_gains: bool = False
    """Add gain errors drawn from the fit's own priors instead, for a test of self-consistency."""
    thermal: bool = True
    """Add thermal noise."""
    seed: int = Field(default=0, ge=0)


def observe(
    images: Image | Sequence[Image],
    options: MockOptions | None = None,
    *,
    like: Observation | None = None,
    truth: Mapping[str, float] | None = None,
) -> Observation:
    """A mock with the times, baselines and noise of `like`; by default a 2017-like night.

    It records the true values of the fit's parameters that the images' header gives, and those in `truth`.
    """
    options = options or MockOptions()
    frames = [images] if isinstance(images, Image) else list(images)
    check_series(frames)
    rows = like or coverage()
    if like and is_normalised(like):
        rows = replace(rows, sigma=rows.sigma * SGRA_FLUX)
    screen_rng, gain_rng, noise_rng = np.random.default_rng(options.seed).spawn(3)
    flux = float(np.mean([frame.i.sum(dtype=float) for frame in frames]))
    if not flux > 0:
        raise UserError("The images have no flux, so there is nothing to observe. Choose others.")
    values, notes = _sample(frames, rows, options, screen_rng)
    values *= (options.flux or flux) / flux
    if options.thermal:
        values += rows.sigma * (noise_rng.standard_normal((len(rows), 2)) @ [1, 1j])
    if options.gains or options.prior_gains:
        values *= _gains(rows, "prior" if options.prior_gains else "measured", gain_rng)
    header = frames[0].header
    theta_g = options.theta_g or header.theta_g
    known = {
        "spin": header.spin,
        "cos_inclination": None if header.inclination is None else np.cos(np.radians(header.inclination)),
        "flux": options.flux or flux,
        "mass_ratio": theta_g and theta_g / SGRA_THETA_G,
        "position_angle": None if header.inclination is None else options.pa % 360,
    }
    known = {name: value for name, value in known.items() if value is not None} | dict(truth or {})
    mock = Mock(truth=known, scattered=options.scatter, notes=notes)  # type: ignore[arg-type]
    return replace(rows, visibility=values, name="mock", mock=mock)


def true_image(images: Sequence[Image], options: MockOptions) -> Image:
    """The mean of what was observed, at the mock's angular scale and before it was turned."""
    zoom = options.theta_g / images[0].header.theta_g if options.theta_g and images[0].header.theta_g else 1.0
    width, height = np.multiply(images[0].pixel_size or 0, zoom)
    mean = np.nan_to_num(np.mean([image.i for image in images], axis=0))
    return Image(i=mean, pixel_size=(width, height), header=images[0].header)


def _sample(
    frames: list[Image], rows: Observation, options: MockOptions, rng: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """Visibilities without noise, and what the user should know about them."""
    header, notes = frames[0].header, []
    if options.theta_g and not header.theta_g:
        raise UserError("The image does not give its own GM/c²D, so it cannot be rescaled. Observe it without theta-g.")
    mean = true_image(frames if options.mean else frames[:1], options)
    width, height = mean.pixel_size or (0, 0)
    if header.frequency and abs(header.frequency / rows.frequency - 1) > 0.05:
        notes.append(f"The image is for {header.frequency:g} GHz, and was observed at {rows.frequency:.0f} GHz.")
    if options.mean or len(frames) == 1:
        planes, place = [mean.i], np.zeros(len(rows))
    else:
        hours = frame_hours(frames, options.theta_g)
        planes, place = [frames[index].i for index in np.argsort(hours)], playhead(np.sort(hours), rows.time)
        if hours.max() < (track := np.ptp(rows.time)):
            notes.append(f"The movie lasts {hours.max():.2f} h of the track's {track:.2f}, so it plays back and forth.")
    screen = None
    if options.scatter:
        from pipelines.vlbi.scattering import Screen

        field = max(np.multiply(frames[0].i.shape, (height, width)))
        screen = Screen(field, frequency=rows.frequency, position_angle=options.pa, rng=rng)
    u, v = turned(rows.u, rows.v, options.pa)
    values = np.zeros(len(rows), dtype=complex)
    for index, plane in enumerate(planes):
        share = 1 - abs(place - index)
        if (near := share > 0).any():
            pixels, size = np.asarray(plane), (width, height)
            if screen:
                pixels, size = screen.scatter(pixels, size), (screen.pixel, screen.pixel)
            values[near] += share[near] * visibilities(pixels, size, u[near], v[near])
    return values, notes


def _gains(rows: Observation, kind: Literal["prior", "measured"], rng: np.random.Generator) -> np.ndarray:
    """g_a conj(g_b) for each row. Phases hold for a scan, so that the data can be averaged coherently."""
    names, first, second = rows.station_numbers()
    prior, offset, drift = np.array([station(name)[2:] for name in names]).T
    scan = bins(rows.time, "scan")
    stamp = bins(rows.time, 120) if kind == "prior" else scan
    draws = rng.standard_normal((stamp.max() + 1, len(names)))
    size = prior * draws if kind == "prior" else offset * rng.standard_normal(len(names)) + drift * draws
    phase = rng.uniform(0, 2 * np.pi, (scan.max() + 1, len(names)))
    return np.exp(size[stamp, first] + size[stamp, second] + 1j * (phase[scan, first] - phase[scan, second]))
