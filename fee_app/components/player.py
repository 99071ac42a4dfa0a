"""A movie that plays in the browser, with a cursor on the page's plots and a trail in the Q-U plane."""

import numpy as np
import pandas as pd
import param

from fee_app.components.base import Component
from pipelines.library.series import UNITS


class Player(Component):
    script = param.String("player.js", constant=True)

    movie = param.Dict(doc="What `of` gathers. `seconds` is the length of the unit of time.")
    second = param.List(doc="For each frame, the item of a second series to play alongside, or nothing.")
    events = param.List(doc="[start, end] of each event, for jumping between them.")
    span = param.List(doc="[start, end] of the times to loop over, or empty.")

    @classmethod
    def of(cls, rows: pd.DataFrame, start: float) -> "Player":
        """For a series' catalog rows, paused at a time, or at the beginning if that is NaN."""
        clock, kind = rows["clock"], rows["clock_name"].iloc[0]
        movie = {
            "items": rows.index.tolist(),
            "times": clock.tolist(),
            "unit": UNITS[kind],
            "seconds": {"time": float(np.nan_to_num(rows["t_g"].iloc[0])), "hours": 3600}.get(kind, 0),
            "cadence": float(np.nan_to_num(clock.diff().median())),
            "synthetic": bool(rows["synthetic"].any()),
            "start": float(start if np.isfinite(start) else clock.iloc[0]),
        }
        stokes = {name: [None if np.isnan(x) else float(f"{x:.4g}") for x in rows[name].tolist()] for name in "qu"}
        return cls(movie=movie | stokes, sizing_mode="stretch_width", margin=0)

    def seek(self, time: float) -> None:
        self._send_msg({"seek": time})
