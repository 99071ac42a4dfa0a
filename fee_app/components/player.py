"""A movie that plays in the browser, with a cursor on the page's plots and a trail in the Q-U plane."""

import param

from fee_app.components.base import Component


class Player(Component):
    script = param.String("player.js", constant=True)

    movie = param.Dict(doc="items, times, unit, seconds (per t_g), q, u, synthetic, and start (a time).")
    second = param.List(doc="For each frame, the item of a second series to play alongside, or nothing.")
    events = param.List(doc="[start, end] of each event, for jumping between them.")
    span = param.List(doc="[start, end] of the times to loop over, or empty.")

    def seek(self, time: float) -> None:
        self._send_msg({"seek": time})
