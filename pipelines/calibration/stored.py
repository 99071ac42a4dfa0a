"""Where calibration sets are kept: the shipped one, a project's campaigns, and those from tables of cases."""

from importlib.resources import files
from itertools import count
from pathlib import Path

from pipelines.jobs.runs import list_runs
from pipelines.project.folder import Project

SHIPPED = Path(str(files("fee_assets") / "calibration" / "shipped.json"))
RESULT = "calibration.json"  # in a campaign's folder


def saved_sets(project: Project) -> dict[str, Path]:
    campaigns = {run.id: run.folder / RESULT for run in list_runs(project, "campaign")}
    brought = {path.name: path for path in sorted((project.root / "calibrations").glob("[!.]*.json"))}
    return {name: path for name, path in campaigns.items() if path.exists()} | brought


def keep_set(project: Project, cases: Path) -> str:
    """Fit the mixtures of a table of cases, keep them in the project, and give their name."""
    from pipelines.calibration.reading import open_set

    names = (f"{cases.stem.lstrip('.')}{f'-{number}' * (number > 1)}.json" for number in count(1))
    name = next(name for name in names if name not in saved_sets(project))
    open_set(cases).save(project.root / "calibrations" / name)
    return name
