"""`fee measure`."""

from pathlib import Path
from typing import TYPE_CHECKING

from fee_app.cli.output import Output, Scheduler, emit, progress_bar, say, with_workers
from pipelines.errors import UserError
from pipelines.words import counted

if TYPE_CHECKING:
    from pipelines.images.measuring import Measured


@with_workers
def measure(files: list[Path], /, *, output: Output = None, scheduler: Scheduler = None) -> None:
    """Measure the observables of image files: one row an image, and an empty cell for what a file does not give.

    Example: `fee measure images/*.h5 -o observables.csv`

    Parameters
    ----------
    files
        ipole, FITS, ehtim or NumPy files, or folders of them.
    """
    from pipelines.images.measuring import measure_files

    with progress_bar() as progress:
        measured = measure_files(files, scheduler=scheduler, progress=progress)
    if len(measured.table):
        emit(measured.table, output)
    report_problems(measured)


def report_problems(measured: "Measured") -> None:
    """Name each file that could not be read, and then fail if there was any."""
    table, problems = measured
    if len(problems) == 1:
        raise problems[0]
    for problem in problems:
        say(f"fee: {problem}")
    if problems:
        faulty = counted(len(problems), "[file or frame has|files or frames have] a problem")
        raise UserError(f"{faulty}, and {counted(len(table), 'image[s] [was|were] measured')}.")
