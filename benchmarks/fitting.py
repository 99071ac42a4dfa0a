"""One likelihood against ehtim's sampling alone, and a quick fit."""

import sys
import tempfile
from contextlib import redirect_stdout

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.ladder import POINT
from benchmarks.report import SHARED, fee, table, timed
from pipelines.fitting.data import prepare
from pipelines.fitting.likelihood import Likelihood
from pipelines.fitting.options import FitOptions
from pipelines.riaf.surrogate import surrogate
from pipelines.vlbi.mock import MockOptions, observe
from pipelines.vlbi.uvfits import write_uvfits


def row(observations):
    with redirect_stdout(sys.stderr):
        import ehtim

    likelihood = Likelihood(prepare(observations, FitOptions()), surrogate("thick"))
    unit, image = np.random.default_rng(0).random((640, 8)), surrogate("thick").image(POINT)
    theirs = ehtim.image.Image(image.i, image.pixel_size[0] * ehtim.RADPERUAS, 17.76, -29.0)
    spots = 1e9 * np.c_[likelihood.u, likelihood.v].astype(float)
    with threadpool_limits(1), redirect_stdout(sys.stderr):
        likelihood(unit[:2])
        baseline = min(
            timed(lambda: theirs.sample_uv(spots, ttype=kind, verbose=False), 3)
            for kind in ("fast", "nfft")
            if kind == "fast" or _has_nfft(theirs)
        )
        ours = timed(lambda: [likelihood(batch) for batch in np.split(unit, 20)], 3) / len(unit)
    return len(spots), 1e3 * baseline, 1e3 * ours, baseline / ours


def _has_nfft(image):
    try:
        image.sample_uv(np.ones((2, 2)), ttype="nfft", verbose=False)
    except Exception:
        return False
    return True


def observations(folder):
    """The EHT's four files of April 6 and 7, or where they are absent, mocks."""
    if files := sorted(SHARED.glob("eht2017/*norm*.uvfits")):
        return files
    image, files = surrogate("thick").image(POINT, flux=2.4), [f"{folder}/{seed}.uvfits" for seed in range(4)]
    for seed, path in enumerate(files):
        write_uvfits(observe(image, MockOptions(seed=seed, scatter=True)), path)
    return files


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files = observations(folder)
        table(
            ["Visibilities", "ehtim's `sample_uv`, ms", "A likelihood, ms", "Speed-up"], map(row, (files[-1:], files))
        )
        seconds = fee("fit", files[-1], "--quick", "-o", f"{folder}/quick.nc")
        print(f"`fee fit --quick`, both surrogates: {seconds:.0f} s\n")
