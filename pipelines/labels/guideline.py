"""What counts as a FEE, in versions. Each decision records the version that was shown."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pipelines.errors import UserError
from pipelines.labels.database import now, query, transaction
from pipelines.labels.decisions import PLACE
from pipelines.project.folder import Project

LONGEST, MOST_EXAMPLES = 20_000, 12
FIRST = (
    "FEE: a distinct dark cavity breaks the emission and reaches in to the inner shadow. The thin photon ring may"
    " cross it; disregard the ring.\n\n"
    "Non-FEE: emission surrounds the inner shadow. Narrow grooves and dark lanes between spiral arms do not count.\n\n"
    "Judge in the three-decade stretch. Answer unsure when the image does not settle it, and bad image when the frame"
    " itself is faulty."
)


@dataclass(frozen=True)
class Guideline:
    version: int = 0
    text: str = FIRST
    examples: list[dict[str, Any]] = field(default_factory=list)  # `item`, `image_id`, `path`, `frame`, `label`


def guideline(project: Project) -> Guideline:
    latest = query(project, "SELECT version, text, examples FROM guidelines ORDER BY version DESC LIMIT 1")
    if latest.empty:
        return Guideline()
    return Guideline(int(latest["version"][0]), latest["text"][0], json.loads(latest["examples"][0]))


def revise(project: Project, *, text: str | None = None, examples: list[dict[str, Any]] | None = None) -> Guideline:
    """Append a version with a new text or new examples. Earlier decisions stay as they are."""
    with transaction(project) as database:
        old = guideline(project)
        text, examples = old.text if text is None else text.strip(), old.examples if examples is None else examples
        if not 0 < len(text) <= LONGEST or len(examples) > MOST_EXAMPLES:
            raise UserError(f"A guideline has 1 to {LONGEST:,} characters and at most {MOST_EXAMPLES} examples.")
        if (text, examples) == (old.text, old.examples):
            return old
        database.execute("INSERT INTO guidelines VALUES (NULL, ?, ?, ?)", (text, json.dumps(examples), now()))
    return guideline(project)


def pin(project: Project, image: pd.DataFrame, label: str | None) -> Guideline:
    """Pin a catalog row as an example of `label`, or unpin it with None."""
    new = image.reset_index()[PLACE].assign(label=label).to_dict("records")
    others = [example for example in guideline(project).examples if example["image_id"] != new[0]["image_id"]]
    return revise(project, examples=others + new if label else others)
