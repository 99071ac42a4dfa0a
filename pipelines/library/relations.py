"""What an image takes from the other images of its view."""

import numpy as np
import pandas as pd

from pipelines.project.settings import Settings

EHT_FREQUENCY = 230.0  # GHz
BAND = 0.05  # frequencies within this share of the reference count as it: 228 and 230 GHz do


def with_relations(table: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Add these columns.

    alpha       spectral index to the model's next frequency up, or down from the highest
    reference   whether the networks train on and score this image itself
    scored_id   the content id of the image whose score it carries; missing where it has no reference image
    shown       whether it is the one image that stands for its view in a queue
    copy        whether the same pixels are filed under other parameters
    """
    view = pd.Series(pd.factorize(table["view"])[0], table.index)
    model = table.groupby([view, "r_low", "r_high"], dropna=False).ngroup()
    frequency, electrons = reference_of(table, settings)
    offset = (table["frequency"] / frequency - 1).abs().fillna(0)
    reference = (offset <= BAND) & (table["electrons"] == electrons)
    ranked = table[["r_high", "image_id"]].assign(other=~reference, offset=offset, view=view, model=model)
    ranked = ranked.sort_values(["other", "offset", "r_high"], kind="stable")
    donors = ranked[~ranked["other"]].drop_duplicates("model").set_index("model")["image_id"]
    filed = table["view"] + table["series"].fillna("")
    return table.assign(
        alpha=_spectral_index(table, table.groupby([model, "electrons"]).ngroup()),
        reference=reference,
        scored_id=table["image_id"].where(reference, model.map(donors).astype("str")),
        shown=~ranked["view"].duplicated(),
        copy=filed.groupby(table["image_id"]).transform("nunique") > 1,
    )


def reference_of(table: pd.DataFrame, settings: Settings) -> tuple[float, str]:
    """The frequency (GHz) and electron model that the networks see."""
    frequencies = table["frequency"].dropna().unique()
    nearest = min(frequencies, key=lambda value: abs(value - EHT_FREQUENCY), default=EHT_FREQUENCY)
    models = table["electrons"].value_counts().index
    usual = "thermal" if "thermal" in models or models.empty else models[0]
    return settings.reference_frequency or float(nearest), settings.reference_electrons or usual


def _spectral_index(table: pd.DataFrame, model: pd.Series) -> pd.Series:
    """α = Δ ln F / Δ ln ν."""
    logs = pd.DataFrame({"model": model, "nu": np.log(table["frequency"].round(1))})
    logs["flux"] = np.log(table["flux"].where(table["flux"] > 0))
    spectra = logs.dropna().drop_duplicates(["model", "nu"]).sort_values(["model", "nu"])
    steps = spectra.groupby("model")[["flux", "nu"]].diff()
    downward = steps["flux"] / steps["nu"]
    spectra["alpha"] = downward.groupby(spectra["model"]).shift(-1).fillna(downward)
    return logs[["model", "nu"]].merge(spectra, how="left", on=["model", "nu"])["alpha"].set_axis(table.index)
