"""How many labels the starter detector needs on kinds of image that it never saw, beside `standard` from ImageNet.

The images are synthetic practice flows, changed as `KINDS` says. Each figure is one network's, on another seed's flows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy import ndimage
from torch import Tensor

from benchmarks.report import table
from pipelines.cnn.augmentation import ORIENTATIONS, oriented
from pipelines.cnn.ensemble import load_ensemble, starting_weights
from pipelines.cnn.fused_networks import FeatureExtractor, Scorer
from pipelines.cnn.inputs import network_input
from pipelines.cnn.metrics import statistics
from pipelines.cnn.network import network
from pipelines.cnn.pretrained import weights_file
from pipelines.cnn.recipes import FOLDS, IMAGENET_RECIPES, PAPER_FIELD, RECIPES, Recipe
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.trainers import TRAINERS, starting_model
from pipelines.images.blur import blur
from pipelines.images.image import Image
from pipelines.practice.eruptions import FEE_SIZE
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import THETA_G, Imager
from pipelines.practice.plan import Model

BLUR = 8.0  # μas
NOISE = 0.02  # of the brightest pixel
OFFSET = 3.0  # GM/c²
SPINS = -0.5, 0.3, 0.9
SNAPSHOTS = 300  # of each spin
LABELS = 25, 50, 100, 200, 400
DRAWS = 3


@dataclass(frozen=True, eq=False)
class Labelled:
    images: list[Image]
    fee: pd.Series

    def inputs(self, recipe: Recipe) -> Tensor:
        design = recipe.design_for(PAPER_FIELD)
        return torch.stack([network_input(image, design, THETA_G) for image in self.images])[:, None]

    def changed(self, change: Callable[[Image], Image]) -> "Labelled":
        return Labelled([change(image) for image in self.images], self.fee)

    def sample(self, count: int, seed: int) -> "Labelled":
        drawn = self.fee.sample(count, random_state=seed)
        return Labelled([self.images[place] for place in drawn.index], drawn.reset_index(drop=True))


def blurred(image: Image) -> Image:
    assert image.pixel_size
    return replace(image, i=blur(image.i, image.pixel_size, BLUR))


def noisy(image: Image) -> Image:
    seed = image.i.view(np.uint32).sum()  # Each image gets its own noise, and the same in every run.
    rng = np.random.default_rng(seed)
    noise = NOISE * image.i.max() * rng.standard_normal(image.i.shape, np.float32)
    return replace(image, i=(image.i + noise).clip(min=0))


def off_centre(image: Image) -> Image:
    assert image.pixel_size
    columns = round(OFFSET * THETA_G / image.pixel_size[0])
    return replace(image, i=ndimage.shift(image.i, (0, columns), order=0))


KINDS = {"Blurred": blurred, "Noisy": noisy, "Off centre": off_centre}


def flows(seed: int) -> Labelled:
    images = []
    fee = []
    for spin in SPINS:
        imager = Imager(Simulation("MAD", spin, seed), 163.0, 96)
        for number in range(SNAPSHOTS):
            snapshot = imager.snapshot(1000.0 + 400 * number)
            model = Model((1, 40)[number % 2], 228, "thermal")
            images.append(imager.image(snapshot, model, polarized=False))
            fee.append(float(snapshot.cavity >= FEE_SIZE))
    return Labelled(images, pd.Series(fee))


def trained(recipe: Recipe, labelled: Labelled, seed: int) -> torch.nn.Sequential:
    """Return the network of one fold, which learns from four fifths of the labels as in `fee train`."""
    design = recipe.design_for(PAPER_FIELD)
    start = STARTER_FILE if design.backbone == "starter" else weights_file()
    whole = network(design)
    whole.load_state_dict(starting_weights(design, start, seed), strict=False)
    inputs = labelled.inputs(recipe)
    if design.head == "probe":
        extractor = FeatureExtractor(whole)
        turned = [oriented(inputs, torch.full((len(inputs),), number)) for number in range(ORIENTATIONS)]
        inputs = torch.stack([extractor(images) for images in turned], dim=1)
    rows = pd.DataFrame({"fee": labelled.fee, "weight": 1.0, "fold": labelled.fee.rank(method="first") % FOLDS})
    torch.manual_seed(seed)
    trainer = TRAINERS[recipe.name](starting_model(design, recipe, start, seed), recipe, inputs, rows, 0)
    whole.load_state_dict(trainer.train(seed), strict=False)
    return whole


def judged(networks: list[torch.nn.Sequential], recipe: Recipe, unseen: Labelled) -> list[str]:
    """Return the mean and the spread of the networks' F1 and ROC-AUC."""
    probabilities = Scorer(networks).probabilities(unseen.inputs(recipe))
    found = pd.DataFrame([statistics(unseen.fee, pd.Series(column)) for column in probabilities.T])
    return [f"{found[name].mean():.3f} ± {found[name].std():.3f}" for name in ("F1", "ROC-AUC")]


def rows(pool: Labelled, unseen: Labelled) -> Iterator[list[object]]:
    yield ["The starter as it ships", 0, *judged(load_ensemble(STARTER_FILE).networks(), RECIPES["quick"], unseen)]
    trials = [(RECIPES[name], count) for name in ("quick", "standard") for count in LABELS]
    for recipe, count in [*trials, (IMAGENET_RECIPES["standard"], LABELS[-1])]:
        networks = [trained(recipe, pool.sample(count, draw), draw) for draw in range(DRAWS)]
        start = "the starter" if recipe.design.backbone == "starter" else "ImageNet"
        yield [f"`{recipe.name}` from {start}", count, *judged(networks, recipe, unseen)]


if __name__ == "__main__":
    pool = flows(seed=0)
    unseen = flows(seed=1)
    for kind, change in KINDS.items():
        table([kind, "Labels", "F1", "ROC-AUC"], rows(pool.changed(change), unseen.changed(change)))
