"""Carry out a forecast: observe, learn, set the result beside its baselines, and write it down."""

import shutil
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from pipelines.cnn.training_set import relocated
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.forecast import plan as files
from pipelines.forecast.mocks import library_image, mock_features, random_sky
from pipelines.forecast.pictures import FIELD, perfect_picture, seen_picture
from pipelines.forecast.plan import Plan, Summary
from pipelines.forecast.telescopes import Telescope, of_array, of_observation, recorded_placement, usual_placement
from pipelines.jobs.progress import Progress
from pipelines.jobs.runs import Run
from pipelines.library.indexing import indexed
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.signatures.accuracy import held_out_accuracy
from pipelines.signatures.held_out import basis_of, has_both_classes, with_folds
from pipelines.tables.writing import write_table
from pipelines.units import SOURCES
from pipelines.vlbi.mock import SAME_BAND
from pipelines.vlbi.reading import read_observation
from pipelines.words import counted

if TYPE_CHECKING:
    from pipelines.forecast.jobs import ForecastSpec


def telescopes(spec: "ForecastSpec", plan: Plan, run: Run) -> list[Telescope]:
    """Return a telescope for each of the plan's entries, from the run's own copies."""
    source = SOURCES[plan.source]
    chosen: dict[str, Any] = {} if spec.flux is None else {"flux": spec.flux}
    if spec.pa is not None:
        chosen |= {"angle": None if spec.pa == "random" else spec.pa, "of_jet": True}
    made = []
    for entry in plan.entries:
        if entry.is_array:
            placement = replace(usual_placement(source), **chosen)
            made.append(of_array(entry.array(run), source, placement, polarized=plan.polarized))
        else:
            observation = replace(read_observation(entry.path(run), polarized=None), name=entry.name)
            placement = replace(recorded_placement(observation, source), **chosen)
            made.append(of_observation(observation, source, placement, polarized=plan.polarized))
    return made


def carry_out(spec: "ForecastSpec", project: Project, run: Run, progress: Progress) -> None:
    """Write the results of a run that has frozen its inputs. Images that were observed already are not again."""
    from pipelines.forecast.judging import judge  # These load scikit-learn, which `freeze` must not.
    from pipelines.signatures.trees import simple_baselines

    plan = Plan.model_validate_json((run.folder / files.PLAN).read_bytes())
    tried = telescopes(spec, plan, run)
    rows = relocated(pd.read_parquet(run.folder / files.IMAGES), indexed(project, progress))
    features = mock_features(
        rows,
        tried,
        run.folder / files.MOCKS,
        polarized=plan.polarized,
        seed=spec.seed,
        progress=progress,
        scheduler=spec.scheduler,
    )
    observed = rows[np.isfinite(features[0]).all(axis=(1, 2))]
    kept = observed[has_both_classes(observed)]
    if kept.empty:
        shutil.rmtree(run.folder / files.MOCKS)
        raise UserError("The labelled images of a class cannot be read. Bring them back and resume, or rescan.")
    cautions = _cautions(rows, plan, tried)
    if len(observed) < len(rows):
        cautions.append(counted(len(rows) - len(observed), "image[s] could not be observed, and [is|are] left out."))
    rows = with_folds(kept.reset_index(drop=True), spec.seed)
    basis = basis_of(rows, left_out=plan.basis.left_out)

    progress("Training the networks on perfect images", 0, 0)
    perfect = np.full(len(rows), np.nan)
    try:
        if spec.networks and basis.held_out:
            from pipelines.signatures.networks import Probes

            perfect = Probes(project, rows, scheduler=spec.scheduler).held_out(rows, spec.seed)
    except UserError as error:
        cautions.append(f"The networks were not tried on perfect images. {error}")
    beside = simple_baselines(rows, spec.seed) | {"perfect_images": held_out_accuracy(rows, perfect).accuracy}

    judged = []
    for number, (entry, telescope, x) in enumerate(zip(plan.entries, tried, features, strict=True)):
        progress("Learning from each array", number, len(tried))
        judged.append(judge(entry.name, telescope, rows, x[kept.index], spec.seed))
    table = pd.DataFrame([each.row for each in judged]).assign(**beside)
    write_table(table, run.folder / files.TABLE)
    write_table(pd.concat([each.eruptions for each in judged], ignore_index=True), run.folder / files.ERUPTIONS)
    write_table(pd.concat([each.coverage for each in judged], ignore_index=True), run.folder / files.COVERAGE)
    write_table(pd.concat([each.scores for each in judged], ignore_index=True), run.folder / files.SCORES)

    progress("Imaging one eruption with each array", 0, 0)
    pictured = _clearest(rows, perfect)
    with atomic(run.folder / files.PICTURES) as draft:
        save_file({"pictures": _pictures(pictured, tried, spec.seed)}, draft)
    field = FIELD * tried[0].placement.theta_g
    summary = Summary(
        basis=basis,
        cautions=list(filter(None, [basis.caution, *cautions])),
        pictured=pictured["image_id"].tolist(),
        field=field,
    )
    with atomic(run.folder / files.SUMMARY) as draft:
        draft.write_text(summary.model_dump_json(indent=2), encoding="utf-8")
    shutil.rmtree(run.folder / files.MOCKS)


def _cautions(rows: pd.DataFrame, plan: Plan, tried: list[Telescope]) -> list[str]:
    """Return sentences on what the arrays assume, and on where the images do not suit them."""
    cautions = [telescope.night.array.caution for telescope in tried if telescope.night.array]
    if not plan.polarized:
        cautions.append("Some or all of the images have no polarization, so only closure quantities are used.")
    if rows["theta_g"].isna().any():
        cautions.append("Images that do not give their GM/c²D keep their own angular size.")
    for entry, telescope in zip(plan.entries, tried, strict=True):
        frequency = telescope.night.rows.frequency
        if (abs(rows["frequency"] / frequency - 1) > SAME_BAND).any():
            own = rows["frequency"].median()
            cautions.append(f"The images are for {own:.0f} GHz, and {entry.title} observes at {frequency:.0f} GHz.")
    return cautions


def _clearest(rows: pd.DataFrame, perfect: Floats) -> pd.DataFrame:
    """Return the eruption that the networks are surest of, and the surest quiet image, of its series if there is one.

    Without the networks, the size of an image stands in for their probability.
    """
    rows = rows.assign(clarity=perfect if np.isfinite(perfect).all() else rows["fwhm"].fillna(0))
    eruption = rows.loc[rows["fee"] == 1, "clarity"].idxmax()
    quiet = rows[rows["fee"] == 0]
    likeness = sum(quiet[column] == rows.loc[eruption, column] for column in ("simulation", "series"))
    return rows.loc[[eruption, quiet.loc[likeness == np.max(likeness), "clarity"].idxmin()]]


def _pictures(pictured: pd.DataFrame, tried: list[Telescope], seed: int) -> Floats:
    """Return [image, the perfect picture and then each telescope's, row, column], all at one size and angle."""
    pictures = []
    for _, row in pictured.iterrows():
        image = library_image(row)
        skies = []
        for telescope in tried:
            placement = replace(tried[0].placement, size_error=0, frequency=telescope.placement.frequency)
            skies.append(random_sky(image, row["inclination"], placement, np.random.default_rng(seed)))
        theta_g = tried[0].placement.theta_g
        seen = [
            seen_picture(image, sky, telescope, theta_g, np.random.default_rng(seed))
            for sky, telescope in zip(skies, tried, strict=True)
        ]
        pictures.append([perfect_picture(image, skies[0], theta_g), *seen])
    return np.array(pictures, dtype=np.float32)
