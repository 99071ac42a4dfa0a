"""Write a project's labels, guideline, detector, settings and results as one ZIP file. The images stay out."""

import hashlib
import platform
import shutil
import zipfile
from importlib.metadata import version
from pathlib import Path

from pipelines.bundle import layout
from pipelines.bundle.layout import Checksum, Manifest
from pipelines.bundle.redacting import Redaction
from pipelines.bundle.results import write_results
from pipelines.bundle.staging import has_results, redaction_for, stage
from pipelines.cnn.models import active_run
from pipelines.cnn.scores import staleness
from pipelines.cnn.starter import STARTER_FILE, is_starter
from pipelines.errors import UserError
from pipelines.files import atomic, draft_folder
from pipelines.indexing_job import indexed_and_scored
from pipelines.jobs.progress import Progress, silent
from pipelines.jobs.runs import list_runs
from pipelines.labels.database import now
from pipelines.labels.guideline import guideline
from pipelines.labels.resolution import lost_labels_warning
from pipelines.library.catalog import catalog
from pipelines.library.relocation import EXPECTED_COLUMNS
from pipelines.project.folder import Project

PACKAGES = "fee-app", "numpy", "scipy", "pandas", "torch", "scikit-learn", "numba", "astropy", "xarray"
COMPRESSED_ALREADY = ".parquet", ".safetensors"


def write_bundle(
    project: Project, path: str | Path, *, anonymous: bool = False, progress: Progress = silent
) -> list[str]:
    """Write a bundle, and return sentences on what its author should know before sharing it.

    It never holds the project's key, invitations or logs. An `anonymous` one has numbers in place of people's names,
    and no notes on labels.
    """
    path = Path(path).expanduser()
    if path.suffix != ".zip":
        raise UserError(f"{path}: A bundle is written as one file whose name ends in .zip.")
    indexed_and_scored(project, progress)
    redaction = redaction_for(project, anonymous=anonymous)
    origins = [] if anonymous else _source_folders(project)
    with atomic(path) as draft, draft_folder(path.parent) as scratch:
        progress("Copying the labels and runs", 0, 0)
        staged = stage(project, scratch, redaction, anonymous=anonymous)
        progress("Computing the tables", 0, 0)
        _write_record(staged, redaction.of_paths())
        cautions = [_export_detector(staged), *_cautions(project), _names_left(staged, redaction)]
        progress("Compressing", 0, 0)
        _pack(staged.root, draft, anonymous=anonymous, origins=origins)
    return list(filter(None, cautions))


def _source_folders(project: Project) -> list[str]:
    paths = [project.absolute(source.path) for source in project.settings.sources]
    return sorted({str(path.parent if path.is_file() else path) for path in paths})


def _write_record(staged: Project, redaction: Redaction) -> None:
    write_results(staged, staged.root / layout.RESULTS, redaction)
    images = redaction.table(catalog(staged)[list(EXPECTED_COLUMNS)])
    images.to_parquet(staged.root / layout.IMAGE_LIST, index=False)
    latest = guideline(staged)
    examples = [f"Example of {each['label']}: {each['path']}, frame {each['frame']}" for each in latest.examples]
    paragraphs = [f"Guideline, version {latest.version}", latest.text, *examples]
    (staged.root / layout.GUIDELINE).write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    shutil.copyfile(layout.REFERENCES, staged.root / layout.REFERENCES.name)


def _export_detector(staged: Project) -> str:
    """Write the active detector as a file that needs no project. Returns why that failed, or nothing."""
    if is_starter(active_run(staged)):  # A later release may ship another.
        shutil.copyfile(STARTER_FILE, staged.root / layout.DETECTOR)
        return ""
    from pipelines.cnn.exporting import export_ensemble

    try:
        export_ensemble(staged, staged.root / layout.DETECTOR)
    except UserError as error:
        return f"The detector is among the runs, but {layout.DETECTOR} is left out. {error}"
    return ""


def _cautions(project: Project) -> list[str]:
    unfinished = [run.id for run in list_runs(project) if run.kind != "index" and not has_results(run)]
    left_out = f"These runs have not finished, and are left out: {', '.join(unfinished)}." if unfinished else ""
    return [left_out, staleness(project), lost_labels_warning(project)]


def _names_left(staged: Project, redaction: Redaction) -> str:
    """Return a sentence if someone's name is part of a file's or a simulation's, which results depend on."""
    if not redaction.pseudonyms:
        return ""
    images = catalog(staged)
    calibrations = [path.name for path in staged.root.glob("calibrations/*")]
    for text in [*images["simulation"].unique(), *calibrations, *map(redaction.path, images["path"].tolist())]:
        if redaction.words(text) != text:
            return f"Files and simulations keep their names, and “{text}” holds a person's. Rename it to hide that."
    return ""


def _pack(folder: Path, path: Path, *, anonymous: bool, origins: list[str]) -> None:
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*")) if file.is_file()}
    files = {name: file for name, file in files.items() if layout.belongs(name)}
    manifest = Manifest(
        kind=layout.KIND,
        format=layout.FORMAT,
        created=now(),
        anonymous=anonymous,
        versions={"python": platform.python_version()} | {name: version(name) for name in PACKAGES},
        origins=origins,
        files={name: _checksum(file) for name, file in files.items()},
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2, strict_timestamps=False) as archive:
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
        for name, file in files.items():
            archive.write(file, name, zipfile.ZIP_STORED if file.suffix in COMPRESSED_ALREADY else None)


def _checksum(path: Path) -> Checksum:
    with path.open("rb") as file:
        return Checksum(size=path.stat().st_size, sha256=hashlib.file_digest(file, "sha256").hexdigest())
