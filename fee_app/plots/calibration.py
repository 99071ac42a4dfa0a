"""Figures of a calibration: its intervals, one cell's cases, and a fit before and after."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fee_app.plots.style import GREY, ORANGE, SKY, chart, name_ticks, pickable
from pipelines.calibration.cases import Case, Marginal
from pipelines.calibration.mixtures import convolved, log_density, mass_above
from pipelines.calibration.quantities import SIX

SHORT = dict(zip(SIX, ("ln F", "ln M", "|a|", "z_a", "a", "n_a"), strict=True))
MOST_CASES = 120  # drawn one by one
APPLIED = {
    "theta_g": "θ_g (μas)",
    "flux": "Flux",
    "spin": "Spin a",
    "spin_magnitude": "|a|",
    "axis_cone": "Cone of the axis (deg)",
    "vector_cone": "Cone of the vector (deg)",
}


def row_titles(table: pd.DataFrame) -> pd.Series:
    return (
        table["model"]
        + ": "
        + table["slice"]
        + " ("
        + table["n"].astype("str")
        + ")"
        + np.where(table["too_small"], " †", "")
    )


def wide(table: pd.DataFrame) -> pd.DataFrame:
    """The paper's layout: a row for each model and slice, and Δ and σ of each quantity in hundredths."""
    cells = table.assign(row=row_titles(table)).set_index(["row", "parameter"])[["delta", "sigma"]]
    columns = {
        f"{sign} {SHORT.get(name, name)}": cells[column].xs(name, level=1)
        for name in table["parameter"].unique()
        for column, sign in (("delta", "Δ"), ("sigma", "σ"))
    }
    scale = 100 if set(table["parameter"]) & set(SIX) - {"spin"} else 1
    return (scale * pd.DataFrame(columns).reindex(row_titles(table).unique())).reset_index(
        names="Slice (cases)" + " × 0.01" * (scale > 1)
    )


def interval_figures(tables: list[pd.DataFrame]) -> list[Any]:
    """For each quantity, Δ ± σ of every row of one or two tables at one level."""
    every = pd.concat(table.assign(row=row_titles(table), side=side) for side, table in enumerate(tables))
    titles = list(dict.fromkeys(zip(every["side"], every["row"], strict=True)))[::-1]
    figures: list[Any] = []
    for name, part in every.groupby("parameter", sort=False):
        made = chart(SIX.get(str(name), str(name)), height=70 + 19 * len(titles), y_range=(-0.7, len(titles) - 0.3))
        name_ticks(made.yaxis, [title for _, title in titles])
        made.yaxis.visible, made.xaxis.ticker.desired_num_ticks = len(figures) % 3 == 0, 3
        part = part.assign(
            y=[titles.index(key) for key in zip(part["side"], part["row"], strict=True)],
            colour=np.where(part["side"], ORANGE, SKY),
        )
        made.vspan([0], color=GREY)
        for side, some in part.groupby("side"):
            made.segment(
                some["delta"] - some["sigma"],
                some["y"],
                some["delta"] + some["sigma"],
                some["y"],
                color=(SKY, ORANGE)[side],
                line_width=2,
            )
        pickable(
            made, made.scatter("delta", "y", source=part, size=8, color="colour"), [("Δ", "@delta"), ("σ", "@sigma")]
        )
        figures.append(made)
    return figures


def cases_figure(cases: Sequence[tuple[Case, Marginal]], delta: float, sigma: float, quantity: str) -> Any:
    """Each posterior before and after, less its truth."""
    cases = cases[:MOST_CASES]
    made = chart(
        f"{SIX.get(quantity, quantity)}: fit minus truth", height=70 + 17 * len(cases), y_range=(-0.3, len(cases))
    )
    name_ticks(made.yaxis, [case.name[-26:] for case, _ in cases])
    for words, colour, change in (("raw", SKY, (0, 0)), ("calibrated", ORANGE, (delta, sigma))):
        xs, ys = [], []
        for place, (_, marginal) in enumerate(cases):
            mixture = convolved(marginal.mixture, change[0] - marginal.truth, change[1])
            x = np.sort((mixture[1, :, None] + mixture[2, :, None] * np.linspace(-3.5, 3.5, 25)).ravel())
            logs = log_density(mixture, x)
            xs.append(np.r_[x[0], x, x[-1]])
            ys.append(place + np.r_[0, 0.9 * np.exp(logs - logs.max()), 0])
        made.patches(xs, ys, color=colour, fill_alpha=0.35, legend_label=words)
    made.vspan([0], color=GREY, line_width=2)
    return made


def coverage_figure(cases: Sequence[tuple[Case, Marginal]], delta: float, sigma: float) -> Any:
    made = chart("Credible level", "Share of truths covered", x_range=(0, 1.01), y_range=(0, 1.03), height=230)
    made.line([0, 1], [0, 1], color=GREY, line_dash="dashed")
    for words, colour, change in (("raw", SKY, (0, 0)), ("calibrated", ORANGE, (delta, sigma))):
        levels = np.sort([mass_above(convolved(marginal.mixture, *change), marginal.truth) for _, marginal in cases])
        made.line(
            np.r_[0, np.repeat(levels, 2), 1],
            np.repeat(np.arange(len(levels) + 1), 2) / len(levels),
            color=colour,
            line_width=2,
            legend_label=words,
        )
    made.legend.location = "top_left"
    return made


def applied_figures(table: pd.DataFrame) -> list[Any]:
    """`apply_calibration`'s intervals."""
    models, figures = table["model"].unique().tolist(), []
    for name, title in APPLIED.items():
        made = chart(title, tools="", height=75 + 30 * len(models), y_range=(-0.6, len(models) - 0.4))
        name_ticks(made.yaxis, models)
        made.xaxis.ticker.desired_num_ticks = 3
        for kind, colour, shift in (("raw", SKY, 0.16), ("calibrated", ORANGE, -0.16)):
            part = table[(table["parameter"] == name) & (table["kind"] == kind)]
            y = part["model"].map(models.index).to_numpy(float) + shift
            made.segment(
                part["low"].to_numpy(), y, part["high"].to_numpy(), y, color=colour, line_width=6, line_cap="round"
            )
        figures.append(made)
    return figures
