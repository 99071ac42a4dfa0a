"""A fit's result as people read it: in sentences, and with as many digits as its errors need."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from pipelines.fitting.posterior import (
    QUANTILES,
    FitRecord,
    SurrogateReport,
    draws,
    modes,
    record_of,
    summary,
    unwrapped,
)
from pipelines.tables.digits import format_angle, format_value, format_with_error, wrap_angle
from pipelines.units import M87, SGRA

SYNTHETIC = "The data are synthetic."


@dataclass(frozen=True, kw_only=True)
class PublishedSize:
    """The 68% interval of θ_g in μas that the EHT published for a source."""

    low: float
    high: float
    sentence: str


PUBLISHED_SIZES = {
    SGRA.name: PublishedSize(
        low=4.1, high=6.2, sentence="For Sgr A*, the EHT found 4.8 (+1.4, -0.7) μas, and stellar orbits 5.125 μas."
    ),
    M87.name: PublishedSize(low=3.4, high=4.2, sentence="For M87*, the EHT found 3.8 ± 0.4 μas."),
}


def headline(record: FitRecord) -> str:
    """Return whether a fit converged and whether its data are synthetic, for the caption of every figure."""
    return f"{record.status} {SYNTHETIC}" if record.synthetic else record.status


def published_size(record: FitRecord) -> PublishedSize | None:
    """Return what the EHT found for the source of a fit, or None for a mock or another source."""
    return None if record.synthetic else PUBLISHED_SIZES.get(record.setup.source)


def published_sentences(record: FitRecord) -> list[str]:
    """Return the sentence of the `published_size`, if there is one."""
    published = published_size(record)
    return [published.sentence] if published else []


def findings(tree: xr.DataTree) -> list[str]:
    """Return a sentence for each surrogate on how well it fits, and how its sampler fared."""
    return [_finding(tree, name, report) for name, report in record_of(tree).surrogates.items()]


def verdict(tree: xr.DataTree) -> list[str]:
    """Return the headline and the findings."""
    return [headline(record_of(tree)), *findings(tree)]


def rounded_summary(tree: xr.DataTree) -> pd.DataFrame:
    """Return the `summary` with its numbers as text, each down to the second digit of its row's smaller error."""
    return pd.DataFrame([_rounded(row) for row in summary(tree).to_dict("records")])


def rounded_modes(tree: xr.DataTree) -> pd.DataFrame:
    """Return the `modes` with their best points as text, each number down to the second digit of its mode's width."""
    table = draws(tree)
    parameters = table.columns.drop("surrogate")
    members = table.groupby(["surrogate", tree["sample_stats"]["mode"].to_numpy().ravel()])
    rows = []
    for row in modes(tree).to_dict("records"):
        own = members.get_group((row["surrogate"], row["mode"]))
        for name in parameters:
            if name == "position_angle":
                angles, _ = unwrapped(own[name])
                row[name] = format_angle(row[name], angles.std())
            else:
                row[name] = format_value(row[name], own[name].std())
        rows.append(row)
    return pd.DataFrame(rows)


def _rounded(row: dict[Hashable, Any]) -> dict[Hashable, Any]:
    is_angle = row["parameter"] == "position_angle"
    errors = [row["median"] - row["p16"], row["p84"] - row["median"]]
    if is_angle:
        errors = [wrap_angle(error) for error in errors]
    error = min(errors) or max(errors)
    as_text = format_angle if is_angle else format_value
    return row | {column: as_text(row[column], error) for column in (*QUANTILES, "truth")}


def _finding(tree: xr.DataTree, surrogate: str, report: SurrogateReport) -> str:
    own_modes = modes(tree).groupby("surrogate").get_group(surrogate)
    parts = [
        f"reduced χ² = {own_modes['chi2'].min():.2f}",
        "1 mode" if len(own_modes) == 1 else f"{len(own_modes)} modes",
    ]
    if report["ln_evidence_error"] is not None:
        parts.append(f"ln Z = {format_with_error(report['ln_evidence'], report['ln_evidence_error'])}")
    if report.get("diagnostics"):
        parts.append(report["diagnostics"])
    elif "r_hat" in report:  # Format 1 has the numbers alone.
        parts += [
            f"R-hat {report['r_hat']:.3f}",
            f"ESS {min(report['ess_bulk'], report['ess_tail']):.0f}",
            f"{report['round_trips']} round trips",
        ]
    return f"{surrogate}: {', '.join(parts)}."
