"""The home page: where the project stands, what comes next, and everything that can be downloaded."""

from typing import NamedTuple

import numpy as np

from fee_app.components.flex import Part
from fee_app.components.gallery import Gallery
from fee_app.pages.overview.downloads import ReportFields, project_downloads
from fee_app.pages.overview.tracks import section_title, track
from fee_app.ui.answer import Finding, answer
from fee_app.ui.cards import Download, heading
from fee_app.ui.layout import WIDE, box, column, fixed, note, row
from fee_app.ui.live import live_column, updated_column
from fee_app.ui.visit import Visit
from pipelines.calibration.stored import saved_sets
from pipelines.cnn.scores import provenance, scores_and_labels_version, scores_version
from pipelines.jobs.runs import list_runs
from pipelines.library.captions import captions
from pipelines.library.catalog import is_current
from pipelines.overview.eruptions import eruption_steps, longest_event, movie_events
from pipelines.overview.fits import fit_steps
from pipelines.overview.steps import Step
from pipelines.project.folder import Project

WHAT_A_FEE_IS = (
    "In a flux eruption event (FEE), magnetic flux that has piled up on a black hole escapes, and pushes the"
    " glowing gas aside. An image then shows a dark cavity that reaches in to the shadow."
)
STRIP = 8  # frames
IN_A_ROW = f".gallery {{ grid-template-columns: repeat({STRIP}, 1fr) !important; }}"


class Standing(NamedTuple):
    steps: dict[str, Step]  # by title
    downloads: list[Download]


def build(visit: Visit) -> Part:
    project = visit.project
    report = ReportFields(visit)
    listed = box()
    report_holder = column()

    def version() -> object:
        statuses = {run.id: run.status() for run in list_runs(project)}
        jobs = [(name, status.state, status.stage) for name, status in statuses.items()]
        return scores_and_labels_version(project), is_current(project), jobs, list(saved_sets(project))

    def compute() -> Standing:
        steps = {step.title: step for step in eruption_steps(project)}
        return Standing(steps, project_downloads(visit, report.download()))

    def show(standing: Standing) -> list[Part]:
        links = [heading(visit, download.name, download, kind="listed") for download in standing.downloads]
        listed.objects = links or [note("Labels, scores and the report will be here.")]
        offers_report = any(download.name == report.download().name for download in standing.downloads)
        report_holder.objects = [report_card] if offers_report else []
        return _answer_and_steps(visit, standing)

    top = updated_column(visit, compute, show, version=version)
    eruption = live_column(visit, lambda: _eruption(project), version=lambda: scores_version(project), quiet=True)
    fits = live_column(visit, lambda: [track(fit_steps(project))], version=version, quiet=True)
    fits_and_downloads = row(
        column(section_title("From an observation to a calibrated fit"), fits),
        column(section_title("Downloads"), listed, styles=fixed("calc(40% - 6px)")),
    )
    report_card = report.card()
    return column(top, eruption, fits_and_downloads, report_holder)


def _answer_and_steps(visit: Visit, standing: Standing) -> list[Part]:
    first = _first(standing.steps)
    sentence = f"{_progress(standing.steps)} Next, {first.action[0].lower()}{first.action[1:]}."
    finding = Finding(sentence=sentence, background=WHAT_A_FEE_IS, downloads=standing.downloads)
    steps = track(list(standing.steps.values()), first=first)
    return [answer(visit, finding), section_title("From images to eruptions"), steps]


def _first(steps: dict[str, Step]) -> Step:
    """Returns the step to take next: the first that can start, or else one that is stale, or else the movie."""
    for state in ("next", "attention"):
        for step in steps.values():
            if step.state == state:
                return step
    return steps["Events"] if steps["Events"].state == "done" else steps["Images"]


def _progress(steps: dict[str, Step]) -> str:
    images = steps["Images"]
    events = steps["Events"]
    if not images.number:
        return "This project has no images yet."
    if events.number:
        return f"The detector finds {events.number} {events.meaning} in this project's main movie."
    if steps["Detector"].number:
        return f"A detector is ready for the {images.number} {images.meaning}."
    return f"This project has {images.number} {images.meaning}, and {steps['Labels'].number or 'no'} labels."


def _eruption(project: Project) -> list[Part]:
    """Returns frames from before the longest eruption until after it, or nothing if the detector has found none."""
    movie = movie_events(project)
    if movie is None or movie.events.empty:
        return []
    event = longest_event(movie)
    margin = (event["end"] - event["start"]) / 3
    times = np.linspace(event["start"] - margin, event["end"] + margin, STRIP)
    rows = movie.rows.iloc[np.unique(np.searchsorted(movie.rows["clock"], times).clip(max=len(movie.rows) - 1))]
    cards = [
        {"id": item, "caption": caption, "badge": f"t = {time:,.0f} t_g", "kind": "", "synthetic": bool(synthetic)}
        for item, caption, time, synthetic in zip(
            rows.index, captions(rows), rows["clock"], rows["synthetic"], strict=True
        )
    ]
    title = f"The longest eruption, from t = {event['start']:,.0f} to {event['end']:,.0f} t_g"
    caption = f"t_g = GM/c³ is the black hole's unit of time. {provenance(project)}"
    return [section_title(title), Gallery(cards=cards, stylesheets=[IN_A_ROW], **WIDE), note(caption)]
