"""A score, and a statistic made of scores, is that of the project's present images and settings."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipelines
from fee_app.plots.incidence import incidence_figures
from pipelines.cnn import library_pass
from pipelines.cnn.ensemble import Ensemble
from pipelines.cnn.jobs import ScoreSpec, TrainSpec
from pipelines.cnn.metrics import evaluate
from pipelines.cnn.models import active_run
from pipelines.cnn.recipes import MEMBERS
from pipelines.cnn.scores import provenance, scores, staleness
from pipelines.cnn.training_set import judged_set, training_table, unused_labels
from pipelines.demo import SAMPLE
from pipelines.images.image import Header, Image
from pipelines.images.readers import read_image
from pipelines.images.writers import write_fits
from pipelines.jobs.launch import complete
from pipelines.labels.decisions import record
from pipelines.signatures.features import Choice, project_features

FRAMES = sorted(SAMPLE.glob("mad-movie/*Rh1.0*228*"))[::20]


@pytest.fixture(scope="module")
def frames():
    return [read_image(path, intensity_only=True) for path in FRAMES]


@pytest.fixture(scope="module")
def sample_run(built_once):
    """The folder of a quick run on the sample movie."""

    def train(folder):
        project = pipelines.create_project(folder, owner="owner")
        project.add(*SAMPLE.glob("mad-movie/*Rh1.0*228*"))
        project.import_labels(SAMPLE / "mad-movie" / "model_labels.csv", annotator="model-labelled")
        project.train(recipe="quick", epochs=3)

    return built_once("sample-run", train) / "runs" / "0002-train"


def with_networks(run, root):
    """An empty project with a run's networks, but none of their scores."""
    project = pipelines.create_project(root, owner="owner")
    shutil.copytree(run, root / "runs" / "0001-train", ignore=shutil.ignore_patterns("scores"))
    return project


def write_wide(frame, path, *, scale=1.0, frequency=228.0):
    """A frame in the middle of a field twice as wide, as FITS, which does not tell θ_g."""
    size = tuple(scale * side for side in frame.pixel_size)
    write_fits(Image(i=np.pad(frame.i, 48), pixel_size=size, header=Header(frequency=frequency)), path)


def test_setting_theta_g_scores_wide_images_again(frames, sample_run, tmp_path):
    for number, frame in enumerate(frames):
        write_wide(frame, tmp_path / "wide" / f"{number:02d}.fits")
    project = with_networks(sample_run, tmp_path / "project")
    project.add(tmp_path / "wide")
    project.score()
    by_the_ring = project.table("scores").sort_values("path")["probability"]

    project.add(tmp_path / "wide", values={"theta_g": frames[0].header.theta_g})
    assert "11 images not scored" in staleness(project) and scores(project)["probability"].isna().all()
    assert project.score().status().message.startswith("Scored 11 images.")
    shipped = pd.read_parquet(sample_run / "scores").set_index("image_id")
    expected = shipped.loc[[frame.content_id for frame in frames], MEMBERS].to_numpy()
    assert project.table("scores").sort_values("path")[MEMBERS].to_numpy() == pytest.approx(expected, abs=0.01)
    assert ((by_the_ring > 0.5) == (expected.mean(axis=1) > 0.5)).sum() >= 10


@pytest.mark.parametrize("seed", range(2))
def test_any_edits_and_scorings_end_as_a_fresh_project_does(seed, frames, sample_run, tmp_path):
    rng = np.random.default_rng(seed)
    folders = [tmp_path / "a", tmp_path / "b"]
    for folder in folders:  # The same pixels, which may come to differ in all else.
        for number in (2, 8):
            write_wide(frames[number], folder / f"{number}.fits")
    project = with_networks(sample_run, tmp_path / "project")
    project.add(*folders)

    def some_file():
        return rng.choice(sorted(tmp_path.glob("[ab]/*.fits")))

    def set_theta_g():
        project.add(rng.choice(folders), values={"theta_g": rng.uniform(2, 6)})

    def change_pixel_size():
        path = some_file()
        image = read_image(path)
        size = tuple(rng.uniform(0.6, 1.5) * side for side in image.pixel_size)
        write_fits(Image(i=image.i, pixel_size=size, header=image.header), path)

    def change_pixels():
        write_wide(frames[rng.integers(len(frames))], some_file())

    def move():
        some_file().rename(rng.choice(folders) / f"moved-{rng.integers(10**6)}.fits")

    def drop_features():
        shutil.rmtree(project.cache / "features", ignore_errors=True)

    project.score()
    for edit in rng.permutation([set_theta_g, change_pixel_size] * 3 + [change_pixels, move, drop_features]):
        edit()
        project.rescan()
        if rng.random() < 0.5:
            project.score()
    project.score()

    fresh = with_networks(sample_run, tmp_path / "fresh")
    fresh.update(sources=project.settings.sources)
    fresh.score()
    assert len(scores(fresh).dropna(subset="outside_training_range")) == 4
    pd.testing.assert_frame_equal(scores(project).sort_index(), scores(fresh).sort_index(), atol=2e-3)


def test_scores_of_format_1_serve_until_their_images_are_scored_again(weights, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored" / "format-1.tar.xz", tmp_path)
    project = pipelines.open_project(tmp_path / "format-1")
    before = project.table("scores")["probability"]
    statistics = evaluate(project, active_run(project)).statistics
    assert "20 images to score again" in staleness(project)
    assert project.score().status().message.startswith("Scored 20 images.")
    assert "image" not in staleness(project) and abs(project.table("scores")["probability"] - before).max() < 0.01
    assert evaluate(project, active_run(project)).statistics == pytest.approx(statistics)


def test_no_statistic_rests_on_what_a_consensus_pass_happened_to_complete(trained, monkeypatch):
    run = active_run(trained)
    finished = evaluate(trained, run)
    consensus = scores(trained)["consensus"]
    monkeypatch.setattr(Ensemble, "has_starting_backbone", lambda _: False)  # Kept features need no two passes.
    shutil.rmtree(run.folder / "scores")
    monkeypatch.setattr(library_pass, "LARGEST_IN_ONE_PASS", 0)
    monkeypatch.setattr(library_pass, "BANDS_FIRST", 1)

    def stop_after_the_consensus(stage, done, total):
        if stage == "Finding the consensus" and done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        complete(trained, ScoreSpec(), stop_after_the_consensus)
    early = evaluate(trained, run)
    assert early.basis == finished.basis and early.statistics == pytest.approx(finished.statistics, abs=0.01)
    assert (scores(trained)["consensus"].fillna(-1) == consensus.fillna(-1)).mean() > 0.99
    assert scores(trained)[["probability", "majority", *MEMBERS]].isna().all(axis=None)
    assert "only their consensus" in staleness(trained)


def test_labels_that_scores_picked_train_but_do_not_judge(trained):
    run = active_run(trained)
    judged = evaluate(trained, run).rows
    views = trained.catalog().query("shown")
    quiet = views[views["view"].isin(judged.query("fee == 0")["view"])].head(3)
    movie = views.query("time < 2e4").head(4)
    record(trained, quiet, annotator="owner", label="fee", score_picked=True)
    record(trained, movie, annotator="owner", label="fee", score_visible=True)

    rows = training_table(trained, None, 0)
    assert rows.loc[rows["view"].isin([*quiet["view"], *movie["view"]]), "fee"].tolist() == [1] * (2 * 3 + 4)
    found = judged_set(rows)
    assert found.rows.set_index("image_id")["fee"].to_dict() == judged.set_index("image_id")["fee"].to_dict()
    assert found.caution.startswith("4 labels") and "3 labels" in found.caution


def test_a_pin_is_told_and_new_labels_make_a_new_job(trained):
    assert "pinned" not in provenance(trained)
    trained.pin("2")
    assert provenance(trained).startswith("Run 0002-train (quick, pinned)")
    before = repr(TrainSpec().inputs_version(trained))
    assert repr(TrainSpec().inputs_version(pipelines.open_project(trained.root))) == before
    record(trained, trained.catalog().head(1), annotator="owner", label="fee")
    assert repr(TrainSpec().inputs_version(trained)) != before


def test_images_and_labels_that_the_networks_cannot_use_are_explained(frames, sample_run, tmp_path):
    write_wide(frames[0], tmp_path / "usual" / "0.fits")
    write_wide(frames[1], tmp_path / "usual" / "1.fits")
    write_wide(frames[2], tmp_path / "low" / "0.fits", frequency=86.0)
    project = with_networks(sample_run, tmp_path / "project")
    project.add(tmp_path / "usual", tmp_path / "low")
    record(project, project.catalog(), annotator="owner", label="fee")
    write_wide(frames[3], tmp_path / "usual" / "1.fits")
    project.rescan()
    for words in (project.score().status().message, staleness(project)):
        assert "1 image of low gets no score" in words and "228 GHz" in words
    unused = unused_labels(project, None)
    assert "1 because the file was rewritten" in unused and "1 label has no image at the reference" in unused


def test_cameras_share_their_snapshots_but_not_their_statistics(frames, sample_run, tmp_path):
    """The second camera sees only the first frames, ten times as bright."""
    for number in range(10):
        for camera, frame, gain in ((30, frames[number], 1), (150, frames[number % 2], 10 + number)):
            path = tmp_path / "run" / f"i{camera}" / f"t{1000 * number}.fits"
            write_fits(Image(i=gain * frame.i, pixel_size=frame.pixel_size), path)
    project = with_networks(sample_run, tmp_path / "project")
    values = {"state": "MAD", "spin": 0.5, "theta_g": frames[0].header.theta_g}
    project.add(*(tmp_path / "run").iterdir(), pattern="i{inclination}/t{time}.fits", values=values)
    project.score()
    table = project.catalog().join(scores(project))

    incidence = project.table("incidence").set_index("camera")
    assert incidence["consensus"].to_dict() == pytest.approx(table.groupby("camera")["consensus"].mean().to_dict())
    assert incidence["blocks"].tolist() == [10, 10] and incidence["consensus"].nunique() == 2
    (panels,) = incidence_figures(project.table("incidence"))
    assert [panel.title.text for panel in panels] == ["MAD, i=150", "MAD, i=30"]

    features = project_features(project, Choice(features=("flux",)))
    assert features.groups.groupby(table["time"]).nunique().tolist() == [1] * 10
    assert features.scaled()["flux"].groupby(table["camera"]).mean().tolist() == pytest.approx([0, 0], abs=1e-9)

    record(project, table, annotator="owner", label=np.where(table["time"] < 5000, "fee", "non-fee").tolist())
    by_time = training_table(project, None, 0).groupby("clock")
    assert by_time["fold"].nunique().tolist() == [1] * 10 and by_time["weight"].sum().tolist() == [1] * 10
