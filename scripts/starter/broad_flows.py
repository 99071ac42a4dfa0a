"""Smooth flows that fill the field, of the analytic family in Gold et al. (2020), ApJ 897, 148."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from pipelines import units
from pipelines.images.image import Header, Image
from pipelines.kerr.geodesics import Spacing, follow
from pipelines.kerr.metric import horizon, metric
from pipelines.kerr.screen import screen
from pipelines.kerr.transfer import transfer
from pipelines.numerics.arrays import Floats

MASS = 4.063e6  # solar masses
DISTANCE = 7778.0  # pc
FREQUENCY = 230.0  # GHz
EMISSIVITY = 3e-18  # at the centre, in cgs
ABSORPTION_INDEX = 2.5


@dataclass(frozen=True, kw_only=True)
class BroadFlow:
    """A Gaussian cloud that circles the hole."""

    spin: float
    inclination: float  # degrees
    absorption: float  # its coefficient over the emissivity, in cgs
    index: float  # The emissivity falls as this power of the frequency.
    thinness: float  # 0 for a sphere, and otherwise about R / H
    rotation: float  # 0 for gas without angular momentum, and 1 for about Kepler's
    size: float = 10.0  # M; the Gaussian's standard deviation


def broad_image(flow: BroadFlow, *, pixels: int, field: float) -> Image:
    """Return the flow's image, which is `field` M across."""
    pitch = field / pixels
    rays = screen(flow.spin, flow.inclination, (pixels, pixels), pitch)
    parts = [_intensity(flow, rays.x[bundle], rays.y[bundle]) for bundle in rays.bundles(2048)]
    theta_g = units.angular_scale(MASS, DISTANCE)
    side = pitch * theta_g
    to_jansky = (side * units.MICROARCSECOND) ** 2 / units.JANSKY
    header = Header(frequency=FREQUENCY, inclination=flow.inclination, theta_g=theta_g, synthetic=True)
    return Image(i=rays.gather(np.concatenate(parts)) * to_jansky, pixel_size=(side, side), header=header)


def _intensity(flow: BroadFlow, x: Floats, y: Floats) -> Floats:
    """Return the intensity in cgs along the rays that end at these places of the screen."""
    a = flow.spin
    points = follow(a, flow.inclination, x, y, Spacing.for_disc(1 / max(flow.thinness, 1)), gap=0.001)
    r = 1 / np.clip(points.u, 1e-4, 1 / (horizon(a) + 1e-4))
    mu = np.clip(points.mu, -1, 1)
    shift = np.where(points.weight > 0, _blueshift(a, flow.rotation, r, mu, points.momentum), 1)
    density = np.exp(-((r / flow.size) ** 2 + (flow.thinness * mu) ** 2) / 2)
    length = shift * (r**2 + (a * mu) ** 2) * points.weight * MASS * units.SUN
    column = EMISSIVITY * density * length
    emission = column * shift ** (-flow.index - 3)
    depth = flow.absorption * column * shift ** (-flow.index - ABSORPTION_INDEX)
    return transfer(emission, depth).intensity


@numba.vectorize
def _blueshift(a: float, rotation: float, r: float, mu: float, momentum: float) -> float:
    """Return the frequency in the gas over that at the camera, for a photon of this angular momentum."""
    g_tt, g_tp, g_pp, _ = metric(a, r, mu)
    determinant = g_tt * g_pp - g_tp**2
    up_tt = g_pp / determinant
    up_tp = -g_tp / determinant
    up_pp = g_tt / determinant
    cylinder = r * math.sqrt(1 - mu**2)
    own = rotation * cylinder**1.5 / (1 + cylinder)  # the gas's angular momentum
    norm = math.sqrt(-(up_tt - 2 * own * up_tp + own**2 * up_pp))
    return (own * up_tp - up_tt - momentum * (own * up_pp - up_tp)) / norm
