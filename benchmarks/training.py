"""Train five folds on 558 synthetic snapshots at four R_high, and score those 2,232 images."""

import tempfile
from pathlib import Path

import pandas as pd
import torch

from benchmarks.inputs import fresh, library
from benchmarks.report import fee, table, timed
from pipelines.cnn.crossvalidation import starting_model
from pipelines.cnn.pretrained import weights_file
from pipelines.cnn.recipes import RECIPES
from pipelines.cnn.training import Fold


def paper_hours():
    """Twenty epochs of the paper's recipe in the same loop, extrapolated from ten steps."""
    recipe, rows = (
        RECIPES["paper"].model_copy(update={"epochs": 1}),
        pd.DataFrame({"fee": [0.0, 1] * 21, "weight": 1.0, "fold": [1] * 40 + [0] * 2}),
    )
    fold = Fold(starting_model(recipe.design, recipe, weights_file()), recipe, torch.rand(42, 1, 224, 224), rows, 0)
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: fold.train(Path(folder), 0, lambda _: None)) / 320 * 17_856 * 0.8 * 20 * 5 / 3600


def rows():
    project = fresh("training", library("labelled"), labelled=True)
    for title, recipe in (
        ("quick, first time", "quick"),
        ("quick, features cached", "quick"),
        ("standard", "standard"),
    ):
        seconds = fee("train", project.root, "--recipe", recipe)
        yield title, f"{seconds:.1f} s", *project.table("runs").iloc[-1][["ROC-AUC", "F1"]]
    yield "paper, extrapolated", f"{paper_hours():.1f} h", "", ""


if __name__ == "__main__":
    table(["`fee train`", "Time", "ROC-AUC out of fold", "F1"], rows())
