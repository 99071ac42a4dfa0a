"""Tables to standard output or a file; messages and progress to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from rich import progress as bars
from rich.console import Console

from pipelines.jobs.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

Output = Annotated[
    Path | None,
    Parameter(name=["--output", "-o"], help="Write to a .csv, .tsv, .xlsx, .parquet, .json, .nc or .tex file instead."),
]
Flag = Annotated[bool, Parameter(negative=())]
Scheduler = Annotated[str | None, Parameter(help="The address of a Dask scheduler. By default, all local cores.")]


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def emit(table: "pd.DataFrame", output: Path | None) -> None:
    from pipelines.tables.writing import to_csv, write_table

    if output is None:
        sys.stdout.write(to_csv(table))
    else:
        write_table(table, output)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; nothing in a batch job's log."""
    console = Console(stderr=True)
    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    with bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total or None)
