"""Feature tables, from a project or from anyone's file, and their z-scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from pipelines.cnn.folds import blocks
from pipelines.cnn.scores import provenance, scores
from pipelines.errors import UserError, unknown
from pipelines.images.quantities import OBSERVABLES
from pipelines.labels.resolution import answers, view_labels
from pipelines.library.catalog import catalog
from pipelines.library.relations import BAND, reference_of
from pipelines.project.folder import Project
from pipelines.tables.reading import MISSING, classes, find_column, numbers, read_table, require_column

MODEL = ["spin", "r_high"]  # They group the z-scores, and enter unscaled.
COMPACT = ["fwhm", "spin", "m_net", "flux", "alpha", "r_high", "v_net"]
FULL = [*COMPACT, "mdot", "m_avg", "beta1_amp", "phi", "tau_i", "beta2_amp", "tau_f", "v_avg"]
PRESETS = {"compact": COMPACT, "full": FULL, "prograde": COMPACT}
VOTES, TRAINING = ("consensus", "majority"), "training labels"
ENOUGH = 100  # independent snapshots, beside which movie frames are left out
MOST_FEATURES = 200


class Choice(BaseModel):
    """Which of a project's MAD images, features and labels to study."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    preset: Literal["compact", "full", "prograde"] = "compact"
    """prograde is compact without the retrograde models."""
    features: tuple[str, ...] = ()
    """Instead of the preset's."""
    labels: str | None = None
    """consensus, majority, `training labels` or an annotator. By default the consensus, if there are scores."""
    simulations: tuple[str, ...] = ()
    """By default, all that are not SANE."""
    r_high: tuple[float, ...] = ()
    movies: bool | None = None
    """Use the frames of movies too. By default, only where there are under 100 independent snapshots."""


@dataclass(frozen=True, eq=False)
class Features:
    values: pd.DataFrame  # as measured
    fee: pd.Series  # 0 or 1
    groups: pd.Series  # Rows of one group are held out, and drawn, together.
    models: pd.DataFrame  # Rows that agree here are z-scored together.
    basis: str  # whose labels, and which images

    def scaled(self) -> pd.DataFrame:
        """z-scores within each model (Eq. 10). A feature that does not vary in a model is 0 there."""
        measured = self.values.drop(columns=MODEL, errors="ignore")
        grouped = measured.groupby([*(self.models[name] for name in self.models), self.fee * 0], dropna=False)
        varies = grouped.transform("max") > grouped.transform("min")
        z = ((measured - grouped.transform("mean")) / grouped.transform("std", ddof=0)).where(varies, measured * 0)
        return self.values.assign(**z)


def electron_models(project: Project) -> list[str]:
    return sorted(catalog(project)["electrons"].unique(), key=lambda name: (name != "thermal", name))


def project_features(project: Project, choice: Choice, electrons: str = "thermal") -> Features:
    table, names = catalog(project), list(choice.features or PRESETS[choice.preset])
    for name in names:
        if name not in [*OBSERVABLES, *MODEL]:
            raise unknown("feature", name, [*OBSERVABLES, *MODEL])
    fee, whose = _target(project, choice.labels)
    near = (table["frequency"] / reference_of(table, project.settings)[0] - 1).abs().fillna(0) <= BAND
    wanted = table["simulation"].isin(choice.simulations) if choice.simulations else table["state"] != "SANE"
    wanted &= near & fee.notna() & (table["electrons"] == electrons)
    wanted &= (table["r_high"].isin(choice.r_high) | (not choice.r_high)) & ~(
        (table["spin"] < 0) & (choice.preset == "prograde")
    )
    rows = table[wanted]
    if rows.empty:
        raise UserError(f"No {electrons} MAD image has a label from {whose}. Label some, or train a network.")
    groups = blocks(rows)
    alone = rows["snapshot"].groupby(groups).transform("nunique") == 1
    if not (groups[alone].nunique() < ENOUGH if choice.movies is None else choice.movies) and alone.any():
        rows, groups = rows[alone], groups[alone]
    basis = f"{len(rows):,} {electrons} images in {groups.nunique():,} independent groups; labels from {whose}"
    basis += f". {rows['synthetic'].sum():,} of the images are synthetic" * bool(rows["synthetic"].any())
    return Features(rows[names], fee[rows.index], groups, rows[["simulation", *MODEL]], f"{basis}.")


def _target(project: Project, labels: str | None) -> tuple[pd.Series, str]:
    table, scored = catalog(project), scores(project)
    labels = labels or (VOTES[0] if scored["consensus"].notna().any() else TRAINING)
    if labels in VOTES:
        return scored[labels], f"the networks' {labels}. {provenance(project)[:-1]}"
    given = view_labels(project) if labels == TRAINING else answers(project).query("rater == @labels").set_index("view")
    if given.empty and labels != TRAINING:
        raise unknown("label set", labels, [*VOTES, TRAINING, *answers(project)["rater"].unique()])
    fee = given["label"].map({"fee": 1, "non-fee": 0}).astype(float).reindex(table["view"]).set_axis(table.index)
    return fee, ", ".join(f"“{name}”" for name in given["rater"].unique()) or "anyone"


def read_features(path: Path) -> tuple[Features, list[str]]:
    """A table with `fee`, and perhaps `snapshot`, `spin` and `r_high`. Its other numeric columns are features."""
    table = read_table(path, names=["fee", "snapshot", *MODEL])
    target, snapshot = require_column(table, "fee", "is_fee", "label"), find_column(table, "snapshot")
    blank = len(table) - len(fee := classes(table, target))
    table, notes = table.loc[fee.index], [f"{blank:,} row(s) have no label, and are left out."] * bool(blank)
    if len(table.columns) > MOST_FEATURES:
        raise UserError(f"{path}: It has {len(table.columns)} columns, and the most is {MOST_FEATURES}. Drop some.")
    names, values = {find_column(table, name): name for name in MODEL}, {}
    for column in table.columns.drop([target, snapshot], errors="ignore"):
        filled = table[column][~table[column].str.lower().isin(MISSING)]
        if column in names or filled.empty or filled.str.fullmatch(r"[-+−]?[\d.,][\d.,eEdD+\- ]*").mean() > 0.5:
            values[names.get(column, column)] = numbers(table, column)
        else:
            notes.append(f"{column} is text, and is left out.")
    features = pd.DataFrame(values, table.index).replace([np.inf, -np.inf], np.nan)
    lines = "line " + table.index.to_series().astype("str")
    groups = table[snapshot].mask(table[snapshot] == "", lines) if snapshot else lines
    basis = f"{len(table):,} rows of {path.name} in {groups.nunique():,} independent groups."
    return Features(features, fee, groups, features.filter(MODEL), basis), notes
