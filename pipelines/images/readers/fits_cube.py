"""One FITS image unit: which axis is which, and which way it runs."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from astropy.io import fits

from pipelines.images.image import Header, Pixels
from pipelines.images.readers import fits_units as units
from pipelines.images.readers.common import CUT_SHORT, UnreadableImage, check_size, finite, pixel_size, positive, single

STOKES = {1: "I", 2: "Q", 3: "U", 4: "V", -1: "RR", -2: "LL", -3: "RL", -4: "LR", -5: "XX", -6: "YY"}
KINDS = {"STOKES": "stokes", "FREQ": "frequency", "TIME": "time", "UTC": "time", "MJD": "time", "T": "time"}


class Cube:
    """Axes are numbered from 1, as in the header. `size` is (frames, rows, columns)."""

    def __init__(self, unit: Any, primary: fits.Header, *, first: bool) -> None:
        self._unit, self._primary = unit, primary
        self.stokes = self._stokes_by_name(first)
        if not self.stokes:  # A mask, a weight map or the like.
            return
        self._lengths = dict(enumerate(unit.shape[::-1], start=1))
        self._axes = self._other_axes()
        self._swapped = self._type(1) in ("DEC", "GLAT", "Y")
        x, y = (2, 1) if self._swapped else (1, 2)
        self._frame_axes = [axis for kind, axis in self._axes.items() if kind != "stokes"]
        self.size = math.prod(self._lengths[axis] for axis in self._frame_axes), self._lengths[y], self._lengths[x]
        check_size(*self.size[1:], self.size[0])
        self._refuse_rotation()
        width, height = (units.angle(self._step(axis), self.get(f"CUNIT{axis}")) for axis in (x, y))
        self._east_first, self._north_first = not width or width < 0, bool(height and height < 0)
        self.pixel_size = pixel_size(width and abs(width), height and abs(height))
        if axis := self._axes.get("stokes"):
            if self._lengths[axis] > len(STOKES):
                raise UnreadableImage(f"Its Stokes axis has {self._lengths[axis]:,} planes. Check CTYPE{axis}.")
            codes = (self._value(axis, place, start=1) for place in range(self._lengths[axis]))
            self.stokes = [STOKES.get(round(code), f"Stokes code {code:g}") for code in codes]

    def get(self, keyword: str) -> Any:
        """Extensions inherit what they do not say from the primary header."""
        try:
            return self._unit.header.get(keyword, self._primary.get(keyword))
        except fits.VerifyError:
            raise UnreadableImage(f"The {keyword} card of its FITS header is damaged.") from None

    def plane(self, stokes: str, frame: int) -> Pixels:
        """North up, east left, in Jy per pixel."""
        places = self._places(frame) | {self._axes.get("stokes", 0): self.stokes.index(stokes)}
        index = tuple(places.get(axis, 0) for axis in range(len(self._lengths), 2, -1))
        try:
            values = self._unit.section[(*index, slice(None), slice(None))]
        except (ValueError, TypeError) as error:
            raise UnreadableImage(CUT_SHORT) from error
        values = values.T if self._swapped else values
        sign = -1 if stokes == "U" and str(self.get("POLCCONV")).upper() == "COSMO" else 1
        scale = units.to_jansky(self.get, self.pixel_size, self.about(frame).frequency)
        return single(values[:: 1 if self._north_first else -1, :: 1 if self._east_first else -1], sign * scale)

    def about(self, frame: int) -> Header:
        header, places = units.header(self.get), self._places(frame)
        if (axis := self._axes.get("frequency")) and self.get(f"CRVAL{axis}") is not None:
            frequency = units.frequency(self._value(axis, places[axis]), self.get(f"CUNIT{axis}"))
            header = replace(header, frequency=positive(frequency))
        if (axis := self._axes.get("time")) and (self._step(axis) or self._lengths[axis] == 1):
            unit = self.get(f"CUNIT{axis}") or self.get("TIMEUNIT") or ("d" if self._type(axis) == "MJD" else "s")
            time, hours = units.time(self._value(axis, places[axis]), unit)
            header = replace(header, time=time, hours=hours)
        return header

    def _stokes_by_name(self, first: bool) -> list[str]:
        for keyword in ("EXTNAME", "STOKES"):
            name = str(self._unit.header.get(keyword, "")).upper().removeprefix("STOKES").strip(" _-")
            if name in STOKES.values():
                return [name]
        return ["I"] if first else []

    def _type(self, axis: int) -> str:
        return str(self.get(f"CTYPE{axis}") or "").upper().split("-")[0].strip()

    def _other_axes(self) -> dict[str, int]:
        axes: dict[str, int] = {}
        for axis, length in self._lengths.items():
            kind = KINDS.get(self._type(axis).replace("FREQUENCY", "FREQ"))
            if axis > 2 and kind and kind not in axes:
                axes[kind] = axis
            elif (axis > 2 and length != 1) or (axis <= 2 and kind):
                wanted = "STOKES, TIME or FREQ" if axis > 2 else "RA or DEC"
                raise UnreadableImage(f"Its CTYPE{axis} is {self._type(axis) or 'not set'}, and should be {wanted}.")
        return axes

    def _places(self, frame: int) -> dict[int, int]:
        places = np.unravel_index(frame, [self._lengths[axis] for axis in self._frame_axes]) if self._frame_axes else ()
        return dict(zip(self._frame_axes, map(int, places), strict=True))

    def _step(self, axis: int) -> float | None:
        if (step := finite(self.get(f"CD{axis}_{axis}"))) is not None:
            return step
        step = finite(self.get(f"CDELT{axis}"))
        return step and step * (finite(self.get(f"PC{axis}_{axis}")) or 1)

    def _value(self, axis: int, place: int, *, start: float = 0) -> float:
        value, pixel = finite(self.get(f"CRVAL{axis}")), finite(self.get(f"CRPIX{axis}"))
        return (start if value is None else value) + (place + 1 - (1 if pixel is None else pixel)) * (
            self._step(axis) or 1
        )

    def _refuse_rotation(self) -> None:
        scale = abs(self._step(1) or 0)
        for keyword, least in {"CROTA2": 1e-3, "PC1_2": 1e-5, "PC2_1": 1e-5, "CD1_2": 1e-5 * scale}.items():
            if abs(finite(self.get(keyword)) or 0) > least:
                raise UnreadableImage(f"Its axes are rotated on the sky ({keyword}). Regrid it with north up.")
