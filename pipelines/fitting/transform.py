"""A surrogate's visibilities without its image: the basis is transformed once, and cubic splines do the rest."""

import numpy as np
from scipy import fft

from pipelines.fitting.parameters import Parameters
from pipelines.images.image import offsets
from pipelines.numerics.arrays import Floats, Integers
from pipelines.numerics.compiling import compiled, inlined
from pipelines.riaf.space import PIXEL, PIXELS
from pipelines.riaf.surrogate import Surrogate
from pipelines.vlbi.fourier import CYCLES
from pipelines.vlbi.observation import Visibilities

Single = np.float32

PADDED = 3 * PIXELS // 2
SPACING = 1 / (PADDED * PIXEL * CYCLES)  # Gλ between the points of a grid
REACH = 18.0  # Gλ at mass ratio 1, beyond which the surrogate is not trained to be right
NEAR = 10.5  # Gλ. Most models need a grid only this wide, which is much faster to form.


class Transform:
    """The Fourier transforms of a surrogate's basis images, as spline coefficients on the half plane u ≥ 0.

    With `components`, only so many of the leading basis images are used, which is faster and less exact.
    """

    def __init__(self, model: Surrogate, *, components: int | None = None) -> None:
        self._model = model
        self._components = components
        place = offsets(PIXELS, 1 / PADDED)  # of each pixel, in padded fields
        taper = (2 + np.cos(2 * np.pi * place)) / 3  # Dividing by it makes the splines pass through the grid's values.
        images = np.concatenate([model.basis[:components], model.mean[None]]) / np.outer(taper, taper).astype(Single)
        spectra = fft.fft2(images, (PADDED, PADDED))
        self._basis_grids = {reach: _cropped(spectra, reach, first_pixel=place[0]) for reach in (NEAR, REACH)}

    def visibilities(self, parameters: Parameters, u: Floats, v: Floats, *, longest: float) -> Visibilities:
        """Return [model, baseline] at unit flux, for single-precision u and v in Gλ that are at most `longest`."""
        coefficients = self._model.coefficients(parameters.flow)[:, : self._components]
        weights = np.ones((len(parameters), coefficients.shape[1] + 1), Single)  # The last is that of the mean image.
        weights[:, :-1] = coefficients
        radians = parameters.position_angle * np.pi / 180
        mirrors = np.where(parameters.cos_inclination < 0, -1.0, 1.0)
        is_near = parameters.mass_ratio * longest <= NEAR
        values = np.empty((len(parameters), len(u)), np.complex64)
        for reach, wanted in ((NEAR, is_near), (REACH, ~is_near)):
            models = np.flatnonzero(wanted)
            basis = self._basis_grids[reach]
            grids = (weights[models] @ basis.reshape(len(basis), -1)).reshape(-1, *basis.shape[1:])
            _interpolate_all(grids, models, u, v, parameters.mass_ratio, radians, mirrors, values)
        return values


def _cropped(spectra: Visibilities, reach: float, *, first_pixel: float) -> Floats:
    """Return spectra about the image's centre out to a reach in Gλ, as [image, v, u with real and imaginary parts]."""
    half = int(reach / SPACING) + 2
    u = np.arange(-1, half + 1)
    v = np.arange(-half, half + 1)[:, None]
    centred = spectra[:, v, u] * np.exp(2j * np.pi * first_pixel * (u + v)).astype(np.complex64)
    return np.ascontiguousarray(centred).view(Single)


@inlined
def _spline_weights(t: Single) -> tuple[Single, Single, Single, Single]:
    """Return the cubic B-spline's weights on four grid points, at a share t of the way between the middle two."""
    rest = Single(1) - t
    first = rest * rest * rest * Single(1 / 6)
    last = t * t * t * Single(1 / 6)
    second = Single(2 / 3) - t * t * (Single(1) - Single(0.5) * t)
    return first, second, Single(1) - first - second - last, last


@compiled
def _interpolate_all(
    grids: Floats,
    models: Integers,
    u: Floats,
    v: Floats,
    mass_ratios: Floats,
    angles: Floats,
    mirrors: Floats,
    values: Visibilities,
) -> None:
    """Fill the lines of `values` [model, baseline] that belong to some models, each from its grid."""
    for place, model in enumerate(models):
        _interpolate(grids[place], u, v, mass_ratios[model], angles[model], mirrors[model], values[model])


@compiled
def _interpolate(
    grid: Floats, u: Floats, v: Floats, mass_ratio: float, angle: float, mirror: float, values: Visibilities
) -> None:
    """Write a grid's values on baselines in Gλ, for a position angle in radians. `mirror` is the sign of cos i."""
    cos = Single(mass_ratio / SPACING * np.cos(angle))
    sin = Single(mass_ratio / SPACING * np.sin(angle))
    middle_row = Single(grid.shape[0] // 2)
    stride = np.uint32(grid.shape[1])
    flat = grid.ravel()

    # This loop only computes, so it uses vector instructions. The next one fetches from the grid.
    weights = np.empty((9, u.size), Single)  # four along u, four along v, and the sign of the imaginary part
    corners = np.empty(u.size, np.uint32)
    for n in range(u.size):
        x = u[n] * cos - v[n] * sin
        y = (u[n] * sin + v[n] * cos) * Single(mirror)
        sign = Single(1 if x >= 0 else -1)  # V(-u, -v) is the conjugate of V(u, v).
        x = x * sign
        y = y * sign + middle_row
        column = np.floor(x)
        row = np.floor(y)
        weights[0, n], weights[1, n], weights[2, n], weights[3, n] = _spline_weights(x - column)
        weights[4, n], weights[5, n], weights[6, n], weights[7, n] = _spline_weights(y - row)
        weights[8, n] = sign
        corners[n] = np.int32(row - 1) * np.int32(stride) + 2 * np.int32(column)

    for n in range(u.size):
        real = Single(0)
        imaginary = Single(0)
        for j in range(4):
            start = np.uint64(corners[n]) + np.uint64(j) * np.uint64(stride)
            row_real = Single(0)
            row_imaginary = Single(0)
            for i in range(4):
                row_real += weights[i, n] * flat[start + np.uint64(2 * i)]
                row_imaginary += weights[i, n] * flat[start + np.uint64(2 * i + 1)]
            real += weights[4 + j, n] * row_real
            imaginary += weights[4 + j, n] * row_imaginary
        values[n] = complex(real, imaginary * weights[8, n])
