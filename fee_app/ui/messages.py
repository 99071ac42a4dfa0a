"""Errors in the words of the page on which they show."""

import logging
import re
from collections.abc import Mapping

from pydantic import ValidationError

from pipelines.errors import UserError, describe
from pipelines.files import system_error_in_words

FLAG = re.compile(r"`?--([a-z][a-z0-9-]*)\b`?")


def in_words(error: BaseException, titles: Mapping[str, str]) -> str:
    """Returns the message for an error, and logs the traceback of one that nobody foresaw.

    `titles` holds the titles of the page's fields by their names in Python. A title replaces that name and its flag.
    """

    def title_of_field(path: list[str]) -> str:
        known = [titles[name] for name in path if name in titles]
        return f"“{known[-1]}”" if known else f"The {path[-1].replace('_', ' ')}"

    def title_of_flag(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"“{titles[name]}”" if name in titles else flag[0]

    if isinstance(error, ValidationError):
        return describe(error, title_of_field)
    if isinstance(error, UserError):
        return FLAG.sub(title_of_flag, str(error))
    if isinstance(error, OSError):
        return system_error_in_words(error)
    logging.getLogger(__name__).error("A page failed.", exc_info=error)
    return f"This failed with {type(error).__name__}; the server's output has the details."
