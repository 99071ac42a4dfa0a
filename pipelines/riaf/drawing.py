"""A surrogate in the ray tracer's place."""

import math
from dataclasses import replace

import numpy as np

from pipelines.errors import UserError
from pipelines.images.image import Image
from pipelines.images.resample import resampled
from pipelines.kerr.riaf import Camera, Riaf, within
from pipelines.riaf.space import FIELD, FLUXES, PIXELS, Depth
from pipelines.riaf.surrogate import surrogate
from pipelines.units import time_scale


def draw(depth: Depth, flow: Riaf, camera: Camera, *, flux: float | None = None) -> Image:
    """The library's image of the flow, scaled to the camera's source and put on its grid."""
    if (flow.infall, flow.temperature, camera.frequency) != (Riaf.infall, None, Camera.frequency):
        raise UserError(
            "A surrogate has its library's infall, temperature and frequency. Leave those out, or trace it."
        )
    within("flux", flux, 1e-9, 1e6, " Jy")
    point = [flow.spin, math.cos(math.radians(flow.inclination)), flow.height, flow.nonthermal, flow.keplerian]
    image, side = surrogate(depth).image(np.array(point), flux=flux or FLUXES[depth]), camera.theta_g * FIELD / PIXELS
    header = replace(image.header, theta_g=camera.theta_g, t_g=time_scale(camera.mass))
    return resampled(
        replace(image, pixel_size=(side, side), header=header), camera.pitch * camera.theta_g, camera.pixels
    )
