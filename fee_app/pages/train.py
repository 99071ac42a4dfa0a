"""The Train page: start a run, watch it learn, judge it out of fold, and compare it with another."""

from typing import Any

import numpy as np
import pandas as pd

from fee_app.pages.images import gallery, show_images
from fee_app.pages.parts import (
    box,
    button,
    column,
    figure_card,
    fixed,
    heading,
    note,
    number,
    row,
    select,
    table_card,
    text,
    toolbar,
    view,
    when_picked,
)
from fee_app.pages.visit import Visit
from fee_app.plots.training import curve_data, incidence_figures, learning, performance
from pipelines.cnn import metrics
from pipelines.cnn.jobs import ImportSpec, ScoreSpec, TrainSpec
from pipelines.cnn.models import KINDS, chosen_run, history, models, pin_run
from pipelines.cnn.scores import flipped, provenance, scores, scores_version, staleness
from pipelines.jobs.runs import Run, list_runs
from pipelines.labels import resolution
from pipelines.library.catalog import among, catalog

RECIPES = {
    "standard: a fine-tune, minutes": "standard",
    "quick: heads only, seconds": "quick",
    "paper: section III, wants a GPU": "paper",
}
RUNS = {"run": "Run", "active": "Active", "recipe": "Recipe", "ROC-AUC": "ROC-AUC", "F1": "F1", "origin": "Labels"}


def build(visit: Visit) -> Any:
    project = visit.project
    shown, other = (
        visit.keep("run", select("Show", _runs(visit, "The active run"))),
        visit.keep("other", select("Compare with", _runs(visit, "Nothing"))),
    )

    def version() -> object:
        return [(run.id, run.status().state) for run in list_runs(project, *KINDS, "score")], scores_version(project)

    def relist(_: object) -> None:
        shown.options, other.options = _runs(visit, "The active run"), _runs(visit, "Nothing")

    def run() -> Run:
        return chosen_run(project, shown.value or None)

    owner = {"disabled": not visit.person.is_owner}
    actions = [
        button("Make active", lambda: visit.as_owner(lambda: pin_run(project, shown.value or None)), **owner),
        button("Score new images", lambda: visit.start(ScoreSpec(run=shown.value or None)), **owner),
    ]
    visit.follow(lambda: None, relist, version=version)
    stale = view(
        visit, lambda: [note(staleness(project), "warning")], version=lambda: (version(), resolution.version(project))
    )
    return column(
        row(_form(visit), box(toolbar(shown, other, *actions), stale)),
        _curves(visit, shown),
        view(
            visit, lambda: _comparison(visit, run(), other.value) if other.value else [], shown, other, version=version
        ),
        view(visit, lambda: _judged(visit, run()), shown, version=version, remedy=("Label some images", "label")),
        view(
            visit, lambda: [*_incidence(visit, run()), _listed(visit, run(), shown)], shown, version=version, quiet=True
        ),
    )


def _runs(visit: Visit, first: str) -> dict[str, str]:
    return {first: ""} | {run.id: run.id for run in models(visit.project)[::-1]}


def _form(visit: Visit) -> Any:
    recipe, epochs, seed = (
        select("Recipe", RECIPES, 255),
        number("Epochs", 0, 80, placeholder="usual"),
        number("Seed", 0, 60),
    )
    labels = select(
        "Labels", {"The project's order": ""} | {name: name for name in resolution.annotators(visit.project)}, 170
    )
    scheduler, files = (
        text("Dask scheduler", "this machine", 140),
        text("Ensemble on the server", "a .safetensors, or five .pth with commas", 310),
    )
    epochs.value = None

    def train() -> None:
        chosen: dict[str, Any] = {
            "annotators": [labels.value] if labels.value else None,
            "scheduler": scheduler.value or None,
        }
        visit.start(TrainSpec(recipe=recipe.value, epochs=epochs.value or None, seed=seed.value, **chosen))

    def bring_in() -> None:
        visit.start(ImportSpec(files=[name.strip() for name in files.value.split(",") if name.strip()]))

    owner = {"disabled": not visit.person.is_owner}
    first, second = (
        toolbar(recipe, labels, epochs, seed, button("Train", train, primary=True, **owner)),
        toolbar(scheduler, files, button("Import", bring_in, **owner)),
    )
    return box(first, second, styles=fixed("720px"))


def _curves(visit: Visit, shown: Any) -> Any:
    """Of the run that is shown, or by default the newest, which may still be training."""
    figures, title = learning(history(Run(visit.project.root))), column()
    card = figure_card(visit, "Learning curves", figures, "", title)

    def watched() -> Run | None:
        runs = list_runs(visit.project, "train")
        return next((run for run in runs if run.id == shown.value), runs[-1] if runs and not shown.value else None)

    def read() -> tuple[str, pd.DataFrame]:
        run = watched()
        return f"Run {run.id}, {run.status().state}. Each line is a fold." if run else "", history(
            run or Run(visit.project.root)
        )

    def show(found: tuple[str, pd.DataFrame]) -> None:
        title.objects, card.visible = [note(found[0])], bool(found[0])
        figures[0].select_one({"name": "history"}).data = curve_data(found[1])

    visit.follow(read, show, shown, version=lambda: (found := read())[0] + str(len(found[1])))
    return card


def _listed(visit: Visit, run: Run, shown: Any) -> Any:
    project, runs = visit.project, metrics.run_table(visit.project)[::-1]

    def export(path: Any) -> None:
        from pipelines.cnn.sharing import export_ensemble

        export_ensemble(project, path, run.id)

    weights = heading(
        visit, f"The ensemble of {run.id}", (f"ensemble {run.id}", [".safetensors"], export), kind="quiet"
    )
    return table_card(
        visit,
        "All runs",
        runs,
        "",
        weights,
        shown=RUNS,
        picked=lambda place, _: shown.param.update(value=runs["run"].iloc[place]),
    )


def _judged(visit: Visit, run: Run) -> list[Any]:
    found, table = metrics.evaluate(visit.project, run), catalog(visit.project)
    rows, figures = found.rows, performance(found)
    caption = f"Out of fold, on {found.basis}. {provenance(visit.project, run)} {' '.join(found.cautions)}"

    def open_rows(chosen: Any, title: str) -> None:
        show_images(visit, table[among(table["image_id"], rows.loc[chosen, "image_id"])], title)

    def open_bin(picked: pd.DataFrame) -> None:
        tenth = picked["bin"].iloc[0]
        open_rows(
            metrics.tenth(rows["probability"]) == tenth, f"P(FEE) from {tenth / 10:.1f} to {(tenth + 1) / 10:.1f}"
        )

    said, names = rows["probability"] > 0.5, ["FEE", "non-FEE"]
    cells = [[(rows["fee"] == fee) & (said == yes) for yes in (True, False)] for fee in (1, 0)]
    counts = np.array([[cell.sum() for cell in line] for line in cells])
    matrix = pd.DataFrame(counts, pd.Index(names, name="Label"), [f"Scored {name}" for name in names]).reset_index()

    def open_cell(place: int, across: int) -> None:
        if across:
            open_rows(cells[place][across - 1], f"Labelled {names[place]}, scored {names[across - 1]}")

    when_picked(figures[2], open_bin)
    statistics = pd.DataFrame(
        [found.statistics, metrics.PUBLISHED], pd.Index([run.id, "Ricarte et al."], name="Source")
    ).reset_index()
    shades = np.pad(counts / counts.max() * [[-1, 1], [1, -1]], ((0, 0), (1, 0)))
    return [
        figure_card(visit, "ROC, precision-recall and calibration", figures, caption),
        row(
            table_card(
                visit, "Statistics", statistics, "The published row is the paper's Table 2, for its own library."
            ),
            table_card(visit, "Confusion matrix", matrix, "A cell opens its images.", picked=open_cell, shades=shades),
        ),
    ]


def _incidence(visit: Visit, run: Run) -> list[Any]:
    found = metrics.incidence(visit.project, run.id)

    def open_model(picked: pd.DataFrame) -> None:
        table, model = catalog(visit.project), picked.iloc[0]
        same = (table["spin"] == model["spin"]) & (table["synthetic"] == model["synthetic"]) & table["reference"]
        same &= (table["state"].fillna("State unknown") == model["state"]) & (
            table["r_high"].isna() | (table["r_high"] == model["r_high"])
        )
        show_images(
            visit,
            table[same & (scores(visit.project, run)["consensus"] == 1)],
            f"Consensus FEEs: {model['state']}, a = {model['spin']:g}",
        )

    figures = [when_picked(made, open_model) for made in incidence_figures(found)]
    caption = "Stars are the consensus and squares the majority. SANE models should have none. "
    caption += provenance(visit.project, run)
    return [figure_card(visit, "FEE incidence", figures, caption, data=found)] if figures else []


def _comparison(visit: Visit, run: Run, other: str) -> list[Any]:
    rows, both = (
        flipped(visit.project, other, run.id),
        metrics.run_table(visit.project).loc[lambda table: table["run"].isin([other, run.id])],
    )
    gained = int(rows["now"].sum())
    caption = f"From {other} to {run.id}, {gained:,} images became FEE and {len(rows) - gained:,} stopped being FEE."
    side = table_card(
        visit, "Two runs", both, caption, shown={name: name for name in ["run", "recipe", *metrics.STATISTICS]}
    )
    return [row(side, box(*gallery(visit, rows, f"Flipped from {other} to {run.id}", size=10)))]
