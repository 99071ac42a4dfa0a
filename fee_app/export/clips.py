"""The chosen frames of a clip as a table or a print figure."""

from pathlib import Path

import numpy as np
from bokeh.core.properties import value
from bokeh.plotting import figure

from fee_app.plots.movie import BAND_ALPHA, LEGEND_NAMES, range_figures
from fee_app.plots.style import GREY, ORANGE, SKY, key, symbol
from pipelines.movies.clips import Clip
from pipelines.movies.series import movie_dataset
from pipelines.movies.tables import frame_table
from pipelines.tables.netcdf import write_netcdf
from pipelines.tables.writing import write_table

BANDS = {"consensus": "FEE by consensus", "majority": "FEE by majority", "events": "event"}


def write_frame_table(clip: Clip, path: Path) -> None:
    """Write the observables, scores and labels of each frame. A NetCDF file has them over the clock, with units."""
    if path.suffix == ".nc":
        write_netcdf(movie_dataset(clip.chosen()), path)
    else:
        write_table(frame_table(clip.chosen()), path)


def write_figure(clip: Clip, path: Path) -> None:
    from fee_app.export.printing import save

    save(printed_timeline(clip), path, caption=clip.caption)


def printed_timeline(clip: Clip) -> list[list[figure]]:
    """Return the rows of the chosen frames' timeline for print."""
    return with_key(range_figures(clip), clip)


def with_key(figures: list[figure], clip: Clip) -> list[list[figure]]:
    """Return a timeline's figures as rows, with a legend for what the page explains in words beside them."""
    symbols = {words: symbol(name) for name, words in LEGEND_NAMES.items()}  # In print, legends have subscripts.
    for item in (item for made in figures for legend in made.legend for item in legend.items):
        item.label = value(symbols.get(item.label.value, item.label.value))
    last = figures[-1]
    shown = clip.rows[clip.rows["clock"].between(last.x_range.start, last.x_range.end)]
    if len(clip.bands["start"]):
        words = BANDS[clip.settings.bands]
        last.vstrip([np.nan], [np.nan], fill_color=ORANGE, fill_alpha=BAND_ALPHA, legend_label=words)
    if shown["probability"].notna().any():
        last.line([np.nan], [np.nan], color=GREY, legend_label="each network")
    for fee, words, colour in ((1, "labelled FEE", ORANGE), (0, "labelled non-FEE", SKY)):
        if (shown["fee"] == fee).any():
            key(last, words, colour, "dash")
    return [[made] for made in figures]
