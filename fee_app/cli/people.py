"""The commands `fee invite`, `fee revoke` and `fee queue`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

import pipelines
from fee_app.cli.output import Flag, say
from fee_app.cli.serving import Port
from pipelines.words import counted

Count = Annotated[int, Parameter(validator=validators.Number(gt=0, lte=1_000_000))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))]


def invite(
    project: Path,
    name: str,
    /,
    *,
    blind: Flag = False,
    sample: Count | None = None,
    among: Literal["labelled", "movie", "stratified", "random"] | None = None,
    series: str | None = None,
    seed: Seed = 0,
    port: Annotated[Port, Parameter(help="By default, the one last served on.")] = None,
) -> None:
    """Print an annotator's personal link. No server need be running, and the token holds on any port.

    Example: `fee invite my-project student --blind --sample 200`

    Parameters
    ----------
    blind
        Show only a sample's images, with no names, parameters, labels or scores. Give your own name for repeats.
    sample
        How many images; 200 for a blind round by default.
    among
        What to draw from. By default a blind round takes labelled images first.
    series
        For `--among movie`; by default the longest.
    seed
        The same seed gives several people the same images.
    """
    from pipelines.library.indexing import indexed
    from pipelines.review import inviting

    opened = pipelines.open_project(project)
    indexed(opened)
    token = inviting.invite(opened, name, blind=blind, sample=sample, among=among, seed=seed, series=series)
    print(inviting.link(opened, token, port=port))


def revoke(project: Path, name: str, /) -> None:
    """Withdraw an annotator's links, at once. Her decisions stay.

    Example: `fee revoke my-project student`
    """
    from pipelines.labels import people

    revoked = people.revoke(pipelines.open_project(project), name)
    say(f"Revoked {counted(revoked, 'link[s]')}.")


def queue(
    project: Path,
    strategy: Literal[
        "random", "stratified", "uncertain", "unfamiliar", "errors", "later", "labelled", "movie", "disagreements"
    ],
    /,
    *,
    size: Count = 200,
    seed: Seed = 0,
    series: str | None = None,
) -> None:
    """Make a queue for the Label page, and print its number.

    Example: `fee queue my-project uncertain --size 50`
    """
    from pipelines.labels.people import owner_of
    from pipelines.library.indexing import indexed
    from pipelines.review.strategies import QueueSpec, make_queue

    opened = pipelines.open_project(project)
    indexed(opened)
    spec = QueueSpec(strategy=strategy, size=size, seed=seed, series=series)
    print(make_queue(opened, spec, owner_of(opened)))
