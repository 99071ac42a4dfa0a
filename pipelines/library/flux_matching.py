"""Give each simulation its flux table, and each image φ and Ṁ at its time."""

import glob
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.errors import UserError
from pipelines.fluxes.history import FluxHistory, join_histories
from pipelines.fluxes.reading import read_fluxes
from pipelines.library.patterns import fields_of, parse_names, to_glob
from pipelines.library.problems import Problem
from pipelines.project.settings import Source

NO_TABLE = "No flux table was found for this simulation. Name one for its folder."
SHORT = "The flux table is shorter than the 2,000 t_g boxcar, so φ rests on a shorter mean of Ṁ."
SAME_SPIN = 0.006  # Names round the spin to two decimals.

# For each simulation, its tables, each with the source whose options say how it is read.
Candidates = defaultdict[str, dict[Path, Source]]


class Log(NamedTuple):
    """The tables of one simulation's successive jobs, joined."""

    path: Path  # of the first table
    history: FluxHistory
    source: Source


def with_fluxes(table: pd.DataFrame, sources: list[Source], found: set[Path]) -> tuple[pd.DataFrame, list[Problem]]:
    """Return the table with `phi`, `mdot` and `flux_note`, and the problems of the flux tables.

    `found` holds the tables of known names that lie among the images.
    """
    named, problems = _named_tables(table, sources)
    picked_up = _picked_up_tables(table, sources, found)
    phi = np.full(len(table), np.nan)
    mdot = np.full(len(table), np.nan)
    notes = np.full(len(table), NO_TABLE, dtype=object)
    times = table["time"].to_numpy()
    folders = table["folder"].to_numpy()
    source_paths = table["source"].to_numpy()
    for simulation, rows in table.groupby("simulation").indices.items():
        logs, unreadable = _read_logs(named.get(str(simulation)) or picked_up[str(simulation)])
        problems += unreadable
        if unreadable:
            notes[rows] = f"The flux table {unreadable[-1].path} could not be read. {unreadable[-1].problem}"
        if not logs:
            continue
        problems += _uncovering(logs, times[rows], str(simulation))
        for folder, places in pd.Series(rows).groupby(folders[rows]):
            some = places.to_numpy()
            log = _best_log(logs, times[some], source_paths[some[0]], str(folder))
            values = log.history.at(times[some])
            phi[some] = values["phi"]
            mdot[some] = values["mdot"]
            outside = f"{log.path.name} does not cover this image's time."
            notes[some] = np.where(_is_covered(values), SHORT if log.history.short else "", outside)
    return table.assign(phi=phi, mdot=mdot, flux_note=pd.array(notes, dtype="str")), problems


def _read_logs(tables: dict[Path, Source]) -> tuple[list[Log], list[Problem]]:
    """Return the logs and their problems. Tables in one folder whose names differ only in a number are one log."""
    jobs = defaultdict(list)
    problems = []
    for path in sorted(tables):
        source = tables[path]
        try:
            history = read_fluxes(path, columns=source.flux_columns or None)
        except (UserError, OSError) as error:
            problems.append(Problem(str(path), str(error).removeprefix(str(path)).lstrip(": ")))
        else:
            jobs[path.parent, re.sub(r"\d+", "", path.name)].append(Log(path, history, source))
    logs = [parts[0]._replace(history=join_histories([part.history for part in parts])) for parts in jobs.values()]
    return logs, problems


def _is_covered(values: pd.DataFrame) -> pd.Series:
    return values.notna().any(axis="columns")


def _best_log(logs: list[Log], times: np.ndarray, source: str, folder: str) -> Log:
    """Return the log that covers most of a folder's times; among equals, that of its own source, then the nearest."""

    def merit(log: Log) -> tuple[int, bool, int]:
        covered = _is_covered(log.history.at(times)).sum()
        return covered, log.source.path == source, len(os.path.commonpath([log.path, folder]))

    return logs[0] if len(logs) == 1 else max(logs, key=merit)


def _uncovering(logs: list[Log], times: np.ndarray, simulation: str) -> list[Problem]:
    """Return a problem if none of a simulation's logs covers any of its images."""
    if any(_is_covered(log.history.at(times)).any() for log in logs):
        return []
    cause = "They have no time in t_g." if np.isnan(times).all() else "Check that it is the table of that run."
    return [Problem(str(logs[0].path), f"It matches the time of no image of {simulation}. {cause}")]


def _picked_up_tables(table: pd.DataFrame, sources: list[Source], found: set[Path]) -> Candidates:
    """Return the known tables whose folder holds one simulation: in itself, or else in the folders below it."""
    by_path = {source.path: source for source in sources}
    places = table[["simulation", "source", "folder"]].drop_duplicates()
    inside: defaultdict[Path, dict[str, Source]] = defaultdict(dict)
    below: defaultdict[Path, dict[str, Source]] = defaultdict(dict)
    for simulation, source, folder in places.itertuples(index=False):
        inside[Path(folder)].setdefault(simulation, by_path[source])
        for above in Path(folder).parents:
            below[above].setdefault(simulation, by_path[source])
    tables: Candidates = defaultdict(dict)
    for path in found:
        held = inside[path.parent] or below[path.parent]
        if len(held) == 1:
            [(simulation, source)] = held.items()
            tables[simulation][path] = source
    return tables


def _named_tables(table: pd.DataFrame, sources: list[Source]) -> tuple[Candidates, list[Problem]]:
    """Return the tables that the sources' options name. A table that fits several simulations goes to none."""
    sharing = defaultdict(list)
    for source in sources:
        if source.fluxes:
            sharing[source.fluxes].append(source)
    tables: Candidates = defaultdict(dict)
    problems = []
    for pattern, namers in sharing.items():
        by_path = {source.path: source for source in namers}
        simulations = table[table["source"].isin(list(by_path))].drop_duplicates("simulation")
        fitting = _fitting_simulations(pattern, simulations)
        for path, some in fitting.items():
            if len(some) == 1:
                tables[some["simulation"].iloc[0]][Path(path)] = by_path[some["source"].iloc[0]]
            elif len(some) > 1:
                cause = f"It is one flux table for {len(some)} simulations, so none uses it."
                problems.append(Problem(path, f"{cause} Name the tables by a pattern such as {{state}}_a{{spin}}.dat."))
        served = {name for some in fitting.values() for name in some["simulation"]}
        if not fitting:
            problems.append(Problem(pattern, "It matches no flux table. Check the path."))
        else:
            lacking = [name for name in simulations["simulation"] if name not in served]
            problems += [Problem(pattern, f"It matches no flux table for {name}.") for name in lacking]
    return tables, problems


def _fitting_simulations(pattern: str, simulations: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each file that a path or pattern names, with those of the simulations (a row each) that its name fits."""
    if Path(pattern).exists():
        return {pattern: simulations}
    paths = sorted(glob.glob(to_glob(pattern)))  # noqa: PTH207  The pattern is absolute.
    fields = fields_of(pattern)
    if not fields:
        return dict.fromkeys(paths, simulations)
    names = parse_names(pd.Series(paths, dtype="str"), pattern).to_dict("records")
    return {path: simulations[_fits(simulations, said, fields)] for path, said in zip(paths, names, strict=True)}


def _fits(simulations: pd.DataFrame, said: dict, fields: list[str]) -> pd.Series:
    fits = pd.Series(True, simulations.index)
    if "spin" in fields:
        fits &= (simulations["spin"] - said["spin"]).abs() < SAME_SPIN
    if "state" in fields:
        fits &= simulations["state"] == said["state"]
    if "simulation" in fields:
        fits &= (simulations["simulation"] + " ").str.startswith(f"{said['simulation']} ")
    return fits
