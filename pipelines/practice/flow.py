"""One synthetic simulation: its state at any time, and its magnetic flux and accretion rate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pipelines.kerr.metric import horizon
from pipelines.practice.eruptions import AFTERLIFE, Eruption, cavity_size, eruptions, lanes
from pipelines.practice.plane import Field, Plane, smoothstep
from pipelines.practice.turbulence import eddies, wander

END = 125_000.0  # t_g
SLOW = ("size", "light", "contrast", "fineness", "lanes", "order", "faraday", "hardness", "circular", "mdot", "phi")


@dataclass(frozen=True)
class Snapshot:
    ln_column: Field  # of emitting electrons
    ln_cutoff: Field  # the frequency above which they fade, over 228 GHz
    cool: Field  # 0 to 1: where gas pressure dominates, so that R_high cools the electrons
    twist: Field  # of the magnetic field from its mean direction, radians
    slow: dict[str, float]  # the wandering quantities, each of variance 1
    opening: float  # 0 to 1
    cavity: float  # its size in M


@dataclass(frozen=True)
class Simulation:
    state: str
    spin: float
    seed: int

    def key(self, part: int) -> tuple[int, ...]:
        return self.seed, self.state == "MAD", round(1000 * (1 + self.spin)), part

    @property
    def eruptions(self) -> list[Eruption]:
        return eruptions(self.key(0), END) if self.state == "MAD" else []

    def slow(self, name: str, time: ArrayLike) -> NDArray[np.float64]:
        return wander(self.key(10 + SLOW.index(name)), time, 450.0)

    def at(self, plane: Plane, time: float) -> Snapshot:
        sane = self.state == "SANE"
        slow = {name: float(self.slow(name, time)) for name in SLOW}
        winding = 3.6 if sane else 2.2 + 0.9 * self.spin  # Retrograde flows are less ordered.
        fineness = float(np.clip(0.45 + 0.25 * slow["fineness"], 0.02, 0.9))
        light = eddies(plane, self.key(1), time, winding=winding, fineness=fineness)
        field = eddies(plane, self.key(2), time, winding=winding + 0.8, fineness=0.04)
        active = [event for event in self.eruptions if 0 < time - event.start < AFTERLIFE * event.duration]
        removed, heated = sum((np.array(event.shape(plane, time, light)) for event in active), np.zeros((2, 1, 1), "f"))
        grooves = lanes(plane, field, max(0, (2.4 if sane else 0.9) + 1.0 * slow["lanes"]))
        contrast = (0.5 - 0.06 * self.spin) * np.exp(0.42 * slow["contrast"]) * (0.45 + smoothstep(plane.ln_r - 0.7))
        opening = float(sum(event.strength(time) * event.reach / 10 for event in active))
        steepness = np.float32((0.95 if sane else 1.13) * np.exp(-0.19 * slow["size"] - 0.22 * opening))
        extent = steepness * np.maximum(plane.ln_r - np.float32(1.4 - 0.25 * self.spin), -0.45)
        turbulence = contrast.astype(np.float32) * light
        return Snapshot(
            ln_column=0.15 * slow["light"]
            - 0.3 * opening
            - 1.2 * extent
            + 0.6 * turbulence
            + 0.4 * heated
            - removed
            - grooves,
            ln_cutoff=0.2 * slow["hardness"] - 2.7 - 2.1 * extent + 0.55 * turbulence + 0.7 * heated,
            cool=smoothstep(0.45 + 0.5 * extent + 0.18 * field - 0.3 * heated),
            twist=0.3 * field + 0.25 * light,
            slow=slow,
            opening=opening,
            cavity=cavity_size(plane, np.broadcast_to(removed, plane.shape), horizon(self.spin)),
        )

    def fluxes(self, time: NDArray[np.float64]) -> pd.DataFrame:
        """φ builds up between eruptions and drops in each, while Ṁ dips."""
        lost, choked = np.zeros((2, len(time)))
        for event in self.eruptions:
            near = slice(*np.searchsorted(time, [event.start, event.start + 2500]))
            age = time[near] - event.start
            lost[near] += 1.3 * event.reach * smoothstep(age / event.duration) * np.exp(-age / 330)
            choked[near] += event.strength(time[near]) * event.reach / 22
        level = 66 + 6 * self.spin if self.state == "MAD" else 6
        phi = level * np.exp(0.04 * self.slow("phi", time) - lost / 60)
        return pd.DataFrame({"time": time, "mdot": np.exp(0.3 * self.slow("mdot", time) - choked), "phi": phi})
