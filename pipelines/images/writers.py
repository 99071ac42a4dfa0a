"""An image as an ipole HDF5 file, or as a FITS file in ehtim's layout. Both appear whole or not at all."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.images.image import Image
from pipelines.units import JANSKY, LIGHT, MICROARCSECOND

_SYNTHETIC = "Synthetic image made by FEE Workbench; no fluid simulation"


def writer_for(path: Path) -> Callable[..., None]:
    """`write_ipole` or `write_fits`, by the file's extension."""
    writers = {".h5": write_ipole, ".hdf5": write_ipole, ".fits": write_fits}
    if path.suffix.lower() not in writers or path.is_dir():
        raise UserError(f"{path}: an image cannot be written there. Name a file that ends in .h5 or .fits.")
    return writers[path.suffix.lower()]


def write_ipole(image: Image, path: Path, *, description: str = _SYNTHETIC) -> None:
    """Write single-precision pixels in ipole's layout. `description` goes into synthetic files only.

    A polarized image has `pol`, where what is missing is all zeros; any other has `unpol`.
    """
    width, height = _pixel_size(image, path)
    header, (rows, columns) = image.header, image.i.shape
    if header.theta_g is None or header.t_g is None:
        raise UserError(f"{path}: ipole's layout needs the source's mass and distance. Write FITS instead.")
    length = header.t_g * LIGHT
    scale = width * height * MICROARCSECOND**2 / JANSKY  # From cgs intensity to Jy per pixel.
    flux = float(image.i.sum(dtype=float))
    values: dict[str, object] = {
        "Mdot": header.mdot_cgs,
        "header/a": header.spin,
        "header/t": header.time,
        "header/freqcgs": header.frequency and header.frequency * 1e9,
        "header/scale": scale,
        "header/dsource": length / (header.theta_g * MICROARCSECOND),
        "header/state": header.state,
        "header/camera/nx": np.int32(columns),
        "header/camera/ny": np.int32(rows),
        "header/camera/dx": columns * width / header.theta_g,
        "header/camera/dy": rows * height / header.theta_g,
        "header/camera/thetacam": header.inclination,
        "header/camera/phicam": header.azimuth,
        "header/units/L_unit": length,
        "header/units/T_unit": header.t_g,
        "header/electrons/rlow": header.r_low,
        "header/electrons/rhigh": header.r_high,
        "header/electrons/model": header.electrons,
        "header/evpa_0": "N",
    }
    if header.synthetic:
        values |= {"header/synthetic": np.int32(1), "header/description": description}
    if image.tau is not None:
        values["tau"] = image.tau[::-1].T.astype(np.float32, order="C")
    intensity = np.multiply(image.i[::-1].T, 1 / scale, dtype=np.float32, order="C")
    if image.q is None and image.u is None and image.v is None:
        values |= {"unpol": intensity, "Ftot_unpol": flux}
    else:
        pol = np.zeros((columns, rows, 5), np.float32)
        pol[..., 0] = intensity
        for index, plane in enumerate((image.q, image.u, image.v, image.faraday), 1):
            if plane is not None:
                pol[..., index] = plane[::-1].T / (scale if index < 4 else 1)
        values |= {"pol": pol, "Ftot": flux}
    with atomic(path) as draft, h5py.File(draft, "w", locking=False) as file:
        _store(file, values)


def _store(file: h5py.File, values: dict[str, object]) -> None:
    """Write datasets without time stamps, through the low-level interface, which takes a third of the time."""
    links, options = h5py.h5p.create(h5py.h5p.LINK_CREATE), h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    links.set_create_intermediate_group(True)
    options.set_obj_track_times(False)
    scalar, root = h5py.h5s.create(h5py.h5s.SCALAR), file.id
    for name, value in values.items():
        if value is not None:
            array = np.asarray(value.encode() + b"\0" if isinstance(value, str) else value)
            space = h5py.h5s.create_simple(array.shape) if array.ndim else scalar
            kind = h5py.h5t.py_create(array.dtype)
            h5py.h5d.create(root, name.encode(), kind, space, options, links).write(space, space, array, kind)


def write_fits(image: Image, path: Path, *, description: str = _SYNTHETIC) -> None:
    """Write Stokes I in Jy per pixel, with Q, U and V as extensions. `description` goes into synthetic files only."""
    from astropy.io import fits

    width, height = _pixel_size(image, path)
    header, (rows, columns) = image.header, image.i.shape
    cards = {
        "OBJECT": "synthetic" if header.synthetic else "unknown",
        "CTYPE1": "RA---SIN",
        "CTYPE2": "DEC--SIN",
        "CUNIT1": "deg",
        "CUNIT2": "deg",
        "CDELT1": -width / 3.6e9,
        "CDELT2": height / 3.6e9,
        "CRPIX1": (columns + 1) / 2,
        "CRPIX2": (rows + 1) / 2,
        "OBSRA": 0.0,
        "OBSDEC": 0.0,
        "FREQ": header.frequency and header.frequency * 1e9,
        "BUNIT": "JY/PIXEL",
        "SYNTHETI": header.synthetic or None,
        "COMMENT": description if header.synthetic else None,
    }
    known = [(key, value) for key, value in cards.items() if value is not None]
    parts = fits.HDUList([fits.PrimaryHDU(image.i[::-1], fits.Header([*known, ("STOKES", "I")]))])
    for name, plane in zip("QUV", (image.q, image.u, image.v), strict=True):
        if plane is not None:
            parts.append(fits.ImageHDU(plane[::-1], fits.Header([*known, ("STOKES", name)]), name=name))
    with atomic(path) as draft:
        parts.writeto(draft)


def _pixel_size(image: Image, path: Path) -> tuple[float, float]:
    if image.pixel_size is None:
        raise UserError(f"{path}: the image has no pixel size, which this format needs. Give it one.")
    return image.pixel_size
