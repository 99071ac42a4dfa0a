"""One answer for a stretch of a movie."""

import pandas as pd

from pipelines.errors import UserError
from pipelines.labels.decisions import record
from pipelines.labels.guideline import guideline
from pipelines.labels.people import Person
from pipelines.project.folder import Project


def label_range(project: Project, rows: pd.DataFrame, label: str, person: Person) -> None:
    """A decision on each of these catalog rows. The bands were in view, and the decisions say so."""
    if person.blind or person.queue:
        raise UserError("Your link labels only its own queue.")
    scored = bool(rows["consensus"].notna().any())
    how = {"queue": "movie range", "score_visible": scored, "guideline": guideline(project).version}
    record(project, rows, annotator=person.name, label=label, **how)
