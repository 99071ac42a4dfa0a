"""The line between a visit and the page around Panel's root: the address, clicks in tables, and messages."""

from collections.abc import Callable
from typing import Any

import param

from fee_app.components.base import Component


class Bridge(Component):
    script = param.String("bridge.js", constant=True)

    address = param.String(doc="Where the browser has the app, without a query. The browser sets it.")
    view = param.Dict({}, doc="The page and its settings, for the query.")

    def __init__(self, go: Callable[[dict[str, str]], None], pick: Callable[[str, int, int], None]) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._go, self._pick = go, pick

    def say(self, text: str, kind: str = "note") -> None:
        self._send_msg({"text": text, "kind": kind})

    def _handle_msg(self, data: Any) -> None:
        if "go" in data:
            self._go({str(name): str(value) for name, value in data["go"].items()})
        else:
            self._pick(data["table"], data["row"], data["column"])
