"""ehtim's HDF5 movies and text images."""

import os
import re
import warnings
from pathlib import Path

import h5py
import numpy as np
from h5py.h5d import DatasetID
from h5py.h5f import FileID
from numpy.typing import NDArray

from pipelines.images.image import Header, Image, Pixels
from pipelines.images.readers import hdf5
from pipelines.images.readers.common import (
    CUT_SHORT,
    Frames,
    UnreadableImage,
    check_size,
    dated,
    finite,
    gigahertz,
    pixel_size,
    polarization,
    positive,
    single,
)
from pipelines.units import MICROARCSECONDS

COLUMNS_LINE = re.compile(rb"(?m)^#\s*FOVX:\s*(\d+)\s*pix")
ROWS_LINE = re.compile(rb"(?m)^#\s*FOVY:\s*(\d+)\s*pix")
FREQUENCY_LINE = re.compile(rb"(?m)^#\s*RF:\s*(\S+)\s*GHz")
DATE_LINE = re.compile(rb"(?m)^#\s*MJD:\s*(\S+)")


def movie_frames(file: FileID, intensity_only: bool) -> Frames | None:
    """Return the frames of an ehtim movie, or None where the file is not one."""
    intensity = hdf5.dataset(file, "I")
    clock = hdf5.dataset(file, "times")
    if intensity is None or clock is None or intensity.rank != 3:
        return None
    total, rows, columns = intensity.shape
    check_size(rows, columns, total)
    polarized = {name.lower(): other for name in "QUV" if (other := hdf5.dataset(file, name)) is not None}
    if clock.shape != (total,) or any(other.shape != intensity.shape for other in polarized.values()):
        raise UnreadableImage("Its times and Stokes parameters differ in size. It may be still being written.")
    attributes = _attributes(file)
    side = positive(attributes.get("psize"), MICROARCSECONDS)
    wanted = {} if intensity_only else polarized

    def load(frame: int) -> Image:
        q, u, v = polarization(**{name: _plane(other, frame) for name, other in wanted.items()})
        header = Header(
            hours=finite(hdf5.array(clock, axis=0, index=frame)),
            frequency=gigahertz(attributes.get("rf")),
            synthetic=attributes.get("synthetic") in ("1", "True"),
        )
        return Image(i=_plane(intensity, frame), q=q, u=u, v=v, pixel_size=pixel_size(side, side), header=header)

    return Frames(total, load)


def is_text_image(head: bytes) -> bool:
    return bool(COLUMNS_LINE.search(head) and ROWS_LINE.search(head))


def text_frames(path: Path, head: bytes, intensity_only: bool) -> Frames:
    """Return the image of a text file, whose rows are x (east) and y (north) in arcseconds, I, and maybe Q, U and V."""
    columns = int(COLUMNS_LINE.findall(head)[0])
    rows = int(ROWS_LINE.findall(head)[0])
    check_size(rows, columns)
    east, north, *stokes = _read_numbers(path, rows * columns).T
    if (len(np.unique(east)), len(np.unique(north)), len(east)) != (columns, rows, rows * columns):
        raise UnreadableImage(f"Its x and y do not form the grid of {columns} x {rows} pixels that its header gives.")
    order = np.lexsort((-east, -north))
    i, *polarized = (single(values[order].reshape(rows, columns)) for values in stokes[: 1 if intensity_only else 4])
    q, u, v = polarization(*polarized)
    size = pixel_size(_spacing(east, columns), _spacing(north, rows))
    image = Image(i=i, q=q, u=u, v=v, pixel_size=size, header=_text_header(head))
    return Frames(1, lambda _: image)


def _attributes(file: FileID) -> dict[str, str]:
    root = h5py.Group(h5py.h5g.open(file, b"/"))
    stored = root["header"].attrs if "header" in root else {}
    return {name: hdf5.decoded(stored[name]) for name in ("psize", "rf", "synthetic") if name in stored}


def _plane(movie: DatasetID, frame: int) -> Pixels:
    return single(hdf5.array(movie, axis=0, index=frame))


def _read_numbers(path: Path, pixels: int) -> NDArray[np.float64]:
    with path.open(encoding="utf-8-sig", errors="replace") as file, warnings.catch_warnings(action="ignore"):
        table = np.loadtxt(file, ndmin=2)
        last_byte = os.pread(file.fileno(), 1, path.stat().st_size - 1)
    if len(table) < pixels or table.shape[1] < 3:
        raise UnreadableImage(CUT_SHORT)
    if not last_byte.isspace():  # 3.5e-80, cut short, would read as 3.5.
        raise UnreadableImage("Its last line has no line ending, so it may be truncated. If it is whole, add one.")
    return table


def _spacing(arcseconds: NDArray[np.float64], pixels: int) -> float:
    """Return the distance between pixels in μas."""
    return float(np.ptp(arcseconds)) * 1e6 / max(pixels - 1, 1)


def _text_header(head: bytes) -> Header:
    frequency = FREQUENCY_LINE.search(head)
    date = DATE_LINE.search(head)
    header = Header(frequency=positive(frequency[1]) if frequency else None)
    return dated(header, finite(date[1]) if date else None)
