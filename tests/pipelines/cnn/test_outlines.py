import math
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from contourpy import contour_generator
from scipy.integrate import quad
from scipy.ndimage import map_coordinates

import pipelines
from pipelines.cnn.cavities import cavities
from pipelines.cnn.deprojection import plane_columns
from pipelines.cnn.outliner import EAST, NORTH, polar
from pipelines.cnn.outlines import Outline, cavity_columns, outline_of
from pipelines.grmhd.camera import Camera
from pipelines.grmhd.cavities import Patch
from pipelines.images.image import Image, offsets
from pipelines.labels.people import owner_of
from pipelines.labels.ranges import label_range
from pipelines.labels.samples import samples
from pipelines.movies.series import movie_rows
from pipelines.movies.settings import EventRule
from pipelines.movies.tracks import keplerian_rate, orbit_radii, pattern_speed, speeds_note, tracks_of, with_tracks
from pipelines.practice.eruptions import FEE_SIZE
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import DISTANCE, FIELD, MASS, THETA_G, Imager
from pipelines.practice.plan import Model
from pipelines.practice.truth import cavity_azimuth, cavity_pixels, crossings, overlap
from pipelines.units import SOURCES

IMAGER = Imager(Simulation("MAD", 0.9, seed=7), 163, 64)  # The outliner never saw this seed.


def image_of(snapshot):
    return IMAGER.image(snapshot, Model(1, 228, "thermal"), polarized=False)


def tracked(outlines, time, spin, inclination):
    rows = cavity_columns(outlines).assign(time=time, spin=spin, inclination=inclination)
    return with_tracks(rows.join(plane_columns(outlines, rows["spin"], rows["inclination"])))


def image_of_circle(spin, inclination, centre, radius):
    """The direct image of a circle in the equator, by the rays of the tracer. Its centre is r exp(iφ)."""
    landed = crossings(spin, inclination, 96)
    along = offsets(96, FIELD / THETA_G / 96)
    distance = np.abs(landed.radius * np.exp(1j * landed.azimuth) - centre)
    (line,) = contour_generator(along, along, distance).lines(radius)
    return Outline(*line.T, theta_g=THETA_G, field=(40, 40))


@pytest.fixture(scope="module")
def erupting():
    largest = max(IMAGER.simulation.eruptions[:10], key=lambda eruption: eruption.reach)
    return image_of(IMAGER.snapshot(largest.start + 0.6 * largest.duration))


def test_a_circle_has_its_area_radius_and_angle():
    turn = np.linspace(0, 2 * np.pi, 400)
    for sense in (1, -1):
        circle = Outline(-3 + 2 * np.cos(turn), 4 + 2 * np.sin(sense * turn), theta_g=5, field=(40, 20))
        area = 4 * np.pi
        expected = [25 * area, area, 25, 5, 360 - math.degrees(math.atan2(3, 4))]
        columns = cavity_columns([circle, None])
        np.testing.assert_allclose(columns.iloc[0], expected, rtol=1e-3)
        assert columns.iloc[1].isna().all()
    np.testing.assert_allclose(circle.on_image()[:-1].mean(axis=0), [3 / 40, -4 / 20])  # West is right; north is up.


def test_outlines_and_pattern_speeds_match_an_unseen_flow():
    overlaps = []
    errors = []
    for eruption in IMAGER.simulation.eruptions[1:9]:
        snapshots = [IMAGER.snapshot(eruption.start + elapsed) for elapsed in np.arange(0, eruption.duration, 4.0)]
        snapshots = [snapshot for snapshot in snapshots if snapshot.cavity >= FEE_SIZE]
        if len(snapshots) < 5:
            continue
        found = [outline_of(image_of(snapshot), THETA_G) for snapshot in snapshots]
        for outline, snapshot in zip(found, snapshots, strict=True):
            overlaps.append(overlap(outline.east, outline.north, cavity_pixels(IMAGER, snapshot)) if outline else 0)
        time = np.array([snapshot.time for snapshot in snapshots])
        true_speed = -pattern_speed(time, np.array([cavity_azimuth(IMAGER, snapshot) for snapshot in snapshots]))
        (track,) = tracks_of(tracked(found, time, 0.9, 163)).itertuples()
        errors.append(abs(track.cavity_speed / true_speed - 1))
        assert abs(track.cavity_speed - true_speed) < 4 * track.cavity_speed_error < 2 * abs(true_speed)
    assert len(errors) >= 5
    assert np.median(overlaps) > 0.75
    assert np.median(errors) < 0.1


@pytest.mark.parametrize(("spin", "inclination"), [(0.9, 163.0), (-0.6, 55.0)])
def test_a_circling_patch_is_found_in_the_plane_as_the_flow_and_the_fluid_rule_have_it(spin, inclination):
    time = np.arange(0.0, 40, 4)
    azimuth = 0.3 + 0.08 * time
    found = [image_of_circle(spin, inclination, 5 * np.exp(1j * angle), 1.5) for angle in azimuth]
    rows = tracked(found, time, spin, inclination)
    sense = 1 if inclination < 90 else -1
    np.testing.assert_allclose(rows["cavity_plane_radius"], 5, rtol=0.02)
    np.testing.assert_allclose(rows["cavity_speed"], sense * np.degrees(0.08), rtol=0.01)
    np.testing.assert_allclose(rows["cavity_keplerian"], np.degrees(1 / (5**1.5 + spin)), rtol=0.03)

    twist, _ = quad(lambda r: spin / (r * r - 2 * r + spin**2), 5, np.inf)
    camera = Camera(mass=MASS, distance=DISTANCE, inclination=inclination, field_of_view=FIELD, pixels=8)
    by_rule = [Patch(np.zeros(0), 3.0, 5.0, angle - twist).angle(camera) for angle in azimuth]
    assert np.abs((rows["cavity_unlensed_angle"] - by_rule + 180) % 360 - 180).max() < 2


def test_without_a_usable_camera_speeds_are_on_the_sky_and_say_so():
    time = np.arange(0.0, 40, 4)
    found = [image_of_circle(0.0, 179.0, 5 * np.exp(0.05j * moment), 1.5) for moment in time]
    for inclination, words in [(np.nan, "no inclination"), (90, "not those in the flow"), (180, "equatorial plane")]:
        rows = tracked(found, time, np.nan, inclination)
        np.testing.assert_allclose(rows["cavity_speed"], -np.degrees(0.05), rtol=0.01)
        assert rows["cavity_plane_angle"].notna().all() == (inclination == 180)
        assert words in speeds_note(rows)
    turn = np.linspace(0, 2 * np.pi, 30)
    in_shadow = Outline(np.cos(turn), 2.2 + np.sin(turn) / 3, THETA_G, (40, 40))
    assert plane_columns([in_shadow, None], [0, 1], [17, 17]).isna().all(axis=None)


def test_the_polar_grid_is_interpolated_as_scipy_does_it():
    values = np.random.default_rng(0).random((41, 60))
    expected = map_coordinates(values, [20 - NORTH / 0.7, 29.5 - EAST / 0.5], order=1, mode="nearest")
    np.testing.assert_allclose(polar(values, (0.5, 0.7)), expected, atol=1e-5)
    np.testing.assert_allclose(polar(np.kron(values, np.ones((3, 3))), (0.1, 0.14)), polar(values, (0.3, 0.42)), 1e-5)


def test_an_outline_follows_the_sky_and_not_the_pixels(erupting):
    def measures(image, theta_g=THETA_G):
        return outline_of(image, theta_g).measures()

    usual = measures(erupting)
    width, height = erupting.pixel_size
    turned = measures(replace(erupting, i=np.rot90(erupting.i)))  # North goes to the left, which is east.
    assert (turned["cavity_angle"] - usual["cavity_angle"]) % 360 == pytest.approx(90, abs=1)

    finer = replace(erupting, i=np.kron(erupting.i, np.ones((4, 5))), pixel_size=(width / 5, height / 4))
    wider = replace(erupting, i=np.pad(erupting.i, [(0, 0), (20, 20)]))
    damaged = replace(erupting, i=np.where(erupting.i < 1e-5 * erupting.i.max(), np.nan, 1e6 * erupting.i))
    for same in (finer, wider, damaged):
        assert measures(same) == pytest.approx(usual, rel=0.1)

    nearer = measures(replace(erupting, pixel_size=(2 * width, 2 * height)), 2 * THETA_G)
    assert nearer["cavity_area"] == pytest.approx(4 * usual["cavity_area"])
    assert nearer["cavity_area_rg"] == pytest.approx(usual["cavity_area_rg"])
    assert outline_of(Image(i=np.zeros((32, 32))), np.nan) is None


def test_without_a_mass_or_a_pixel_size_the_ring_gives_the_scale():
    image = samples()[0].image  # A frame of a fluid simulation that did not train.
    known = outline_of(image, image.header.theta_g).measures()
    assert outline_of(image, np.nan).measures() == pytest.approx(known, rel=0.25)
    bare = outline_of(Image(i=image.i), np.nan).measures()
    assert bare["cavity_radius_rg"] == pytest.approx(known["cavity_radius_rg"], rel=0.25)
    assert np.isnan([bare["cavity_area"], bare["cavity_radius"]]).all()


def test_the_keplerian_rate_is_that_of_the_orbit_which_appears_there():
    radius = crossings(0.0, 179.0, 64).radius[32]
    on_sky = np.abs(offsets(64, FIELD / THETA_G / 64))
    outside = on_sky > 4
    no_camera = pd.DataFrame({"cavity_radius_rg": on_sky[outside], "cavity_plane_angle": np.nan})
    rates = [keplerian_rate(place, 0.0) for place in orbit_radii(no_camera)]
    np.testing.assert_allclose(rates, np.degrees(radius[outside] ** -1.5), rtol=0.08)


def test_tracks_follow_each_cavity_through_north_a_stray_outline_and_a_gap():
    time = np.arange(0.0, 200, 2)
    first = time < 60
    second = time >= 100
    rows = pd.DataFrame({"time": time, "spin": 0.5, "cavity_radius_rg": np.where(first | second, 5.0, np.nan)})
    rows["cavity_angle"] = np.where(first, 30 - 1.5 * time, 2 * time) % 360
    rows["cavity_area_rg"] = np.where(first, 30 - np.abs(time - 40) / 2, 12)
    rows.loc[10, "cavity_angle"] += 180
    rows.loc[20 + 50, "cavity_radius_rg"] = np.nan
    unknown = ["cavity_area", "cavity_radius", "cavity_plane_angle", "inclination"]
    tracks = tracks_of(with_tracks(rows.assign(**dict.fromkeys(unknown, np.nan))))
    assert tracks[["start", "end", "frames"]].to_numpy().tolist() == [[0, 58, 29], [100, 198, 49]]
    np.testing.assert_allclose(tracks["cavity_speed"], [-1.5, 2])
    assert tracks.loc[0, ["cavity_growth", "cavity_area_rg", "cavity_angle"]].tolist() == pytest.approx([0.5, 30, 330])
    np.testing.assert_allclose(tracks["cavity_keplerian"], np.degrees(1 / 8.5))


def test_fee_frames_are_outlined_in_every_table_whatever_becomes_of_the_cache(project, truth):
    rows = movie_rows(project)
    is_fee = truth.loc[rows["path"], "fee"].to_numpy()
    label_range(project, rows[is_fee], "fee", owner_of(project))
    series = project.table("series")
    outlined = series["cavity_area"] > 0
    assert outlined[is_fee].mean() > 0.9
    assert not outlined[~is_fee & (series["majority"] != 1)].any()
    assert (series["cavity_area"].isna() == series["cavity_area_rg"].isna()).all()
    sizes = 2 * np.sqrt(series["cavity_area_rg"] / np.pi)
    assert sizes[is_fee].corr(pd.Series(truth.loc[rows["path"], "cavity_size"].to_numpy())) > 0.8
    np.testing.assert_allclose(series["cavity_area"], series["cavity_area_rg"] * THETA_G**2, rtol=1e-4)

    points = project.table("outlines")
    assert points["time"].unique().tolist() == series.loc[outlined, "time"].tolist()
    np.testing.assert_allclose(points["east"], THETA_G * points["east_rg"], atol=0.01)
    tracks = project.table("tracks")
    sgra = SOURCES["sgra"]
    scaled = project.table("tracks", source="sgra")
    np.testing.assert_allclose(scaled["cavity_speed"], tracks["cavity_speed"] * 60 / sgra.t_g)
    np.testing.assert_allclose(scaled["cavity_speed_error"], tracks["cavity_speed_error"] * 60 / sgra.t_g)
    np.testing.assert_allclose(scaled["cavity_radius"], tracks["cavity_radius_rg"] * sgra.theta_g, rtol=1e-4)
    events = project.table("events", rule=EventRule(vote="people"))
    assert len(events) == 3
    assert set(events["cavity_speed"]) <= set(tracks["cavity_speed"])
    assert (events["cavity_speed"] < 0).all()  # The flow turns clockwise from this side.
    first = series[series["time"].between(*events.loc[0, ["start", "end"]], inclusive="left")]
    assert events.loc[0, "cavity_area"] == first["cavity_area"].max()

    largest = rows.loc[[rows.index[series["cavity_area"].idxmax()]]].assign(fee=1)
    as_filed = cavities(project, largest).iloc[0]
    corrected = cavities(project, largest.assign(spin=-0.9)).iloc[0]
    assert corrected["cavity_angle"] == as_filed["cavity_angle"]
    assert abs(corrected["cavity_plane_angle"] - as_filed["cavity_plane_angle"]) > 2

    for path in (project.cache / "outlines").glob("*/*"):
        path.write_bytes(b"damaged")
    pd.testing.assert_frame_equal(pipelines.open_project(project.root).table("series"), series)
    shutil.rmtree(project.cache / "outlines")
    pd.testing.assert_frame_equal(project.table("series"), series)
