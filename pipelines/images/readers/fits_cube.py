"""One FITS image unit: which axis is which, and which way it runs. Axes are numbered from 1, as in the header."""

import math
from dataclasses import replace
from typing import NamedTuple

from astropy.io import fits

from pipelines.images.image import Header, Pixels
from pipelines.images.readers import fits_units
from pipelines.images.readers.common import UnreadableImage, check_size, dated, pixel_size, single
from pipelines.images.readers.fits_cards import DEGREE, Cards, Scale
from pipelines.images.readers.fits_planes import Planes

STOKES = {1: "I", 2: "Q", 3: "U", 4: "V", -1: "RR", -2: "LL", -3: "RL", -4: "LR", -5: "XX", -6: "YY"}
KINDS = {
    "STOKES": "stokes",
    "FREQ": "frequency",
    "FREQUENCY": "frequency",
    "TIME": "time",
    "UTC": "time",
    "MJD": "time",
    "T": "time",
}
# With no CUNIT, CDELT is in degrees. Outside these limits in μas, its writer probably meant another unit.
NARROWEST_FIELD = 15
WIDEST_PIXEL = 1e6


class Size(NamedTuple):
    frames: int
    rows: int
    columns: int


class Clock(NamedTuple):
    """A time axis, which counts before any date in the cards."""

    scale: Scale
    unit: str
    is_date: bool

    def timed(self, header: Header, place: int) -> Header:
        """Return the header with the time of a place on the axis."""
        value = self.scale.at(place)
        if fits_units.is_gravitational(self.unit):
            return replace(header, time=value, hours=None, day=None)
        hours = fits_units.hours(value, self.unit)
        if self.is_date and hours is not None:
            return dated(header, hours / 24)
        return replace(header, hours=hours, day=None)


class Cube:
    """The planes of one unit, by Stokes parameter and frame."""

    def __init__(
        self, unit: fits.PrimaryHDU | fits.ImageHDU, primary: fits.Header, stokes: str, descriptor: int
    ) -> None:
        """`stokes` is what the unit holds unless it has a Stokes axis, and `descriptor` is that of its file."""
        self._planes = Planes(unit, descriptor)
        self._cards = Cards(unit.header, primary)
        self._lengths = dict(enumerate(unit.shape[::-1], start=1))
        self._axes = self._other_axes()
        self._frame_axes = [axis for kind, axis in self._axes.items() if kind != "stokes"]
        self._is_swapped = self._cards.axis_type(1) in ("DEC", "GLAT", "Y")
        x, y = (2, 1) if self._is_swapped else (1, 2)
        frames = math.prod(self._lengths[axis] for axis in self._frame_axes)
        self.size = Size(frames, self._lengths[y], self._lengths[x])
        check_size(self.size.rows, self.size.columns, frames)
        self._refuse_rotation()

        width = fits_units.microarcseconds(self._cards.step(x), self._cards.text(f"CUNIT{x}"))
        height = fits_units.microarcseconds(self._cards.step(y), self._cards.text(f"CUNIT{y}"))
        self._column_order = -1 if width and width > 0 else 1
        self._row_order = 1 if height and height < 0 else -1
        self.doubt = self._doubt_of_unit(x, abs(width)) if width else ""
        self.pixel_size = None if self.doubt else pixel_size(width and abs(width), height and abs(height))
        self.stokes = self._stokes_on_axis() if "stokes" in self._axes else [stokes]
        self._common_header = self._cards.header()
        self._clock = self._time_axis()
        self._scales: dict[float | None, float] = {}  # by frequency

    def plane(self, stokes: str, frame: int) -> Pixels:
        """Return [row, column] with north up and east left, in Jy per pixel."""
        places = self._places(frame)
        if "stokes" in self._axes:
            places[self._axes["stokes"]] = self.stokes.index(stokes)
        index = tuple(places.get(axis, 0) for axis in range(len(self._lengths), 2, -1))
        values = self._planes.at(index)
        if self._is_swapped:
            values = values.T
        scale = self._scale(self._frequency(places))
        if stokes == "U" and self._cards.text("POLCCONV").upper() == "COSMO":
            scale = -scale
        return single(values[:: self._row_order, :: self._column_order], scale)

    def header(self, frame: int) -> Header:
        places = self._places(frame)
        header = self._common_header
        if "frequency" in self._axes:
            header = replace(header, frequency=self._frequency(places))
        if self._clock is None:
            return header
        return self._clock.timed(header, places[self._axes["time"]])

    def _time_axis(self) -> Clock | None:
        axis = self._axes.get("time")
        if axis is None or not (self._cards.step(axis) or self._lengths[axis] == 1):
            return None
        is_date = self._cards.axis_type(axis) == "MJD"
        unit = self._cards.text(f"CUNIT{axis}") or self._cards.text("TIMEUNIT") or ("d" if is_date else "s")
        return Clock(self._cards.scale(axis), unit, is_date)

    def _frequency(self, places: dict[int, int]) -> float | None:
        axis = self._axes.get("frequency")
        if axis is None or self._cards.number(f"CRVAL{axis}") is None:
            return self._common_header.frequency
        return fits_units.frequency(self._cards.scale(axis).at(places[axis]), self._cards.text(f"CUNIT{axis}"))

    def _scale(self, frequency: float | None) -> float:
        """Return the factor from the stored numbers to Jy per pixel."""
        if frequency not in self._scales:
            area = self.pixel_size and math.prod(self.pixel_size)
            try:
                scale = fits_units.to_jansky(self._cards.text("BUNIT"), area, self._cards.beam_area(), frequency)
            except UnreadableImage as error:
                raise UnreadableImage(f"{self.doubt} {error.reason}".strip()) from None
            self._scales[frequency] = scale
        return self._scales[frequency]

    def _doubt_of_unit(self, axis: int, width: float) -> str:
        """Return a sentence if CDELT has no unit and cannot well be in degrees. A step of 1 is only a placeholder."""
        is_from_ehtim = self._cards.number("OBSRA") is not None  # It always writes degrees.
        if self._cards.text(f"CUNIT{axis}") or width == DEGREE:
            return ""
        field = width * max(self.size.rows, self.size.columns)
        if width >= WIDEST_PIXEL:
            likely = "uas"
        elif field < NARROWEST_FIELD and not is_from_ehtim:
            likely = "rad"
        else:
            return ""
        return (
            f"Its pixel size is not used: CDELT{axis} has no unit, and in degrees the field would be {field:.3g} μas. "
            f"Give the unit in the cards CUNIT1 and CUNIT2, such as '{likely}', or 'deg' if degrees are right."
        )

    def _stokes_on_axis(self) -> list[str]:
        axis = self._axes["stokes"]
        if self._lengths[axis] > len(STOKES):
            raise UnreadableImage(f"Its Stokes axis has {self._lengths[axis]:,} planes. Check CTYPE{axis}.")
        codes = (self._cards.scale(axis, start=1).at(place) for place in range(self._lengths[axis]))
        return [STOKES.get(round(code), f"Stokes code {code:g}") for code in codes]

    def _other_axes(self) -> dict[str, int]:
        """Return the number of the Stokes, frequency and time axes, of those that there are."""
        axes: dict[str, int] = {}
        for axis, length in self._lengths.items():
            kind = KINDS.get(self._cards.axis_type(axis))
            if axis <= 2:
                if kind:
                    raise self._wrong_type(axis, "RA or DEC")
            elif kind and kind not in axes:
                axes[kind] = axis
            elif length != 1:
                raise self._wrong_type(axis, "STOKES, TIME or FREQ")
        return axes

    def _wrong_type(self, axis: int, wanted: str) -> UnreadableImage:
        given = self._cards.axis_type(axis) or "not set"
        return UnreadableImage(f"Its CTYPE{axis} is {given}, and should be {wanted}.")

    def _places(self, frame: int) -> dict[int, int]:
        """Return where a frame lies along the frequency and time axes."""
        places = {}
        for axis in reversed(self._frame_axes):
            frame, places[axis] = divmod(frame, self._lengths[axis])
        return places

    def _refuse_rotation(self) -> None:
        step = abs(self._cards.step(1) or 0)
        tolerances = {"CROTA2": 1e-3, "PC1_2": 1e-5, "PC2_1": 1e-5, "CD1_2": 1e-5 * step}
        for keyword, tolerance in tolerances.items():
            if abs(self._cards.number(keyword) or 0) > tolerance:
                raise UnreadableImage(f"Its axes are rotated on the sky ({keyword}). Regrid it with north up.")


def named_stokes(header: fits.Header) -> str | None:
    """Return the Stokes parameter that a unit's name or its STOKES card gives."""
    for keyword in ("EXTNAME", "STOKES"):
        name = str(header.get(keyword, "")).upper().removeprefix("STOKES").strip(" _-")
        if name in STOKES.values():
            return name
    return None
