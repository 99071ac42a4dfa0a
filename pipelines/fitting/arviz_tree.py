"""Samples as a tree of datasets that ArviZ opens. docs/formats.md describes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
import xarray as xr

from pipelines.fitting.data import Data
from pipelines.fitting.options import FitOptions
from pipelines.fitting.posterior import FitRecord, SurrogateReport
from pipelines.fitting.problem import Problem
from pipelines.numerics.arrays import Floats, Integers
from pipelines.sampler.convergence import modes
from pipelines.sampler.samples import Samples

RARE = 0.02  # Modes that are lighter than this are not listed.
DIMENSIONS = ("chain", "draw")


class Draws(NamedTuple):
    """What is kept of one surrogate's samples."""

    problem: Problem
    points: Floats  # [chain, draw, dimension], in the unit cube
    ln_l: Floats  # [chain, draw]
    mode: Integers  # [chain, draw]


def posterior_tree(data: Data, options: FitOptions, results: Mapping[Problem, Samples]) -> xr.DataTree:
    """Return the posterior of the surrogates together. They get equal weight, since their draws alternate."""
    count = min(samples.draws.shape[1] for samples in results.values())
    kept = [_thinned(problem, samples, count) for problem, samples in results.items()]
    attributes = _record(data, options, results).attributes()
    ln_l = _alternating([draws.ln_l for draws in kept])
    coordinates = {name: np.arange(size) for name, size in zip(DIMENSIONS, ln_l.shape, strict=True)}

    posterior = xr.Dataset(coords=coordinates, attrs=attributes)
    values = [draws.problem.target().prior.values(draws.points) for draws in kept]
    for name in values[0]:
        posterior[name] = DIMENSIONS, _alternating([own[name] for own in values])
    posterior["position_angle"].attrs["units"] = "degree"
    numbers = [np.full(draws.ln_l.shape, number, dtype=np.int8) for number, draws in enumerate(kept)]
    flags = {"flag_values": np.arange(len(kept)), "flag_meanings": " ".join(problem.name for problem in results)}
    posterior["surrogate"] = DIMENSIONS, _alternating(numbers), flags

    statistics = {"lp": (DIMENSIONS, ln_l), "mode": (DIMENSIONS, _alternating([draws.mode for draws in kept]))}
    groups = {
        "/": xr.Dataset(attrs=attributes),
        "posterior": posterior,
        "sample_stats": xr.Dataset(statistics, coordinates),
        "modes": pd.concat(map(_mode_table, kept), ignore_index=True).to_xarray(),
        "residuals": pd.concat(map(_residual_table, kept), ignore_index=True).to_xarray(),
    }
    return xr.DataTree.from_dict(groups)


def _thinned(problem: Problem, samples: Samples, count: int) -> Draws:
    """Return so many evenly spaced draws of each run, with the mode that each belongs to."""
    chosen = np.linspace(0, samples.draws.shape[1] - 1, count).astype(int)
    points = samples.draws[:, chosen]
    ln_l = samples.ln_l[:, chosen]
    mode = modes(points.reshape(ln_l.size, -1), problem.target().periodic)
    return Draws(problem, points, ln_l, mode.reshape(ln_l.shape))


def _alternating(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return arrays [chain, draw] as one, in which their draws take turns."""
    chains = len(arrays[0])
    return np.stack(arrays, axis=2).reshape(chains, -1)


def _mode_table(draws: Draws) -> pd.DataFrame:
    """Return a row for each mode, with its weight and its best point."""
    target = draws.problem.target()
    rows = []
    for mode in np.flatnonzero(np.bincount(draws.mode.ravel()) >= RARE * draws.mode.size):
        members = draws.mode == mode
        best = draws.points[members][draws.ln_l[members].argmax()]
        row = {
            "surrogate": draws.problem.name,
            "mode": mode,
            "weight": members.mean(),
            "ln_likelihood": draws.ln_l[members].max(),
            "chi2": target.likelihood.reduced_chi_squared(target.parameters(best)),
        }
        rows.append(row | {name: float(value) for name, value in target.prior.values(best).items()})
    return pd.DataFrame(rows)


def _residual_table(draws: Draws) -> pd.DataFrame:
    """Return the data beside the best of all the draws. NetCDF holds no complex numbers, so they are split."""
    target = draws.problem.target()
    best = draws.points[np.unravel_index(draws.ln_l.argmax(), draws.ln_l.shape)]
    rows = target.likelihood.residuals(target.parameters(best))
    table = rows[["file", "time", "u", "v", "error"]].assign(
        surrogate=draws.problem.name, baseline=rows["first"] + "-" + rows["second"]
    )
    table["gain"] = abs(rows["visibility"] / rows["calibrated"])
    for column in ("calibrated", "model", "residual"):
        table[f"{column}_real"] = np.real(rows[column])
        table[f"{column}_imag"] = np.imag(rows[column])
    return table


def _record(data: Data, options: FitOptions, results: Mapping[Problem, Samples]) -> FitRecord:
    faults = []
    for problem, samples in results.items():
        if samples.diagnostics:
            faults += [f"{problem.name}: {fault}" for fault in samples.diagnostics.faults]
    if options.quick:
        status = "Approximate: a quick fit, whose convergence was not checked."
    elif faults:
        status = f"NOT CONVERGED ({'; '.join(faults)})."
    else:
        status = "Converged."
    return FitRecord(
        status=status,
        converged=not (options.quick or faults),
        approximate=options.quick,
        synthetic=data.synthetic,
        setup=data.setup,
        used=data.used,
        warnings=data.warnings,
        truth=data.truth,
        surrogates={problem.name: _surrogate_report(problem, samples) for problem, samples in results.items()},
        options=options.model_dump(mode="json"),
    )


def _surrogate_report(problem: Problem, samples: Samples) -> SurrogateReport:
    report: SurrogateReport = {
        "id": problem.surrogate_id,
        "source": problem.source,
        "prior": problem.target().prior.ranges,
        "ln_evidence": samples.ln_evidence.mean(),
        "ln_evidence_error": None,
        "faults": [],
    }
    if samples.diagnostics:
        report["ln_evidence_error"] = samples.ln_evidence.std(ddof=1) / np.sqrt(len(samples.ln_evidence))
        report["faults"] = samples.diagnostics.faults
        report["diagnostics"] = samples.diagnostics.summary
        report |= cast("SurrogateReport", samples.diagnostics.model_dump())
    return report
