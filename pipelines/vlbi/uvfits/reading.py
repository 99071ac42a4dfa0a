"""Read a uvfits file's times, baselines, stations and source."""

import lzma
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.io import fits

from pipelines.errors import UserError
from pipelines.numerics.arrays import Floats, Integers
from pipelines.vlbi.observation import Mock, Observation
from pipelines.vlbi.orbits import MJD_ZERO
from pipelines.vlbi.stations import display_name
from pipelines.vlbi.uvfits.channels import axis_numbers, has_stokes_i, intensity, polarization
from pipelines.vlbi.uvfits.writing import MOCK_CARD

DAMAGE = (OSError, EOFError, LookupError, ValueError, TypeError, zlib.error, lzma.LZMAError, fits.VerifyError)
LARGE_ARRAY = 65536  # A baseline number above this is 65536 + 2048 a + b, and not 256 a + b.
LINEAR_FEEDS = ("X", "Y", "H", "V")
CIRCULAR_FEEDS = ("R", "L")


class Antenna(NamedTuple):
    name: str
    position: tuple[float, ...]  # geocentric, metres
    feed: str  # the polarization of its first feed; empty where the file does not say


class Source(NamedTuple):
    name: str
    ra: float  # degrees
    dec: float


def read_uvfits(path: Path, *, polarized: bool = False) -> Observation:
    """Return Stokes I, and Q, U and V if `polarized`, averaged over the channels. What is flagged has a σ of NaN."""
    try:
        with warnings.catch_warnings(action="ignore"), fits.open(path, memmap=False) as file:
            return _observation(file, path.name, polarized=polarized)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    except DAMAGE as error:
        raise UserError(f"{path}: It is damaged, cut short or not uvfits ({error}). Copy or export it again.") from None


def _observation(file: fits.HDUList, name: str, *, polarized: bool) -> Observation:
    if not isinstance(file[0], fits.GroupsHDU):
        raise UserError("It is FITS but holds no visibilities. For an image, use `fee observe`.")
    header = file[0].header
    parameters = _random_parameters(file[0].data)
    source = _source(file, parameters)
    stokes_i = intensity(file, parameters.get("FREQSEL"))
    antennas, ends = _antennas_of_rows(file, parameters)
    first, second = ends
    if not has_stokes_i(header):
        unflagged = np.isfinite(stokes_i.sigma)
        _check_feeds([antennas[place] for place in np.union1d(first[unflagged], second[unflagged])])
    names = np.array([antenna.name for antenna in antennas])
    days = parameters["DATE"] - MJD_ZERO
    mjd = int(days.min())
    mock = Mock.model_validate_json(bytes.fromhex(header[MOCK_CARD])) if MOCK_CARD in header else None
    return Observation(
        time=(days - mjd) * 24,
        first=names[first],
        second=names[second],
        u=parameters["UU"] * stokes_i.row_hertz / 1e9,
        v=parameters["VV"] * stokes_i.row_hertz / 1e9,
        visibility=stokes_i.visibility,
        sigma=stokes_i.sigma,
        exposure=parameters.get("INTTIM", np.zeros(len(days))),
        polarization=polarization(file[0]) if polarized else None,
        mjd=mjd,
        frequency=stokes_i.hertz / 1e9,
        bandwidth=stokes_i.bandwidth / 1e9,
        source=source.name,
        ra=source.ra,
        dec=source.dec,
        positions={antenna.name: antenna.position for antenna in antennas},
        name=name,
        mock=mock,
    )


def _random_parameters(groups: fits.GroupData) -> dict[str, Floats]:
    """Return each row's parameters under plain names, so that `UU---SIN` is `UU`.

    Parameters of one name add up. That is how a date is stored in two parts, as `DATE` twice or with `_DATE`.
    """
    parameters: dict[str, Floats] = {}
    for place, label in enumerate(groups.parnames):
        name = label.strip("_ ").partition("-")[0].upper()
        parameters[name] = parameters.get(name, 0) + groups.par(place).astype(float)
    return parameters


def _source(file: fits.HDUList, parameters: dict[str, Floats]) -> Source:
    """Return the source, from the table of sources if the rows refer to one, and otherwise from the header."""
    numbers = np.unique(parameters.get("SOURCE", []))
    if len(numbers) > 1:
        raise UserError("It holds several sources. Split out the one to fit.")
    if len(numbers) == 1 and "AIPS SU" in file:
        table = file["AIPS SU"].data
        place = table["ID. NO."].tolist().index(numbers[0])
        return Source(_texts(table, "SOURCE")[place], float(table["RAEPO"][place]), float(table["DECEPO"][place]))
    header = file[0].header
    axes = axis_numbers(header)
    ra = header["OBSRA"] if "OBSRA" in header else header[f"CRVAL{axes['RA']}"]
    dec = header["OBSDEC"] if "OBSDEC" in header else header[f"CRVAL{axes['DEC']}"]
    return Source(str(header.get("OBJECT", "")).strip(), ra, dec)


def _antennas_of_rows(file: fits.HDUList, parameters: dict[str, Floats]) -> tuple[list[Antenna], Integers]:
    """Return the antennas that the rows use, and the places in that list of each row's two, as [end, row]."""
    if "ANTENNA1" in parameters:
        numbers = np.concatenate([parameters["ANTENNA1"], parameters["ANTENNA2"]])
        subarray = parameters.get("SUBARRAY", np.ones_like(parameters["ANTENNA1"]))
    else:
        baseline, hundredths = np.divmod(np.rint(100 * parameters["BASELINE"]), 100)
        base = np.where(baseline > LARGE_ARRAY, 2048, 256)
        baseline = np.where(baseline > LARGE_ARRAY, baseline - LARGE_ARRAY, baseline)
        numbers = np.concatenate(np.divmod(baseline, base))
        subarray = hundredths + 1
    ends = np.column_stack([np.tile(subarray, 2), numbers]).astype(int)
    used, places = np.unique(ends, axis=0, return_inverse=True)
    antennas = [_antenna(file, table_number, number) for table_number, number in used.tolist()]
    return antennas, places.reshape(2, -1)


def _antenna(file: fits.HDUList, subarray: int, number: int) -> Antenna:
    tables = {table.ver: table.data for table in file if table.name == "AIPS AN"}
    if not tables:
        raise UserError("It has no table of antennas (AIPS AN), so its stations have no names. Export it again.")
    table = tables.get(subarray, tables[min(tables)])
    numbers = table["NOSTA"].tolist()
    if number not in numbers:
        raise UserError(f"Its rows use antenna {number}, which its table of antennas lacks. Export it again.")
    place = numbers.index(number)
    feed = _texts(table, "POLTYA")[place].upper() if "POLTYA" in table.names else ""
    return Antenna(_texts(table, "ANNAME")[place], tuple(table["STABXYZ"][place].tolist()), feed)


def _texts(table: fits.FITS_rec, column: str) -> list[str]:
    """Return a column of text. In FITS a NUL ends a string, and what follows it may be any bytes."""
    cells = np.asarray(table)[column].tolist()
    return [cell.partition(b"\0")[0].decode("ascii", "replace").strip() for cell in cells]


def _check_feeds(antennas: list[Antenna]) -> None:
    """Refuse an array with both kinds of feed, since Stokes I is not the mean of any two of its correlations."""
    linear = sorted({display_name(antenna.name) for antenna in antennas if antenna.feed in LINEAR_FEEDS})
    if linear and any(antenna.feed in CIRCULAR_FEEDS for antenna in antennas):
        raise UserError(
            f"It mixes linear feeds at {', '.join(linear)} with circular feeds elsewhere, so it gives no Stokes I. "
            "Convert it to circular polarization first, for example with PolConvert."
        )
