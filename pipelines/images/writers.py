"""An image as an ipole HDF5 file, or as a FITS file in ehtim's layout. Both appear whole or not at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import h5py
import numpy as np
from h5py import h5d, h5p, h5s, h5t
from numpy.typing import NDArray

from pipelines.errors import UserError
from pipelines.files import atomic, buffered
from pipelines.images.image import Image, Pixels, PixelSize
from pipelines.units import JANSKY, LIGHT, MICROARCSECOND

SYNTHETIC = "Synthetic image made by FEE Workbench; no fluid simulation"
DEGREE = 3.6e9  # μas


class Writer(Protocol):
    def __call__(self, image: Image, path: Path, *, description: str = ...) -> None: ...


def writer_for(path: Path) -> Writer:
    """Return `write_ipole` or `write_fits`, by the file's extension."""
    writers: dict[str, Writer] = {".h5": write_ipole, ".hdf5": write_ipole, ".fits": write_fits}
    if path.suffix.lower() not in writers or path.is_dir():
        raise UserError(f"{path}: an image cannot be written there. Name a file that ends in .h5 or .fits.")
    return writers[path.suffix.lower()]


def write_ipole(
    image: Image, path: Path, *, description: str = SYNTHETIC, extras: Mapping[str, object] | None = None
) -> None:
    """Write single-precision pixels in ipole's layout. `description` goes into synthetic files only.

    A polarized image has `pol`, in which what is missing is all zeros. Any other has `unpol`. `extras` are further
    datasets, by their paths in the file.
    """
    width, height = _pixel_size(image, path)
    header = image.header
    if header.theta_g is None or header.t_g is None:
        raise UserError(f"{path}: ipole's layout needs the source's mass and distance. Write FITS instead.")
    rows, columns = image.i.shape
    length = header.t_g * LIGHT
    scale = width * height * MICROARCSECOND**2 / JANSKY  # from cgs intensity to Jy per pixel
    datasets: dict[str, object] = {
        "Mdot": header.mdot_cgs,
        "header/a": header.spin,
        "header/t": header.time,
        "header/freqcgs": header.frequency and header.frequency * 1e9,
        "header/scale": scale,
        "header/dsource": length / (header.theta_g * MICROARCSECOND),
        "header/state": header.state,
        "header/sigma_cut": header.sigma_cut,
        "header/camera/nx": np.int32(columns),
        "header/camera/ny": np.int32(rows),
        "header/camera/dx": columns * width / header.theta_g,
        "header/camera/dy": rows * height / header.theta_g,
        "header/camera/thetacam": header.inclination,
        "header/camera/phicam": header.azimuth,
        "header/units/L_unit": length,
        "header/units/T_unit": header.t_g,
        "header/units/M_unit": header.m_unit,
        "header/electrons/rlow": header.r_low,
        "header/electrons/rhigh": header.r_high,
        "header/electrons/model": header.electrons,
        "header/evpa_0": "N",
    }
    if header.synthetic:
        datasets |= {"header/synthetic": np.int32(1), "header/description": description}
    datasets |= _ipole_pixels(image, scale)
    datasets |= extras or {}
    with buffered(path) as memory, h5py.File(memory, "w") as file:
        _store(file, datasets)


def write_fits(image: Image, path: Path, *, description: str = SYNTHETIC) -> None:
    """Write Stokes I in Jy per pixel, with Q, U and V as extensions. `description` goes into synthetic files only."""
    from astropy.io import fits

    cards = _fits_cards(image, _pixel_size(image, path))
    if image.header.synthetic:
        cards |= {"OBJECT": "synthetic", "SYNTHETI": True, "COMMENT": description}
    primary = fits.PrimaryHDU(image.i[::-1], fits.Header(cards | {"STOKES": "I"}))
    units = fits.HDUList([primary])
    for name, plane in {"Q": image.q, "U": image.u, "V": image.v}.items():
        if plane is not None:
            units.append(fits.ImageHDU(plane[::-1], fits.Header(cards | {"STOKES": name}), name=name))
    with atomic(path) as draft:
        units.writeto(draft)


def _ipole_pixels(image: Image, scale: float) -> dict[str, object]:
    datasets: dict[str, object] = {}
    if image.tau is not None:
        datasets["tau"] = _as_xy(image.tau).astype(np.float32, order="C")
    flux = float(image.i.sum(dtype=float))
    intensity = np.multiply(_as_xy(image.i), 1 / scale, dtype=np.float32, order="C")
    if image.q is None and image.u is None and image.v is None:
        return datasets | {"unpol": intensity, "Ftot_unpol": flux}
    pol = np.zeros((*intensity.shape, 5), np.float32)
    i, q, u, v, faraday = np.moveaxis(pol, 2, 0)
    i[:] = intensity
    for stored, plane in ((q, image.q), (u, image.u), (v, image.v)):
        if plane is not None:
            stored[:] = _as_xy(plane) / scale
    if image.faraday is not None:
        faraday[:] = _as_xy(image.faraday)
    return datasets | {"pol": pol, "Ftot": flux}


def _as_xy(plane: Pixels) -> NDArray[np.floating]:
    """Return a plane as ipole's [x, y], with x to the west and y to the north."""
    return plane[::-1].T


def _store(file: h5py.File, datasets: dict[str, object]) -> None:
    """Write datasets without time stamps, through the low-level interface, which takes a third of the time."""
    links = h5p.create(h5p.LINK_CREATE)
    links.set_create_intermediate_group(True)
    options = h5p.create(h5p.DATASET_CREATE)
    options.set_obj_track_times(False)
    scalar = h5s.create(h5s.SCALAR)
    root = file.id
    for name, value in datasets.items():
        if value is not None:
            array = np.asarray(value.encode() + b"\0" if isinstance(value, str) else value)
            space = h5s.create_simple(array.shape) if array.ndim else scalar
            kind = h5t.py_create(array.dtype)
            h5d.create(root, name.encode(), kind, space, options, links).write(space, space, array, kind)


def _fits_cards(image: Image, pixel_size: PixelSize) -> dict[str, object]:
    width, height = pixel_size
    rows, columns = image.i.shape
    header = image.header
    cards: dict[str, object] = {
        "OBJECT": "unknown",
        "CTYPE1": "RA---SIN",
        "CTYPE2": "DEC--SIN",
        "CUNIT1": "deg",
        "CUNIT2": "deg",
        "CDELT1": -width / DEGREE,
        "CDELT2": height / DEGREE,
        "CRPIX1": (columns + 1) / 2,
        "CRPIX2": (rows + 1) / 2,
        "OBSRA": 0.0,
        "OBSDEC": 0.0,
        "BUNIT": "JY/PIXEL",
    }
    if header.frequency:
        cards["FREQ"] = header.frequency * 1e9
    if header.day is not None and header.hours is not None:
        cards["MJD"] = header.day + header.hours / 24
    return cards


def _pixel_size(image: Image, path: Path) -> PixelSize:
    if image.pixel_size is None:
        raise UserError(f"{path}: the image has no pixel size, which this format needs. Give it one.")
    return image.pixel_size
