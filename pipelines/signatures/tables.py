"""A project's signatures in all its groups as tables, and how its features go with the size of the cavity."""

import pandas as pd

from pipelines.cnn.cavities import cavities
from pipelines.errors import UserError
from pipelines.library.catalog import catalog
from pipelines.library.facets import Facets
from pipelines.project.folder import Project
from pipelines.signatures.analysis import FeatureFits, analyse_project, fit_project
from pipelines.signatures.features import MODEL_PARAMETERS, Choice

FEWEST_CAVITIES = 3


def logistic_fits_table(fits: dict[str, FeatureFits]) -> pd.DataFrame:
    """Return the logistic fits of several groups as one table, with the parameters that set each apart."""
    return pd.concat([_of_group(found.logistic, found) for found in fits.values()], ignore_index=True)


def signature_table(project: Project, facets: Facets | None = None) -> pd.DataFrame:
    """Return the logistic fit of each feature of the full preset in each group."""
    return logistic_fits_table(fit_project(project, _choice(facets, Choice(preset="full"))))


def importances(project: Project, facets: Facets | None = None) -> pd.DataFrame:
    """Return the importances of the compact preset's features in each group that has a forest, with their intervals."""
    results = analyse_project(project, _choice(facets, Choice())).values()
    tables = [_of_group(found.forest.bounded_importance, found) for found in results if found.forest]
    if not tables:
        raise UserError(next(iter(results)).notes[-1])
    return pd.concat(tables, ignore_index=True)


def cavity_sizes(project: Project, found: FeatureFits) -> pd.DataFrame:
    """Return the z-scores of the FEE images that have an outlined cavity, with its `size`: its area in (GM/c²)²."""
    z = found.z[found.features.fee == 1].drop(columns=MODEL_PARAMETERS, errors="ignore")
    size = cavities(project, catalog(project).loc[z.index])["cavity_area_rg"]
    sizes = z.assign(size=size)[size > 0]
    if len(sizes) < FEWEST_CAVITIES:
        raise UserError("Too few of these FEE images have an outlined cavity.")
    return sizes


def size_correlations(sizes: pd.DataFrame, found: FeatureFits) -> pd.DataFrame:
    """Return each feature's rank `correlation` with the size in `cavity_sizes`, over so many `images` and `groups`.

    The surest comes first. A correlation's error falls as the root of the number of independent groups.
    """
    rows = []
    for name in sizes.columns.drop("size"):
        ranks = sizes[[name, "size"]].dropna().rank()
        groups = found.features.groups[ranks.index].nunique()
        rows.append({"feature": name, "correlation": ranks.corr().iloc[0, 1], "images": len(ranks), "groups": groups})
    table = pd.DataFrame(rows)
    sureness = table["correlation"].abs() * (table["groups"] - 1) ** 0.5
    return table.loc[sureness.sort_values(ascending=False).index].reset_index(drop=True)


def _of_group(table: pd.DataFrame, found: FeatureFits) -> pd.DataFrame:
    synthetic = found.features.has_synthetic()
    return pd.concat([pd.DataFrame(found.features.cells, table.index), table.assign(synthetic=synthetic)], axis=1)


def _choice(facets: Facets | None, usual: Choice) -> Choice:
    settings = (facets or Facets()).model_dump()
    settings["simulations"] = settings.pop("simulation")
    settings["by"] = tuple(name for name in settings["by"] if name != "none")
    return usual.model_copy(update=settings)
