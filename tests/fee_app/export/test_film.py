import imageio_ffmpeg
import numpy as np
import pytest

from fee_app.export.film import SIDE, film_figures
from fee_app.export.stills import still
from fee_app.pages.movie.state import MovieState
from fee_app.plots.movie import range_figures
from pipelines.movies.clips import load_clip
from pipelines.movies.series import companions, default_series
from pipelines.movies.settings import MovieSettings
from tests.printed import redraw


def test_exports_hold_the_range_the_zoom_the_overlay_and_the_row(project, fee, tmp_path):
    overlay = next(iter(companions(project, default_series(project)).values()))
    time = project.series(overlay)["time"].values[3]
    chosen = {"start": time, "end": time, "zoom_start": time - 90, "zoom_end": time + 120, "overlay": overlay}
    clip = load_clip(project, MovieSettings(**chosen, row="v_net"))
    assert redraw([[made] for made in range_figures(clip)]).axes[0].get_xlim() == (time - 1, time + 1)
    axes = redraw([[made] for made in film_figures(clip)]).axes
    assert axes[0].get_xlim() == (time - 90, time + 120)
    assert axes[4].get_ylabel() == r"$v_{\mathrm{net}}$"
    assert [line.get_color()[3] for line in axes[2].lines] == [1, 0.4]

    flags = [part for name, value in chosen.items() for part in (f"--{name.replace('_', '-')}", value)]
    assert fee("film", project.root, *flags, "-o", tmp_path / "one.mp4").status == 0
    about, frame = imageio_ffmpeg.read_frames(tmp_path / "one.mp4")
    assert about["size"] == (3 * SIDE, SIDE)
    middle = np.frombuffer(frame, np.uint8).reshape(SIDE, 3 * SIDE, 3)[:, SIDE : 2 * SIDE]
    partner = clip.overlay[clip.overlay["time"] == time].iloc[0]
    assert np.abs(middle - still(partner, clip.settings, "", SIDE).astype(float)).mean() < 4


def test_a_fixed_peak_a_decade_too_high_dims_the_frame_by_a_third(project):
    row = project.catalog().iloc[0]
    peak = float(project.image(row.name).i.max())
    assert still(row, MovieSettings(), "", 64).max(axis=(0, 1)).tolist() == [255, 255, 255]
    dimmed = still(row, MovieSettings(peak=10 * peak), "", 64)
    assert dimmed.max(axis=(0, 1)).tolist() == pytest.approx([255, 212, 85], abs=2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--start 10040 --end 10000", "ends before it starts"),
        ("--zoom-start 10000", "both its start and its end"),
        ("--row size", "Choose from: flux"),
        ("--start 10000 --end 10002 --fluid", "fee trace"),
    ],
)
def test_mistakes_name_their_cause(project, fee, tmp_path, flags, cause):
    result = fee("film", project.root, *flags.split(), "-o", tmp_path / "film.mp4")
    assert result.status != 0 and cause in result.err and not (tmp_path / "film.mp4").exists()


def test_an_address_holds_the_whole_state_and_drops_only_what_is_wrong():
    state = MovieState(series="a b.0", t=10.5, start=2, end=8, zoom_start=0, zoom_end=20, evpa=True, smoothing=0)
    assert MovieState.from_query(state.as_query()) == state
    wrong = {"speed_limit": "0", "bands": "nothing", "blur": "nan", "unknown": "1"}
    assert MovieState.from_query(state.as_query() | wrong) == state
    assert MovieState.from_query({"t": "3", "start": "5", "end": "1"}) == MovieState(t=3)
