"""One task of a library: the images of one dump from one camera, with what its fluid says of them."""

import math
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

import xxhash

from pipelines.grmhd.camera import Camera, Exposure
from pipelines.grmhd.cavities import NEGLIGIBLE, Patch, brightness_ratio, largest_patch, rule_label
from pipelines.grmhd.dumps import Dump, UnreadableDump, read_dump
from pipelines.grmhd.horizon import horizon_fluxes
from pipelines.grmhd.imaging import kept_imager
from pipelines.grmhd.mass_unit import MassUnit
from pipelines.grmhd.midplane import lensing, midplane
from pipelines.grmhd.options import TraceOptions
from pipelines.grmhd.origin import DUMP_ENTRY
from pipelines.grmhd.zones import R_LOW
from pipelines.images.image import Image
from pipelines.images.readers import UnreadableImage, read_image
from pipelines.images.writers import write_ipole


@dataclass(frozen=True, kw_only=True)
class SnapshotTask:
    dump: Path
    folder: Path
    state: str
    camera: Camera
    options: TraceOptions
    mass_units: dict[float, MassUnit]  # by R_high


@dataclass(frozen=True, kw_only=True)
class FluxRow:
    time: float
    mdot: float
    Phi: float


@dataclass(frozen=True, kw_only=True)
class LabelRow:
    path: Path
    label: str
    time: float
    cavity_size: float  # M
    cavity_angle: float  # degrees east of north
    cavity_brightness: float  # over that of the gas at the same radii


@dataclass(frozen=True, kw_only=True)
class SnapshotResult:
    task: SnapshotTask
    problem: str = ""
    fluxes: FluxRow | None = None
    labels: list[LabelRow] = field(default_factory=list)
    written: int = 0


def trace_snapshot(task: SnapshotTask) -> SnapshotResult:
    """Write those of the task's images that are not there yet. Returns the rows of the tables, for all of them."""
    try:
        dump = read_dump(task.dump)
    except UnreadableDump as error:
        return SnapshotResult(task=task, problem=error.reason)
    time = dump.header.time
    content = xxhash.xxh3_64_hexdigest(dump.primitives.data)
    patch = largest_patch(midplane(dump))

    labels = []
    missing = {}
    for r_high, unit in task.mass_units.items():
        for frequency in task.options.frequencies:
            exposure = task.options.exposure(r_high, frequency).scaled(unit.at(time))
            path = task.folder / _name(task, dump, content, exposure)
            try:
                labels.append(_label(path, read_image(path, intensity_only=True), dump, patch, task.camera))
            except UnreadableImage:
                missing[path] = exposure

    images = kept_imager(dump.header.grid, task.camera).images(dump, list(missing.values()))
    for path, image in zip(missing, images, strict=True):
        _write(replace(image, header=replace(image.header, state=task.state)), path, task)
        stored = read_image(path, intensity_only=True)  # Its rounded pixels are what a later run would label.
        labels.append(_label(path, stored, dump, patch, task.camera))

    crossing = horizon_fluxes(dump)
    fluxes = FluxRow(time=round(time, 6), mdot=crossing.accretion_rate, Phi=crossing.magnetic_flux)
    return SnapshotResult(task=task, fluxes=fluxes, labels=labels, written=len(missing))


def _name(task: SnapshotTask, dump: Dump, content: str, exposure: Exposure) -> str:
    """Returns the paper's name, extended. Its numbers are rounded, so it ends in a hash of all that made the image."""
    header = dump.header
    camera = task.camera
    unit = task.mass_units[exposure.r_high]
    digest = xxhash.xxh3_64_hexdigest(repr((content, header.time, header.grid, camera, exposure)).encode())
    return (
        f"{task.state}_spin{header.grid.spin:+.2f}_t{header.time:.1f}_Rl{R_LOW:.1f}_Rh{exposure.r_high:.1f}"
        f"_Munita{unit.intercept:.2f}_Munitb{unit.slope:.2f}_freq{exposure.frequency:.2f}_inc{camera.inclination:.2f}"
        f"_{task.options.target.name}_az{camera.azimuth:g}_{exposure.electrons}_{digest[:10]}.h5"
    )


def _write(image: Image, path: Path, task: SnapshotTask) -> None:
    extras = {
        "header/version": f"FEE Workbench {version('fee-app')}",
        "header/description": f"Traced by FEE Workbench from a GRMHD dump, with {image.header.electrons} electrons",
        "header/step": task.camera.step,
        DUMP_ENTRY: str(task.dump),
    }
    write_ipole(image, path, extras=extras)


def _label(path: Path, image: Image, dump: Dump, patch: Patch, camera: Camera) -> LabelRow:
    has_cavity = patch.size >= NEGLIGIBLE
    brightness = brightness_ratio(patch, image, lensing(dump.header.grid, camera), camera) if has_cavity else math.nan
    return LabelRow(
        path=path,
        label=rule_label(patch, brightness),
        time=dump.header.time,
        cavity_size=patch.size,
        cavity_angle=patch.angle(camera) if has_cavity else math.nan,
        cavity_brightness=brightness,
    )
