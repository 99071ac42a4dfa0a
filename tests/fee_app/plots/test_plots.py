import numpy as np
import pandas as pd
import pytest

from fee_app.export.printing import save
from fee_app.plots.clouds import MOST_POINTS
from fee_app.plots.holo import hv, styled, to_figure
from fee_app.plots.signatures import beeswarm
from fee_app.plots.style import chart
from fee_app.plots.timeline_data import with_holes
from pipelines.fitting.sky import CELLS, sky
from pipelines.images.image import Image
from pipelines.movies.events import bands_of
from pipelines.movies.settings import EventRule
from pipelines.signatures.explaining import ExplainedForest
from pipelines.tables.latex import to_latex
from tests.printed import redraw


def test_gaps_stay_gaps_in_lines_and_bands():
    rows = pd.DataFrame({"clock": [0.0, 2, 4, 6, 20, 22, 24], "consensus": [0.0, 0, 1, 1, 1, np.nan, 1]})
    assert np.isnan(with_holes(rows.assign(flux=1.0), ["flux"])["flux"]).tolist() == [False] * 4 + [True] + [False] * 3
    bands = bands_of(rows, "consensus", EventRule())
    assert list(zip(bands["start"], bands["end"], strict=True)) == [(3, 7), (19, 21), (23, 25)]


def test_a_large_beeswarm_becomes_an_image_and_prints_small(tmp_path):
    values = pd.DataFrame(np.random.default_rng(0).standard_normal((100_000, 2)), columns=["flux", "fwhm"])
    forest = ExplainedForest(0, 0, values, values / 10, 0.5, values, 0, [])
    swarm = beeswarm(forest)
    marks = swarm.select_one({"name": "picked"}).data_source.data
    assert len(marks["x"]) < MOST_POINTS and max(marks["x"]) == pytest.approx(values.max(axis=None) / 10)
    save([[swarm]], tmp_path / "large.pdf")
    assert (tmp_path / "large.pdf").stat().st_size < 2e6


def test_a_printed_figure_has_the_page_s_data_and_keeps_text_as_text(tmp_path):
    made = chart("F_ν (Jy)", r"$\oops$ 5%", x_range=(0, 3))
    made.line([1, 2], [3, 5])
    made.scatter([1], [4], marker="x")
    (axes,) = redraw([[made]]).axes
    assert axes.lines[0].get_xydata().tolist() == [[1, 3], [2, 5]] and axes.get_xlim() == (0, 3)
    assert axes.get_xlabel() == r"$F_{\nu}$ (Jy)"
    save([[made]], tmp_path / "figure.png", caption=r"$\oops$")


def test_one_holoviews_definition_serves_the_page_and_print():
    points = pd.DataFrame({"x": [1.0, 2], "y": [3.0, 5], "kind": ["a", "b"]})
    marks = hv.Points(points, ["x", "y"], ["kind"]).opts(color="kind", cmap={"a": "#ff0000", "b": "#0000ff"})
    first = styled(marks, xlabel="F_ν (Jy)", xlim=(0, 3))
    second = styled(hv.Curve(points, "x", "y") * hv.VLine(1.5))
    assert to_figure(first).xaxis[0].axis_label.tags == ["F_ν (Jy)"]
    above, below = redraw([[(first + second).cols(1)]]).axes
    assert above.get_xlabel() == r"$F_{\nu}$ (Jy)" and above.get_xlim() == (0, 3)
    assert above.collections[0].get_facecolors().tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert [text.get_text() for text in above.get_legend().texts] == ["$a$", "b"]
    assert [list(line.get_xdata()) for line in below.lines] == [[1, 2], [1.5, 1.5]]
    assert below.get_subplotspec().rowspan.start == 1


def test_latex_cells_are_text():
    line = to_latex(pd.DataFrame({"a_b": [r"\input{x} 5% & $#"]})).splitlines()[4]
    assert line == r"\textbackslash{}input\{x\} 5\% \& \$\# \\"


def test_a_position_angle_turns_north_toward_the_east():
    pixels = np.zeros((41, 41))
    pixels[5, 20] = 1
    row, column = np.unravel_index(sky(Image(i=pixels, pixel_size=(2, 2)), turn=90).argmax(), (CELLS, CELLS))
    assert (row, column) == (pytest.approx(CELLS / 2, abs=1), pytest.approx(CELLS / 4, abs=1))  # East is left.
