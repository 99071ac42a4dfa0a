"""Parameters from file and folder names, by patterns such as `a{spin}/Rh{r_high}/img_{step}.h5`."""

import math
import re
from string import Formatter

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipelines.errors import UserError, unknown

NUMBERS = ("spin", "time", "step", "frequency", "inclination", "azimuth", "r_low", "r_high", "theta_g")
WORDS = ("state", "electrons", "simulation", "scaling", "window")
FIELDS = NUMBERS + WORDS
BUILT_IN = (
    "{state}_spin{spin}_t{time}_Rl{r_low}_Rh{r_high}_Munita{scaling}_freq{frequency}_inc{inclination}_*",
    "{state}a{spin}_w{window}/img_s{step}_Rh{r_high}_i{inclination}.*",
)
STATES = {"m": "MAD", "mad": "MAD", "s": "SANE", "sane": "SANE"}
SHAPES = dict.fromkeys(NUMBERS, r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?") | {"state": "MAD|SANE|M|S"}


def parse_names(paths: pd.Series, pattern: str | None = None) -> pd.DataFrame:
    """A column for each field, missing where the path does not say. `pattern` goes before the built-in ones."""
    names = pa.array(paths, type=pa.large_string())
    parsed = pd.DataFrame({name: pd.Series(index=paths.index, dtype=_type(name)) for name in FIELDS})
    for candidate in filter(None, (pattern, *BUILT_IN)):
        found = pc.extract_regex(names, _regex(candidate))
        for name in found.type.names:
            column = pc.struct_field(found, name).to_pandas().set_axis(paths.index)
            parsed[name] = parsed[name].fillna(column.astype(_type(name)))
    parsed["state"] = parsed["state"].str.lower().map(STATES).astype("str")
    parsed["electrons"] = parsed["electrons"].str.lower()
    return parsed


def fields_of(pattern: str) -> list[str]:
    """The fields that a pattern names; a UserError if it is not a valid one."""
    return [name for _, name in _parts(pattern) if name]


def to_glob(pattern: str) -> str:
    return "".join(text + ("" if name is None else "*") for text, name in _parts(pattern))


def check_value(name: str, value: str | float) -> str | float:
    """A value given by hand for a field, in the form that the catalog holds."""
    if name not in FIELDS:
        raise unknown("parameter", name, FIELDS)
    text = str(value).strip()
    if name == "state":
        if text.lower() not in STATES:
            raise unknown("magnetic state", text, ("MAD", "SANE"))
        return STATES[text.lower()]
    if name in WORDS:
        if not text:
            raise UserError(f"{name} is empty. Give it a value, or leave it out.")
        return text.lower() if name == "electrons" else text
    if not re.fullmatch(SHAPES[name], text, re.IGNORECASE) or not math.isfinite(float(text)):
        raise UserError(f"{name} must be a number, such as 0.5, and {text!r} is not.")
    if name == "spin" and abs(float(text)) > 1:
        raise UserError(f"spin must lie between -1 and 1, and {text} does not.")
    return float(text)


def _type(name: str) -> str:
    return "float64" if name in NUMBERS else "str"


def _parts(pattern: str) -> list[tuple[str, str | None]]:
    try:
        parts = [(text, name) for text, name, _, _ in Formatter().parse(pattern)]
    except ValueError as error:
        raise UserError(f"The pattern {pattern!r} has unmatched braces. Write fields as {{spin}}.") from error
    for _, name in parts:
        if name and name not in FIELDS:
            raise unknown("pattern field", name, FIELDS)
    return parts


def _regex(pattern: str) -> str:
    """Matches the end of a path, from the start of a name. `*` and `{}` stand for anything within a name."""
    if not fields_of(pattern):
        raise UserError(f"The pattern {pattern!r} names no field. Write one such as img_t{{time}}.h5.")
    pieces, seen = [], {""}
    for text, name in _parts(pattern.removeprefix("./").lstrip("/")):
        pieces.append("[^/]*".join(map(re.escape, text.split("*"))))
        if name is not None:
            shape = SHAPES.get(name, "[^/]+?")
            pieces.append(f"(?:{shape})" if name in seen else f"(?P<{name}>{shape})")
            seen.add(name)
    return f"(?i)(?:^|/){''.join(pieces)}$"
