"""A movie without images: I, Q and U against time, from a table or from the intra-site baselines of a uvfits file."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from pipelines.errors import UserError
from pipelines.tables.noted import Noted
from pipelines.tables.reading import Table, open_table
from pipelines.timeseries.curve_tables import TIME_NAMES, read_timed, seconds_in_unit
from pipelines.timeseries.noisy_rotation import noisy_rotation
from pipelines.timeseries.rotation import SPEED_LIMIT
from pipelines.units import SOURCES, Source, SourceKey, source_of
from pipelines.vlbi.averaging import bins, group_means
from pipelines.vlbi.light_curve import INTRA_SITE
from pipelines.vlbi.reading import is_fits, read_observation
from pipelines.words import counted

STOKES_NAMES = {"i": ("i", "stokes_i", "flux"), "q": ("q", "stokes_q"), "u": ("u", "stokes_u")}
ERROR_NAMES = ("{}_error", "{}_err", "sigma_{}", "{}_sigma", "e_{}", "d{}")
FEW_BLOCKS = 5
MOST_SHOWN = 5000  # points


class CurveOptions(BaseModel):
    """How Ω_QU is found from a light curve."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    source: SourceKey | None = None
    """Whose t_g turns hours, days and the like into t_g, and back. A uvfits file names its own."""
    average: Annotated[float, Field(ge=0, le=1e5)] | None = None
    """The time in t_g over which points are averaged; 0 for none. By default, the least that overcomes the noise."""
    speed_limit: Annotated[float, Field(gt=0)] = SPEED_LIMIT
    """Degrees per t_g, above which a sample of Ω_QU counts as zero."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LightCurve:
    points: pd.DataFrame
    """`time` in t_g, `i`, `q` and `u`, and the stated `sigma` of Q and of U, in order of time. NaN is unknown."""
    source: Source | None
    origin: str
    """Where the points are from, as a sentence."""


def read_light_curve(path: str | Path, source: SourceKey | None = None) -> LightCurve:
    """Return the light curve of a table or of a polarized uvfits file. The content tells which it is."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise UserError(f"{path}: There is no such file. Check the path.")
    named = SOURCES[source] if source else None
    return _from_visibilities(path, named) if is_fits(path) else _from_table(path, named)


def curve_rotation(curve: LightCurve, options: CurveOptions | None = None) -> Noted:
    """Return one row: `omega_qu` in degrees per t_g, its error, its 95% interval `low` to `high`, and its basis.

    Negative is clockwise. The note holds what a reader should beware of.
    """
    options = options or CurveOptions()
    points = curve.points.dropna(subset=["q", "u"])
    stated = points["sigma"].median() if points["sigma"].notna().any() else 0.0
    found = noisy_rotation(
        points["time"], points["q"], points["u"], noise=stated, average=options.average, speed_limit=options.speed_limit
    )
    interval = found.omega.estimate()
    t_g = curve.source.t_g if curve.source else math.nan
    row = {
        "omega_qu": found.omega.value,
        "omega_qu_error": found.omega.error,
        "low": interval.low,
        "high": interval.high,
        "degrees_per_hour": found.omega.value * 3600 / t_g,
        "points": len(points),
        "samples": found.samples,
        "blocks": found.blocks,
        "averaged_over": found.averaged_over,
        "noise": found.noise,
        "over_limit": found.over_limit,
        "span": points["time"].max() - points["time"].min(),
        "mean_i": points["i"].mean(),
        "mean_m_net": (np.hypot(points["q"], points["u"]) / points["i"].where(points["i"] > 0)).mean(),
        "source": curve.source.key if curve.source else "",
    }
    cautions = [found.caution]
    if 0 < found.blocks < FEW_BLOCKS:
        cautions.append(f"It rests on only {counted(found.blocks, 'block[s]')} of time, so its error is rough.")
    return Noted(pd.DataFrame([row]), " ".join(filter(None, cautions)))


def shown_points(curve: LightCurve) -> pd.DataFrame:
    """Return the points for a figure. Of a very long curve they are means of neighbours."""
    points = curve.points
    size = math.ceil(len(points) / MOST_SHOWN)
    return points if size == 1 else points.groupby(np.arange(len(points)) // size).mean()


def _from_table(path: Path, source: Source | None) -> LightCurve:
    table = open_table(path, names=[*TIME_NAMES, *(name for names in STOKES_NAMES.values() for name in names)])
    time = table.require(*TIME_NAMES)
    columns = {name: table.require(*STOKES_NAMES[name]) for name in "qu"}
    if intensity := table.find(*STOKES_NAMES["i"]):
        columns["i"] = intensity
    errors = _error_columns(table)
    seconds = seconds_in_unit(time, path)
    if seconds and source is None:
        raise UserError(f"{path}: Column {time!r} is not in t_g, so the source is needed. Give --source sgra or m87.")
    rows = read_timed(table, time, [*columns.values(), *errors], label=None, text=[])
    rows = rows.sort_values(time, ignore_index=True)
    points = pd.DataFrame({"time": rows[time] * seconds / source.t_g if seconds and source else rows[time]})
    for name in STOKES_NAMES:
        points[name] = rows[columns[name]].where(np.isfinite) if name in columns else np.nan
    points["sigma"] = np.sqrt((rows[errors] ** 2).mean(axis=1)) if errors else np.nan
    if not (points["q"].notna() & points["u"].notna()).any():
        raise UserError(f"{path}: No row has both Q and U. Fill in columns {columns['q']!r} and {columns['u']!r}.")
    return LightCurve(points=points, source=source, origin=f"{len(points):,} rows of {path.name}.")


def _error_columns(table: Table) -> list[str]:
    found = [table.find(*(spelling.format(name) for spelling in ERROR_NAMES), "sigma") for name in "qu"]
    return list(dict.fromkeys(filter(None, found)))


def _from_visibilities(path: Path, named: Source | None) -> LightCurve:
    """Return the means over the baselines to which the source is a point, at each time stamp."""
    observation = read_observation(path, polarized=True)
    own = source_of(observation.source, observation.ra, observation.dec)
    if own and named and own != named:
        raise UserError(f"{path}: It is an observation of {own.name}, not {named.name}. Leave out --source.")
    source = own or named
    if source is None:
        raise UserError(f"{path}: The t_g of {observation.source!r} is not known. Give --source sgra or m87.")
    short = observation[(observation.length < INTRA_SITE) & observation.has_linear & (observation.visibility != 0)]
    if not len(short):
        raise UserError(f"{path}: It has no intra-site baseline with Q and U, such as ALMA-APEX, so no light curve.")

    # A point source has real I, Q and U, so the phase of I is that of the stations, which Q and U share.
    phase = short.visibility / abs(short.visibility)
    q = short.stokes("q")
    stamp = bins(short.time, 0)
    weight = q.sigma**-2
    points = {
        "time": group_means(stamp, short.time, weight) * 3600 / source.t_g,
        "i": group_means(stamp, abs(short.visibility), short.sigma**-2),
        "q": group_means(stamp, (q.visibility / phase).real, weight),
        "u": group_means(stamp, (short.stokes("u").visibility / phase).real, weight),
        "sigma": np.bincount(stamp, weight) ** -0.5,
    }
    baselines = ", ".join(np.unique(np.char.add(np.char.add(short.first, "-"), short.second)))
    origin = f"{stamp.max() + 1:,} time stamps of {baselines} in {path.name}, from 0 h UTC on MJD {observation.mjd}."
    if observation.mock:
        origin = f"Synthetic data. {origin}"
    return LightCurve(points=pd.DataFrame(points), source=source, origin=origin)
