"""Train a run's folds, here or on a cluster."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from pipelines.cnn.augmentation import ORIENTATIONS
from pipelines.cnn.devices import torch_threads
from pipelines.cnn.ensemble import Ensemble
from pipelines.cnn.features import features
from pipelines.cnn.fused_networks import Scorer, head_probabilities
from pipelines.cnn.inputs import ReadInputs, read_inputs
from pipelines.cnn.models import ENSEMBLE, LABELS, description
from pipelines.cnn.network import Weights
from pipelines.cnn.pretrained import starting_file
from pipelines.cnn.recipes import FOLDS, Design, Recipe
from pipelines.cnn.scale import NO_SCALE
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.trainers import TRAINERS, starting_model
from pipelines.cnn.training_set import relocated
from pipelines.cnn.traits import Traits, has_scale, unknown_traits
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.jobs.cores import cores
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runs import Run
from pipelines.library.indexing import indexed
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.words import counted

INPUTS = "inputs.safetensors"
SCRATCH_FILES = INPUTS, "checkpoint-*", "fold-*"  # What a run needs only until its ensemble is written.
IMAGES_A_READ = 256


def train_ensemble(
    project: Project, run: Run, recipe: Recipe, seed: int, progress: Progress, scheduler: str | None
) -> None:
    """Write the ensemble of a run that has frozen its labels. Finished folds and epochs are not trained again."""
    about = description(run)
    members = train_folds(project, run, recipe, seed, progress, scheduler)
    ensemble = Ensemble(about.design, members, about.origin)
    if about.design.backbone == "starter":  # A later release may ship another, so the run keeps its own copy.
        ensemble = ensemble.with_backbone(STARTER_FILE)
    ensemble.save(run.folder / ENSEMBLE)
    remove_scratch_files(run)


def train_folds(
    project: Project, run: Run, recipe: Recipe, seed: int, progress: Progress, scheduler: str | None
) -> list[Weights]:
    """Return the weights of a network for each fold of a run's frozen labels, trained on all the other folds."""
    design = description(run).design
    rows = pd.read_parquet(run.folder / LABELS)
    folds = int(rows["fold"].max()) + 1
    if not (run.folder / INPUTS).exists():
        images = relocated(rows, indexed(project, progress))
        inputs = training_inputs(project, design, images, progress=progress, scheduler=scheduler)
        with atomic(run.folder / INPUTS) as draft:
            save_file({"inputs": inputs}, draft)

    def report(fold: int, share: float) -> None:
        progress(f"Training fold {fold + 1} of {folds}", round(100 * (fold + share)), 100 * folds)

    # A worker cannot reach this process's progress, so it checks for itself that the job goes on.
    watch = partial(_stop_if_ended, run) if scheduler else report
    task = _FoldTask(run, recipe, design, starting_file(project, design), seed, watch)
    waiting = [fold for fold in range(folds) if not _fold_file(run, fold).exists()]
    finished = folds - len(waiting)
    for _ in spread(task, waiting, scheduler=scheduler, threaded=True):
        report(finished, 1)
        finished += 1
    return [load_file(_fold_file(run, fold)) for fold in range(folds)]


def held_out_probabilities(
    project: Project,
    design: Design,
    networks: list[Weights],
    rows: pd.DataFrame,
    progress: Progress,
    scheduler: str | None,
) -> tuple[Floats, Traits]:
    """Return each row's P(FEE) by the network that held out its fold, and its traits."""
    read = read_for_training(project, design, rows, orientations=1, progress=progress, scheduler=scheduler)
    _check_usable(read, rows)
    probabilities = np.empty(len(rows))
    with torch_threads(cores()):
        for fold, weights in enumerate(networks):
            is_held = (rows["fold"] == fold).to_numpy()
            inputs = read.values[torch.tensor(is_held)]
            if design.head == "probe":
                found = head_probabilities(design, [weights], inputs[:, 0])
            else:
                found = Scorer(Ensemble(design, [weights]).networks()).probabilities(inputs.float())
            probabilities[is_held] = found[:, 0]
    return probabilities, read.traits


def remove_scratch_files(run: Run) -> None:
    for pattern in SCRATCH_FILES:
        for path in run.folder.glob(pattern):
            path.unlink()


def training_inputs(
    project: Project,
    design: Design,
    images: pd.DataFrame,
    *,
    orientations: int = ORIENTATIONS,
    progress: Progress = silent,
    scheduler: str | None = None,
) -> Tensor:
    """Return the values of `read_for_training`, all of which must be there."""
    found = read_for_training(
        project, design, images, orientations=orientations, progress=progress, scheduler=scheduler
    )
    _check_usable(found, images)
    return found.values


def _check_usable(found: ReadInputs, images: pd.DataFrame) -> None:
    unreadable = images.loc[~found.readable, "path"]
    if len(unreadable):
        raise UserError(
            f"{counted(len(unreadable), 'labelled image[s]')} cannot be read, such as {unreadable.iloc[0]}."
            " Bring them back and resume, or rescan the library and train again."
        )
    unscaled = images.loc[~has_scale(found.traits), "path"]
    if len(unscaled):
        raise UserError(f"{unscaled.iloc[0]}: {NO_SCALE} Set θ_g for its folder.")


def read_for_training(
    project: Project,
    design: Design,
    images: pd.DataFrame,
    *,
    orientations: int,
    progress: Progress,
    scheduler: str | None,
) -> ReadInputs:
    """Return features [image, orientation, feature] for a probe, and otherwise inputs [image, 1, pixels, pixels]."""
    if design.head == "probe":
        return features(project, design, images, orientations=orientations, progress=progress, scheduler=scheduler)
    return _read_in_half_precision(images, design, progress)


def _read_in_half_precision(images: pd.DataFrame, design: Design, progress: Progress) -> ReadInputs:
    inputs = torch.empty(len(images), 1, design.pixels, design.pixels, dtype=torch.half)
    traits = unknown_traits(len(images))
    readable = np.zeros(len(images), bool)
    count = 0
    for first in range(0, len(images), IMAGES_A_READ):
        last = min(first + IMAGES_A_READ, len(images))
        part = read_inputs(images.iloc[first:last], design)
        inputs[count : count + len(part.values)] = part.values
        traits[count : count + len(part.values)] = part.traits
        readable[first:last] = part.readable
        count += len(part.values)
        progress("Reading the labelled images", last, len(images))
    return ReadInputs(inputs[:count], traits[:count], readable)


@dataclass(frozen=True)
class _FoldTask:
    """Trains the fold that it is called with, and writes its weights into the run's folder. It may run on a worker."""

    run: Run
    recipe: Recipe
    design: Design
    starting_file: Path
    seed: int
    watch: Callable[[int, float], None]  # Is told the fold, and the share of it that is done.

    def __call__(self, fold: int) -> None:
        inputs = load_file(self.run.folder / INPUTS)["inputs"]
        rows = pd.read_parquet(self.run.folder / LABELS)
        threads = 1 if self.design.head == "probe" else cores()  # A head is too small to share out.
        with torch_threads(threads):
            torch.manual_seed(self.seed * FOLDS + fold)
            model = starting_model(self.design, self.recipe, self.starting_file, fold)
            trainer = TRAINERS[self.recipe.name](model, self.recipe, inputs, rows, fold)
            weights = trainer.train(self.seed, folder=self.run.folder, step=partial(self.watch, fold))
        with atomic(_fold_file(self.run, fold)) as draft:
            save_file(weights, draft)


def _fold_file(run: Run, fold: int) -> Path:
    return run.folder / f"fold-{fold}.safetensors"


def _stop_if_ended(run: Run, fold: int, share: float) -> None:
    """Stop a worker's fold once its job is cancelled or dead, so that it does not go on beside a resumed one."""
    if run.cancelled or run.status().state != "running":
        raise UserError(f"Run {run.id} was stopped.")
