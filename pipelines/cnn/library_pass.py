"""Score the inputs that an ensemble has not scored yet, saving as it goes."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from pipelines.cnn.cavities import outline_library
from pipelines.cnn.chunks import PLACE_AND_KEY, in_chunks, network_cost
from pipelines.cnn.crossvalidation import read_for_training
from pipelines.cnn.devices import torch_threads
from pipelines.cnn.ensemble import Ensemble, kept_scorer, load_ensemble
from pipelines.cnn.familiarity import Validity, fit_validity
from pipelines.cnn.features import features
from pipelines.cnn.fused_networks import head_probabilities
from pipelines.cnn.input_keys import distinct_inputs
from pipelines.cnn.inputs import read_inputs
from pipelines.cnn.models import READY, ensemble_file, frozen_labels
from pipelines.cnn.recipes import Design
from pipelines.cnn.score_files import score_rows, stored_scores, write_scores, write_validity
from pipelines.cnn.scores import unfamiliar_note
from pipelines.cnn.starter import is_starter
from pipelines.cnn.training_set import relocated
from pipelines.cnn.traits import has_scale
from pipelines.jobs.cores import cores
from pipelines.jobs.progress import Progress
from pipelines.jobs.runs import Run
from pipelines.library.indexing import indexed
from pipelines.library.relations import unscored_note
from pipelines.project.folder import Project
from pipelines.words import counted

# Networks larger than this, with at least so many images to score, find the consensus before the other probabilities.
LARGEST_IN_ONE_PASS = 128  # pixels
BANDS_FIRST = 1000

PIXELS_A_FILE = 2048 * 96**2  # Scores are saved after this much input, which is about ten seconds' work on a CPU.
FEATURES_A_FILE = 20_000  # Or after the features of so many images.


def score_library(project: Project, run: Run, job: Run, progress: Progress, scheduler: str | None) -> str:
    """Write the missing scores of `run`'s ensemble into `job`'s folder, and return what was done in words."""
    table = indexed(project, progress)
    library = distinct_inputs(table.loc[table["reference"], PLACE_AND_KEY])
    ensemble = load_ensemble(ensemble_file(run))
    labels = frozen_labels(run)
    # The run's statistics rest on its training images as they were then, whatever has changed in the library since.
    trained_on = library.head(0) if labels is None else relocated(labels, table)

    validity = stored_scores(project, run).validity
    if validity is None:
        validity = _first_validity(project, ensemble, trained_on, progress, scheduler)
        write_validity(job, validity)

    scoring = _Pass(project, run, job, ensemble, validity, progress, scheduler)
    lacking_before = len(scoring.lacking(library))
    without_consensus = library[~stored_scores(project, run).is_begun(library)]
    if ensemble.design.pixels > LARGEST_IN_ONE_PASS and len(without_consensus) >= BANDS_FIRST:
        scoring.complete(trained_on)
        scoring.find_consensus(without_consensus)
        (job.folder / READY).touch()
    scoring.complete(pd.concat([trained_on[PLACE_AND_KEY], library]))
    (job.folder / READY).touch()
    outline_library(project, run, progress, scheduler)

    unreadable = len(scoring.lacking(library))
    who = "The starter detector scored" if is_starter(run) else "Scored"
    sentences = [f"{who} {counted(lacking_before - unreadable, 'image[s]')}.", unfamiliar_note(project, run)]
    if unreadable:
        sentences.append(f"{unreadable:,} could not be read; rescan the library.")
    if not is_starter(run):  # Indexing has just said it.
        sentences.append(unscored_note(table))
    return " ".join(filter(None, sentences))


def _first_validity(
    project: Project, ensemble: Ensemble, trained_on: pd.DataFrame, progress: Progress, scheduler: str | None
) -> Validity:
    """Return the range of an ensemble's training images, or the one that it came with if they are not at hand."""
    if trained_on.empty:
        return ensemble.validity
    read = read_for_training(
        project, ensemble.design, trained_on, orientations=1, progress=progress, scheduler=scheduler
    )
    usable = has_scale(read.traits)
    if not usable.any():
        return ensemble.validity
    return fit_validity(read.traits[usable], trained_on[read.readable][usable])


@dataclass(frozen=True, eq=False)
class _Pass:
    """One job's scoring with one run's ensemble."""

    project: Project
    run: Run
    job: Run
    ensemble: Ensemble
    validity: Validity
    progress: Progress
    scheduler: str | None

    def lacking(self, images: pd.DataFrame) -> pd.DataFrame:
        """Return the images that some network has yet to score."""
        return images[~stored_scores(self.project, self.run).is_complete(images)]

    def complete(self, images: pd.DataFrame) -> None:
        """Give the images the probabilities of all networks."""
        wanted = distinct_inputs(self.lacking(images))
        if wanted.empty:
            return
        if self.ensemble.has_starting_backbone():
            for first in range(0, len(wanted), FEATURES_A_FILE):
                self._score_features(wanted.iloc[first : first + FEATURES_A_FILE], first, len(wanted))
        else:
            self._score_images(wanted, "Scoring", consensus_only=False)

    def find_consensus(self, images: pd.DataFrame) -> None:
        """Ask the networks about each image until one says no."""
        wanted = images[~stored_scores(self.project, self.run).is_begun(images)]
        self._score_images(wanted, "Finding the consensus", consensus_only=True)

    def _score_features(self, images: pd.DataFrame, before: int, total: int) -> None:
        """Score some of `total` images, of which `before` are done, from the backbone's kept features."""

        def report(stage: str, done: int, missing: int) -> None:
            self.progress("Scoring", before + len(images) - missing + done, total)

        design = self.ensemble.design
        found = features(self.project, design, images, orientations=1, progress=report, scheduler=self.scheduler)
        if found.readable.any():
            with torch_threads(cores()):
                probabilities = head_probabilities(design, self.ensemble.members, found.values[:, 0])
            write_scores(self.job, [score_rows(images[found.readable], probabilities, found.traits, self.validity)])

    def _score_images(self, images: pd.DataFrame, stage: str, *, consensus_only: bool) -> None:
        design = self.ensemble.design
        work = partial(_score_chunk, ensemble_file(self.run), design, self.validity, consensus_only)
        cost = 3 * network_cost(design)  # Five networks with a shared trunk cost about as much as three.
        unsaved: list[pa.Table] = []
        done = 0
        try:
            for rows in in_chunks(work, images, cost=cost, scheduler=self.scheduler):
                unsaved.append(rows)
                if sum(map(len, unsaved)) * design.pixels**2 >= PIXELS_A_FILE:
                    write_scores(self.job, unsaved)
                    unsaved = []
                done += len(rows)
                self.progress(stage, done, len(images))
        finally:
            write_scores(self.job, unsaved)


def _score_chunk(
    path: Path, design: Design, validity: Validity, consensus_only: bool, images: pd.DataFrame
) -> pa.Table:
    """Return the score rows of the images that can be read. This may run on a worker."""
    read = read_inputs(images, design)
    probabilities = kept_scorer(path).probabilities(read.values, consensus_only=consensus_only)
    return score_rows(images[read.readable], probabilities, read.traits, validity)
