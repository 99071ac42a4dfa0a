"""What the Signatures page opens with: the feature that tells an eruption best, and all features ranked.

None of it needs the forest, which takes seconds to grow.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from fee_app.components.flex import Part
from fee_app.pages.signatures.state import SignaturesState
from fee_app.plots.logistic import CHANCE, glossary, ranking_figure
from fee_app.plots.style import symbol
from fee_app.ui.answer import Finding, Headline, answer
from fee_app.ui.cards import Download, figure_card
from fee_app.ui.frame import fill_window
from fee_app.ui.layout import row
from fee_app.ui.live import Remedy, empty
from fee_app.ui.picking import when_picked
from fee_app.ui.visit import Visit
from pipelines.cnn.scores import staleness
from pipelines.labels.resolution import lost_labels_warning
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project
from pipelines.signatures.analysis import FeatureFits
from pipelines.signatures.features import Choice
from pipelines.signatures.logistic import SEPARATED
from pipelines.tables.digits import format_with_error
from pipelines.words import counted

FEW_GROUPS = 10


def first_steps(visit: Visit, reason: str) -> list[Part]:
    """Returns the page for images that give no signatures, with the reason and the page that mends it."""
    opening = answer(visit, Finding(sentence="There are no signatures to show yet."))
    if catalog(visit.project).empty:
        return [opening, empty(visit, "The project has no images.", Remedy("Add images", "library"))]
    return [opening, empty(visit, reason, Remedy("Label some images", "label"))]


def finding(project: Project, state: SignaturesState, fits: dict[str, FeatureFits]) -> Finding:
    """Returns the best single feature of the first electron model, with the cautions of all."""
    found = next(iter(fits.values()))
    fitted = found.logistic.dropna(subset="accuracy")
    headlines = _headlines(fitted.iloc[0], found.features.row_noun) if len(fitted) else []
    basis = found.features.label_origin
    if len(found.features.cells) > 1:
        basis = f"For {next(iter(fits))}. {basis}"
    cautions = [staleness(project) if state.rests_on_scores(project) else lost_labels_warning(project)]
    if found.features.has_synthetic():
        basis = f"Synthetic data. {basis}"
        cautions.append("Some or all of the images are synthetic, so these signatures are no physics.")
    fee_groups = found.features.groups[found.features.fee == 1].nunique()
    if fee_groups < FEW_GROUPS:
        groups = counted(fee_groups, "independent group[s]")
        cautions.append(f"The FEEs lie in only {groups}, which may all be of one eruption.")
    for electrons, each in fits.items():
        cautions += [f"{electrons}, {note}" if len(fits) > 1 else note for note in each.notes]
    report = Download("Report with these settings", [".zip"], partial(_write_report, project, state.choice))
    return Finding(sentence=_sentence(found), headlines=headlines, basis=basis, cautions=cautions, downloads=[report])


def rankings(visit: Visit, fits: dict[str, FeatureFits], look_at: Callable[[str], None]) -> list[Part]:
    """Returns a figure of all features' accuracies for each electron model. A bar gives its feature to `look_at`."""
    cards = []
    for electrons, found in fits.items():
        fitted = found.logistic.dropna(subset="accuracy")
        if fitted.empty:
            continue
        plot = fill_window(ranking_figure(found), reserved=420)
        when_picked(plot, lambda picked: look_at(picked["feature"].iloc[0]))
        caption = f"↑ is higher in FEEs, and ↓ lower. {glossary(fitted['feature'])}"
        cards.append(figure_card(visit, f"Each feature alone, {electrons}", plot, caption))
    return [row(*cards)] if cards else []


def _sentence(found: FeatureFits) -> str:
    table = found.logistic
    separating = table.loc[table["note"] == SEPARATED, "feature"]
    if len(separating):
        return f"{', '.join(map(symbol, separating))} alone separates the FEEs from the other images."
    if table["accuracy"].isna().all():
        return "No feature has a fit. The cautions say why."
    best = table.iloc[0]
    if not best["accuracy"] - 2 * best["accuracy_error"] > CHANCE:
        return "No single feature tells an eruption clearly better than a guess."
    direction = "higher" if best["k"] > 0 else "lower"
    return f"{symbol(best['feature'])} tells an eruption best: it is {direction} in FEEs."


def _headlines(best: pd.Series, images: str) -> list[Headline]:
    accuracy = f"{best['accuracy']:.0%}"
    slope = f"{best['k']:.2f}"
    if pd.notna(best["accuracy_error"]):
        accuracy = f"{100 * best['accuracy']:.0f} ± {100 * best['accuracy_error']:.0f}%"
        slope = format_with_error(best["k"], best["k_error"])
    return [
        Headline(accuracy, f"right by {symbol(best['feature'])} alone; a guess is 50%"),
        Headline(slope, "logistic slope k"),
        Headline(f"{best['n']:,}", f"{images} in {best['groups']:,} groups"),
    ]


def _write_report(project: Project, choice: Choice, path: Path) -> None:
    from fee_app.export.report import write_report_archive

    write_report_archive(project, path, choice)
