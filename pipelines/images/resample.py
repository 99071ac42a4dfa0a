"""Stokes I on another grid of pixels."""

import numpy as np
from scipy.interpolate import CubicSpline

from pipelines.images.image import Image


def resampled(image: Image, side: float, pixels: int) -> Image:
    """On `pixels` by `pixels` of `side` μas about the same centre. The flux within both fields is kept."""
    assert image.pixel_size is not None
    plane = image.i.astype(float)
    for axis, size in enumerate(image.pixel_size[::-1]):
        old, new = (
            (np.arange(count + 1) - count / 2) * step for count, step in ((plane.shape[axis], size), (pixels, side))
        )
        running = CubicSpline(old, np.cumulative_sum(plane, axis=axis, include_initial=True), axis=axis)
        plane = np.diff(running(np.clip(new, old[0], old[-1])), axis=axis)
    return Image(i=plane, pixel_size=(side, side), header=image.header)
