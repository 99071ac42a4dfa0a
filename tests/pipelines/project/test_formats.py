"""What a released version stored must open whole. tests/stored/README.md describes the samples."""

import io
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import pipelines
from pipelines.calibration.stored import list_sets, saved_sets, stored_set
from pipelines.cnn.ensemble import load_ensemble
from pipelines.errors import UserError
from pipelines.fitting.finished import fit_of
from pipelines.fitting.posterior import summary
from pipelines.forecast.results import read_forecast
from pipelines.grmhd.camera import UnscaledExposure
from pipelines.grmhd.ledger import Ledger
from pipelines.labels.database import backups, transaction
from pipelines.labels.decisions import decisions
from pipelines.labels.guideline import guideline
from pipelines.labels.resolution import view_labels

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(STORED / "format-1.tar.xz", tmp_path)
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


def test_what_format_1_did_not_record_is_inferred_with_caution(stored):
    queues = ["Random for ann", "Most uncertain and varied", "Likely label errors", "Networks disagree"]
    made = [  # annotator, queue, ticket, score_visible, second
        *[("ann", str(100 + number), "t", 0, number) for number in range(len(queues))],
        ("ann", "unlabelled", "t", 0, 10),
        *[("ann", "unlabelled", "t", 0, 11)] * 2,  # A grid, which showed the labels of others.
        *[("ann", "movie range", "", 1, 12)] * 2,
    ]
    with closing(sqlite3.connect(stored / "labels.sqlite")) as database, database:
        database.executemany("INSERT INTO queues VALUES (?, ?, 'open', '')", enumerate(queues, start=100))
        database.executemany(
            "INSERT INTO decisions VALUES"
            " (NULL, RANDOM(), ?, 'open', '', 'fee', 'i', 'i', 'p', 0, '{}', ?, ?, ?, 0, '', '2027-01-01T00:00:' || ?)",
            made,
        )
    project = pipelines.open_project(stored)
    flags = decisions(project).query("annotator == 'ann'")[["score_picked", "score_visible", "labels_visible"]]
    written = flags.astype(int).astype(str).sum(axis=1).tolist()
    assert written == ["000", "100", "101", "111", "000", "001", "001", "111", "111"]
    assert project.batches()["decisions"].tolist() == [20, 2]
    assert any(path.name.endswith("-format-1.sqlite") for path in backups(project))
    with pytest.raises(UserError, match="only appended"), transaction(project) as database:
        database.execute("UPDATE decisions SET label = 'fee'")


def test_a_read_only_copy_of_format_1_exports_its_labels_and_is_not_touched(stored, fee, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in stored.rglob("*")}

    # File modes would not bind the superuser, as whom containers run tests.
    access = os.access
    monkeypatch.setattr(
        os,
        "access",
        lambda path, mode: access(path, mode) and not (mode & os.W_OK and Path(path).is_relative_to(stored)),
    )
    before = contents()
    exported = fee("labels", "export", stored)
    assert exported.status == 0 and len(exported.out.splitlines()) == 1 + 23
    assert contents() == before


def test_a_project_of_format_2_opens_whole(tmp_path):
    shutil.unpack_archive(STORED / "format-2.tar.xz", tmp_path)
    project = pipelines.open_project(tmp_path / "format-2")
    assert project.labels()["kind"].value_counts().to_dict() == {"imported": 20, "open": 2, "blind": 1, "ruling": 1}
    assert project.batches()["decisions"].tolist() == [20, 2]
    assert project.table("queues")[["name", "score_picked"]].to_numpy().tolist()[1:] == [["Picked", True]]
    assert project.table("jobs").set_index("run").loc["0003-train", "name"] == "Kept"
    assert project.table("scores")["probability"].sum() == pytest.approx(5.820237)


def first_calibration_row(fee, path):
    return pd.read_csv(io.StringIO(fee("calibrate", path).out)).iloc[0]


def test_the_fit_and_calibrations_of_format_1_give_what_their_release_gave(stored, fee):
    shutil.unpack_archive(STORED / "format-1-fits.tar.xz", stored.parent)
    project = pipelines.open_project(stored)
    fit = fit_of(project)
    medians = summary(fit.tree).set_index("parameter")["median"]
    assert medians[["spin", "theta_g", "position_angle"]].tolist() == pytest.approx(
        [0.595603, 5.216227, 38.12305], 1e-4
    )
    assert fit.best_image().i.sum() > 0 and fit.truth_pixels().max() > 0 and len(fit.closure_phases) > 0
    assert "θ_g = 5.2" in str(project.fit_answer())

    assert list_sets(project)[["id", "cases"]].to_numpy().tolist() == [["0004-campaign", 2], ["set.json", 6]]
    row = first_calibration_row(fee, saved_sets(project)["set.json"])
    assert [row["delta"], row["sigma"]] == pytest.approx([0.0512, 0.1158], abs=1e-3)
    assert project.table("detectability")["accuracy"].tolist() == pytest.approx([0.923077, 0.756410])


def test_a_bundle_opens_whole_with_its_detector_forecast_fit_and_calibration(stored, fee, tmp_path):
    project = pipelines.create_project(tmp_path / "copy", bundle=STORED / "bundle-1.zip", images=[stored / "images"])
    assert project.labels()["kind"].value_counts().to_dict() == {"imported": 20, "open": 2, "blind": 1, "ruling": 1}

    scores = project.table("scores")
    assert scores["probability"].sum() == pytest.approx(6.277932)
    detector = tmp_path / "detector.safetensors"
    project.export_model(detector)
    assert load_ensemble(detector).card.metrics["F1"] == pytest.approx(0.923, abs=1e-3)
    again = pipelines.detect(*scores["path"], model=detector).set_index("path")["probability"]
    assert again[scores["path"]].tolist() == pytest.approx(scores["probability"].tolist(), abs=0.01)

    forecast = read_forecast(project)
    assert forecast.table[["array", "accuracy"]].to_numpy().tolist() == [["eht2017", 0.6875]]
    assert len(forecast.eruptions()) == 6 and len(forecast.baselines()) > 0

    fit = fit_of(project)
    assert fit.record.setup.source == "Sgr A*" and fit.residuals["gain"].between(0.1, 10).all()
    assert "θ_g = 4.372" in str(project.fit_answer())

    calibration = stored_set(saved_sets(project)["0006-campaign"])
    assert calibration.setup.source == "Sgr A*"
    assert [set(case.pictures) for case in calibration.cases] == [{"truth", "thick"}] * 2


def test_a_traced_folder_keeps_its_unit_of_mass():
    ledger = Ledger.model_validate_json((STORED / "trace-1.json").read_bytes())
    [fitted] = ledger.mass_units
    assert fitted.goal.exposure == UnscaledExposure(r_high=1, frequency=228, electrons="thermal", sigma_cut=1)
    assert ledger.mass_unit(fitted.goal).intercept == pytest.approx(57.853398)
