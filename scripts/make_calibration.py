"""Make assets/calibration/shipped.json: `python scripts/make_calibration.py WORK_FOLDER`. Run it again to resume."""

import sys
from pathlib import Path

import numpy as np

import pipelines
from pipelines.calibration.campaign import CampaignSpec
from pipelines.calibration.cases import load_set
from pipelines.calibration.stored import RESULT, SHIPPED
from pipelines.fitting.options import FitOptions
from pipelines.images.writers import write_ipole
from pipelines.jobs.launch import complete, resume
from pipelines.jobs.runs import list_runs
from pipelines.kerr.tracer import trace
from pipelines.practice.plan import Practice
from pipelines.practice.writing import simulate
from pipelines.riaf.library import flow_at
from pipelines.riaf.space import prior_points

CASES = 22  # of each kind
SCOPE = (
    "Still sources are scattered RIAFs, half thick and half thin; movies are synthetic flows from `fee simulate`."
    " This covers scattering and synthetic variability, and is no substitute for a GRMHD calibration set."
)


def make_sources(folder: Path) -> None:
    for number, point in enumerate(prior_points(CASES, seed=7)):
        image, _ = trace(flow_at(point), flux=0.1 if number % 2 else 2.4)
        write_ipole(image, folder / "riafs" / f"{number:02d}.h5")
    for number, (spin, mu) in enumerate(prior_points(CASES, seed=8)[:, :2]):
        view = {"spins": [spin], "inclination": round(float(np.degrees(np.arccos(mu)))), "seed": 100 + number}
        simulate(folder / f"flow-{number:02d}", Practice(snapshots=0, frames=300, stokes_i=True, **view))


if __name__ == "__main__":
    work = Path(sys.argv[1])
    if not (work / "project").exists():
        make_sources(work / "sources")
        pipelines.create_project(work / "project").add(*sorted((work / "sources").iterdir()))
    project = pipelines.open_project(work / "project")
    if not (runs := list_runs(project, "campaign")):
        runs = [complete(project, CampaignSpec(sources="both", cases=CASES, options=FitOptions(quick=True)))]
    elif runs[-1].status().state != "finished":
        resume(project, runs[-1])
    found = load_set(runs[-1].folder / RESULT)
    for case in found.cases:
        case.tags.pop("state", None)
    found.model_copy(update={"name": "Shipped campaign", "notes": [SCOPE, *found.notes]}).save(SHIPPED)
