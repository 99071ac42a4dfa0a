"""fee init, add, remove and rescan."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import pipelines
from fee_app.cli.jobs import Detach, run_job
from fee_app.cli.output import Flag, Scheduler, emit, say


def init(project: Path, /, *, owner: str | None = None) -> None:
    """Make an empty project.

    Example: `fee init my-project`

    Parameters
    ----------
    owner
        The name on your labels. By default, your login name.
    """
    say(f"Made {pipelines.create_project(project, owner=owner).root}. Next: fee add {project} FOLDER")


def add(
    project: Path,
    /,
    *paths: Path,
    pattern: str | None = None,
    values: Annotated[list[str] | None, Parameter(name="--set")] = None,
    fluxes: str | None = None,
    flux_column: list[str] | None = None,
    dry_run: Flag = False,
    scheduler: Scheduler = None,
    detach: Detach = False,
) -> None:
    """Add folders or files of images to a project, and index them.

    Example: `fee add my-project /data/mad --pattern 'a{spin}/Rh{r_high}/img_{step}.h5' --set state=MAD`

    Parameters
    ----------
    pattern
        What the ends of the paths say, with fields such as {spin}, {time}, {r_high}, {frequency} and {inclination}.
    values
        KEY=VALUE for what neither headers nor names say. `simulation=NAME` joins folders.
    fluxes
        A flux table, or a pattern of them such as 'logs/{state}_a{spin}.dat'.
    flux_column
        For a flux table of another layout: time=, mdot=, and Phi= or phi=, each a column's name or number from 0.
    dry_run
        Show what the names of some files say, and change nothing.
    """
    from pipelines.errors import UserError
    from pipelines.library.sources import add_sources, parse_values, preview

    if not paths:
        raise UserError("Name at least one folder or file to add.")
    opened = pipelines.open_project(project)
    if dry_run:
        import pandas as pd

        emit(pd.concat(preview(path, pattern) for path in paths), None)
        return
    columns = {key: int(name) if name.isdecimal() else name for key, name in parse_values(flux_column or ()).items()}
    add_sources(opened, paths, pattern=pattern, values=parse_values(values or ()), fluxes=fluxes, flux_columns=columns)
    rescan(project, scheduler=scheduler, detach=detach)


def remove(project: Path, path: Path, /) -> None:
    """Forget a folder or file that was added. Its files are not touched; its labels and scores are kept.

    Example: `fee remove my-project /old/place`
    """
    from pipelines.library.sources import remove_source

    remove_source(pipelines.open_project(project), path)
    rescan(project)


def rescan(project: Path, /, *, scheduler: Scheduler = None, detach: Detach = False) -> None:
    """Index what is new or changed, and retry the files that failed.

    Example: `fee rescan my-project --scheduler tcp://10.0.0.5:8786`
    """
    from pipelines.library.catalog import problems
    from pipelines.library.indexing import IndexSpec

    opened = pipelines.open_project(project)
    run_job(opened, IndexSpec(scheduler=scheduler), detach=detach)
    if not detach and len(failed := problems(opened)):
        for row in failed.head(5).itertuples():
            say(f"  {row.path}: {row.problem}")
        say(f"The full list: fee export {project} problems")
