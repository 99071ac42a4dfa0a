"""The report's entries on movies. Each raises a UserError where the project's data do not allow it."""

import pandas as pd

from fee_app.export.clips import printed_timeline
from fee_app.export.report_entry import ReportEntry
from fee_app.export.report_settings import Request
from fee_app.plots.cavities import track_figures
from fee_app.plots.events import event_histograms, rotation_figure
from fee_app.plots.timeline_data import why_missing
from pipelines.cnn.scores import provenance, staleness
from pipelines.errors import UserError
from pipelines.library.facets import Facets, groups, in_words
from pipelines.movies.clips import Clip, load_clip
from pipelines.movies.settings import VOTES, EventRule, MovieSettings
from pipelines.movies.tables import event_table, frame_table, rotation_table
from pipelines.movies.tracks import tracks_note, tracks_of
from pipelines.overview.eruptions import movie_events
from pipelines.words import counted

TIMELINE = (
    "From the top: the magnetic flux φ on the horizon and the accretion rate Ṁ; the flux density F_ν and the spectral"
    " index α; the size of the image; its linear polarization; and the probability of a flux eruption event (FEE)."
    " Orange bands mark the frames that all five networks call a FEE."
)


def timelines(request: Request) -> list[ReportEntry]:
    return [_timeline(clip, stale=staleness(request.project)) for clip in _chosen_clips(request)]


def cavities(request: Request) -> list[ReportEntry]:
    clips = _chosen_clips(request)
    tracked = [clip for clip in clips if not tracks_note(clip.rows)]
    if not tracked:
        raise UserError(tracks_note(clips[0].rows))
    return [_tracks(clip) for clip in tracked]


def rotation(request: Request) -> list[ReportEntry]:
    found = rotation_table(request.project)
    if found.table["omega"].isna().all():
        raise UserError(found.note or "No movie has Q and U.")
    caption = (
        "The mean rate Ω_QU at which the net linear polarization turns in the Q–U plane, against the spin: over each"
        " whole movie, and during, just after and outside its eruptions. The marks are shifted a little in spin. Open"
        f" marks have other electrons than thermal. {_counted(found.table)}"
    )
    return [ReportEntry(caption, [[rotation_figure(found.table)]], found.table, basis=provenance(request.project))]


def events(request: Request) -> list[ReportEntry]:
    consensus = event_table(request.project, rule=EventRule(vote="consensus"))
    majority = event_table(request.project, rule=EventRule(vote="majority"))
    both = pd.concat([consensus.table, majority.table])
    if both.empty:
        raise UserError(consensus.note or "No movie has an event.")
    return [_events_of_group(rows, in_words(cells), request) for cells, rows in groups(both, Facets().group_keys())]


def _events_of_group(table: pd.DataFrame, group: str, request: Request) -> ReportEntry:
    """Return the histograms of the events that one camera sees."""
    durations, gaps = event_histograms({vote: table[table["vote"] == vote] for vote in VOTES})
    has_gaps = table["gap_before"].notna().any()
    figures = [durations, gaps] if has_gaps else [durations]
    shown = "(a) How long eruptions last, and (b) the gaps between them" if has_gaps else "How long eruptions last"
    caption = (
        f"{shown} ({group}), where all five networks agree (consensus) and where three do (majority). An event that"
        f" the end of a movie cuts has no duration. {_counted(table)}"
    )
    return ReportEntry(caption, [figures], table, basis=provenance(request.project))


def _chosen_clips(request: Request) -> list[Clip]:
    """Return the chosen series, or else the project's main movie."""
    movie = movie_events(request.project)
    names = request.settings.series or [movie.rows["series"].iloc[0] if movie else None]
    return [load_clip(request.project, MovieSettings(series=name)) for name in dict.fromkeys(names)]


def _tracks(clip: Clip) -> ReportEntry:
    tracks = tracks_of(clip.rows)
    caption = (
        f"The cavities of the movie {clip.rows['series'].iloc[0]}, which form {counted(len(tracks), 'track[s]')} from"
        " frame to frame. (a) The area of each on the sky. (b) The rate at which each turns about the black hole,"
        " beside that of a circular orbit which appears at the same radius."
    )
    return ReportEntry(caption, [track_figures(clip.rows, clip.scale)], tracks, basis=clip.caption)


def _timeline(clip: Clip, *, stale: str) -> ReportEntry:
    """Return a clip's timeline. The sentence on stale scores is for the authors, and other cautions are for readers."""
    cautions = [caution for caution in clip.cautions if caution != stale]
    caption = " ".join([f"The movie {clip.rows['series'].iloc[0]}.", TIMELINE, *why_missing(clip), *cautions])
    return ReportEntry(caption, printed_timeline(clip), frame_table(clip.rows), basis=clip.caption)


def _counted(table: pd.DataFrame) -> str:
    """Return a sentence on how many movies a table rests on, and how many of them are synthetic."""
    basis = f"It rests on {counted(table['series'].nunique(), 'movie[s]')}"
    synthetic = table.loc[table["synthetic"], "series"].nunique()
    return f"{basis}, {synthetic} of them synthetic." if synthetic else f"{basis}."
