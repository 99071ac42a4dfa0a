"""Everything that section V of Ricarte et al. finds from one table of features."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from pipelines.cnn.outlines import CAVITY_QUANTITIES
from pipelines.cnn.schema import VOTES
from pipelines.cnn.scores import scores_and_labels_version, scores_version
from pipelines.errors import UserError
from pipelines.labels import resolution
from pipelines.library.catalog import catalog_version
from pipelines.project.folder import Project
from pipelines.quantities import OBSERVABLES
from pipelines.signatures.explaining import LEAST_GROUPS, ExplainedForest, explained_forest
from pipelines.signatures.features import (
    MODEL_PARAMETERS,
    Choice,
    Features,
    chosen_labels,
    project_features,
    project_groups,
)
from pipelines.signatures.logistic import logistic_table
from pipelines.signatures.published import OBSERVABILITY
from pipelines.words import counted

MOSTLY_MISSING = 0.5  # The forest leaves out a feature that a larger share of the rows lacks.
KEPT_CHOICES = 4

_choosing = threading.Lock()


@dataclass(frozen=True, eq=False)
class FeatureFits:
    """What each feature tells by itself. This needs no forest, and so is quick to find."""

    features: Features
    z: pd.DataFrame
    logistic: pd.DataFrame
    notes: list[str]
    """What was left out and why, in whole sentences."""

    @property
    def electrons(self) -> str:
        """The electron model of a project's images. A user's table has none."""
        return str(self.features.cells.get("electrons", ""))

    def basis_of(self, feature: str) -> str:
        """Return what one feature's logistic fit rests on, in words."""
        return self.features.basis(self.z[feature].dropna().index)


@dataclass(frozen=True, eq=False)
class Signatures(FeatureFits):
    forest: ExplainedForest | None
    """What the features tell together. If there is no forest, the last note says why."""

    def headline(self) -> str:
        """Return the forest's accuracy and what it rests on, in words."""
        if self.forest is None:
            return self.features.basis()
        accuracy = f"{self.forest.held_out:.1%} held out, {self.forest.in_sample:.1%} in sample"
        return f"Class-weighted accuracy: {accuracy}. {self.features.basis(self.forest.z.index)}"


def analyse(features: Features, *, seed: int = 0) -> Signatures:
    """Return the logistic fit of each feature, and a forest of them all if there are enough rows for one."""
    return with_forest(fit_features(features, seed=seed), seed=seed)


def fit_features(features: Features, *, seed: int = 0) -> FeatureFits:
    """Return the z-scores and the logistic fit of each feature."""
    if features.fee.nunique() < 2:
        only = "FEE" if features.fee.any() else "non-FEE"
        raise UserError(f"There is only one class: no row is other than {only}. Signatures need both.")
    if features.values.columns.empty:
        raise UserError("There is no feature. Add a column of numbers.")

    z = features.scaled()
    notes = []
    if lone := (~features.model_numbers().duplicated(keep=False)).sum():
        alone = "row[s] [shares its|share their] spin, R_high and camera with no other, so [its|their] z-scores are 0."
        notes.append(counted(lone, alone))

    if set(z.columns) & set(CAVITY_QUANTITIES):
        notes.append("Only images that the networks call FEE have a cavity, so its columns give their verdict away.")

    measured = z.drop(columns=MODEL_PARAMETERS, errors="ignore")
    logistic = logistic_table(measured, features.fee, features.groups, seed=seed)
    observability = [OBSERVABILITY.get(name, "") for name in logistic["feature"]]
    logistic.insert(logistic.columns.get_loc("n"), "observability", observability)
    notes += [f"{_named([row.feature])}: {row.note}" for row in logistic.itertuples() if row.note]
    return FeatureFits(features, z, logistic, notes)


def with_forest(fits: FeatureFits, *, seed: int = 0) -> Signatures:
    """Return the fits together with a forest of their z-scores, if there are enough rows for one."""
    complete, notes = _without_gaps(fits.z)
    features = fits.features
    rows = pd.DataFrame({"fee": features.fee, "block": features.groups, "stretch": features.stretches()})
    rows = rows.loc[complete.index]
    groups_of_class = rows.groupby("fee")["block"].nunique().reindex([0, 1], fill_value=0)
    forest = None
    if complete.columns.empty or groups_of_class.min() < LEAST_GROUPS:
        notes.append(f"There is no forest: it needs a feature that varies, and {LEAST_GROUPS} groups of each class.")
    else:
        forest = explained_forest(complete, rows, seed)
    return Signatures(fits.features, fits.z, fits.logistic, [*fits.notes, *notes], forest)


def fit_project(project: Project, choice: Choice, names: Sequence[str] | None = None) -> dict[str, FeatureFits]:
    """Return the fits of each of `project_groups` that has labelled images, or of those that are named.

    Those of the latest few choices are kept.
    """
    every = project_groups(project, choice)
    version = analysis_version(project, choice)

    def fitted(name: str) -> FeatureFits | UserError:
        try:
            return fit_features(project_features(project, choice, every[name]))
        except UserError as error:
            return error

    shelf = _shelf(project, choice)
    found = {name: project.memo(("fits", shelf, name), version, partial(fitted, name)) for name in names or every}
    fits = {name: result for name, result in found.items() if isinstance(result, FeatureFits)}
    if not fits:
        raise UserError(str(next(iter(found.values()))))
    return fits


def analyse_project(
    project: Project, choice: Choice | None = None, names: Sequence[str] | None = None
) -> dict[str, Signatures]:
    """Return an analysis of each group that `fit_project` does. Those of the latest few choices are kept."""
    choice = choice or Choice()
    version = analysis_version(project, choice)
    shelf = _shelf(project, choice)
    return {
        name: project.memo(("signatures", shelf, name), version, partial(with_forest, fits))
        for name, fits in fit_project(project, choice, names).items()
    }


def analysis_version(project: Project, choice: Choice) -> Hashable:
    """Return a value that changes whenever the result of `analyse_project` may."""
    label_set = chosen_labels(project, choice)
    if set(choice.features) & set(CAVITY_QUANTITIES):
        return choice, label_set, scores_and_labels_version(project)
    labels_version = scores_version(project) if label_set in VOTES else resolution.version(project)
    return choice, label_set, labels_version, catalog_version(project)


def forests_of(results: dict[str, Signatures]) -> dict[str, ExplainedForest]:
    """Return the forest of each group that has one."""
    return {name: found.forest for name, found in results.items() if found.forest}


def importance_table(forests: dict[str, ExplainedForest]) -> pd.DataFrame:
    """Return the importances of several forests with their intervals. Each one's name is under `electrons`."""
    tables = {name: forest.bounded_importance for name, forest in forests.items()}
    return pd.concat(tables, names=["electrons"]).reset_index("electrons")


def _shelf(project: Project, choice: Choice) -> int:
    """Return the number under which a choice's results are kept. A new choice takes that of the longest unused."""
    shelves: dict[Choice, int] = project.memo("signature shelves", None, dict)
    with _choosing:
        if choice in shelves:
            shelf = shelves.pop(choice)
        elif len(shelves) == KEPT_CHOICES:
            shelf = shelves.pop(next(iter(shelves)))
        else:
            shelf = len(shelves)
        shelves[choice] = shelf
    return shelf


def _named(features: Iterable[str]) -> str:
    """Return features as a list in words, with our observables under their symbols."""
    return ", ".join(OBSERVABLES[name].symbol if name in OBSERVABLES else name for name in features)


def _without_gaps(z: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns and rows that a forest can use, and sentences on those that it cannot."""
    notes = []
    is_unusable = (z.isna().mean() > MOSTLY_MISSING) | (z.nunique() < 2)
    if is_unusable.any():
        names = _named(sorted(z.columns[is_unusable]))
        notes.append(f"The forest leaves out what is constant or mostly missing: {names}.")
    usable = z.loc[:, ~is_unusable]
    complete = usable.dropna()
    if len(complete) < len(usable):
        names = _named(usable.columns[usable.isna().any()])
        rows = counted(len(usable) - len(complete), "row[s]")
        notes.append(f"The forest leaves out {rows} with missing values of {names}.")
    return complete, notes
