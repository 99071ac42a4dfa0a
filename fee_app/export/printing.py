"""Redraw the pages' figures with matplotlib at a journal's sizes, so that each figure is written once."""

import threading
from pathlib import Path
from string import ascii_lowercase

from bokeh import models
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fee_app.export.arranging import Arrangement, Rows, arrange, aspect
from fee_app.export.glyphs import draw_annotation, draw_glyph, printed_text
from fee_app.export.journal import LABEL_POINTS, SMALL_POINTS, Width, stamps
from fee_app.export.legends import DrawnPlot, draw_colour_bars, draw_legends
from fee_app.export.ticks import break_long_titles, draw_axis, untangle
from pipelines.files import buffered

PRINT: dict = {
    "font.family": ["STIXGeneral", "DejaVu Serif"],
    "mathtext.fontset": "stix",
    "font.size": LABEL_POINTS,
    "axes.titlesize": LABEL_POINTS,
    "axes.titlepad": 3,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "xtick.labelsize": SMALL_POINTS,
    "ytick.labelsize": SMALL_POINTS,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "lines.solid_capstyle": "butt",  # Any other cap draws an interval past its ends.
    "legend.fontsize": SMALL_POINTS,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.columnspacing": 1.1,
    "legend.handlelength": 1.4,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.25,
    "figure.constrained_layout.h_pad": 0.03,
    "figure.constrained_layout.w_pad": 0.04,
    "pdf.fonttype": 42,
}
DOTS_AN_INCH = 300
LAYOUT_DPI = 144  # Text is measured in pixels, which are too coarse at matplotlib's usual 100.
MOST_MENDINGS = 2  # Mended labels shrink the axes, for which others may then be too long.
CAPTION_FIELDS = {".pdf": "Subject", ".svg": "Description", ".png": "Description"}  # of each format's metadata
DRAWING = threading.Lock()  # matplotlib's settings and font caches are shared.


def save(rows: Rows, *paths: Path, caption: str = "", width: Width = "auto") -> None:
    """Write rows of Bokeh figures or HoloViews plots as one figure to each path, in the format of its extension."""
    save_arranged(arrange(rows, width).squeezed(), *paths, caption=caption)


def save_arranged(arranged: Arrangement, *paths: Path, caption: str = "", lettered: bool = False) -> None:
    """Write a figure to each path. The caption goes into the file's metadata, and only its `stamps` are drawn."""
    with DRAWING, rc_context(PRINT):
        sheet = draw_sheet(arranged, caption=caption, lettered=lettered)
        for path in paths:
            metadata = {CAPTION_FIELDS[path.suffix]: caption}
            with buffered(path) as memory:  # On a full disk, matplotlib's own write fails with another error.
                sheet.savefig(memory, format=path.suffix.removeprefix("."), dpi=DOTS_AN_INCH, metadata=metadata)


def draw_sheet(arranged: Arrangement, *, caption: str = "", lettered: bool = False) -> Figure:
    """Return a figure whose layout is final. `lettered` starts the titles of its panels with (a), (b) and so on.

    Call it with `DRAWING` held, under the settings `PRINT`.
    """
    size = arranged.width, sum(arranged.heights)
    are_images = all(aspect(made) for made in arranged.plots)
    sheet = Figure(size, dpi=LAYOUT_DPI, layout="compressed" if are_images else "constrained")
    FigureCanvasAgg(sheet)
    grid = sheet.add_gridspec(len(arranged.rows), arranged.across, height_ratios=arranged.heights)
    placed = {
        made: sheet.add_subplot(grid[down, along])
        for down, row in enumerate(arranged.rows)
        for along, made in enumerate(row)
        if made
    }
    panels = [_draw_plot(made, axes) for made, axes in placed.items()]
    if lettered and len(panels) > 1 and not arranged.is_stack:
        for letter, axes in zip(ascii_lowercase, placed.values(), strict=False):
            axes.title.set_text(f"({letter}) {axes.get_title()}")
    draw_legends(sheet, panels, across=arranged.across)
    draw_colour_bars(sheet, panels)
    if arranged.is_stack:
        sheet.align_ylabels()
    if warning := ". ".join(stamps(caption)):
        sheet.supxlabel(warning, x=0.995, ha="right", fontsize=SMALL_POINTS, style="italic", color="0.3")
    _settle(sheet, list(placed.values()))
    return sheet


def _settle(sheet: Figure, plots: list[Axes]) -> None:
    """Lay the figure out once for all formats, and again whenever labels had to change."""
    engine = sheet.get_layout_engine()
    assert engine is not None
    engine.execute(sheet)
    for _ in range(MOST_MENDINGS):
        if not sum(untangle(axes) + break_long_titles(axes) for axes in plots):
            break
        engine.execute(sheet)
    sheet.set_layout_engine(None)  # With "none", each saving would still draw twice.


def _draw_plot(made: models.Plot, axes: Axes) -> DrawnPlot:
    sides = {"default": axes} | {name: axes.twinx() for name in made.extra_y_ranges}
    artists = {}
    for renderer in [*made.renderers, *made.center]:
        if not renderer.visible:
            continue
        if not isinstance(renderer, models.GlyphRenderer):
            draw_annotation(renderer, axes)
        elif renderer.data_source.data and (artist := draw_glyph(renderer, sides[renderer.y_range_name])):
            artists[renderer] = artist
    for axis in made.xaxis:
        draw_axis(axis, made.x_range, made.x_scale, axes, "x")
        if axis in made.above:
            axes.xaxis.tick_top()
    for axis in made.yaxis:
        side = sides[axis.y_range_name]
        draw_axis(axis, made.extra_y_ranges.get(axis.y_range_name, made.y_range), made.y_scale, side, "y")
    axes.title.set(text=printed_text(made.title), x=0, horizontalalignment="left")
    if not any(axis.visible for axis in made.axis):
        axes.tick_params(length=0)
    axes.set_frame_on(made.outline_line_alpha != 0)
    if made.match_aspect:
        axes.set_aspect("equal")
    elif aspect(made):
        axes.set_box_aspect(aspect(made))
    return DrawnPlot(made, axes, artists)
