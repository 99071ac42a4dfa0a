"""The benchmarks' synthetic libraries and projects. They take 11 GB, and are kept in build/bench or FEE_BENCH.

`python -m benchmarks.inputs` makes those that are missing, which takes about half an hour for all of them.
"""

import os
import shutil
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

import pipelines
from pipelines.cnn.cavities import outline_library
from pipelines.cnn.models import active_run
from pipelines.demo import SAMPLE_RUNS
from pipelines.images.readers import read_image
from pipelines.indexing_job import indexed_and_scored
from pipelines.practice.plan import Practice
from pipelines.practice.writing import simulate

ROOT = Path(os.environ.get("FEE_BENCH", Path(__file__).parents[1] / "build" / "bench"))
GRID = {"size": "paper", "movies": 0, "electrons": ["thermal"], "stokes_i": True, "pixels": 32}
SPINS = np.linspace(-0.95, 0.95, 20).tolist()
PLANS = {
    "small": Practice(seed=21),
    "movie": Practice(seed=22, snapshots=0, frames=5001, pixels=320, stokes_i=True),
    "polarized": Practice(seed=23, spins=[0.5], states=["MAD"], snapshots=150, movies=0, pixels=320),
    "labelled": Practice(
        seed=24, snapshots=75, movies=0, r_high=[1, 10, 40, 160], frequencies=[228], stokes_i=True, pixels=128
    ),
    "10,000": Practice(seed=25, snapshots=70, **GRID),
    "100,000": Practice(seed=26, snapshots=695, **GRID),
    "movies-5000": Practice(seed=27, spins=SPINS, states=["MAD"], snapshots=0, movies=20, frames=5000, pixels=32),
}
ANNOTATOR = "synthetic truth"


def library(name: str) -> Path:
    folder = ROOT / "libraries" / name
    if not (folder / "truth.csv").exists():
        simulate(folder, PLANS[name])
    return folder


def long_movie() -> Path:
    """Return a folder with 50,010 frames of 32 pixels in one ehtim file.

    They are the frames of the 320-pixel movie, shrunk, and repeated ten times with noise.
    """
    path = ROOT / "libraries" / "long" / "movie.h5"
    if not path.exists():
        files = sorted(library("movie").rglob("*.h5"))
        frames = [read_image(file).i.reshape(32, 10, 32, 10).sum(axis=(1, 3)) for file in files]
        noise = np.random.default_rng(0).uniform(0.9, 1.1, (50_010, 1, 1)).astype("f")
        path.parent.mkdir(parents=True, exist_ok=True)
        with h5py.File(path, "w") as file:
            file["I"] = np.tile(frames, (10, 1, 1)) * noise
            file["times"] = np.arange(50_010) / 100
            file.create_group("header").attrs.update({"psize": np.bytes_("2.4e-11"), "rf": np.bytes_("2.3e11")})
    return path.parent


def emptied(name: str) -> Path:
    """Return the place of a project, with nothing there."""
    root = ROOT / "projects" / name
    shutil.rmtree(root, ignore_errors=True)
    return root


def fresh(name: str, *sources: Path, labelled: bool = False):
    project = pipelines.create_project(emptied(name), owner="owner")
    if sources:
        project.add(*sources)
    if labelled:
        project.import_labels(sources[0] / "truth.csv", annotator=ANNOTATOR)
    return project


def make_snapshots(name: str, images: str) -> None:
    """Make a project of labelled snapshots, with a `quick` run and the demo's forecast and fit."""
    project = fresh(name, library(images), labelled=True)
    shutil.copytree(SAMPLE_RUNS, project.root / "runs", dirs_exist_ok=True)
    project.train(recipe="quick")


def make_movies(name: str) -> None:
    """Make a project of 100,000 scored frames in 20 movies, of which every hundredth is labelled."""
    folder = library(name)
    project = fresh(name, folder)
    pd.read_csv(folder / "truth.csv").iloc[::100].to_csv(folder / "some.csv", index=False)
    project.import_labels(folder / "some.csv", annotator=ANNOTATOR)
    project.train(recipe="quick")


MAKERS = {
    "startup": partial(make_snapshots, images="small"),
    "big": partial(make_snapshots, images="100,000"),
    "movies-5000": make_movies,
    "movie": lambda name: fresh(name, library("movie")),
    "long": lambda name: fresh(name, long_movie()),
}


def kept(name: str):
    """Return one of the projects of `MAKERS`, which is made only once. Nothing has been read from it yet."""
    finished = ROOT / "projects" / name / "finished"
    if not finished.exists():
        MAKERS[name](name)
        finished.touch()
    return pipelines.open_project(finished.parent)


def prepare() -> None:
    """Make what is missing, and whatever scores and outlines other shipped weights have outdated."""
    for name in PLANS:
        library(name)
    for name in MAKERS:
        project = kept(name)
        indexed_and_scored(project)
        outline_library(project, active_run(project))


if __name__ == "__main__":
    prepare()
