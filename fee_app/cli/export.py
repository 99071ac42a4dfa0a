"""fee export."""

from pathlib import Path

import pipelines
from fee_app.cli.output import Output, emit, progress_bar


def export(
    project: Path, table: str, /, *, run: str | None = None, series: str | None = None, output: Output = None
) -> None:
    """Write one of a project's tables.

    Example: `fee export my-project scores -o scores.csv`

    Parameters
    ----------
    table
        catalog, problems, models, scores, series, events, rotation, labels, agreement, queues, people or jobs.
    run
        The training run whose scores to use. By default, the active one.
    series
        A series' name, as `models` lists it.
    """
    from pipelines.exports import project_table
    from pipelines.library.indexing import indexed

    opened = pipelines.open_project(project)
    with progress_bar() as progress:
        indexed(opened, progress)
    emit(project_table(opened, table, run=run, series=series), output)
