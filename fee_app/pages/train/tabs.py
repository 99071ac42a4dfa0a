"""The Train page's tabs. Each function returns the cards of one."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fee_app.components.flex import Flex, Part
from fee_app.pages.train.state import TrainState
from fee_app.plots.incidence import INCIDENCE_KEY, incidence_figures
from fee_app.plots.training import LearningCurves, performance
from fee_app.ui.cards import figure_card, table_card
from fee_app.ui.facets import facet_card
from fee_app.ui.galleries import gallery, show_images
from fee_app.ui.layout import box
from fee_app.ui.picking import when_picked
from fee_app.ui.runs import run_row_buttons
from fee_app.ui.visit import Visit
from pipelines.cnn import metrics
from pipelines.cnn.card import stored_card
from pipelines.cnn.incidence import consensus_fees, incidence
from pipelines.cnn.models import chosen_run, ensemble_file, frozen_labels, history
from pipelines.cnn.schema import THRESHOLD
from pipelines.cnn.scores import flipped, provenance
from pipelines.cnn.shares import no_verdict_sentence
from pipelines.cnn.starter import STARTER
from pipelines.errors import UserError
from pipelines.jobs.runs import Run
from pipelines.labels.queues import ChosenBy
from pipelines.library.catalog import among, catalog
from pipelines.library.facets import in_words
from pipelines.words import counted

CLASS_NAMES = {1: "FEE", 0: "non-FEE"}  # In the order of the confusion matrix's rows and columns.
RUN_TITLES = {"run": "Run", "name": "Name", "recipe": "Recipe"}
USE_DEFINITIONS = {"Active": "The run that every page uses.", "Pinned": "It stays active whatever is trained later."}


def statistics(visit: Visit, state: TrainState) -> list[Part]:
    if frozen_labels(state.run) is None and (card := stored_card(ensemble_file(state.run))).metrics:
        caption = f"It came with these, which were not measured on this project. {card.basis}"
        table = pd.DataFrame([card.metrics]).round(3)
        return [table_card(visit, "Statistics", table, caption, definitions=metrics.DEFINITIONS)]
    found = metrics.evaluate(visit.project, state.run)
    sources = pd.Index([state.run.id, "Ricarte et al."], name="Source")
    table = pd.DataFrame([found.statistics, metrics.PUBLISHED], sources).reset_index()
    caption = "Out of fold, at a threshold of 0.5. The published row is the paper's Table 2, for its own library."
    shown = _three_decimals(table)
    ours = table_card(visit, "Statistics", table, caption, shown=shown, definitions=metrics.DEFINITIONS)
    return [_confusion_card(visit, state.run, found.rows), ours]


def curves(visit: Visit, state: TrainState) -> list[Part]:
    found = metrics.evaluate(visit.project, state.run)
    figures = performance(found)

    def open_bin(picked: pd.DataFrame) -> None:
        number = picked["bin"].iloc[0]
        rows = found.rows[metrics.probability_bin(found.rows["probability"]) == number]
        title = f"P(FEE) from {number / metrics.BINS:.1f} to {(number + 1) / metrics.BINS:.1f}"
        show_trained_images(visit, state.run, rows, title, ChosenBy.SCORES)

    when_picked(figures.calibration, open_bin)
    key = "Faint lines are single folds, and a star is the threshold of 0.5. Bars are 95% intervals."
    caption = f"{key} {metrics.evaluation_caption(visit.project, state.run)}"
    return [figure_card(visit, "ROC, precision-recall and calibration", list(figures), caption)]


def learning(visit: Visit, state: TrainState) -> list[Part]:
    epochs = history(state.run)
    if epochs.empty:
        raise UserError("This detector was not trained in this project, so it has no learning curves here.")
    caption = f"Each line is one of the five folds. {provenance(visit.project, state.run)}"
    figures = LearningCurves(epochs).figures
    return [figure_card(visit, f"Learning curves of {state.run.id}", figures, caption, data=epochs)]


def incidence_by_model(visit: Visit, state: TrainState) -> list[Part]:
    facets = state.axes.facets
    table = incidence(visit.project, state.run.id, facets)

    def open_model(model: pd.Series) -> None:
        images = consensus_fees(visit.project, state.run.id, model, facets)
        title = f"Consensus FEEs: {in_words(model[facets.group_keys()].to_dict())}"
        show_images(visit, images, title, chosen_by=ChosenBy.SCORES, run=state.run)

    rows = incidence_figures(table, across=state.axes.across, panels=state.axes.panels)
    if not rows:
        raise UserError(f"No scored image among these has a known {state.axes.across}. Set it on the Library page.")
    left_out = no_verdict_sentence(table["no_verdict"].sum())
    caption = f"{INCIDENCE_KEY} {provenance(visit.project, state.run)} {left_out}"
    return [facet_card(visit, "FEE incidence", [plot for plots in rows for plot in plots], table, caption, open_model)]


def comparison(visit: Visit, state: TrainState) -> list[Part]:
    if state.other is None or state.other == state.run:
        raise UserError("Choose another run under “Compare with” to see the images on which the two differ.")
    before = state.other.id
    after = state.run.id
    images = flipped(visit.project, before, after)
    gained = int(images["now"].sum())
    lost = len(images) - gained
    caption = f"From {before} to {after}, {counted(gained, 'image[s]')} became FEE and {lost:,} stopped being FEE."
    runs = metrics.run_table(visit.project)
    both = runs[runs["run"].isin([before, after])]
    shown = _three_decimals(both[[*RUN_TITLES, *metrics.STATISTICS]]).rename(columns=RUN_TITLES)
    table = table_card(visit, "Two runs", both, caption, shown=shown, definitions=metrics.DEFINITIONS)
    title = f"Flipped from {before} to {after}"
    pictures = gallery(visit, images, title, chosen_by=ChosenBy.SCORES, run=state.run, before=state.other, size=10)
    return [table, box(*pictures)]


def all_runs(visit: Visit, state: TrainState, *, show_run: Callable[[str], None]) -> list[Part]:
    """Returns the table of runs from the newest. A click on a row calls `show_run` with its id."""
    table = metrics.run_table(visit.project).loc[lambda runs: runs["run"] != STARTER][::-1]
    if table.empty:
        raise UserError("The project has no run of its own yet, so it uses the starter detector.")
    runs = [chosen_run(visit.project, name) for name in table["run"]]
    titles = RUN_TITLES | {"active": "Active", "pinned": "Pinned", "ROC-AUC": "ROC-AUC", "F1": "F1"}
    card = table_card(
        visit,
        "All runs",
        table,
        f"A row shows its run. At present that is {state.run.id}.",
        shown=_three_decimals(table)[list(titles)].rename(columns=titles),
        picked=lambda place, _column: show_run(runs[place].id),
        definitions=metrics.DEFINITIONS | USE_DEFINITIONS,
        buttons=run_row_buttons(visit, runs, changed=lambda: None),  # The page follows the runs by itself.
    )
    return [card]


def show_trained_images(visit: Visit, run: Run, rows: pd.DataFrame, title: str, chosen_by: ChosenBy) -> None:
    """Open some rows of a run's training table, with that run's labels and scores."""
    table = catalog(visit.project)
    images = table[table["reference"] & among(table["image_id"], rows["image_id"])].drop_duplicates("image_id")
    show_images(visit, images, title, chosen_by=chosen_by, run=run)


def _three_decimals(table: pd.DataFrame) -> pd.DataFrame:
    """Returns a table with its statistics rounded as the paper's are."""
    return table.round(dict.fromkeys(metrics.STATISTICS, 3))


def _confusion_card(visit: Visit, run: Run, rows: pd.DataFrame) -> Flex:
    names = list(CLASS_NAMES.values())
    # Each image's row and column of the matrix.
    labelled = np.where(rows["fee"] == 1, 0, 1)
    scored = np.where(rows["probability"] > THRESHOLD, 0, 1)
    counts = np.zeros((2, 2), int)
    np.add.at(counts, (labelled, scored), 1)

    def open_cell(place: int, column: int) -> None:
        if column == 0:  # It holds the rows' names.
            return
        in_cell = (labelled == place) & (scored == column - 1)
        title = f"Labelled {names[place]}, scored {names[column - 1]}"
        show_trained_images(visit, run, rows[in_cell], title, ChosenBy.SCORES | ChosenBy.LABELS)

    matrix = pd.DataFrame(counts, pd.Index(names, name="Label"), [f"Scored {name}" for name in names]).reset_index()
    errors_are_warm = np.array([[-1, 1], [1, -1]])
    shades = np.insert(errors_are_warm * counts / counts.max(), 0, 0, axis=1)
    caption = "Blue cells are right and orange ones wrong. A cell opens its images."
    return table_card(visit, "Confusion matrix", matrix, caption, picked=open_cell, shades=shades)
