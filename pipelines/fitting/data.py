"""Observations, prepared for a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.fitting.options import FitOptions
from pipelines.vlbi.averaging import average, has_light_curve, is_normalised, normalise
from pipelines.vlbi.observation import SGRA_FLUX, Observation
from pipelines.vlbi.reading import read_observation
from pipelines.vlbi.scattering import kernel

MOST_ROWS, MOST_STATIONS = 500_000, 64


@dataclass(frozen=True, eq=False)
class Data:
    """`rows` has time, first, second, u, v, visibility, sigma, `stamp` (which share gains), `kernel` and `file`."""

    rows: pd.DataFrame
    noise: dict[str, float]  # the terms of `vlbi.noise.variance`, in the data's units
    unit: float  # the flux of the data in their own units, roughly
    used: list[str]  # what was done, in words
    truth: dict[str, float]
    synthetic: bool


def prepare(observations: Sequence[Observation | str | Path], options: FitOptions) -> Data:
    given = [each if isinstance(each, Observation) else read_observation(each) for each in observations]
    if not given:
        raise UserError("There is no observation to fit. Name a uvfits or CSV file.")
    interval = options.average if options.average is not None else "scan" if options.quick else 120.0
    fluxes: list[float | None] = []
    tables, used, stamps = [], [], 0
    for number, observation in enumerate(given):
        rows, flux, steps = _normalised(observation, options)
        rows = average(rows, interval)
        scattered = observation.mock.scattered if observation.mock else observation.is_sgra
        scattered = scattered if options.scattering is None else options.scattering
        columns = {name: getattr(rows, name) for name in ("time", "first", "second", "u", "v", "visibility", "sigma")}
        stamp = stamps + np.unique(rows.time, return_inverse=True)[1]
        blur = kernel(rows.u, rows.v, rows.frequency) if scattered else 1.0
        tables.append(pd.DataFrame(columns).assign(stamp=stamp, kernel=blur, file=number))
        stamps, fluxes = stamp.max() + 1, [*fluxes, flux]
        steps += ["averaged by scan" if interval == "scan" else f"averaged at {interval:g} s"]
        steps += ["fitted with scattering" if scattered else "fitted without scattering"]
        used.append(f"{observation.name}: {len(rows):,} visibilities, {', '.join(steps)}.")
    table = pd.concat(tables, ignore_index=True)
    if len({flux is None for flux in fluxes}) > 1:
        raise UserError("Only some of these files are or can be normalised, so they share no flux. Fit them apart.")
    if len(table) > MOST_ROWS or table["first"].nunique() > MOST_STATIONS:
        raise UserError(f"A fit takes at most {MOST_ROWS:,} visibilities and {MOST_STATIONS} stations. Average more.")
    jansky = 1.0 if fluxes[0] is None else float(np.mean(np.array(fluxes)))
    unit = 1.0 if fluxes[0] is not None else float(np.quantile(abs(table["visibility"]), 0.97))
    noise = options.model_dump(include={"fraction", "u0", "b", "c"})
    noise |= {"threshold": options.threshold / jansky, "a4": options.a4 * unit}
    terms = (f"{name} {'fitted' if name in options.fit_noise else f'= {value:.3g}'}" for name, value in noise.items())
    truths = [each.mock.truth if each.mock else {} for each in given]
    truth = {name: value for name, value in truths[0].items() if all(other.get(name) == value for other in truths)}
    truth |= {"flux": 1.0} if truth and fluxes[0] is not None else {}
    used.append(f"Noise, in the data's units: {', '.join(terms)}.")
    return Data(table, noise, unit, used, truth, any(each.mock for each in given))


def _normalised(observation: Observation, options: FitOptions) -> tuple[Observation, float | None, list[str]]:
    """With the mean flux in Jy that it is divided by, if any."""
    if is_normalised(observation):
        return observation, SGRA_FLUX, [f"normalised already (taken as {SGRA_FLUX} Jy)"]
    wanted = observation.is_sgra and has_light_curve(observation) if options.normalise is None else options.normalise
    if not wanted:
        return observation, None, ["in Jy"]
    rows, flux = normalise(observation)
    return rows, flux, [f"divided by a light curve of {flux:.3g} Jy"]
