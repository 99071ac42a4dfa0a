"""Trace GRMHD dumps. ipole installs from no registry; set IPOLE to its program to time it beside ours."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

import h5py
from scipy.ndimage import zoom

from benchmarks.report import SHARED, fee, table, timed
from pipelines.grmhd.revisiting import retrace

DUMPS = sorted((SHARED / "mad-dumps" / "MAD_a+0.2").glob("dump*.h5"))[:100]
MASS_UNITS = {1: 1.5e25, 10: 3e25, 160: 9e25}  # by R_high
RESOLVED = (288, 128, 128)
PUBLISHED_IPOLE = 9000.0  # µs a ray


def ipole_microseconds(folder):
    """Returns ipole's time a ray on one core at its default step, or the published figure without the program."""
    if "IPOLE" not in os.environ:
        return PUBLISHED_IPOLE
    flags = "--MBH=6.2e9 --dsource=16.9e6 --M_unit=1.5e25 --trat_large=1 --thetacam=163 --freqcgs=228e9 --fov=160"
    flags += " --nx=40 --ny=40 --outfile=ipole.h5"
    command = [os.environ["IPOLE"], f"--dump={DUMPS[50]}", *flags.split()]
    one_core = os.environ | {"OMP_NUM_THREADS": "1"}
    return timed(lambda: subprocess.run(command, cwd=folder, env=one_core, check=True, capture_output=True)) / 1600e-6


def series_row(folder, r_high, baseline):
    flags = "--pixels", 256, "--r-high", r_high, "--m-unit", MASS_UNITS[r_high]
    seconds = fee("trace", *DUMPS, "-o", folder / f"r_high_{r_high}", *flags)
    microseconds = seconds / len(DUMPS) / 256**2 * 1e6
    return r_high, seconds, microseconds, f"{baseline:,.0f}", f"{baseline / microseconds:,.0f}"


def write_resolved(source, path):
    """Interpolate a coarse dump onto as many zones as a resolved one has. It is no more turbulent for that."""
    path.parent.mkdir(exist_ok=True)
    with h5py.File(source) as coarse, h5py.File(path, "w") as fine:
        coarse.copy("header", fine)
        coarse.copy("t", fine)
        primitives = coarse["prims"][()]
        factors = [wanted / given for wanted, given in zip(RESOLVED, primitives.shape, strict=False)]
        stored = fine.create_dataset("prims", (*RESOLVED, 8), "f4", chunks=(16, *RESOLVED[1:], 8))
        for variable in range(8):
            stored[..., variable] = zoom(primitives[..., variable], factors, order=1, grid_mode=True, mode="nearest")
        for axis, factor in enumerate(factors, start=1):
            fine[f"header/geom/dx{axis}"][()] = coarse[f"header/geom/dx{axis}"][()] / factor


def main(folder):
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    first, second = (fee("trace", DUMPS[0], "-o", folder / name, "--pixels", 16) for name in ("cold", "warm"))
    print(f"The first run after installing compiles for {first - second:.0f} s.\n")
    baseline = ipole_microseconds(folder)
    head = ["100 dumps at 256 pixels: R_high", "Seconds", "µs a ray", "ipole, one core", "Ratio"]
    table(head, (series_row(folder, r_high, baseline) for r_high in MASS_UNITS))
    seconds = fee("trace", *DUMPS, "-o", folder / "fitted", "--pixels", 256)
    print(f"With the fit of the mass unit: {seconds:.1f} s.")

    image = sorted((folder / "r_high_1").glob("*.h5"))[10]
    retrace(image, inclination=160, r_high=1)
    places = [(17, 1), (60, 10), (90, 40), (120, 160), (150, 20)]
    times = sorted(timed(lambda: retrace(image, inclination=i, r_high=r)) for i, r in places)
    print(f"From a new camera at 128 pixels: {times[2]:.2f} s in the median, and {times[-1]:.2f} s at most.")

    resolved = [folder / "resolved" / path.name for path in DUMPS[38:41]]
    for source, path in zip(DUMPS[38:41], resolved, strict=True):
        write_resolved(source, path)
    first = fee("trace", resolved[0], "-o", folder / "one", "--m-unit", 1.5e25)
    three = fee("trace", *resolved, "-o", folder / "three", "--m-unit", 1.5e25)
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"288 x 128 x 128 zones at 320 pixels: one dump {first:.1f} s, three {three:.1f} s, in {memory:.1f} GB.\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
