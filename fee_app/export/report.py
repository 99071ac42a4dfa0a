"""A project's report: each entry as files, a page that shows them all, and a manuscript that inputs them."""

import html
import tempfile
import zipfile
from datetime import date
from pathlib import Path
from pkgutil import resolve_name

from fee_app.export import aastex
from fee_app.export.report_entry import write_entry
from fee_app.export.report_settings import ReportSettings, Request, Section
from pipelines.bundle.layout import REFERENCES
from pipelines.cnn.scores import provenance, staleness
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.indexing_job import indexed_and_scored
from pipelines.jobs.cores import using_cores_of
from pipelines.jobs.progress import Progress, silent
from pipelines.labels.resolution import lost_labels_warning
from pipelines.library.catalog import catalog
from pipelines.library.series import series_rows
from pipelines.overview.examples import example_images
from pipelines.project.folder import Project
from pipelines.signatures.features import Choice

PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>FEE report</title>
<style>
  body {{ max-width: 980px; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; color: #17202c }}
  h2 {{ margin-top: 2em; font-size: 18px }}
  p {{ color: #4a5668 }}
  img {{ display: block; width: 100% }}
  img.single {{ width: 47% }}
  table {{ border-collapse: collapse; font-size: 13px }}
  td, th {{ padding: 3px 10px; border-bottom: 1px solid #d3dae4; text-align: left }}
  .basis {{ font-size: 13px }}
  .skipped {{ color: #a05a00 }}
</style>
<h1>{title}</h1>
<p>{basis}</p>
<p>Figures and tables are numbered as in Ricarte et al. Their contents are this project's, not that paper's results.</p>
{skipped}
{sections}
</html>
"""


def write_report(
    project: Project,
    folder: str | Path,
    settings: ReportSettings | None = None,
    *,
    choice: Choice | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Write report.html, report.tex and each entry's own files. Return what was skipped and why, one line each.

    `choice` says which images, features and labels the signatures rest on.
    """
    folder = Path(folder).expanduser()
    request = Request(project, settings or ReportSettings(), choice)
    indexed_and_scored(project, progress)
    _check_names(request)
    sections = request.settings.sections()
    written: dict[str, str] = {}
    skipped = []
    with using_cores_of(project):
        for done, section in enumerate(sections):
            progress(section.title, done, len(sections))
            try:
                written |= _write_section(section, request, folder)
            except UserError as error:
                skipped.append(f"{section.title}: {error}")

    title = f"Flux Eruptions in {project.root.name}"
    basis = _basis(project, choice)
    page = PAGE.format(
        title=html.escape(title),
        basis=html.escape(basis),
        skipped="\n".join(f'<p class="skipped">Skipped {html.escape(line)}</p>' for line in skipped),
        sections="\n".join(written.values()),
    )
    texts = {
        REFERENCES.name: REFERENCES.read_text(encoding="utf-8"),
        "report.tex": aastex.document(title, basis, list(written)),
        "report.html": page,
    }
    for name, text in texts.items():
        with atomic(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")
    return skipped


def write_report_archive(
    project: Project, path: Path, choice: Choice | None = None, settings: ReportSettings | None = None
) -> None:
    """Write the report as one ZIP file, which holds it in a folder called report."""
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        write_report(project, folder, settings, choice=choice)
        for file in sorted(Path(folder).iterdir()):
            archive.write(file, f"report/{file.name}")


def _check_names(request: Request) -> None:
    """Refuse a series or an example that the library lacks, before anything is drawn."""
    for name in request.settings.series:
        series_rows(catalog(request.project), name)
    if request.settings.examples:
        example_images(request.project, request.settings.examples)


def _write_section(section: Section, request: Request, folder: Path) -> dict[str, str]:
    """Write a section's entries, and return each as HTML by the name of its files. Later ones are numbered."""
    written = {}
    for number, entry in enumerate(resolve_name(f"fee_app.export.{section.maker}")(request), start=1):
        stem = section.stem if number == 1 else f"{section.stem}-{number}"
        heading = f"<h2>{html.escape(section.title)}</h2>" if number == 1 else ""
        written[stem] = heading + write_entry(entry, folder / stem, width=request.settings.width)
    return written


def _basis(project: Project, choice: Choice | None) -> str:
    """Return the report's date and what it rests on, in words."""
    table = catalog(project)
    sentences = [
        f"{date.today()}.",
        f"{len(table):,} images, of which {table['synthetic'].sum():,} are synthetic.",
        provenance(project),
        staleness(project),
        lost_labels_warning(project),
    ]
    if choice is not None and (settings := choice.model_dump_json(exclude_defaults=True)) != "{}":
        sentences.append(f"The signatures were made with the settings {settings}.")
    return " ".join(filter(None, sentences))
