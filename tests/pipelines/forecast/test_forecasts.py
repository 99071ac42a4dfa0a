import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pipelines
from pipelines.demo import SAMPLE
from pipelines.forecast import mocks
from pipelines.forecast.jobs import ForecastSpec
from pipelines.forecast.pictures import perfect_picture, seen_picture
from pipelines.forecast.results import read_forecast
from pipelines.forecast.telescopes import of_array, of_observation, usual_placement
from pipelines.images.readers import read_image
from pipelines.jobs.launch import prepare, resume
from pipelines.units import M87, SGRA
from pipelines.vlbi.array_files import write_array
from pipelines.vlbi.arrays import ARRAYS
from pipelines.vlbi.mock import MockOptions, observe
from pipelines.vlbi.reading import read_observation
from pipelines.vlbi.sky import Sky, stokes_planes
from pipelines.vlbi.uvfits import write_uvfits

ERUPTING = next(SAMPLE.glob("mad-movie/*t2100*Rh1.0*228*"))


def label(project, rows, folder):
    rows[["label"]].to_csv(folder / "labels.csv")
    project.import_labels(folder / "labels.csv", annotator="truth")


def table_of(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out), index_col="array")


@pytest.fixture(autouse=True)
def few_mocks(monkeypatch):
    monkeypatch.setattr(mocks, "MOST_DRAWS", 2)


def test_gains_change_no_feature_and_a_file_gives_those_of_the_forecast_s_own_mocks(tmp_path):
    image = read_image(ERUPTING)
    telescope = of_array(ARRAYS["eht2017"], M87, usual_placement(M87), polarized=True)
    rows = telescope.night.rows
    stokes = Sky(image.i.shape, image.pixel_size, position_angle=108, frequency=227).visibilities(
        stokes_planes(image, polarized=True), rows.u, rows.v
    )
    everything = np.ones(len(rows), dtype=bool)
    clean = telescope.features.measure(stokes, everything)
    gained = telescope.features.measure(3 * stokes * telescope.night.gains(np.random.default_rng(0)), everything)
    learnt_from = telescope.features.invariants
    clean = clean[learnt_from]
    assert len(clean) > 50 and clean.std() > 0.2 and gained[learnt_from] == pytest.approx(clean, abs=1e-9)

    write_uvfits(observe(image, MockOptions(source="m87", pa=108, gains=True, thermal=False)), tmp_path / "a.uvfits")
    read = of_observation(
        read_observation(tmp_path / "a.uvfits", polarized=True), M87, usual_placement(M87), polarized=True
    )
    assert read.observed[learnt_from] == pytest.approx(clean, abs=0.03)


def test_a_snapshot_is_a_night_for_m87_and_one_scan_for_sgr_a_and_the_jet_points_west():
    night, scan = (of_array(ARRAYS["eht2017"], each, usual_placement(each), polarized=True) for each in (M87, SGRA))
    assert np.ptp(night.night.rows.time) > 8 and np.ptp(scan.night.rows.time) == 0 and len(scan.night.stations) >= 7
    rng = np.random.default_rng(0)
    assert np.mean([night.placement.turn(163, rng) for _ in range(100)]) == pytest.approx(108, abs=5)
    assert np.mean([night.placement.turn(17, rng) for _ in range(100)]) == pytest.approx(288, abs=5)
    assert np.ptp([scan.placement.turn(163, rng) for _ in range(100)]) > 300


def test_a_larger_array_s_picture_is_nearer_the_truth():
    image = read_image(ERUPTING)
    image = replace(image, i=image.i / image.i.sum())
    sky = Sky(image.i.shape, image.pixel_size, position_angle=108, frequency=227)
    truth = perfect_picture(image, sky, M87.theta_g).ravel()
    likeness = []
    for name in ("eht2017", "bhex"):
        telescope = of_array(ARRAYS[name], M87, usual_placement(M87), polarized=False)
        picture = seen_picture(image, sky, telescope, M87.theta_g, np.random.default_rng(0))
        likeness.append(np.corrcoef(truth, picture.ravel())[0, 1])
    assert 0.7 < likeness[0] < likeness[1]


@pytest.mark.acceptance
def test_arrays_and_nights_on_the_practice_library(project, truth, fee, tmp_path):
    label(project, truth.query("set == 'standard'"), tmp_path)
    array = ARRAYS["eht2017"]
    deaf = replace(array, stations={code: replace(each, sefd=1e12) for code, each in array.stations.items()})
    write_array(deaf, tmp_path / "deaf.txt")
    own = read_image(truth.query("set == 'movie' and not fee").index[0])
    distance = np.hypot(*(np.indices(own.i.shape) - 31.5))
    blob = replace(own, i=np.exp(-(distance**2) / 8), q=0 * own.i, u=0 * own.i, v=0 * own.i)
    for name, image in {"own": own, "blob": blob}.items():
        options = MockOptions(source="m87", pa=108, flux=0.5, gains=True, leakage=True)
        write_uvfits(observe(image, options), tmp_path / f"{name}.uvfits")

    nights = ("--like", tmp_path / "own.uvfits", "--like", tmp_path / "blob.uvfits")
    result = fee("forecast", project.root, "--array", tmp_path / "deaf.txt", *nights, "--no-networks")
    table = table_of(result)
    night = table.loc["own.uvfits"]
    assert night["eruptions"] >= 10 and night["held_out"] == "eruptions" and night["synthetic"]
    assert night["low"] < night["accuracy"] < night["high"] and night["accuracy"] > 0.6
    assert (night[["shifted_labels", "time_only"]] < 0.65).all()
    assert night["baseline"] == night[["time_only", "fwhm_m_net"]].max()
    assert table.loc["deaf.txt", "accuracy"] == pytest.approx(0.5, abs=0.02)
    assert 0 < night["probability"] < 0.6 and "says nothing of M87*" in result.err
    assert (
        np.isnan(table.loc["blob.uvfits", "probability"]) and "do not resemble" in table.loc["blob.uvfits", "lacking"]
    )
    separation = read_forecast(project).baselines().groupby("array")["separation"].sum()
    assert separation["own.uvfits"] > 0.05 and abs(separation["deaf.txt"]) < 0.01


def test_few_eruptions_give_each_one_s_result_and_a_stopped_job_goes_on(project, truth, tmp_path, monkeypatch):
    label(project, truth.query("set == 'movie'")[::4], tmp_path)
    write_uvfits(observe(read_image(ERUPTING), MockOptions(source="m87")), tmp_path / "night.uvfits")
    run = prepare(project, ForecastSpec(like=[tmp_path / "night.uvfits"], networks=False))
    (tmp_path / "night.uvfits").unlink()

    def stop(stage, done, total):
        if stage == "Observing the library" and done:
            raise OSError("The disk is full")

    with pytest.raises(Exception, match="disk is full"):
        resume(project, run, stop)
    read = []
    library_image = mocks.library_image
    monkeypatch.setattr(mocks, "library_image", lambda row: read.append(row) or library_image(row))
    resume(project, run)
    assert len(read) == 75 - mocks.IMAGES_A_TASK

    forecast = read_forecast(project)
    row = forecast.table.iloc[0]
    assert 2 <= row["eruptions"] == len(forecast.eruptions()) == row["each_eruption"].count("%") < 10
    assert row[["low", "high", "rank", "probability"]].isna().all() and "fewer than 10" in row["lacking"]


def test_one_eruption_gives_no_accuracy_and_no_blur_map(fee, tmp_path):
    library = tmp_path / "movie"
    library.mkdir()
    for path in [*sorted(SAMPLE.glob("mad-movie/*Rh1.0*228*"))[::8], SAMPLE / "mad-movie" / "model_labels.csv"]:
        shutil.copy(path, library)
    project = pipelines.create_project(tmp_path / "project")
    project.add(library)
    project.import_labels(library / "model_labels.csv", annotator="model")
    result = fee("forecast", project.root, "--array", "eht2017", "--source", "sgra")
    row = table_of(result).iloc[0]
    assert row["eruptions"] == 1 and row["minutes"] == 6 and row[["accuracy", "baseline", "pa"]].isna().all()
    assert "One eruption cannot" in result.err and read_forecast(project).pictures().shape[:2] == (2, 2)
    assert "One eruption cannot" in fee("detectability", project.root).err

    max(library.glob("*.h5")).unlink()
    assert "1 image could not be observed" in fee("forecast", project.root, "--array", "eht2017").err
    assert read_forecast(project).basis.images == row["images"] - 1

    write_uvfits(observe(read_image(ERUPTING)), tmp_path / "sgra.uvfits")
    for flags, words in [
        (("--array", "vla"), "Choose from eht2017"),
        (("--like", tmp_path / "sgra.uvfits", "--source", "m87"), "one forecast for each source"),
    ]:
        refused = fee("forecast", project.root, *flags)
        assert refused.status and words in refused.err and len(refused.err.splitlines()) == 1


@pytest.mark.acceptance
def test_the_real_nights_of_m87_beside_the_networks(trained, shared, fee):
    paths = sorted((shared / "eht-m87").glob("*.uvfits"))
    result = fee("forecast", trained.root, *(word for path in paths for word in ("--like", path)))
    table = table_of(result)
    assert table.index.tolist() == [path.name for path in paths] and table["synthetic"].all()
    assert (table["probability"].notna() != table["lacking"].notna()).all() and "no result about M87*" in result.err
    assert (table["accuracy"] > 0.55).all() and (table["perfect_images"] > table["accuracy"]).all()
