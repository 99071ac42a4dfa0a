"""Which calibration a fit gets, and why."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from pipelines.calibration.cases import CalibrationSet
from pipelines.calibration.matching import differences, is_unrelated
from pipelines.calibration.quantities import ALL
from pipelines.calibration.solved import solved_table
from pipelines.calibration.stored import SHIPPED, set_file, stored_set
from pipelines.calibration.tables import Calibrator, tags_of_slice
from pipelines.errors import UserError, unknown
from pipelines.fitting.posterior import FitRecord
from pipelines.words import counted

# A set, its file, a table of cases, or the id of a shipped set.
Calibration = CalibrationSet | Path | str


@dataclass(frozen=True, kw_only=True, eq=False)
class Choice:
    rows: pd.DataFrame | None  # of one slice and level of a calibration's table; None if none applies
    basis: str  # a sentence that names the calibration, or says why there is none
    scope: list[str] = field(default_factory=list)  # sentences on the calibration's own cases


def choose(record: FitRecord, calibration: Calibration | None, *, part: str, sigmas: int, anyway: bool) -> Choice:
    """Return the rows to apply to a fit. Unasked, they are the shipped GRMHD set's, and only if the fit matches it.

    A calibration or a slice that is asked for applies to any fit of its source and surrogates, or `anyway` to others.
    """
    source = _source(SHIPPED if calibration is None else calibration)
    cases = stored_set(source) if isinstance(source, Path) else source
    unlike = "; ".join(differences(cases, record))
    is_asked_for = calibration is not None or part != ALL or anyway
    if unlike and not is_asked_for:
        return Choice(rows=None, basis=f"No calibration was applied. The shipped one does not match: {unlike}.")
    if is_unrelated(cases, record) and not anyway:
        raise UserError(f"“{cases.name}” does not match this fit: {unlike}. Choose another, or ask to apply it anyway.")

    table = _table(source, part, sigmas)
    if part not in set(table["slice"]):
        raise unknown("slice", part, table["slice"].unique())
    rows = table[table["slice"] == part]
    named = f"“{cases.name}”" if part == ALL else f"the slice {part} of “{cases.name}”"
    counts = f"{counted(rows['n'].max(), 'case[s]')} from {counted(rows['simulations'].max(), 'simulation[s]')}"
    basis = f"Calibrated on {named}: {counts}"
    if unlike:
        basis += f". It was applied on request, and does not match this fit: {unlike}."
    elif cases.setup is None:
        basis += ". It does not record one source, array and settings, so only its surrogates were checked."
    else:
        basis += ", fitted with this fit's source, array, surrogates and settings."
    return Choice(rows=rows, basis=basis, scope=[*cases.cautions, *_left_out(cases)])


def _source(calibration: Calibration) -> CalibrationSet | Path:
    """Return the file of a saved set, whose table is kept between calls, or else the set itself."""
    if isinstance(calibration, CalibrationSet):
        return calibration
    path = set_file(calibration)
    if path.suffix.lower() == ".json":
        return path
    from pipelines.calibration.reading import read_cases  # It loads the readers of tables and images.

    return read_cases(path)


def _table(source: CalibrationSet | Path, part: str, sigmas: int) -> pd.DataFrame:
    """Return a table at one level that has the slice `part`, if the set has such a one."""
    if isinstance(source, CalibrationSet):
        return Calibrator(source).table(tags_of_slice(part), sigmas=sigmas)
    return solved_table(source, tags_of_slice(part), sigmas=sigmas)


def _left_out(cases: CalibrationSet) -> list[str]:
    if not cases.left_out:
        return []
    return [f"The calibration leaves out {counted(len(cases.left_out), 'case[s]')} that failed or did not converge."]
