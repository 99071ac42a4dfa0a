"""Words that agree with a count."""

import re

CHOICE = re.compile(r"\[(?:([^]|]*)\|)?([^]|]*)\]")


def agreeing(count: float, words: str) -> str:
    """Return words in the singular or the plural: "image[s] [is|are]" gives "image is" or "images are".

    The words must be our own, since brackets in a user's text would be taken as a choice.
    """
    return CHOICE.sub(r"\1" if count == 1 else r"\2", words)


def counted(count: float, words: str) -> str:
    """Return a count before the words that agree with it, such as "1 image is" or "2,000 images are"."""
    return f"{count:,.0f} {agreeing(count, words)}"
