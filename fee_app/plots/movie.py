"""Figure 5 of Ricarte et al.: a series over time, in rows that share their time axis."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from bokeh.events import DoubleTap, Tap
from bokeh.models import (
    AdaptiveTicker,
    ColumnDataSource,
    CustomJS,
    CustomJSTickFormatter,
    DataRange1d,
    GlyphRenderer,
    Legend,
    LegendItem,
    Line,
    LinearAxis,
    PrintfTickFormatter,
    Range1d,
    WheelZoomTool,
)
from bokeh.plotting import figure

from fee_app.plots.style import GREEN, GREY, ORANGE, PINK, SKY, axis_title, chart, symbol, typeset
from fee_app.plots.timeline_data import ADDED, LONE, OVERLAY, ROWS, Columns, Row, opening_limits, padded, timeline_data
from pipelines.cnn.recipes import MEMBERS
from pipelines.library.series import UNITS
from pipelines.movies.clips import Clip
from pipelines.movies.scales import Scale

Sources = dict[str, ColumnDataSource]  # by the names of `timeline_data`

LEFT_COLOURS = (SKY, PINK, GREEN)
RIGHT_COLOUR = PINK
LEGEND_NAMES = {"m_net": "net", "m_avg": "avg", "beta2_amp": "|β₂|"}  # Legends have no subscripts.
BAND_COLOURS = {"bands": ORANGE, "grey": GREY}
BAND_ALPHA = 0.22
SMALL_LEGEND = {"orientation": "horizontal", "padding": 1, "margin": 2}
CROWDED = 1000  # frames
FAINT = 0.4  # the opacity of an overlay

SCALED_TICK = "return String(Number((tick * factor).toPrecision(9)))"

# player.js listens for these two events.
SEEK = "window.dispatchEvent(new CustomEvent('fee-seek', {detail: cb_obj.x}))"
ZOOM = "window.dispatchEvent(new CustomEvent('fee-zoom'))"


def timeline_figures(clip: Clip, *, height: int = 116, spare: Mapping[str, Columns] | None = None) -> list[figure]:
    """Return a figure for each row of observables, and a last one for the probabilities and the labels.

    They show the clip's zoom, or else its `opening_limits`, to which a reset returns. Their sources have the names of
    `timeline_data`, and can be updated in place. `spare` holds empty data for sources that a later clip may need.
    """
    opening = opening_limits(clip.rows)
    limits = Range1d(*(clip.settings.zoom or opening), reset_start=opening[0], reset_end=opening[1])
    data = dict(spare or {}) | timeline_data(clip)
    sources = {name: ColumnDataSource(columns, name=name) for name, columns in data.items()}
    figures = []
    for row in ROWS:
        title = "Polarization" if len(row.left) > 1 else axis_title(row.left[0])
        figures.append(_empty_row(title, limits, sources, height))
        _draw_observables(figures[-1], row, sources)
    if "drops" in sources:
        _draw_drops(figures[0], sources["drops"])
    if clip.settings.row:
        figures.append(_empty_row(axis_title(clip.settings.row), limits, sources, height))
        _draw_observables(figures[-1], Row([ADDED]), sources)
    last = _empty_row("P(FEE)", limits, sources, height + 36)
    _draw_verdicts(last, sources)
    time_axis(last, clip.rows, clip.scale)
    for made in figures:
        made.xgrid.ticker = last.xaxis.ticker
        made.xaxis.formatter = last.xaxis.formatter
        for renderer in made.renderers:
            if isinstance(renderer.glyph, Line):
                renderer.glyph.line_width = line_width(clip.rows)
    return [*figures, last]


def line_width(rows: pd.DataFrame) -> float:
    """Return the width of a series' curves. Crowded ones are clearer when thin, and are drawn several times as fast."""
    return 1 if len(rows) > CROWDED else 1.5


def time_axis(made: figure, rows: pd.DataFrame, scale: Scale) -> None:
    """Title the x axis, which is on a series' own clock. With a source's scale, its ticks are in minutes or days."""
    clock = rows["clock_name"].iloc[0]
    unit = scale.time_unit if clock == "time" else UNITS[clock]
    made.xaxis.update(visible=True, axis_label=typeset(f"t ({unit})" if unit else clock.capitalize()))
    made.xaxis.formatter.use_scientific = False
    if scale.time != 1:
        round_steps = np.array([1, 2, 5]) / scale.time
        made.xaxis.ticker = AdaptiveTicker(mantissas=sorted(10 ** (np.log10(round_steps) % 1)), num_minor_ticks=0)
        made.xaxis.formatter = CustomJSTickFormatter(args={"factor": scale.time}, code=SCALED_TICK)
        made.xgrid.ticker = made.xaxis.ticker


def range_figures(clip: Clip) -> list[figure]:
    """Return the `timeline_figures` of a clip's range, if it has one, and otherwise of its zoom."""
    figures = timeline_figures(clip)
    if clip.settings.has_range:
        start, end = padded(clip.chosen()["clock"])
        figures[0].x_range.update(start=start, end=end)
    return figures


def steer_player(figures: Sequence[figure]) -> None:
    """Let a click on a timeline seek the player, the wheel zoom, and a double click go back."""
    limits = figures[0].x_range
    limits.js_on_change("start", CustomJS(code=ZOOM))
    for made in figures:
        wheel = WheelZoomTool(dimensions="width")
        made.add_tools(wheel)
        made.toolbar.active_scroll = wheel
        made.js_on_event(Tap, CustomJS(code=SEEK))
        made.js_on_event(DoubleTap, CustomJS(args={"limits": limits}, code="limits.reset()"))


def _empty_row(title: str, limits: Range1d, sources: Sources, height: int) -> figure:
    made = chart(y=title, height=height, tools="", x_range=limits, tags=["timeline"])
    made.update(min_border_left=76, min_border_right=68, min_border_top=3, min_border_bottom=3)
    made.xaxis.visible = False
    made.yaxis.ticker.desired_num_ticks = 3
    made.yaxis.formatter = PrintfTickFormatter(format="%.5g")  # Long labels would push a row out of line.
    for name, colour in BAND_COLOURS.items():
        if name in sources:
            strips = made.vstrip("start", "end", source=sources[name], color=colour, alpha=BAND_ALPHA, line_color=None)
            strips.nonselection_glyph = None
    return made


def _draw_observables(made: figure, row: Row, sources: Sources) -> None:
    for name, colour in zip(row.left, LEFT_COLOURS, strict=False):
        legend = LEGEND_NAMES[name] if len(row.left) > 1 else None
        made.y_range.renderers += _draw_curves(made, sources, name, colour, legend=legend)
    if not made.y_range.renderers:
        made.y_range = Range1d(0, 1)
        made.yaxis.ticker = []
    if made.legend:
        made.legend.update(location="top_left", **SMALL_LEGEND)
    if row.right in sources:
        made.yaxis.axis_label_text_color = LEFT_COLOURS[0]
        scale = DataRange1d(range_padding=0.15)
        made.extra_y_ranges = {"right": scale}
        scale.renderers = _draw_curves(made, sources, row.right, RIGHT_COLOUR, side="right")
        title = typeset(symbol(row.right))
        axis = LinearAxis(y_range_name="right", axis_label=title, axis_label_text_color=RIGHT_COLOUR)
        axis.ticker.desired_num_ticks = 3
        made.add_layout(axis, "right")


def _draw_curves(
    made: figure, sources: Sources, name: str, colour: str, *, side: str = "default", legend: str | None = None
) -> list[GlyphRenderer]:
    """Draw one observable of the series, and faintly that of the overlay."""
    drawn = _draw_curve(made, sources, name, legend, color=colour, y_range_name=side)
    return drawn + _draw_curve(made, sources, name + OVERLAY, None, color=colour, y_range_name=side, alpha=FAINT)


def _draw_curve(made: figure, sources: Sources, name: str, legend: str | None, **look: object) -> list[GlyphRenderer]:
    """Draw a line, and a dot for each value that has no neighbour to be joined to."""
    drawn = []
    if name in sources:
        entry = {"legend_label": legend} if legend else {}
        drawn.append(made.line("clock", "value", source=sources[name], **look, **entry))
    if name + LONE in sources:
        drawn.append(made.scatter("clock", "value", source=sources[name + LONE], size=4, **look))
    return drawn


def _draw_drops(made: figure, drops: ColumnDataSource) -> None:
    look = {"color": GREEN, "line_width": 7, "alpha": 0.5, "legend_label": "Drop in φ"}
    segments = made.segment("start", "phi_before", "end", "phi_after", source=drops, **look)
    made.renderers = [segments, *made.renderers[:-1]]  # It lies below φ.
    made.legend.update(location="bottom_left", **SMALL_LEGEND)


def _draw_verdicts(made: figure, sources: Sources) -> None:
    source = sources["verdicts"]
    for member in MEMBERS:
        made.line("clock", member, source=source, color=GREY, alpha=0.75)
    for name, colour in (("yes", ORANGE), ("no", SKY)):
        made.scatter("clock", name, source=source, marker="dash", angle=np.pi / 2, size=8, color=colour)
    made.y_range = Range1d(-0.25, 1.25)
    made.yaxis.ticker = [0, 0.5, 1]
    if "grey" in sources:
        strips = [renderer for renderer in made.renderers if renderer.data_source is sources["grey"]]
        made.add_layout(
            Legend(items=[LegendItem(label="No verdict", renderers=strips)], location="center_left", **SMALL_LEGEND)
        )
