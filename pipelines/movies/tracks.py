"""Link the cavities of a movie's frames into tracks, and measure how each grows and turns. Times are in t_g."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.cnn.deprojection import MOST_TILT
from pipelines.cnn.tilt import tilt_of
from pipelines.numerics.arrays import Floats, Integers
from pipelines.quantities import Quantity
from pipelines.timeseries.cadence import COARSE, SLACK

FEWEST = 3  # frames of a track
FACE_ON = 30.0  # degrees; most pattern speeds were found to hold within this of the pole
LENSED_OUTWARDS = 1.0  # GM/c²; seen face-on, a radius of the equator appears about this much larger
LEAST_RADIUS = 2.0  # GM/c²; the Keplerian rate is taken no further in

# Successive outlines err alike, so more frames do not shrink a speed's error as a straight-line fit would claim. These
# sizes were fitted to the true errors on the development flows of scripts/judge_outlines.py.
DRIFT = 0.8  # degrees by which the error of an angle changes, over one standard deviation of a track's times
SCATTER_SHARE = 0.35  # of the angles' scatter about their line, which adds to that
PROJECTION_SHARE = 0.15  # of a speed on the sky, by which a tilt of up to 30° and lensing change it

TRACK_QUANTITIES = {
    "cavity_growth": Quantity("Growth", "(GM/c²)²/t_g", "Growth of the cavity's area along its track, up to its peak"),
    "cavity_speed": Quantity("Pattern speed", "deg/t_g", "Pattern speed of the cavity's track; negative is clockwise"),
    "cavity_speed_error": Quantity("Error of the speed", "deg/t_g", "Standard error of the track's pattern speed"),
    "cavity_keplerian": Quantity("Keplerian rate", "deg/t_g", "Keplerian rate at the radius of the cavity's track"),
}


class Track(NamedTuple):
    """One cavity through time. Its area, radius and angle are those of the frame in which it is largest."""

    cavity_track: int  # counted from 1
    start: float  # the time of its first frame
    end: float  # and of its last
    frames: int
    cavity_area: float
    cavity_area_rg: float
    cavity_radius: float
    cavity_radius_rg: float
    cavity_angle: float
    cavity_growth: float
    cavity_speed: float
    cavity_speed_error: float
    orbit_radius: float  # GM/c²; the mean over its frames of `orbit_radii`
    cavity_keplerian: float
    keplerian_share: float  # the size of its pattern speed over the Keplerian rate


def with_tracks(rows: pd.DataFrame) -> pd.DataFrame:
    """Return a series with `cavity_track` and its track's `TRACK_QUANTITIES`, which are missing off the tracks.

    The rows are in order of `time`, and have `spin`, `inclination` and the columns of `cavities.MEASURES`.
    """
    time = rows["time"].to_numpy()
    area = rows["cavity_area_rg"].to_numpy()
    on_sky = rows["cavity_radius_rg"].to_numpy() * np.exp(1j * np.radians(rows["cavity_angle"].to_numpy()))
    angle = rows["cavity_plane_angle" if is_deprojected(rows) else "cavity_angle"].to_numpy()
    radius = orbit_radii(rows)
    spin = float(np.nan_to_num(rows["spin"].iloc[0]))
    tilt = float(tilt_of(rows["inclination"].iloc[0]))
    columns = {name: np.full(len(rows), np.nan) for name in ["cavity_track", *TRACK_QUANTITIES]}
    for number, frames in enumerate(_linked(time, area, np.where(np.isnan(angle), np.nan, on_sky)), start=1):
        opening = frames[: area[frames].argmax() + 1]
        columns["cavity_track"][frames] = number
        columns["cavity_growth"][frames] = _slope(time[opening], area[opening])
        columns["cavity_speed"][frames] = pattern_speed(time[frames], angle[frames])
        columns["cavity_speed_error"][frames] = speed_error(time[frames], angle[frames], tilt)
        columns["cavity_keplerian"][frames] = keplerian_rate(radius[frames].mean(), spin)
    return pd.concat([rows, pd.DataFrame(columns, rows.index)], axis=1)


def is_deprojected(rows: pd.DataFrame) -> bool:
    """Return whether the tracks of a series are measured in the equatorial plane, and not on the sky."""
    return bool(rows["cavity_plane_angle"].notna().any())


def orbit_radii(rows: pd.DataFrame) -> Floats:
    """Return the radius in the equator of each frame's cavity, in GM/c². Without a camera, it is as for face-on."""
    if is_deprojected(rows):
        return rows["cavity_plane_radius"].to_numpy()
    return rows["cavity_radius_rg"].to_numpy() - LENSED_OUTWARDS


def tracks_of(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the tracks of a series that has been through `with_tracks`, with the fields of `Track` as columns."""
    tracked = rows[rows["cavity_track"].notna()].reset_index(drop=True)
    tracked = tracked.assign(orbit_radius=orbit_radii(tracked))
    by_track = tracked.groupby("cavity_track")
    largest = tracked.loc[by_track["cavity_area_rg"].idxmax()].set_index("cavity_track")
    table = largest.assign(
        start=by_track["time"].min(),
        end=by_track["time"].max(),
        frames=by_track.size(),
        orbit_radius=by_track["orbit_radius"].mean(),
        keplerian_share=largest["cavity_speed"].abs() / largest["cavity_keplerian"],
    )
    return table.reset_index()[list(Track._fields)].astype(Track.__annotations__)


def tracks_note(rows: pd.DataFrame) -> str:
    """Return a sentence on why a series that has been through `with_tracks` has no tracks, or "" if it has some."""
    if rows["cavity_track"].notna().any():
        return ""
    if rows["cavity_angle"].isna().all():
        return "No frame of this series has an outline. Only FEE frames get one, by the networks or by a label."
    return f"A track needs {FEWEST} outlines that follow each other within {COARSE:g} t_g, and this series has none."


def speeds_note(rows: pd.DataFrame) -> str:
    """Return sentences on where the pattern speeds of a series are measured, and on what makes them doubtful."""
    tilt = tilt_of(rows["inclination"].iloc[0])
    if np.isnan(tilt):
        return "The files give no inclination, so speeds are measured on the sky, as if the flow were face-on."
    camera = f"The camera is {tilt:g}° from the pole"
    if tilt > MOST_TILT:
        return f"{camera}, so speeds are measured on the sky, and are not those in the flow."
    in_plane = "Speeds are measured in the equatorial plane."
    return in_plane if tilt <= FACE_ON else f"{in_plane} {camera}, so they are rough."


def pattern_speed(time: Floats, angle: Floats) -> float:
    """Return the slope of the straight line through position angles in degrees, which may wrap round."""
    return _slope(time, np.unwrap(angle, period=360))


def speed_error(time: Floats, angle: Floats, tilt: float) -> float:
    """Return the standard error of a `pattern_speed` from at least three frames, seen `tilt` degrees from the pole.

    A tilt of NaN means that the angles are those on the sky. Beyond `MOST_TILT` the error is NaN.
    """
    if tilt > MOST_TILT or not np.ptp(time):
        return math.nan
    speed = pattern_speed(time, angle)
    residuals = np.unwrap(angle, period=360) - speed * time
    error = math.hypot(DRIFT, SCATTER_SHARE * residuals.std(ddof=2)) / time.std()
    if math.isnan(tilt):
        return math.hypot(error, PROJECTION_SHARE * speed)
    return error / math.cos(math.radians(tilt))


def keplerian_rate(radius: float, spin: float) -> float:
    """Return the rate in degrees per t_g of the circular orbit at a radius in GM/c².

    It is Ω = 1 / (r^(3/2) + a), where a negative spin is one against the flow.
    """
    return math.degrees(1 / (max(radius, LEAST_RADIUS) ** 1.5 + spin))


def _linked(time: Floats, area: Floats, centroid: Floats) -> list[Integers]:
    """Return the frames of each track.

    A cavity continues the nearest track that was seen within `COARSE`, if circles of their two areas overlap.
    """
    times = time.tolist()
    places = centroid.tolist()
    reaches = np.sqrt(area / np.pi).tolist()
    tracks: list[list[int]] = []
    live: list[list[int]] = []
    for frame in np.flatnonzero(np.isfinite(centroid) & np.isfinite(time)).tolist():
        live = [track for track in live if times[frame] - times[track[-1]] <= COARSE * SLACK]
        gaps = [abs(places[frame] - places[track[-1]]) - reaches[frame] - reaches[track[-1]] for track in live]
        if gaps and min(gaps) < 0:
            live[gaps.index(min(gaps))].append(frame)
        else:
            tracks.append([frame])
            live.append(tracks[-1])
    return [np.array(track) for track in tracks if len(track) >= FEWEST]


def _slope(time: Floats, values: Floats) -> float:
    """Return the least-squares slope, or NaN if there is only one time."""
    elapsed = time - time.mean()
    spread = elapsed @ elapsed
    return float(elapsed @ values / spread) if spread else math.nan
