"""Where each GRMHD code keeps time, Ṁ and Φ in its log, and in which units."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, cast

import numpy as np
import pandas as pd

from pipelines.errors import UserError, unknown

Column = int | str
"""A column's place, counted from 0, or its name."""

GAUSSIAN = 1.0
HEAVISIDE_LORENTZ = math.sqrt(4 * math.pi)  # Most codes absorb this factor into B.
UNITS = {"gaussian": GAUSSIAN, "heaviside-lorentz": HEAVISIDE_LORENTZ}


@dataclass(frozen=True)
class Layout:
    time: Column
    mdot: Column | None
    flux: Column
    holds: Literal["Phi", "phi", "instantaneous phi"] = "Phi"
    """The flux column is Φ itself, or Φ over the root of the mean Ṁ, or Φ over the root of that row's Ṁ."""
    factor: float | None = None
    """What the flux is multiplied by to give Gaussian units, or None where nobody has said."""

    def columns(self) -> dict[str, Column]:
        """Return the columns to read, under the names `time`, `mdot` and `flux`."""
        roles = {"time": self.time, "mdot": self.mdot, "flux": self.flux}
        return {role: column for role, column in roles.items() if column is not None}

    def to_gaussian(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows with `Phi` or `phi` in Gaussian units in place of `flux`."""
        flux = rows["flux"] * (self.factor or GAUSSIAN)
        rows = rows.drop(columns="flux")
        if self.holds == "instantaneous phi":
            return rows.assign(Phi=flux * np.sqrt(rows["mdot"].where(rows["mdot"] > 0)))
        return rows.assign(**{self.holds: flux})


IHARM = Layout(time=0, mdot=16, flux=11, factor=GAUSSIAN)
KORAL = Layout(time=0, mdot=2, flux=8, holds="instantaneous phi", factor=GAUSSIAN)
BY_FILE_NAME = {"*log*.out": IHARM, "*scalars*.dat": KORAL}

AT_RADIUS = re.compile(r"(?i)phi_(\d+\.?\d*)")  # AthenaK writes the radius, and Athena++ its number from 1.
KHARMA_FLUX = re.compile(r"Phi(_EH|_0|_5M)?")
KHARMA_MDOT = ("Mdot_EH", "Mdot_EH_Flux")


def named_layout(path: Path, columns: Mapping[str, Column]) -> Layout:
    """Return the layout that a user describes with `time`, `mdot`, `Phi` or `phi`, and perhaps `units`."""
    if set(columns) - {"units"} not in ({"time", "mdot", "Phi"}, {"time", "mdot", "phi"}, {"time", "phi"}):
        raise UserError(f"{path}: The columns to name are time, mdot, and Phi or phi; got {', '.join(columns)}.")
    units = str(columns["units"]).lower() if "units" in columns else None
    if units is not None and units not in UNITS:
        raise unknown("system of units", columns["units"], UNITS)
    given = {role: int(column) if str(column).isdecimal() else column for role, column in columns.items()}
    holds = cast("Literal['Phi', 'phi']", "Phi" if "Phi" in given else "phi")
    factor = None if units is None else UNITS[units]
    return Layout(given["time"], given.get("mdot"), given[holds], holds, factor)


def headerless_layout(path: Path, named: Layout | None) -> Layout | None:
    """Return the layout of iharm3d's or KORAL's log, which only the file's name tells, or None for any other file."""
    name = path.name.lower().removesuffix(".gz")
    known = next((layout for pattern, layout in BY_FILE_NAME.items() if fnmatchcase(name, pattern)), None)
    if known is None or named is None:
        return known
    if any(isinstance(column, str) for column in named.columns().values()):
        return None  # It has a header, so it is not one of these.
    if named.flux == known.flux and named.mdot is not None:
        return replace(named, holds=known.holds)
    return named


def history_layout(path: Path, names: list[str], named: Layout | None) -> Layout:
    """Return the layout of a history of Athena++, AthenaK or KHARMA that has these columns.

    Columns that a user names keep the code's units, and the code's own flux columns hold Φ whatever they are called.
    """
    factor = _history_factor(names)
    if named is None:
        return replace(_innermost(path, names), factor=factor)
    flux = names[place_of(path, named.flux, names)]
    is_raw = factor is not None and named.mdot is not None and _is_flux(flux)
    return replace(named, holds="Phi" if is_raw else named.holds, factor=named.factor or factor)


def place_of(path: Path, column: Column, names: list[str]) -> int:
    """Return a column's place among `names`. Case matters only where it tells two names apart."""
    lower = [name.lower() for name in names]
    if isinstance(column, int):
        if column in range(len(names)):
            return column
    elif column in names:
        return names.index(column)
    elif lower.count(column.lower()) == 1:
        return lower.index(column.lower())
    raise UserError(
        f"{path}: There is no column {column!r} among its {len(names)}, counted from 0. "
        "Name the columns that hold time, mdot, and Phi or phi."
    )


def _is_flux(name: str) -> bool:
    return bool(AT_RADIUS.fullmatch(name) or KHARMA_FLUX.fullmatch(name))


def _radii(names: list[str]) -> list[str]:
    """Return the suffixes of Athena's flux columns, as they are written."""
    return [match[1] for match in map(AT_RADIUS.fullmatch, names) if match]


def _history_factor(names: list[str]) -> float | None:
    """Return the factor that gives Gaussian units, or None for an unknown code.

    The codes are told apart by their columns, since AthenaK's title line says Athena++ too.
    """
    if any(KHARMA_FLUX.fullmatch(name) and name != "Phi" for name in names):
        return HEAVISIDE_LORENTZ
    radii = _radii(names)
    if radii:
        is_athenak = any("." in radius or f"ldot_{radius}" in names for radius in radii)
        return HEAVISIDE_LORENTZ if is_athenak else GAUSSIAN
    return None


def _innermost(path: Path, names: list[str]) -> Layout:
    lower = {name.lower() for name in names}
    radii = [radius for radius in _radii(names) if f"mdot_{radius}" in lower]
    if radii:
        radius = min(radii, key=float)
        return Layout("time", f"mdot_{radius}", f"phi_{radius}")
    mdot = next((name for name in KHARMA_MDOT if name in names), None)
    if mdot and "Phi_EH" in names:
        return Layout("time", mdot, "Phi_EH")
    raise UserError(
        f"{path}: This history has no mdot_R and phi_R columns, nor Mdot_EH and Phi_EH. "
        "Use the *.user.hst file beside it, or name the columns that hold time, mdot, and Phi or phi."
    )
