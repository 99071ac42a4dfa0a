import io
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import imageio_ffmpeg
import pandas as pd
import pytest
import xarray as xr
from playwright.sync_api import expect

import pipelines
from pipelines.demo import SAMPLE
from pipelines.labels.decisions import decisions
from pipelines.movies.series import movie_rows
from pipelines.timeseries.events import bridged
from tests.browser.driving import FRAME, PLOT, bands, card, download, drag, press, saved, settled, shown, spot

LIMITS = f"""() => {{ const limits = ({PLOT})("timeline")?.model.x_range
    return limits && [limits.start, limits.end] }}"""
ROWS = """(count) =>
    [...Bokeh.index.all_views()].filter((view) => view.model.tags?.includes("timeline")).length === count"""

SPAN = """(span) => [...Bokeh.documents[0].all_models].some((model) => `${model.data?.span}` === `${span}`)"""
STRIPS = f"""([name, starts]) => ({PLOT})("timeline")?.model.renderers.some(
    ({{data_source}}) => data_source.name === name && String(data_source.data.start.slice(0, 2)) === String(starts))"""


@pytest.fixture
def movie(trained, serve, visit):
    page = visit(f"{serve(trained.root).link}&page=movie")
    shown(page)
    expect(card(page, "Events (")).to_be_visible()
    return page, movie_rows(trained)


def limits(page):
    return page.wait_for_function(LIMITS).json_value()


def enter(page, title, text):
    page.get_by_label(title).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def zoom_in(page, time):
    page.mouse.move(*spot(page, "timeline", time))
    start, end = limits(page)
    for _ in range(4):
        page.mouse.wheel(0, -240)
    page.wait_for_function(f"(width) => {{ const [a, b] = ({LIMITS})(); return b - a < width }}", arg=(end - start) / 2)
    page.wait_for_function(f"() => +new URLSearchParams(location.search).get('zoom_end') === ({LIMITS})()[1]")
    return limits(page)


def export(page, title, kind):
    """Open the Export menu, once it offers this title, and give the file's bytes."""
    menu = page.locator("details.exports", has_text=title)
    if menu.get_attribute("open") is None:
        menu.locator("summary").click()
    return download(page, title, kind)


def exported_times(page, title):
    return pd.read_csv(io.BytesIO(export(page, title, "CSV")))["time"].tolist()


def open_tab(page, title, heading=None):
    page.get_by_role("button", name=title, exact=True).click()
    expect(card(page, heading or title)).to_be_visible()


def test_keys_step_and_jump_and_the_address_holds_the_view(movie, trained):
    page, rows = movie
    starts = trained.table("events")["start"].tolist()
    assert shown(page) == rows.index[0]
    for key, time in (("ArrowRight", 10_002), ("Shift+ArrowRight", 10_022), ("ArrowLeft", 10_020)):
        press(page, key)
        assert rows.loc[shown(page), "time"] == time
    ahead = [start for start in starts if start > 10_020]
    for key, time in (("]", ahead[0]), ("]", ahead[1]), ("[", ahead[0])):
        press(page, key)
        assert rows.loc[shown(page), "time"] == time

    start, end = zoom_in(page, 10_050)
    assert end < starts[-1]
    in_view = rows.loc[rows["time"].between(start, end), "time"].tolist()
    assert exported_times(page, f"{len(in_view)} frames in view") == in_view
    card(page, "Events (").locator("tbody tr").last.click()
    expect(page.locator(FRAME)).to_have_attribute("data-item", rows.index[rows["time"] == starts[-1]][0])
    followed = limits(page)
    assert followed[0] < starts[-1] < followed[1] and followed[1] - followed[0] == pytest.approx(end - start)
    expect(page.get_by_test_id("cursor").first).to_be_visible()

    expect(page.get_by_label("Speed limit")).to_be_disabled()
    open_tab(page, "Q-U rotation")
    enter(page, "Speed limit", "0")
    expect(page.get_by_role("alert")).to_contain_text("“Speed limit (deg per GM/c³)” must be more than 0")
    expect(page.get_by_label("Speed limit")).to_have_value("72")
    page.get_by_label("Bands").select_option("Cleaned events")
    page.wait_for_url(re.compile(rf"(?=.*bands=events)(?=.*&t={starts[-1]:g})(?=.*zoom_end={int(followed[1])})"))
    page.goto(f"{page.url}&speed_limit=0")
    assert rows.loc[shown(page), "time"] == starts[-1]
    assert bands(page) == starts
    assert limits(page) == followed
    expect(card(page, "Q-U rotation")).to_be_visible()
    settled(page)
    open_tab(page, "Durations and gaps")
    page.get_by_role("button", name="Around onsets").click()
    expect(card(page, "FWHM around onsets")).to_be_visible()


def test_a_dragged_range_loops_labels_and_exports(movie, trained, tmp_path):
    page, rows = movie
    in_range = list(range(10_100, 10_141, 2))
    drag(page, spot(page, "timeline", 10_099), spot(page, "timeline", 10_141))
    expect(page.get_by_text("21 frames from 10100 to 10140")).to_be_visible()
    page.keyboard.press(" ")
    record = """(canvas) => new Promise((resolve) => { const seen = []
        new MutationObserver(() => seen.push(canvas.dataset.item) === 40 && resolve(seen))
            .observe(canvas, {attributeFilter: ["data-item"]}) })"""
    times = rows.loc[page.locator(FRAME).evaluate(record), "time"]
    assert times.between(10_100, 10_140).all() and (times.diff() < 0).any()
    page.keyboard.press(" ")
    page.get_by_role("button", name="FEE", exact=True).dblclick()
    expect(page.get_by_role("alert")).to_contain_text("Saved 21 frames")
    assert trained.labels().query("annotator == 'owner'")["time"].tolist() == in_range
    made = decisions(trained).query("annotator == 'owner'")
    assert len(made) == 21 and made["score_visible"].all()

    (tmp_path / "range.mp4").write_bytes(export(page, "21 frames", "MP4"))
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "range.mp4")[0] == 21
    assert export(page, "21 frames", "GIF").startswith(b"GIF")
    assert export(page, "21 frames", "PDF").startswith(b"%PDF")
    dataset = xr.open_dataset(io.BytesIO(export(page, "21 frames", "NetCDF")))
    assert dataset["fwhm"].attrs["units"] == "μas"
    assert dataset["time"].values.tolist() == exported_times(page, "21 frames") == in_range

    page.reload()
    page.get_by_role("button", name="Undo 21 × FEE").click()
    expect(page.get_by_role("alert")).to_contain_text("Took back 21 labels")
    assert trained.labels().query("annotator == 'owner'").empty
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    page.get_by_role("button", name="Queue", exact=True).click()
    page.wait_for_url(re.compile("page=label"))
    press(page, "f")
    page.locator('.saved[data-state="saved"]').wait_for()
    assert decisions(trained).query("annotator == 'owner'")["score_picked"].tolist() == [True]


def test_the_page_and_the_commands_give_the_same_events(movie, trained, fee, tmp_path):
    page, _ = movie
    expect(page.get_by_role("heading", name=f"{len(trained.table('events'))} flux eruptions")).to_be_visible()
    longest = trained.table("events")["duration"].max()
    enter(page, "Shortest event", f"{longest:g}")
    exported = pd.read_csv(io.StringIO(fee("export", trained.root, "events", "--shortest", longest).out))
    assert 0 < len(exported) < len(trained.table("events"))
    expect(card(page, f"Events ({len(exported)})")).to_be_visible()
    seen = pd.read_csv(io.BytesIO(download(page, "Events (", "CSV")))
    pd.testing.assert_frame_equal(seen, exported[seen.columns])
    series = pd.read_csv(io.BytesIO(export(page, "the whole series", "CSV")))
    series["consensus"] = bridged(series["time"].to_numpy(), series["consensus"].to_numpy(float), under=14)
    series.to_csv(tmp_path / "series.csv", index=False)
    found = fee("events", tmp_path / "series.csv", "--column", "consensus", "--shortest", longest)
    plain = pd.read_csv(io.StringIO(found.out))
    pd.testing.assert_frame_equal(plain, exported[plain.columns])

    trained.pin(trained.table("runs")["run"].iloc[0])
    expect(page.get_by_text(re.compile("pinned")).first).to_be_visible()


def test_an_overlay_a_row_and_looks_keep_the_position_the_range_and_the_zoom(movie, tmp_path):
    page, rows = movie
    zoom = zoom_in(page, 10_120)
    drag(page, spot(page, "timeline", 10_109), spot(page, "timeline", 10_115))
    expect(page.locator(FRAME)).to_have_attribute("data-item", rows.index[rows["time"] == 10_110][0])
    press(page, "ArrowRight")
    position = shown(page)
    page.get_by_label("Overlay").select_option(index=1)
    page.get_by_label("Overlay").focus()
    press(page, "ArrowRight")
    press(page, "ArrowLeft")
    expect(page.get_by_text("No frame at this time")).to_be_visible()
    page.get_by_label("Add a row").select_option("v_net: Net circular polarization fraction")
    page.wait_for_function(ROWS, arg=6)
    assert (shown(page), limits(page)) == (position, zoom)
    assert exported_times(page, "3 frames in the range") == [10_110, 10_112, 10_114]

    before = page.locator(FRAME).evaluate("(canvas) => canvas.toDataURL()")
    page.get_by_role("button", name="20 μas blur").click()
    page.wait_for_function(
        "([canvas, old]) => canvas.toDataURL() !== old", arg=[page.locator(FRAME).element_handle(), before]
    )
    page.get_by_role("button", name="Fixed peak").click()
    page.get_by_role("button", name="EVPA").click()
    page.wait_for_url(re.compile(r"(?=.*blur=20)(?=.*evpa=true)(?=.*peak=)"))
    (tmp_path / "both.mp4").write_bytes(export(page, "3 frames", "MP4"))
    assert next(imageio_ffmpeg.read_frames(tmp_path / "both.mp4"))["size"] == (2160, 720)
    page.set_viewport_size({"width": 1280, "height": 720})
    for part in (
        page.get_by_role("button", name="Large Q-U"),
        page.get_by_test_id("cursor").last,
        page.get_by_role("button", name="Clear"),
    ):
        expect(part).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Large Q-U").click()
    page.wait_for_url(re.compile("large_qu=true"))
    assert page.get_by_test_id("loops").bounding_box()["width"] == pytest.approx(
        page.locator(FRAME).bounding_box()["width"], abs=2
    )
    page.get_by_label("Time", exact=True).select_option("Elapsed")
    expect(page.get_by_test_id("clock")).to_contain_text(" yr")
    page.get_by_label("Frame", exact=True).press("End")
    expect(page.locator(FRAME)).to_have_attribute("data-item", rows.index[-1])
    other = page.get_by_test_id("overlay")
    expect(other).to_have_attribute("data-item", re.compile(f"^(?!{rows.index[-1]})."))


def test_drops_in_phi_are_decided_by_key_and_fee_frames_are_outlined(movie, trained):
    page, rows = movie
    first, second, third, *_ = trained.table("candidates").itertuples()

    def at(time):
        expect(page.locator(FRAME)).to_have_attribute("data-item", rows.index[rows["time"] == time][0])

    def reviews(number, start, end):
        expect(page.get_by_text(re.compile(f"Drop {number} of .* from {start:g} to {end:g}"))).to_be_visible()
        page.wait_for_function(SPAN, arg=[start, end])

    page.keyboard.press("c")
    reviews(1, first.start, first.end)
    at(first.start)
    press(page, "ArrowRight")
    page.keyboard.press("s")
    reviews(1, first.start + 2, first.end)
    page.keyboard.press("a")
    reviews(2, second.start, second.end)
    page.keyboard.press("r")
    reviews(3, third.start, third.end)
    at(third.start)
    own = trained.labels().query("annotator == 'owner'").groupby("label")["time"].agg(["min", "max"])
    assert own.to_numpy().tolist() == [[first.start + 2, first.end], [second.start, second.end]]
    page.keyboard.press("z")
    expect(page.get_by_role("button", name=re.compile("Undo .* × FEE"))).to_be_visible()
    assert trained.table("candidates")["answer"].tolist()[:3] == ["accepted", "open", "open"]

    open_tab(page, "Drops in φ", "Drops in φ (")
    card(page, "Drops in φ (").locator("tbody tr").nth(1).click()
    reviews(2, second.start, second.end)
    at(second.start)
    press(page, "Shift+ArrowRight")
    page.get_by_role("button", name="To here").click()
    reviews(2, second.start, second.start + 20)

    page.get_by_label("Events by").select_option("People")
    expect(page.get_by_role("heading", name="One flux eruption")).to_be_visible()
    page.wait_for_function(STRIPS, arg=["bands", [first.start + 2]])
    page.wait_for_function(STRIPS, arg=["grey", [rows["time"].iloc[0], first.end + 2]])
    open_tab(page, "Definitions", "Agreement between definitions")
    expect(card(page, "Agreement between definitions").locator("tbody tr")).to_have_count(6)

    open_tab(page, "Cavities", "Tracks (")
    track = trained.table("tracks").iloc[-1]
    card(page, "Tracks (").locator("tbody tr").last.click()
    at(track["start"])
    cavity = movie_rows(trained).set_index("time").loc[track["start"]]
    measures = page.get_by_test_id("cavity").first
    expect(measures).to_be_visible()
    radius = float(re.search(r"Radius (\S+)", measures.inner_text())[1])
    assert radius == pytest.approx(cavity["cavity_radius_rg"], abs=0.06)
    page.get_by_label("Times and angles").select_option("Sgr A*")
    expect(page.get_by_test_id("clock")).to_contain_text(" min")
    expect(card(page, "Tracks (")).to_contain_text("Pattern speed (deg / min)")
    page.keyboard.press("o")
    expect(measures).to_be_hidden()
    page.wait_for_url(re.compile("(?=.*outline=false)(?=.*source=sgra)"))

    largest = rows["cavity_area"].idxmax()
    queue = trained.queue([largest, *rows.index[rows["majority"] == 0][-3:]], chosen_by="neither")
    page.goto(f"{page.url.partition('?')[0]}?page=label&queue={queue}")
    assert shown(page) == largest
    page.keyboard.press("o")
    expect(measures).to_be_visible()
    press(page, "u")
    expect(measures).to_be_hidden()
    press(page, "u")
    page.keyboard.press("o")
    expect(page.get_by_text("non-FEE, so it has no outline")).to_be_visible()
    press(page, "u")
    saved(page)
    assert decisions(trained).query("label == 'unsure'")["score_visible"].tolist() == [True, False, True]


def test_indexing_keeps_the_movie_its_position_and_its_range(serve, visit, tmp_path):
    files = sorted((SAMPLE / "mad-movie").glob("*_Rh1.0_*_freq228*.h5"))

    def copy(name, some):
        (tmp_path / name).mkdir(exist_ok=True)
        for file in some:
            shutil.copyfile(file, tmp_path / name / file.name)
        return tmp_path / name

    project = pipelines.create_project(tmp_path / "project")
    page = visit(f"{serve(project.root).link}&page=movie")
    expect(page.get_by_role("button", name="Add a folder")).to_be_visible()
    project.add(copy("short", files[10:30]))
    rows = movie_rows(project)
    name = rows["series"].iloc[0]
    times = rows["time"].tolist()
    assert shown(page) == rows.index[0]
    zoom = zoom_in(page, times[10])
    drag(page, spot(page, "timeline", times[9] - 1), spot(page, "timeline", times[11] + 1))
    expect(page.locator(FRAME)).to_have_attribute("data-item", rows.index[9])
    press(page, "ArrowRight")

    copy("short", files[5:10])
    project.add(copy("long", files[40:80]))
    expect(page.get_by_text("16 / 25")).to_be_visible()
    expect(page.get_by_label("Series").locator("option")).to_have_count(2)
    assert project.list_series().index[0] != name
    page.wait_for_url(lambda url: dict(parse_qsl(urlsplit(url).query)).get("series") == name)
    for _ in ("as it is", "after a reload"):
        assert shown(page) == rows.index[10]
        assert exported_times(page, "3 frames in the range") == times[9:12]
        assert limits(page) == zoom
        page.reload()

    page.get_by_label("Series").select_option(index=0)
    expect(page.get_by_text("1 / 40")).to_be_visible()
    expect(page.get_by_text("drag to select a range")).to_be_visible()
    page.wait_for_url(re.compile(r"\?page=movie&series=[^&]*$"))
    expect(page.get_by_test_id("cursor")).to_have_count(5)
    page.goto(re.sub("series=[^&]*", "series=gone", page.url))
    expect(page.get_by_text("There is no series 'gone'")).to_be_visible()
    expect(page.locator(FRAME)).to_have_count(0)
