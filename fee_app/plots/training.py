"""Figures 2 to 4 of Ricarte et al.: training curves, out-of-fold curves, and incidence."""

from typing import Any

import numpy as np
import pandas as pd

from fee_app.plots.style import CYCLE, GREY, ORANGE, SKY, chart, pickable
from pipelines.cnn.metrics import Evaluation, calibration_bins, curve

MOST_POINTS = 400  # of a curve


def curve_data(history: pd.DataFrame) -> dict[str, list]:
    """One line a fold."""
    return {name: [fold[name].to_numpy() for _, fold in history.groupby("fold")] for name in history}


def learning(history: pd.DataFrame) -> list[Any]:
    """Both figures draw from one source, named `history`."""
    figures, source = (
        [chart("Epoch", "Loss", height=230), chart("Epoch", "Accuracy", height=230)],
        None,
    )
    for made, name in zip(figures, ("loss", "accuracy"), strict=True):
        for column, colour, words in ((name, SKY, "training"), (f"held_{name}", ORANGE, "held-out fold")):
            drawn = made.multi_line(
                "epoch", column, source=source or curve_data(history), color=colour, line_width=1.5, legend_label=words
            )
            source = drawn.data_source
            source.name = "history"
    figures[0].legend.location, figures[1].legend.location = "bottom_left", "bottom_right"
    return figures


def performance(found: Evaluation) -> list[Any]:
    """ROC, precision-recall and calibration. Folds are faint, and the star is the threshold of one half."""
    rows, at = found.rows, found.statistics
    unit: dict[str, Any] = {"x_range": (-0.03, 1.03), "y_range": (-0.03, 1.05), "height": 280}
    roc, precision = chart("False positive rate", "True positive rate", **unit), chart("Recall", "Precision", **unit)
    calibration = chart("P(FEE)", "Share labelled FEE", **unit)
    folds = [(part, GREY, 1.0) for _, part in rows.groupby("fold") if part["fee"].nunique() == 2]
    for part, colour, width in [*folds, (rows, SKY, 2.5)]:
        points = curve(part["fee"], part["probability"])
        points = points.iloc[np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).astype(int))]
        roc.line([0, *points["FPR"]], [0, *points["TPR"]], color=colour, line_width=width)
        precision.line(
            [0, *points["TPR"]], [points["precision"].iloc[0], *points["precision"]], color=colour, line_width=width
        )
    roc.scatter([at["FPR"]], [at["TPR"]], marker="star", size=14, color=ORANGE)
    precision.scatter([at["TPR"]], [at["precision"]], marker="star", size=14, color=ORANGE)
    bins = calibration_bins(rows)
    calibration.line([0, 1], [0, 1], color=GREY, line_dash="dashed")
    calibration.line(bins["probability"], bins["fee"], color=SKY, line_width=1.5)
    marks = calibration.scatter(
        "probability", "fee", source=bins.assign(size=7 + 2 * np.log(bins["images"])), size="size", color=SKY
    )
    pickable(calibration, marks, [("images", "@images")])
    return [roc, precision, calibration]


def incidence_figure(table: pd.DataFrame, title: str) -> Any:
    """One magnetic state's rows of `incidence`. Stars are the consensus, and squares the majority."""
    made = chart(
        "Spin a",
        "Share of FEE images",
        title=title,
        x_range=(-1.05, 1.05),
        y_range=(-0.04, max(0.5, 1.35 * table["majority"].max())),
    )
    values = table["r_high"].fillna(-1)
    colours = {value: CYCLE[n % len(CYCLE)] for n, value in enumerate(sorted(values.unique()))}
    for value, part in table.groupby(values):
        made.line(
            part["spin"],
            part["consensus"],
            color=colours[value],
            legend_label=f"R_high = {value:g}" if value >= 0 else "R_high unknown",
        )
    marks = table.assign(colour=values.map(colours))
    made.scatter("spin", "majority", source=marks, marker="square", size=8, color="colour", alpha=0.4)
    stars = made.scatter("spin", "consensus", source=marks, marker="star", size=13, color="colour")
    pickable(
        made, stars, [("consensus", "@consensus{0.0%}"), ("majority", "@majority{0.0%}"), ("blocks of time", "@blocks")]
    )
    made.legend.orientation = "horizontal"
    return made


def incidence_figures(table: pd.DataFrame) -> list[Any]:
    """Real and synthetic models, and MAD and SANE, never share a panel."""
    groups = table.dropna(subset="spin").fillna({"state": "State unknown"}).groupby(["synthetic", "state"])
    return [incidence_figure(part, f"{state}{', synthetic' * bool(synthetic)}") for (synthetic, state), part in groups]
