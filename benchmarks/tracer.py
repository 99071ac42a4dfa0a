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


def row(pixels):
    flows, camera = [flow_at(point) for point in prior_points(12, seed=pixels)], Camera(pixels=pixels, supersample=1)
    each = [
        timed(lambda: [trace(flow, camera, density=3e7) for flow in flows], 3, clock) / 12 / pixels**2 * 1e6
        for clock in (time.perf_counter, time.process_time)
    ]
    fine = Camera(pixels=pixels, supersample=1, step=0.1)
    errors = [abs(np.divide(*(trace(flow, c, density=3e7)[0].i.sum() for c in (camera, fine))) - 1) for flow in flows]
    return pixels, *each, f"{max(errors):.2%}"


if __name__ == "__main__":
    table(
        ["Pixels a side", "µs a ray", "CPU µs a ray", "Worst flux error against a tenth of the step"],
        map(row, (64, 320)),
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        command = (
            "riaf",
            "image",
            "--spin",
            0.9,
            "--inclination",
            60,
            "--height",
            0.3,
            "--keplerian",
            0.8,
            "-o",
            f"{folder}/riaf.h5",
        )
        print(f"`fee riaf image`: {fee(*command):.1f} s with the first compile, then {fee(*command):.1f} s.")
        print(f"`fee simulate`: {fee('simulate', f'{folder}/small', '--seed', 9):.1f} s.\n")
