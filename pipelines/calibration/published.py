"""Tables 1 and 2 of the RIAF calibration paper, as cited values. They belong to its authors' surrogate, not ours."""

from importlib.resources import files

import pandas as pd

from pipelines.calibration.quantities import LEVELS

CITATION = (
    "Published values, from “Validation and Calibration of Semi-Analytical Models for the Event Horizon Telescope"
    " Observations of Sagittarius A*”. They hold for its authors' surrogate and GRMHD calibration set."
)


def published(number: int) -> pd.DataFrame:
    """In the form of our own tables, and no longer in hundredths."""
    with (files("fee_assets") / "published" / "calibration.csv").open(encoding="utf-8") as file:
        table = pd.read_csv(file, comment="#").query("table == @number").drop(columns="table")
    level = table["sigmas"].map(LEVELS)
    table = table.assign(level=level, delta=table["delta"] / 100, sigma=table["sigma"] / 100)
    table["too_small"] = table["n"] < 1 / (1 - level)
    return table.reset_index(drop=True)
