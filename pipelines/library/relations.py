"""What an image takes from the other images of its view."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.library.inputs import CatalogInputs
from pipelines.project.settings import Settings
from pipelines.units import nearest_eht_frequency
from pipelines.words import agreeing, counted

BAND = 0.05  # Frequencies within this share of the reference count as it: 228 and 230 GHz do.
MOST_NAMED = 3  # simulations in one sentence


class Reference(NamedTuple):
    """The images that the networks train on and score."""

    frequency: float  # GHz
    electrons: str


def with_relations(table: pd.DataFrame, inputs: CatalogInputs) -> pd.DataFrame:
    """Add `alpha`, `score_note` and the columns of `schema.RELATIONS`."""
    view = pd.Series(pd.factorize(table["view"])[0], table.index)
    model = table.groupby([view, "r_low", "r_high"], dropna=False).ngroup()
    reference = reference_of(table, inputs)
    offset = (table["frequency"] / reference.frequency - 1).abs().fillna(0)
    is_reference = (offset <= BAND) & (table["electrons"] == reference.electrons)

    ranked = table[["r_high", "image_id"]].assign(inherits=~is_reference, offset=offset, view=view, model=model)
    ranked = ranked.sort_values(["inherits", "offset", "r_high"], kind="stable")
    donors = ranked[~ranked["inherits"]].drop_duplicates("model").set_index("model")["image_id"]
    scored_id = table["image_id"].where(is_reference, model.map(donors).astype("str"))
    filed_as = table["view"] + table["series"].fillna("")
    return table.assign(
        alpha=_spectral_index(table, table.groupby([model, "electrons", "variant"]).ngroup()),
        reference=is_reference,
        scored_id=scored_id,
        score_note=pd.Series("", table.index, dtype="str").mask(scored_id.isna(), _score_note(reference)),
        shown=~ranked["view"].duplicated(),
        copy=filed_as.groupby(table["image_id"]).transform("nunique") > 1,
    )


def reference_of(table: pd.DataFrame, settings: Settings | CatalogInputs) -> Reference:
    """Return what the settings say, and by default thermal electrons at the frequency nearest 230 GHz."""
    nearest = nearest_eht_frequency(table["frequency"].dropna().unique())
    models = table["electrons"].value_counts().index
    usual = "thermal" if "thermal" in models or models.empty else models[0]
    return Reference(settings.reference_frequency or float(nearest), settings.reference_electrons or usual)


def unscored_note(table: pd.DataFrame) -> str:
    """Return sentences that say how many of a catalog's images can have no score and why, or empty text."""
    unscored = table[table["scored_id"].isna()]
    if unscored.empty:
        return ""
    names = unscored["simulation"].unique().tolist()
    listed = ", ".join(names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        listed += f" and {len(names) - MOST_NAMED:,} more"
    images = counted(len(unscored), "image[s]")
    return f"{images} of {listed} {agreeing(len(unscored), 'get[s|]')} no score. {unscored['score_note'].iloc[0]}"


def _score_note(reference: Reference) -> str:
    return (
        f"The networks score {reference.electrons} images at the reference frequency of {reference.frequency:.4g} GHz, "
        "and there are none of these snapshots at the same camera and R_high. Add such images, or change "
        "reference_frequency or reference_electrons in project.toml."
    )


def _spectral_index(table: pd.DataFrame, model: pd.Series) -> pd.Series:
    """Return α = Δ ln F / Δ ln ν to each model's next frequency up, or down from its highest."""
    logs = pd.DataFrame({"model": model, "nu": np.log(table["frequency"].round(1))})
    logs["flux"] = np.log(table["flux"].where(table["flux"] > 0))
    spectra = logs.dropna().drop_duplicates(["model", "nu"]).sort_values(["model", "nu"])
    steps = spectra.groupby("model")[["flux", "nu"]].diff()
    downward = steps["flux"] / steps["nu"]
    spectra["alpha"] = downward.groupby(spectra["model"]).shift(-1).fillna(downward)
    return logs[["model", "nu"]].merge(spectra, how="left", on=["model", "nu"])["alpha"].set_axis(table.index)
