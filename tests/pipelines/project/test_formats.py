"""What a released version stored must open whole. Never make tests/stored again; add a project for each new format."""

import shutil
from pathlib import Path

import pytest

import pipelines
from pipelines.labels.guideline import guideline
from pipelines.labels.resolution import view_labels


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored" / "format-1.tar.xz", tmp_path)
    return tmp_path / "format-1"


def test_a_project_of_format_1_opens_whole(stored):
    project = pipelines.open_project(stored)
    labels, scores = project.labels(), project.table("scores")
    assert labels["kind"].value_counts().to_dict() == {"imported": 20, "open": 1, "blind": 1, "ruling": 1}
    assert (
        labels["path"].str.startswith(str(stored)).all() and labels.query("kind == 'open'")["note"].item() == "a note"
    )
    assert view_labels(project)["rater"].value_counts().to_dict() == {"synthetic truth": 18, "owner": 1, "rulings": 1}
    assert (guideline(project).text, len(guideline(project).examples)) == ("A second version.", 1)
    assert project.table("people")[["annotator", "blind", "images"]].to_numpy().tolist() == [["second", True, 3]]
    assert (scores["consensus"].sum(), scores["probability"].sum()) == (7, pytest.approx(7.024151))
    assert project.table("runs")[["run", "active"]].to_numpy().tolist() == [["0002-train", True]]


def test_its_networks_still_give_the_scores_that_it_stored(stored, weights, tmp_path):
    project = pipelines.open_project(stored)
    before = project.table("scores")["probability"]
    project.export_model(tmp_path / "model.safetensors")
    run = project.import_model(tmp_path / "model.safetensors")
    assert abs(project.table("scores", run=run.id)["probability"] - before).max() < 0.01


def test_a_newer_format_is_refused(stored, fee):
    settings = stored / "project.toml"
    settings.write_text(settings.read_text().replace("format = 1", "format = 2\nnovelty = true"))
    assert "has format 2, and this release reads 1. Upgrade" in fee("labels", "export", stored).err
