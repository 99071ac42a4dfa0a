"""The events, bands and Q-U rotation of one series. `rows` are those of `series.movie_rows`."""

import numpy as np
import pandas as pd

from pipelines.cnn.cavities import MEASURES
from pipelines.errors import UserError
from pipelines.movies.candidates import in_drops, phi_drops
from pipelines.movies.settings import Bands, EventRule, RotationRule
from pipelines.movies.tracks import TRACK_QUANTITIES
from pipelines.numerics.arrays import Booleans, Floats
from pipelines.timeseries.cadence import runs, timing
from pipelines.timeseries.events import bridged, find_events, why_no_events
from pipelines.timeseries.rotation import rotation_caution, rotation_rates

NOT_IN_T_G = "times in t_g, and this series has none. Add a pattern with {time}."
NO_VOTES = {
    "people": "Nobody has labelled a frame of this series as FEE or non-FEE.",
    "phi": "This series has no φ. Add the simulation's log of fluxes to its folder.",
    "fluid": "The fluid rule has labelled no frame of this series. Import the fluid_labels.csv that tracing writes.",
}
CAVITY_COLUMNS = [*MEASURES, "cavity_track", *TRACK_QUANTITIES]


def votes_of(rows: pd.DataFrame, rule: EventRule) -> Floats:
    """Return 1 for each frame that is FEE by the rule's definition, 0 for one that is not, and NaN for no verdict."""
    if rule.vote == "phi":
        return np.where(rows["phi"] > 0, in_drops(rows["clock"].to_numpy(), drops_of(rows, rule)), np.nan)
    return rows[rule.vote if rule.by_networks else f"fee_{rule.vote}"].to_numpy(float)


def drops_of(rows: pd.DataFrame, rule: EventRule) -> pd.DataFrame:
    """Return the table of `phi_drops`. A series that is not timed in t_g has none."""
    return phi_drops(rows["time"], rows["phi"], least=rule.drop)


def events_of(rows: pd.DataFrame, rule: EventRule) -> pd.DataFrame:
    """Return the table of `find_events`, with more columns.

    `phi_drop` is φ at the event's start less the least φ within it, and `peak_fwhm` is its largest FWHM in μas. The
    `CAVITY_COLUMNS` are those of the frame with its largest cavity, and are missing if none is outlined.
    """
    clock = rows["clock"].to_numpy()
    cadence = timing(clock).cadence
    votes = votes_of(rows, rule) if _is_in_t_g(rows) else np.full(len(rows), np.nan)
    # Whatever the frames of so short a gap hold, merging or the shortest duration would give the same events.
    votes = bridged(clock, votes, under=min(rule.merge, rule.shortest))
    events = find_events(
        clock, votes, smoothing=rule.smoothing, merge=rule.merge, shortest=rule.shortest, cadence=cadence
    )
    firsts = np.searchsorted(clock, events["start"])
    stops = np.searchsorted(clock, events["end"] - cadence / 2)
    spans = [slice(first, stop) for first, stop in zip(firsts, stops, strict=True)]
    phi = rows["phi"].to_numpy()
    fwhm = rows["fwhm"].to_numpy()
    events["phi_drop"] = np.array([phi[span.start] - np.fmin.reduce(phi[span]) for span in spans], float)
    events["peak_fwhm"] = np.array([np.fmax.reduce(fwhm[span]) for span in spans], float)
    return pd.concat([events, _largest_cavities(rows, spans)], axis=1)


def events_note(rows: pd.DataFrame, rule: EventRule) -> str:
    """Return a sentence on why a series can have no events, or "" if it can."""
    if not _is_in_t_g(rows):
        return f"Events need {NOT_IN_T_G}"
    if np.isnan(votes_of(rows, rule)).all():
        return _why_no_votes(rows, rule)
    return why_no_events(timing(rows["clock"]).cadence, rule.smoothing)


def why_unscored(rows: pd.DataFrame) -> str:
    """Return sentences on why some of the rows can have no score whatever the run, or "" if all of them can."""
    return " ".join(note for note in rows["score_note"].unique() if note)


def bands_of(rows: pd.DataFrame, bands: Bands, rule: EventRule) -> dict[str, Floats]:
    """Return the `start` and `end` of each band to shade.

    The bands are the cleaned events, or the runs of frames that a vote calls FEE.
    """
    if bands == "events":
        events = events_of(rows, rule)
        return {"start": events["start"].to_numpy(), "end": events["end"].to_numpy()}
    return bands_of_frames(rows, rows[bands].to_numpy() == 1)


def grey_bands(rows: pd.DataFrame, bands: Bands, rule: EventRule) -> dict[str, Floats]:
    """Return the `start` and `end` of each run of frames on which whatever gives the bands has no verdict.

    A series that it has not looked at has none.
    """
    shown = rule if bands == "events" else EventRule(vote=bands)
    undecided = np.isnan(votes_of(rows, shown))
    has_looked = rows["outside_training_range"].notna().any() if shown.by_networks else not undecided.all()
    return bands_of_frames(rows, undecided & has_looked, as_events=bands == "events")


def rotation_of(rows: pd.DataFrame, rule: RotationRule) -> pd.DataFrame:
    """Return the table of `rotation_rates`."""
    if not _is_in_t_g(rows):
        raise UserError(f"Ω_QU needs {NOT_IN_T_G}")
    events = events_of(rows, rule)
    return rotation_rates(
        rows["clock"], rows["q"], rows["u"], votes_of(rows, rule), events=events, speed_limit=rule.speed_limit
    )


def rotation_note(rows: pd.DataFrame, rule: RotationRule) -> str:
    """Return a sentence on why a series has no Ω_QU or a doubtful one, or "" if there is no reason for doubt."""
    return rotation_caution(rows["clock"], rows["q"], rows["u"], speed_limit=rule.speed_limit)


def bands_of_frames(rows: pd.DataFrame, flags: Booleans, *, as_events: bool = False) -> dict[str, Floats]:
    """Return the `start` and `end` of each run of flagged frames, which stops at a hole.

    A run reaches half a cadence beyond its outer frames. With `as_events`, it starts at its first frame, as events do.
    """
    series = timing(rows["clock"])
    holes = series.after_holes()
    starts, stops = runs(np.insert(flags[series.rows], holes, False))
    time = np.insert(series.time, holes, np.nan)
    cadence = np.nan_to_num(series.cadence)
    lead = 0 if as_events else cadence / 2
    return {"start": time[starts] - lead, "end": time[stops - 1] + cadence - lead}


def _largest_cavities(rows: pd.DataFrame, spans: list[slice]) -> pd.DataFrame:
    values = rows.reindex(columns=CAVITY_COLUMNS)
    area = values["cavity_area_rg"].fillna(0).to_numpy()
    largest = values.iloc[[span.start + area[span].argmax() for span in spans]].reset_index(drop=True)
    return largest.where(largest["cavity_area_rg"] > 0, axis=0)


def _why_no_votes(rows: pd.DataFrame, rule: EventRule) -> str:
    if not rule.by_networks:
        return NO_VOTES[rule.vote]
    if (rows["outside_training_range"] == 1).any():
        return "This series is unfamiliar to the detector, so no frame has a verdict. Label some of them, and train."
    return why_unscored(rows) or "This series has no scores yet. Score the new images on the Train page."


def _is_in_t_g(rows: pd.DataFrame) -> bool:
    return rows["clock_name"].iloc[0] == "time"
