"""The equivalent of the paper's Table 2: 90 made-up bimodal cases, two models and both, six quantities, nine slices."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.report import fee, table, timed
from pipelines.calibration.reading import read_cases
from pipelines.calibration.tables import Calibrator

NAMES = ["spin", "cos_inclination", "position_angle", "flux", "mass_ratio"]
SCALES = np.array([0.3, 0.2, 30, 0.01, 0.1])


def write_cases(folder, count):
    rng, rows = np.random.default_rng(count), []
    for number in range(count):
        truth = np.array([*rng.uniform(-0.9, 0.9, 2), rng.uniform(0, 360), 1, 1])
        centres = truth + SCALES * rng.standard_normal((6, 5))
        draws = np.repeat(centres, [1200, 500, 300] * 2, axis=0) + 0.15 * SCALES * rng.standard_t(6, (4000, 5))
        pd.DataFrame(draws, columns=NAMES).assign(surrogate=np.repeat(["thick", "thin"], 2000)).to_csv(
            folder / f"{number}.csv", index=False
        )
        tags = {
            "state": ["MAD", "SANE"][number % 2],
            "grade": rng.choice(["green", "yellow", "red"]),
            "group": "abc"[number % 3],
        }
        rows.append(
            {"samples": f"{number}.csv"}
            | {f"true_{name}": value for name, value in zip(NAMES, truth, strict=True)}
            | tags
        )
    pd.DataFrame(rows).to_csv(folder / "cases.csv", index=False)
    return folder / "cases.csv"


def row(count):
    with tempfile.TemporaryDirectory() as name:
        path, found = write_cases(Path(name), count), []
        reading = timed(lambda: found.append(read_cases(path)))
        solving = timed(lambda: found.append(Calibrator(found[0])) or found.append(found[1].table()))
        return count, len(found[2]), reading, solving, timed(lambda: found[1].table(["state"])), fee("calibrate", path)


if __name__ == "__main__":
    row(4)
    table(
        ["Cases", "Cells", "Read and fit mixtures, s", "The table, s", "Slice anew, s", "`fee calibrate`, s"],
        map(row, (90, 360)),
    )
