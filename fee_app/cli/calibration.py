"""fee campaign, calibrate and apply."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

import pipelines
from fee_app.cli.jobs import Detach, run_job
from fee_app.cli.output import Flag, Output, Scheduler, emit, progress_bar, say
from pipelines.fitting.options import FitOptions

if TYPE_CHECKING:
    from pipelines.calibration.cases import CalibrationSet


def campaign(
    project: Path,
    /,
    *,
    sources: Literal["movies", "images", "both"] = "movies",
    match: str = "",
    cases: int = 22,
    like: Path | None = None,
    options: Annotated[FitOptions | None, Parameter(name="*")] = None,
    scheduler: Scheduler = None,
    detach: Detach = False,
) -> None:
    """Mock-observe sources of known spin and orientation as Sgr A*, with scattering and gains; fit each; and calibrate.

    Example: `fee campaign my-project --sources movies --match MAD --average scan`

    Parameters
    ----------
    match
        Only simulations whose name holds this text.
    cases
        The most of each kind, drawn at random.
    like
        An observation whose coverage and noise to take.
    """
    from pipelines.calibration.campaign import CampaignSpec

    chosen = {"sources": sources, "match": match, "cases": cases, "like": like, "scheduler": scheduler}
    spec = CampaignSpec.model_validate(chosen | {"options": options or FitOptions()})
    run_job(pipelines.open_project(project), spec, detach=detach)


def calibrate(cases: Path, /, *, by: list[str] | None = None, save: Path | None = None, output: Output = None) -> None:
    """Find the bias Δ and the extra scatter σ that make fits cover their truths at 2σ and 3σ.

    Example: `fee calibrate cases.csv --by state -o table.csv`

    Parameters
    ----------
    cases
        A table with `samples` (a file), `true_NAME` for each parameter, and any tags; or a saved .json set.
    by
        Slice by every combination of these tags. By default, by each tag alone.
    save
        Also keep the fitted mixtures in this .json file, for `fee apply` and the Calibration page.
    """
    from pipelines.calibration.tables import Calibrator

    found = _opened(cases)
    if save:
        found.save(save)
    emit(Calibrator(found).table(by), output)


def apply(
    posterior: Path,
    /,
    *,
    calibration: Path | None = None,
    part: Annotated[str, Parameter(name="--slice")] = "all",
    sigmas: Literal[2, 3] = 2,
    anyway: Flag = False,
    output: Output = None,
) -> None:
    """Give a fit's raw and calibrated intervals together.

    Example: `fee apply posterior.nc --slice source=movie`

    Parameters
    ----------
    calibration
        A saved set or a table of cases. By default, the one shipped for the shipped surrogates.
    anyway
        Apply it even if it was made for another surrogate.
    """
    from pipelines.calibration.applying import apply_calibration
    from pipelines.calibration.stored import SHIPPED
    from pipelines.calibration.tables import Calibrator
    from pipelines.fitting.posterior import read_posterior

    tree, found = read_posterior(posterior), _opened(calibration or SHIPPED)
    table = Calibrator(found).table([tag.partition("=")[0] for tag in part.split(", ")] if "=" in part else None)
    emit(apply_calibration(tree, table, found.surrogates, part=part, sigmas=sigmas, anyway=anyway), output)
    say(f"The fit: {tree.attrs['status']}")


def _opened(path: Path) -> "CalibrationSet":
    from pipelines.calibration.reading import open_set

    with progress_bar() as progress:
        found = open_set(path, progress)
    for line in (*found.notes, *(f"Left out {name}: {reason}" for name, reason in found.left_out.items())):
        say(line)
    return found
