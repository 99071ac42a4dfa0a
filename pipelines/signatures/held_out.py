"""The labelled images on which telescopes are tried, and how they are held out.

Frames of one eruption are alike, and so are the quiet frames beside it. A learner is therefore judged on simulations
that it never saw or, where those are too few, on eruptions that it never saw.
"""

import numpy as np
import pandas as pd
from pydantic import BaseModel

from pipelines.cnn.folds import BLOCK_LENGTHS, eruptions, weights
from pipelines.cnn.recipes import FOLDS
from pipelines.cnn.training_set import judged_set, training_table
from pipelines.errors import UserError
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project
from pipelines.words import counted

LEAST_SIMULATIONS = 3  # to hold out whole ones
LEAST_ERUPTIONS = 10  # for an interval, a ranking or a probability
ONE_ERUPTION = "One eruption cannot be both learnt and held out, so there is no accuracy. Label a second."
FROM_CATALOG = ["clock_name", "fwhm", "m_net", "camera", "series", "frequency"]


class Basis(BaseModel):
    """What a held-out result rests on."""

    images: int
    eruptions: int
    simulations: int
    left_out: int  # simulations whose labels are all of one class
    held_out: str  # simulations, eruptions, or nothing
    labels: str  # whose
    synthetic: bool
    caution: str  # whole sentences, or empty

    def in_words(self) -> str:
        """Return sentences on the images, the eruptions and the labels."""
        counts = f"{self.images:,} images of {counted(self.eruptions, 'separate eruption[s]')}"
        sentences = [f"{counts} in {counted(self.simulations, 'simulation[s]')}, labelled by {self.labels}."]
        if self.held_out:
            sentences.append(f"Whole {self.held_out} are held out.")
        if self.synthetic:
            sentences.append("Some or all of the images are synthetic, so this is no physics.")
        return " ".join(sentences)


def study_table(project: Project, annotators: list[str] | None, *, seed: int, most: int) -> tuple[pd.DataFrame, Basis]:
    """Return up to `most` rows of the training table, with `FROM_CATALOG` and the columns of `with_folds`.

    A simulation with only one class is left out, since it could be told by its state or spin alone.
    """
    rows = training_table(project, annotators, seed)
    known = catalog(project).query("reference").drop_duplicates(["image_id", "view"])
    rows = rows.merge(known[["image_id", "view", *FROM_CATALOG]], on=["image_id", "view"])
    if rows["fov_x"].isna().any():
        raise UserError(
            "Some labelled images have no pixel size, so no telescope can be tried on them. Leave them out."
        )
    has_both = has_both_classes(rows)
    if not has_both.any():
        raise UserError("No simulation has both FEE and non-FEE labels. Label both in one, or join its folders.")
    sample = _spread_sample(rows.assign(event=separate_eruptions(rows))[has_both], seed, most)
    sample = with_folds(sample, seed)
    return sample, basis_of(sample, left_out=rows.loc[~has_both, "simulation"].nunique())


def has_both_classes(rows: pd.DataFrame) -> pd.Series:
    """Return whether each row's simulation has both FEEs and non-FEEs among the rows."""
    return rows.groupby("simulation")["fee"].transform("nunique") == 2


def basis_of(rows: pd.DataFrame, *, left_out: int) -> Basis:
    """Return what results on a study table rest on. `left_out` counts the simulations that had only one class."""
    judged = judged_set(rows)
    usable = judged.rows[has_both_classes(judged.rows)]
    count = usable.loc[usable["fee"] == 1, "episode"].nunique()
    cautions = []
    if left_out:
        cautions.append(counted(left_out, "simulation[s] whose labels are all of one class [is|are] left out."))
    if rows["fold"].nunique() < 2:
        cautions.append(ONE_ERUPTION)
    elif count < LEAST_ERUPTIONS:
        cautions.append(f"Under {LEAST_ERUPTIONS} separate eruptions give no interval and no ranking.")
    return Basis(
        images=len(usable),
        eruptions=count,
        simulations=usable["simulation"].nunique(),
        left_out=left_out,
        held_out=_held_out(rows),
        labels=", ".join(rows["rater"].unique()),
        synthetic=bool(rows["synthetic"].any()),
        caution=" ".join(filter(None, [*cautions, judged.caution])),
    )


def separate_eruptions(rows: pd.DataFrame) -> pd.Series:
    """Return each row's `event`, with eruptions joined that are under 50 t_g apart, as where labels flicker."""
    spans = rows.groupby("event").agg(
        simulation=("simulation", "first"),
        clock_name=("clock_name", "first"),
        start=("clock", "min"),
        end=("clock", "max"),
    )
    before = spans.shift()
    same_clock = (spans["simulation"] == before["simulation"]) & (spans["clock_name"] == before["clock_name"])
    is_near = spans["start"] - before["end"] < spans["clock_name"].map(BLOCK_LENGTHS).astype(float) / 2
    return rows["event"].map((~(same_clock & is_near)).cumsum())


def with_folds(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the rows with their `episode`, their `fold` from 0, and their `balanced_weights` as `weight`.

    An episode is an eruption with the quiet frames that are nearer to it than to any other, and has its number.
    """
    rows = rows.assign(episode=_episodes(rows), weight=balanced_weights(rows))
    if rows["simulation"].nunique() >= LEAST_SIMULATIONS:
        numbers, names = pd.factorize(rows["simulation"], sort=True)
        return rows.assign(fold=np.random.default_rng(seed).permutation(len(names))[numbers] % FOLDS)
    # A fold takes eruptions that follow each other, so that few of its frames have a neighbour in another.
    numbers, names = pd.factorize(rows["episode"], sort=True)
    return rows.assign(fold=numbers * min(FOLDS, len(names)) // len(names))


def balanced_weights(rows: pd.DataFrame) -> pd.Series:
    """Return weights by which the two classes are equal within each simulation, so that knowing it tells nothing.

    Each class of each 100 t_g counts once, and a simulation counts by the harmonic mean of its two classes.
    """
    weight = weights(rows)
    in_simulation = weight.groupby(rows["simulation"]).transform("sum")
    in_class = weight.groupby([rows["simulation"], rows["fee"]]).transform("sum")
    return 2 * weight * (1 - in_class / in_simulation)


def shifted_in_time(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the rows with each simulation's labels moved round by 25 to 75% of its snapshots, in new folds."""
    rng = np.random.default_rng(seed)
    snapshots = rows.groupby("snapshot").agg({"simulation": "first", "clock": "min", "fee": "max"})

    def shifted(fee: pd.Series) -> np.ndarray:
        return np.roll(fee, round(len(fee) * rng.uniform(0.25, 0.75)))

    labels = snapshots.sort_values(["simulation", "clock"]).groupby("simulation")["fee"].transform(shifted)
    moved = rows.assign(fee=rows["snapshot"].map(labels), picked=False)
    return with_folds(moved.assign(event=eruptions(moved)), seed)


def _held_out(rows: pd.DataFrame) -> str:
    if rows["fold"].nunique() < 2:
        return ""
    return "simulations" if rows["simulation"].nunique() >= LEAST_SIMULATIONS else "eruptions"


def _spread_sample(rows: pd.DataFrame, seed: int, most: int) -> pd.DataFrame:
    """Return one image of each block and class before a second of any, and of each view before a second of any."""
    rows = rows.sample(frac=1, random_state=seed)
    rows = rows.iloc[rows.groupby("view").cumcount().argsort(kind="stable")]
    turn = rows.groupby(["block", "fee"]).cumcount()
    rows = rows.iloc[turn.argsort(kind="stable")].head(most)
    rows = rows[has_both_classes(rows)]
    if rows.empty:
        raise UserError(f"No simulation has both classes among {most:,} images. Use more images.")
    return rows.sort_values(["simulation", "clock", "image_id"], ignore_index=True)


def _episodes(rows: pd.DataFrame) -> pd.Series:
    """Return the number of the eruption that is nearest in time to each row, within its simulation."""
    untimed = pd.Series(pd.factorize(rows["snapshot"], sort=True)[0], rows.index, dtype=float)
    timed = rows[["simulation", "event"]].assign(when=rows["clock"].fillna(untimed)).sort_values("when")
    nearest = pd.merge_asof(
        timed[["simulation", "when"]], timed.dropna(), on="when", by="simulation", direction="nearest"
    )
    return rows["event"].fillna(nearest["event"].set_axis(timed.index)).astype(int)
