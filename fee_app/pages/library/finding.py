"""What the Library page says first: how much the library holds, and what needs attention."""

from collections.abc import Callable

import pandas as pd

from fee_app.ui.answer import Finding, Headline
from fee_app.ui.cards import Download
from pipelines.browsing import Census, census, model_table
from pipelines.labels.resolution import lost_labels_warning
from pipelines.library.catalog import catalog, is_current, problems
from pipelines.library.relations import unscored_note
from pipelines.project.folder import Project
from pipelines.tables.writing import write_table
from pipelines.words import counted

UNFINISHED = "Indexing is under way or was stopped, so this may be only a part of the library."
NO_IMAGES = "There are no images yet. Add a folder of images, or trace some from fluid dumps."


def library_finding(project: Project, rows: pd.DataFrame) -> Finding:
    """Return the finding for the rows that pass the filters."""
    total = len(catalog(project))
    found = census(rows)
    is_finished = is_current(project)
    cautions = _cautions(project, found)
    if not is_finished:
        cautions.insert(0, UNFINISHED)
    if total == 0:
        return Finding(sentence=NO_IMAGES if is_finished else "Indexing has found no image so far.", cautions=cautions)
    sentence = _sentence(found, total)
    folders = counted(len(project.settings.sources), "added folder[s]")
    return Finding(
        sentence=sentence if is_finished else f"{sentence} Indexing has not finished.",
        headlines=[
            Headline(f"{found.snapshots:,}", "snapshots in time"),
            Headline(f"{found.labelled:,} of {found.views:,}", "views are labelled"),
            Headline(f"{found.fee:,}", "labelled as flux eruptions (FEE)"),
        ],
        basis=f"From {folders}, with the labels that train. A view is a snapshot from one camera.",
        cautions=cautions,
        downloads=[
            _download("These images", rows.reset_index),
            _download("Their models", lambda: model_table(project, rows)),
            _download("Problems", lambda: problems(project)),
        ],
    )


def _sentence(found: Census, total: int) -> str:
    simulations = counted(found.simulations, "simulation[s]")
    if found.images == total:
        return f"The library holds {counted(total, 'image[s]')} of {simulations}."
    if found.images == 0:
        return f"None of the library's {total:,} images fits these filters."
    return f"These filters leave {found.images:,} of {total:,} images, from {simulations}."


def _cautions(project: Project, found: Census) -> list[str]:
    counts = {
        "Files that could not be used or need attention: {:,}. See the Problems tab.": len(problems(project)),
        "Synthetic images, which come from no fluid simulation: {:,}.": found.synthetic,
        "Images whose pixels are also filed under other parameters: {:,}. “Show” finds them.": found.copies,
        "Images whose header, name and options disagree: {:,}. “Show” finds them.": found.disagreeing,
    }
    sentences = [sentence.format(count) for sentence, count in counts.items() if count]
    return [*sentences, unscored_note(catalog(project)), lost_labels_warning(project)]


def _download(name: str, table: Callable[[], pd.DataFrame]) -> Download:
    return Download(name, (".csv", ".parquet"), lambda path: write_table(table(), path))
