"""The Library's scatter of one quantity against another. It is one HoloViews plot for page, print and notebook."""

from functools import partial

import numpy as np
import pandas as pd
from holoviews.core import Dimensioned
from holoviews.plotting.bokeh import ElementPlot

from fee_app.plots.clouds import MOST_POINTS, cell_sums
from fee_app.plots.holo import definition, hv, styled
from fee_app.plots.style import GREY, ORANGE, SKY, axis_title

CLOUD = "cloud"  # the name of the renderer that draws the counts of a large set
COUNT_COLOURS = ["#35609b", "#3f82be", "#3fa7e0", "#63bdc0", "#a3c585", "#dcbb3f", "#f0a81c"]
CELLS_ACROSS = 420
CELLS_UP = 260
HEIGHT = 430  # pixels

Span = tuple[float, float]


def scatter(rows: pd.DataFrame, x: str, y: str, *, dynamic: bool = True) -> Dimensioned:
    """Return a plot of two columns of catalog rows. Rows that lack either are left out.

    Up to 20,000 rows are marks, coloured by the column `fee` if there is one. More are counted in cells.
    A `dynamic` plot counts again when it is zoomed; a page does so itself, off its event loop.
    """
    rows = rows.dropna(subset=[x, y])
    across = span(rows[x])
    up = span(rows[y])
    framed = partial(styled, height=HEIGHT, title="", xlabel=axis_title(x), ylabel=axis_title(y), xlim=across, ylim=up)
    if shows_labels(rows):
        return framed(_marks(rows, x, y), legend_position="top_right")
    if not dynamic:
        return framed(counts(rows, x, y, across, up), hooks=[_name_cloud])
    in_view = hv.streams.RangeXY(x_range=across, y_range=up)
    return framed(hv.DynamicMap(partial(counts, rows, x, y), streams=[in_view]), hooks=[_name_cloud])


def shows_labels(rows: pd.DataFrame) -> bool:
    """Return whether the scatter of these rows has a mark for each, in the colour of its label."""
    return len(rows) <= MOST_POINTS


def mark_size(rows: pd.DataFrame) -> int:
    return 4 if len(rows) > 1000 else 7


def span(values: pd.Series) -> Span:
    """Return the range of an axis that shows the values with a margin."""
    margin = 0.04 * np.ptp(values) or 0.5
    return float(values.min() - margin), float(values.max() + margin)


def counts(rows: pd.DataFrame, x: str, y: str, x_range: Span, y_range: Span) -> hv.Image:
    """Return the number of rows in each cell of a part of the plane, with NaN where there is none."""
    cells = cell_sums(rows[x], rows[y], (*x_range, *y_range), (CELLS_ACROSS, CELLS_UP))
    count = hv.Dimension("count", range=(1, max(cells.max(), 2)))
    values = np.where(cells > 0, cells, np.nan).astype(np.float32)
    left, right = x_range
    bottom, top = y_range
    return _coloured(hv.Image(values[::-1], bounds=(left, bottom, right, top), vdims=count))


@definition
def _coloured(image: hv.Image) -> hv.Image:
    return image.opts(backend="bokeh", cmap=COUNT_COLOURS, cnorm="log", colorbar=True, clabel="Images in a cell")


@definition
def _marks(rows: pd.DataFrame, x: str, y: str) -> hv.Overlay:
    """Return a layer for each class, even an empty one, so that a page can put other rows into the same figure."""
    fee = rows["fee"] if "fee" in rows else pd.Series(np.nan, rows.index)
    points = rows[[x, y]].to_numpy(np.float32)
    classes = {"no label": (fee.isna(), GREY), "non-FEE": (fee == 0, SKY), "FEE": (fee == 1, ORANGE)}
    look = {"size": mark_size(rows), "line_color": None, "fill_alpha": 0.65}
    layers = [
        hv.Points(points[chosen.to_numpy()], label=name).opts(backend="bokeh", fill_color=colour, **look)
        for name, (chosen, colour) in classes.items()
    ]
    return hv.Overlay(layers)


def _name_cloud(plot: ElementPlot, element: Dimensioned) -> None:
    plot.handles["glyph_renderer"].name = CLOUD
