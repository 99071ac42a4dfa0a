"""How long work says where it is."""

from collections.abc import Callable

# Called with the stage in words, the steps done, and the steps in all (0 where that is not known).
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """The progress of work that nobody watches."""
