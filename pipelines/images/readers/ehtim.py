"""ehtim's HDF5 movies and text images."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from pipelines.images.image import Header, Image
from pipelines.images.readers import hdf5
from pipelines.images.readers.common import (
    CUT_SHORT,
    Frames,
    UnreadableImage,
    check_size,
    finite,
    gigahertz,
    pixel_size,
    polarization,
    positive,
    single,
)
from pipelines.units import MICROARCSECONDS

FIELD = rb"(?m)^#\s*FOV%b:\s*(\d+)\s*pix"


def movie(file: h5py.h5f.FileID, intensity_only: bool) -> Frames | None:
    """None where the file is not an ehtim movie."""
    intensity, clock = hdf5.dataset(file, "I"), hdf5.dataset(file, "times")
    if intensity is None or clock is None or intensity.rank != 3:
        return None
    total, rows, columns = intensity.shape
    check_size(rows, columns, total)
    others = [hdf5.dataset(file, name) for name in "QUV"]
    if clock.shape != (total,) or any(other is not None and other.shape != intensity.shape for other in others):
        raise UnreadableImage("Its times and Stokes parameters differ in size. It may be still being written.")
    root = h5py.Group(h5py.h5g.open(file, b"/"))
    attributes = root["header"].attrs if "header" in root else {}
    said = {name: hdf5.decoded(attributes[name]) for name in ("psize", "rf", "synthetic") if name in attributes}
    side = positive(said.get("psize"), MICROARCSECONDS)

    def load(frame: int) -> Image:
        i, q, u, v = (
            None if plane is None else single(hdf5.array(plane, axis=0, index=frame))
            for plane in (intensity, *([None] * 3 if intensity_only else others))
        )
        assert i is not None
        header = Header(
            hours=finite(hdf5.array(clock, axis=0, index=frame)),
            frequency=gigahertz(said.get("rf")),
            synthetic=said.get("synthetic") in ("1", "True"),
        )
        stokes = polarization(q, u, v)
        return Image(i=i, q=stokes[0], u=stokes[1], v=stokes[2], pixel_size=pixel_size(side, side), header=header)

    return Frames(total, load)


def is_text_image(head: bytes) -> bool:
    return bool(re.search(FIELD % b"X", head) and re.search(FIELD % b"Y", head))


@contextmanager
def text(path: Path, head: bytes, intensity_only: bool) -> Iterator[Frames]:
    """Rows of x (east), y (north) in arcseconds, then I and perhaps Q, U and V."""
    columns, rows = (int(re.findall(FIELD % axis, head)[0]) for axis in (b"X", b"Y"))
    check_size(rows, columns)
    with path.open(encoding="utf-8-sig", errors="replace") as file, warnings.catch_warnings(action="ignore"):
        table = np.loadtxt(file, ndmin=2)
        ended = os.pread(file.fileno(), 1, path.stat().st_size - 1).isspace()
    if len(table) < rows * columns or table.shape[1] < 3:
        raise UnreadableImage(CUT_SHORT)
    if not ended:  # 3.5e-80, cut short, would read as 3.5.
        raise UnreadableImage("Its last line has no line ending, so it may be truncated. If it is whole, add one.")
    x, y = np.unique(table[:, 0]), np.unique(table[:, 1])
    if (len(x), len(y), len(table)) != (columns, rows, rows * columns):
        raise UnreadableImage(f"Its x and y do not form the grid of {columns} x {rows} pixels that its header gives.")
    planes = table[np.lexsort((-table[:, 0], -table[:, 1])), 2:6].T.reshape(-1, rows, columns)
    others = [] if intensity_only else [single(plane) for plane in planes[1:]]
    q, u, v = polarization(*[*others, None, None, None][:3])
    width, height = (float(np.ptp(axis)) * 1e6 / max(len(axis) - 1, 1) for axis in (x, y))
    frequency = re.search(rb"(?m)^#\s*RF:\s*(\S+)\s*GHz", head)
    header = Header(frequency=positive(frequency[1]) if frequency else None)
    image = Image(i=single(planes[0]), q=q, u=u, v=v, pixel_size=pixel_size(width, height), header=header)
    yield Frames(1, lambda _: image)
