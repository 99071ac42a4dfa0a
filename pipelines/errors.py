"""The one kind of error that people are meant to read."""

from collections.abc import Iterable


class UserError(Exception):
    """A mistake that the user can mend. The message is one line: what, why, and the remedy."""


def unknown(what: str, given: object, choices: Iterable[object]) -> UserError:
    """The error for a name that is not among the valid ones."""
    return UserError(f"There is no {what} {given!r}. Choose from: {', '.join(map(str, choices)) or '(none yet)'}.")
