"""The one kind of error that people are meant to read."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class UserError(Exception):
    """A mistake that the user can mend. The message is one line: what, why, and the remedy."""


def unknown(what: str, given: object, choices: Iterable[object]) -> UserError:
    """The error for a name that is not among the valid ones."""
    return UserError(f"There is no {what} {given!r}. Choose from: {', '.join(map(str, choices)) or '(none yet)'}.")


def describe(error: "ValidationError") -> str:
    """What pydantic objects to, on one line."""
    faults = ((".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, ")) for item in error.errors())
    return " ".join(f"{field + ': ' if field else ''}{message.rstrip('.')}." for field, message in faults)
