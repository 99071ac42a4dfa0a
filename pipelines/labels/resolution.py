"""From decisions to what each person says of each view, and to the labels that train."""

import re

import pandas as pd

from pipelines.errors import unknown
from pipelines.labels.database import query
from pipelines.labels.decisions import decisions, labels_version
from pipelines.labels.schema import DECISION
from pipelines.library.catalog import among, catalog, catalog_version, locate
from pipelines.project.folder import Project
from pipelines.words import agreeing, counted

RULINGS = "rulings"  # What the rulings are called in tables. Only `kind` says whether a decision is one.
CLASSES = {"fee": 1.0, "non-fee": 0.0}
FLUID_RULE = "fluid rule"  # With its number, this is the annotator of the labels that `fee trace` writes.
RESERVED_NAMES = re.compile(rf"{RULINGS}|.* \((blind .*|annotator)\)")


def version(project: Project) -> tuple[object, ...]:
    """Return a value that changes whenever the result of any function of this module may."""
    settings = project.settings
    return labels_version(project), catalog_version(project), str(settings.trainers), settings.owner


def located(project: Project) -> pd.DataFrame:
    """Return the decisions with today's `item`, `path`, `frame` and `view`, and with `rater` and `score_informed`.

    `view` is missing where the image is gone. A rater is an annotator, one of her blind rounds, or the rulings.
    `score_informed` says that scores picked the image or were visible, so that the label cannot judge the networks.
    """

    def compute() -> pd.DataFrame:
        made = _without_foreign_rulings(decisions(project), project.settings.owner)
        table = catalog(project)
        found = table[["view", "path", "frame"]].reset_index().reindex(locate(table, made)).set_axis(made.index)
        today = {name: found[name].fillna(made[name]).astype(made[name].dtype) for name in ("item", "path", "frame")}
        return made.assign(
            **today,
            view=found["view"],
            rater=_raters(made),
            score_informed=made["score_visible"] | made["score_picked"],
        )

    return project.memo("located", version(project), compute)


def in_force(project: Project) -> pd.DataFrame:
    """Return each rater's latest answer on each image. `later` is no answer."""
    return _in_force(located(project))


def answers(project: Project) -> pd.DataFrame:
    """Return each rater's latest answer on each view of the catalog."""
    return project.memo("answers", version(project), lambda: _latest_answers(located(project)))


def independent_answers(project: Project) -> pd.DataFrame:
    """Return each rater's first answer on each view, where she gave it with no label and no score in view.

    Agreement rests on these. Rulings are left out, and so is a view whose score she saw before she put it off.
    """

    def compute() -> pd.DataFrame:
        made = located(project)
        made = made[(made["kind"] != "ruling") & made["view"].notna()]
        informed = made["score_visible"] | made["labels_visible"]
        informed_by_then = informed.groupby([made["rater"], made["view"]]).cummax().astype(bool)
        first = made[made["label"] != "later"].drop_duplicates(["rater", "view"], keep="first")
        return first[~informed_by_then.loc[first.index]]

    return project.memo("independent answers", version(project), compute)


def ruled_views(project: Project) -> pd.Series:
    """Return the views that have a ruling. Every answer that is stored asks this, so it reads the rulings alone."""
    sql = """
        SELECT item, image_id, path, frame, kind, annotator, imported_from, labels_visible FROM decisions
        WHERE kind = 'ruling' AND label != 'later' AND id NOT IN (SELECT decision FROM retractions)
    """
    stored = query(project, sql)
    stored = stored.astype({name: DECISION[name].dtype for name in stored.columns})
    rulings = _without_foreign_rulings(stored, project.settings.owner).query("kind == 'ruling'")
    table = catalog(project)
    positions = locate(table, rulings)
    return table["view"].iloc[positions[positions >= 0]].drop_duplicates()


def lost_labels(project: Project) -> pd.DataFrame:
    """Return the answers in force whose image is not in the library, with the reason in `problem`.

    They are kept, and count again when the image returns.
    """
    made = located(project)
    lost = _in_force(made[made["view"].isna()])
    paths = catalog(project)["path"]
    rewritten = among(lost["path"], paths[among(paths, lost["path"])])  # Looking among few paths is quicker.
    problem = pd.Series("the file is missing", lost.index).mask(rewritten, "the file was rewritten")
    return lost.assign(problem=problem)


def lost_labels_warning(project: Project) -> str:
    """Return a sentence that counts the labels whose image is gone, or nothing if there are none."""
    counts = project.memo("lost labels", version(project), lambda: lost_labels(project)["problem"].value_counts())
    if counts.empty:
        return ""
    reasons = " and ".join(f"{count:,} because {problem}" for problem, count in counts.items())
    total = counts.sum()
    remedy = agreeing(total, "[It counts|They count] again when [its image returns|their images return].")
    return f"{counted(total, 'label[s] [is|are]')} left out, {reasons}. {remedy}"


def annotators(project: Project) -> list[str]:
    """Return those whose labels can train, in the default order: the owner, imported sets, then invited people."""
    owner = project.settings.owner
    first = _without_foreign_rulings(decisions(project), owner).drop_duplicates(["annotator", "kind"])
    imported = first.loc[first["kind"] == "imported", "annotator"]
    invited = first.loc[first["kind"] == "open", "annotator"]
    return list(dict.fromkeys([owner, *imported, *invited]))


def choose_trainers(project: Project, names: list[str] | None) -> None:
    """Say whose labels train, in order of precedence. None goes back to the default."""
    project.update(trainers=names and _known(project, names))


def view_labels(project: Project, trainers: list[str] | None = None, *, without_scores: bool = False) -> pd.DataFrame:
    """Return the decision that labels each view, indexed by view: its ruling, else the first trainer's answer.

    `fee` is 1 or 0, and missing for unsure and bad-image. Blind rounds never label. With `without_scores`, the
    labels are what they would be if no decision that scores picked or showed had ever been made.
    """

    def compute() -> pd.DataFrame:
        order = _known(project, trainers) if trainers else (project.settings.trainers or annotators(project))
        given = _latest_answers(located(project).query("~score_informed")) if without_scores else answers(project)
        return _first_in_order(given, order)

    return project.memo(("view labels", without_scores), (version(project), str(trainers)), compute)


def labels_by_origin(project: Project) -> pd.DataFrame:
    """Return the labels of each view by their origin, whoever trains. They are 1, 0 or NaN.

    `fee_fluid` is what the fluid rule says. `fee_people` is the ruling, or else the first other annotator's answer,
    and `rater` says whose that is.
    """

    def compute() -> pd.DataFrame:
        given = answers(project)
        by_rule = given["annotator"].str.startswith(FLUID_RULE)
        order = list(dict.fromkeys([*(project.settings.trainers or []), *annotators(project)]))
        people = _first_in_order(given[~by_rule], order)
        fluid = _first_in_order(given[by_rule], order[::-1])
        return pd.DataFrame({"fee_people": people["fee"], "fee_fluid": fluid["fee"], "rater": people["rater"]})

    return project.memo("labels by origin", version(project), compute)


def labelled_catalog(project: Project, trainers: list[str] | None = None) -> pd.DataFrame:
    """Return the catalog with its views' `label`, `fee` and `rater`, which are missing where there is no label."""
    table = catalog(project)
    labels = view_labels(project, trainers)[["label", "fee", "rater"]]
    return table.join(labels.reindex(table["view"]).set_axis(table.index))


def _first_in_order(given: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """Return for each view its ruling, or else the answer of the first of these annotators who has one."""
    rank = given["annotator"].map({name: place for place, name in enumerate(order)}).astype(float)
    rank = rank.mask(given["kind"] == "ruling", -1)
    rank = rank.mask(given["kind"] == "blind").dropna()
    chosen = given.loc[rank.sort_values(kind="stable").index].drop_duplicates("view").set_index("view")
    return chosen.assign(fee=chosen["label"].map(CLASSES).astype(float))


def _in_force(made: pd.DataFrame) -> pd.DataFrame:
    return made[made["label"] != "later"].drop_duplicates(["rater", "item"], keep="last")


def _latest_answers(made: pd.DataFrame) -> pd.DataFrame:
    given = made[(made["label"] != "later") & made["view"].notna()]
    return given.drop_duplicates(["rater", "view"], keep="last")


def _without_foreign_rulings(made: pd.DataFrame, owner: str) -> pd.DataFrame:
    """Only the owner rules. What a colleague ruled in her own project is her answer in this one."""
    foreign = (made["kind"] == "ruling") & (made["imported_from"] != "") & (made["annotator"] != owner)
    return made.assign(kind=made["kind"].mask(foreign, "imported"), labels_visible=made["labels_visible"] | foreign)


def _raters(made: pd.DataFrame) -> pd.Series:
    """Return the name of each decision's rater. No annotator's name can pass for the rulings or for a blind round."""
    names = made["annotator"]
    rater = names.replace({name: f"{name} (annotator)" for name in names.unique() if RESERVED_NAMES.fullmatch(name)})
    blind = made.loc[made["kind"] == "blind", ["annotator", "round"]]
    rater = rater.mask(made["kind"] == "blind", blind["annotator"] + " (blind " + blind["round"] + ")")
    return rater.mask(made["kind"] == "ruling", RULINGS)


def _known(project: Project, names: list[str]) -> list[str]:
    known = annotators(project)
    for name in names:
        if name not in known:
            raise unknown("annotator", name, known)
    return list(dict.fromkeys(names))
