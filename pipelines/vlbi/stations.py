"""The array of 2017, and the coverage that it gives of Sgr A*."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipelines.units import LIGHT
from pipelines.vlbi.observation import Observation


class Station(NamedTuple):
    position: tuple[float, ...]  # geocentric, metres
    sefd: float  # Jy
    gain_prior: float  # the width of ln |g| in a fit
    gain_offset: float  # of a mock: the part of ln |g| that is fixed for the night
    gain_drift: float  # and the part that changes from scan to scan


STATIONS = {
    "AA": Station((2225061, -5440057, -2481681), 90, 0.01, 0.029, 0.054),
    "AP": Station((2225040, -5441198, -2479303), 3500, 0.01, 0.028, 0.045),
    "AZ": Station((-1828796, -5054407, 3427865), 5000, 0.1, 0.045, 0.056),
    "JC": Station((-5464585, -2493001, 2150654), 6000, 0.01, 0.020, 0.030),
    "LM": Station((-768714, -5988542, 2063276), 600, 0.2, 0.147, 0.124),
    "PV": Station((5088968, -301682, 3825016), 1400, 0.1, 0.050, 0.075),
    "SM": Station((-5464523, -2493147, 2150612), 4900, 0.01, 0.019, 0.028),
    "SP": Station((0, 0, -6359610), 5000, 0.1, 0.052, 0.095),
}
ALIASES = {"ALMA": "AA", "APEX": "AP", "SMT": "AZ", "JCMT": "JC", "LMT": "LM", "SMA": "SM", "SPT": "SP"}
OTHER = Station((0, 0, 0), np.nan, 0.1, 0.05, 0.075)

APRIL_7 = 57850  # MJD
LOWEST = 15.0  # degrees of elevation
EFFICIENCY = 0.88  # of two-bit sampling


def station(name: str) -> Station:
    """By its code or its usual name. A station that was not in the 2017 array gets typical gain errors."""
    return STATIONS.get(ALIASES.get(name.upper(), name.upper()), OTHER)


def project(baseline: np.ndarray, hours: np.ndarray, *, mjd: int, ra: float, dec: float) -> np.ndarray:
    """Geocentric vectors [..., 3] along east, north and the line of sight to (ra, dec), as [3, ...]."""
    sidereal = 280.46061837 + 360.98564736629 * (mjd - 51544.5 + hours / 24)
    angle, tilt = np.radians(sidereal - ra), np.radians(dec)
    x, y, z = np.moveaxis(np.asarray(baseline, dtype=float), -1, 0)
    east, meridian = x * np.sin(angle) + y * np.cos(angle), x * np.cos(angle) - y * np.sin(angle)
    return np.array([east, z * np.cos(tilt) - meridian * np.sin(tilt), z * np.sin(tilt) + meridian * np.cos(tilt)])


def coverage() -> Observation:
    """A night like 2017 April 7 in the low band, without data: 6-minute scans every 16 minutes, in 30 s records."""
    exposure, frequency = 30.0, 227.0707
    hours = (np.arange(4.05, 15.6, 16 / 60)[:, None] + np.arange(12) * exposure / 3600).ravel()
    sky = {"mjd": APRIL_7, "ra": Observation.ra, "dec": Observation.dec}
    places = {name: np.array(each.position, dtype=float) for name, each in STATIONS.items()}
    seen = {name: project(place, hours, **sky) for name, place in places.items()}  # type: ignore[arg-type]
    up = {name: seen[name][2] > np.linalg.norm(place) * np.sin(np.radians(LOWEST)) for name, place in places.items()}
    pairs = list(combinations(STATIONS, 2))
    u, v, _ = np.concatenate([seen[a] - seen[b] for a, b in pairs], axis=1) * frequency / (LIGHT / 100)
    sefd = np.repeat([np.sqrt(STATIONS[a].sefd * STATIONS[b].sefd) for a, b in pairs], len(hours))
    first, second = np.repeat(pairs, len(hours), axis=0).T
    night = Observation(
        time=np.tile(hours, len(pairs)),
        first=first,
        second=second,
        u=u,
        v=v,
        visibility=np.zeros(len(u), dtype=complex),
        sigma=sefd / EFFICIENCY / np.sqrt(2e9 * Observation.bandwidth * exposure),
        exposure=np.full(len(u), exposure),
        mjd=APRIL_7,
        frequency=frequency,
        name="2017-like coverage",
    )
    return night[np.concatenate([up[a] & up[b] for a, b in pairs])].ordered()
