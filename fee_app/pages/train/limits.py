"""The Train page's cards on where a detector fails: unfamiliar images, and whole simulations that it never saw."""

from collections.abc import Callable

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.train.state import TrainState
from fee_app.ui.cards import heading, table_card
from fee_app.ui.galleries import gallery, show_images
from fee_app.ui.layout import box, note
from fee_app.ui.live import empty
from fee_app.ui.visit import Visit
from pipelines.cnn import holdout
from pipelines.cnn.schema import THRESHOLD
from pipelines.cnn.score_files import stored_scores
from pipelines.cnn.scores import unfamiliar_note, unfamiliar_reasons
from pipelines.cnn.starter import STARTER_RESULTS
from pipelines.jobs.runs import Run
from pipelines.labels.queues import ChosenBy
from pipelines.library.catalog import among, catalog

TITLES = {
    "images_of": "Images",
    "left_out": "Left out",
    "fee": "FEE",
    "non_fee": "Non-FEE",
    "images": "Images judged",
    "eruptions": "Eruptions",
    "F1": "F1",
    "recall": "Recall",
    "false_alarms": "False alarms",
    "no_verdict_fee": "FEE, no verdict",
    "no_verdict_non_fee": "Non-FEE, no verdict",
    "F1_forced": "F1 if forced",
    "F1_time": "F1 by time",
    "F1_fwhm": "F1 by size",
    "F1_time_at_best": "By time, at best",
    "F1_fwhm_at_best": "By size, at best",
}
AT_BEST = {
    "F1_time_at_best": "F1 of the range of times that is chosen with the answers in hand.",
    "F1_fwhm_at_best": "F1 of the range of image sizes that is chosen with the answers in hand.",
}
DEFINITIONS = {TITLES[name]: words for name, words in (holdout.DEFINITIONS | AT_BEST).items()}


def starter_results(visit: Visit) -> Part:
    """Returns the card of how the starter detector did on images that it never saw."""
    caption = (
        "These were measured before it shipped, not on this project. MAD_a+0.2 and mad-movie are coarse GRMHD"
        " simulations with one eruption each, labelled by a rule and by a model. Angles are from face-on, and beyond"
        " 60° it gives no verdict on a movie. Its recipe was chosen with these results in view, so expect a little"
        " less. The Review page sets it beside your own labels."
    )
    return _results_card(
        visit, "The starter detector on images that it never saw", pd.read_csv(STARTER_RESULTS), caption
    )


def unfamiliar(visit: Visit, state: TrainState) -> list[Part]:
    """Returns the images on which the shown run gives no verdict, which can be made a queue."""
    project = visit.project
    validity = stored_scores(project, state.run).validity
    valid_range = validity.words() if validity else "Press “Score new images” to find its range."
    table = catalog(project)
    images = table[table["reference"] & (unfamiliar_reasons(project, state.run) != "")]
    if images.empty:
        return [
            box(heading(visit, "Unfamiliar images"), note(f"None of the scored images is unfamiliar. {valid_range}"))
        ]
    advice = "Label some of them and train again, and the new detector will know their kind."
    words = note(f"{unfamiliar_note(project, state.run)} {valid_range} {advice}")
    return [box(*gallery(visit, images, "Unfamiliar images", chosen_by=ChosenBy.SCORES, run=state.run, size=10), words)]


def left_out(visit: Visit, state: TrainState) -> list[Part]:
    """Returns the newest test by simulation and the newest by inclination."""
    newest = {run.spec["by"]: run for run in holdout.finished_holdouts(visit.project)}
    if not newest:
        words = (
            "Five folds mix every simulation and camera into training. To see how a recipe does on one that it never"
            " saw, open “Test on unseen images” at the side, and press Test."
        )
        return [empty(visit, words)]
    return [_holdout_card(visit, by, run) for by, run in newest.items()]


def _holdout_card(visit: Visit, by: str, run: Run) -> Part:
    table, basis = holdout.holdout_table(visit.project, run.id)

    def open_errors(place: int, _column: int) -> None:
        name = table["left_out"].iloc[place]
        rows = holdout.held_out_answers(run)
        is_wrong = rows["unfamiliar"] | ((rows["probability"] > THRESHOLD) != rows["fee"])
        wrong = rows[is_wrong & ((rows["group"] == name) | (place == len(table) - 1))]
        images = catalog(visit.project).query("reference").drop_duplicates("image_id")
        title = f"{name}: wrong or without a verdict when left out"
        show_images(
            visit,
            images[among(images["image_id"], wrong["image_id"])],
            title,
            chosen_by=ChosenBy.SCORES | ChosenBy.LABELS,
        )

    caption = f"{basis} A row opens the images that were wrong or got no verdict."
    return _results_card(visit, f"Leaving out one {by} at a time", table, caption, picked=open_errors)


def _results_card(
    visit: Visit, title: str, table: pd.DataFrame, caption: str, picked: Callable[[int, int], None] | None = None
) -> Part:
    shown = table[[name for name in TITLES if name in table]].round(3).rename(columns=TITLES)
    return table_card(visit, title, table, caption, shown=shown, picked=picked, definitions=DEFINITIONS)
