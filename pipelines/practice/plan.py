"""Which images a practice library holds."""

from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Spin = Annotated[float, Field(ge=-0.99, le=0.99)]
Positive = Annotated[float, Field(ge=1, le=2000)]

MOVIE_START, CADENCE = 10_000.0, 2.0  # t_g
STANDARD_START, STANDARD_SPAN = 30_000.0, 90_000.0
MOVIE_SPINS = 0.9, 0.0, 0.5

SIZES: dict[str, dict[str, Any]] = {
    "small": {
        "spins": [-0.9, -0.5, 0.0, 0.3, 0.5, 0.9],
        "r_high": [1, 40],
        "electrons": ["thermal"],
        "snapshots": 46,
        "frames": 1101,
        "pixels": 96,
    },
    "paper": {
        "spins": [-0.9, -0.7, -0.5, -0.3, 0.0, 0.3, 0.5, 0.7, 0.9],
        "r_high": [1, 10, 40, 160],
        "electrons": ["thermal", "variable-kappa"],
        "snapshots": 201,
        "frames": 5001,
        "pixels": 320,
    },
}


class Model(NamedTuple):
    r_high: float
    frequency: float  # GHz
    electrons: str


class Part(NamedTuple):
    """Times of one simulation, each imaged with every model."""

    state: str
    spin: float
    set: str  # standard or movie
    times: list[float]
    models: list[Model]


class Practice(BaseModel):
    """What is not given follows `size`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    size: Literal["small", "paper"] = "small"
    """small has 96 pixels and takes under 600 MB; paper is Table 1's grid at 320 pixels."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """The same seed gives the same files."""
    spins: list[Spin] | None = None
    """To two decimals; repeat the flag for several."""
    states: list[Literal["MAD", "SANE"]] = ["MAD", "SANE"]
    r_high: list[Positive] | None = None
    frequencies: list[Positive] = [228, 345]
    """GHz."""
    electrons: list[Literal["thermal", "variable-kappa"]] | None = None
    snapshots: Annotated[int, Field(ge=0, le=900)] | None = None
    """Independent snapshots of each simulation. At the small size, SANE simulations have a quarter as many."""
    movies: Annotated[int, Field(ge=0, le=50)] = 1
    """High-cadence movies, each of another MAD spin, at the first R_high and frequency."""
    frames: Annotated[int, Field(ge=2, le=9001)] | None = None
    """Of each movie, 2 t_g apart."""
    inclination: Annotated[float, Field(ge=0, le=180)] | None = None
    """Degrees. By default 163, and 17 for retrograde flows, as for M87*."""
    pixels: Annotated[int, Field(ge=16, le=1024)] | None = None
    stokes_i: bool = False
    """Write Stokes I alone, in a sixth of the space."""

    def chosen(self, name: str) -> Any:
        value = getattr(self, name)
        return SIZES[self.size][name] if value is None else value

    def parts(self) -> list[Part]:
        spins = list(dict.fromkeys(round(spin, 2) + 0.0 for spin in self.chosen("spins")))
        grid = product(self.chosen("r_high"), self.frequencies, self.chosen("electrons"))
        models = list(dict.fromkeys(Model(float(r_high), float(nu), kind) for r_high, nu, kind in grid))
        parts = []
        for state, spin in product(dict.fromkeys(self.states), spins):
            count = self.chosen("snapshots") // (4 if (state, self.size) == ("SANE", "small") else 1)
            step = min(450.0, STANDARD_SPAN // max(count, 1))
            parts.append(Part(state, spin, "standard", [STANDARD_START + step * n for n in range(count)], models))
        times = [MOVIE_START + CADENCE * n for n in range(self.chosen("frames"))]
        filmed = models[:1] if self.size == "small" else [model for model in models if model[0] == models[0][0]]
        for spin in sorted(spins, key=lambda a: (*MOVIE_SPINS, a).index(a))[: self.movies * ("MAD" in self.states)]:
            parts.append(Part("MAD", spin, "movie", times, filmed))
        return [part for part in parts if part.times and part.models]

    def disk_need(self) -> int:
        """Bytes."""
        per_file = 4 * self.chosen("pixels") ** 2 * (1 if self.stokes_i else 6) + 20_500
        return per_file * sum(len(part.times) * len(part.models) for part in self.parts())
