"""The settings at the side of a page: fields in groups, a fold for the advanced ones, and the page's main button."""

from collections.abc import Sequence

from panel.viewable import Layoutable
from panel.widgets import Widget

from fee_app.components.flex import Flex, Part
from fee_app.components.markup import Markup, escaped
from fee_app.ui.fields import button
from fee_app.ui.layout import column

FOLD_STYLE = """
:host .bk-btn.bk-btn.bk-btn { padding: 0; border: 0; background: none; color: var(--faint); }
:host .bk-btn.bk-btn.bk-btn:hover { color: var(--text); }
"""


def group(title: str, *fields: Part) -> Flex:
    """Returns fields below a title, each as wide as the side."""
    titled = Markup(f'<h2 class="group-title">{escaped(title)}</h2>' if title else "")
    return column(titled, *map(_stretched, fields), kind="frame-group")


def pair(*fields: Part) -> Flex:
    """Returns short fields that share a line."""
    return column(*map(_stretched, fields), kind="frame-pair")


def helped(field: Part, sentence: str) -> Flex:
    """Returns a field with a sentence of help below it."""
    return column(_stretched(field), Markup(f'<p class="field-help">{escaped(sentence)}</p>'), kind="frame-field")


def fold(title: str, *fields: Part, filters: Sequence[Widget] = ()) -> Flex:
    """Returns fields that are drawn only while their title has been pressed. Any of `filters` in use opens the fold."""
    inside = group("", *fields)

    def show(is_open: bool) -> None:
        opener.label = f"▾ {title}" if is_open else f"▸ {title}"
        holder.objects = [opener, inside] if is_open else [opener]

    def reveal(*events: object) -> None:
        show(inside in holder.objects or any(widget.value for widget in filters))

    opener = button(title, lambda: show(inside not in holder.objects), repeats=True, stylesheets=[FOLD_STYLE])
    holder = column(kind="frame-group")
    for widget in filters:
        widget.param.watch(reveal, "value")
    reveal()
    return holder


def settings(*groups: Part, advanced: Sequence[Part] = (), actions: Sequence[Part] = ()) -> Flex:
    """Returns the side of a page. The `actions` stay in view while the groups scroll."""
    folded = [fold("Advanced", *advanced)] if advanced else []
    fields = column(*groups, *folded, kind="frame-fields")
    return column(fields, column(*map(_stretched, actions), kind="frame-actions"), kind="frame-side")


def _stretched(part: Part) -> Part:
    if isinstance(part, Layoutable) and not isinstance(part, Flex):
        part.param.update(width=None, min_width=0, sizing_mode="stretch_width")
    return part
