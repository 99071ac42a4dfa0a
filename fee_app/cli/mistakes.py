"""Mistakes on the command line, each in one line that names the flag."""

import math

from cyclopts import CycloptsError

from pipelines.errors import UserError, describe
from pipelines.files import system_error_in_words


def require_finite(hint: object, value: object) -> None:
    """Refuse nan and inf, which Python reads as numbers. This validates every flag, and every model of flags."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("It must be a finite number.")
    if isinstance(value, list | tuple):
        for item in value:
            require_finite(hint, item)
    for name in getattr(value, "model_fields_set", ()):
        field = getattr(value, name)
        try:
            require_finite(hint, field)
        except ValueError as error:
            raise UserError(f"{_flag_for(name)} must be a finite number, not {field}.") from error


def in_words(error: Exception, arguments: list[str]) -> str | None:
    """Returns the line for an error of the command with these arguments, or None if the error is a bug of ours."""
    from pydantic import ValidationError  # Not at the top, for the sake of `fee --help`.

    typed = {argument.partition("=")[0] for argument in arguments if argument.startswith("--")}

    def flag_of_field(path: list[str]) -> str:
        flags = [_flag_for(name) for name in path]
        given = [flag for flag in flags if flag in typed]
        return given[-1] if given else path[-1].replace("_", " ")

    if isinstance(error, ValidationError):
        return describe(error, flag_of_field)
    if isinstance(error, OSError):
        return " ".join(system_error_in_words(error).split())
    if isinstance(error, CycloptsError):
        if isinstance(error.__cause__, ValidationError):
            return describe(error.__cause__, flag_of_field, whole=_blamed_flag(error))
    elif isinstance(error, ValueError):
        return None
    return " ".join(str(error).split())


def _flag_for(field: str) -> str:
    return "--" + field.replace("_", "-")


def _blamed_flag(error: CycloptsError) -> str:
    """Returns the flag that the parser blames, or nothing if it blames a whole group of flags."""
    if error.argument is None or error.argument.children:
        return ""
    return error.argument.name
