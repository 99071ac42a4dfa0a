"""The commands under `fee labels` that show and change the guideline."""

from pathlib import Path
from typing import Literal

import pipelines
from fee_app.cli.output import say


def guideline(project: Path, file: Path | None = None, /) -> None:
    """Print the guideline, or make a text file its next version.

    Example: `fee labels guideline my-project stricter.txt`
    """
    opened = pipelines.open_project(project)
    if file is not None:
        opened.revise_guideline(file.read_text("utf-8-sig", errors="replace"))
    latest = opened.guideline()
    say(f"Version {latest.version}:")
    print(latest.text)
    for example in latest.examples:
        say(f"Pinned as {example['label']}: {example['image_id']}, {example['path']}")


def pin(project: Path, image: str, label: Literal["fee", "non-fee"], /, *, frame: int | None = None) -> None:
    """Pin an image in the guideline as an example, which makes a new version.

    Example: `fee labels pin my-project images/cavity.h5 fee`

    Parameters
    ----------
    image
        Its path or its content id.
    frame
        Its place in a file that holds a movie, counted from 0.
    """
    opened = pipelines.open_project(project)
    opened.pin_example(image, label, frame=frame)
    say(f"The guideline is at version {opened.guideline().version}.")


def unpin(project: Path, image: str, /, *, frame: int | None = None) -> None:
    """Take an example out of the guideline, which makes a new version.

    Example: `fee labels unpin my-project images/cavity.h5`

    Parameters
    ----------
    image
        Its path or its content id.
    frame
        Its place in a file that holds a movie, counted from 0.
    """
    opened = pipelines.open_project(project)
    opened.pin_example(image, None, frame=frame)
    say(f"The guideline is at version {opened.guideline().version}.")
