"""Train a run's five folds, here or on a cluster."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from pipelines.cnn.ensemble import Ensemble, Tensors
from pipelines.cnn.features import features
from pipelines.cnn.inputs import ORIENTATIONS, Source, read_inputs, sources
from pipelines.cnn.models import ENSEMBLE, LABELS, about
from pipelines.cnn.network import head, network
from pipelines.cnn.pretrained import imagenet, project_weights
from pipelines.cnn.recipes import FOLDS, Design, Recipe
from pipelines.cnn.training import Fold
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress
from pipelines.jobs.runs import Run
from pipelines.library.indexing import indexed
from pipelines.project.folder import Project

INPUTS = "inputs.safetensors"
_SEEDING = threading.Lock()  # torch has one generator, and a Dask worker may have many threads.


def train_ensemble(
    project: Project, run: Run, recipe: Recipe, seed: int, progress: Progress, scheduler: str | None
) -> None:
    design, weights = Design(**about(run)["design"]), project_weights(project)
    if not (run.folder / INPUTS).exists():
        wanted = _where_now(project, pd.read_parquet(run.folder / LABELS), progress)
        with atomic(run.folder / INPUTS) as draft:
            save_file({"inputs": training_inputs(project, design, wanted, progress, scheduler)}, draft)

    def step(fold: int, share: float) -> None:
        progress(f"Training fold {fold + 1} of {FOLDS}", round(100 * (fold + share)), 100 * FOLDS)

    train = partial(_train_fold, run, recipe, design, weights, seed, None if scheduler else step)
    waiting = [fold for fold in range(FOLDS) if not _trained(run, fold).exists()]
    for done, _ in enumerate(spread(train, waiting, scheduler=scheduler, inline=True), FOLDS - len(waiting)):
        step(done, 1)
    members = [load_file(_trained(run, fold)) for fold in range(FOLDS)]
    Ensemble(design, members, about(run)["origin"]).save(run.folder / ENSEMBLE)
    for pattern in (INPUTS, "checkpoint-*", "fold-*"):
        for path in run.folder.glob(pattern):
            path.unlink()


def training_inputs(
    project: Project,
    design: Design,
    wanted: list[Source],
    progress: Progress,
    scheduler: str | None,
    orientations: int = ORIENTATIONS,
) -> Tensor:
    """Features for a probe, and otherwise images."""
    if design.head == "probe":
        where = project.cache, project_weights(project), design
        inputs, read = features(*where, wanted, orientations=orientations, progress=progress, scheduler=scheduler)
        flags = read.tolist()
    else:
        inputs, flags = torch.empty(len(wanted), 1, design.pixels, design.pixels, dtype=torch.half), []
        for first in range(0, len(wanted), 256):
            images, read = read_inputs(wanted[first : first + 256], design)
            inputs[first : first + len(images)], flags = images, flags + read.tolist()
            progress("Reading the labelled images", len(flags), len(wanted))
    if not all(flags):
        raise UserError(
            f"{flags.count(False):,} labelled image(s) cannot be read, such as {wanted[flags.index(False)].path}."
            " Bring them back and resume, or rescan the library and train again."
        )
    return inputs


def starting_model(design: Design, recipe: Recipe, weights: Path) -> nn.Sequential:
    """A new head, on ImageNet's backbone unless features stand in for that."""
    if design.head == "probe":
        return nn.Sequential(OrderedDict(head(design, dropout=recipe.dropout)))
    model = network(design, dropout=recipe.dropout)
    model.load_state_dict(imagenet(weights), strict=False)
    return model


def _where_now(project: Project, labels: pd.DataFrame, progress: Progress) -> list[Source]:
    """The library may have moved since the run was prepared."""
    table = indexed(project, progress).drop_duplicates("image_id").set_index("image_id")
    now = table[["path", "frame"]].reindex(labels["image_id"]).set_axis(labels.index)
    return sources(labels.assign(**{name: now[name].fillna(labels[name]) for name in now}))


def _trained(run: Run, fold: int) -> Path:
    return run.folder / f"fold-{fold}.safetensors"


def _train_fold(
    run: Run, recipe: Recipe, design: Design, weights: Path, seed: int, step: Callable[..., None] | None, fold: int
) -> None:
    def watch(share: float) -> None:
        if step:
            step(fold, share)
        elif run.cancelled:
            raise UserError(f"Run {run.id} was cancelled.")

    inputs, rows = load_file(run.folder / INPUTS)["inputs"], pd.read_parquet(run.folder / LABELS)
    with _SEEDING, threadpool_limits(1 if design.head == "probe" else None):  # A head is too small to share out.
        torch.manual_seed(seed * FOLDS + fold)
        kept: Tensors = Fold(starting_model(design, recipe, weights), recipe, inputs, rows, fold).train(
            run.folder, seed, watch
        )
    with atomic(_trained(run, fold)) as draft:
        save_file(kept, draft)
