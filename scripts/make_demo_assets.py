"""Make assets/demo: `python scripts/make_demo_assets.py [MAD_MOVIE_FOLDER]`.

With a folder, reduce its files to the sample. Then train the run that the demo opens with, on the starter labels.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

from pipelines.cnn.jobs import TrainSpec
from pipelines.cnn.models import LABELS, frozen_labels
from pipelines.demo import SAMPLE, make_demo
from pipelines.jobs.launch import complete

BITS = 5  # of each number's mantissa: within 1.6%
FLOOR = 1e-6  # of the peak; fainter pixels become zero
HEADER = "Mdot header/t header/freqcgs header/scale header/dsource header/evpa_0 header/units/L_unit"
HEADER += " header/camera/dx header/camera/dy header/camera/thetacam header/electrons/rlow header/electrons/rhigh"


def rounded(values: np.ndarray) -> np.ndarray:
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + (1 << 22 - BITS)) >> 23 - BITS << 23 - BITS).view(np.float32)


def reduce(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for path in source.glob("*.h5"):
        with h5py.File(path) as old, h5py.File(target / path.name, "w", libver=("v108", "v108")) as new:
            for name in HEADER.split():
                new[name] = old[name][()]
            lit = old["pol"][..., 0] > FLOOR * old["pol"][..., 0].max()
            for name, data in (("pol", np.where(lit[..., None], old["pol"], 0)), ("tau", np.where(lit, old["tau"], 0))):
                new.create_dataset(
                    name, data=rounded(data), chunks=(96, 96, 1)[: data.ndim], shuffle=True, compression=9
                )
    for name in ("log.out", "model_labels.csv"):
        shutil.copyfile(source / name, target / name)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        reduce(Path(sys.argv[1]), SAMPLE / "mad-movie")
    with tempfile.TemporaryDirectory() as scratch:
        run = complete(make_demo(Path(scratch), practice=False, run=False), TrainSpec(recipe="quick"))
        labels = frozen_labels(run)
        labels.assign(path=[f"mad-movie/{Path(path).name}" for path in labels["path"]]).to_parquet(run.folder / LABELS)
        run.report(run.status().model_copy(update={"host": "", "pid": 0}))
        shutil.rmtree(SAMPLE / "run", ignore_errors=True)
        shutil.copytree(run.folder, SAMPLE / "run")
        print(run.status().message)
