"""fee observe and fee fit."""

import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from fee_app.cli.output import Scheduler, emit, progress_bar, say
from pipelines.errors import UserError
from pipelines.fitting.options import FitOptions
from pipelines.vlbi.mock import MockOptions

Target = Annotated[Path, Parameter(name=["--output", "-o"])]


def observe(
    images: list[Path],
    /,
    *,
    output: Target,
    like: Path | None = None,
    options: Annotated[MockOptions | None, Parameter(name="*")] = None,
) -> None:
    """Sample an image, or the frames of a movie, on an array's coverage, and write uvfits.

    Example: `fee observe riaf.fits --scatter --gains --pa 40 -o mock.uvfits`

    Parameters
    ----------
    like
        Take times, baselines and noise from this observation. By default, a night like 2017 April 7.
    """
    from pipelines.images.readers import read_frames
    from pipelines.vlbi import mock
    from pipelines.vlbi.reading import read_observation
    from pipelines.vlbi.uvfits import write_uvfits

    frames = [frame for path in images for frame in read_frames(path, intensity_only=True)]
    made = mock.observe(frames, options, like=read_observation(like) if like else None)
    write_uvfits(made, output)
    say(" ".join([f"Wrote {len(made):,} synthetic visibilities to {output}.", *(made.mock.notes if made.mock else ())]))


def fit(
    observations: list[Path],
    /,
    *,
    output: Target,
    options: Annotated[FitOptions | None, Parameter(name="*")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Fit eight parameters with the gains marginalised, write a posterior that ArviZ opens, and print its summary.

    Checkpoints lie beside the output until it has converged; the same command goes on from them.

    Example: `fee fit april7.uvfits --surrogate thin -o posterior.nc`
    """
    from pipelines.fitting import fit as fitting
    from pipelines.fitting.data import prepare
    from pipelines.fitting.posterior import summary, verdict, write_posterior

    if output.suffix != ".nc" or not output.absolute().parent.is_dir():
        raise UserError(
            f"{output}: The posterior is a NetCDF file. Give a name that ends in .nc, in a folder that exists."
        )
    data, checkpoints = prepare(observations, options or FitOptions()), output.with_suffix(".checkpoints")
    say("\n".join(data.used))
    with progress_bar() as progress:
        tree = fitting.fit(data, options, checkpoints=checkpoints, scheduler=scheduler, progress=progress)
    write_posterior(tree, output)
    if tree.attrs["converged"]:
        shutil.rmtree(checkpoints)
    emit(summary(tree), None)
    say("\n".join(verdict(tree)))
    if not (tree.attrs["converged"] or tree.attrs["approximate"]):
        say("To go on, give the same command with more --steps.")
