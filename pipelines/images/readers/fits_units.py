"""FITS keywords and units, turned into μas, GHz and Jy per pixel."""

import math
from collections.abc import Callable
from typing import Any

from pipelines.images.image import Header
from pipelines.images.readers.common import UnreadableImage, finite, gigahertz, positive
from pipelines.units import MICROARCSECONDS

Keywords = Callable[[str], Any]

ANGLES = {"deg": 3600e6, "degree": 3600e6, "rad": MICROARCSECONDS, "arcmin": 60e6, "arcsec": 1e6, "mas": 1e3, "uas": 1}
HERTZ = {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}
HOURS = {
    "s": 1 / 3600,
    "sec": 1 / 3600,
    "second": 1 / 3600,
    "min": 1 / 60,
    "h": 1,
    "hr": 1,
    "hour": 1,
    "d": 24,
    "day": 24,
}
GRAVITATIONAL = ("t_g", "tg", "m", "gm/c3", "gm/c^3", "gm/c**3")
KELVIN = 2 * 1.380649e-23 * 1e18 / 299792458**2 * 1e26  # Jy/sr for 1 K at 1 GHz, in the Rayleigh-Jeans limit


def angle(value: float | None, unit: str | None) -> float | None:
    """In μas; None for an axis that is not in angles."""
    factor = _factor(ANGLES, unit or "deg")
    return value * factor if value and factor else None


def frequency(value: float, unit: str | None) -> float | None:
    return gigahertz(value * (_factor(HERTZ, unit or "Hz") or 0))


def time(value: float, unit: str) -> tuple[float | None, float | None]:
    """(t_g, hours), of which the unit gives at most one."""
    if str(unit).strip().lower() in GRAVITATIONAL:
        return value, None
    factor = _factor(HOURS, unit)
    return None, factor and value * factor


def to_jansky(get: Keywords, pixel_size: tuple[float, float] | None, gigahertz: float | None) -> float:
    """The factor from BUNIT to Jy per pixel."""
    unit = str(get("BUNIT") or "Jy/pixel").strip()
    amount, _, per = unit.lower().replace(" ", "/", "/" not in unit).replace(" ", "").partition("/")
    per = per.removesuffix("-1").replace("-2", "2").replace("^", "").replace("**", "")
    area = pixel_size and pixel_size[0] * pixel_size[1]  # μas²
    major, minor = positive(get("BMAJ"), ANGLES["deg"]), positive(get("BMIN") or get("BMAJ"), ANGLES["deg"])
    areas = {f"{name}2": size**2 for name, size in ANGLES.items()} | {"sr": MICROARCSECONDS**2}
    if major and minor:
        areas["beam"] = math.pi * major * minor / (4 * math.log(2))
    jansky = {"jy": 1, "mjy": 1e6 if per == "sr" and unit[0] == "M" else 1e-3, "ujy": 1e-6}.get(amount)
    if jansky and per in ("", "pixel", "pix", "px"):
        return jansky
    if jansky and area and per in areas:
        return jansky * area / areas[per]
    if amount in ("k", "kelvin") and area and gigahertz:
        return KELVIN * gigahertz**2 * area / areas["sr"]
    raise UnreadableImage(
        f"Its BUNIT of {unit!r} cannot be turned into Jy per pixel. Use Jy/pixel; "
        "or, with a pixel size, Jy/sr, Jy/beam with BMAJ and BMIN, or K with a frequency."
    )


def header(get: Keywords) -> Header:
    return Header(
        frequency=gigahertz(get("FREQ") or get("RESTFRQ") or get("RESTFREQ")),
        spin=finite(get("SPIN")),
        synthetic=get("SYNTHETI") in (True, "T"),
    )


def _factor(units: dict[str, float], unit: str) -> float | None:
    name = str(unit).strip().lower()
    return units.get(name) or units.get(name.removesuffix("s"))
