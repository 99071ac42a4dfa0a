"""From a table of cases, and the posteriors that it names, to a calibration set."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pipelines.calibration.cases import CalibrationSet, Case, Marginal, load_set
from pipelines.calibration.mixtures import fit_mixture
from pipelines.calibration.quantities import ORIENTATION, quantities
from pipelines.errors import UserError
from pipelines.fitting import posterior
from pipelines.jobs.progress import Progress, silent
from pipelines.tables.reading import bad_cell, describe_columns, find_column, numbers, read_table, require_column

MOST_CASES, LEAST_DRAWS = 5000, 10
TRUTH = re.compile(r"(?i)true[\s_-]+(.+)")
ONE_MODEL = "posterior"


def open_set(path: Path, progress: Progress = silent) -> CalibrationSet:
    """A saved set, or a table of cases."""
    return load_set(path) if path.suffix.lower() == ".json" else read_cases(path, progress)


def read_cases(path: Path, progress: Progress = silent) -> CalibrationSet:
    """The table has `samples` (a file), `true_NAME` for each parameter, and any other columns as tags.

    A case whose file cannot be used, or whose fit did not converge, is left out and listed.
    """
    table = read_table(path, names=["samples"])
    files = require_column(table, "samples")
    named = {column: match[1].strip() for column in table if (match := TRUTH.fullmatch(str(column)))}
    if not named:
        raise UserError(f"{path}: There is no truth column such as true_spin; {describe_columns(table)}.")
    if not 0 < len(table) <= MOST_CASES:
        raise UserError(f"{path}: It has {len(table):,} cases, and a calibration takes 1 to {MOST_CASES:,}.")
    if (again := table[files].duplicated() | (table[files] == "")).any():
        raise bad_cell(table, files, again.idxmax(), "is empty or comes twice. Give each case its own file")
    truths = pd.DataFrame({name: numbers(table, column) for column, name in named.items()}, table.index)
    tags = table.drop(columns=[files, *named]).rename(columns=lambda name: str(name).lower())
    tags = tags.apply(lambda values: values.groupby(values.str.casefold()).transform("first"))  # "mad" is "MAD".
    found, marks = CalibrationSet(name=path.stem, cases=[]), []
    for count, (line, name) in enumerate(table[files].items()):
        progress("Fitting mixtures", count, len(table))
        try:
            truth = {str(key): value for key, value in truths.loc[line].dropna().items()}
            draws, attributes = _draws(path.parent / Path(name.replace("\\", "/")).expanduser(), list(truth))
            given = {str(key): value for key, value in tags.loc[line].items() if value}
            found.cases.append(Case(name=name, tags=given, marginals=_marginals(draws, truth)))
            marks.append(attributes)
        except UserError as error:
            found.left_out[name] = str(error)
    if not found.cases:
        raise UserError(f"{path}: No case can be used. The first: {next(iter(found.left_out.values()))}")
    _describe(found, marks)
    return found


def _draws(path: Path, wanted: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Columns are named as `wanted` spells them."""
    attributes: dict[str, Any] = {}
    if path.suffix.lower() in (".nc", ".nc4", ".netcdf", ".h5"):
        tree = posterior.read_posterior(path)
        table, attributes = posterior.draws(tree), {str(name): value for name, value in tree.attrs.items()}
        attributes["surrogates"] = posterior.about(tree, "surrogates")
        if tree.attrs.get("converged") == 0 and not tree.attrs.get("approximate"):
            raise UserError(f"{path}: {tree.attrs['status']}")
        table.attrs["path"] = str(path)
    else:
        table = read_table(path, names=wanted)
    columns = {name: require_column(table, name) for name in wanted}
    columns = {name: column for name in ORIENTATION if (column := find_column(table, name))} | columns
    draws = pd.DataFrame({name: table[c] if attributes else numbers(table, c) for name, c in columns.items()})
    model = find_column(table, "surrogate")
    return draws.assign(surrogate=table[model].to_numpy().astype(str) if model else ONE_MODEL), attributes


def _marginals(draws: pd.DataFrame, truth: dict[str, float]) -> dict[str, dict[str, Marginal]]:
    if not truth:
        raise UserError("It has no truth. Fill in at least one true_ column.")
    found: dict[str, dict[str, Marginal]] = {}
    for model, part in draws.groupby("surrogate", sort=False):
        for name, (values, true) in quantities(part, truth).items():
            if len(values) < LEAST_DRAWS or not np.isfinite([*values[[values.argmin(), values.argmax()]], true]).all():
                raise UserError(f"{name} needs a finite truth and at least {LEAST_DRAWS} draws, all finite.")
            weights, means, widths = fit_mixture(values).tolist()
            found.setdefault(str(model), {})[name] = Marginal(truth=true, weights=weights, means=means, widths=widths)
    if not found:
        raise UserError("Its file has no draws.")
    return found


def _describe(found: CalibrationSet, marks: list[dict[str, Any]]) -> None:
    ids = {(name, report["id"]) for mark in marks for name, report in mark.get("surrogates", {}).items()}
    found.surrogates = dict(sorted(ids))
    if len(ids) > len(found.surrogates):
        raise UserError("These fits used different surrogates of the same name. Calibrate each surrogate by itself.")
    for flag, words in (
        ("approximate", "are quick fits, which are approximate"),
        ("synthetic", "rest on synthetic data"),
    ):
        if count := sum(int(mark.get(flag, 0)) for mark in marks):
            found.notes.append(f"{count} of {len(marks)} cases {words}.")
