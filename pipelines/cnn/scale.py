"""How large an image's pixels are in GM/c²: from its θ_g or, where the file gives none, from its photon ring.

The ring follows the critical curve, which is nearly a circle of one radius for every spin and camera. Only its centre
moves, by up to 2.5 GM/c². So the circle along which the image has the clearest thin ridge gives the scale.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipelines.cnn.windows import Pitch
from pipelines.images.image import Image, Pixels
from pipelines.images.stretch import DECADES, stretch
from pipelines.numerics.arrays import Floats, Integers

RING_RADIUS = 5.25  # GM/c²; the ring is brightest just outside the critical curve, whose radius is √27 without spin
FARTHEST_CENTRE = 0.45  # of the ring from that of the image, in ring radii
CENTRE_STEP = 0.05  # ring radii
SMALLEST_RING = 5.0  # pixels in radius

SPOKES = 64
RADIAL_STEP = 0.025  # in ln r
RIDGE_STEPS = 4  # A ridge is brighter than the image so many steps further in and further out.
CLEAR_RIDGE = 0.1  # decades; a higher ridge counts for no more, so that a whole ring beats a bright arc
SLOPE_PENALTY = (
    0.6  # of a clear ridge; what a place that is no ridge counts against a circle, so that noise has no ring
)
LEAST_CLARITY = 0.3  # the share of a clear ridge that the ring has on average

NO_SCALE = "The image gives no θ_g, and shows no photon ring to find its scale from."


def pixel_pitch(image: Image, theta_g: float) -> Pitch | None:
    """Return the size of an image's pixels in GM/c², or None if that cannot be found. `theta_g` is in μas, or NaN."""
    width, height = image.pixel_size or (1.0, 1.0)
    if image.pixel_size is None or np.isnan(theta_g):
        theta_g = width * ring_scale(image.i, aspect=height / width)
    return None if np.isnan(theta_g) else Pitch(width / theta_g, height / theta_g)


def ring_scale(intensity: Pixels, aspect: float = 1.0) -> float:
    """Return how many pixel widths one GM/c² spans, or NaN if the image shows no photon ring.

    `aspect` is a pixel's height over its width.
    """
    rows, columns = intensity.shape
    smallest = SMALLEST_RING * max(1, aspect)
    largest = min(columns, rows * aspect) / 2
    if largest <= smallest:
        return np.nan
    ring_radii = np.exp(np.arange(np.log(smallest), np.log(largest), RADIAL_STEP))

    shifts = _shifts()
    steps = np.arange(shifts.min() - RIDGE_STEPS, len(ring_radii) + shifts.max() + RIDGE_STEPS)
    ridge = _ridge(intensity, smallest * np.exp(RADIAL_STEP * steps), aspect)
    along_spokes = sliding_window_view(ridge, len(ring_radii), axis=1)  # [spoke, shift, ring radius]
    clarity = along_spokes[np.arange(SPOKES), shifts - shifts.min()].mean(axis=1)  # [centre, ring radius]

    best = clarity.max(axis=0)
    if best.max() < LEAST_CLARITY:
        return np.nan
    is_peak = (abs(np.arange(len(best)) - best.argmax()) <= RIDGE_STEPS) & (best >= 0.9 * best.max())
    return float(np.average(ring_radii[is_peak], weights=best[is_peak]) / RING_RADIUS)


def _ridge(intensity: Pixels, radii: Floats, aspect: float) -> Floats:
    """Return how clear a thin ridge is at [spoke, radius], up to 1. `RIDGE_STEPS` radii at each end are dropped."""
    from scipy import ndimage  # Every command loads this module, and SciPy takes a tenth of a second.

    rows, columns = intensity.shape
    row = (rows - 1) / 2 + np.outer(np.sin(_angles()), radii) / aspect
    column = (columns - 1) / 2 + np.outer(np.cos(_angles()), radii)
    decades = DECADES * ndimage.map_coordinates(stretch(intensity), [row, column], order=1, mode="nearest")
    inner = decades[:, : -2 * RIDGE_STEPS]
    outer = decades[:, 2 * RIDGE_STEPS :]
    height = decades[:, RIDGE_STEPS:-RIDGE_STEPS] - np.maximum(inner, outer)
    return np.clip(height / CLEAR_RIDGE, -SLOPE_PENALTY, 1)


def _angles() -> Floats:
    return np.linspace(0, 2 * np.pi, SPOKES, endpoint=False)


@cache
def _shifts() -> Integers:
    """Return [centre, spoke]: by how many steps a circle about each trial centre lies outside a centred one."""
    offsets = np.arange(-FARTHEST_CENTRE, FARTHEST_CENTRE + CENTRE_STEP / 2, CENTRE_STEP)
    centres = (offsets[:, None] + 1j * offsets).ravel()
    turned = centres[abs(centres) <= FARTHEST_CENTRE, None] * np.exp(-1j * _angles())
    distance = turned.real + np.sqrt(1 - turned.imag**2)
    return np.rint(np.log(distance) / RADIAL_STEP).astype(int)
