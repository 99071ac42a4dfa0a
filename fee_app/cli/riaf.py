"""`fee riaf`: trace RIAFs, and train and check their surrogate."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter, validators

from fee_app.cli.output import Flag, Output, Scheduler, emit, progress_bar, say, with_workers
from pipelines.errors import UserError
from pipelines.words import counted

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))]
Destination = Annotated[Path, Parameter(name=["--output", "-o"])]

app = App(name="riaf", help="Ray-trace RIAFs, and train their surrogate.\n\nExample: `fee riaf library riafs`")


@app.command
@with_workers
def image(
    *,
    spin: float,
    inclination: float,
    height: float,
    keplerian: float,
    output: Destination,
    nonthermal: float = 0.0,
    infall: float = 0.05,
    density: float | None = None,
    flux: float | None = None,
    temperature: float | None = None,
    mass: float = 4.3e6,
    distance: float = 8122.0,
    frequency: float = 230.0,
    fov: float | None = None,
    pixels: int = 128,
    supersample: int | None = None,
    step: float = 1.0,
    smooth: Flag = False,
    surrogate: Literal["thick", "thin"] | None = None,
) -> None:
    """Ray-trace one Stokes I image. The gas's angular momentum projects north.

    Example: `fee riaf image --spin 0.9 --inclination 60 --height 0.3 --keplerian 0.8 -o riaf.fits`

    Parameters
    ----------
    spin
        From -0.99 to 0.99; negative is retrograde.
    inclination
        Degrees from the gas's angular momentum, 0 to 180.
    height
        H/R, 0.05 to 2.
    keplerian
        The Keplerian share of the angular velocity, 0.01 to 1.
    output
        A .h5 file in ipole's layout, or a .fits file.
    nonthermal
        Power-law electrons per thermal one, 0 to 0.05.
    infall
        The free-fall share of the radial velocity, 0 to 1.
    density
        n0 per cm³, instead of a flux.
    flux
        The flux in Jy that the density is solved for. By default 2.4.
    temperature
        T0 in K. By default, what fits the spectrum of Sgr A* at this spin and inclination.
    mass
        Solar masses.
    distance
        Parsecs.
    frequency
        GHz.
    fov
        The width of the field in μas. By default, 60 GM/c².
    pixels
        Pixels along each side.
    supersample
        Rays along the side of a pixel near the photon ring; 1 is one ray a pixel, as in ipole. By default, rays there
        are 0.15 GM/c² apart.
    step
        Scales the spacing of points along rays, 0.02 to 2.
    smooth
        Follow the photon ring with rays, for visibilities right to 0.03%. Pixels beside edges may be slightly negative.
    surrogate
        Take the image from ALINet instead. Flux, mass and distance then only scale it.
    """
    from pipelines.images.writers import writer_for
    from pipelines.kerr.riaf import Camera, Riaf
    from pipelines.kerr.tracer import trace

    write = writer_for(output)
    flow = Riaf(
        spin=spin,
        inclination=inclination,
        height=height,
        keplerian=keplerian,
        nonthermal=nonthermal,
        infall=infall,
        temperature=temperature,
    )
    camera = Camera(
        mass=mass,
        distance=distance,
        frequency=frequency,
        fov=fov,
        pixels=pixels,
        supersample=supersample,
        step=step,
        smooth=smooth,
    )
    if surrogate:
        from pipelines.riaf.drawing import draw

        if density is not None:
            raise UserError("A surrogate's density is that of its library. Give --flux, or drop --surrogate.")
        drawn = draw(surrogate, flow, camera, flux=flux)
        write(drawn, output, description=f"Synthetic: {surrogate} ALINet, {flow}")
        return
    traced, n0 = trace(flow, camera, density=density, flux=flux)
    write(traced, output, description=f"Synthetic: {flow} at n0 = {n0:.6g} per cm3")
    say(f"Wrote {output}: {traced.i.sum():.4g} Jy at n0 = {n0:.4g} per cm³ and T0 = {flow.t0:.4g} K.")


@app.command
@with_workers
def library(folder: Path, /, *, count: Count = 10_240, seed: Seed = 0, scheduler: Scheduler = None) -> None:
    """Trace the thick (2.4 Jy) and thin (0.1 Jy) libraries, 131 kB a point. Run it again to finish or extend them.

    Example: `fee riaf library riafs --count 10240`
    """
    from pipelines.riaf.library import trace_library

    with progress_bar() as progress:
        unreached = trace_library(folder, count=count, seed=seed, scheduler=scheduler, progress=progress)
    if len(unreached):
        emit(unreached, None)
    say(f"Traced {folder}. The flux could not be reached at {counted(len(unreached), 'point[s]')}.")


@app.command
@with_workers
def train(
    folder: Path,
    /,
    *,
    depth: Literal["thick", "thin"],
    output: Destination,
    steps: Count = 8000,
    seed: Seed = 0,
) -> None:
    """Train the autoencoder and the inverse network on a traced library.

    Example: `fee riaf train riafs --depth thick -o thick.safetensors`
    """
    from pipelines.riaf.alinet import train_surrogate

    with progress_bar() as progress:
        train_surrogate(folder, depth, output, steps=steps, seed=seed, progress=progress)
    say(f"Wrote {output}. Next: fee riaf check {output} --depth {depth}")


@app.command
@with_workers
def check(
    surrogate: str, /, *, depth: Literal["thick", "thin"], count: Count = 400, seed: Seed = 1, output: Output = None
) -> None:
    """Measure a surrogate's visibility errors, and its encoder's, on freshly traced images.

    Example: `fee riaf check thick --depth thick`
    """
    from pipelines.riaf import surrogate as surrogates
    from pipelines.riaf.validation import validate

    model = surrogates.surrogate(surrogate)
    emit(validate(model, depth, count=count, seed=seed), output)


@app.command
def read(file: Path, /, *, surrogate: str = "thick", output: Output = None) -> None:
    """Read the five parameters from an image with the encoder. It must be on the grid of `fee riaf image`.

    Example: `fee riaf read riaf.fits --surrogate thick`
    """
    import pandas as pd

    from pipelines.images.readers import read_image
    from pipelines.riaf import surrogate as surrogates

    parameters = surrogates.surrogate(surrogate).read_image(read_image(file))
    emit(pd.DataFrame([parameters]), output)
