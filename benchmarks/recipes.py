"""Each recipe, trained on 558 synthetic snapshots and judged on another seed and on the real movie.

`python -m benchmarks.recipes [EPOCHS]` gives `paper` that many epochs, by default one.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
import torch
from torch import Tensor

from benchmarks.inputs import fresh, library
from benchmarks.report import table, timed
from pipelines.cnn.crossvalidation import training_inputs
from pipelines.cnn.exporting import whole_ensemble
from pipelines.cnn.fused_networks import Scorer, head_probabilities
from pipelines.cnn.metrics import statistics
from pipelines.cnn.models import chosen_run
from pipelines.cnn.pretrained import starting_file
from pipelines.cnn.recipes import PAPER_FIELD, RECIPES, Design, Recipe
from pipelines.cnn.trainers import TRAINERS, starting_model
from pipelines.cnn.training_set import training_table
from pipelines.demo import SAMPLE
from pipelines.numerics.arrays import Floats
from pipelines.words import counted
from pipelines.workbench import Workbench

MOVIES_END = 2e4  # t_g. A practice library's independent snapshots come after this.


@dataclass(frozen=True)
class Trial:
    project: Workbench
    seen: pd.DataFrame  # The training table.
    unseen: list[pd.DataFrame]  # Those of the other seed and of the real movie.

    def one_fold(self, recipe: Recipe) -> list[object]:
        began = time.perf_counter()
        design = recipe.design_for(PAPER_FIELD)
        torch.manual_seed(0)
        model = starting_model(design, recipe, starting_file(self.project, design))
        inputs = training_inputs(self.project, design, self.seen)
        kept = TRAINERS[recipe.name](model, recipe, inputs, self.seen, 0).train(0)
        seconds = round(time.perf_counter() - began)

        model.load_state_dict(kept)
        if design.head == "probe":
            cells = self.judged(design, lambda features: head_probabilities(design, [kept], features[:, 0]))
        else:
            cells = self.judged(design, Scorer([model]).probabilities)
        return [f"{recipe.name}, one fold, {counted(recipe.epochs, 'epoch[s]')}", seconds, *cells]

    def five_folds(self) -> list[object]:
        seconds = round(timed(partial(self.project.train, recipe="standard")))
        ensemble = whole_ensemble(self.project, chosen_run(self.project, None))
        return [
            "standard, five folds",
            seconds,
            *self.judged(ensemble.design, Scorer(ensemble.networks()).probabilities),
        ]

    def judged(self, design: Design, probabilities: Callable[[Tensor], Floats]) -> list[str]:
        """Return ROC-AUC and F1 on each unseen set."""
        cells = []
        for rows in self.unseen:
            inputs = training_inputs(self.project, design, rows, orientations=1).float()
            found = statistics(rows["fee"], pd.Series(probabilities(inputs).mean(axis=1), rows.index))
            cells += [f"{found['ROC-AUC']:.3f}", f"{found['F1']:.3f}"]
        return cells


def main(paper_epochs: int) -> None:
    movie = fresh("real", SAMPLE / "mad-movie")
    movie.import_labels(SAMPLE / "mad-movie" / "model_labels.csv", annotator="model-labelled")
    project = fresh("labelled", library("labelled"), labelled=True)
    other_seed = training_table(fresh("small", library("small"), labelled=True), None, 0)
    unseen = [other_seed[other_seed["clock"] > MOVIES_END], training_table(movie, None, 0)]
    trial = Trial(project, training_table(project, None, 0), unseen)

    recipes = [RECIPES["quick"], RECIPES["standard"], RECIPES["paper"].model_copy(update={"epochs": paper_epochs})]
    rows = [*map(trial.one_fold, recipes), trial.five_folds()]
    table(["Recipe", "Seconds", "Unseen seed: ROC-AUC", "F1", "Real movie: ROC-AUC", "F1"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
