"""A series with all that is shown of it. The Movie page, its exports, `fee film` and notebooks all start from one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines.cnn.cavities import outlines
from pipelines.cnn.models import active_run, frozen_labels
from pipelines.cnn.outlines import Outline
from pipelines.cnn.scores import no_verdict_note, provenance, staleness
from pipelines.errors import UserError
from pipelines.labels.resolution import labels_by_origin
from pipelines.library.catalog import among
from pipelines.movies.events import bands_of, drops_of, events_of, grey_bands, votes_of, why_unscored
from pipelines.movies.scales import Scale, scale_of
from pipelines.movies.series import kept_rows
from pipelines.movies.settings import DEFINITIONS, EventRule, MovieSettings
from pipelines.numerics.arrays import Floats
from pipelines.project.folder import Project
from pipelines.words import counted


@dataclass(frozen=True)
class Clip:
    project: Project
    settings: MovieSettings
    scale: Scale
    rows: pd.DataFrame  # the `movie_rows` of the whole series, with the scale's angles, and its times beside the clock
    overlay: pd.DataFrame | None  # those of the second series
    bands: dict[str, Floats]  # the `start` and `end` of each
    grey: dict[str, Floats]  # those of the bands without a verdict
    drops: pd.DataFrame  # in φ
    events: pd.DataFrame
    basis: str  # sentences on which series it is, and on what its scores rest
    cautions: list[str]  # what a reader should beware of

    @property
    def caption(self) -> str:
        return " ".join([self.basis, *self.cautions])

    @property
    def look(self) -> MovieSettings:
        """The settings by which its images are rendered. Their blur is in the files' own μas."""
        return self.settings.model_copy(update={"blur": self.settings.blur / self.scale.angle})

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        """The outlines to draw over its frames, by item."""
        return outlines(self.project, self.rows) if self.settings.outline else {}

    def chosen(self) -> pd.DataFrame:
        """Return the rows that an export holds, of which there is at least one."""
        chosen = chosen_rows(self.rows, self.settings)
        if chosen.empty:
            clock = self.rows["clock"]
            raise UserError(
                f"There is no frame in that range. The series runs from {clock.iloc[0]:.6g} to {clock.iloc[-1]:.6g}."
            )
        return chosen

    def partners(self, rows: pd.DataFrame) -> list[str]:
        """Return the overlay's item at the snapshot of each row, or "" where it has none. No overlay gives []."""
        if self.overlay is None:
            return []
        items = pd.Series(self.overlay.index, self.overlay["snapshot"])
        return items.reindex(rows["snapshot"]).fillna("").tolist()


def load_clip(project: Project, settings: MovieSettings) -> Clip:
    own = kept_rows(project, settings.series)
    scale = scale_of(own, settings.source)
    rows = scale.angles(own)
    if scale.time != 1:
        rows = rows.assign(**{f"time_{scale.time_unit}": rows["time"] * scale.time})
    other = kept_rows(project, settings.overlay) if settings.overlay else None
    return Clip(
        project=project,
        settings=settings,
        scale=scale,
        rows=rows,
        overlay=None if other is None else scale_of(other, settings.source).angles(other),
        bands=bands_of(rows, settings.bands, settings),
        grey=grey_bands(rows, settings.bands, settings),
        drops=drops_of(rows, settings),
        events=events_of(rows, settings),
        basis=f"{rows['series'].iloc[0]}. {score_basis(project, rows)} {_origin(project, rows, settings)}".strip(),
        cautions=[*filter(None, [_left_out(rows, settings), scale.note]), *score_cautions(project, rows)],
    )


def chosen_rows(rows: pd.DataFrame, settings: MovieSettings) -> pd.DataFrame:
    """Return a series' rows within the range. Where the range has no limit, that of the zoom holds, if there is one."""
    first, last = settings.zoom or (-np.inf, np.inf)
    if settings.start is not None:
        first = settings.start
    if settings.end is not None:
        last = settings.end
    return rows[rows["clock"].between(first, last)]


def score_basis(project: Project, rows: pd.DataFrame) -> str:
    """Return sentences on the run that scored a series, and on whether its images are synthetic."""
    run = provenance(project)
    return f"Synthetic data. {run}" if rows["synthetic"].any() else run


def event_basis(project: Project, rows: pd.DataFrame, rule: EventRule) -> str:
    """Return sentences on what a series' events rest on, and on how many frames they leave out."""
    origin = provenance(project) if rule.by_networks else _origin(project, rows, rule)
    synthetic = "Synthetic data." if rows["synthetic"].any() else ""
    return " ".join(filter(None, [synthetic, origin, _left_out(rows, rule)]))


def score_cautions(project: Project, rows: pd.DataFrame) -> list[str]:
    """Return sentences on why a series' scores are absent, stale or no fair test."""
    stale = staleness(project)
    unscored = why_unscored(rows)
    cautions = [_training_caution(project, rows), "" if unscored in stale else unscored, stale]
    return [caution for caution in cautions if caution]


def _origin(project: Project, rows: pd.DataFrame, rule: EventRule) -> str:
    """Return a sentence on what defines the events, or "" if the networks do."""
    if rule.vote == "people":
        raters = labels_by_origin(project)["rater"].reindex(rows["view"]).dropna().unique()
        return f"People's events are from the labels of: {', '.join(raters) or 'nobody'}."
    if rule.vote == "phi":
        return f"Events by φ are its sharp drops of at least {rule.drop:g}%."
    return "The fluid rule's events are cavities in the dumps that show in the images." if rule.vote == "fluid" else ""


def _left_out(rows: pd.DataFrame, rule: EventRule) -> str:
    """Return a sentence that counts the frames without a verdict. Those that await a score are counted elsewhere."""
    if rule.by_networks:
        return no_verdict_note(rows)
    count = np.isnan(votes_of(rows, rule)).sum()
    return f"{counted(count, 'frame[s] [has|have]')} no verdict by “{DEFINITIONS[rule.vote]}”." if count else ""


def _training_caution(project: Project, rows: pd.DataFrame) -> str:
    run = active_run(project)

    def fee_labels() -> pd.DataFrame | None:
        frozen = frozen_labels(run)
        return None if frozen is None else frozen[["image_id", "event"]].dropna()

    labels = project.memo("eruptions trained on", run.folder, fee_labels)
    if labels is None or rows["out_of_fold"].isna().all():
        return ""
    eruptions = labels.loc[among(labels["image_id"], rows["scored_id"]), "event"].nunique()
    series = "this series, which holds one labelled eruption" if eruptions == 1 else "this series"
    return f"The networks trained on frames of {series}, so these bands are no test of generalisation."
