"""A range of a movie as MP4 or GIF, beside its plots."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import imageio_ffmpeg
import numpy as np
import pandas as pd
from bokeh.plotting import figure
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.typing import NDArray

from fee_app.export.arranging import arrange
from fee_app.export.clips import with_key
from fee_app.export.printing import DRAWING, PRINT, draw_sheet
from fee_app.export.stills import fluid_still, still, with_scales
from fee_app.plots.movie import timeline_figures
from fee_app.plots.timeline_data import padded
from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.jobs.progress import Progress, silent
from pipelines.movies.clips import Clip
from pipelines.movies.fluid import LogScale, density_scale, scale_item
from pipelines.movies.scales import Scale
from pipelines.numerics.arrays import Integers

SIDE = 720  # pixels, of each image and of the plots
PLOT_INCHES = 5  # The plots are drawn at this size and then enlarged, which makes their type large enough.
CURSOR_GREY = 30
FILM_UNITS = {"time": "GM/c³", "hours": "h"}  # of the clocks that have one
MOST_FRAMES = {".mp4": 20_000, ".gif": 600}
MP4_OPTIONS = "-vcodec libx264 -pix_fmt yuv420p -crf 15 -preset veryfast"
GIF_FILTER = "scale=-1:480,split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none"


class Plots(NamedTuple):
    """The plots of a film, which are drawn once, and where the cursor goes on them."""

    pixels: NDArray[np.uint8]  # RGB, of shape (SIDE, SIDE, 3)
    cursor_rows: slice
    cursor_columns: Integers  # one for each frame


def write_film(clip: Clip, path: Path, progress: Progress = silent) -> None:
    """Write, from left to right, a clip's chosen frames, their fluid, the overlay, and the plots with a cursor."""
    rows = clip.chosen()
    if len(rows) > MOST_FRAMES.get(path.suffix, 0):
        raise UserError(
            f"A film is an .mp4 of up to {MOST_FRAMES['.mp4']:,} frames or a .gif of up to {MOST_FRAMES['.gif']}. "
            "Choose such a range."
        )
    frames = _frames(clip, rows)
    first = next(frames)
    height, width, _ = first.shape
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {clip.settings.rate} -i -".split()
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *source, *_encoding(path, clip)]
    with (
        atomic(path) as draft,
        subprocess.Popen([*command, draft.absolute()], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg,
    ):
        assert ffmpeg.stdin is not None
        with suppress(BrokenPipeError):  # Its complaints say why it has stopped.
            for done, frame in enumerate(chain([first], frames), 1):
                ffmpeg.stdin.write(frame.tobytes())
                progress("Writing frames", done, len(rows))
        _, complaints = ffmpeg.communicate()
        if ffmpeg.returncode:
            raise OSError(f"{path}: ffmpeg stopped with status {ffmpeg.returncode}. {complaints.decode()}")


def film_figures(clip: Clip) -> list[figure]:
    """Return the timeline of a film. It shows all of the chosen frames, and all of the zoom."""
    figures = timeline_figures(clip)
    clock = clip.chosen()["clock"]
    start, end = clip.settings.zoom or padded(clock)
    figures[0].x_range.update(start=min(start, clock.iloc[0]), end=max(end, clock.iloc[-1]))
    return figures


def _encoding(path: Path, clip: Clip) -> list[str]:
    """Return ffmpeg's options for a film's format. An MP4 keeps the caption as its comment."""
    if path.suffix == ".gif":
        return ["-vf", GIF_FILTER]
    return [*MP4_OPTIONS.split(), "-metadata", f"comment={clip.caption}"]


def _frames(clip: Clip, rows: pd.DataFrame) -> Iterator[NDArray[np.uint8]]:
    scale = _density_scale(clip) if clip.settings.fluid else None
    plots = _draw_plots(clip, rows["clock"])
    partners = clip.partners(rows)
    for number, (item, row) in enumerate(rows.iterrows()):
        title = f"{_title(row, clip.scale)}\n{row['series']}"
        picture = still(row, clip.look, title, SIDE, clip.outlines.get(str(item)))
        pictures = [with_scales(picture, row, clip)]
        if scale:
            pictures.append(fluid_still(row, scale, SIDE // 2))
        if clip.overlay is not None:
            partner = clip.overlay.loc[partners[number]] if partners[number] else None
            name = clip.overlay["series"].iloc[0].removeprefix(row["simulation"]).strip()
            pictures.append(still(partner, clip.look, name, SIDE))
        frame = np.hstack([*pictures, plots.pixels])
        cursor = frame.shape[1] - SIDE + plots.cursor_columns[number]
        frame[plots.cursor_rows, cursor - 1 : cursor + 1] = CURSOR_GREY
        yield frame


def _density_scale(clip: Clip) -> LogScale:
    item = scale_item(clip.rows)
    if item is None:
        raise UserError(
            "The fluid needs the series' dumps, and only images from `fee trace` know theirs. Leave it out."
        )
    return density_scale(Path(clip.rows.at[item, "path"]))


def _title(row: pd.Series, scale: Scale) -> str:
    clock = row["clock_name"]
    time = f"t = {row['clock']:.6g} {FILM_UNITS[clock]}" if clock in FILM_UNITS else f"{clock} {row['clock']:.0f}"
    if scale.time != 1:
        time = f"t = {row['clock'] * scale.time:.1f} {scale.time_unit}"
    return f"{time}   SYNTHETIC" if row["synthetic"] else time


def _draw_plots(clip: Clip, times: pd.Series) -> Plots:
    figures = film_figures(clip)
    arranged = arrange(with_key(figures, clip))
    heights = [PLOT_INCHES * height / sum(arranged.heights) for height in arranged.heights]
    with DRAWING, rc_context(PRINT):
        sheet = draw_sheet(replace(arranged, width=PLOT_INCHES, heights=heights), caption=clip.caption)
        sheet.set_dpi(SIDE / PLOT_INCHES)
        canvas = FigureCanvasAgg(sheet)
        canvas.draw()
    first = sheet.axes[0]
    last = sheet.axes[len(figures) - 1]
    places = first.transData.transform(np.c_[times, np.zeros(len(times))])
    return Plots(
        pixels=np.asarray(canvas.buffer_rgba())[..., :3],
        cursor_rows=slice(SIDE - int(first.bbox.y1), SIDE - int(last.bbox.y0)),
        cursor_columns=places[:, 0].astype(np.intp),
    )
