"""Many points, as an image."""

from typing import Any

import numpy as np
import pandas as pd
from bokeh.models import LogColorMapper

from fee_app.plots.style import GREY, ORANGE, SKY, axis_title, chart, pickable

MOST_POINTS = 20_000  # Above this, Datashader draws them.
COUNTS = ["#35609b", "#3f82be", "#3fa7e0", "#63bdc0", "#a3c585", "#dcbb3f", "#f0a81c"]

Limits = tuple[float, float, float, float]  # left, right, bottom, top


def shade(
    points: pd.DataFrame, limits: Limits, size: tuple[int, int] = (420, 260), mean: str | None = None
) -> dict[str, list]:
    """An image glyph's data: each cell's count of `x`, `y` points or mean of a column; NaN where it is empty."""
    import datashader

    left, right, bottom, top = limits
    canvas = datashader.Canvas(*size, x_range=(left, right), y_range=(bottom, top))
    cells = canvas.points(
        points.astype(float), "x", "y", datashader.mean(mean) if mean else datashader.count()
    ).to_numpy()
    image = (cells if mean else np.where(cells > 0, cells, np.nan)).astype(np.float32)
    return {"image": [image], "x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}


def padded(x: pd.Series, y: pd.Series) -> Limits:
    (left, right), (bottom, top) = ((v.min() - pad, v.max() + pad) for v in (x, y) for pad in [0.04 * np.ptp(v) or 0.5])
    return left, right, bottom, top


def scatter(rows: pd.DataFrame, x: str, y: str) -> Any:
    """Catalog rows with `fee`. Small sets are marks coloured by label; large ones an image named `cloud`."""
    limits, points = padded(rows[x], rows[y]), pd.DataFrame({"x": rows[x], "y": rows[y]})
    made = chart(axis_title(x), axis_title(y), height=430, x_range=limits[:2], y_range=limits[2:])
    if len(rows) > MOST_POINTS:
        data = shade(points, limits)
        colours = LogColorMapper(COUNTS, low=1, high=max(float(np.nanmax(data["image"][0])), 2), nan_color=(0, 0, 0, 0))
        made.image("image", "x", "y", "dw", "dh", source=data, color_mapper=colours, name="cloud")
        pickable(made, made.scatter([], []), box=True)
        return made
    for name, colour, chosen in (
        ("no label", GREY, rows["fee"].isna()),
        ("non-FEE", SKY, rows["fee"] == 0),
        ("FEE", ORANGE, rows["fee"] == 1),
    ):
        if chosen.any():
            xy = points[chosen].to_numpy(np.float32).T.copy()
            made.scatter(
                *xy,
                size=4 if len(rows) > 1000 else 7,
                fill_color=colour,
                line_color=None,
                fill_alpha=0.65,
                legend_label=name,
                nonselection_fill_alpha=0.65,
            )
    pickable(made, made.scatter([], []), box=True)
    return made
