"""How well an outliner does on flows that it never saw. make_outliner.py prints these tables."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pipelines.cnn.deprojection import plane_columns
from pipelines.cnn.outliner import Weights
from pipelines.cnn.outlines import cavity_columns, outline_of
from pipelines.cnn.tilt import tilt_of
from pipelines.images.readers import read_image
from pipelines.movies.tracks import FACE_ON, FEWEST, pattern_speed, tracks_of, with_tracks
from pipelines.practice.eruptions import FEE_SIZE, Eruption
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import THETA_G, Imager
from pipelines.practice.plan import CADENCE, Model
from pipelines.practice.truth import cavity_azimuth, cavity_pixels, overlap

# The spin and the inclination of each flow. Their seeds count up from a first one, and no network trained on them.
CAMERAS = [(0.9, 163), (0.0, 163), (-0.5, 17), (0.5, 150), (0.9, 120), (-0.9, 160), (0.7, 25), (0.3, 135)]
DEVELOPMENT_SEED = 201  # Settings and the errors of speeds were chosen on these flows,
TEST_SEED = 301  # and on these nothing was.
ERUPTIONS = 24  # of each flow
PIXELS = 96
SPEED_AIM = 0.1
ANGLE_AIM = 20  # degrees


class SpeedMiss(NamedTuple):
    share: float  # of the true speed
    errors: float  # in units of the speed's stated error


def judge_practice(weights: Weights, first_seed: int = TEST_SEED) -> pd.DataFrame:
    """Return a row for each practice flow: the overlap of outlines with the truth, and the errors of pattern speeds.

    Every eruption counts that has enough FEE frames for a track, and one that gets no track is missed.
    """
    rows = []
    for seed, (spin, inclination) in enumerate(CAMERAS, first_seed):
        imager = Imager(Simulation("MAD", spin, seed), inclination, PIXELS)
        movies = [_frames(imager, eruption, weights) for eruption in imager.simulation.eruptions[1 : 1 + ERUPTIONS]]
        movies = [movie for movie in movies if len(movie) >= FEWEST]
        in_plane = pd.DataFrame(map(_speed_miss, movies))
        on_sky = pd.DataFrame(
            _speed_miss(movie.assign(cavity_plane_angle=np.nan, inclination=np.nan)) for movie in movies
        )
        frames = pd.concat(movies)
        rows.append(
            {
                "spin": spin,
                "inclination": inclination,
                "eruptions": len(movies),
                "frames": len(frames),
                "median_iou": frames["iou"].median(),
                "median_speed_miss": in_plane["share"].median(),
                "within_aim": (in_plane["share"] <= SPEED_AIM).sum(),
                "within_one_error": (in_plane["errors"] <= 1).sum(),
                "within_two_errors": (in_plane["errors"] <= 2).sum(),
                "sky_within_aim": (on_sky["share"] <= SPEED_AIM).sum(),
                "sky_within_two_errors": (on_sky["errors"] <= 2).sum(),
            }
        )
    return pd.DataFrame(rows)


def judge_fluid(images: Path, labels: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    """Return how far two angles of outlines are from the fluid's, by the camera's tilt. No outline counts as 180°."""
    outlines = []
    headers = []
    for path in labels["path"]:
        image = read_image(images / path, intensity_only=True)
        assert image.header.theta_g
        outlines.append(outline_of(image, image.header.theta_g, weights))
        headers.append(image.header)
    cameras = pd.DataFrame(headers)
    found = cavity_columns(outlines).join(plane_columns(outlines, cameras["spin"], cameras["inclination"]))
    turns = found[["cavity_angle", "cavity_unlensed_angle"]].sub(labels["cavity_angle"].to_numpy(), axis=0)
    misses = ((turns + 180) % 360 - 180).abs().fillna(180)
    misses["tilt"] = np.where(tilt_of(cameras["inclination"]) <= FACE_ON, "to 30°", "50° and 60°")
    every = misses.melt("tilt", var_name="angle", value_name="miss").eval(f"within_aim = miss <= {ANGLE_AIM}")
    by_tilt = every.groupby(["tilt", "angle"], as_index=False)
    return by_tilt.agg(images=("miss", "size"), median_miss=("miss", "median"), within_aim=("within_aim", "mean"))


def _frames(imager: Imager, eruption: Eruption, weights: Weights) -> pd.DataFrame:
    """Return the measured and the true values of an eruption's FEE frames."""
    sense = math.copysign(1, math.cos(math.radians(imager.inclination)))
    outlines = []
    truths = []
    for time in np.arange(eruption.start, eruption.start + 1.3 * eruption.duration, CADENCE).tolist():
        snapshot = imager.snapshot(time)
        if snapshot.cavity < FEE_SIZE:
            continue
        outline = outline_of(imager.image(snapshot, Model(1, 228, "thermal"), polarized=False), THETA_G, weights)
        truth = cavity_pixels(imager, snapshot)
        outlines.append(outline)
        truths.append(
            {
                "time": time,
                "spin": imager.simulation.spin,
                "inclination": imager.inclination,
                "iou": overlap(outline.east, outline.north, truth) if outline else 0.0,
                "azimuth": sense * cavity_azimuth(imager, snapshot),
            }
        )
    frames = pd.DataFrame(truths, columns=["time", "spin", "inclination", "iou", "azimuth"])
    return frames.join([cavity_columns(outlines), plane_columns(outlines, frames["spin"], frames["inclination"])])


def _speed_miss(movie: pd.DataFrame) -> SpeedMiss:
    """Return how far the longest track's pattern speed is from the true one, which is that of all FEE frames."""
    tracks = tracks_of(with_tracks(movie))
    if tracks.empty:
        return SpeedMiss(math.inf, math.inf)
    longest = tracks.iloc[tracks["frames"].argmax()]
    true_speed = pattern_speed(movie["time"].to_numpy(), movie["azimuth"].to_numpy())
    miss = abs(longest["cavity_speed"] - true_speed)
    return SpeedMiss(miss / abs(true_speed), miss / longest["cavity_speed_error"])
