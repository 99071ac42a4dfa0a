"""What the Review page finds, in a sentence and a few numbers."""

import math
from functools import partial
from pathlib import Path

from fee_app.ui.answer import Finding, Headline
from fee_app.ui.cards import TABLES, Download
from pipelines.labels.resolution import lost_labels_warning, ruled_views, view_labels
from pipelines.project.folder import Project
from pipelines.review import comparison
from pipelines.review.comparison import Pair
from pipelines.review.rulings import disputed_views, ruling_table
from pipelines.tables.writing import write_table
from pipelines.words import counted

FEW_IMAGES = 30
EXPORTS = {
    "Agreement": comparison.agreement_table,
    "Each person's answers": comparison.rater_table,
    "Rulings": ruling_table,
}


def finding(project: Project, pair: Pair | None) -> Finding:
    """Return how well a pair of raters agrees, or with no pair, how far the project is from having one."""
    left_out = comparison.left_out(project)
    uncounted = left_out.informed + left_out.repeated
    cautions = [lost_labels_warning(project), _why_left_out(left_out)]
    if pair is None:
        sentence = "No two people have labelled the same images independently yet."
        headlines = [Headline(f"{len(view_labels(project)):,}", "labelled images")]
    else:
        agreed = round(pair.agreement * pair.images)
        sentence = (
            f"“{pair.first}” and “{pair.second}” agree on {agreed:,} of {pair.images:,} images that both decided."
        )
        headlines = [_kappa(pair), *_alpha(project)]
        cautions += _cautions(project, pair)
    headlines.append(Headline(f"{len(disputed_views(project)):,}", "disputed, with no ruling"))
    headlines.append(Headline(f"{len(ruled_views(project)):,}", "settled by a ruling"))
    return Finding(
        sentence=sentence,
        headlines=headlines,
        basis=f"First answers, given with no label or score in view · {uncounted:,} left out",
        cautions=cautions,
        downloads=[Download(name, TABLES, partial(_export, project, name)) for name in EXPORTS],
    )


def _kappa(pair: Pair) -> Headline:
    if math.isnan(pair.kappa):
        return Headline("–", "Cohen's κ needs both answers to occur")
    interval = f"95% from {pair.kappa_low:z.2f} to {pair.kappa_high:z.2f}"
    return Headline(f"κ = {pair.kappa:z.2f}", f"Cohen's agreement beyond chance; {interval}")


def _alpha(project: Project) -> list[Headline]:
    """Return Krippendorff's α where it says more than κ, which is among three people or more."""
    alpha = comparison.overall_alpha(project)
    if alpha.people <= 2 or math.isnan(alpha.value):
        return []
    return [Headline(f"α = {alpha.value:z.2f}", f"Krippendorff's, among all {alpha.people} people")]


def _why_left_out(left_out: comparison.LeftOut) -> str:
    reasons = []
    if left_out.informed:
        reasons.append(f"{left_out.informed:,} given with labels or scores in view")
    if left_out.repeated:
        reasons.append(f"{left_out.repeated:,} given after the person's first answer")
    return f"Some answers are left out: {', and '.join(reasons)}." if reasons else ""


def _cautions(project: Project, pair: Pair) -> list[str]:
    cautions = []
    if pair.images < FEW_IMAGES:
        cautions.append(f"With only {counted(pair.images, 'image[s]')} in common, κ is uncertain.")
    if pair.undecided:
        cautions.append(f"κ leaves out {counted(pair.undecided, 'image[s]')} that one of the two called unsure or bad.")
    views = comparison.paired(project, pair.first, pair.second).index
    synthetic = comparison.shown_images(project, views)["synthetic"].sum()
    if synthetic:
        cautions.append(f"{synthetic:,} of the images are synthetic.")
    return cautions


def _export(project: Project, name: str, path: Path) -> None:
    write_table(EXPORTS[name](project), path)
