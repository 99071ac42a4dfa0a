"""Read and measure 320-pixel polarized ipole files, against ehtim's fewer quantities, and a gzipped FITS movie."""

import gzip
import io
import os
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from astropy.io import fits
from threadpoolctl import threadpool_limits

from benchmarks.inputs import library
from benchmarks.report import fee, table, timed
from pipelines.images.measuring import measure_files
from pipelines.images.observables import measure
from pipelines.images.readers import read_frames, read_image

EHTIM_FILES = 30
MOVIES = ((400, 32), (1600, 32), (400, 64), (1600, 64), (400, 160))  # frames, and pixels a side


def by_ehtim(path):
    import ehtim

    image = ehtim.image.load_image(str(path))
    blurred = image.blur_circ(20 * ehtim.RADPERUAS, 20 * ehtim.RADPERUAS)
    return (
        image.total_flux(),
        image.lin_polfrac(),
        image.circ_polfrac(),
        blurred.mavg(),
        blurred.betamodes([1, 2, 3, 4, 5], verbose=False),
    )


def ipole_files():
    folder = library("polarized")
    paths = sorted(folder.rglob("*.h5"))
    with threadpool_limits(1), redirect_stdout(io.StringIO()):
        one_core = timed(lambda: [measure(read_image(path)) for path in paths], 5) / len(paths)
        by_ehtim(paths[0])
        theirs = timed(lambda: [by_ehtim(path) for path in paths[:EHTIM_FILES]], 3) / EHTIM_FILES
    seconds = {
        "ehtim, one core": theirs,
        "One core": one_core,
        "All cores": timed(lambda: measure_files(paths), 3) / len(paths),
        f"`fee measure`, {len(paths)} files, with start-up": fee("measure", folder) / len(paths),
    }
    table(["", "ms an image", "Times ehtim"], [(name, 1e3 * each, theirs / each) for name, each in seconds.items()])
    print(f"`fee measure` on one file: {fee('measure', paths[0]):.2f} s\n")


def write_movie(path, frames, pixels):
    """Write a synthetic ring with noise in every pixel, in double precision as ehtim writes."""
    radius = np.hypot(*np.meshgrid(*[np.linspace(-80, 80, pixels)] * 2))
    ring = np.exp(-(((radius - 20) / 15) ** 2))
    planes = ring * np.random.default_rng(0).uniform(0.5, 1.5, (frames, pixels, pixels))
    step = 160 / pixels
    cards = {"CDELT1": -step, "CDELT2": step, "CUNIT1": "uas", "CUNIT2": "uas", "CTYPE3": "TIME", "CDELT3": 60}
    fits.PrimaryHDU(planes, fits.Header(cards | {"SYNTHETI": True})).writeto(path)


def gzipped_movie(path, frames):
    """Return the seconds to decompress a movie, and what three ways of reading it take as multiples of that."""

    def afresh(work):
        def run():
            os.utime(path)  # The unpacked copy is then made again.
            work()

        return timed(run, 3)

    def shuffled():
        for frame in np.random.default_rng(0).permutation(frames):
            read_image(path, frame)

    def in_order():
        for _ in read_frames(path):
            pass

    unzipping = timed(lambda: gzip.decompress(path.read_bytes()), 3)
    return unzipping, *(afresh(work) / unzipping for work in (in_order, shuffled, lambda: measure_files([path])))


def gzipped_movies():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for frames, pixels in MOVIES:
            path = Path(folder) / f"{frames}-{pixels}.fits.gz"
            write_movie(path, frames, pixels)
            rows.append((f"{frames:,} frames of {pixels} pixels", *gzipped_movie(path, frames)))
    head = [
        "Gzipped FITS",
        "Decompress, s",
        "Read in order, times that",
        "Frame by frame, shuffled",
        "Read and measure",
    ]
    table(head, rows)


if __name__ == "__main__":
    ipole_files()
    gzipped_movies()
