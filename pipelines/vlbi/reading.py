"""Read an observation from uvfits or from the CSV of the EHT's data releases."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pipelines.errors import UserError
from pipelines.tables.opening import is_text, text_blocks
from pipelines.tables.reading import open_table
from pipelines.vlbi.observation import Names, Observation

FITS_START = b"SIMPLE  ="
PACKED_STARTS = (b"\x1f", b"BZh", b"\xfd7z")  # of gzip and compress, bzip2 and xz
BINARY_SUFFIXES = {".uvfits", ".uvf", ".fits", ".h5", ".hdf5", ".nc"}
NUMBER_COLUMNS = ("time", "U", "V", "Iamp", "Iphase", "Isigma")
STATION_COLUMNS = ("T1", "T2")
STATION_NAME = r"[A-Za-z0-9]+(?:[ _/+.-][A-Za-z0-9]+)*"  # Anything else would pass for a further station.
TITLE = re.compile(r"SRC: *([^,;\t|\"]*?)\W+DATE\(MJD\): *(\d+)\W+FREQ: *(\d+(?:[.,]\d+)?) *GHz", re.IGNORECASE)


class Title(NamedTuple):
    """What the first line of the EHT's CSV says."""

    source: str
    mjd: int
    frequency: float  # GHz


def read_observation(path: str | Path, *, polarized: bool | None = False) -> Observation:
    """Return a file's visibilities, without flagged rows and autocorrelations. The content tells the file's format.

    With `polarized`, Stokes Q, U and V come too, and a file without Q and U is refused. With None, they come if the
    file has them.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(f"{path}: There is no such file. Check the path.")
    if is_fits(path):
        from pipelines.vlbi.uvfits import read_uvfits

        rows = read_uvfits(path, polarized=polarized is not False)
    elif Path(path.name.lower().removesuffix(".gz")).suffix in BINARY_SUFFIXES:
        raise UserError(f"{path}: It is not a uvfits file. Give uvfits or the EHT's CSV; `fee observe` mocks an image.")
    else:
        rows = _read_csv(path)
        pa.default_memory_pool().release_unused()  # Sorting needs the memory that Arrow has kept from the text.
    measured = np.isfinite(rows.time + rows.u + rows.v + rows.visibility + rows.sigma) & (rows.sigma > 0)
    usable = measured & (rows.first != rows.second)
    if not usable.all():
        rows = rows[usable]
    if not len(rows):
        raise UserError(f"{path}: It has no unflagged visibilities. Check how it was exported.")
    if not rows.has_linear.any():
        if polarized:
            raise UserError(f"{path}: It has no linear polarization. Give a uvfits file with all four correlations.")
        rows = rows.stokes("i")
    return rows.ordered()


def is_fits(path: Path) -> bool:
    """Return whether a file begins as FITS does, packed or not."""
    with path.open("rb") as file:
        start = file.read(len(FITS_START))
    if not start.startswith(PACKED_STARTS):
        return start == FITS_START
    from astropy.utils.data import get_readable_fileobj  # It unpacks what astropy's FITS reader does, but loads slowly.

    try:
        with get_readable_fileobj(path.absolute(), encoding="binary") as file:
            return file.read(len(FITS_START)) == FITS_START
    except (EOFError, zlib.error):
        raise UserError(f"{path}: It is a damaged or unfinished compressed file. Copy it again.") from None


def _read_csv(path: Path) -> Observation:
    table = open_table(path, names=NUMBER_COLUMNS + STATION_COLUMNS)
    spelled = {name: table.require(name) for name in NUMBER_COLUMNS + STATION_COLUMNS}
    title = _title(path)
    rows = table.read(
        numbers=[spelled[name] for name in NUMBER_COLUMNS], text=[spelled[name] for name in STATION_COLUMNS]
    )
    rows = rows.rename(columns={column: name for name, column in spelled.items()})
    invalid = {name: ~np.isfinite(rows[name]) for name in ("time", "U", "V")}
    invalid |= {name: ~rows[name].str.fullmatch(STATION_NAME) for name in STATION_COLUMNS}
    invalid |= {name: rows[name] < 0 for name in ("Iamp", "Isigma")}
    for name, is_invalid in invalid.items():
        if is_invalid.any():
            raise table.bad_cell(spelled[name], is_invalid.idxmax(), "is not valid. Correct it, or remove the row")
    visibility = 1j * np.radians(rows["Iphase"].to_numpy())
    np.exp(visibility, out=visibility)
    visibility *= rows["Iamp"].to_numpy()
    return Observation(
        time=rows["time"].to_numpy(),
        first=_stations(rows["T1"]),
        second=_stations(rows["T2"]),
        u=rows["U"].to_numpy() / 1e9,
        v=rows["V"].to_numpy() / 1e9,
        visibility=visibility,
        sigma=rows["Isigma"].to_numpy(),
        exposure=np.zeros(len(rows)),
        mjd=title.mjd,
        frequency=title.frequency,
        source=title.source,
        ra=0.0,  # The file gives no position.
        dec=0.0,
        name=path.name,
    )


def _stations(cells: pd.Series) -> Names:
    """Return the names in capitals, without making a Python string for each row."""
    numbers, names = pd.factorize(cells)
    return names.str.upper().to_numpy(dtype=str)[numbers]


def _title(path: Path) -> Title:
    blocks = text_blocks(path) if is_text(path) else []
    titles = {title for block in blocks if ":" in block for title in TITLE.findall(block)}
    if len(titles) != 1:
        raise UserError(
            f"{path}: It must be CSV text with one line for the source, day and band, such as "
            "#SRC:SGRA,DATE(MJD):57850,FREQ:227.0707GHz. Keep that line, and one file a day and band."
        )
    source, mjd, frequency = titles.pop()
    return Title(source, int(mjd), float(frequency.replace(",", ".")))
