"""Train the network that outlines cavities, and judge it on what it did not see. It takes about ten minutes.

    python scripts/make_outliner.py IMAGES WORK

IMAGES is what scripts/trace_library.py made, with its dumps still in place. WORK keeps each finished step, so that a
second run only judges. The network first learns practice flows, and then those together with the fluid's cavities.
That second step is repeated without each simulation, which is judged by the network that never saw it.
"""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
from judge_outlines import judge_fluid, judge_practice
from safetensors.numpy import load_file, save_file
from scipy.ndimage import gaussian_filter
from train_outliner import train

from fee_app.cli.output import emit, say
from pipelines.cnn.outliner import WEIGHTS, Weights, polar
from pipelines.grmhd.camera import Camera
from pipelines.grmhd.cavities import largest_patch
from pipelines.grmhd.dumps import read_dump
from pipelines.grmhd.midplane import LENSED_FIELD, LENSED_PIXELS, lensing, midplane
from pipelines.grmhd.origin import dump_of
from pipelines.images.readers import read_image
from pipelines.numerics.arrays import Floats
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import DISTANCE, FIELD, MASS, THETA_G, Imager
from pipelines.practice.plan import Model
from pipelines.practice.truth import cavity_pixels

ASSET = Path(__file__).parents[1] / "assets" / "outliner" / WEIGHTS
FIRST_STEPS = 14_000
SECOND_STEPS = 600
PRACTICE_PARTS = 3  # of each batch of the second step, to one part of the fluid's cavities
SECOND_RATE = 0.2  # of the first's learning rate

SEED = 100  # of the practice flows that train
FLOWS = 48  # each with its own spin and camera
TILTED_EVERY = 3  # One camera in so many is 35° to 65° from the pole, and the others are nearer to it.
IMAGES_A_FLOW = 400
QUIET = 0.12  # the share of them that has no cavity
PIXELS = [64, 96, 96, 128]
SCALE_ERROR = 0.06  # The scale that is found from a ring is about this uncertain.


def example(rng: np.random.Generator, intensity: Floats, field: float, cavity: Floats, cavity_field: float) -> Floats:
    """Return an image and its cavity on the polar grid, at a scale that is a little wrong. Fields are in GM/c²."""
    error = math.exp(SCALE_ERROR * rng.normal())
    pitch = error * field / len(intensity)
    cavity_pitch = error * cavity_field / len(cavity)
    if rng.random() < 0.3:
        intensity = gaussian_filter(intensity, rng.uniform(0.1, 0.6) / pitch)
    return np.stack([polar(intensity, (pitch, pitch)), polar(cavity, (cavity_pitch, cavity_pitch))])


def practice_examples() -> Iterator[Floats]:
    rng = np.random.default_rng(SEED)
    for number in range(FLOWS):
        tilt = rng.uniform(5, 35) if number % TILTED_EVERY else rng.uniform(35, 65)
        simulation = Simulation("MAD", round(rng.uniform(-0.95, 0.95), 3), SEED)
        imager = Imager(simulation, tilt, PIXELS[number % len(PIXELS)])  # Mirroring gives the view from below.
        for eruption in simulation.eruptions[1 : 1 + IMAGES_A_FLOW]:
            age = -0.2 if rng.random() < QUIET else rng.uniform(0.1, 1.3)
            snapshot = imager.snapshot(eruption.start + age * eruption.duration)
            model = Model(rng.choice([1.0, 40.0]), rng.choice([86.0, 228.0, 228.0, 345.0]), "thermal")
            image = imager.image(snapshot, model, polarized=False)
            yield example(rng, image.i, FIELD / THETA_G, cavity_pixels(imager, snapshot), FIELD / THETA_G)


def fluid_examples(images: Path, labels: pd.DataFrame) -> Iterator[Floats]:
    """Yield the images of one simulation that the fluid rule calls FEE, with the direct image of the fluid's cavity."""
    rng = np.random.default_rng(SEED)
    for _, snapshot in labels.groupby("time"):
        paths = [images / path for path in snapshot["path"]]
        dump = dump_of(paths[0])
        assert dump, f"The dump of {paths[0]} is gone."
        plane = midplane(read_dump(dump))
        patch = largest_patch(plane)
        for path in paths:
            image = read_image(path, intensity_only=True)
            header = image.header
            assert image.field_of_view and header.theta_g and header.inclination is not None
            camera = Camera(
                mass=MASS,
                distance=DISTANCE,
                inclination=header.inclination,
                azimuth=header.azimuth or 0.0,
                field_of_view=LENSED_FIELD * THETA_G,
                pixels=LENSED_PIXELS,
            )
            cavity = np.pad(patch.direct_image(lensing(plane.grid, camera)), 1)
            cavity_field = camera.pitch * len(cavity)
            yield example(rng, image.i, image.field_of_view[0] / header.theta_g, cavity, cavity_field)


def kept(path: Path, compute: Callable[[], Weights]) -> Weights:
    """Return the arrays in a file, which is written first if it is not there."""
    if not path.exists():
        say(f"Making {path}")
        save_file(compute(), path)
    return load_file(path)


def main(images: Path, work: Path, /) -> None:
    work.mkdir(parents=True, exist_ok=True)
    labels = pd.read_csv(images / "fluid_labels.csv").query("label == 'fee'")
    simulations = {str(name): own for name, own in labels.groupby(labels["path"].str.split("/").str[0])}
    practice = kept(work / "practice.safetensors", lambda: {"all": np.stack(list(practice_examples()))})["all"]
    fluid = kept(
        work / "fluid.safetensors",
        lambda: {name: np.stack(list(fluid_examples(images, own))) for name, own in simulations.items()},
    )
    first = kept(work / "first.safetensors", lambda: train(None, [practice], FIRST_STEPS, 1.0))

    def without(left_out: str) -> Weights:
        others = np.concatenate([examples for name, examples in fluid.items() if name != left_out])
        path = work / f"without-{left_out}.safetensors"
        return kept(path, lambda: train(first, [practice] * PRACTICE_PARTS + [others], SECOND_STEPS, SECOND_RATE))

    final = without("none")
    ASSET.parent.mkdir(exist_ok=True)
    save_file(final, ASSET)
    angles = [judge_fluid(images, own, without(name)).assign(left_out=name) for name, own in simulations.items()]
    emit(pd.concat(angles), None)
    emit(judge_practice(final), None)


if __name__ == "__main__":
    cyclopts.run(main)
