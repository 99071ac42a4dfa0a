"""From five probabilities to a verdict, or to none for an image that the detector does not know."""

import numpy as np
import pandas as pd

from pipelines.cnn.familiarity import REASONS
from pipelines.cnn.recipes import FOLDS, MEMBERS
from pipelines.cnn.schema import THRESHOLD
from pipelines.words import counted

MAJORITY = FOLDS // 2 + 1


def verdicts(members: pd.DataFrame, reasons: pd.Series) -> pd.DataFrame:
    """Return `MEMBERS` with `probability`, `consensus`, `majority` and `outside_training_range`, all as floats.

    `reasons` says why each image is unfamiliar, and is empty text where it is not. An unfamiliar image keeps its
    probabilities but has no votes. One that has not been scored has nothing.
    """
    probabilities = members[MEMBERS].to_numpy()
    yes = (probabilities > THRESHOLD).sum(axis=1)
    no = (probabilities <= THRESHOLD).sum(axis=1)
    is_scored = yes + no > 0
    is_outside = (reasons != "").to_numpy()
    has_verdict = is_scored & ~is_outside
    return members[MEMBERS].assign(
        probability=probabilities.mean(axis=1),
        consensus=np.where(has_verdict, no == 0, np.nan),
        majority=np.where(has_verdict, yes >= MAJORITY, np.nan),
        outside_training_range=np.where(is_scored | is_outside, is_outside, np.nan),
    )


def reasons_note(reasons: pd.Series) -> str:
    """Return a sentence that counts the images without a verdict by their reason. It is empty if there is none."""
    counts = reasons.value_counts().reindex(list(REASONS), fill_value=0)
    if not counts.any():
        return ""
    parts = [f"{count:,} {REASONS[str(reason)]}" for reason, count in counts.items() if count]
    total = counted(counts.sum(), "image[s] [is|are] unfamiliar to the detector, and get[s|] no verdict")
    return f"{total}: {'; '.join(parts)}."
