"""Write test images in other codes' layouts, straight from the descriptions of those layouts."""

import h5py
import numpy as np
from astropy.io import fits

UAS = np.pi / 180 / 3600e6


def blob(rows=24, columns=36, size=(2.0, 2.0), east=13.0, north=7.0, sigma=3.0):
    """I, Q, U, V of a 2 Jy Gaussian, north up and east left."""
    x = ((columns - 1) / 2 - np.arange(columns)) * size[0]
    y = ((rows - 1) / 2 - np.arange(rows))[:, None] * size[1]
    i = np.exp(-((x - east) ** 2 + (y - north) ** 2) / (2 * sigma**2))
    return np.array([2, 0.6, -0.4, 0.1])[:, None, None] * i / i.sum()


def write_ipole(path, stokes, size=(2.0, 2.0), *, evpa="N", polarized=True, drop=(), extra=None, **storage):
    planes = np.array([*stokes / 7, np.full(stokes.shape[1:], 3.0)])
    if evpa != "N":
        planes[1:3] *= -1
    planes = planes[:, ::-1].transpose(2, 1, 0)
    theta_g = 1e15 / 5e25 / UAS
    items = {
        "header/scale": 7.0,
        "header/units/L_unit": 1e15,
        "header/units/T_unit": 1e15 / 2.99792458e10,
        "header/dsource": 5e25,
        "header/camera/dx": planes.shape[0] * size[0] / theta_g,
        "header/camera/dy": planes.shape[1] * size[1] / theta_g,
        "header/camera/nx": planes.shape[0],
        "header/camera/ny": planes.shape[1],
        "header/camera/thetacam": 163.0,
        "header/freqcgs": 228e9,
        "header/t": 1500.0,
        "header/electrons/type": 2,
        "header/electrons/rhigh": 40.0,
        "fluid_header/geom/mks/a": -0.3,
        "header/evpa_0": evpa and np.bytes_(evpa),
        "unpol": planes[..., 0] * (1.1 if polarized else 1),
        "tau": np.full(planes.shape[:2], 0.5),
    } | (extra or {})
    with h5py.File(path, "w") as file:
        for name, value in items.items():
            if name not in drop and value is not None:
                file[name] = value
        if polarized:
            file.create_dataset("pol", data=planes, **storage)
    return path


def fits_header(size=(2.0, 2.0), **cards):
    sky = {"CTYPE1": "RA---SIN", "CTYPE2": "DEC--SIN", "CDELT1": -size[0] / 3600e6, "CDELT2": size[1] / 3600e6}
    return fits.Header(list((sky | {"BUNIT": "JY/PIXEL", "FREQ": 228e9} | cards).items()))


def write_fits(path, data, **cards):
    """`data` is north up; FITS starts in the south."""
    fits.PrimaryHDU(data[..., ::-1, :], fits_header(**cards)).writeto(path)
    return path


def write_extensions(path, stokes):
    others = [
        fits.ImageHDU(plane[::-1], fits_header(), name=name) for name, plane in zip("QUV", stokes[1:], strict=False)
    ]
    fits.HDUList([fits.PrimaryHDU(stokes[0, ::-1], fits_header()), *others]).writeto(path)
    return path


def write_split(path, stokes):
    for name, plane in zip("IQUV", stokes, strict=True):
        write_fits(path.with_name(f"t0-{name}-model.fits"), plane, STOKES="I")
    return path.with_name("t0-I-model.fits")


def write_movie(path, frames, psize=2 * UAS):
    with h5py.File(path, "w") as file:
        header = file.create_dataset("header", (0,), dtype="S10")
        header.attrs.update(psize=np.bytes_(repr(psize)), rf=np.bytes_("228e9"), polrep=np.bytes_("stokes"))
        file["times"] = 1 + 0.5 * np.arange(len(frames))
        for name, planes in zip("IQUV", np.swapaxes(frames, 0, 1), strict=True):
            file[name] = planes
    return path


def write_text(path, stokes):
    _, rows, columns = stokes.shape
    x, y = np.meshgrid(*(((n - 1) / 2 - np.arange(n)) * 2e-6 for n in (columns, rows)))
    header = (
        f"SRC: M87\nRF: 228.0000 GHz\nFOVX: {columns} pix {columns * 2e-6:f} as\nFOVY: {rows} pix {rows * 2e-6:f} as"
    )
    np.savetxt(path, np.array([x, y, *stokes]).reshape(6, -1).T, header=header)
    return path
