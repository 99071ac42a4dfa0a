"""Arrays as text files in ehtim's format. What that format lacks is in comment lines, which ehtim skips.

#set bandwidth = 8
#orbit BHEX period=12 inclination=90 epoch=63328
ALMA 2225061 -5440057 -2481681 90
"""

import datetime
import math
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from pipelines.errors import UserError, describe
from pipelines.files import atomic
from pipelines.tables.opening import BLOCK, first_text, is_text
from pipelines.vlbi.arrays import ARRAYS, MJD_EPOCH, Array, Setup
from pipelines.vlbi.orbits import Orbit, read_ephemeris
from pipelines.vlbi.stations import Mount, Station, station
from pipelines.words import counted

COLUMNS = (
    *("NAME", "X", "Y", "Z", "SEFDR", "SEFDL"),
    *("FR_PAR_ANGLE", "FR_ELEV_ANGLE", "FR_OFFSET", "DR_RE", "DR_IM", "DL_RE", "DL_IM"),
)
SHORT_ROW = 5  # columns: the name, the position and one SEFD
MOST_STATIONS = 40
GROUND = (6.3e6, 6.4e6)  # metres from the Earth's centre
SETTING = re.compile(r"#set\s+(\w+)\s*=\s*(\S*)")
ORBIT = re.compile(r"#orbit\s+(\S+)(.*)")
ELEMENT = re.compile(r"(\w+)\s*=\s*(\S*)")
NAME = re.compile(r"[A-Za-z0-9_+.-]{1,32}")


def load_array(name: str | Path) -> Array:
    """Return one of `ARRAYS` by its name, or else the array in a file."""
    if str(name).lower() in ARRAYS:
        return ARRAYS[str(name).lower()]
    path = Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"There is no array {str(name)!r}. Choose from {', '.join(ARRAYS)}, or name an array file.")
    text = first_text(path) if is_text(path) else ""
    if not text or len(text) >= BLOCK:
        raise UserError(f"{path}: It is no array file. Give text with a line for each station: name, X, Y, Z, SEFD.")
    return _parse(path, text)


def write_array(array: Array, path: Path) -> None:
    """Write a file that `load_array` reads as the same array."""
    with atomic(path) as draft:
        draft.write_text(array_text(array), encoding="utf-8")


def array_text(array: Array) -> str:
    """Return an array as the text of its file, with every setting spelled out for editing."""
    lines = [f"# {' '.join(array.title.split())}. Positions are geocentric in metres, and SEFDs in Jy."]
    for name, field in Setup.model_fields.items():
        lines.append(f"#set {name} = {getattr(array.setup, name)}  ({field.description})")
    for code, each in array.stations.items():
        if each.orbit:
            elements = " ".join(f"{name}={value!r}" for name, value in each.orbit)
            lines.append(f"#orbit {code} {elements}  (hours, degrees and MJD)")
    rows = station_table(array).to_string(index=False, float_format="{:.12g}".format).splitlines()
    return "\n".join([*lines, f"#{rows[0]}", *(f" {row}" for row in rows[1:]), ""])


def station_table(array: Array) -> pd.DataFrame:
    """Return a row for each station, with the columns of the file."""
    rows = []
    for code, each in array.stations.items():
        right, left = each.leakage
        rows.append([code, *each.position, *each.sefds, *each.mount, right.real, right.imag, left.real, left.imag])
    return pd.DataFrame(rows, columns=COLUMNS)


def array_table(arrays: list[Array] | None = None) -> pd.DataFrame:
    """Return a row for each array, by default for those built in, with its stations and its settings."""
    rows = []
    for array in arrays or ARRAYS.values():
        stations = " ".join(each.name or code for code, each in array.stations.items())
        rows.append({"array": array.name, "title": array.title, "stations": stations} | dict(array.setup))
    return pd.DataFrame(rows)


def _parse(path: Path, text: str) -> Array:
    settings: dict[str, object] = {}
    orbits: dict[str, Orbit] = {}
    stations: dict[str, Station] = {}
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        cells = [cell.strip('"') for cell in re.findall(r"[^\s,;]+", line.partition("#")[0])]
        try:
            if setting := SETTING.match(line):
                settings[setting[1]] = setting[2]
                Setup.model_validate(settings)
            elif orbit := ORBIT.match(line):
                orbits[orbit[1]] = Orbit.model_validate(dict(ELEMENT.findall(orbit[2])))
            elif any(cells) and cells[0].lower() not in ("site", "name"):
                if cells[0] in stations:
                    raise UserError(f"The station {cells[0]} is there twice. Rename or remove one.")
                stations[cells[0]] = _station(cells)
        except ValidationError as error:
            raise UserError(f"{path}, line {number}: {describe(error)}") from None
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    if not 2 <= len(stations) <= MOST_STATIONS:
        raise UserError(f"{path}: It has {counted(len(stations), 'station[s]')}. An array has 2 to {MOST_STATIONS}.")
    for code, each in stations.items():
        if not any(each.position):
            flown = orbits.get(code) or _ephemeris(path, code)
            stations[code] = replace(each, orbit=flown)
            settings.setdefault("date", MJD_EPOCH + datetime.timedelta(int(flown.epoch)))
    return Array(path.name, path.stem, stations, Setup.model_validate(settings))


def _station(cells: list[str]) -> Station:
    """Return the station of one row. One that the EHT has keeps its own gain errors."""
    if len(cells) not in (SHORT_ROW, len(COLUMNS)):
        raise UserError(f"It has {len(cells)} values. Give a name, X, Y, Z and SEFD, or all 13 of ehtim's columns.")
    if not NAME.fullmatch(cells[0]):
        raise UserError(f"{cells[0][:40]!r} is no name for a station. Use up to 32 plain letters and digits.")
    values = dict.fromkeys(COLUMNS[1:], 0.0)
    values |= {column: _number(column, cell) for column, cell in zip(COLUMNS[1:], cells[1:], strict=False)}
    if len(cells) == SHORT_ROW:
        values["SEFDL"] = values["SEFDR"]
    position = (values["X"], values["Y"], values["Z"])
    if any(position) and not GROUND[0] < math.hypot(*position) < GROUND[1]:
        raise UserError(f"{cells[0]} is not on the ground. Give geocentric metres, or 0 0 0 for a spacecraft.")
    if not (values["SEFDR"] > 0 and values["SEFDL"] > 0):
        raise UserError(f"The SEFD of {cells[0]} must be more than 0 Jy.")
    return replace(
        station(cells[0]),
        position=position,
        sefd=values["SEFDR"],
        left_sefd=values["SEFDL"],
        mount=Mount(values["FR_PAR_ANGLE"], values["FR_ELEV_ANGLE"], values["FR_OFFSET"]),
        leakage=(complex(values["DR_RE"], values["DR_IM"]), complex(values["DL_RE"], values["DL_IM"])),
    )


def _number(column: str, cell: str) -> float:
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    if not abs(value) <= 1e30:
        raise UserError(f"{column} must be a finite number, not {cell[:40]!r}.")
    return value


def _ephemeris(path: Path, code: str) -> Orbit:
    """Return a spacecraft's orbit from where ehtim keeps it, beside the array file."""
    for name in (code, f"{code}.tle"):
        if (path.parent / "ephemeris" / name).is_file():
            return read_ephemeris(path.parent / "ephemeris" / name)
    raise UserError(f"{path}: {code} is at 0 0 0, and has no orbit. Add an #orbit line, or the file ephemeris/{code}.")
