"""Trace a library of images from dumps, with its tables of fluxes and labels. Running it again finishes it."""

import math
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError
from pipelines.grmhd.cavities import RULE
from pipelines.grmhd.dumps import DumpHeader, UnreadableDump
from pipelines.grmhd.finding import Simulation, find_dumps
from pipelines.grmhd.imaging import kept_imager
from pipelines.grmhd.ledger import Fitted, Ledger, open_ledger
from pipelines.grmhd.mass_unit import FluxGoal, MassUnit, fit_mass_unit
from pipelines.grmhd.options import TraceOptions
from pipelines.grmhd.origin import LABELS
from pipelines.grmhd.snapshot import FluxRow, LabelRow, SnapshotTask, trace_snapshot
from pipelines.jobs.executor import spread
from pipelines.jobs.progress import Progress, silent
from pipelines.tables.writing import write_table
from pipelines.units import nearest_eht_frequency
from pipelines.words import counted

FLUXES = "fluxes.csv"
BYTES_A_PIXEL = 24


@dataclass(frozen=True, kw_only=True)
class Traced:
    folder: Path
    labels: pd.DataFrame  # one row for each image that was asked for, as in fluid_labels.csv
    written: int  # The others were there already.
    problems: dict[Path, str]  # the files that could not be traced, with the cause

    def __str__(self) -> str:
        counts = self.labels["label"].value_counts()
        said = [f"Wrote {counted(self.written, 'image[s]')} to {self.folder}."]
        if self.written < len(self.labels):
            said.append(f"{len(self.labels) - self.written:,} were there already.")
        said.append(
            f"The fluid rule calls {counts.get('fee', 0):,} FEE and {counts.get('non-fee', 0):,} non-FEE,"
            f" and gives {counts.get('', 0):,} no label."
        )
        if self.problems:
            said.append(f"{counted(len(self.problems), 'file[s]')} could not be traced.")
        return " ".join(said)


def trace_dumps(
    paths: Iterable[str | Path],
    folder: str | Path,
    options: TraceOptions | None = None,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Traced:
    """Write an image for every dump under `paths` and every camera, R_high and frequency. Returns what was done.

    One simulation's images go into `folder`. Those of several go into a folder each, beside their fluxes.csv.
    """
    options = options or TraceOptions()
    output = Path(folder).expanduser().absolute()
    if output.is_file():
        raise UserError(f"{output} is a file. Name a folder for the images.")
    progress("Looking for dumps", 0, 0)
    found = find_dumps(map(Path, paths), outside=output)
    problems = dict(found.problems)

    tasks: list[SnapshotTask] = []
    for simulation in found.simulations:
        try:
            home, ledger = open_ledger(simulation, output, alone=len(found.simulations) == 1, state=options.state)
            _fit_mass_units(simulation, home, ledger, options, scheduler, progress)
        except UnreadableDump as error:
            problems[error.path] = error.reason
            continue
        tasks += _tasks(simulation, home, ledger, options)
    if not tasks:
        path, reason = next(iter(problems.items()), (output, "No dumps were named."))
        raise UserError(f"No dump could be traced. {path}: {reason}")
    _check_space(output, tasks, options)

    fluxes: defaultdict[Path, list[FluxRow]] = defaultdict(list)
    labels: list[LabelRow] = []
    written = 0
    try:
        for done, result in enumerate(spread(trace_snapshot, tasks, scheduler=scheduler, threaded=True), start=1):
            if result.fluxes is None:
                problems[result.task.dump] = result.problem
            else:
                fluxes[result.task.folder].append(result.fluxes)
            labels += result.labels
            written += result.written
            progress("Tracing", done, len(tasks))
    finally:
        kept_imager.cache_clear()

    for home, rows in fluxes.items():
        _extend_table(home / FLUXES, pd.DataFrame(rows), key="time")
    table = pd.DataFrame(labels).assign(annotator=RULE)
    table["path"] = [str(path.relative_to(output)) for path in table["path"]]
    _extend_table(output / LABELS, table, key="path")
    return Traced(folder=output, labels=table, written=written, problems=problems)


def _goal(options: TraceOptions, inclination: float, r_high: float) -> FluxGoal:
    """The unit is fitted from the first azimuth and at one frequency, and then serves all the others."""
    camera = next(camera for camera in options.cameras() if camera.inclination == inclination)
    frequency = nearest_eht_frequency(options.frequencies)
    exposure = options.exposure(r_high, frequency)
    return FluxGoal(camera=camera, exposure=exposure, flux=options.flux or options.target.flux)


def _fit_mass_units(
    simulation: Simulation, home: Path, ledger: Ledger, options: TraceOptions, scheduler: str | None, progress: Progress
) -> None:
    """Add the units that the ledger lacks to it."""
    if options.m_unit is not None:
        return
    goals = {_goal(options, camera.inclination, r_high) for camera in options.cameras() for r_high in options.r_highs}
    wanted = [goal for goal in goals if not ledger.has_mass_unit(goal)]
    stage = f"Fitting the mass unit of {simulation.name}"
    progress(stage, 0, len(wanted))
    fits = spread(partial(_fit, simulation.dumps), wanted, scheduler=scheduler, threaded=True)
    for done, fitted in enumerate(fits, start=1):
        ledger.mass_units.append(fitted)
        ledger.save(home)
        progress(stage, done, len(wanted))


def _fit(dumps: list[DumpHeader], goal: FluxGoal) -> Fitted:
    return Fitted(goal=goal, unit=fit_mass_unit(dumps, goal))


def _tasks(simulation: Simulation, home: Path, ledger: Ledger, options: TraceOptions) -> Iterator[SnapshotTask]:
    """Yields the tasks camera by camera, so that a process follows each camera's rays once."""
    for camera in options.cameras():
        units = {}
        for r_high in options.r_highs:
            if options.m_unit is not None:
                units[r_high] = MassUnit(math.log(options.m_unit))
            else:
                units[r_high] = ledger.mass_unit(_goal(options, camera.inclination, r_high))
        for header in simulation.dumps:
            yield SnapshotTask(
                dump=header.path, folder=home, state=ledger.state, camera=camera, options=options, mass_units=units
            )


def _check_space(output: Path, tasks: list[SnapshotTask], options: TraceOptions) -> None:
    images = len(tasks) * len(options.r_highs) * len(options.frequencies)
    needed = images * options.pixels**2 * BYTES_A_PIXEL
    free = shutil.disk_usage(output).free
    if needed > free and needed > free + sum(path.stat().st_size for path in output.rglob("*.h5")):
        raise UserError(
            f"The {images:,} images need {needed / 1e9:,.1f} GB, and {output} has {free / 1e9:,.1f} GB free."
            " Ask for fewer images or pixels, or choose another folder."
        )


def _extend_table(path: Path, rows: pd.DataFrame, *, key: str) -> None:
    """Write a table, keeping the rows that earlier runs wrote for other images."""
    if path.exists():
        rows = pd.concat([pd.read_csv(path, float_precision="round_trip"), rows])
    rows = rows.drop_duplicates(key, keep="last")
    write_table(rows.sort_values(key).sort_values("time", kind="stable"), path)
