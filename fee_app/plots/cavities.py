"""The tracks of a movie's cavities, and its events by each definition."""

import numpy as np
import pandas as pd
from bokeh.plotting import figure

from fee_app.plots.movie import time_axis
from fee_app.plots.style import GREY, ORANGE, SKY, chart, name_ticks, pickable
from pipelines.movies.definitions import Defined
from pipelines.movies.events import bands_of_frames
from pipelines.movies.scales import Scale
from pipelines.movies.settings import DEFINITIONS
from pipelines.movies.tracks import LEAST_RADIUS, keplerian_rate, tracks_of

HEIGHT = 300
LANE = 0.3  # half the height of an event's bar, where lanes are 1 apart


def track_figures(rows: pd.DataFrame, scale: Scale) -> list[figure]:
    """Return how the cavities of `movie_rows` grow and how they turn. A picked mark has its track's `start`."""
    tracked = rows[rows["cavity_track"].notna()]
    return [_growth_figure(tracked, scale), _speed_figure(tracked, scale)]


def definition_figure(rows: pd.DataFrame, defined: list[Defined], limits: tuple[float, float], scale: Scale) -> figure:
    """Return a lane of events for each definition, between two times. A picked event has its `start`."""
    made = chart(height=80 + 34 * len(defined), x_range=limits, y_range=(len(defined) - 0.5, -1.3))
    events = []
    gaps = []
    for lane, one in enumerate(defined):
        edges = {"top": lane - LANE, "bottom": lane + LANE}
        events.append(one.events[["start", "end"]].assign(**edges))
        gaps.append(pd.DataFrame(bands_of_frames(rows, ~one.judged, as_events=True)).assign(**edges))
    sides = ("start", "end", "top", "bottom")
    made.quad(*sides, source=pd.concat(gaps), color=GREY, alpha=0.3, line_color=None, legend_label="No verdict")
    bars = made.quad(*sides, source=pd.concat(events), color=ORANGE, legend_label="Event")
    pickable(made, bars)
    name_ticks(made.yaxis, [DEFINITIONS[one.name] for one in defined])
    time_axis(made, rows, scale)
    made.ygrid.visible = False
    made.legend.update(orientation="horizontal", location="top_left", padding=1, margin=2)
    return made


def _growth_figure(tracked: pd.DataFrame, scale: Scale) -> figure:
    made = chart(f"Time since the track began ({scale.time_unit})", "Cavity area (G²M²/c⁴)", height=HEIGHT)
    tracks = [track for _, track in tracked.groupby("cavity_track")]
    starts = [track["time"].iloc[0] for track in tracks]
    lines = {
        "elapsed": [scale.time * (track["time"].to_numpy() - track["time"].iloc[0]) for track in tracks],
        "area": [track["cavity_area_rg"].to_numpy() for track in tracks],
        "start": starts,
    }
    pickable(made, made.multi_line("elapsed", "area", source=lines, color=SKY, alpha=0.7, line_width=1.5))
    made.y_range.start = 0
    return made


def _speed_figure(tracked: pd.DataFrame, scale: Scale) -> figure:
    made = chart("Mean radius in the plane (GM/c²)", f"Angular speed (deg / {scale.time_unit})", height=HEIGHT)
    tracks = tracks_of(tracked)
    marks = tracks[["cavity_track", "start"]].assign(
        radius=tracks["orbit_radius"],
        speed=tracks["cavity_speed"].abs() / scale.time,
        error=tracks["cavity_speed_error"] / scale.time,
    )
    innermost = max(0.9 * marks["radius"].min(), LEAST_RADIUS)
    radii = np.linspace(innermost, innermost + 0.2 * marks["radius"].max() + np.ptp(marks["radius"]), 40)
    spin = float(np.nan_to_num(tracked["spin"].iloc[0]))
    rates = [keplerian_rate(radius, spin) / scale.time for radius in radii]
    made.line(radii, rates, color=GREY, line_width=2, line_dash="dashed", legend_label="Keplerian rate")
    low = marks["speed"] - marks["error"]
    high = marks["speed"] + marks["error"]
    made.segment(marks["radius"], low.clip(0), marks["radius"], high, color=SKY, line_width=1.5)
    dots = made.scatter("radius", "speed", source=marks, size=9, color=SKY, legend_label="Pattern speed of a track")
    pickable(made, dots, [("track", "@cavity_track"), ("speed", "@speed ± @error")])
    made.y_range.start = 0
    return made
