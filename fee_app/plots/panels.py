"""Many small panels as the unit squares of one figure, which a browser draws many times faster than many figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from bokeh.core.properties import value as constant
from bokeh.models import Axis, Legend, NoOverlap
from bokeh.plotting import figure
from numpy.typing import ArrayLike

from fee_app.plots.style import FONT, GREY, chart
from pipelines.fitting.posterior import unwrapped
from pipelines.numerics.arrays import Floats
from pipelines.tables.digits import wrap_angle

ANGLE = "position_angle"
GAP = 0.03  # between a panel and the edge of its unit square
AROUND_ROWS = 110  # pixels, for a strip's legend, titles and ticks


@dataclass(frozen=True, eq=False)
class Marginal:
    """One parameter's draws, any truth, and the range of an axis that shows both."""

    name: str
    values: pd.Series
    truth: float | None

    @classmethod
    def of(cls, name: str, table: pd.DataFrame, truth: dict[str, float]) -> Self:
        """Return a column of the draws. Angles are unwrapped, so that a peak at north stays in one piece."""
        if name == ANGLE:
            return cls(name, *unwrapped(table[name], truth.get(name)))
        return cls(name, table[name], truth.get(name))

    @cached_property
    def limits(self) -> tuple[float, float]:
        ends = self.values.quantile([0.001, 0.999]).tolist()
        if self.truth is not None:
            ends.append(self.truth)
        margin = 0.12 * np.ptp(ends) or 1e-6
        return min(ends) - margin, max(ends) + margin

    def ticks(self, count: int, *, inset: float = 0) -> dict[float, str]:
        """Return about so many round values with their labels, leaving a share `inset` of the range free at each end.

        An angle is labelled within one turn.
        """
        low, high = self.limits
        margin = inset * (high - low)
        low += margin
        high -= margin
        steps = np.outer(10.0 ** (np.floor(np.log10(high - low)) + np.arange(-2, 1)), [1, 2, 3, 4, 5]).ravel()
        counts = np.floor(high / steps) - np.ceil(low / steps) + 1
        step = steps[counts >= count].max()
        values = (step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)).round(12).tolist()
        if self.name == ANGLE:
            return {value: f"{wrap_angle(value):g}" for value in values}
        return {value: f"{value:zg}" for value in values}

    def in_panel(self, values: ArrayLike) -> Floats:
        """Return where values lie across a panel whose neighbour begins at 1."""
        return np.interp(np.asarray(values, dtype=float), self.limits, (GAP, 1 - GAP))


class Line(NamedTuple):
    x: Floats
    y: Floats


def draw_lines(plot: figure, lines: list[Line], **look: object) -> None:
    """Draw many lines as one, broken by NaN, which is sent to a browser as two binary arrays."""
    x = np.concatenate([np.append(line.x, np.nan) for line in lines])
    y = np.concatenate([np.append(line.y, np.nan) for line in lines])
    plot.line(x.astype(np.float32), y.astype(np.float32), **look)


def border(left: float, bottom: float, top: float) -> Line:
    """Return the outline of the panel whose unit square begins at `left`."""
    return Line(left + np.array([GAP, 1 - GAP, 1 - GAP, GAP, GAP]), np.array([bottom, bottom, top, top, bottom]))


def draw_titles(plot: figure, titles: Sequence[str], lefts: ArrayLike, heights: ArrayLike) -> None:
    """Write a title above each panel. It can have no subscript."""
    look = {"text_align": "center", "text_baseline": "middle", "text_font": constant(FONT), "text_font_size": "12px"}
    plot.text(np.add(lefts, 0.5), np.broadcast_to(heights, len(titles)).copy(), list(titles), text_color=GREY, **look)


def set_panel_ticks(axis: Axis, marginals: Sequence[Marginal], *, count: int = 2) -> None:
    """Tick an axis along which these panels lie, with two ticks in each or else about `count`."""
    ticks = {}
    for place, marginal in enumerate(marginals):
        labels = marginal.ticks(count, inset=0.1)
        kept = list(labels) if count > 2 else [min(labels), max(labels)]
        for tick in kept:
            ticks[place + float(marginal.in_panel(tick))] = labels[tick]
    axis.update(ticker=list(ticks), major_label_overrides=ticks)


def strip(marginals: Sequence[Marginal], titles: Sequence[str], rows: Sequence[str], *, row_height: int) -> figure:
    """Return a figure of empty panels side by side, each with its own scale across, and a legend above them.

    Panel n lies between x = n and n + 1. The rows are shared, and lie at y = 0, -1 and so on.
    """
    bottom = 0.5 - len(rows)
    title_room = 24 / row_height
    height = AROUND_ROWS + row_height * len(rows)
    plot = chart(tools="", height=height, x_range=(0, len(marginals)), y_range=(bottom, 0.5 + title_room))
    plot.grid.visible = False
    plot.outline_line_alpha = 0
    plot.add_layout(Legend(orientation="horizontal", location="center", spacing=14), "above")
    draw_lines(plot, [border(place, bottom, 0.5) for place in range(len(marginals))], color=GREY, line_alpha=0.5)
    draw_titles(plot, titles, np.arange(len(titles)), 0.5 + title_room / 2)
    set_panel_ticks(plot.xaxis[0], marginals, count=2 if len(marginals) > 4 else 3)
    plot.xaxis.major_label_policy = NoOverlap(min_distance=3)
    names = {-place: name for place, name in enumerate(rows)}
    plot.yaxis.update(ticker=list(names), major_label_overrides=names)
    return plot
