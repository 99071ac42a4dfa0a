"""The Movie page's answer: how many eruptions the series holds, and the exports of what is on screen."""

from pathlib import Path

import numpy as np

from fee_app.components.renewing import Renewable
from fee_app.export.clips import write_figure, write_frame_table
from fee_app.plots.timeline_data import why_missing
from fee_app.ui.answer import Finding, answer
from fee_app.ui.cards import FIGURES, Download
from fee_app.ui.visit import Visit
from pipelines.errors import UserError
from pipelines.movies.clips import Clip, chosen_rows
from pipelines.movies.events import events_note, votes_of
from pipelines.words import counted

CALLERS = {
    "consensus": "The consensus calls {} FEE.",
    "majority": "The majority calls {} FEE.",
    "people": "People's labels call {} FEE.",
    "phi": "Drops in φ hold {}.",
    "fluid": "The fluid rule calls {} FEE.",
}


class MovieAnswer:
    """Its exports hold the clip that it was last shown."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._clip: Clip | None = None
        self._words: tuple[str, str, list[str]] = ("", "", [])  # the sentence, the basis and the cautions
        self._scope = ""
        self.pane = Renewable()

    def rest(self, series: str | None) -> None:
        """Name the series and no more, since its plots are not there."""
        self._clip = None
        self._scope = ""
        waiting = Finding(sentence=series or "There is no movie yet.", basis="\N{NO-BREAK SPACE}")
        self.pane.renew([answer(self._visit, waiting, compact=True)])

    def show(self, clip: Clip) -> None:
        """Show what a clip holds. The card stays if its words do, since a new one would close its open menu."""
        loaded_anew = self._clip is None or clip.events is not self._clip.events
        words = (_sentence(clip), clip.basis, [*clip.cautions, *why_missing(clip)]) if loaded_anew else self._words
        scope = _scope(clip)
        self._clip = clip
        if (words, scope) == (self._words, self._scope):
            return
        self._words = words
        self._scope = scope
        sentence, basis, cautions = words
        downloads = [
            Download(f"Film of {scope}", [".mp4", ".gif"], self._write_film),
            Download(f"Table of {scope}", [".csv", ".nc"], lambda path: write_frame_table(self._shown(), path)),
            Download(f"Plots of {scope}", FIGURES, lambda path: write_figure(self._shown(), path)),
        ]
        finding = Finding(sentence=sentence, basis=basis, cautions=cautions, downloads=downloads)
        self.pane.renew([answer(self._visit, finding, compact=True)])

    def _shown(self) -> Clip:
        if self._clip is None:
            raise UserError("The page has no movie to export at present.")
        return self._clip

    def _write_film(self, path: Path) -> None:
        from fee_app.export.film import write_film

        write_film(self._shown(), path)


def _sentence(clip: Clip) -> str:
    """Return how many events the series holds, or why it can have none."""
    why_none = events_note(clip.rows, clip.settings)
    if why_none:
        return why_none
    votes = votes_of(clip.rows, clip.settings)
    undecided = np.isnan(votes).sum()
    share = CALLERS[clip.settings.vote].format(f"{np.nanmean(votes):.0%} of {len(votes) - undecided:,} frames")
    if undecided:
        share += f" No verdict on {undecided:,}."
    events = clip.scale.times(clip.events, ["start", "end", "duration"])
    unit = clip.scale.time_unit
    if events.empty:
        return f"No flux eruption is found. {share}"
    if len(events) == 1:
        start, end = events[["start", "end"]].iloc[0]
        return f"One flux eruption, from t = {start:,.0f} to {end:,.0f} {unit}. {share}"
    return f"{len(events):,} flux eruptions, the longest of {events['duration'].max():,.0f} {unit}. {share}"


def _scope(clip: Clip) -> str:
    """Return the words for the frames that the exports hold."""
    settings = clip.settings
    count = len(chosen_rows(clip.rows, settings))
    if settings.has_range:
        return counted(count, "frame[s] in the range")
    return counted(count, "frame[s] in view") if settings.zoom else "the whole series"
