import imageio_ffmpeg
import numpy as np
import pytest

from fee_app.export.clips import printed_timeline
from fee_app.export.film import SIDE
from pipelines.movies.clips import load_clip
from pipelines.movies.settings import MovieSettings
from pipelines.practice.imager import FIELD
from pipelines.units import SOURCES
from tests.printed import redraw

TIME = 10_508  # The practice movie has a large cavity then.


def test_a_film_draws_the_outline_where_the_table_has_it(project, fee, tmp_path):
    project.label_range("fee", start=TIME, end=TIME)
    points = project.table("outlines").query("time == @TIME")

    def green_pixels(*flags):
        path = tmp_path / "film.mp4"
        assert fee("film", project.root, "--start", TIME, "--end", TIME, *flags, "-o", path).status == 0
        _, frame = imageio_ffmpeg.read_frames(path)
        red, green, _ = np.frombuffer(frame, np.uint8).reshape(SIDE, -1, 3)[:, :SIDE].astype(int).transpose(2, 0, 1)
        green[:90] = 0  # The key is green too.
        return np.argwhere(green > red + 60)

    offsets = (0.5 - green_pixels() / SIDE) * FIELD
    np.testing.assert_allclose(offsets.min(axis=0), points[["north", "east"]].min(), atol=1.5)
    np.testing.assert_allclose(offsets.max(axis=0), points[["north", "east"]].max(), atol=1.5)
    assert not len(green_pixels("--outline=false"))


def test_a_movie_shown_as_sgr_a_is_printed_in_its_minutes_and_angles(project):
    sgra = SOURCES["sgra"]
    own = load_clip(project, MovieSettings())
    shown = load_clip(project, MovieSettings(source="sgra", blur=20))
    larger = sgra.theta_g / own.rows["theta_g"].iloc[0]
    np.testing.assert_allclose(shown.rows["fwhm"], larger * own.rows["fwhm"])
    assert shown.look.blur == pytest.approx(20 / larger)
    axis = redraw(printed_timeline(shown)).axes[4].xaxis
    assert "min" in axis.get_label_text()
    minutes = [float(label.get_text()) for label in axis.get_majorticklabels()]
    np.testing.assert_allclose(minutes, axis.get_majorticklocs() * sgra.t_g / 60)
