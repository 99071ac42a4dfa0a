"""From decisions to what each person says of each view, and to the labels that train."""

import pandas as pd

from pipelines.errors import unknown
from pipelines.labels.decisions import decisions, labels_version
from pipelines.library.catalog import catalog, catalog_version, locate
from pipelines.project.folder import Project

RULINGS = "rulings"
CLASSES = {"fee": 1.0, "non-fee": 0.0}


def version(project: Project) -> tuple[object, ...]:
    """Changes whenever anything in this module may."""
    return labels_version(project), catalog_version(project), str(project.settings.trainers), project.settings.owner


def located(project: Project) -> pd.DataFrame:
    """Decisions with `rater`, and with today's `item` and `view`; `view` is missing where the image is gone.

    A rater is an annotator, one of her blind rounds, or the rulings.
    """

    def compute() -> pd.DataFrame:
        table, made = catalog(project), decisions(project)
        positions = locate(table, made)
        found = table[["view", "path", "frame"]].reset_index().reindex(positions).set_axis(made.index)
        rater = made["annotator"].mask(made["kind"] == "blind", made["annotator"] + " (blind " + made["round"] + ")")
        today = {name: found[name].fillna(made[name]).astype(made[name].dtype) for name in ("item", "path", "frame")}
        return made.assign(view=found["view"], rater=rater.mask(made["kind"] == "ruling", RULINGS), **today)

    return project.memo("located", version(project), compute)


def in_force(project: Project) -> pd.DataFrame:
    """Each rater's latest answer on each image. `later` is no answer."""
    made = located(project)
    return made[made["label"] != "later"].drop_duplicates(["rater", "item"], keep="last")


def answers(project: Project) -> pd.DataFrame:
    """Each rater's latest answer on each view of the catalog."""

    def compute() -> pd.DataFrame:
        made = located(project)
        return made[(made["label"] != "later") & made["view"].notna()].drop_duplicates(["rater", "view"], keep="last")

    return project.memo("answers", version(project), compute)


def annotators(project: Project) -> list[str]:
    """Those whose labels can train, in the default order: the owner, imported sets, then invited people."""
    first = decisions(project).drop_duplicates(["annotator", "kind"])
    names = (first.loc[first["kind"] == kind, "annotator"] for kind in ("imported", "open"))
    return list(dict.fromkeys([project.settings.owner, *(name for group in names for name in group)]))


def choose_trainers(project: Project, names: list[str] | None) -> None:
    """Say whose labels train, first one first; None goes back to the default."""
    project.update(trainers=names and _known(project, names))


def view_labels(project: Project, trainers: list[str] | None = None) -> pd.DataFrame:
    """The decision that labels each view, indexed by view: its ruling, else that of the first trainer who has one.

    `fee` is 1 or 0, and missing for unsure and bad-image. Blind rounds never label.
    """

    def compute() -> pd.DataFrame:
        order = _known(project, trainers) if trainers else project.settings.trainers or annotators(project)
        given = answers(project)
        rank = given["annotator"].map({name: rank for rank, name in enumerate(order)}).astype(float)
        rank = rank.mask(given["kind"] == "ruling", -1).mask(given["kind"] == "blind").dropna()
        chosen = given.loc[rank.sort_values(kind="stable").index].drop_duplicates("view").set_index("view")
        return chosen.assign(fee=chosen["label"].map(CLASSES).astype(float))

    return project.memo("view labels", (version(project), str(trainers)), compute)


def labelled_catalog(project: Project, trainers: list[str] | None = None) -> pd.DataFrame:
    """The catalog with its views' `label`, `fee` and `rater`, missing where there is none."""
    table = catalog(project)
    labels = view_labels(project, trainers)[["label", "fee", "rater"]]
    return table.join(labels.reindex(table["view"]).set_axis(table.index))


def _known(project: Project, names: list[str]) -> list[str]:
    known = annotators(project)
    for name in names:
        if name not in known:
            raise unknown("annotator", name, known)
    return list(dict.fromkeys(names))
