"""Decisions as a table that imports again unchanged."""

import json

import pandas as pd

from pipelines.labels.database import query
from pipelines.labels.resolution import in_force, located
from pipelines.library.catalog import PARAMETERS
from pipelines.project.folder import Project

WHAT = ["path", "frame", "image_id", "label", "annotator", "decided_at"]
HOW = ["kind", "round", "blind", "queue", "score_visible", "guideline", "note", "decision_id"]


def export_labels(project: Project, *, history: bool = False) -> pd.DataFrame:
    """One row per decision in force, or with `history` per decision not undone, oldest first.

    `path` is where the image is now; the parameters are those that it had when it was labelled.
    """
    made = located(project) if history else in_force(project)
    stored = query(project, "SELECT seq, parameters FROM decisions").set_index("seq")["parameters"]
    parameters = pd.DataFrame(map(json.loads, stored[made.index]), index=made.index, columns=list(PARAMETERS))
    made = made.assign(blind=made["kind"] == "blind", decision_id=made["id"])
    return pd.concat([made[WHAT], parameters, made[HOW]], axis=1).reset_index(drop=True)
