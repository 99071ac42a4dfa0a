"""Read a 320-pixel polarized ipole file and measure everything, against ehtim's fewer quantities."""

import io
from contextlib import redirect_stdout

from threadpoolctl import threadpool_limits

from benchmarks.inputs import library
from benchmarks.report import fee, table, timed
from pipelines.images.measuring import measure_files
from pipelines.images.observables import measure
from pipelines.images.readers import read_image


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


if __name__ == "__main__":
    paths = sorted(library("polarized").rglob("*.h5"))
    with threadpool_limits(1), redirect_stdout(io.StringIO()):
        one = timed(lambda: [measure(read_image(path)) for path in paths], 5) / len(paths)
        by_ehtim(paths[0])
        theirs = timed(lambda: [by_ehtim(path) for path in paths[:30]], 3) / 30
    every = timed(lambda: measure_files(paths), 3) / len(paths)
    rows = [
        ("ehtim, one core", theirs),
        ("One core", one),
        ("All cores", every),
        (f"`fee measure`, {len(paths)} files, with start-up", fee("measure", library("polarized")) / len(paths)),
    ]
    table(["", "ms an image", "Times ehtim"], [(name, 1e3 * seconds, theirs / seconds) for name, seconds in rows])
    print(f"`fee measure` on one file: {fee('measure', paths[0]):.2f} s\n")
