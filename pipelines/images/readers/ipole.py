"""ipole's HDF5 images. Arrays there are [x, y], with x to the west and y to the north."""

from dataclasses import replace
from functools import partial

import numpy as np
from h5py.h5d import DatasetID
from h5py.h5f import FileID
from numpy.typing import NDArray

from pipelines.images.image import Header, Image, Pixels, PixelSize
from pipelines.images.readers import hdf5
from pipelines.images.readers.common import (
    Frames,
    UnreadableImage,
    check_size,
    computed,
    gigahertz,
    has_emission,
    pixel_size,
    polarization,
    positive,
    single,
)
from pipelines.units import LIGHT, MICROARCSECONDS

PLANES = ("i", "q", "u", "v", "faraday")  # along the last axis of `pol`


def frames(file: FileID, intensity_only: bool) -> Frames | None:
    """Return the one frame of an ipole image, or None where the file is not one."""
    pixels = hdf5.dataset(file, "pol") or hdf5.dataset(file, "unpol")
    if pixels is None:
        return None
    _check_shape(pixels)

    def load(_: int) -> Image:
        image = _image(file, pixels, intensity_only)
        if has_emission(image.i):
            return image
        # Some versions write `pol` as zeros when they trace without polarization.
        unpolarized = hdf5.dataset(file, "unpol")
        if unpolarized is None:
            return image
        _check_shape(unpolarized)
        return _image(file, unpolarized, intensity_only)

    return Frames(1, load)


def _check_shape(pixels: DatasetID) -> None:
    shape: tuple[int, ...] = pixels.shape or ()
    if len(shape) != 2 and not (len(shape) == 3 and 4 <= shape[2] <= 8):
        raise UnreadableImage(f"Its pixels have shape {shape}, where ipole writes pol[x, y, 5] or unpol[x, y].")
    columns, rows = shape[:2]
    check_size(rows, columns)


def _image(file: FileID, pixels: DatasetID, intensity_only: bool) -> Image:
    scale = positive(hdf5.number(file, "header/scale"))
    if scale is None:
        raise UnreadableImage("It has no header/scale to turn its pixels into Jy. It may be still being written.")
    header = _header(file)
    size = _pixel_size(file, header.theta_g, *pixels.shape[:2])
    if intensity_only and pixels.rank == 3 and pixels.get_offset() is None:  # Chunks of Q, U and V stay packed.
        return Image(i=_upright(hdf5.array(pixels, axis=2), scale), pixel_size=size, header=header)
    planes = dict(zip(PLANES, np.moveaxis(np.atleast_3d(hdf5.array(pixels)), 2, 0), strict=False))
    image = Image(i=_upright(planes["i"], scale), pixel_size=size, header=header)
    if intensity_only:
        return image
    if "v" in planes:
        linear = scale * _evpa_sign(file)
        q, u, v = polarization(
            _upright(planes["q"], linear), _upright(planes["u"], linear), _upright(planes["v"], scale)
        )
        image = replace(image, q=q, u=u, v=v)
    faraday = computed(_upright(planes["faraday"])) if "faraday" in planes else None
    return replace(image, faraday=faraday, tau=_optical_depth(file, planes["i"].shape))


def _upright(plane: NDArray, scale: float = 1.0) -> Pixels:
    return single(plane.T[::-1], scale)


def _optical_depth(file: FileID, shape: tuple[int, ...]) -> Pixels | None:
    depth = hdf5.dataset(file, "tau")
    if depth is None or depth.shape != shape:
        return None
    return computed(_upright(hdf5.array(depth)))


def _evpa_sign(file: FileID) -> int:
    zero = (hdf5.text(file, "header/evpa_0") or "W").upper()
    if zero not in ("N", "W"):
        raise UnreadableImage(f"Its header/evpa_0 is {zero[:20]!r}. Only N and W are known.")
    return 1 if zero == "N" else -1


def _pixel_size(file: FileID, theta_g: float | None, columns: int, rows: int) -> PixelSize | None:
    if theta_g is None:
        return None
    width = positive(hdf5.number(file, "header/camera/dx"), theta_g / columns)
    height = positive(hdf5.number(file, "header/camera/dy"), theta_g / rows)
    return pixel_size(width, height or width)


def _header(file: FileID) -> Header:
    number = partial(hdf5.number, file)
    length = positive(number("header/units/L_unit"))
    distance = positive(number("header/dsource"))
    state = hdf5.text(file, "header/state")
    # ipole's header/electrons/type says how the temperature was set, not how the electrons are distributed.
    electrons = hdf5.text(file, "header/electrons/model")
    return Header(
        state=state and state.upper(),
        spin=_spin(file),
        time=number("header/t"),
        frequency=gigahertz(number("header/freqcgs")),
        inclination=number("header/camera/thetacam"),
        azimuth=number("header/camera/phicam"),
        r_low=number("header/electrons/rlow"),
        r_high=number("header/electrons/rhigh"),
        electrons=electrons and electrons.lower(),
        sigma_cut=positive(number("header/sigma_cut")),
        theta_g=length / distance * MICROARCSECONDS if length and distance else None,
        t_g=length and length / LIGHT,
        m_unit=positive(number("header/units/M_unit")),
        mdot_cgs=number("Mdot") or None,
        synthetic=bool(number("header/synthetic")),
    )


def _spin(file: FileID) -> float | None:
    for name in ("header/a", "fluid_header/a"):
        spin = hdf5.number(file, name)
        if spin is not None:
            return spin
    spins = (hdf5.number(file, f"fluid_header/geom/{metric}/a") for metric in hdf5.members(file, "fluid_header/geom"))
    return next((spin for spin in spins if spin is not None), None)
