"""A forecast's figures: accuracies beside their baselines, coverage, one eruption as seen, and useful lengths."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from bokeh.models import ColorBar, LinearColorMapper, Range1d
from bokeh.plotting import figure

from fee_app.plots.examples import INTENSITY, scale_bar_length
from fee_app.plots.style import CYCLE, GREEN, GREY, HEAT, ORANGE, PINK, SKY, chart, name_ticks, pickable
from pipelines.forecast.results import Forecast
from pipelines.numerics.arrays import Floats

REFERENCES = {
    "chance": ("A guess", GREY),
    "time_only": ("Time alone", PINK),
    "fwhm_m_net": ("Size and polarization alone", ORANGE),
    "perfect_images": ("Networks, perfect images", GREEN),
}
LONGEST_TITLE = 24  # characters
COVERAGE_SIDE = 145  # pixels
PICTURE_SIDE = 140
MARGIN = 0.05  # of a picture's side, between its lettering and its edge
CROP = 12  # pixels of each edge of a picture that are not shown
LENGTH_BIN = 2  # Gλ


def short(title: str) -> str:
    """Return a title with the end of a long one left out. The EHT's files differ near the start of their names."""
    return title if len(title) <= LONGEST_TITLE else f"{title[: LONGEST_TITLE - 1]}…"


def accuracy_figure(forecast: Forecast) -> figure:
    """Return each array's accuracy with its interval, or each eruption's, and the baselines as lines.

    The arrays stand in the order in which they were named. Their marks can be picked, and have the column `array`.
    """
    table = forecast.table
    titles = [short(title) for title in forecast.titles.values()]
    plot = chart("Class-weighted accuracy, held out (%)", tools="", y_range=(len(table) - 0.5, -0.5), height=320)
    plot.ygrid.visible = False
    name_ticks(plot.yaxis, titles)
    place = pd.Series(np.arange(len(table)), table["array"])
    lowest = min(table["shifted_labels"].min(), table["accuracy"].min(), table["time_only"].min(), 0.45)

    for column, (words, colour) in REFERENCES.items():
        if pd.notna(level := table[column].iloc[0]):
            ends = [-0.5, len(table) - 0.5]
            plot.line([100 * level] * 2, ends, color=colour, line_width=1.5, line_dash="dashed", legend_label=words)
    shifted = 100 * table["shifted_labels"].to_numpy()
    plot.scatter(shifted, place.to_numpy(), marker="x", size=9, color=GREY, legend_label="Labels shifted in time")
    if forecast.has_enough_eruptions:
        low, high = 100 * table[["low", "high"]].to_numpy().T
        plot.segment(
            low, place.to_numpy(), high, place.to_numpy(), color=SKY, line_width=3, legend_label="95% interval"
        )
        lowest = min(lowest, table["low"].min())
    else:
        each = forecast.eruptions().dropna(subset="accuracy")
        x = 100 * each["accuracy"].to_numpy()
        y = place[each["array"]].to_numpy()
        plot.scatter(x, y, size=8, fill_color=None, line_color=SKY, line_width=1.5, legend_label="One eruption")
        lowest = min(lowest, each["accuracy"].min())
    marks = {"x": 100 * table["accuracy"].to_numpy(), "y": place.to_numpy(), "array": table["array"].tolist()}
    points = plot.scatter("x", "y", source=marks, size=13, color=SKY, legend_label="All eruptions")
    pickable(plot, points, [("Accuracy", "@x{0}%")])
    plot.x_range = Range1d(100 * lowest - 3, 101)
    plot.add_layout(plot.legend[0], "right")
    return plot


def coverage_figures(coverage: pd.DataFrame, titles: Mapping[str, str]) -> list[figure]:
    """Return the (u, v) points of each `array` in a table, with east to the left."""
    figures = []
    for name, rows in coverage.groupby("array", sort=False):
        u, v = rows[["u", "v"]].to_numpy(np.float32).T
        reach = max(10, 1.05 * float(np.hypot(u, v).max()))
        plot = chart(
            "u (Gλ)",
            "v (Gλ)",
            title=short(titles[str(name)]),
            tools="",
            x_range=(reach, -reach),
            y_range=(-reach, reach),
        )
        size = float(np.clip(70 / np.sqrt(len(u)), 1.3, 5))
        plot.scatter(np.r_[u, -u], np.r_[v, -v], size=size, color=SKY, line_color=None)
        figures.append(_framed(plot, COVERAGE_SIDE, COVERAGE_SIDE))
    return figures


def picture_figures(forecast: Forecast) -> list[figure]:
    """Return the eruption above the quiet image: first as they are, and then as each array reconstructs them."""
    whole = forecast.pictures()
    pictures = whole[..., CROP:-CROP, CROP:-CROP]
    field = forecast.summary.field * pictures.shape[-1] / whole.shape[-1]
    colours = LinearColorMapper(HEAT, low=0, high=1)
    titles = ["Perfect image", *forecast.titles.values()]
    figures = [_picture_pair(pictures[:, place], short(title), colours) for place, title in enumerate(titles)]
    lettering = {"text_color": "white", "text_font_size": "11px", "text_baseline": "middle"}
    figures[0].text([MARGIN] * 2, [2 - 1.6 * MARGIN, 1 - 1.6 * MARGIN], ["FEE", "Non-FEE"], **lettering)
    length = scale_bar_length(field)
    figures[0].segment([MARGIN], [MARGIN], [MARGIN + length / field], [MARGIN], color="white", line_width=2.5)
    figures[0].text([MARGIN], [2.4 * MARGIN], [f"{length:g} μas"], **lettering)
    figures[-1].add_layout(
        ColorBar(color_mapper=colours, title=INTENSITY),
        "right",
    )
    return figures


def length_figure(forecast: Forecast) -> figure:
    """Return how much the baselines of each length part the classes, with a line for each array."""
    plot = chart("Baseline length (Gλ)", "Separation of P(FEE), held out", height=300)
    for number, (name, rows) in enumerate(forecast.coverage().groupby("array", sort=False)):
        rings = (np.hypot(rows["u"], rows["v"]) // LENGTH_BIN).astype(int)
        totals = np.bincount(rings, rows["separation"])
        lengths = LENGTH_BIN * (np.arange(len(totals)) + 0.5)
        look = {"color": CYCLE[number % len(CYCLE)], "legend_label": short(forecast.titles[str(name)])}
        plot.line(lengths, totals, line_width=2, line_dash="solid" if number < len(CYCLE) else "dashed", **look)
        plot.scatter(lengths, totals, size=6, **look)
    plot.add_layout(plot.legend[0], "right")
    return plot


def _picture_pair(pair: Floats, title: str, colours: LinearColorMapper) -> figure:
    peaks = pair.max(axis=(1, 2), keepdims=True)
    relative = pair / np.where(peaks > 0, peaks, 1)
    plot = chart(title=title, tools="", x_range=(0, 1), y_range=(0, 2), min_border=2)
    plot.axis.visible = False
    plot.axis.ticker = []
    plot.image([np.vstack(list(relative))[::-1].copy()], x=0, y=0, dw=1, dh=2, color_mapper=colours)
    if not peaks.any():
        plot.text([0.5], [1], ["No fringes"], text_color="white", text_align="center")
    return _framed(plot, PICTURE_SIDE, 2 * PICTURE_SIDE)


def _framed(plot: figure, width: int, height: int) -> figure:
    """Give a figure's frame a fixed size in pixels, whatever stands around it."""
    plot.update(frame_width=width, frame_height=height, sizing_mode=None)
    return plot
