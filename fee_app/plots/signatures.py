"""The figures of a forest: Figures 6, 7, 10 and 11 of Ricarte et al., and those of one feature or one image."""

from itertools import cycle, product

import numpy as np
import pandas as pd
from bokeh.models import ColorBar, LinearColorMapper, Range1d
from bokeh.plotting import figure

from fee_app.plots.clouds import MOST_POINTS, shade
from fee_app.plots.facets import legend_above
from fee_app.plots.style import CYCLE, GREY, LOW_TO_HIGH, ORANGE, SKY, axis_title, chart, name_ticks, pickable, symbol
from pipelines.errors import UserError, unknown
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.signatures.analysis import analyse_project
from pipelines.signatures.explaining import ExplainedForest
from pipelines.signatures.features import MODEL_PARAMETERS, Choice, project_groups

MOST_FEATURES = 20  # That one figure shows.
FOREST_DEPTH = 5  # The depth that the paper adopts, which the depth scan marks.

SWARM_COLUMNS = 150  # Points that share one of so many steps of SHAP value are stacked.
SWARM_REACH = 0.42  # How far a stack rises above and below its row.

# A swarm too large to draw point by point keeps marks for the ends of each row, and for a sample.
OUTLIERS_AN_END = 100
SAMPLED_MARKS = 6000
MOST_DEPENDENCE_MARKS = 5000


def project_beeswarm(project: Project, choice: Choice | None = None, *, electrons: str = "thermal") -> figure:
    """Return the beeswarm of a project's forest for one electron model, as the Signatures page draws it.

    Where cameras or other parameters are kept apart, `electrons` names a group, or else stands for its first one.
    """
    every = project_groups(project, choice or Choice())
    names = [name for name, cells in every.items() if electrons in (name, cells["electrons"])]
    if not names:
        raise unknown("electron model or group", electrons, map(repr, every))
    (found,) = analyse_project(project, choice, names[:1]).values()
    if found.forest is None:
        raise UserError(found.notes[-1])
    return beeswarm(found.forest, beeswarm_title(names[0], found.forest))


def beeswarm_title(group: str, forest: ExplainedForest) -> str:
    return f"SHAP values, {group}: {forest.held_out:.0%} held out"


def swarm_points(forest: ExplainedForest) -> pd.DataFrame:
    """Return one point for each feature of each row of the forest.

    `x` is the SHAP value, and `y` the feature's place, spread by the density at x. `colour` is the feature's value from
    0 to 1, and `row` is the position in `forest.z`.
    """
    step = (np.ptp(forest.shap.to_numpy()) or 1) / SWARM_COLUMNS
    parts = []
    for place, name in enumerate(_ranked(forest)):
        shap = forest.shap[name].to_numpy()
        columns = {
            "x": shap,
            "y": place + _stacked(np.round(shap / step)),
            "colour": _low_to_high(forest.z[name].to_numpy()),
        }
        parts.append(pd.DataFrame(columns, dtype=np.float32).assign(row=np.arange(len(shap), dtype=np.int32)))
    return pd.concat(parts, ignore_index=True)


def beeswarm(forest: ExplainedForest, title: str = "", tooltip: str | None = None) -> figure:
    """Return every SHAP value, by feature. The marks are `swarm_points` with their `item`, and can be picked.

    A large swarm is drawn as an image, under marks for its outliers and a sample.
    """
    names = _ranked(forest)
    points = swarm_points(forest)
    x_range = points["x"].min() - 0.01, points["x"].max() + 0.01
    plot = _chart_of_rows("SHAP value: push toward FEE", names)
    plot.title = title
    plot.x_range = Range1d(*x_range)
    colours = LinearColorMapper(LOW_TO_HIGH, low=0, high=1, nan_color=(0, 0, 0, 0))
    plot.vspan([0], color=GREY)

    size = 4
    if len(points) > MOST_POINTS:
        limits = *x_range, plot.y_range.start, plot.y_range.end
        image = shade(points, limits, (300, 30 * len(names)), mean="colour")
        plot.image("image", "x", "y", "dw", "dh", source=image, color_mapper=colours)
        points = _outliers_and_sample(points, len(forest.z))
        size = 3
    source = points.assign(item=forest.z.index[points["row"]].astype(str)).to_dict("series")
    fill = {"field": "colour", "transform": colours}
    marks = plot.scatter("x", "y", source=source, size=size, line_color=None, fill_color=fill)
    pickable(plot, marks, tooltip, box=True)

    bar = ColorBar(color_mapper=colours, title="Feature value, low to high")
    bar.update(major_label_text_font_size="0px", major_tick_line_color=None)
    plot.add_layout(bar, "right")
    return plot


def importance_figure(forests: dict[str, ExplainedForest]) -> figure:
    """Return mean |SHAP| as squares and permutation importance as circles, with their 95% intervals.

    Several forests have a colour each.
    """
    names = _ranked(next(iter(forests.values())))
    plot = _chart_of_rows("Share of importance", names)
    marks = list(product(forests, [("shap", "SHAP", "square"), ("permutation", "permutation", "circle")]))
    colours = dict(zip(forests, cycle(CYCLE), strict=False))
    for (group, (column, words, marker)), shift in zip(marks, np.linspace(0.2, -0.2, len(marks)), strict=True):
        shares = forests[group].bounded_importance.set_index("feature").reindex(names)
        y = np.arange(len(names)) + shift
        colour = colours[group]
        if len(forests) == 1 and column == "permutation":
            colour = ORANGE
        plot.segment(shares[f"{column}_low"].to_numpy(), y, shares[f"{column}_high"].to_numpy(), y, color=colour)
        label = f"{words}, {group}" if len(forests) > 1 else words
        plot.scatter(shares[column].to_numpy(), y, marker=marker, size=8, color=colour, legend_label=label)
    legend_above(plot, columns=2)
    return plot


def depth_figure(forest: ExplainedForest) -> figure:
    """Return the accuracy in sample and held out against the depth of the trees."""
    plot = chart("Depth of the trees", "Class-weighted accuracy")
    for column, words, colour in (("in_sample", "in sample", SKY), ("held_out", "held out", ORANGE)):
        plot.line(forest.depths["depth"], forest.depths[column], color=colour, line_width=2, legend_label=words)
    plot.vspan([FOREST_DEPTH], color=GREY, line_dash="dashed")
    plot.legend.location = "center_right"
    return plot


def dependence(forest: ExplainedForest, name: str, tooltip: str | None = None) -> figure:
    """Return one feature's SHAP value against its own value. The marks have `row` and `item`, and can be picked."""
    x_title = symbol(name) if name in MODEL_PARAMETERS else f"{symbol(name)} (z-score)"
    plot = chart(x_title, "SHAP value")
    points = pd.DataFrame({"x": forest.z[name], "y": forest.shap[name], "row": np.arange(len(forest.z))})
    points = points.sample(min(len(points), MOST_DEPENDENCE_MARKS), random_state=0)
    source = points.assign(item=points.index.astype(str)).to_dict("series")
    marks = plot.scatter("x", "y", source=source, size=4, fill_color=SKY, fill_alpha=0.6, line_color=None)
    pickable(plot, marks, tooltip, box=True)
    return plot


def cavity_figure(sizes: pd.DataFrame, name: str, tooltip: str | None = None) -> figure:
    """Return the cavity's area against one feature, from `cavity_sizes`. The marks have `item`, and can be picked."""
    plot = chart(f"{symbol(name)} (z-score)", axis_title("cavity_area_rg"), height=320)
    points = sizes.sample(min(len(sizes), MOST_DEPENDENCE_MARKS), random_state=0)
    source = {"x": points[name].to_numpy(), "y": points["size"].to_numpy(), "item": points.index.to_numpy(str)}
    marks = plot.scatter("x", "y", source=source, size=5, fill_color=ORANGE, fill_alpha=0.6, line_color=None)
    pickable(plot, marks, tooltip, box=True)
    return plot


def waterfall(forest: ExplainedForest, row: int) -> figure:
    """Return how each feature moves the probability of one row of the forest away from the forest's mean."""
    pushes = forest.shap.iloc[row].sort_values(key=abs)
    ends = forest.base + pushes.cumsum().to_numpy()
    places = np.arange(len(pushes))
    plot = _chart_of_rows(f"The forest's P(FEE), from {forest.base:.2f} to {ends[-1]:.2f}", pushes.index.tolist())
    name_ticks(plot.yaxis, [f"{symbol(name)} = {forest.z[name].iloc[row]:+.2f}" for name in pushes.index])
    colours = [ORANGE if push > 0 else SKY for push in pushes]
    plot.quad(left=ends - pushes.to_numpy(), right=ends, top=places + 0.35, bottom=places - 0.35, color=colours)
    plot.vspan([forest.base, ends[-1]], color=GREY, line_dash="dashed")
    return plot


def _ranked(forest: ExplainedForest) -> list[str]:
    """Return the most important features, from the bottom of a figure to its top."""
    return forest.ranked[:MOST_FEATURES][::-1]


def _chart_of_rows(x_title: str, names: list[str]) -> figure:
    """Return an empty figure with a row for each feature, at y = 0, 1, 2 and so on."""
    row_height = max(26, min(42, 300 // len(names)))
    plot = chart(x_title, height=70 + row_height * len(names), y_range=(-0.6, len(names) - 0.4))
    name_ticks(plot.yaxis, [symbol(name) for name in names])
    return plot


def _stacked(columns: Floats) -> Floats:
    """Return each point's offset from its row. The points of one column go alternately above and below."""
    turn = pd.Series(columns).groupby(columns).cumcount().to_numpy()
    levels = max(turn.max() / 2, 6)
    return np.ceil(turn / 2) * (-1) ** turn / levels * SWARM_REACH


def _low_to_high(values: Floats) -> Floats:
    """Return the values scaled so that their 5th percentile and below is 0, and their 95th and above is 1."""
    low, high = np.quantile(values, [0.05, 0.95])
    return np.clip((values - low) / ((high - low) or 1), 0, 1)


def _outliers_and_sample(points: pd.DataFrame, rows: int) -> pd.DataFrame:
    rank = points.groupby(points["y"].round())["x"].rank(method="first")
    is_outlier = (rank <= OUTLIERS_AN_END) | (rank > rows - OUTLIERS_AN_END)
    is_sampled = np.random.default_rng(0).random(len(points)) < SAMPLED_MARKS / len(points)
    return points[is_outlier | is_sampled]
