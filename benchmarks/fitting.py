"""One likelihood against ehtim's sampling alone."""

import sys
import tempfile
from contextlib import redirect_stdout

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.ladder import POINT
from benchmarks.report import SHARED, table, timed
from pipelines.fitting.data import prepare
from pipelines.fitting.options import FitOptions
from pipelines.fitting.problem import Problem
from pipelines.riaf.surrogate import surrogate
from pipelines.vlbi.mock import MockOptions, observe
from pipelines.vlbi.uvfits import write_uvfits


def row(observations):
    with redirect_stdout(sys.stderr):
        import ehtim

    options = FitOptions()
    target = Problem.of(prepare(observations, options), "thick", options).target()
    points = np.random.default_rng(0).random((640, len(target.prior.names)))
    image = surrogate("thick").image(POINT)
    their_image = ehtim.image.Image(image.i, image.pixel_size[0] * ehtim.RADPERUAS, 17.76, -29.0)
    baselines = 1e9 * np.column_stack([target.likelihood.u, target.likelihood.v]).astype(float)
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        target(points[:2])  # This compiles the loops.
        kinds = ["fast", "nfft"] if _has_nfft(their_image) else ["fast"]
        theirs = min(timed(lambda: their_image.sample_uv(baselines, ttype=kind, verbose=False), 3) for kind in kinds)
        ours = timed(lambda: [target(batch) for batch in np.split(points, 20)], 3) / len(points)
    return len(baselines), 1e3 * theirs, 1e3 * ours, theirs / ours


def _has_nfft(image):
    try:
        image.sample_uv(np.ones((2, 2)), ttype="nfft", verbose=False)
    except Exception:
        return False
    return True


def observations(folder):
    """The EHT's four files of April 6 and 7, or where they are absent, mocks."""
    files = sorted(SHARED.glob("eht2017/*norm*.uvfits"))
    if files:
        return files
    image = surrogate("thick").image(POINT, flux=2.4)
    files = [f"{folder}/{seed}.uvfits" for seed in range(4)]
    for seed, path in enumerate(files):
        write_uvfits(observe(image, MockOptions(seed=seed, scatter=True)), path)
    return files


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files = observations(folder)
        titles = ["Visibilities", "ehtim's `sample_uv`, ms", "A likelihood, ms", "Speed-up"]
        table(titles, map(row, (files[-1:], files)))
