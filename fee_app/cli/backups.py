"""The commands under `fee labels` that back up and restore the label store."""

from pathlib import Path

import pipelines
from fee_app.cli.output import say


def backup(project: Path, /) -> None:
    """Back the label store up now, and print where. One is also taken daily.

    Example: `fee labels backup my-project`
    """
    from pipelines.labels.database import back_up

    print(back_up(pipelines.open_project(project)))


def restore(project: Path, backup: Path | None = None, /) -> None:
    """Put a backup in place of the label store, which is itself kept; with no file, list the backups.

    Example: `fee labels restore my-project my-project/backups/labels-2027-01-05T091500.000Z-daily.sqlite`
    """
    from pipelines.labels.database import backups
    from pipelines.labels.restoring import restore
    from pipelines.project.folder import Project

    opened = Project(project)  # Not `open_project`, since the store may be lost or damaged.
    if backup is None:
        print(*backups(opened), sep="\n")
    else:
        restore(opened, backup)
        say(f"Restored {backup}. What it replaced is in {opened.root / 'backups'}.")
