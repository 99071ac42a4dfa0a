"""A movie that plays in the browser, with a cursor on the page's plots and a trail in the Q-U plane."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import param
from pydantic import BaseModel

from fee_app.components.base import Component
from pipelines.cnn.outlines import Outline
from pipelines.library.series import UNITS
from pipelines.movies.scales import SECONDS, Scale
from pipelines.timeseries.cadence import timing

# The settings that the browser changes.
LOOKS = {"blur", "evpa", "outline", "peak", "fluid", "inclination", "r_high", "large_qu"}
HELD = {"t", "zoom_start", "zoom_end", "rate", *LOOKS}


class KeyPress(BaseModel):
    """A key that acts on the range, with what was on screen as it was pressed."""

    key: str
    shift: bool = False
    time: float
    span: list[float]

    def saw(self, span: list[float]) -> bool:
        """Return whether the range on screen shared a frame with this one, or neither is there."""
        if not (span and self.span):
            return span == self.span
        return span[0] <= self.span[1] and self.span[0] <= span[1]


class Player(Component):
    script = param.String("player.js", constant=True)

    movie = param.String(doc="`movie_data` as JSON, which Bokeh need not walk. If it changes, the time stays.")
    fluid = param.Dict({}, doc="What the maps and the sliders need, or nothing if the series has no dumps.")
    held = param.Dict(doc="The settings of `HELD`. They say how the player opens, and the browser keeps them current.")
    partners = param.List(doc="For each frame, the item of a second series that plays alongside, or an empty string.")
    events = param.List(doc="The time at which each event starts, for jumping between them.")
    span = param.List(doc="The first and the last time of the loop, or nothing.")
    outlined = param.String(doc="It changes with the frames that have an outline, and is empty if none has.")
    scale = param.Dict(None, doc="What `scale_data` returns. It comes with the plots, which are ignored until then.")

    def __init__(self, pressed: Callable[[KeyPress], None] = lambda _: None, **parameters: object) -> None:
        super().__init__(**parameters)
        self._pressed = pressed

    def seek(self, time: float, *, scroll: bool = False) -> None:
        """Show the frame that is nearest a time. With `scroll`, bring the player back into the window too."""
        self._send_msg({"seek": time, "scroll": scroll})

    def press(self, key: str) -> None:
        """Have the browser report a key as if it had been pressed, with what is on screen."""
        self._send_msg({"key": key})

    def _handle_msg(self, data: object) -> None:
        self._pressed(KeyPress.model_validate(data))


def movie_data(rows: pd.DataFrame) -> dict[str, object]:
    """Return what movie.js needs of a series' catalog rows."""
    clock = rows["clock_name"].iloc[0]
    series = timing(rows["clock"])
    seconds_a_unit = {"time": float(np.nan_to_num(rows["t_g"].iloc[0])), "hours": 3600}
    return {
        "items": rows.index.tolist(),
        "times": rows["clock"].tolist(),
        "clock": clock,
        "unit": UNITS[clock],
        "seconds": seconds_a_unit.get(clock, 0),  # 0 where it is unknown
        "cadence": float(np.nan_to_num(series.cadence)),
        "holes": series.rows[series.after_holes()].tolist(),
        "synthetic": bool(rows["synthetic"].any()),
        "q": _short(rows["q"]),
        "u": _short(rows["u"]),
    }


def scale_data(scale: Scale) -> dict[str, object]:
    """Return what movie.js needs to show times and angles for a source. `unit` is empty if times stay as they are."""
    if scale.time_unit not in SECONDS:
        return {"time": 1, "unit": "", "seconds": 0, "angle": scale.angle}
    seconds = scale.time * SECONDS[scale.time_unit]
    return {"time": scale.time, "unit": scale.time_unit, "seconds": seconds, "angle": scale.angle}


def outline_data(outline: Outline) -> dict[str, object]:
    """Return what canvas.js needs to draw an outline. `thetaG` is 0 where it is unknown."""
    measures = outline.measures()
    return {
        "line": np.rint(1000 * outline.on_image()).astype(int).ravel().tolist(),
        "area": round(measures["cavity_area_rg"], 2),
        "radius": round(measures["cavity_radius_rg"], 2),
        "angle": round(measures["cavity_angle"], 1),
        "thetaG": 0 if np.isnan(outline.theta_g) else round(outline.theta_g, 4),
    }


def _short(values: pd.Series) -> list[float | None]:
    """Return values to four figures, which keeps a long movie's message small, with None for NaN."""
    return [None if math.isnan(value) else float(f"{value:.4g}") for value in values.tolist()]
