"""The observables of one image, as in sections IV.2 and V.1 of Ricarte et al."""

import cmath
import math

import numpy as np

from pipelines.images import coarse
from pipelines.images.blur import FWHM_PER_SIGMA
from pipelines.images.image import Image, Pixels, PixelSize, offsets
from pipelines.images.readers.common import NO_EMISSION, UnreadableImage, has_emission
from pipelines.numerics.blas import one_thread
from pipelines.quantities import MEASURED

IN_JANSKY = ("flux", "q", "u")


@one_thread
def measure(image: Image) -> dict[str, float]:
    """Return every quantity of `quantities.MEASURED`, with NaN for what the image does not give.

    Pixels that are not finite count as zero, and negative ones count as they are.
    """
    i = _finite(image.i).astype(np.float64)
    flux = float(i.sum())
    if not flux > 0:
        negative = "Its pixels sum to zero or less, so it is no Stokes I image."
        raise UnreadableImage(negative if has_emission(i) else NO_EMISSION)
    values = dict.fromkeys(MEASURED, math.nan)
    values["flux"] = flux
    values |= _mean_depths(image, i, flux)
    if image.pixel_size is not None:
        values |= _moments(i, flux, image.pixel_size)
    if image.q is not None or image.v is not None:
        values |= _polarization(image, i, flux)
    if not image.in_jansky:
        values |= dict.fromkeys(IN_JANSKY, math.nan)
    return values


def _finite(plane: Pixels) -> Pixels:
    good = np.isfinite(plane)
    return plane if good.all() else np.where(good, plane, 0)


def _mean_depths(image: Image, i: Pixels, flux: float) -> dict[str, float]:
    """Return the optical and Faraday depths weighted by intensity: Eqs. 13 and 14 of Ricarte et al."""
    depths = {"tau_i": image.tau, "tau_f": image.faraday}
    return {name: float(np.vdot(i, _finite(depth))) / flux for name, depth in depths.items() if depth is not None}


def _moments(i: Pixels, flux: float, pixel_size: PixelSize) -> dict[str, float]:
    """Return the centroid, and the sizes from the eigenvalues of the central second moments, in μas."""
    rows, columns = i.shape
    width, height = pixel_size
    north_powers = np.vander(offsets(rows, height), 3, increasing=True)
    east_powers = np.vander(offsets(columns, width), 3, increasing=True)
    mean = north_powers.T @ i @ east_powers / flux  # [j, k] is the mean of north^j east^k
    north = float(mean[1, 0])
    east = float(mean[0, 1])
    north_variance = mean[2, 0] - north * north
    east_variance = mean[0, 2] - east * east
    covariance = mean[1, 1] - east * north
    middle = (east_variance + north_variance) / 2
    split = math.hypot((east_variance - north_variance) / 2, covariance)
    return {
        "fwhm": _fwhm(middle + split, min(pixel_size)),
        "fwhm_minor": _fwhm(middle - split, min(pixel_size)),
        "centroid_east": east,
        "centroid_north": north,
    }


def _fwhm(variance: float, pixel: float) -> float:
    """Return the FWHM of a variance, or NaN if negative pixels have made that more negative than rounding does."""
    if variance <= -1e-6 * pixel**2:
        return math.nan
    return FWHM_PER_SIGMA * math.sqrt(max(variance, 0))


def _polarization(image: Image, i: Pixels, flux: float) -> dict[str, float]:
    """Return m_net (Eq. 5 of Ricarte et al.) and v_net (Eq. 7), and the resolved quantities if there is a pixel size.

    v_avg is Eq. 8, weighted by intensity and unsigned, as the paper's numbers were computed.
    """
    values = {}
    grid = None if image.pixel_size is None else coarse.grid(i.shape, image.pixel_size)
    blurred_flux = math.nan if grid is None else grid.blurred_total(i)
    if image.q is not None and image.u is not None:
        q = _finite(image.q)
        u = _finite(image.u)
        values["q"] = float(q.sum())
        values["u"] = float(u.sum())
        values["m_net"] = math.hypot(values["q"], values["u"]) / flux
        if grid is not None:
            values |= _resolved_linear(grid, grid.blur(q), grid.blur(u), blurred_flux)
    if image.v is not None:
        v = _finite(image.v)
        values["v_net"] = float(v.sum()) / flux
        if grid is not None:
            values["v_avg"] = grid.total(np.abs(grid.blur(v))) / blurred_flux
    return values


def _resolved_linear(grid: coarse.Grid, q: Pixels, u: Pixels, flux: float) -> dict[str, float]:
    """Return m_avg (Eq. 6 of Ricarte et al., weighted by intensity) and β_m (Eq. 9), from blurred Q and U."""
    polarized = np.sqrt(np.square(q, dtype=float) + np.square(u, dtype=float))
    values = {"m_avg": grid.total(polarized) / flux}
    for m, mode in enumerate(grid.modes(q, u).tolist(), start=1):
        values[f"beta{m}_amp"] = abs(mode) / flux
        values[f"beta{m}_phase"] = math.degrees(cmath.phase(mode))
    return values
