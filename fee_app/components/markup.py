"""Notes, headings and tables, as HTML in which people's text stays text."""

import html
from collections.abc import Sequence
from typing import Self

from bokeh.models.dom import HTML

from pipelines.tables.latex import SUBSCRIPT


def escaped(text: str) -> str:
    """Returns the text as HTML, with real subscripts in our own symbols."""
    return SUBSCRIPT.sub(r"\1<sub>\2</sub>", html.escape(text))


class Markup:
    """A piece of HTML with its CSS `style`. What it `keeps` lives as long as it does."""

    def __init__(self, markup: str, *, keeps: Sequence[object] = (), **style: str) -> None:
        self.html = markup
        self.keeps = keeps
        self.model = HTML(html=markup, style=style) if markup else None

    def take_over(self, old: Self) -> None:
        """Show this in the element that the browser has for another piece, which is about to be removed."""
        if self.model is None or old.model is None or self.model.document or self.model.style != old.model.style:
            return
        shown = old.model
        old.model = HTML(html=shown.html, style=shown.style)
        shown.html = self.model.html
        self.model = shown
