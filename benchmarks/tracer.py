"""Ray-trace a RIAF. ipole does not install from a registry; its published figure is 2,200 µs a ray."""

import os
import tempfile
import time

import numpy as np

from benchmarks.report import fee, table, timed
from pipelines.kerr.riaf import Camera
from pipelines.kerr.tracer import trace
from pipelines.riaf.library import flow_at
from pipelines.riaf.space import prior_points

FLOWS = 12
DENSITY = 3e7
IMAGE = "riaf image --spin 0.9 --inclination 60 --height 0.3 --keplerian 0.8"


def row(pixels):
    flows = [flow_at(point) for point in prior_points(FLOWS, seed=pixels)]

    def fluxes(step=1.0):
        camera = Camera(pixels=pixels, supersample=1, step=step)
        return np.array([trace(flow, camera, density=DENSITY).image.i.sum() for flow in flows])

    per_ray = 1e6 / (FLOWS * pixels**2)
    wall = per_ray * timed(fluxes, 3)
    cpu = per_ray * timed(fluxes, clock=time.process_time)
    worst = abs(fluxes() / fluxes(step=0.1) - 1).max()
    return pixels, wall, cpu, f"{worst:.2%}"


if __name__ == "__main__":
    table(
        ["Pixels a side", "µs a ray", "CPU µs a ray", "Worst flux error against a tenth of the step"],
        map(row, (64, 320)),
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        command = [*IMAGE.split(), "-o", f"{folder}/riaf.h5"]
        print(f"`fee riaf image`: {fee(*command):.1f} s with the first compile, then {fee(*command):.1f} s.")
        print(f"`fee simulate`: {fee('simulate', f'{folder}/small', '--seed', 9):.1f} s.\n")
