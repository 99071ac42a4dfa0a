"""The cards of a FITS header, as numbers and text."""

import math
from datetime import datetime, timedelta
from typing import NamedTuple

from astropy.io import fits

from pipelines.images.image import Header
from pipelines.images.readers.common import UnreadableImage, dated, finite, gigahertz, positive

MJD_ZERO = datetime(1858, 11, 17)
DEGREE = 3600e6  # μas


class Scale(NamedTuple):
    """The coordinates along an axis."""

    value: float  # at the reference pixel
    reference: float  # counted from 1
    step: float

    def at(self, place: int) -> float:
        """Return the coordinate of a place, counted from 0."""
        return self.value + (place + 1 - self.reference) * self.step


class Cards:
    """The header of one unit, which inherits what it does not say from the primary header."""

    def __init__(self, own: fits.Header, primary: fits.Header) -> None:
        self._own = own
        self._primary = primary
        self._values: dict[str, object] = {}  # Astropy's look-up takes longer than reading a small frame.

    def number(self, keyword: str) -> float | None:
        return finite(self._value(keyword))

    def text(self, keyword: str) -> str:
        """Return a card's value as text, which is empty where there is no such card."""
        return str(self._value(keyword) or "").strip()

    def axis_type(self, axis: int) -> str:
        """Return an axis's CTYPE without its projection."""
        return self.text(f"CTYPE{axis}").upper().partition("-")[0].strip()

    def step(self, axis: int) -> float | None:
        """Return the signed distance between two pixels along an axis, in the axis's unit."""
        step = self.number(f"CD{axis}_{axis}")
        if step is not None:
            return step
        step = self.number(f"CDELT{axis}")
        return step and step * (self.number(f"PC{axis}_{axis}") or 1)

    def scale(self, axis: int, *, start: float = 0) -> Scale:
        """Return the coordinates along an axis. `start` stands in for a missing CRVAL."""
        value = self.number(f"CRVAL{axis}")
        if value is None:
            value = start
        reference = self.number(f"CRPIX{axis}")
        if reference is None:
            reference = 1
        return Scale(value, reference, self.step(axis) or 1)

    def beam_area(self) -> float | None:
        """Return the solid angle of the Gaussian beam in μas²."""
        major = positive(self.number("BMAJ"), DEGREE)
        minor = positive(self.number("BMIN"), DEGREE) or major
        if major is None or minor is None:
            return None
        return math.pi * major * minor / (4 * math.log(2))

    def header(self) -> Header:
        """Return what the cards say of every frame."""
        header = Header(
            frequency=gigahertz(self.number("FREQ") or self.number("RESTFRQ") or self.number("RESTFREQ")),
            spin=self.number("SPIN"),
            synthetic=self._value("SYNTHETI") in (True, "T"),
        )
        return dated(header, self.number("MJD") or self.number("MJD-OBS") or self._date_observed())

    def _date_observed(self) -> float | None:
        """Return DATE-OBS as a Modified Julian Date."""
        try:
            date = datetime.fromisoformat(self.text("DATE-OBS"))
        except ValueError:
            return None
        return (date.replace(tzinfo=None) - MJD_ZERO) / timedelta(days=1)

    def _value(self, keyword: str) -> object:
        if keyword not in self._values:
            try:
                self._values[keyword] = self._own.get(keyword, self._primary.get(keyword))
            except fits.VerifyError:
                raise UnreadableImage(f"The {keyword} card of its FITS header is damaged.") from None
        return self._values[keyword]
