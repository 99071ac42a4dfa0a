"""The label and the probability that a gallery writes under each image."""

import pandas as pd

from pipelines.cnn.models import active_run, frozen_labels
from pipelines.cnn.scores import judged_probability, provenance, scores, staleness
from pipelines.cnn.starter import is_starter
from pipelines.jobs.runs import Run
from pipelines.labels.resolution import CLASSES, view_labels
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project

WORDS = {"fee": "FEE", "non-fee": "non-FEE"}


class Badges:
    """The labels and scores that a gallery shows. The labels are read once, so turning a page never waits for them."""

    def __init__(self, project: Project, run: Run | None, before: Run | None) -> None:
        """Without a `run`, they are the active run's scores and today's labels. `before` is a run to compare with."""
        self.project = project
        self.run = run
        self.before = before
        self.labels = view_labels(project)["label"] if run is None else _learnt_labels(project, run)

    def of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return, for each catalog row, the `badge`, the label as `kind`, `has_label` and `has_score`."""
        labels = _on_rows(self.labels, rows)
        label_words = labels.replace(WORDS).tolist()
        if self.before is None:
            score_words = _written(judged_probability(self.project, self.run, rows.index), rows)
        else:
            earlier_labels = _on_rows(_learnt_labels(self.project, self.before), rows)
            label_words = _changes(earlier_labels.replace(WORDS).tolist(), label_words, "no label")
            earlier = _written(scores(self.project, self.before)["probability"], rows)
            later = _written(scores(self.project, self.run)["probability"], rows)
            score_words = _changes(earlier, later, "none")
        separator = " · " if self.before is None else "\n"  # Two changes do not fit on one line.
        table = {
            "badge": [_badge(label, score, separator) for label, score in zip(label_words, score_words, strict=True)],
            "kind": labels.tolist(),
            "has_label": pd.array([bool(words) for words in label_words], dtype=bool),
            "has_score": pd.array([bool(words) for words in score_words], dtype=bool),
        }
        return pd.DataFrame(table, index=rows.index)

    def basis(self) -> str:
        """Return the sentences that say what the badges rest on."""
        origin = provenance(self.project, self.run)
        if self.before is not None:
            arrows = f"An arrow leads from run {self.before.id} to this one."
            return f"P is the five networks' mean probability of a FEE. {arrows} {origin}"
        meaning = "P is the probability of a FEE, from networks that did not train on the image."
        if is_starter(self.run or active_run(self.project)):  # It may have trained on images like the demo's.
            meaning = "P is the probability of a FEE."
        if self.run is None:
            return f"{meaning} {origin} {staleness(self.project)}".strip()
        return f"{meaning} The labels are those that the run learnt. {origin}"


def _learnt_labels(project: Project, run: Run) -> pd.Series:
    """Return a run's frozen labels by today's view. They are found by content, since a view can be renamed."""
    frozen = frozen_labels(run)
    if frozen is None:
        return pd.Series(dtype="str")
    learnt = catalog(project)[["image_id", "view"]].merge(frozen[["image_id", "fee"]], on="image_id")
    names = {value: name for name, value in CLASSES.items()}
    return learnt.drop_duplicates("view").set_index("view")["fee"].astype(float).map(names).astype("str")


def _on_rows(labels: pd.Series, rows: pd.DataFrame) -> pd.Series:
    return labels.reindex(rows["view"]).fillna("")


def _written(probability: pd.Series, rows: pd.DataFrame) -> list[str]:
    return ["" if pd.isna(value) else f"{value:.2f}" for value in probability.reindex(rows.index)]


def _changes(earlier: list[str], later: list[str], absent: str) -> list[str]:
    pairs = zip(earlier, later, strict=True)
    return [new if old == new else f"{old or absent} → {new or absent}" for old, new in pairs]


def _badge(label: str, score: str, separator: str) -> str:
    if not score:
        return label
    return f"{label}{separator}P = {score}" if label else f"P = {score}"
