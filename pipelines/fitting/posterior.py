"""Read, write and summarise a fit's result. This needs neither Numba nor a surrogate."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.riaf.space import THETA_G

SYMBOLS = {
    "spin": "a",
    "cos_inclination": "cos i",
    "height": "H/R",
    "nonthermal": "n_nth",
    "keplerian": "κ",
    "flux": "F",
    "mass_ratio": "Mass ratio",
    "position_angle": "PA (deg)",
}
REFERENCES = "the EHT found 4.8 (+1.4, -0.7) μas, and stellar orbits 5.125 μas"


def write_posterior(tree: xr.DataTree, path: Path) -> None:
    with atomic(path, durable=True) as draft:
        tree.to_netcdf(draft, engine="h5netcdf")


def read_posterior(path: str | Path) -> xr.DataTree:
    """Any NetCDF file with ArviZ's `posterior` group."""
    try:
        # Through a Python file, HDF5 takes no lock, and does not mind that a notebook has the file open.
        with Path(path).open("rb") as stream, xr.open_datatree(stream, engine="h5netcdf") as file:
            tree = file.load()
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is missing, or is not a NetCDF posterior. Give a file from `fee fit`.") from error
    if "posterior" not in tree.children:
        raise UserError(f"{path} has no group named posterior. Give a file from `fee fit`, or one saved by ArviZ.")
    return tree


def about(tree: xr.DataTree, name: str) -> dict[str, Any]:
    """`truth`, `surrogates` or `options`."""
    return json.loads(tree.attrs.get(name, "{}"))


def draws(tree: xr.DataTree) -> pd.DataFrame:
    """One row a draw, with its surrogate by name."""
    posterior = tree["posterior"].to_dataset()
    table = posterior[[name for name, values in posterior.items() if values.ndim == 2]].to_dataframe()
    if names := list(about(tree, "surrogates")):
        table["surrogate"] = np.array(names)[table["surrogate"]]
    return table.reset_index(drop=True)


def unwrapped(angles: pd.Series, near: float | None = None) -> tuple[pd.Series, float | None]:
    """Degrees, cut at their widest gap instead of at 0; and another angle on the same turn."""
    ordered = np.sort(angles.to_numpy() % 360)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    start = (ordered + gaps / 2)[gaps.argmax()]
    start -= 360 * (np.median((angles - start) % 360 + start) // 360)
    return (angles - start) % 360 + start, None if near is None else (near - start) % 360 + start


def summary(tree: xr.DataTree) -> pd.DataFrame:
    """For each surrogate and parameter: the median, the central 68% and 95%, any truth, and the fit's status."""
    rows, table = [], draws(tree)
    truths = about(tree, "truth")
    truths |= {"theta_g": truths["mass_ratio"] * THETA_G} if "mass_ratio" in truths else {}
    for surrogate, part in table.assign(theta_g=table["mass_ratio"] * THETA_G).groupby("surrogate"):
        for name, values in part.drop(columns="surrogate").items():
            truth = truths.get(str(name))
            if name == "position_angle":
                values, truth = unwrapped(values, truth)
            rows.append((surrogate, name, *values.quantile([0.5, 0.16, 0.84, 0.025, 0.975]), truth))
    columns = ["surrogate", "parameter", "median", "p16", "p84", "p2.5", "p97.5", "truth"]
    state = "approximate" if tree.attrs["approximate"] else "converged" if tree.attrs["converged"] else "not converged"
    return (
        pd.DataFrame(rows, columns=columns)
        .astype({"truth": float})
        .assign(status=state, synthetic=tree.attrs["synthetic"])
    )


def verdict(tree: xr.DataTree) -> list[str]:
    """The result in a few lines."""
    lines = [tree.attrs["status"] + " The data are synthetic." * int(tree.attrs["synthetic"])]
    table, modes = draws(tree), tree["modes"].to_dataset().to_dataframe()
    for name, report in about(tree, "surrogates").items():
        low, middle, high = THETA_G * table.loc[table["surrogate"] == name, "mass_ratio"].quantile([0.16, 0.5, 0.84])
        own = modes[modes["surrogate"] == name]
        line = f"{name}: θ_g = {middle:.3f} (+{high - middle:.3f}, -{middle - low:.3f}) μas"
        line += f", reduced χ² = {own['chi2'].min():.2f}, {len(own)} mode(s)"
        if "r_hat" in report:
            line += f", ln Z = {report['ln_evidence']:.1f} ± {report['ln_evidence_error']:.1f}"
            line += f", R-hat {report['r_hat']:.3f}, ESS {min(report['ess_bulk'], report['ess_tail']):.0f}"
            line += f", {report['round_trips']} round trips"
        lines.append(f"{line}.")
    return lines + ([] if tree.attrs["synthetic"] else [f"For Sgr A*, {REFERENCES}."])
