"""The planes of a FITS image unit as they are stored, without turning or scaling them to Jy."""

import math
import os
import threading

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

from pipelines.images.readers.common import CUT_SHORT, UnreadableImage

FLOATS: dict[int, np.dtype] = {-32: np.dtype(">f4"), -64: np.dtype(">f8")}  # by BITPIX

_reading = threading.Lock()  # The units of a file share its position, and threads share a movie that is kept open.


class Planes:
    """Plain floats are read straight from the file, since Astropy takes longer to slice a small frame than to read it.

    Astropy reads what is scaled or compressed in tiles.
    """

    def __init__(self, unit: fits.PrimaryHDU | fits.ImageHDU, descriptor: int) -> None:
        """`descriptor` is that of the open file which holds the unit."""
        self._unit = unit
        self._descriptor = descriptor
        self._shape: tuple[int, ...] = unit.shape
        header = unit.header
        is_scaled = header.get("BSCALE", 1) != 1 or header.get("BZERO", 0) != 0
        is_plain = not is_scaled and not isinstance(unit, fits.CompImageHDU)
        self._floats = FLOATS.get(header["BITPIX"]) if is_plain else None
        self._start: int = unit.fileinfo()["datLoc"]

    def at(self, index: tuple[int, ...]) -> NDArray:
        """Return the plane at an index along all but the last two axes."""
        try:
            return self._by_astropy(index) if self._floats is None else self._from_file(index, self._floats)
        except (ValueError, TypeError) as error:
            raise UnreadableImage(CUT_SHORT) from error

    def _by_astropy(self, index: tuple[int, ...]) -> NDArray:
        with _reading:
            return self._unit.section[(*index, slice(None), slice(None))]

    def _from_file(self, index: tuple[int, ...], floats: np.dtype) -> NDArray:
        planes_before = 0
        for place, length in zip(index, self._shape, strict=False):
            planes_before = planes_before * length + place
        size = math.prod(self._shape[-2:]) * floats.itemsize
        stored = os.pread(self._descriptor, size, self._start + planes_before * size)
        return np.frombuffer(stored, floats).reshape(self._shape[-2:])
