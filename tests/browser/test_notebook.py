"""The example notebook runs, and its outputs display in a browser that has no server and no network."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from fee_app import plots
from pipelines.errors import UserError
from tests.browser.driving import FRAME, shown, spot

TOUR = Path(__file__).parents[2] / "docs" / "tour.ipynb"
DRAWN = """() => { const plots = [...Bokeh.index.all_views()].filter((view) => view.frame)
    return plots.length && plots.every((view) => view.has_finished() && view.frame.bbox.width > 30) && plots.length }"""


def test_importing_the_plots_loads_nothing_heavy():
    code = "import sys, fee_app.plots; print({'pandas', 'bokeh', 'holoviews'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.acceptance
def test_the_tour_runs_and_its_player_plays(browser, tmp_path):
    notebook = nbformat.read(TOUR, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    last_lines = {cell.source.splitlines()[-1]: cell for cell in notebook.cells}
    outputs = {
        line.removeprefix("plots.").partition("(")[0]: cell.outputs[-1].data["text/html"]
        for line, cell in last_lines.items()
        if line.startswith("plots.")
    }
    assert "<table" in outputs.pop("calibration_table")

    faults = []
    page = browser.new_page(viewport={"width": 1100, "height": 900})
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda sent: sent.url.startswith(("data:", "blob:")) or faults.append(sent.url))
    page.set_content("".join(outputs.values()))
    frames = dict(zip(outputs, page.main_frame.child_frames, strict=True))
    counts = {name: frame.wait_for_function(DRAWN).json_value() for name, frame in frames.items()}
    assert counts == {"image": 1, "timeline": 6, "player": 5, "beeswarm": 1, "triangle": 1}

    player = frames["player"]
    first = shown(player)
    picture = player.locator(FRAME).evaluate("(canvas) => canvas.toDataURL()")
    player.get_by_role("button", name="Play").click()
    expect(player.get_by_text("/ 201")).to_have_text(re.compile(r"^[1-9]\d / 201"))
    page.keyboard.press(" ")
    expect(player.get_by_role("button", name="Play")).to_be_visible()
    assert shown(player) != first and player.locator(FRAME).evaluate("(canvas) => canvas.toDataURL()") != picture
    x, y = spot(player, "timeline", 2300)
    corner = player.frame_element().bounding_box()
    page.mouse.click(corner["x"] + x, corner["y"] + y)
    expect(player.get_by_test_id("clock")).to_have_text(re.compile(r"t = (229|230)\d"))
    page.close()
    assert not faults


def test_a_figure_saves_itself_and_mistakes_name_their_cause(project, tmp_path):
    image = project.image(project.catalog().index[0])
    figure = plots.image(image)
    east = figure.figures[0][0].x_range
    assert east.start > 0 > east.end
    assert figure.holoviews.data["i"].max() == image.i.max()
    figure.save(tmp_path / "image.pdf")
    assert (tmp_path / "image.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(UserError, match="no format"):
        figure.save(tmp_path / "image.mp4")
    with pytest.raises(UserError, match="rate must be at least 1"):
        plots.player(project, rate=0)
