"""A widget's value as text in the query of the page's address."""

import json
import math
from typing import NamedTuple

from panel.widgets import Widget


class KeptField(NamedTuple):
    """A widget that is tied to the address, which names no value while the widget has its `default`."""

    widget: Widget
    default: object

    @property
    def text(self) -> str:
        return "" if self.widget.value == self.default else as_text(self.widget.value)

    def take(self, text: str) -> None:
        """Take the value of another address, if the widget offers it at present."""
        if text == self.text:
            return
        if text and not self.widget.disabled:
            restore(self.widget, text)
        elif not text and (self.default is None or _could_be_entered(self.widget, self.default)):
            self.widget.value = self.default


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def restore(widget: Widget, text: str) -> bool:
    """Give a widget the value that `as_text` wrote, if a person could have entered it there. Returns whether it did."""
    try:
        value = text if isinstance(widget.value, str) else json.loads(text)
        if not _could_be_entered(widget, value):
            return False
        widget.value = value
    except (ValueError, TypeError):
        return False
    return True


def _could_be_entered(widget: Widget, value: object) -> bool:
    if hasattr(widget, "values"):
        chosen = value if isinstance(value, list) else [value]
        return isinstance(value, list) == isinstance(widget.value, list) and all(one in widget.values for one in chosen)
    if hasattr(widget, "start"):
        lowest = -math.inf if widget.start is None else widget.start
        highest = math.inf if widget.end is None else widget.end
        kind = int if getattr(widget, "whole", False) else int | float
        return isinstance(value, kind) and math.isfinite(value) and lowest <= value <= highest
    return True
