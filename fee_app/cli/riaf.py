"""`fee riaf`."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from fee_app.cli.output import say

app = App(name="riaf", help="Ray-trace a radiatively inefficient accretion flow.")


@app.command
def image(
    *,
    spin: float,
    inclination: float,
    height: float,
    keplerian: float,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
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
        mass=mass, distance=distance, frequency=frequency, fov=fov, pixels=pixels, supersample=supersample, step=step
    )
    traced, n0 = trace(flow, camera, density=density, flux=flux)
    write(traced, output, description=f"Synthetic: {flow} at n0 = {n0:.6g} per cm3")
    say(f"Wrote {output}: {traced.i.sum():.4g} Jy at n0 = {n0:.4g} per cm³ and T0 = {flow.scales()[0]:.4g} K.")
