"""The starter detector, `fee detect`, and what every detector does with unfamiliar images."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

import pipelines
from pipelines.cnn import pretrained
from pipelines.cnn.baselines import best_interval, f1_score
from pipelines.cnn.card import labels_hash
from pipelines.cnn.ensemble import load_ensemble
from pipelines.cnn.inputs import input_and_traits
from pipelines.cnn.metrics import evaluate
from pipelines.cnn.models import active_run, description, frozen_labels
from pipelines.cnn.recipes import STARTER_DESIGN
from pipelines.cnn.scale import pixel_pitch, ring_scale
from pipelines.cnn.scores import judged_probability, provenance, scores, staleness, unfamiliar_note
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.windows import Pitch, central_window
from pipelines.demo import SAMPLE
from pipelines.errors import UserError
from pipelines.images.blur import blur
from pipelines.images.image import Image
from pipelines.images.readers import read_image
from pipelines.images.writers import write_fits, write_ipole
from pipelines.kerr.riaf import Camera, Riaf
from pipelines.kerr.tracer import trace
from pipelines.labels.decisions import record
from pipelines.practice.flow import Simulation
from pipelines.practice.imager import Imager
from pipelines.practice.plan import Model
from pipelines.review.strategies import QueueSpec, choose

FRAMES = sorted(SAMPLE.glob("mad-movie/*Rh1.0*228*"))
QUIET = FRAMES[10]
ERUPTING = FRAMES[90]


def without_scale(image, path, pixels=None):
    write_fits(Image(i=image.i if pixels is None else pixels, pixel_size=image.pixel_size), path)


def test_a_window_keeps_a_place_and_a_brightness_on_any_grid():
    for rows, columns, pitch in ((200, 200, Pitch(0.15, 0.15)), (60, 45, Pitch(0.6, 0.4))):
        y, x = np.ogrid[:rows, :columns]
        down = (y - (rows - 1) / 2) * pitch.height
        right = (x - (columns - 1) / 2) * pitch.width
        seen = central_window(np.exp(-((right - 4) ** 2 + (down + 2) ** 2) / 18), pitch, 24, 64)
        along = (np.arange(64) - 31.5) * 24 / 64
        assert seen == pytest.approx(np.exp(-((along - 4) ** 2 + (along[:, None] + 2) ** 2) / 18), abs=0.02)


def test_the_ring_gives_the_scale_that_the_header_does_or_none():
    for path in FRAMES[::40]:
        image = read_image(path)
        scale = image.header.theta_g / image.pixel_size[0]
        assert ring_scale(image.i) == pytest.approx(scale, rel=0.1)
        assert ring_scale(np.pad(image.i, 70)) == pytest.approx(scale, rel=0.1)
        tall = Image(i=image.i.repeat(2, axis=1), pixel_size=(1.0, 2.0))
        assert pixel_pitch(tall, np.nan) == pytest.approx((0.5 / scale, 1 / scale), rel=0.1)
        assert np.isnan(ring_scale(gaussian_filter(image.i, 2.3 * scale)))
    for pixels in (np.random.default_rng(0).random((64, 64)), np.zeros((64, 64)), np.ones((3, 3))):
        assert np.isnan(ring_scale(pixels))


def test_a_new_project_has_the_starter_s_bands_without_a_download_or_a_run(tmp_path, monkeypatch):
    monkeypatch.setenv(pretrained.VARIABLE, str(tmp_path / "unreachable"))
    project = pipelines.create_project(tmp_path / "project", owner="owner")
    project.add(*FRAMES[::2])
    labels = pd.read_csv(SAMPLE / "mad-movie" / "model_labels.csv", index_col="path")["label"]
    table = project.catalog().join(scores(project))
    fee = table["path"].str.split("/").str[-1].map(labels).dropna() == "fee"
    assert f1_score(fee, table.loc[fee.index, "consensus"] == 1) > 0.85
    assert provenance(project).startswith("The starter detector") and staleness(project) == ""
    assert project.table("jobs")["run"].tolist() == ["0001-index"]
    assert project.table("runs")[["run", "active"]].to_numpy().tolist() == [["starter", True]]
    assert STARTER_FILE.stat().st_size < 10e6

    shutil.rmtree(project.cache)
    events = project.table("events")
    assert ((events["start"] < 2050) & (events["end"] > 2050)).sum() == 1

    record(project, table.loc[fee.index], annotator="owner", label=np.where(fee, "fee", "non-fee").tolist())
    project.train(recipe="quick", epochs=1)
    run = project.train(epochs=1, workers=1)
    assert active_run(project) == run and "starting from the starter detector" in provenance(project)
    project.pin("starter")
    assert set(project.table("scores")["run"]) == {"starter"}


def test_detect_needs_no_project_and_gives_no_verdict_on_what_it_does_not_know(fee, tmp_path):
    image = read_image(ERUPTING)
    blurred = gaussian_filter(image.i, 5)
    shutil.copy(QUIET, tmp_path / "a-quiet.h5")
    shutil.copy(ERUPTING, tmp_path / "b-erupting.h5")
    without_scale(image, tmp_path / "c-ring.fits", np.pad(image.i, 40))
    without_scale(image, tmp_path / "d-no-ring.fits", blurred)
    write_ipole(Image(i=blurred, pixel_size=image.pixel_size, header=image.header), tmp_path / "e-blurred.h5")
    (tmp_path / "f-cut.h5").write_bytes(ERUPTING.read_bytes()[:3000])

    done = fee("detect", tmp_path)
    table = pd.read_csv(io.StringIO(done.out))
    assert done.status == 1 and "f-cut.h5" in done.err and "1 with no θ_g, and no photon ring" in done.err
    assert table["consensus"].fillna(-1).tolist() == [0, 1, 1, -1, -1]
    assert table["outside_training_range"].tolist() == [0, 0, 0, 1, 1]
    assert table["unfamiliar"].tolist()[3:] == ["no scale", "appearance"]
    assert table["scale_from_ring"].tolist() == [False, False, True, False, False]
    assert table["probability"].isna().tolist() == [False, False, False, True, False]
    assert table["cavity_area"].notna().tolist() == [False, True, True, False, False]
    assert table["cavity_angle"][2] == pytest.approx(table["cavity_angle"][1], abs=15)

    with pytest.warns(UserWarning, match="f-cut"):
        assert pipelines.detect(tmp_path)["probability"].tolist() == pytest.approx(table["probability"], nan_ok=True)
    given = pipelines.detect(tmp_path / "d-no-ring.fits", theta_g=image.header.theta_g)
    assert given["unfamiliar"].item() == "appearance"
    assert "is not an ensemble" in fee("detect", QUIET, "--model", QUIET).err

    project = pipelines.create_project(tmp_path / "project")
    project.add(*sorted(tmp_path.glob("[a-e]-*")))
    stored = project.table("scores").sort_values("path")
    assert stored["probability"].tolist() == pytest.approx(table["probability"], abs=0.01, nan_ok=True)
    assert stored["unfamiliar"].tolist()[3:] == ["no scale", "appearance"] and staleness(project) == ""


def test_an_edge_on_movie_counts_in_no_statistic_and_an_edge_on_still_keeps_its_verdict(tmp_path):
    image = read_image(QUIET)
    views = {"edge-on": (105, [10, 20]), "still": (105, [10]), "tilted": (120, [10, 20])}
    for spin, (name, (inclination, times)) in enumerate(views.items()):
        for time in times:
            header = replace(image.header, inclination=inclination, time=time, spin=spin / 10)
            write_ipole(
                replace(image, i=image.i * (time + spin), header=header), tmp_path / "images" / name / f"{time}.h5"
            )
    project = pipelines.create_project(tmp_path / "project")
    project.add(tmp_path / "images")

    for table in (pipelines.detect(tmp_path / "images"), project.table("scores").sort_values("path")):
        assert table["consensus"].fillna(-1).tolist() == [-1, -1, 0, 0, 0]
        assert table["outside_training_range"].tolist() == [1, 1, 0, 0, 0]
        assert table["unfamiliar"].tolist()[:2] == ["edge-on", "edge-on"] and table["probability"].notna().all()
    assert project.table("incidence").sort_values("spin")["no_verdict"].tolist() == [2, 0, 0]


def test_opaque_riafs_are_familiar_and_images_at_the_telescope_s_resolution_are_not():
    validity = load_ensemble(STARTER_FILE).validity

    def strangeness(image):
        _, traits = input_and_traits(image, STARTER_DESIGN, image.header.theta_g)
        return validity.strangeness(traits[None]).item()

    camera = Camera(frequency=86, fov=26 * Camera().theta_g, pixels=40, supersample=1)
    opaque = trace(Riaf(spin=0.5, inclination=40, height=0.8, keplerian=0.5, temperature=2e11), camera, flux=2.0).image
    assert strangeness(opaque) < 1
    for image in map(read_image, FRAMES[::20]):
        assert strangeness(replace(image, i=blur(image.i, image.pixel_size))) > 1


def test_a_run_gives_no_verdict_away_from_home_and_offers_those_images(trained, tmp_path):
    assert scores(trained)["outside_training_range"].mean() < 0.05
    home = trained.image(trained.catalog().index[0])
    at_home = {"frequency": 228.0, "inclination": 163.0}
    tilted = Imager(Simulation("MAD", 0.9, 5), 120.0, 64)
    riaf = trace(Riaf(spin=0.0, inclination=163, height=0.5, keplerian=1), Camera(pixels=96, supersample=1)).image
    coarse = home.i.reshape(32, 2, 32, 2).sum(axis=(1, 3))
    images = {
        "camera": tilted.image(tilted.snapshot(3e4), Model(1, 228, "thermal")),
        "appearance": replace(riaf, header=replace(riaf.header, **at_home)),
        "scale": Image(i=coarse, pixel_size=(5.0, 5.0), header=replace(home.header, time=1.0, **at_home)),
    }
    for reason, image in images.items():
        write_ipole(image, tmp_path / reason / "image.h5")
    trained.add(*(tmp_path / reason for reason in images))
    assert "get no verdict" in trained.score().status().message

    table = trained.table("scores")
    new = table[table["path"].str.endswith("/image.h5")]
    assert new["path"].str.split("/").str[-2].tolist() == new["unfamiliar"].tolist() and len(new) == 3
    assert new[["consensus", "majority"]].isna().all(axis=None) and new["probability"].notna().all()
    assert "1 seen from another inclination" in unfamiliar_note(trained)
    queue = choose(trained, QueueSpec(strategy="unfamiliar"), "owner")
    assert set(new["path"]) <= set(queue["path"]) and judged_probability(trained)[queue.index].isna().all()

    # The range, the statistics and the labels' hash travel with the networks.
    trained.export_model(tmp_path / "model.safetensors")
    card = load_ensemble(tmp_path / "model.safetensors").card
    run = active_run(trained)
    assert card.metrics == evaluate(trained, run).statistics and "separate eruption" in card.basis
    labels = frozen_labels(run)
    assert card.labels_hash == labels_hash(labels[::-1]) != labels_hash(labels.assign(fee=1 - labels["fee"]))
    assert "2° to 32° from face-on" in card.validity.words()
    found = pipelines.detect(*new["path"], model=tmp_path / "model.safetensors")
    assert found["unfamiliar"].tolist() == new["unfamiliar"].tolist()


def test_labelled_images_without_a_scale_are_counted_and_do_not_train(tmp_path):
    for number, path in enumerate(FRAMES[::16]):
        image = read_image(path)
        without_scale(image, tmp_path / "images" / f"t{1000 * number}.fits", None if number else image.i * 0 + 1)
    project = pipelines.create_project(tmp_path / "project", owner="owner")
    project.add(tmp_path / "images", pattern="t{time}.fits")
    table = project.catalog()
    record(
        project, table, annotator="owner", label=np.where(table["time"].between(4e3, 9e3), "fee", "non-fee").tolist()
    )
    run = project.train(recipe="quick", epochs=1)
    assert len(frozen_labels(run)) == 12 and "1 labelled image with no θ_g" in description(run).unused_labels
    assert staleness(project) == ""


def test_the_best_interval_is_that_of_a_plain_search():
    rng = np.random.default_rng(0)
    values = pd.Series(rng.integers(20, size=60), dtype=float)
    fee = (rng.random(60) < np.exp(-((values - 12) ** 2) / 20)).astype(float)
    best = max(f1_score(fee, values.between(low, high)) for low in range(20) for high in range(20))
    assert f1_score(fee, best_interval(values, fee).says(values)) == pytest.approx(best)


def test_a_simulation_that_is_left_out_does_not_teach_its_own_judge(trained, fee):
    """One simulation's labels are turned round. A network that had seen them would agree with some."""
    table = trained.catalog().join(scores(trained)).query("shown and state == 'MAD' and spin < 0")
    turned = np.where(table["probability"] > 0.5, "non-fee", "fee").tolist()
    record(trained, table, annotator="owner", label=turned)
    done = fee("holdout", trained.root, "--recipe", "quick", "--epochs", 3)
    found = pd.read_csv(io.StringIO(done.out), index_col="left_out")
    assert len(found) == 5 and found.loc[table["simulation"].iloc[0], "F1_forced"] < 0.15
    assert found["images"].iloc[:-1].sum() == found.loc["All", "images"] == 300
    assert "separate eruptions of 4 simulations" in done.err and active_run(trained).id == "0002-train"
    assert trained.table("holdout")["F1"].tolist() == pytest.approx(found["F1"].tolist(), nan_ok=True)

    assert trained.hold_out("inclination", recipe="standard", epochs=1, workers=1)["left_out"].tolist()[-2:] == [
        "i = 163°",
        "All",
    ]
    record(trained, trained.catalog().query("shown and spin > 0 and time > 2e4"), annotator="one camera", label="fee")
    record(trained, trained.catalog().query("shown and time < 2e4"), annotator="one camera", label="non-fee")
    with pytest.raises(UserError, match="the labels are in 1"):
        trained.hold_out("inclination", annotators=["one camera"])


def test_the_starter_calls_no_smooth_riaf_and_no_resolved_still_an_eruption(shared):
    assert pipelines.detect(shared / "ipole-riaf")["consensus"].tolist() == [0] * 10
    stills = pipelines.detect(*(shared / "images").glob("MAD*.fits"), shared / "images" / "jason_mad_eofn.fits")
    assert stills["consensus"].tolist() == [0] * len(stills)
