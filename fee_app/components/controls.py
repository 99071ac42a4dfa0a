"""Form controls that Panel lacks. Like its widgets, each has a `label`, a `value` and `disabled`."""

import param

from fee_app.components.base import Component


class Control(Component):
    label = param.String()
    disabled = param.Boolean(False)


class Check(Control):
    """A checkbox whose text is its name, and can be clicked."""

    script = param.String("check.js", constant=True)

    value = param.Boolean(False)


class NumberField(Control):
    """A number, or None while the field is empty. Text that is no number from `start` to `end` stays, marked as wrong.

    The up and down arrows change it by `step`.
    """

    script = param.String("number.js", constant=True)

    value = param.Number(None)
    whole = param.Boolean(False, constant=True)
    start = param.Number(None, constant=True)
    end = param.Number(None, constant=True)
    step = param.Number(1, constant=True)
    placeholder = param.String(doc="What an empty field means.")


class Slider(Control):
    """A number between two ends, which the pointer or the arrow keys move in steps of its last decimal."""

    script = param.String("slider.js", constant=True)

    value = param.Number(0)
    start = param.Number(0, constant=True)
    end = param.Number(1, constant=True)
    decimals = param.Integer(2, constant=True)


class Chips(Control):
    """A choice of several values, with search and Clear."""

    script = param.String("chips.js", constant=True)

    value = param.List([])
    options = param.Parameter([], doc="A list of texts or numbers, or a dict of those by the words to show.")
    placeholder = param.String(doc="What an empty choice means, such as All.")

    @property
    def values(self) -> list[object]:
        return list(self.options.values() if isinstance(self.options, dict) else self.options)


class PathField(Control):
    """A path on the server. The owner can also browse for it, or upload a file and get the path where it is kept."""

    script = param.String("path.js", constant=True)

    value = param.String()
    placeholder = param.String()
    folders = param.Boolean(False, doc="Whether a folder can be chosen, as well as a file.")
    upload = param.Boolean(False, doc="Whether a file can come from the visitor's computer.")
    several = param.Boolean(False, doc="Whether each choice is added to those before it, after a comma.")
