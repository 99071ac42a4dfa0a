"""FITS units, parsed by Astropy and turned into μas, GHz, hours and Jy per pixel."""

import re
import warnings
from functools import cache

from astropy import units

from pipelines.images.readers.common import UnreadableImage, gigahertz
from pipelines.units import MICROARCSECONDS

GRAVITATIONAL = ("t_g", "tg", "m", "gm/c3", "gm/c^3", "gm/c**3")
KELVIN = 2 * 1.380649e-23 * 1e18 / 299792458**2 * 1e26  # Jy/sr for 1 K at 1 GHz: 2kν²/c², the Rayleigh-Jeans limit

# Headers write these in any case, and in the plural.
NAMES = (
    "Jy uJy K Kelvin erg W cm beam pix pixel sr steradian deg degree rad radian arcmin arcsec arcsecond mas "
    "milliarcsecond uas microarcsecond Hz kHz MHz GHz THz s second min minute h hr hour d day"
)
SPELLINGS = {name.lower(): name for name in NAMES.split()} | {
    "jansky": "Jy",
    "px": "pix",
    "sec": "s",
    "muas": "uas",
    "microarcsec": "uas",
}


def microarcseconds(value: float | None, unit: str) -> float | None:
    """Return an angle in μas, or None for an axis that is not in angles. With no unit, it is in degrees."""
    factor = _factor(parse(unit or "deg"), units.uas)
    return value * factor if value and factor else None


def frequency(value: float, unit: str) -> float | None:
    """Return a frequency in GHz. With no unit, it is in Hz."""
    factor = _factor(parse(unit or "Hz"), units.Hz)
    return factor and gigahertz(value * factor)


def hours(value: float, unit: str) -> float | None:
    seconds = _seconds_in(unit)
    return seconds and value * (seconds / 3600)


def is_gravitational(unit: str) -> bool:
    """Return whether a unit of time is t_g."""
    return unit.lower() in GRAVITATIONAL


def to_jansky(unit: str, pixel_area: float | None, beam_area: float | None, frequency: float | None) -> float:
    """Return the factor from BUNIT to Jy per pixel. Areas are in μas², and the frequency is in GHz."""
    parsed = parse(unit or "Jy/pixel")
    per_pixel = _factor(parsed, units.Jy / units.pix) or _factor(parsed, units.Jy)
    if per_pixel:
        return per_pixel
    if pixel_area:
        for region, area in _regions(parsed, beam_area).items():
            jansky = _factor(parsed, units.Jy / region)
            if jansky:
                return jansky * pixel_area / area
        kelvin = _factor(parsed, units.K)
        if kelvin and frequency:
            return kelvin * KELVIN * frequency**2 * pixel_area / MICROARCSECONDS**2
    raise UnreadableImage(
        f"Its BUNIT of {unit!r} cannot be turned into Jy per pixel. Use Jy/pixel; "
        "or, with a pixel size, Jy/sr, Jy/beam with BMAJ and BMIN, or K with a frequency."
    )


@cache
def parse(text: str) -> units.UnitBase:
    """Return a unit in any of the spellings of FITS writers. What is no unit gives one that converts to nothing."""
    spelt = re.sub(r"[A-Za-z]+", lambda word: _spelling(word[0], text), re.sub("[µμ]", "u", text))
    # "Jy/beam/pix" is valid, and worth no warning.
    with warnings.catch_warnings(action="ignore"):
        return units.Unit(spelt, parse_strict="silent")


def _spelling(word: str, text: str) -> str:
    name = word.lower()
    if name == "mjy" and word not in ("mJy", "MJy"):  # In capitals, it is mega per steradian and else milli.
        return "MJy" if word.startswith("M") and "sr" in text.lower() else "mJy"
    return SPELLINGS.get(name) or SPELLINGS.get(name.removesuffix("s")) or word


def _regions(unit: units.UnitBase, beam_area: float | None) -> dict[units.UnitBase, float]:
    """Return the solid angles that an intensity in this unit may be per, each with its area in μas²."""
    regions = {}
    for base in unit.bases:
        side = _factor(base, units.uas)
        if side:
            regions[base**2] = side**2
    if beam_area:
        regions[units.beam] = beam_area
    regions.setdefault(units.sr, MICROARCSECONDS**2)
    return regions


@cache
def _seconds_in(unit: str) -> float | None:
    """Return the seconds in a unit, or None if it is no time. It is cached, since a movie asks for every frame."""
    return _factor(parse(unit), units.s)


@cache
def _factor(unit: units.UnitBase, wanted: units.UnitBase) -> float | None:
    """Return how many of `wanted` make one `unit`, or None if they are of different kinds.

    Content ids rest on every bit of the pixels, so the last digits must not depend on the version of Astropy.
    """
    if not unit.is_equivalent(wanted):
        return None
    if unit == units.rad:
        return MICROARCSECONDS
    return float(f"{unit.to(wanted):.14g}")
