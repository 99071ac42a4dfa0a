"""Buttons and fields, sized for a toolbar. Further keywords are the widgets' own parameters."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar

from bokeh.models.dom import HTML
from panel.widgets import Button, RadioButtonGroup, Select, TextInput, Widget
from param.parameterized import Event

from fee_app.components.base import Batched
from fee_app.components.controls import Check, Chips, NumberField, PathField
from fee_app.components.markup import escaped
from pipelines.tables.latex import SUBSCRIPT

# A list of values, or the values by the words that the menu shows.
Options = Sequence[object] | Mapping[str, object]

_pressed: ContextVar[Button | None] = ContextVar("pressed", default=None)


def button(
    text: str, action: Callable[[], object], *, primary: bool = False, repeats: bool = False, **parameters: object
) -> Button:
    """Returns a button that acts once on a double click, and is disabled during the work that it gives `Visit.later`.

    A button that `repeats`, such as one that turns a page, acts on every click.
    """

    def click(event: Event) -> None:
        if widget.disabled:
            return
        token = _pressed.set(None if repeats else widget)
        try:
            action()
        finally:
            _pressed.reset(token)

    widget = Button(label=text, color="primary" if primary else "default", on_click=click, margin=0, **parameters)
    if repeats:
        widget.css_classes = ["repeats"]  # dom.js looks for it.
    return widget


def hold_pressed_button() -> Callable[[], None]:
    """Disable the button whose action is running, if there is one. Returns the function that enables it again."""
    pressed = _pressed.get()
    _pressed.set(None)  # Callbacks that are scheduled from here on inherit this context.
    if pressed is None:
        return lambda: None
    pressed.disabled = True
    return lambda: pressed.param.update(disabled=False)


def select(title: str, options: Options, width: int = 150, **parameters: object) -> Select:
    return _Select(label=title, options=options, width=width, margin=0, **parameters)


def several(title: str, options: Options, width: int = 200, *, placeholder: str = "All", **parameters: object) -> Chips:
    """Returns chips for choosing any number of texts or numbers. `placeholder` says what choosing none means."""
    return Chips(label=title, options=options, width=width, placeholder=placeholder, margin=0, **parameters)


def number(title: str, value: float | None, width: int = 90, *, start: float = 0, **parameters: object) -> NumberField:
    """Returns a field for a number. Unless `whole` says otherwise, it is for whole numbers if `value` is an int."""
    parameters.setdefault("whole", isinstance(value, int))
    return NumberField(label=title, value=value, width=width, start=start, margin=0, **parameters)


def text(title: str, placeholder: str = "", width: int = 200, **parameters: object) -> TextInput:
    return _TextInput(label=title, placeholder=placeholder, width=width, margin=0, **parameters)


def path_field(title: str, placeholder: str = "", width: int = 300, **parameters: object) -> PathField:
    """Returns a field for a path on the server. `PathField` describes `folders`, `upload` and `several`."""
    return PathField(label=title, placeholder=placeholder, width=width, margin=0, **parameters)


def check(title: str, value: bool = False, **parameters: object) -> Check:
    return Check(label=title, value=value, margin=0, **parameters)


def switch(options: Options) -> RadioButtonGroup:
    return RadioButtonGroup(options=options, margin=0)


class _Subscripted(Widget):
    """A widget whose title has real subscripts in our symbols, such as t_g."""

    def _process_param_change(self, changes: dict[str, object]) -> dict[str, object]:
        properties = super()._process_param_change(changes)
        title = properties.get("title")
        if isinstance(title, str) and SUBSCRIPT.search(title):
            properties["title"] = HTML(html=escaped(title))
        return properties


class _Select(Select, _Subscripted, Batched):
    pass


class _TextInput(TextInput, _Subscripted, Batched):
    pass
