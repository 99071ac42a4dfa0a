"""`fee detect`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from fee_app.cli.measure import report_problems
from fee_app.cli.output import Output, Scheduler, emit, progress_bar, say, with_workers
from pipelines.words import counted


@with_workers
def detect(
    paths: list[Path],
    /,
    *,
    model: Annotated[list[Path] | None, Parameter(negative=())] = None,
    theta_g: float | None = None,
    output: Output = None,
    scheduler: Scheduler = None,
) -> None:
    """Find flux eruptions in image files, without a project: one row an image, with no verdict on an unfamiliar one.

    Example: `fee detect images -o detections.csv`

    Parameters
    ----------
    paths
        ipole, FITS, ehtim or NumPy files, or folders of them.
    model
        A file from `fee model export`. By default, the starter detector. Give it five times for five .pth files.
    theta_g
        GM/c²D in μas, for files that do not give it. By default their scale is found from the photon ring.
    """
    from pipelines.cnn.detection import detect_files
    from pipelines.cnn.verdicts import reasons_note

    with progress_bar() as progress:
        found = detect_files(paths, model=model or [], theta_g=theta_g, scheduler=scheduler, progress=progress)
    table = found.table
    if len(table):
        emit(table, output)
        name = model[0].name if model else "The starter detector"
        verdict = f"{name} finds a FEE in {table['consensus'].sum():,} of {counted(len(table), 'image[s]')}."
        say(f"{verdict} {reasons_note(table['unfamiliar'])}".strip())
    report_problems(found)
