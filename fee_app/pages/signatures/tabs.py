"""The Signatures page's tabs. Each function returns the cards of one, for the electron models side by side."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import pandas as pd
from bokeh.events import SelectionGeometry
from bokeh.models import BoxSelectTool
from bokeh.plotting import figure

from fee_app.components.flex import Flex, Part
from fee_app.pages.signatures.state import SignaturesState
from fee_app.plots import signatures as plots
from fee_app.plots.detectability import detectability_figure
from fee_app.plots.facets import Measure, facet_figures
from fee_app.plots.logistic import CHANCE, DEFINITIONS, glossary, logistic_caption, logistic_figure, logistic_text
from fee_app.plots.style import symbol
from fee_app.ui.cards import figure_card, table_card
from fee_app.ui.facets import facet_card
from fee_app.ui.fields import button
from fee_app.ui.galleries import show_images
from fee_app.ui.layout import box, note, row, toolbar
from fee_app.ui.live import empty
from fee_app.ui.picking import guarded, when_picked
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.labels.queues import ChosenBy
from pipelines.library.facets import PARAMETERS, in_words
from pipelines.project.folder import Project
from pipelines.signatures.analysis import FeatureFits, Signatures, fit_project, forests_of, importance_table
from pipelines.signatures.explaining import ExplainedForest
from pipelines.signatures.jobs import DetectabilitySpec, describe_map, detectability
from pipelines.signatures.logistic import DRAWS
from pipelines.signatures.published import CITATION, published_logistic
from pipelines.signatures.tables import cavity_sizes, logistic_fits_table, size_correlations
from pipelines.timeseries.resampling import student_quantile

ACCURACY = Measure("accuracy", "Class-weighted accuracy", null=CHANCE)
SHAP_KEY = "A point is one image, placed by how far a feature moves the forest's P(FEE). Click it, or drag a box."
IMPORTANCE_KEY = (
    "SHAP is the mean |SHAP value|. Permutation is the accuracy lost on held-out groups by a shuffle. Bars are 95% "
    "intervals, from forests that are grown again on whole stretches of time."
)


def logistic_fits(visit: Visit, state: SignaturesState, look_at: Callable[[str], None]) -> list[Part]:
    """Returns each electron model's table of fits. A click on a row gives its feature to `look_at`."""
    cards: list[Part] = []
    for group, found in state.fits(visit.project).items():
        cards.append(_fits_card(visit, group, found, look_at))
        published = published_logistic(found.electrons)
        if state.with_published and len(published):
            title = f"Published, {found.electrons}"
            shown = logistic_text(published)
            cards.append(table_card(visit, title, published, CITATION, shown=shown, definitions=DEFINITIONS))
    return cards


def grow_forests(project: Project, state: SignaturesState) -> None:
    """Compute what the tabs of the forest show, which is then kept for them."""
    with suppress(UserError):  # The tabs say what is wrong when they are opened.
        for forest in forests_of(state.analyses(project)).values():
            _ = forest.bounded_importance
            _ = forest.depths


def shap_values(visit: Visit, state: SignaturesState) -> list[Part]:
    results = state.analyses(visit.project)
    return [row(*(_beeswarm_card(visit, state, group, found) for group, found in results.items()))]


def importance(visit: Visit, state: SignaturesState) -> list[Part]:
    results = state.analyses(visit.project)
    forests = forests_of(results)
    if not forests:
        return [empty(visit, next(iter(results.values())).notes[-1])]
    plot = plots.importance_figure(forests)
    cards = [figure_card(visit, "Importance", plot, IMPORTANCE_KEY, data=importance_table(forests))]
    caption = f"On one fold. The forest has a depth of {plots.FOREST_DEPTH}."
    for group, forest in forests.items():
        scan = plots.depth_figure(forest)
        cards.append(figure_card(visit, f"Depth scan, {group}", scan, caption, data=forest.depths))
    return [row(*cards)]


def one_feature(visit: Visit, state: SignaturesState) -> list[Part]:
    results = state.analyses(visit.project)
    return [_feature_card(visit, state, group, found) for group, found in results.items()]


def by_parameter(visit: Visit, state: SignaturesState, show_facet: Callable[[str], None]) -> list[Part]:
    """Returns each feature's accuracy against the first parameter that is kept apart. A mark shows its group."""
    fits = fit_project(visit.project, state.choice)
    table = logistic_fits_table(fits)
    varying = [name for name in (*state.choice.by, *PARAMETERS) if name in table and table[name].nunique() > 1]
    if not varying:
        return [
            empty(visit, "These images form one group. Choose a parameter under “Keep apart” to compare its values.")
        ]
    keys = list(next(iter(fits.values())).features.cells)
    reach = student_quantile(DRAWS) * table["accuracy_error"]
    drawn = table[[*keys, "accuracy"]].assign(
        feature=table["feature"].map(symbol),
        accuracy_low=table["accuracy"] - reach,
        accuracy_high=(table["accuracy"] + reach).clip(upper=1),
    )
    across, *panels = dict.fromkeys(varying)
    figures = facet_figures(drawn, ACCURACY, across=across, panels=panels, lines=["feature"])

    def open_group(cells: pd.Series) -> None:
        show_facet(in_words(cells[keys].to_dict() | {"electrons": ""}))

    caption = f"Bars are 95% intervals. A mark shows its group above. {logistic_caption(next(iter(fits.values())))}"
    return [facet_card(visit, "Each feature alone, by group", figures, table, caption, open_group)]


def cavity_size(visit: Visit, state: SignaturesState, look_at: Callable[[str], None]) -> list[Part]:
    """Returns how the features of the first group go with the cavity's area. A row gives its feature to `look_at`."""
    group, found = next(iter(state.fits(visit.project).items()))
    try:
        sizes = cavity_sizes(visit.project, found)
    except UserError as reason:
        return [empty(visit, str(reason))]
    table = size_correlations(sizes, found)
    name = state.feature if state.feature in sizes else table["feature"].iloc[0]

    def open_points(points: pd.DataFrame) -> None:
        show_images(visit, points["item"], "From the cavities' areas", chosen_by=ChosenBy.SCORES)

    plot = when_picked(plots.cavity_figure(sizes, name, _thumbnail_tooltip(visit)), open_points)
    caption = f"FEE images with an outline. {found.features.basis(sizes.index)}"
    shown = table.assign(feature=table["feature"].map(symbol)).rename(columns=str.capitalize)
    ranked = table_card(
        visit,
        "Rank correlation with the cavity's area",
        table,
        "A row draws its feature.",
        shown=shown,
        picked=lambda place, _column: look_at(table["feature"].iloc[place]),
    )
    return [row(figure_card(visit, f"Cavity size, {group}", plot, caption, data=sizes.reset_index()), ranked)]


def detectability_map(visit: Visit) -> list[Part]:
    """Returns the newest map, which fills in while its job runs, and the button that starts one."""
    is_guest = not visit.person.is_owner
    start = button("Map detectability", lambda: visit.start(DetectabilitySpec()), primary=True, disabled=is_guest)
    advice = note("Retrain on images blurred by 0 to 20 μas and cut to 1 to 3 decades, to see what an array needs.")
    starter = box(toolbar(start, advice))
    try:
        table = detectability(visit.project)
    except UserError:
        return [starter]
    return [figure_card(visit, "Detectability", detectability_figure(table), describe_map(table), data=table), starter]


def _fits_card(visit: Visit, group: str, found: FeatureFits, look_at: Callable[[str], None]) -> Flex:
    fits = found.logistic
    return table_card(
        visit,
        f"Logistic fits, {group}",
        fits,
        f"A row shows its curve. {logistic_caption(found)}",
        shown=logistic_text(fits),
        picked=lambda place, _column: look_at(fits["feature"].iloc[place]),
        definitions=DEFINITIONS,
    )


def _beeswarm_card(visit: Visit, state: SignaturesState, group: str, found: Signatures) -> Flex:
    forest = found.forest
    if forest is None:
        return empty(visit, f"{group}: {found.notes[-1]}")
    swarm = plots.beeswarm(forest, tooltip=_thumbnail_tooltip(visit))
    open_points = partial(_open_points, visit, state, forest)
    when_picked(swarm, open_points)
    _when_boxed(swarm, forest, open_points)
    fits_notes = state.fits(visit.project)[group].notes
    left_out = " ".join(sentence for sentence in found.notes if sentence not in fits_notes)
    return figure_card(
        visit,
        plots.beeswarm_title(group, forest),
        swarm,
        found.headline(),
        note(f"{SHAP_KEY} {glossary(forest.ranked)}"),
        note(left_out, "warning"),
        data=forest.shap.reset_index(),
    )


def _feature_card(visit: Visit, state: SignaturesState, group: str, found: Signatures) -> Flex:
    """Returns the logistic curve and the SHAP dependence of one feature, as far as it has them."""
    fitted = found.logistic["feature"].tolist()
    name = state.feature or next(iter(fitted), "")

    def open_bar(picked: pd.DataFrame) -> None:
        bar = picked.iloc[0]
        inside = found.z[name].between(bar["low"], bar["high"]) & found.features.fee.isin(picked["fee"])
        title = f"{symbol(name)} from z = {bar['low']:.2f} to {bar['high']:.2f}"
        show_images(visit, found.z.index[inside], title, chosen_by=_chosen_by(visit.project, state))

    figures = []
    if name in fitted and found.z[name].notna().any():
        figures.append(when_picked(logistic_figure(found, name), open_bar))
    if found.forest and name in found.forest.z:
        scatter = plots.dependence(found.forest, name, _thumbnail_tooltip(visit))
        figures.append(when_picked(scatter, partial(_open_points, visit, state, found.forest)))
    if not figures:
        return empty(
            visit, f"{symbol(name)} is not among the features that are studied, or no image of “{group}” has it."
        )
    caption = f"{glossary([name])} A z-score counts standard deviations from the model's mean. {found.basis_of(name)}"
    return figure_card(visit, f"{symbol(name)}, {group}", figures, caption)


def _open_points(visit: Visit, state: SignaturesState, forest: ExplainedForest, points: pd.DataFrame) -> None:
    """Open the images of some SHAP points, with the waterfall of the first."""
    rows = points["row"].unique()
    why = figure_card(visit, "Why the forest says so, for the first image", plots.waterfall(forest, int(rows[0])))
    show_images(visit, forest.z.index[rows], "From the SHAP values", why, chosen_by=_chosen_by(visit.project, state))


def _when_boxed(swarm: figure, forest: ExplainedForest, callback: Callable[[pd.DataFrame], None]) -> None:
    """Call back with every point inside a dragged box, including those that a large swarm draws only as an image."""

    def boxed(event: SelectionGeometry) -> None:
        shape = event.geometry
        if shape["type"] != "rect":
            return
        left, right = sorted([shape["x0"], shape["x1"]])
        bottom, top = sorted([shape["y0"], shape["y1"]])
        points = plots.swarm_points(forest)
        inside = points["x"].between(left, right) & points["y"].between(bottom, top)
        if inside.any():
            guarded(callback)(points[inside])

    swarm.select_one(BoxSelectTool).renderers = []
    swarm.on_event(SelectionGeometry, boxed)


def _chosen_by(project: Project, state: SignaturesState) -> ChosenBy:
    """Returns what the results were learnt from, and so what any selection of their points is chosen by."""
    return ChosenBy.SCORES if state.rests_on_scores(project) else ChosenBy.LABELS


def _thumbnail_tooltip(visit: Visit) -> str:
    return f'<img src="api/thumbnail?token={visit.token}&id=@item" width="128" height="128" style="display:block">'
