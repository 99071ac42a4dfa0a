"""Read, write and summarise a fit's result. This needs neither Numba nor a surrogate."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from pipelines.errors import UserError
from pipelines.fitting.setup import Settings, Setup
from pipelines.riaf.space import THETA_G
from pipelines.tables.digits import TURN, wrap_angle
from pipelines.tables.netcdf import write_netcdf
from pipelines.units import SGRA

QUANTILES = {"median": 0.5, "p16": 0.16, "p84": 0.84, "p2.5": 0.025, "p97.5": 0.975}


class SurrogateReport(TypedDict, total=False):
    """What a posterior says about one surrogate's fit. A sampler adds the numbers of its own tests of convergence."""

    id: str
    source: str  # the name of a shipped surrogate, or the path of another
    prior: dict[str, list[float]]  # each parameter's range
    ln_evidence: float
    ln_evidence_error: float | None
    faults: list[str]  # the tests that the fit fails
    diagnostics: str  # the tests' numbers in a phrase
    r_hat: float  # This and the rest are the tempered sampler's.
    ess_bulk: float
    ess_tail: float
    round_trips: int


@dataclass(frozen=True, kw_only=True)
class FitRecord:
    """What a posterior says about the fit that made it. It is stored as the NetCDF file's attributes."""

    status: str  # a sentence that says whether the fit converged
    converged: bool
    approximate: bool
    synthetic: bool
    setup: Setup
    used: list[str]  # what was done to the data, in sentences
    warnings: list[str]
    truth: dict[str, float]  # of a mock, by the names of the parameters
    surrogates: dict[str, SurrogateReport]  # by name
    options: dict[str, Any]

    @property
    def is_sgra(self) -> bool:
        return self.setup.source == SGRA.name

    @property
    def state(self) -> str:
        """The status in a word or two, for a table."""
        if self.approximate:
            return "approximate"
        return "converged" if self.converged else "not converged"

    @property
    def truth_with_theta_g(self) -> dict[str, float]:
        """The truth, with θ_g in μas if the mass ratio is known."""
        if "mass_ratio" not in self.truth:
            return self.truth
        return self.truth | {"theta_g": self.truth["mass_ratio"] * THETA_G}

    def attributes(self) -> dict[str, str | int]:
        """Return the record in the types that NetCDF can hold."""
        return {
            "status": self.status,
            "converged": int(self.converged),
            "approximate": int(self.approximate),
            "synthetic": int(self.synthetic),
            "is_sgra": int(self.is_sgra),
            "setup": self.setup.model_dump_json(),
            "used": "\n".join(self.used),
            "warnings": json.dumps(self.warnings),
            "truth": json.dumps(self.truth),
            "surrogates": json.dumps(self.surrogates),
            "options": json.dumps(self.options),
        }


def record_of(tree: xr.DataTree) -> FitRecord:
    """Return the record of a posterior that this program made. Any other is refused."""
    if "modes" not in tree.children:
        raise UserError("This posterior is not from `fee fit`. Give one that is.")
    return FitRecord(
        status=tree.attrs["status"],
        converged=bool(tree.attrs["converged"]),
        approximate=bool(tree.attrs["approximate"]),
        synthetic=bool(tree.attrs["synthetic"]),
        setup=Setup.model_validate_json(tree.attrs["setup"]) if "setup" in tree.attrs else _inferred_setup(tree),
        used=tree.attrs["used"].splitlines(),
        warnings=json.loads(tree.attrs.get("warnings", "[]")),
        truth=about(tree, "truth"),
        surrogates=about(tree, "surrogates"),
        options=about(tree, "options"),
    )


def _inferred_setup(tree: xr.DataTree) -> Setup:
    """Return as much of the setup as the options and the sentences tell, for a posterior of format 1."""
    options = about(tree, "options")
    is_sgra = tree.attrs.get("is_sgra", True)
    average = options["average"]
    if average is None:
        average = "scan" if options["quick"] else 120
    settled = {
        "average": average,
        "normalised": ", in Jy, " not in tree.attrs["used"],
        "scattering": "fitted with scattering" in tree.attrs["used"],
        "fit_noise": ", ".join(sorted(set(options["fit_noise"]))),
    }
    settings = Settings.model_validate(options | settled)
    baselines = np.unique(tree["residuals"]["baseline"])
    return Setup(
        source=SGRA.name if is_sgra else "an unrecorded source",
        distance=SGRA.distance if is_sgra else None,
        stations=sorted({name for baseline in baselines for name in baseline.split("-")}),
        nights=[],
        settings=settings,
        jansky=SGRA.flux if settings.normalised else 1,
    )


def about(tree: xr.DataTree, name: str) -> dict[str, Any]:
    """Return the attribute `truth`, `surrogates` or `options`. It is empty in another program's posterior."""
    return json.loads(tree.attrs.get(name, "{}"))


def write_posterior(tree: xr.DataTree, path: Path) -> None:
    """Write a NetCDF file that ArviZ opens."""
    write_netcdf(tree, path, durable=True)


def read_posterior(path: str | Path) -> xr.DataTree:
    """Return the contents of any NetCDF file that has ArviZ's `posterior` group."""
    try:
        # Through a Python file, HDF5 takes no lock, and does not mind that a notebook has the file open.
        with Path(path).open("rb") as stream, xr.open_datatree(stream, engine="h5netcdf") as file:
            tree = file.load()
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is missing, or is not a NetCDF posterior. Give a file from `fee fit`.") from error
    if "posterior" not in tree.children:
        raise UserError(f"{path} has no group named posterior. Give a file from `fee fit`, or one saved by ArviZ.")
    return tree


def draws(tree: xr.DataTree) -> pd.DataFrame:
    """Return a table with a row for each draw and a column for each parameter. `surrogate` holds names."""
    posterior = tree["posterior"].to_dataset()
    scalars = [name for name, values in posterior.items() if values.ndim == 2]
    table = posterior[scalars].to_dataframe()
    surrogates = list(about(tree, "surrogates"))
    if surrogates:
        table["surrogate"] = np.array(surrogates)[table["surrogate"]]
    return table.reset_index(drop=True)


def modes(tree: xr.DataTree) -> pd.DataFrame:
    """Return the best point of each mode, with its `surrogate`, `weight` and reduced `chi2`."""
    return tree["modes"].to_dataset().to_dataframe()


def residuals(tree: xr.DataTree) -> pd.DataFrame:
    """Return the data, the model and their difference in σ, at the best point of each surrogate."""
    return tree["residuals"].to_dataset().to_dataframe()


def unwrapped(angles: pd.Series, truth: float | None = None) -> tuple[pd.Series, float | None]:
    """Return angles in degrees that are cut at their widest gap instead of at 0, and the truth on the same turn.

    Quantiles and histograms need this. The median stays within [0, 360), and the other angles may not.
    """
    ordered = np.sort(angles.to_numpy() % TURN)
    gaps = np.diff(ordered, append=ordered[0] + TURN)
    cut = (ordered + gaps / 2)[gaps.argmax()]
    median = np.median((angles - cut) % TURN + cut)
    cut -= TURN * (median // TURN)
    if truth is not None:
        truth = (truth - cut) % TURN + cut
    return (angles - cut) % TURN + cut, truth


def summary(tree: xr.DataTree) -> pd.DataFrame:
    """Return the median, the central 68% and 95% statistical intervals and any truth, by surrogate and parameter.

    `theta_g` is in μas. Position angles lie in [0°, 360°), so an interval from 350 to 10 passes through north.
    """
    record = record_of(tree)
    truth = record.truth_with_theta_g
    table = draws(tree)
    table["theta_g"] = table["mass_ratio"] * THETA_G
    rows = []
    for surrogate, own in table.groupby("surrogate"):
        for name in own.columns.drop("surrogate"):
            numbers = _quantiles(name, own[name], truth.get(name, np.nan))
            rows.append({"surrogate": surrogate, "parameter": name} | numbers)
    return pd.DataFrame(rows).assign(status=record.state, synthetic=int(record.synthetic), errors="statistical")


def _quantiles(name: str, values: pd.Series, truth: float) -> dict[str, float]:
    is_angle = name == "position_angle"
    if is_angle:
        values, _ = unwrapped(values)
    numbers = {column: values.quantile(share) for column, share in QUANTILES.items()}
    numbers["truth"] = truth
    if is_angle:
        return {column: wrap_angle(angle) for column, angle in numbers.items()}
    return numbers
