"""One look for every figure: colours, symbols, and the theme."""

import re
from typing import Any

import numpy as np
from bokeh import palettes
from bokeh.models import BoxSelectTool, HoverTool, PlainText, TapTool, TeX
from bokeh.plotting import figure
from bokeh.themes import Theme

from pipelines.images.quantities import OBSERVABLES
from pipelines.tables.latex import MATHEMATICS, SUBSCRIPT

# Okabe and Ito's, which colour-blind readers tell apart, and a grey that shows on dark and on light.
ORANGE, SKY, GREEN, PINK, RED, BLUE, GREY = "#e69f00", "#3fa7e0", "#00a87a", "#cc79a7", "#d55e00", "#2f7fd0", "#8792a3"
CYCLE = [SKY, ORANGE, GREEN, PINK, RED, BLUE, GREY]
PICKED = "picked"  # the name of the renderer whose marks lead to images
GREEK = str.maketrans({letter: f"}}\\{name}\\textsf{{" for letter, name in MATHEMATICS.items()})
OTHERS = {"spin": ("a", ""), "r_high": ("R_high", ""), "time": ("t", "t_g"), "probability": ("P(FEE)", "")}

_HEAT = np.clip(np.linspace(0, 2, 256)[:, None] - [0, 0.5, 1], 0, 1)
HEAT = [f"#{bytes((255 * colour).round().astype(np.uint8)).hex()}" for colour in _HEAT]
COLOUR_MAPS = {
    name: "".join(colour[1:] for colour in palette)
    for name, palette in {
        "Heat": HEAT,
        "Inferno": palettes.Inferno256,
        "Viridis": palettes.Viridis256,
        "Grey": palettes.Greys256,
    }.items()
}
LOW_TO_HIGH = list(palettes.interp_palette([BLUE, "#9a86c4", ORANGE], 64))


def symbol(name: str) -> str:
    """Of an observable or a parameter; any other name is its own."""
    return (OBSERVABLES.get(name) or OTHERS.get(name) or [name])[0]


def axis_title(name: str) -> str:
    short, unit, *_ = OBSERVABLES.get(name) or OTHERS.get(name) or (name, "")
    return f"{short} ({unit})" if unit else short


def typeset(text: str) -> Any:
    """With real subscripts. Only our own symbols become mathematics, which keeps its plain text as a tag."""
    if not SUBSCRIPT.search(text) or re.search(r"[\\$%{}#&^~]", text):
        return PlainText(text)
    upright = r"\small\textsf{" + SUBSCRIPT.sub(r"\1}_{\\textsf{\2}}\\textsf{", text) + "}"
    return TeX(text=upright.translate(GREEK), inline=True, tags=[text])


def chart(
    x: str = "", y: str = "", *, height: int = 260, tools: str = "pan,box_zoom,wheel_zoom,reset", **options: Any
) -> Any:
    made = figure(**({"height": height, "sizing_mode": "stretch_width", "tools": tools, "min_width": 120} | options))
    made.toolbar.update(logo=None, autohide=True)
    made.toolbar_location = "right" if tools else None
    made.xaxis.axis_label, made.yaxis.axis_label = (typeset(title) if title else None for title in (x, y))
    return made


def pickable(made: Any, renderer: Any, tooltips: Any = None, *, box: bool = False) -> None:
    """Let a click, and perhaps a box, select a renderer's marks."""
    renderer.update(name=PICKED, nonselection_glyph=None)
    made.add_tools(TapTool(renderers=[renderer]))
    if tooltips:
        made.add_tools(HoverTool(renderers=[renderer], tooltips=tooltips, visible=False, limit=1))
    if box:
        made.add_tools(tool := BoxSelectTool(renderers=[renderer]))
        made.toolbar.active_drag = tool


def key(made: Any, words: str, colour: str, marker: str = "square") -> None:
    """A legend entry for marks that take their colours from a column."""
    made.scatter([np.nan], [np.nan], marker=marker, color=colour, legend_label=words)


def name_ticks(axis: Any, names: list[str]) -> None:
    """Names at 0, 1, 2 and so on."""
    axis.update(
        ticker=list(range(len(names))), major_label_overrides={n: typeset(name) for n, name in enumerate(names)}
    )


def theme(shade: str) -> Theme:
    text, faint, line, card = (
        ("#e6eaf0", "#94a0b3", "#2d3748", "#161c26") if shade == "dark" else ("#17202c", "#5a6778", "#dde3eb", "#fff")
    )
    font = "system-ui, sans-serif"

    def lettering(part: str, colour: str, size: int) -> dict[str, str]:
        styles = {"color": colour, "font": font, "font_size": f"{size}px", "font_style": "normal"}
        return {f"{part}text_{name}": value for name, value in styles.items()}

    clear = {"background_fill_color": None, "border_fill_color": None, "outline_line_color": line}
    ticks = {"axis_line_color": None, "major_tick_line_color": faint, "minor_tick_line_color": None, "major_tick_in": 0}
    legend = {"background_fill_color": card, "background_fill_alpha": 0.7, "border_line_color": None, "padding": 3}
    attrs = {
        "Plot": clear,
        "Grid": {"grid_line_color": line, "grid_line_alpha": 0.55},
        "Axis": ticks
        | {"major_tick_out": 3}
        | lettering("axis_label_", text, 12)
        | lettering("major_label_", faint, 11),
        "Title": lettering("", text, 12),
        "Legend": legend
        | {"margin": 4, "glyph_height": 13, "label_height": 13, "spacing": 2}
        | lettering("label_", text, 11),
        "BaseColorBar": {"background_fill_color": None, "width": 9, "padding": 4}
        | lettering("major_label_", faint, 11)
        | lettering("title_", text, 12),
    }
    return Theme(json={"attrs": attrs})
