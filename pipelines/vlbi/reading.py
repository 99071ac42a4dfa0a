"""Read an observation from uvfits or from the CSV of the EHT's data releases."""

import re
from pathlib import Path

import numpy as np

from pipelines.errors import UserError
from pipelines.tables.reading import bad_cell, numbers, read_table, require_column
from pipelines.tables.rows import is_text, read_text
from pipelines.vlbi.observation import Observation

COLUMNS = ("time", "T1", "T2", "U", "V", "Iamp", "Iphase", "Isigma")
TITLE = re.compile(r"SRC: *([^,;\t|\"]*?)\W+DATE\(MJD\): *(\d+)\W+FREQ: *(\d+(?:[.,]\d+)?) *GHz", re.IGNORECASE)


def read_observation(path: str | Path) -> Observation:
    """Stokes I, without flagged rows and autocorrelations. The format is told by the content."""
    path = Path(path)
    if not path.is_file():
        raise UserError(f"{path}: There is no such file. Check the path.")
    with path.open("rb") as file:
        head = file.read(512)
    if head.startswith(b"SIMPLE  ="):
        from pipelines.vlbi.uvfits import read_uvfits

        rows = read_uvfits(path)
    elif path.suffix.lower() in (".uvfits", ".uvf", ".fits", ".h5", ".hdf5", ".nc"):
        raise UserError(f"{path}: It is not a uvfits file. Give uvfits or the EHT's CSV; `fee observe` mocks an image.")
    else:
        rows = _read_csv(path)
    usable = np.isfinite(rows.time + rows.u + rows.v + rows.visibility + rows.sigma) & (rows.sigma > 0)
    rows = rows[usable & (rows.first != rows.second)]
    if not len(rows):
        raise UserError(f"{path}: It has no unflagged visibilities. Check how it was exported.")
    return rows.ordered()


def _read_csv(path: Path) -> Observation:
    table = read_table(path, names=COLUMNS)
    columns = {name: require_column(table, name) for name in COLUMNS}
    titles = set(TITLE.findall(read_text(path))) if is_text(path) else set()
    if len(titles) != 1:
        raise UserError(
            f"{path}: It must be CSV text with one line for the source, day and band, such as "
            "#SRC:SGRA,DATE(MJD):57850,FREQ:227.0707GHz. Keep that line, and one file a day and band."
        )
    source, mjd, frequency = titles.pop()
    values = {name: numbers(table, column) for name, column in columns.items() if name not in ("T1", "T2")}
    first, second = (table[columns[name]].str.upper().to_numpy(dtype=str) for name in ("T1", "T2"))
    faults = {name: ~np.isfinite(values[name]) for name in ("time", "U", "V")} | {"T1": first == "", "T2": second == ""}
    for name, bad in (faults | {"Iamp": values["Iamp"] < 0, "Isigma": values["Isigma"] < 0}).items():
        if bad.any():
            raise bad_cell(table, columns[name], table.index[bad][0], "is not valid. Correct it, or remove the row")
    return Observation(
        time=values["time"],
        first=first,
        second=second,
        u=values["U"] / 1e9,
        v=values["V"] / 1e9,
        visibility=values["Iamp"] * np.exp(1j * np.radians(values["Iphase"])),
        sigma=values["Isigma"],
        exposure=np.zeros(len(table)),
        mjd=int(mjd),
        frequency=float(frequency.replace(",", ".")),
        source=source,
        ra=0.0,
        dec=0.0,
        name=path.name,
    )
