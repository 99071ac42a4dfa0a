"""Play a movie's frames as a source that changes through the night."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.errors import UserError
from pipelines.images.image import Image
from pipelines.numerics.arrays import Floats
from pipelines.units import Source

SAME_IN_A_SERIES = ("frequency", "spin", "inclination", "azimuth", "r_high", "r_low", "electrons")


@dataclass(frozen=True, eq=False)
class Playback:
    """A movie that is laid over a track."""

    frames: list[Image]  # in time order
    hours: Floats  # [frame], after the first
    start: float  # hours into the movie at which the track begins

    def playhead(self, time: Floats) -> Floats:
        """Return where each time of the track, in hours, falls among the frames. A short movie plays back and forth."""
        length = self.hours[-1]
        elapsed = time - time.min() + self.start
        played = length - abs(elapsed % (2 * length) - length)
        return np.interp(played, self.hours, np.arange(len(self.hours)))

    def warnings(self, time: Floats) -> list[str]:
        """Return a sentence if the movie ends before the track does."""
        lasts = self.hours[-1] - self.start
        track = np.ptp(time)
        if lasts >= track:
            return []
        return [f"The movie lasts {lasts:.2f} h of the track's {track:.2f}, so it plays back and forth."]


def check_series(frames: Sequence[Image]) -> None:
    """Refuse frames that are not one movie, or that cannot be placed on the sky."""
    if not frames:
        raise UserError("There is no image to observe. Name at least one.")
    for name in SAME_IN_A_SERIES:
        values = {getattr(frame.header, name) for frame in frames}
        if len(values) > 1:
            listed = ", ".join(sorted(map(str, values))[:4])
            raise UserError(f"The images differ in {name} ({listed}), so they are not one movie. Name one series.")
    sizes = []
    for frame in frames:
        if frame.pixel_size is None:
            remedy = frame.doubt or "Save it with its field of view."
            raise UserError(f"An image does not give its pixel size, so it cannot be observed. {remedy}")
        if not np.isfinite(frame.i).all():
            raise UserError("An image has pixels that are not numbers, so it cannot be observed. Leave it out.")
        sizes.append(frame.pixel_size)
    if len({frame.i.shape for frame in frames}) > 1 or not np.allclose(sizes, sizes[0], rtol=1e-4):
        raise UserError(
            "The images differ in their pixels or field of view, so they are not one movie. Name one series."
        )


def play(frames: Sequence[Image], *, track_start: float, theta_g: float | None, source: Source) -> Playback:
    """Return how frames, given in any order, play over a track that begins at `track_start` hours UTC.

    A movie that is timed in t_g begins with the track. With `theta_g` in μas, t_g is that of such a mass at the
    source's distance. A movie that is timed by the clock keeps its hours if the track begins within them.
    """
    headers = [frame.header for frame in frames]
    t_g = headers[0].t_g if theta_g is None else source.t_g * theta_g / source.theta_g
    start = 0.0
    if t_g and all(header.time is not None for header in headers):
        hours = np.array([header.time for header in headers], dtype=float) * t_g / 3600
    elif all(header.hours is not None for header in headers):
        days = np.array([header.day or 0 for header in headers])
        hours = np.array([header.hours for header in headers], dtype=float) + 24 * (days - days.min())
        start = (track_start - hours.min()) % 24
    else:
        raise UserError("The images do not give their times, so they cannot be played. Observe their mean instead.")
    if len(np.unique(hours)) < len(hours):
        raise UserError("Two images have the same time, so they are not one movie. Name each frame once.")
    if start >= np.ptp(hours):
        start = 0.0
    return Playback([frames[place] for place in np.argsort(hours)], np.sort(hours) - hours.min(), start)
