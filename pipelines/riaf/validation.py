"""How well a surrogate does on freshly traced images."""

import numpy as np
import pandas as pd

from pipelines.kerr.riaf import Camera
from pipelines.kerr.tracer import trace
from pipelines.riaf.basis import BASELINES
from pipelines.riaf.library import flow_at
from pipelines.riaf.space import FLUXES, PIXEL, PIXELS, RANGES, Depth, prior_points
from pipelines.riaf.surrogate import Surrogate
from pipelines.vlbi.fourier import visibilities


def validate(model: Surrogate, depth: Depth, *, count: int = 300, seed: int = 1) -> pd.DataFrame:
    """Percentiles of the rms visibility error to 9 Gλ (a share of the flux), and of the encoder's errors.

    The points are uniform over the ranges, and no library holds them.
    """
    points, rng = prior_points(count, seed), np.random.default_rng(seed)
    spots = BASELINES * np.sqrt(rng.random(400)) * np.exp(2j * np.pi * rng.random(400))
    camera = Camera(pixels=PIXELS, smooth=True)
    traced = np.array([trace(flow_at(point), camera, flux=FLUXES[depth])[0].i / FLUXES[depth] for point in points], "f")
    misses = [visibilities(image, (PIXEL, PIXEL), spots.real, spots.imag) for image in model.images(points) - traced]
    upright = np.where(points[:, 1, None, None] < 0, traced[:, ::-1], traced)
    points[:, 1] = abs(points[:, 1])
    errors = pd.DataFrame(abs(model.read(upright) - points), columns=[f"encoder_{name}" for name in RANGES])
    errors.insert(0, "visibility", np.sqrt(np.mean(np.abs(misses) ** 2, axis=1)))
    table = errors.quantile([0.5, 0.9, 0.99, 1]).set_axis(["median", "p90", "p99", "worst"]).T
    return table.rename_axis("error").reset_index()
