"""Have Bokeh remember its properties' defaults.

It works a default out and validates it again at every read, which was half of the server's time for a page. This
replaces private methods, so pyproject.toml holds Bokeh to one minor version, and a test compares the documents.
"""

from functools import cache
from typing import Any

from bokeh.core.has_props import HasProps
from bokeh.core.property.descriptors import PropertyDescriptor

IMMUTABLE = type(None), bool, int, float, str


@cache
def remember_defaults() -> None:
    work_out, is_unstable = PropertyDescriptor._get_default, PropertyDescriptor.has_unstable_default
    defaults: dict[tuple[type, str], object] = {}
    unstable: dict[tuple[type, str], bool] = {}

    def themed_values(model: Any) -> Any:
        return model.__dict__.get("__themed_values__")

    def has_unstable_default(self: Any, model: Any) -> bool:
        if (key := (type(model), self.name)) not in unstable:
            unstable[key] = is_unstable(self, model)
        return unstable[key]

    def get_default(self: Any, model: Any) -> object:
        if self.name in (themed_values(model) or ()):
            return work_out(self, model)
        if (key := (type(model), self.name)) in defaults:
            return defaults[key]
        if type(value := work_out(self, model)) in IMMUTABLE and not has_unstable_default(self, model):
            defaults[key] = value
        return value

    base: Any = HasProps
    overridden: Any = cache(base._overridden_defaults.__func__)
    base.themed_values, base._overridden_defaults = themed_values, classmethod(overridden)
    PropertyDescriptor._get_default, PropertyDescriptor.has_unstable_default = get_default, has_unstable_default
