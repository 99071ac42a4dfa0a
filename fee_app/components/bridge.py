"""The line between a visit and the page around Panel's root: the address, clicks in tables, messages and questions."""

from collections.abc import Callable
from typing import Any

import param

from fee_app.components.base import Component


class Bridge(Component):
    """Passes on what the browser asks for.

    `go` gets the query of a page to open. `click` gets a table's key and the `data-` attributes of what was clicked in
    it. `escape` is called on Esc. All are called through `locked`, since Panel may deliver a message without the
    document's lock.
    """

    script = param.String("bridge.js", constant=True)

    address = param.String(doc="Where the browser has the app, without a query. The browser sets it.")
    query = param.Dict({}, doc="The page and its settings, for the browser to put in its address.")
    busy = param.Boolean(False, doc="Whether the open page awaits any result.")

    def __init__(
        self,
        go: Callable[[dict[str, str]], None],
        click: Callable[[str, dict[str, str]], None],
        escape: Callable[[], None],
        locked: Callable[[Callable[[], None]], None],
    ) -> None:
        super().__init__(width=0, height=0, margin=0)
        self._go = go
        self._click = click
        self._escape = escape
        self._locked = locked
        self._questions = 0
        self._awaiting: dict[int, Callable[[str], object]] = {}

    def say(self, text: str, kind: str = "note") -> None:
        self._send_msg({"text": text, "kind": kind})

    def scroll_to_top(self) -> None:
        self._send_msg({"top": True})

    def ask(self, question: str, action: str, text: str | None, answered: Callable[[str], object]) -> None:
        """Open a dialog whose button says `action`. It has a field that holds `text`, unless that is None."""
        self._questions += 1
        self._awaiting = {self._questions: answered}
        self._send_msg({"number": self._questions, "question": question, "action": action, "text": text})

    def _handle_msg(self, data: dict[str, Any]) -> None:
        self._locked(lambda: self._pass_on(data))

    def _pass_on(self, data: dict[str, Any]) -> None:
        if "go" in data:
            self._go(_as_texts(data["go"]))
        elif "table" in data:
            self._click(data["table"], _as_texts(data["clicked"]))
        elif "escape" in data:
            self._escape()
        elif data["answer"] in self._awaiting:
            self._awaiting.pop(data["answer"])(str(data["text"]))


def _as_texts(values: dict[object, object]) -> dict[str, str]:
    return {str(name): str(value) for name, value in values.items()}
