"""People against each other and against the networks. Rulings never enter these figures."""

from itertools import combinations

import numpy as np
import pandas as pd

from pipelines.cnn.models import chosen_run
from pipelines.cnn.scores import judged_probability
from pipelines.labels.resolution import CLASSES, RULINGS, answers
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project
from pipelines.review.agreement import cohens_kappa, confusion, kappa_interval, krippendorffs_alpha

PAIRS = ["first", "second", "images", "agreement", "kappa", "kappa_low", "kappa_high", "undecided"]


def given(project: Project) -> pd.DataFrame:
    """Each rater's answers. A blind round is a rater, so a person's repeats give her own consistency."""
    return answers(project).loc[lambda rows: rows["rater"] != RULINGS]


def _decided(project: Project) -> pd.DataFrame:
    return given(project).loc[lambda rows: rows["label"].isin(list(CLASSES))]


def paired(project: Project, first: str, second: str) -> pd.DataFrame:
    """The views that both answered, with each one's answer."""
    rows = given(project)
    one, other = (rows[rows["rater"] == name].set_index("view")["label"] for name in (first, second))
    return pd.concat({"first": one, "second": other}, axis=1, join="inner")


def agreement_table(project: Project) -> pd.DataFrame:
    """One row for each two raters, over the views that both called FEE or non-FEE. `undecided` counts the others."""
    rows, table = given(project), []
    shared = rows[rows["view"].duplicated(keep=False)].pivot(index="view", columns="rater", values="label")
    for first, second in combinations([name for name in rows["rater"].unique() if name in shared], 2):
        both = shared[[first, second]].dropna()
        if len(decided := both[both.isin(list(CLASSES)).all(axis=1)]):
            counts = confusion(decided[first], decided[second]).to_numpy()
            figures = np.trace(counts) / len(decided), float(cohens_kappa(counts)), *kappa_interval(counts)
            table.append((first, second, len(decided), *figures, len(both) - len(decided)))
    return pd.DataFrame(table, columns=PAIRS)


def overall_alpha(project: Project) -> tuple[float, int, int]:
    """Krippendorff's α between different people, with their number and that of the views it rests on.

    Each person counts once a view, with her blind answer where she has one.
    """
    rows = _decided(project)
    rows = rows.iloc[(rows["kind"] == "blind").argsort(kind="stable")].drop_duplicates(
        ["annotator", "view"], keep="last"
    )
    rows = rows[rows["view"].duplicated(keep=False)]
    return krippendorffs_alpha(rows["view"], rows["label"]), rows["annotator"].nunique(), rows["view"].nunique()


def rater_table(project: Project) -> pd.DataFrame:
    rows = given(project)
    counts = rows.groupby("rater", sort=False)["label"].value_counts().unstack(fill_value=0)
    counts = counts.reindex(columns=[*CLASSES, "unsure", "bad-image"], fill_value=0).rename_axis(columns=None)
    return counts.assign(fee_rate=counts["fee"] / (counts["fee"] + counts["non-fee"])).reset_index()


def beside_scores(project: Project, run: str | None = None) -> pd.DataFrame:
    """FEE and non-FEE answers with the `probability` of the image that was seen: out of fold where it trained."""
    rows = _decided(project)
    probability = judged_probability(project, chosen_run(project, run)).reindex(rows["item"]).to_numpy()
    return rows.assign(fee=rows["label"] == "fee", probability=probability).dropna(subset="probability")


def against_cnn(project: Project, run: str | None = None) -> pd.DataFrame:
    """The networks judged by each rater, as in section III.2. `doubt` is the share of probabilities from 0.1 to 0.9."""
    table = []
    for rater, rows in beside_scores(project, run).groupby("rater", sort=False):
        said, fee, doubt = rows["probability"] > 0.5, rows["fee"], rows["probability"].between(0.1, 0.9)
        rates = fee.mean(), said.mean(), fee[said].mean(), said[fee].mean(), doubt[said != fee].mean(), doubt.mean()
        table.append((rater, len(rows), *rates, chosen_run(project, run).id))
    names = ["fee_rate", "cnn_fee_rate", "precision", "recall", "doubt_on_disagreements", "doubt_overall"]
    return pd.DataFrame(table, columns=["rater", "images", *names, "run"])


def shown_images(project: Project, views: pd.Index | pd.Series) -> pd.DataFrame:
    """The catalog row that stands for each view."""
    shown = catalog(project).query("shown")
    return shown.iloc[pd.Index(shown["view"]).get_indexer(views)]
