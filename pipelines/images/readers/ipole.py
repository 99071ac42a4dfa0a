"""ipole's HDF5 images. Arrays there are [x, y], with x to the west and y to the north."""

from functools import partial

import numpy as np
from h5py.h5d import DatasetID
from h5py.h5f import FileID
from numpy.typing import NDArray

from pipelines.images.image import Header, Image, Pixels
from pipelines.images.readers import hdf5
from pipelines.images.readers.common import (
    Frames,
    UnreadableImage,
    check_size,
    computed,
    gigahertz,
    pixel_size,
    polarization,
    positive,
    single,
)
from pipelines.units import LIGHT, MICROARCSECONDS


def frames(file: FileID, intensity_only: bool) -> Frames | None:
    """None where the file is not ipole's."""
    pixels = hdf5.dataset(file, "pol") or hdf5.dataset(file, "unpol")
    if pixels is None:
        return None
    shape: tuple[int, ...] = pixels.shape or ()
    if len(shape) != 2 and not (len(shape) == 3 and 4 <= shape[2] <= 8):
        raise UnreadableImage(f"Its pixels have shape {shape}, where ipole writes pol[x, y, 5] or unpol[x, y].")
    check_size(shape[1], shape[0])
    return Frames(1, lambda _: _image(file, pixels, intensity_only))


def _image(file: FileID, pixels: DatasetID, intensity_only: bool) -> Image:
    scale = positive(hdf5.number(file, "header/scale"))
    if scale is None:
        raise UnreadableImage("It has no header/scale to turn its pixels into Jy. It may be still being written.")
    header = _header(file)
    size = _pixel_size(file, header.theta_g, *pixels.shape[:2])
    if intensity_only and pixels.rank == 3 and pixels.get_offset() is None:  # Chunks of Q, U and V stay packed.
        return Image(i=_upright(hdf5.array(pixels, axis=2), scale), pixel_size=size, header=header)
    planes = np.moveaxis(np.atleast_3d(hdf5.array(pixels)), 2, 0)
    i = _upright(planes[0], scale)
    if intensity_only:
        return Image(i=i, pixel_size=size, header=header)
    q = u = v = faraday = tau = None
    if len(planes) >= 4:
        linear = scale * _evpa_sign(file)
        q, u, v = polarization(_upright(planes[1], linear), _upright(planes[2], linear), _upright(planes[3], scale))
    if len(planes) >= 5:
        faraday = computed(_upright(planes[4]))
    if (depth := hdf5.dataset(file, "tau")) is not None and depth.shape == planes.shape[1:]:
        tau = computed(_upright(hdf5.array(depth)))
    return Image(i=i, q=q, u=u, v=v, tau=tau, faraday=faraday, pixel_size=size, header=header)


def _upright(plane: NDArray, scale: float = 1.0) -> Pixels:
    return np.ascontiguousarray(single(plane, scale).T[::-1])


def _evpa_sign(file: FileID) -> int:
    zero = (hdf5.text(file, "header/evpa_0") or "W").upper()
    if zero not in ("N", "W"):
        raise UnreadableImage(f"Its header/evpa_0 is {zero[:20]!r}. Only N and W are known.")
    return 1 if zero == "N" else -1


def _pixel_size(file: FileID, theta_g: float | None, nx: int, ny: int) -> tuple[float, float] | None:
    if theta_g is None:
        return None
    width = positive(hdf5.number(file, "header/camera/dx"), theta_g / nx)
    return pixel_size(width, positive(hdf5.number(file, "header/camera/dy"), theta_g / ny) or width)


def _header(file: FileID) -> Header:
    number = partial(hdf5.number, file)
    length, distance = positive(number("header/units/L_unit")), positive(number("header/dsource"))
    # ipole's header/electrons/type says how the temperature was set, not how the electrons are distributed.
    state, electrons = hdf5.text(file, "header/state"), hdf5.text(file, "header/electrons/model")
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
        theta_g=length / distance * MICROARCSECONDS if length and distance else None,
        t_g=length and length / LIGHT,
        mdot_cgs=number("Mdot") or None,
        synthetic=bool(number("header/synthetic")),
    )


def _spin(file: FileID) -> float | None:
    for name in ("header/a", "fluid_header/a"):
        if (spin := hdf5.number(file, name)) is not None:
            return spin
    spins = (hdf5.number(file, f"fluid_header/geom/{metric}/a") for metric in hdf5.members(file, "fluid_header/geom"))
    return next((spin for spin in spins if spin is not None), None)
