"""What the Train page opens with: how good the shown run is, in a sentence and in one figure."""

from functools import partial
from pathlib import Path

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.train.limits import starter_results
from fee_app.pages.train.state import TrainState
from fee_app.pages.train.tabs import CLASS_NAMES, incidence_by_model, show_trained_images
from fee_app.plots.training import log_odds_bin, probability_histogram
from fee_app.ui.answer import Finding, Headline, answer
from fee_app.ui.cards import Download, figure_card
from fee_app.ui.frame import fill_window
from fee_app.ui.live import Remedy, empty
from fee_app.ui.picking import when_picked
from fee_app.ui.visit import Visit
from pipelines.cnn.metrics import Evaluation, evaluate
from pipelines.cnn.models import active_run, pinned_run, ready_runs
from pipelines.cnn.scores import provenance, score_table, scores, staleness, unfamiliar_note
from pipelines.cnn.starter import is_starter
from pipelines.cnn.training_set import training_table
from pipelines.errors import UserError
from pipelines.jobs.launch import running
from pipelines.jobs.runs import Run
from pipelines.labels.queues import ChosenBy
from pipelines.labels.resolution import lost_labels_warning
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project
from pipelines.tables.writing import write_table
from pipelines.words import agreeing


def opening(visit: Visit, state: TrainState) -> list[Part]:
    """Returns the top of the page. In a project without a run of its own, it also says what one needs."""
    parts: list[Part] = [answer(visit, finding(visit.project, state))]
    if not ready_runs(visit.project) and not running(visit.project, "train"):
        parts.append(_next_step(visit))
    return parts


def finding(project: Project, state: TrainState) -> Finding:
    """Returns the shown run's performance out of fold, or how many FEEs it finds if it cannot be judged here."""
    run = state.run
    cautions = [_inactive_notice(project, run), staleness(project, run), lost_labels_warning(project)]
    cautions.append(unfamiliar_note(project, run))
    downloads = [
        Download("Scores of all images", [".csv"], lambda path: write_table(score_table(project, run.id), path)),
        Download(f"Networks of {run.id}", [".safetensors"], partial(_export_networks, project, run)),
    ]
    try:
        found = evaluate(project, run)
    except UserError as reason:
        sentence, headlines = _what_it_finds(project, run)
        cautions.append(str(reason))
        if synthetic := catalog(project).query("reference")["synthetic"].sum():
            cautions.append(f"{synthetic:,} of the images are synthetic.")
    else:
        sentence, headlines = _how_good_it_is(found)
        cautions += found.cautions
    basis = provenance(project, run)
    return Finding(sentence=sentence, headlines=headlines, basis=basis, cautions=cautions, downloads=downloads)


def main_figure(visit: Visit, state: TrainState) -> list[Part]:
    """Returns the histogram of out-of-fold probabilities by label, whose bars open their images.

    An imported run has no such probabilities, and shows its incidence instead. The starter shows its own tests.
    """
    if is_starter(state.run):
        return [starter_results(visit)]
    if state.run.kind == "import":
        return incidence_by_model(visit, state)
    found = evaluate(visit.project, state.run)
    rows = found.rows

    def open_bar(picked: pd.DataFrame) -> None:
        bar = picked.iloc[0]
        inside = (log_odds_bin(rows["probability"]) == bar["bin"]) & (rows["fee"] == bar["fee"])
        title = f"Labelled {CLASS_NAMES[bar['fee']]}, with P(FEE) near {rows.loc[inside, 'probability'].median():.4f}"
        show_trained_images(visit, state.run, rows[inside], title, ChosenBy.SCORES | ChosenBy.LABELS)

    plot = when_picked(fill_window(probability_histogram(found), reserved=380), open_bar)
    caption = f"Run {state.run.id}, on {found.basis}. Bars on the wrong side of 0.5 are errors; a bar opens its images."
    table = rows[["path", "frame", "image_id", "fold", "fee", "probability"]]
    return [figure_card(visit, "How the detector scores the labelled images", plot, caption, data=table)]


def _next_step(visit: Visit) -> Part:
    if catalog(visit.project).empty:
        return empty(visit, "The project has no images to score or to learn from.", Remedy("Add images", "library"))
    try:
        rows = training_table(visit.project, None, 0)
    except UserError as shortage:
        return empty(visit, str(shortage), Remedy("Label some images", "label"))
    return empty(visit, f"{rows['view'].nunique():,} labels are ready. Choose a recipe, and press Train.")


def _how_good_it_is(found: Evaluation) -> tuple[str, list[Headline]]:
    values = found.statistics
    if pd.isna(values["precision"]):
        sentence = "The detector finds none of the held-out FEE images."
    else:
        sentence = f"The detector finds {values['TPR']:.0%} of held-out FEE images,"
        sentence += f" and {values['precision']:.0%} of its finds are right."
    eruptions = found.rows["event"].nunique()
    headlines = [
        Headline(f"{values['ROC-AUC']:.3f}", "ROC-AUC, where 1 is perfect"),
        Headline(f"{values['F1']:.2f}", "F1, where 1 is perfect"),
        Headline(f"{len(found.rows):,}", "images judged"),
        Headline(f"{eruptions:,}", agreeing(eruptions, "separate eruption[s]")),
    ]
    return sentence, headlines


def _what_it_finds(project: Project, run: Run) -> tuple[str, list[Headline]]:
    name = "The starter detector" if is_starter(run) else "This detector"
    scored = scores(project, run)[catalog(project)["reference"]]
    is_outside = scored["outside_training_range"].dropna()
    if is_outside.empty:
        return f"{name} has scored no image yet.", []
    consensus = scored["consensus"].dropna()
    headlines = [
        Headline(f"{len(is_outside):,}", "images scored"),
        Headline(f"{consensus.sum():,.0f}", "FEE by consensus"),
        Headline(f"{is_outside.sum():,.0f}", "unfamiliar, with no verdict"),
    ]
    if consensus.empty:
        return f"{name} gives no verdict, since all these images are unfamiliar to it.", headlines
    return f"{name} sees a FEE in {consensus.mean():.0%} of the images that are familiar to it.", headlines


def _inactive_notice(project: Project, run: Run) -> str:
    """Returns a sentence if the other pages use another run than this."""
    active = active_run(project)
    if active == run:
        return ""
    return f"The other pages use run {active.title}, which is {'pinned' if pinned_run(project) else 'the newest'}."


def _export_networks(project: Project, run: Run, path: Path) -> None:
    from pipelines.cnn.exporting import export_ensemble

    export_ensemble(project, path, run.id)
