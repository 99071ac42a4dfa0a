"""The images that the starter detector learns from and is judged on, as its inputs. Each part is made once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.cnn.traits import PIXELS, SPAN, TRAITS, Traits, described_window, window_traits
from pipelines.cnn.windows import Pitch, central_window
from pipelines.files import atomic
from pipelines.grmhd.library import LABELS, trace_dumps
from pipelines.grmhd.options import TraceOptions
from pipelines.images.image import Image, Pixels
from pipelines.images.readers import read_image
from pipelines.kerr.riaf import Camera, Riaf
from pipelines.kerr.tracer import Unreachable, trace
from pipelines.practice.eruptions import AFTERLIFE, FEE_SIZE
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import Imager
from pipelines.practice.plan import Model
from pipelines.practice.truth import cavity_pixels
from starter.broad_flows import BroadFlow, broad_image

TRAINING_SIMULATIONS = ["MAD_a+0.7", "MAD_a-0.3"]
JUDGED_SIMULATION = "MAD_a+0.2"

# What the training simulations get beyond the library of scripts/trace_library.py.
FURTHER_PLANS = [
    TraceOptions(inclination=[140], azimuth=[60], r_high=[1, 20], frequency=[86, 228, 345], fov=110, pixels=80),
    TraceOptions(
        inclination=[160, 35], azimuth=[300], r_high=[5, 80], electrons="kappa", m_unit=2.5e25, fov=100, pixels=64
    ),
    TraceOptions(source="sgra", inclination=[60, 110], azimuth=[30], r_high=[3, 40], m_unit=1.2e18, fov=140, pixels=72),
]

# Each synthetic part has its own seed. The practice library that users make has seed 0, and never trains.
PRACTICE_SEEDS = {"training": range(1000, 1048), "validation": range(2000, 2008), "judged": range(3000, 3012)}
RIAF_SEEDS = {"training": range(1000, 1010), "validation": range(2000, 2002), "judged": range(3000, 3004)}
MAD_SNAPSHOTS = 200  # for each seed
SANE_SNAPSHOTS = 50
RIAFS = 50
HIDDEN_BEYOND = 70.0  # degrees from face-on, beyond which the thin practice flow hides its cavities

# Flows that are seen only round their eruptions, where the two classes are hard to tell apart.
ERUPTING_SEEDS = range(4000, 4056)
ERUPTIONS = 400  # for each seed, with one snapshot each

COARSEST = 0.9  # GM/c² a pixel
NARROWEST = 18.0  # GM/c² a field


@dataclass(frozen=True)
class Example:
    image: Image
    fee: float  # 1, 0, or NaN for no label
    kind: str  # grmhd, practice, sane, riaf or broad
    simulation: str
    cavity: Pixels | None = None  # 1 in the pixels that show a cavity, where those are known


@dataclass(frozen=True, eq=False)
class Material:
    inputs: np.ndarray  # [image, row, column], stretched
    cavities: np.ndarray  # [image, row, column]: the share of each pixel that shows a cavity, or NaN
    rows: pd.DataFrame  # one for each input

    @property
    def is_smooth(self) -> np.ndarray:
        """Whether each image is of a flow that has little turbulence of its own."""
        return self.rows["kind"].isin(["grmhd", "riaf", "broad"]).to_numpy()

    def where(self, wanted: pd.Series) -> "Material":
        kept = wanted.to_numpy()
        return Material(self.inputs[kept], self.cavities[kept], self.rows[wanted].reset_index(drop=True))

    def traits(self) -> Traits:
        each = zip(self.inputs.astype(np.float32), self.rows["pitch"], self.rows["field"], strict=True)
        return np.array([window_traits(window, pitch, side) for window, pitch, side in each], TRAITS)


def joined(parts: list[Material]) -> Material:
    inputs = np.concatenate([part.inputs for part in parts])
    cavities = np.concatenate([part.cavities for part in parts])
    return Material(inputs, cavities, pd.concat([part.rows for part in parts], ignore_index=True))


def synthetic(work: Path, use: str) -> Material:
    """Return the practice flows, RIAFs and broad flows for one use: training, validation or judged."""
    makers = {f"practice-{seed}": partial(_practice, seed) for seed in PRACTICE_SEEDS[use]}
    makers |= {f"riaf-{seed}": partial(_riafs, seed) for seed in RIAF_SEEDS[use]}
    makers |= {f"broad-{seed}": partial(_broad_flows, seed) for seed in RIAF_SEEDS[use]}
    return joined([_kept(work / name, make, vary=True) for name, make in makers.items()])


def erupting(work: Path) -> Material:
    """Return the practice flows that train with the places of their cavities."""
    return joined([_kept(work / f"erupting-{seed}", partial(_erupting, seed), vary=True) for seed in ERUPTING_SEEDS])


def grmhd(work: Path, dumps: Path, library: Path, simulation: str) -> Material:
    """Return the images of one simulation with the fluid rule's labels: the library's, and those of `FURTHER_PLANS`."""
    parts = [_kept(work / simulation, partial(_traced, library, simulation), vary=True)]
    for number, plan in enumerate(FURTHER_PLANS):
        further = partial(_further, dumps / simulation, work / "traced" / str(number) / simulation, plan)
        parts.append(_kept(work / f"{simulation}-{number}", further, vary=False))
    return joined(parts)


def _kept(stem: Path, make: Callable[[], Iterator[Example]], *, vary: bool) -> Material:
    arrays_file = stem.with_name(f"{stem.name}.npz")
    rows_file = stem.with_name(f"{stem.name}.parquet")
    if not rows_file.exists():
        rng = np.random.default_rng(list(stem.name.encode()))
        inputs = []
        cavities = []
        rows = []
        for example in make():
            image = _varied(example.image, rng) if vary else example.image
            inputs.append(described_window(image.i, _pitch(image)))
            cavities.append(_cavity_window(example))
            rows.append(_row(replace(example, image=image)))
        with atomic(arrays_file) as draft, draft.open("wb") as file:
            np.savez(file, inputs=np.array(inputs, np.float16), cavities=np.array(cavities, np.float16))
        with atomic(rows_file) as draft:
            pd.DataFrame(rows).to_parquet(draft)
    with np.load(arrays_file) as arrays:
        return Material(arrays["inputs"], arrays["cavities"], pd.read_parquet(rows_file))


def _cavity_window(example: Example) -> Pixels:
    if example.cavity is None:
        return np.full((PIXELS, PIXELS), np.nan)
    return central_window(example.cavity, _pitch(example.image), SPAN, PIXELS)


def _pitch(image: Image) -> Pitch:
    assert image.pixel_size and image.header.theta_g
    width, height = image.pixel_size
    return Pitch(width / image.header.theta_g, height / image.header.theta_g)


def _row(example: Example) -> dict[str, object]:
    header = example.image.header
    pitch = max(_pitch(example.image))
    return {
        "fee": example.fee,
        "kind": example.kind,
        "simulation": example.simulation,
        "time": header.time or 0.0,
        "inclination": header.inclination,
        "r_high": header.r_high or np.nan,
        "frequency": header.frequency,
        "pitch": pitch,
        "field": pitch * len(example.image.i),
    }


def _varied(image: Image, rng: np.random.Generator) -> Image:
    """Return the image as it is or, one time in three, on a coarser grid that may also be narrower."""
    if rng.random() > 1 / 3:
        return image
    assert image.header.theta_g
    pitch = _pitch(image)
    new_pitch = rng.uniform(max(pitch), max(*pitch, COARSEST))
    pixels = round(rng.uniform(NARROWEST, 36) / new_pitch)
    side = new_pitch * image.header.theta_g
    coarse = central_window(image.i, pitch, pixels * new_pitch, pixels)
    return Image(i=coarse, pixel_size=(side, side), header=image.header)


def _traced(folder: Path, simulation: str, *, alone: bool = False) -> Iterator[Example]:
    """Yield a simulation's images from a folder that `fee trace` wrote, for it `alone` or among others."""
    labels = pd.read_csv(folder / LABELS)
    if not alone:
        labels = labels[labels["path"].str.startswith(f"{simulation}/")]
    for path, fee in zip(labels["path"], labels["label"].map({"fee": 1.0, "non-fee": 0.0}), strict=True):
        yield Example(read_image(folder / path, intensity_only=True), fee, "grmhd", simulation)


def _further(dumps: Path, folder: Path, plan: TraceOptions) -> Iterator[Example]:
    trace_dumps([dumps], folder, plan)
    return _traced(folder, dumps.name, alone=True)


def _practice(seed: int) -> Iterator[Example]:
    """Yield independent snapshots of a MAD and a SANE practice flow, from one random camera."""
    rng = np.random.default_rng(seed)
    spin = round(rng.uniform(-0.95, 0.95), 2)
    tilt = 3 + 85 * rng.random() ** 1.7
    inclination = float(rng.choice([tilt, 180 - tilt]))
    pixels = int(rng.choice([64, 80, 96, 128, 160]))
    for state, count in {"MAD": MAD_SNAPSHOTS, "SANE": SANE_SNAPSHOTS}.items():
        imager = Imager(Simulation(state, spin, seed), inclination, pixels)
        for time in rng.uniform(1e3, 1.2e5, count).tolist():
            snapshot = imager.snapshot(time)
            model = _random_model(rng)
            fee = float(snapshot.cavity >= FEE_SIZE)
            if fee and tilt > HIDDEN_BEYOND:
                fee = np.nan
            kind = "practice" if state == "MAD" else "sane"
            yield Example(imager.image(snapshot, model, polarized=False), fee, kind, f"{kind} {seed}")


def _erupting(seed: int) -> Iterator[Example]:
    """Yield a MAD practice flow at a random stage of each of its eruptions, from one camera that can see them."""
    rng = np.random.default_rng(seed)
    spin = round(rng.uniform(-0.95, 0.95), 2)
    tilt = rng.uniform(3, HIDDEN_BEYOND)
    inclination = float(rng.choice([tilt, 180 - tilt]))
    imager = Imager(Simulation("MAD", spin, seed), inclination, int(rng.choice([64, 80, 96, 96, 128])))
    for eruption in imager.simulation.eruptions[1 : 1 + ERUPTIONS]:
        snapshot = imager.snapshot(eruption.start + rng.uniform(-0.1, AFTERLIFE) * eruption.duration)
        image = imager.image(snapshot, _random_model(rng), polarized=False)
        cavity = cavity_pixels(imager, snapshot).astype(np.float32)
        yield Example(image, float(snapshot.cavity >= FEE_SIZE), "practice", f"erupting {seed}", cavity)


def _random_model(rng: np.random.Generator) -> Model:
    return Model(
        r_high=float(rng.choice([1, 10, 40, 160])),
        frequency=float(rng.choice([86, 228, 228, 228, 345])),
        electrons=str(rng.choice(["thermal", "thermal", "variable-kappa"])),
    )


def _riafs(seed: int) -> Iterator[Example]:
    """Yield smooth flows of any spin, thickness, camera and optical depth. None has a cavity."""
    rng = np.random.default_rng(seed)
    for _ in range(RIAFS):
        flow = Riaf(
            spin=rng.uniform(-0.98, 0.98),
            inclination=rng.uniform(1, 179),
            height=float(np.exp(rng.uniform(np.log(0.07), np.log(1.5)))),
            keplerian=rng.uniform(0.1, 1),
            nonthermal=float(rng.choice([0, 0.03 * rng.random() ** 2])),
            infall=rng.uniform(0, 0.5),
            temperature=10 ** rng.uniform(10.7, 11.6),
        )
        camera = Camera(
            frequency=float(rng.choice([86, 230, 230, 230, 345])),
            fov=26 * Camera().theta_g,
            pixels=int(rng.choice([40, 56, 72])),
            supersample=int(rng.choice([1, 2])),
        )
        try:
            image = trace(flow, camera, flux=10 ** rng.uniform(-1.3, 0.6)).image
        except Unreachable:
            continue
        yield Example(image, 0.0, "riaf", f"riaf {seed}")


def _broad_flows(seed: int) -> Iterator[Example]:
    """Yield smooth flows that fill the field. Their shadow is a soft dip off the centre, but it is no cavity."""
    rng = np.random.default_rng(seed)
    for _ in range(RIAFS):
        flow = BroadFlow(
            spin=rng.uniform(-0.95, 0.95),
            inclination=rng.uniform(1, 179),
            absorption=10 ** rng.uniform(3, 5.2),
            index=rng.uniform(-2, 1.5),
            thinness=10 ** rng.uniform(-0.3, 1.3),
            rotation=rng.uniform(0.3, 1),
            size=rng.uniform(4, 14),
        )
        image = broad_image(flow, pixels=int(rng.choice([40, 56, 72])), field=26)
        if np.isfinite(image.i).all():
            yield Example(image, 0.0, "broad", f"broad {seed}")
