"""A best model against its data: closure quantities, gains and χ² by baseline.

Each function takes a `FinishedFit`'s `residuals`. Errors are those of the fit's whole noise budget.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.numerics.arrays import Booleans, Integers
from pipelines.vlbi import closures
from pipelines.vlbi.light_curve import INTRA_SITE
from pipelines.vlbi.observation import Names, Observation, Visibilities

GREATEST_ERROR = 0.5  # in radians or in the logarithm; beyond it a closure quantity's error is far from normal


def closure_phase_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a full independent set of closure phases in degrees, with the `data`, `model`, `error` and `residual`.

    The residual is in σ, the shorter way round. `stations` A-B-C stands for the phase of V_AB V_BC V_CA.
    """
    tables = []
    for number, own in rows.groupby("file"):
        observation = _without_gains(own)
        model = _complex(own, "model")
        sides = closures.triangles(observation)
        ab, bc, _ = sides.T
        corners = [observation.first[ab], observation.first[bc], observation.second[bc]]
        table = _closure_table(observation, sides, corners)
        table["data"] = closures.closure_phases(observation.visibility, sides)
        table["model"] = closures.closure_phases(model, sides)
        table["residual"] = np.angle(np.exp(1j * (table["data"] - table["model"]))) / table["error"]
        table[["data", "model", "error"]] = np.degrees(table[["data", "model", "error"]])
        tables.append(table.assign(file=number))
    return pd.concat(tables, ignore_index=True)


def closure_amplitude_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a full independent set of log closure amplitudes, with the columns of `closure_phase_table`.

    `stations` A-B-C-D stands for ln |V_AB V_CD / (V_BC V_DA)|.
    """
    tables = []
    for number, own in rows.groupby("file"):
        observation = _without_gains(own)
        model = _complex(own, "model")
        sides = closures.quadrangles(observation)
        table = _closure_table(observation, sides, _around_quadrangles(observation, sides))
        table["data"] = closures.log_closure_amplitudes(observation.visibility, sides)
        table["model"] = closures.log_closure_amplitudes(model, sides)
        table["residual"] = (table["data"] - table["model"]) / table["error"]
        tables.append(table.assign(file=number))
    return pd.concat(tables, ignore_index=True)


def closure_chi_squared(table: pd.DataFrame) -> float:
    """Return the mean squared residual of the closure quantities that are `well_measured`, or NaN if none is."""
    return float((table.loc[table["well_measured"], "residual"] ** 2).mean())


def most_telling(table: pd.DataFrame) -> list[str]:
    """Return the `stations` of a table of closure quantities, those with most well-measured values first.

    Those with two stations on one site come last, since they are the same for nearly every source.
    """
    groups = table.groupby("stations").agg(intra_site=("intra_site", "all"), count=("well_measured", "sum"))
    return groups.sort_values(["intra_site", "count"], ascending=[True, False], kind="stable").index.tolist()


def gain_table(rows: pd.DataFrame, gain_priors: Mapping[str, float]) -> pd.DataFrame:
    """Return the amplitude |g| of each station's best `gain` at each time, with the width of its `prior` in ln |g|.

    A posterior holds |g_a g_b| of each row. Where those leave the stations' shares open, the priors decide, as they do
    in the fit: Σ (ln |g| / width)² is least.
    """
    if "gain" not in rows or not gain_priors:
        raise UserError("This posterior does not hold its gains. Fit the data again to see them.")
    names = pd.Index(list(gain_priors))
    widths = np.array(list(gain_priors.values()))
    stamps = rows.groupby(["file", "time"])
    stamp = stamps.ngroup().to_numpy()
    ends = [names.get_indexer(stations) for stations in _stations(rows).T]
    normal = np.zeros((stamps.ngroups, len(names), len(names)))
    projected = np.zeros((stamps.ngroups, len(names)))
    for a in ends:
        np.add.at(projected, (stamp, a), widths[a] * np.log(rows["gain"].to_numpy()))
        for b in ends:
            np.add.at(normal, (stamp, a, b), widths[a] * widths[b])
    in_widths = np.einsum("sab,sb->sa", np.linalg.pinv(normal, rcond=1e-10, hermitian=True), projected)
    times, stations = np.nonzero(normal.diagonal(axis1=1, axis2=2))
    table = stamps.size().index[times].to_frame(index=False)
    gain = np.exp(in_widths * widths)[times, stations]
    return table.assign(station=names[stations], gain=gain, prior=widths[stations])


def baseline_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each baseline's mean `length` in Gλ, its number of `visibilities`, and `chi2` for each real component."""
    table = coverage_table(rows)
    table["length"] = np.hypot(table["u"], table["v"])
    groups = table.groupby("baseline", as_index=False)
    summed = groups.agg(length=("length", "mean"), visibilities=("chi2", "size"), chi2=("chi2", "mean"))
    return summed.sort_values("length", ignore_index=True)


def coverage_table(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each visibility's `u` and `v` in Gλ, with its `chi2` for each real component."""
    chi2 = (rows["residual_real"] ** 2 + rows["residual_imag"] ** 2) / 2
    return rows[["file", "time", "baseline", "u", "v"]].assign(chi2=chi2).reset_index(drop=True)


def _stations(rows: pd.DataFrame) -> Names:
    """Return the names of each row's two stations, as [row, 2]."""
    return rows[["first", "second"]].to_numpy(dtype=str)


def _without_gains(rows: pd.DataFrame) -> Observation:
    """Return the calibrated data of one file's rows."""
    first, second = _stations(rows).T
    return Observation(
        time=rows["time"].to_numpy(),
        first=first,
        second=second,
        u=rows["u"].to_numpy(),
        v=rows["v"].to_numpy(),
        visibility=_complex(rows, "calibrated"),
        sigma=rows["error"].to_numpy(),
        exposure=np.zeros(len(rows)),
        mjd=0,
        frequency=0,
    )


def _complex(rows: pd.DataFrame, name: str) -> Visibilities:
    return rows[f"{name}_real"].to_numpy(float) + 1j * rows[f"{name}_imag"].to_numpy(float)


def _around_quadrangles(observation: Observation, sides: Integers) -> list[Names]:
    """Return the stations A, B, C and D of each quadrangle. A is the first of all in the alphabet."""
    ab, cd, ad, _ = sides.T
    d = observation.second[ad]
    c = np.where(observation.first[cd] == d, observation.second[cd], observation.first[cd])
    return [observation.first[ab], observation.second[ab], c, d]


def _has_one_site_twice(observation: Observation, sides: Integers) -> Booleans:
    """Return whether two stations share a site, so that a baseline is nearly zero or nearly equal to another."""
    points = abs(observation.u[sides]) + 1j * abs(observation.v[sides])
    points = np.pad(points, [(0, 0), (0, 1)])
    one, other = np.triu_indices(points.shape[1], 1)
    return (abs(points[:, one] - points[:, other]) < INTRA_SITE).any(axis=1)


def _closure_table(observation: Observation, sides: Integers, corners: list[Names]) -> pd.DataFrame:
    stations = list(map("-".join, zip(*corners, strict=True)))
    error = closures.closure_errors(observation.sigma / abs(observation.visibility), sides)
    columns = {
        "time": observation.time[sides[:, 0]],
        "stations": pd.array(stations, dtype="str"),
        "intra_site": _has_one_site_twice(observation, sides),
        "well_measured": error < GREATEST_ERROR,
        "error": error,
    }
    return pd.DataFrame(columns)
