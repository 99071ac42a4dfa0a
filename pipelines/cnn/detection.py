"""Detect eruptions in image files, without a project."""

import math
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from pipelines.cnn.devices import torch_threads
from pipelines.cnn.familiarity import Validity
from pipelines.cnn.fused_networks import Scorer
from pipelines.cnn.importing import import_ensemble
from pipelines.cnn.inputs import input_and_traits
from pipelines.cnn.outlines import cavity_columns, outline_of
from pipelines.cnn.recipes import MEMBERS, Design
from pipelines.cnn.schema import COLUMNS, VOTES
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.traits import TRAITS, has_scale
from pipelines.cnn.verdicts import verdicts
from pipelines.errors import UserError
from pipelines.files import stamp
from pipelines.images.image import Image
from pipelines.images.measuring import File, Findings, Measured, sound_frames, survey
from pipelines.jobs.cores import cores, using_cores
from pipelines.jobs.progress import Progress, silent

FILES_A_TASK = 128
WORTH_SPREADING = 2000  # files; fewer are done before workers have imported torch
IMAGES_A_BATCH = 64

LEADING = ["path", "frame", "probability", "consensus", "outside_training_range", "cavity_area", "cavity_angle"]
TRAILING = ["majority", "unfamiliar", "scale_from_ring", "time", "synthetic"]


@dataclass(frozen=True, eq=False)
class _Detector:
    design: Design
    scorer: Scorer
    validity: Validity


def detect(
    *paths: str | Path,
    model: str | Path | None = None,
    theta_g: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Return the table of `fee detect` for some files or folders. Each file that cannot be read gives a warning."""
    with using_cores(workers):
        found = detect_files(paths, model=[Path(model)] if model else [], theta_g=theta_g, scheduler=scheduler)
    if found.table.empty and found.problems:
        raise found.problems[0]
    for problem in found.problems:
        warnings.warn(str(problem), stacklevel=2)
    return found.table


def detect_files(
    paths: Iterable[str | Path],
    *,
    model: Sequence[Path] = (),
    theta_g: float | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Measured:
    """Return a row for every frame of the files, and of those under any folders. Bad files stop nothing.

    `model` is one exported file or five .pth files, and by default the starter detector. `theta_g`, in μas, serves the
    files that give none.
    """
    if theta_g is not None and not 0 < theta_g < math.inf:
        raise UserError(f"θ_g must be a positive number of μas, not {theta_g:g}.")
    files = tuple(path.expanduser().absolute() for path in model) or (STARTER_FILE,)
    validity = _detector(files).validity  # A bad model is refused before any image is read.
    work = partial(_detect_in_files, files, theta_g or math.nan)
    rows, problems = survey(
        paths, work, stage="Detecting", batch=FILES_A_TASK, few=WORTH_SPREADING, scheduler=scheduler, progress=progress
    )
    sizes = [name for name in cavity_columns([]) if name not in LEADING]
    table = pd.DataFrame(rows, columns=[*LEADING, *sizes, *TRAILING, "inclination"])
    table = _without_edge_on_verdicts(table, validity).drop(columns="inclination")
    types = {name: kind for name, kind in COLUMNS.items() if name in table}
    return Measured(table.astype(types | {"time": "float64"}), problems)


def _without_edge_on_verdicts(table: pd.DataFrame, validity: Validity) -> pd.DataFrame:
    """Return the table with no verdict on a movie that is seen too near edge-on. A folder counts as one simulation."""
    images = table.assign(simulation=table["path"].map(os.path.dirname))
    reasons = validity.with_edge_on_movies(table["unfamiliar"], images)
    is_edge_on = reasons == "edge-on"
    return table.assign(
        **{name: table[name].mask(is_edge_on) for name in [*VOTES, *cavity_columns([])]},
        outside_training_range=table["outside_training_range"].mask(is_edge_on, 1),
        unfamiliar=reasons,
    )


def _detector(files: tuple[Path, ...]) -> _Detector:
    """Return the detector in some files, which a process keeps until they change."""
    return _loaded(files, tuple(map(stamp, files)))


@lru_cache(maxsize=1)
def _loaded(files: tuple[Path, ...], version: object) -> _Detector:
    ensemble = import_ensemble(list(files))
    return _Detector(ensemble.design, Scorer(ensemble.networks()), ensemble.validity)


def _detect_in_files(model: tuple[Path, ...], theta_g: float, files: list[File]) -> list[Findings]:
    """Return each file's rows and problems. This may run on a worker."""
    findings = [Findings(file.order) for file in files]
    frames = (
        (found, {"path": str(file.given), "frame": frame}, image)
        for file, found in zip(files, findings, strict=True)
        for frame, image in sound_frames(file, found, intensity_only=True)
    )
    while batch := list(islice(frames, IMAGES_A_BATCH)):
        with torch_threads(cores()):
            table = _detect_in_images(_detector(model), [image for _, _, image in batch], theta_g)
        for (found, place, _), row in zip(batch, table.to_dict("records"), strict=True):
            found.rows.append(place | {str(name): value for name, value in row.items()})
    return findings


def _detect_in_images(detector: _Detector, images: list[Image], given_theta_g: float) -> pd.DataFrame:
    thetas = [image.header.theta_g or given_theta_g for image in images]
    seen = [input_and_traits(image, detector.design, theta_g) for image, theta_g in zip(images, thetas, strict=True)]
    traits = np.array([own for _, own in seen], TRAITS)
    probabilities = detector.scorer.probabilities(torch.stack([pixels for pixels, _ in seen])[:, None])
    probabilities[~has_scale(traits)] = np.nan

    inclinations = np.array([image.header.inclination for image in images], float)
    looks = pd.DataFrame(detector.validity.measures(traits) | {"inclination": inclinations})
    reasons = detector.validity.reasons(looks)
    gives_scale = np.isfinite(thetas) & [image.pixel_size is not None for image in images]
    if detector.design.field is None:  # Networks that learnt without a scale cannot resample.
        reasons = reasons.mask(gives_scale, "scale")
    table = verdicts(pd.DataFrame(probabilities, columns=MEMBERS), reasons).drop(columns=MEMBERS)

    erupting = zip(images, thetas, table["consensus"] == 1, strict=True)
    outlines = [outline_of(image, theta_g) if is_fee else None for image, theta_g, is_fee in erupting]
    return table.join(cavity_columns(outlines)).assign(
        unfamiliar=reasons.astype("str"),
        scale_from_ring=has_scale(traits) & ~gives_scale & (detector.design.field is not None),
        time=[image.header.time for image in images],
        inclination=inclinations,
        synthetic=[image.header.synthetic for image in images],
    )
