"""One look for every figure: colours, symbols, and the theme."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bokeh import palettes
from bokeh.models import Axis, BoxSelectTool, GlyphRenderer, HoverTool, PlainText, Plot, TapTool, TeX
from bokeh.models.text import BaseText
from bokeh.plotting import figure
from bokeh.themes import Theme

from pipelines.movies.settings import PER_FRAME
from pipelines.quantities import Quantity
from pipelines.tables.latex import MATHEMATICS, SUBSCRIPT

# These follow Okabe and Ito's colours, which colour-blind readers tell apart.
ORANGE = "#e69f00"
SKY = "#3fa7e0"
GREEN = "#00a87a"
PINK = "#cc79a7"
RED = "#d55e00"
BLUE = "#2f7fd0"
GREY = "#8792a3"  # It shows on the dark theme and on the light one.
CYCLE = [SKY, ORANGE, GREEN, PINK, RED, BLUE, GREY]
LOW_TO_HIGH = list(palettes.interp_palette([BLUE, "#9a86c4", ORANGE], 64))

TOOLS = "pan,box_zoom,wheel_zoom,reset"
PICKED = "picked"  # the name of the renderer whose marks lead to images
FONT = "system-ui, sans-serif"

QUANTITIES = PER_FRAME | {
    "spin": Quantity("a", "", "Spin of the black hole"),
    "r_high": Quantity("R_high", "", "Ratio of ion to electron temperature where the field is weak"),
    "time": Quantity("t", "t_g", "Time in the simulation"),
    "probability": Quantity("P(FEE)", "", "The networks' probability of a flux eruption event"),
}
GREEK_IN_TEX = str.maketrans({letter: f"}}\\{name}\\textsf{{" for letter, name in MATHEMATICS.items()})
SPECIAL_IN_TEX = re.compile(r"[\\$%{}#&^~]")


def _heat() -> list[str]:
    """Return 256 colours from black through red and yellow to white, as in matplotlib's `afmhot`."""
    ramp = np.linspace(0, 2, 256)[:, None]
    channels = np.clip(ramp - [0, 0.5, 1], 0, 1)
    return [f"#{bytes(colour).hex()}" for colour in (255 * channels).round().astype(np.uint8)]


def packed(palette: Sequence[str]) -> str:
    """Return a palette as one string of six hexadecimal digits a colour, which is how the canvas takes it."""
    return "".join(colour.removeprefix("#") for colour in palette)


HEAT = _heat()
COLOUR_MAPS = {
    "Heat": packed(HEAT),
    "Inferno": packed(palettes.Inferno256),
    "Viridis": packed(palettes.Viridis256),
    "Grey": packed(palettes.Greys256),
}


class Shade(NamedTuple):
    """The colours of a theme."""

    text: str
    faint: str
    line: str
    card: str


DARK = Shade(text="#e6eaf0", faint="#94a0b3", line="#2d3748", card="#161c26")
LIGHT = Shade(text="#17202c", faint="#5a6778", line="#dde3eb", card="#fff")


def symbol(name: str) -> str:
    """Return the symbol of an observable or a parameter. Any other name is returned as it is."""
    return QUANTITIES[name].symbol if name in QUANTITIES else name


def axis_title(name: str) -> str:
    """Return the `symbol` of a quantity, with its unit if it has one."""
    unit = QUANTITIES[name].unit if name in QUANTITIES else ""
    return f"{symbol(name)} ({unit})" if unit else symbol(name)


def typeset(text: str) -> BaseText:
    """Return a label in which our own symbols have real subscripts. Any other text stays plain.

    A typeset label keeps its plain text as its tag, for print figures.
    """
    if not SUBSCRIPT.search(text) or SPECIAL_IN_TEX.search(text):
        return PlainText(text)
    upright = r"\small\textsf{" + SUBSCRIPT.sub(r"\1}_{\\textsf{\2}}\\textsf{", text) + "}"
    return TeX(text=upright.translate(GREEK_IN_TEX), inline=True, tags=[text])


def chart(x: str = "", y: str = "", *, height: int = 260, tools: str = TOOLS, **options: object) -> figure:
    """Return an empty figure with the axis titles `x` and `y`, which fills the width that it is given."""
    defaults = {"height": height, "sizing_mode": "stretch_width", "tools": tools, "min_width": 120}
    made = figure(**(defaults | options))
    made.toolbar_location = "right" if tools else None
    made.xaxis.axis_label = x or None
    made.yaxis.axis_label = y or None
    dress(made)
    return made


def dress(made: Plot) -> None:
    """Typeset a figure's axis titles, and hide its toolbar until the pointer is over it."""
    made.toolbar.update(logo=None, autohide=True)
    # Without a graphics card, as over a remote desktop, WebGL takes half a second to draw anything.
    made.update(output_backend="canvas", context_menu=None, syncable=False)
    for axis in made.axis:
        if axis.axis_label and isinstance(axis.axis_label, str):
            axis.axis_label = typeset(axis.axis_label)


def pickable(
    made: Plot, renderer: GlyphRenderer, tooltips: list[tuple[str, str]] | str | None = None, *, box: bool = False
) -> None:
    """Let a click select a renderer's marks. With `box`, dragging selects them too."""
    renderer.update(name=PICKED, nonselection_glyph=None)
    made.add_tools(TapTool(renderers=[renderer]))
    if tooltips:
        made.add_tools(HoverTool(renderers=[renderer], tooltips=tooltips, visible=False, limit=1))
    if box:
        tool = BoxSelectTool(renderers=[renderer])
        made.add_tools(tool)
        made.toolbar.active_drag = tool


def key(made: figure, words: str, colour: str, marker: str = "square") -> None:
    """Add a legend entry for marks that take their colours from a column."""
    made.scatter([np.nan], [np.nan], marker=marker, color=colour, legend_label=words)


def name_ticks(axis: Axis, names: list[str]) -> None:
    """Put the names on an axis at 0, 1, 2 and so on."""
    labels = {place: typeset(name) for place, name in enumerate(names)}
    axis.update(ticker=list(labels), major_label_overrides=labels)


def _lettering(part: str, colour: str, size: int) -> dict[str, str]:
    """Return the properties that set the text of one part of a model, such as `axis_label_`."""
    return {
        f"{part}text_color": colour,
        f"{part}text_font": FONT,
        f"{part}text_font_size": f"{size}px",
        f"{part}text_font_style": "normal",
    }


def theme(shade: str) -> Theme:
    """Return Bokeh's theme for the shade `dark` or `light`."""
    colours = DARK if shade == "dark" else LIGHT
    models = {
        # Without a background, Bokeh draws the last path of a plot's previous painting along with its outline.
        "Plot": {"background_fill_color": colours.card, "border_fill_color": None, "outline_line_color": colours.line},
        "Grid": {"grid_line_color": colours.line, "grid_line_alpha": 0.55},
        "Axis": {
            "axis_line_color": None,
            "major_tick_line_color": colours.faint,
            "minor_tick_line_color": None,
            "major_tick_in": 0,
            "major_tick_out": 3,
            **_lettering("axis_label_", colours.text, 12),
            **_lettering("major_label_", colours.faint, 11),
        },
        "Title": _lettering("", colours.text, 12),
        "Legend": {
            "background_fill_color": colours.card,
            "background_fill_alpha": 0.7,
            "border_line_color": None,
            "padding": 3,
            "margin": 4,
            "glyph_height": 13,
            "label_height": 13,
            "spacing": 2,
            **_lettering("label_", colours.text, 11),
        },
        "BaseColorBar": {
            "background_fill_color": None,
            "width": 9,
            "padding": 4,
            "title_standoff": 7,
            **_lettering("major_label_", colours.faint, 11),
            **_lettering("title_", colours.text, 12),
        },
    }
    return Theme(json={"attrs": models})
