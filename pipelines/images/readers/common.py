"""What every reader shares: the errors, the limits, and what counts as missing."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.errors import UserError
from pipelines.images.image import Image, Pixels

MAX_SIDE = 8192
MAX_FRAMES = 1_000_000
CUT_SHORT = "It is truncated, or still being written. Copy it again, or try again once it is complete."
NO_EMISSION = "It has no emission: no pixel is above zero. Ray-trace it again, or wait until it is written."


class UnreadableImage(UserError):
    """A file that gives no image. `reason` is the message without the path."""

    def __init__(self, reason: str, path: Path | None = None) -> None:
        super().__init__(reason, path)
        self.reason, self.path = reason, path

    def __str__(self) -> str:
        return self.reason if self.path is None else f"{self.path}: {self.reason}"


class CompanionFile(UnreadableImage):
    """The Q, U or V file of an image, which is read along with its I file."""


class NotAnImage(UnreadableImage):
    """Text that makes no claim to be an image, such as a label list or a log."""


class Frames(NamedTuple):
    """An open file: how many frames it has, and how to load one."""

    total: int
    load: Callable[[int], Image]


def check_size(rows: int, columns: int, frames: int = 1) -> None:
    """Refuse what a header claims before anything is allocated for it."""
    if max(rows, columns) > MAX_SIDE:
        raise UnreadableImage(
            f"It claims {columns:,} x {rows:,} pixels; the limit is {MAX_SIDE:,} a side. Resample it."
        )
    if frames > MAX_FRAMES:
        raise UnreadableImage(f"It claims {frames:,} frames; the limit is {MAX_FRAMES:,}. Split the movie.")
    if min(rows, columns, frames) < 1:
        raise UnreadableImage("It is empty: its image has no pixels.")


def has_emission(intensity: Pixels) -> bool:
    return bool(0 < intensity.max() < np.inf or ((intensity > 0) & np.isfinite(intensity)).any())


def single(plane: NDArray, scale: float = 1.0) -> NDArray[np.float32]:
    """`plane` times `scale`, rounded once to single precision, in C order."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.multiply(plane, scale, out=np.empty(plane.shape, np.float32), dtype=np.float64, casting="unsafe")


def computed(plane: Pixels | None) -> Pixels | None:
    """None for a plane that holds only zeros or NaN, which is how codes write what they did not compute."""
    if plane is None:
        return None
    middle = plane[plane.shape[0] // 2]  # Nearly always enough to tell.
    return plane if (np.abs(middle) > 0).any() or (np.abs(plane) > 0).any() else None


def polarization(
    q: Pixels | None, u: Pixels | None, v: Pixels | None
) -> tuple[Pixels | None, Pixels | None, Pixels | None]:
    """Q and U stand or fall together: one of them may truly be zero."""
    if q is None or u is None or (computed(q) is None and computed(u) is None):
        q = u = None
    return q, u, computed(v)


def finite(value: object) -> float | None:
    """A header's value as a number, if it is one."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def positive(value: object, factor: float = 1.0) -> float | None:
    """A header's value times `factor`, for quantities where zero means unset."""
    number = finite(value)
    return number * factor if number is not None and number > 0 else None


def gigahertz(hertz: object) -> float | None:
    number = positive(hertz)
    return number and number / 1e9


def pixel_size(width: float | None, height: float | None) -> tuple[float, float] | None:
    """(width, height) in μas; None where either is absent, or is a degree or more and so in some other unit."""
    if not width or not height or max(width, height) >= 3600e6:
        return None
    return width, height
