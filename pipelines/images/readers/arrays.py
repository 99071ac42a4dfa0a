"""NumPy arrays, as Stokes I: [row, column], or [frame, row, column] for a movie. Nothing pickled is read."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from pipelines.images.image import Header, Image
from pipelines.images.readers.common import Frames, NotAnImage, UnreadableImage, check_size, gigahertz, single
from pipelines.images.readers.compressed import unpacked

SHORTEST_SIDE = 8  # pixels; a narrower array is a table, or has colours on its last axis
BLACKLIGHT = "I_nu"
INTENSITY_NAMES = (BLACKLIGHT, "I", "i", "image", "intensity")
NO_IMAGE = "It holds no array of numbers with the shape [row, column] or [frame, row, column]."


class Layout(NamedTuple):
    """What the header of a .npy file says."""

    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype

    @property
    def is_image(self) -> bool:
        return self.dtype.kind in "fiu" and len(self.shape) in (2, 3) and min(self.shape[-2:]) >= SHORTEST_SIDE


def npy_frames(path: Path) -> Frames:
    """Return the frames of a .npy file, whose first row is taken as north and whose pixels as Jy."""
    with path.open("rb") as file:
        return _plain_frames(_mapped(file))


@contextmanager
def npz_frames(path: Path) -> Iterator[Frames]:
    """Yield the frames of the one image-shaped array of a .npz file, or of the one whose name means Stokes I."""
    with zipfile.ZipFile(path) as archive:
        layouts = _layouts(archive)
        name = _intensity_name(layouts)
        _check_layout(layouts[name])
        with archive.open(f"{name}.npy") as member, unpacked(member) as file:
            planes = _mapped(file)
        frequencies = _frequencies(archive, layouts)
    yield _blacklight_frames(planes, frequencies) if name == BLACKLIGHT else _plain_frames(planes)


def _layouts(archive: zipfile.ZipFile) -> dict[str, Layout]:
    layouts = {}
    for member in archive.namelist():
        if member.endswith(".npy"):
            with archive.open(member) as file:
                layouts[member.removesuffix(".npy")] = _read_layout(file)
    return layouts


def _intensity_name(layouts: dict[str, Layout]) -> str:
    images = [name for name, layout in layouts.items() if layout.is_image]
    if not images:
        raise NotAnImage(NO_IMAGE)
    named = [name for name in INTENSITY_NAMES if name in images]
    if not named and len(images) > 1:
        raise UnreadableImage(f"It holds several images: {', '.join(images[:6])}. Give Stokes I the name I.")
    return (named or images)[0]


def _frequencies(archive: zipfile.ZipFile, layouts: dict[str, Layout]) -> list[float]:
    """Return the frequencies in Hz that Blacklight writes beside its images."""
    if "frequency" not in layouts or len(layouts["frequency"].shape) > 1 or layouts["frequency"].dtype.kind != "f":
        return []
    with archive.open("frequency.npy") as file:
        return np.atleast_1d(npy.read_array(file)).tolist()


def _read_layout(file: IO[bytes]) -> Layout:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    return Layout(*read_header(file))


def _check_layout(layout: Layout) -> None:
    if not layout.is_image:
        raise NotAnImage(NO_IMAGE)
    *frames, rows, columns = layout.shape
    check_size(rows, columns, *frames)


def _mapped(file: IO[bytes]) -> NDArray:
    """Return the array of a .npy file as [frame, row, column], without reading it."""
    layout = _read_layout(file)
    _check_layout(layout)
    array = np.memmap(file, layout.dtype, "r", file.tell(), layout.shape, "F" if layout.is_fortran else "C")
    return np.asarray(array if array.ndim == 3 else array[None])


def _plain_frames(planes: NDArray) -> Frames:
    total = 1 if _is_stokes_cube(planes) else len(planes)
    return Frames(total, lambda frame: Image(i=single(planes[frame])))


def _is_stokes_cube(planes: NDArray) -> bool:
    """Return whether the planes are I, Q, U and V. Four frames of a movie would be more than fully polarized."""
    if len(planes) != 4:
        return False
    polarized = np.sqrt(np.square(planes[1:], dtype=float).sum(axis=0))
    return bool(np.nansum(polarized) <= np.nansum(planes[0]))


def _blacklight_frames(planes: NDArray, frequencies: list[float]) -> Frames:
    """Return a frame for each frequency. Blacklight's first row is south, and it lacks the distance that gives Jy."""

    def load(frame: int) -> Image:
        frequency = gigahertz(frequencies[frame]) if len(frequencies) == len(planes) else None
        return Image(i=single(planes[frame, ::-1]), header=Header(frequency=frequency), in_jansky=False)

    return Frames(len(planes), load)
