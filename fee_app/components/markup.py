"""Notes, headings and tables, as HTML in which people's text stays text."""

import html
import secrets
from collections.abc import Callable, Sequence

from bokeh.models.dom import HTML

from pipelines.tables.latex import SUBSCRIPT


def escaped(text: str) -> str:
    """With real subscripts in our own symbols."""
    return SUBSCRIPT.sub(r"\1<sub>\2</sub>", html.escape(text))


class Markup:
    """`keeps` lives as long as it does. `picked` is told the row and column of a click in its table."""

    def __init__(
        self,
        markup: str,
        *,
        keeps: Sequence[object] = (),
        picked: Callable[[int, int], None] | None = None,
        **style: str,
    ) -> None:
        self.keeps, self.picked, self.key = keeps, picked, secrets.token_hex(6)
        markup = markup.replace("<table", f'<table data-pick="{self.key}"', bool(picked))
        self.model = HTML(html=markup, style=style) if markup else None
