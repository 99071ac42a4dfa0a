"""What leads what: when each quantity changes in an event, its cross-correlation, and its stack at the onsets."""

import numpy as np
import pandas as pd
from bokeh.plotting import figure

from fee_app.plots.facets import legend_above
from fee_app.plots.style import CYCLE, GREY, ORANGE, QUANTITIES, SKY, chart, key, name_ticks, pickable, symbol
from pipelines.movies.lags import EVENTS, TIMED, LagStudy
from pipelines.tables.digits import format_value

COLOURS = dict(zip(TIMED, CYCLE, strict=True))
MOMENTS = {"onset": (SKY, 0.15), "peak": (ORANGE, -0.15)}  # the colour of each, and its height within a row
POLARIZATION = ("m_net", "m_avg")  # Their colours are near those of others, so their lines are dashed.
MOST_MARKS = 1500  # of single events
DEFINITIONS = {
    "Change": "Whether the quantity mostly rises or falls in the events.",
    "Events": "The separate events in which it clearly does so. The onset and the peak are their medians.",
    "r": "The strongest correlation, of either sign.",
    "p": "How often unrelated series would correlate as strongly. Above 0.05 there is no lag.",
}


def quantity_name(name: str) -> str:
    """Return the symbol of a quantity, where the events themselves count as one."""
    return "Events" if name == EVENTS else symbol(name)


def timing_figure(study: LagStudy) -> figure:
    """Return each quantity's onset and peak in every event, with their medians and any intervals.

    A picked mark has the `series` and the `start` of its event.
    """
    names = TIMED[::-1]
    places = pd.Series(np.arange(len(names), dtype=float), names)
    plot = chart(f"Time since the start of the event ({study.scale.time_unit})", height=340)
    plot.y_range.update(start=-0.6, end=len(names) - 0.4)
    name_ticks(plot.yaxis, [symbol(name) for name in names])
    plot.vspan([0], color=GREY, line_dash="dashed")
    timings = study.timings.sample(min(len(study.timings), MOST_MARKS), random_state=0)
    summary = study.summary.set_index("column").loc[list(names)]
    sightings = []
    for moment, (colour, height) in MOMENTS.items():
        marks = {"x": timings[moment], "y": timings["column"].map(places) + height, "colour": colour}
        sightings.append(timings[["series", "start"]].assign(**marks).dropna())
        key(plot, moment, colour, "circle")
    alpha = 0.2 if study.has_intervals else 0.7
    source = pd.concat(sightings, ignore_index=True)
    each = plot.scatter("x", "y", source=source, size=6, fill_color="colour", fill_alpha=alpha, line_color=None)
    pickable(plot, each, [("movie", "@series"), ("event", "@start{0}"), ("time", "@x{0.0}")])
    if study.has_intervals:
        for moment, (colour, height) in MOMENTS.items():
            y = places.to_numpy() + height
            low = summary[f"{moment}_low"].to_numpy()
            high = summary[f"{moment}_high"].to_numpy()
            plot.segment(low, y, high, y, color=colour, line_width=3)
            plot.scatter(summary[moment].to_numpy(), y, marker="diamond", size=13, color=colour, line_color=GREY)
        key(plot, "median", GREY, "diamond")
    legend_above(plot)
    return plot


def correlation_figure(study: LagStudy) -> figure:
    """Return each quantity's correlation with the study's leader against its lag, in bands of any 95% interval."""
    leader = "the events" if study.of == EVENTS else symbol(study.of)
    plot = chart(f"Lag behind {leader} ({study.scale.time_unit})", "Correlation", height=340, y_range=(-1.05, 1.05))
    plot.vspan([0], color=GREY, line_dash="dashed")
    curves = study.correlations.dropna(subset="correlation")
    unused = [colour for name, colour in COLOURS.items() if name not in set(curves["column"])]
    outlines = []
    for name, curve in curves.groupby("column", sort=False):
        colour = COLOURS.get(name) or next(iter(unused), "#b5a642")
        dash = "dashed" if name in POLARIZATION else "solid"
        lag = curve["lag"].to_numpy()
        plot.line(
            lag,
            curve["correlation"].to_numpy(),
            color=colour,
            line_width=2,
            line_dash=dash,
            legend_label=quantity_name(name),
        )
        if curve["low"].notna().all():
            outlines.append((np.r_[lag, lag[::-1]], np.r_[curve["low"], curve["high"][::-1]], colour))
    if outlines:
        xs, ys, colours = map(list, zip(*outlines, strict=True))
        plot.patches(xs, ys, fill_color=colours, fill_alpha=0.15, line_color=None)
    legend_above(plot, columns=4)
    return plot


def stack_figure(study: LagStudy, name: str, *, height: int = 340) -> figure:
    """Return how a quantity changes around the onsets: the mean and its 95% interval, or under ten events each one."""
    unit = QUANTITIES[name].unit
    title = f"Δ {symbol(name)} ({unit})" if unit else f"Δ {symbol(name)}"
    plot = chart(f"Time since the start of the event ({study.scale.time_unit})", title, height=height)
    plot.vspan([0], color=GREY, line_dash="dashed")
    stack = study.stack(name).dropna(subset="mean")
    bounded = stack.dropna(subset="low")
    if len(bounded):
        lag = bounded["lag"].to_numpy()
        low = bounded["low"].to_numpy()
        plot.varea(lag, low, bounded["high"].to_numpy(), color=SKY, alpha=0.25, legend_label="95% interval")
    elif len(stack):
        each = study.each_onset(name)
        lags = [each.columns.to_numpy(float)] * len(each)
        plot.multi_line(lags, list(each.to_numpy()), color=GREY, alpha=0.8, legend_label="each event")
    plot.line(stack["lag"].to_numpy(), stack["mean"].to_numpy(), color=SKY, line_width=2, legend_label="mean")
    legend_above(plot)
    return plot


def lag_text(study: LagStudy) -> pd.DataFrame:
    """Return a study's summary as it is printed, with each interval in brackets."""
    summary = study.summary
    unit = study.scale.time_unit
    is_measured = summary["lag"].notna()
    columns = {
        "Quantity": [quantity_name(name) for name in summary["column"]],
        "Change": summary["direction"].fillna(""),
        "Events": _texts(summary["agreeing"], "{:.0f}"),
        f"Onset ({unit})": _with_intervals(summary["onset"], summary["onset_low"], summary["onset_high"]),
        f"Peak ({unit})": _with_intervals(summary["peak"], summary["peak_low"], summary["peak_high"]),
        f"Lag ({unit})": _with_intervals(summary["lag"], summary["low"].where(is_measured), summary["high"]),
        "r": _texts(summary["correlation"], "{:z.2f}"),
    }
    if summary["p_value"].notna().any():
        columns["p"] = _texts(summary["p_value"], "{:.3f}")
    return pd.DataFrame(columns)


def timing_text(study: LagStudy) -> pd.DataFrame:
    """Return a row for each event of each movie, with the onset and the peak of each quantity."""
    timings = study.timings
    form = "{:z.0f}" if study.scale.time == 1 else "{:z.1f}"  # about one t_g
    cells = pd.Series(_texts(timings["onset"], form)) + " / " + pd.Series(_texts(timings["peak"], form))
    events = timings.iloc[:: len(TIMED)]
    start = f"Start ({study.scale.time_unit})"
    heads = {
        "Event": events["eruption"].to_numpy(),
        "Movie": events["series"].to_numpy(),
        start: events["start"].to_numpy(),
    }
    if events["series"].nunique() == 1:
        del heads["Movie"]
    table = cells.replace(" / ", "").to_numpy().reshape(-1, len(TIMED))
    return pd.DataFrame(heads | dict(zip(map(symbol, TIMED), table.T, strict=True)))


def _texts(values: pd.Series, form: str) -> list[str]:
    return ["" if pd.isna(value) else form.format(value) for value in values]


def _with_intervals(values: pd.Series, lows: pd.Series, highs: pd.Series) -> list[str]:
    texts = []
    for value, low, high in zip(values.astype(float), lows.astype(float), highs.astype(float), strict=True):
        if np.isnan(low):
            texts.append("" if np.isnan(value) else format_value(value, max(abs(value), 1.0)))
        else:
            middle, first, last = (format_value(number, high - low or 1.0) for number in (value, low, high))
            texts.append(f"{middle} [{first}, {last}]")
    return texts
