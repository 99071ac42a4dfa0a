"""The observables of one image, as in section II of Ricarte et al."""

import cmath
import math

import numpy as np

from pipelines.images import coarse
from pipelines.images.blur import FWHM_PER_SIGMA
from pipelines.images.image import Image, Pixels
from pipelines.images.quantities import MEASURED
from pipelines.images.readers.common import NO_EMISSION, UnreadableImage, has_emission


def measure(image: Image) -> dict[str, float]:
    """Every quantity of `quantities.MEASURED`, with NaN for what the image does not give.

    Pixels that are not finite count as zero; negative ones count as they are.
    """
    i = _finite(image.i).astype(np.float64)
    flux = float(i.sum())
    if not flux > 0:
        negative = "Its pixels sum to zero or less, so it is no Stokes I image."
        raise UnreadableImage(negative if has_emission(i) else NO_EMISSION)
    values = dict.fromkeys(MEASURED, math.nan) | {"flux": flux}
    for name, depth in (("tau_i", image.tau), ("tau_f", image.faraday)):
        if depth is not None:
            values[name] = float(np.vdot(i, _finite(depth))) / flux
    grid = None
    if image.pixel_size is not None:
        values |= _moments(i, flux, image.pixel_size)
        if image.q is not None or image.v is not None:
            grid = coarse.grid(i.shape, image.pixel_size)
            blurred_flux = grid.blurred_total(i)
    if image.q is not None and image.u is not None:
        q, u = _finite(image.q), _finite(image.u)
        values |= {"q": float(q.sum()), "u": float(u.sum())}
        values["m_net"] = math.hypot(values["q"], values["u"]) / flux
        if grid is not None:
            values |= _resolved_linear(grid, grid.blur(q), grid.blur(u), blurred_flux)
    if image.v is not None:
        v = _finite(image.v)
        values["v_net"] = float(v.sum()) / flux
        if grid is not None:
            values["v_avg"] = grid.total(np.abs(grid.blur(v))) / blurred_flux
    return values


def _finite(plane: Pixels) -> Pixels:
    good = np.isfinite(plane)
    return plane if good.all() else np.where(good, plane, 0)


def _moments(i: Pixels, flux: float, pixel_size: tuple[float, float]) -> dict[str, float]:
    north, east = (((n - 1) / 2 - np.arange(n)) * size for n, size in zip(i.shape, pixel_size[::-1], strict=True))
    mean = np.vander(north, 3, increasing=True).T @ i @ np.vander(east, 3, increasing=True) / flux  # <north^j east^k>
    y, x = float(mean[1, 0]), float(mean[0, 1])
    yy, xx, xy = mean[2, 0] - y * y, mean[0, 2] - x * x, mean[1, 1] - x * y
    middle, split = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
    # Negative pixels can make a variance negative, and then there is no size; rounding alone cannot go this far.
    major, minor = (
        FWHM_PER_SIGMA * math.sqrt(max(variance, 0)) if variance > -1e-6 * min(pixel_size) ** 2 else math.nan
        for variance in (middle + split, middle - split)
    )
    return {"fwhm": major, "fwhm_minor": minor, "centroid_east": x, "centroid_north": y}


def _resolved_linear(grid: coarse.Grid, q: Pixels, u: Pixels, flux: float) -> dict[str, float]:
    values = {"m_avg": grid.total(np.sqrt(np.square(q, dtype=float) + np.square(u, dtype=float))) / flux}
    for m, mode in enumerate(grid.modes(q, u).tolist(), start=1):
        values[f"beta{m}_amp"], values[f"beta{m}_phase"] = abs(mode) / flux, math.degrees(cmath.phase(mode))
    return values
