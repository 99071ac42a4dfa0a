"""`fee labels`, with its commands for decisions and queues."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cyclopts import App

import pipelines
from fee_app.cli.backups import backup, restore
from fee_app.cli.guideline import guideline, pin, unpin
from fee_app.cli.output import Flag, Output, emit, say
from pipelines.errors import UserError
from pipelines.words import counted

if TYPE_CHECKING:
    from pipelines.labels.importing import Imported

UNMATCHED_SHOWN = 3

app = App(
    name="labels", help="Import, export, undo, back up and restore labels.\n\nExample: `fee labels export my-project`"
)
for command in (guideline, pin, unpin, backup, restore):
    app.command(command)


@app.command(name="import")
def import_(
    project: Path, file: Path, /, *, annotator: str | None = None, label: str | None = None, dry_run: Flag = False
) -> None:
    """Import a spreadsheet with `path` or `image_id` and `label`, or a list of names.

    Example: `fee labels import my-project fee_files.txt --annotator lead --label fee`

    Parameters
    ----------
    annotator
        Whose labels these are. By default, the file's `annotator` column.
    label
        The class of every name in a list: fee or non-fee.
    dry_run
        Store nothing, and list the rows that match no image.
    """
    result = pipelines.open_project(project).import_labels(file, annotator=annotator, label=label, dry_run=dry_run)
    if dry_run:
        emit(result.unmatched, None)
        say(f"Dry run: {result} Nothing was stored.")
    else:
        _report_import(project, file, result)


def _report_import(project: Path, file: Path, result: "Imported") -> None:
    shown = result.unmatched.head(UNMATCHED_SHOWN).itertuples()
    examples = [f"line {row.line}, {row.path or row.image_id}: {row.problem}" for row in shown]
    if examples and not result.new and not result.unchanged:
        raise UserError(f"No row of {file} matches an image ({examples[0]}). Add the images with `fee add` first.")
    say(f"{file}: {result}")
    for example in examples:
        say(f"  {example}")
    if len(result.unmatched) > UNMATCHED_SHOWN:
        say("  --dry-run lists them all.")
    if result.batch:
        _say_how_to_undo(project, result.batch)


def _say_how_to_undo(project: Path, batch: str) -> None:
    say(f"Undo it with `fee labels undo {shlex.quote(str(project))} {batch}`.")


@app.command
def export(project: Path, /, *, history: Flag = False, output: Output = None) -> None:
    """Write one row per decision in force. It works beside a running server, and after a crash.

    Example: `fee labels export my-project -o labels.csv`

    Parameters
    ----------
    history
        Also write the decisions that later ones have replaced.
    """
    from pipelines.labels.resolution import lost_labels_warning

    opened = pipelines.open_project(project)
    emit(opened.labels(history=history), output)
    warning = lost_labels_warning(opened)
    if warning:
        say(f"{warning} `fee labels lost` lists them.")


@app.command
def lost(project: Path, /, *, output: Output = None) -> None:
    """List the labels that are left out because their file is missing or was rewritten.

    Example: `fee labels lost my-project`
    """
    emit(pipelines.open_project(project).lost_labels(), output)


@app.command(name="range")
def range_(
    project: Path,
    label: Literal["fee", "non-fee", "unsure", "bad-image"],
    /,
    *,
    start: float,
    end: float,
    series: str | None = None,
) -> None:
    """Give one answer for a stretch of a movie, and print the id of the batch.

    Example: `fee labels range my-project fee --start 10200 --end 10450`

    Parameters
    ----------
    start
        The time of the first frame, on the series' own clock.
    end
        The time of the last frame.
    series
        By default, the longest.
    """
    opened = pipelines.open_project(project)
    batch = opened.label_range(label, start=start, end=end, series=series)
    print(batch)
    frames = opened.batches().set_index("batch").at[batch, "decisions"]
    say(f"Saved {counted(frames, 'frame[s]')} as {label}.")
    _say_how_to_undo(project, batch)


@app.command
def batches(project: Path, /, *, output: Output = None) -> None:
    """List the grids, ranges and imports that can be undone, oldest first.

    Example: `fee labels batches my-project`
    """
    emit(pipelines.open_project(project).batches(), output)


@app.command
def undo(project: Path, batch: str, /) -> None:
    """Undo a grid, a range or an import as a whole. The answers before it are in force again.

    Example: `fee labels undo my-project 5f0c2a9be41d4c7f8a36d1e0b7c49a12`

    Parameters
    ----------
    batch
        An id that `fee labels batches` lists.
    """
    undone = pipelines.open_project(project).undo(batch)
    say(f"Undid {counted(undone, 'decision[s]')}.")


@app.command
def queue(
    project: Path,
    file: Path,
    /,
    *,
    chosen_by: Literal["neither", "scores", "labels", "both"],
    name: str | None = None,
) -> None:
    """Make a queue of the images in a file for the Label page, and print its number.

    Example: `fee labels queue my-project faint.csv --chosen-by neither`

    Parameters
    ----------
    file
        A list of names, or a table with `path` or `image_id`, such as some rows of `fee export scores`.
    chosen_by
        What you looked at to choose them. Labels that scores chose do not judge the networks, and those that
        labels chose do not count towards agreement.
    name
        By default, the file's name.
    """
    from pipelines.labels.selections import select_from_file
    from pipelines.library.indexing import indexed

    opened = pipelines.open_project(project)
    indexed(opened)
    print(opened.queue(select_from_file(opened, file), chosen_by=chosen_by, name=name or file.name))


@app.command
def delete_queue(project: Path, number: int, /) -> None:
    """Delete a queue. The answers given in it are kept.

    Example: `fee labels delete-queue my-project 3`

    Parameters
    ----------
    number
        A number that `fee export my-project queues` lists.
    """
    pipelines.open_project(project).delete_queue(number)
    say(f"Deleted queue {number}.")


@app.command
def trainers(project: Path, /, *names: str, default: Flag = False) -> None:
    """Choose whose labels train, in order of precedence. With no names, show the order.

    Example: `fee labels trainers my-project lead student`

    Parameters
    ----------
    default
        Go back to the owner, then imported sets, then invited people.
    """
    from pipelines.labels.resolution import annotators, choose_trainers

    opened = pipelines.open_project(project)
    if names or default:
        choose_trainers(opened, list(names) or None)
    print(*(opened.settings.trainers or annotators(opened)), sep="\n")
