import hashlib
import io
import json
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import save_file

import pipelines
from pipelines.bundle.layout import belongs
from pipelines.bundle.opening import unpack
from pipelines.bundle.redacting import Redaction
from pipelines.bundle.writing import write_bundle
from pipelines.cnn.card import stored_card
from pipelines.errors import UserError
from pipelines.labels.decisions import record
from pipelines.labels.people import add_invitation, identify
from pipelines.labels.resolution import view_labels


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def readable(files):
    """All that the files say, with Parquet's compression undone."""
    tables = [pd.read_parquet(io.BytesIO(content)) for name, content in files.items() if name.endswith(".parquet")]
    return b"\n".join([*files.values(), *(table.to_csv().encode() for table in tables)])


@pytest.fixture(scope="module")
def small(practice, tmp_path_factory):
    """Twelve images with a flux table apart from them, labelled by three people who disagree, and both bundles."""
    home = tmp_path_factory.mktemp("henrietta")
    (home / "night").mkdir()
    chosen = pd.read_csv(practice / "truth.csv").query("set != 'standard'")["path"].sort_values()
    for path in chosen[chosen.str.contains("Rh1.0_") & chosen.str.contains("freq228")].head(12):
        shutil.copy(practice / path, home / "night")
    times = np.arange(0, 40_000, 10.0)
    pd.DataFrame({"time": times, "mdot": 1.0, "phi": 40 + np.sin(times)}).to_csv(home / "horizon.csv", index=False)
    project = pipelines.create_project(home / "project", owner="Henrietta Leavitt")
    project.add(home / "night", values={"azimuth": 35}, fluxes=home / "horizon.csv")
    images = project.catalog()
    images.assign(label="non-fee")[["path", "label"]].to_csv(home / "from_jocelyn.csv", index=False)
    project.import_labels(home / "from_jocelyn.csv", annotator="Jocelyn Bell")
    record(project, images.head(4), annotator="Henrietta Leavitt", label="fee", note="ask Vera")
    record(project, images.head(6), annotator="Cecilia", label="fee")
    project.revise_guideline("Count a cavity as cecilia does.")
    project.pin_example(images.index[0], "fee")
    project.queue(images.head(2), chosen_by="neither", name="For Cecilia")
    token = add_invitation(project, "Cecilia")
    write_bundle(project, home / "named.zip")
    write_bundle(project, home / "anonymous.zip", anonymous=True)
    return SimpleNamespace(home=home, project=project, token=token)


def test_a_trained_project_gives_the_same_tables_elsewhere(trained, practice, fee, tmp_path):
    record(trained, trained.catalog().query("shown").tail(3), annotator="Annie", label="fee")
    trained.name_run(2, "Annie's best")
    assert fee("bundle", trained.root, "-o", tmp_path / "paper.zip", "--anonymous").status == 0
    files = members(tmp_path / "paper.zip")
    manifest = json.loads(files.pop("manifest.json"))
    assert {name: hashlib.sha256(content).hexdigest() for name, content in files.items()} == {
        name: checksum["sha256"] for name, checksum in manifest["files"].items()
    }
    assert manifest["versions"]["pandas"] == pd.__version__
    assert {"detector.safetensors", "guideline.txt", "references.bib", "results/scores.csv"} <= files.keys()
    assert b"Annie" not in readable(files) and str(practice).encode() not in readable(files)

    (tmp_path / "detector.safetensors").write_bytes(files["detector.safetensors"])
    card = stored_card(tmp_path / "detector.safetensors")
    assert card.labels_hash and card.validity and card.metrics["F1"] == trained.table("runs")["F1"].iloc[-1]

    moved = shutil.copytree(practice, tmp_path / "disk" / "another name")
    made = fee("init", tmp_path / "copy", "--from", tmp_path / "paper.zip", "--images", tmp_path / "disk")
    assert made.status == 0 and "tables are the same" in made.err
    copy = pipelines.open_project(tmp_path / "copy")
    assert copy.catalog()["path"].str.startswith(str(moved)).all()
    for name in ("scores", "events", "incidence", "rotation"):
        ours, theirs = (each.table(name).drop(columns="path", errors="ignore") for each in (copy, trained))
        pd.testing.assert_frame_equal(ours, theirs)
    assert copy.table("runs")["F1"].tolist() == trained.table("runs")["F1"].tolist()


def test_no_bundle_holds_a_secret_and_an_anonymous_one_no_name(small, tmp_path):
    key = (small.project.root / "secret.key").read_bytes()
    named = readable(members(small.home / "named.zip"))
    assert key not in named and small.token[:12].encode() not in named
    assert b"Jocelyn Bell" in named and b"ask Vera" in named
    assert identify(unpack(small.home / "named.zip", tmp_path / "copy"), small.token) is None

    anonymous = members(small.home / "anonymous.zip")
    for word in (b"henrietta", b"leavitt", b"jocelyn", b"cecilia", b"vera", key):
        assert word not in readable(anonymous).lower().replace(b"average", b"").replace(b"overall", b"")
    assert b"as rater 3 does" in anonymous["guideline.txt"]


def test_adding_the_moved_images_restores_names_options_fluxes_and_precedence(small, fee, tmp_path):
    made = fee("init", tmp_path / "copy", "--from", small.home / "anonymous.zip", "--owner", "Beatrice")
    assert made.status == 0 and "0 of the bundle's 12 images" in made.err and "holds night" in made.err
    added = fee("add", tmp_path / "copy", shutil.copytree(small.home / "night", tmp_path / "renamed"))
    assert "12 of the bundle's 12 images" in added.err and "tables are the same" in added.err

    copy = pipelines.open_project(tmp_path / "copy")
    columns = ["image_id", "simulation", "azimuth", "phi"]
    assert copy.catalog()[columns].to_numpy().tolist() == small.project.catalog()[columns].to_numpy().tolist()
    assert view_labels(copy)["label"].sort_index().equals(view_labels(small.project)["label"].sort_index())
    assert (copy.settings.owner, len(copy.sources()), len(copy.guideline().examples)) == ("Beatrice", 1, 1)
    record(copy, copy.catalog().head(1), annotator="Beatrice", label="non-fee")
    assert view_labels(copy)["fee"].sum() == 3


def test_other_pixels_under_the_same_names_are_not_taken_and_missing_ones_are_told(small, fee, tmp_path):
    paths = sorted((small.home / "night").iterdir())
    (tmp_path / "other").mkdir()
    for path, neighbour in zip(paths, [*paths[1:], paths[0]], strict=True):
        shutil.copy(neighbour, tmp_path / "other" / path.name)
    wrong = unpack(small.home / "anonymous.zip", tmp_path / "wrong", images=[tmp_path / "other"])
    assert wrong.settings.sources[0].path == "images/night"

    part = shutil.copytree(small.home / "night", tmp_path / "part")
    (part / paths[0].name).unlink()
    made = fee("init", tmp_path / "copy", "--from", small.home / "named.zip", "--images", part)
    assert "11 of the bundle's 12 images" in made.err and "differ from the bundle's" in made.err
    unmoved = unpack(small.home / "named.zip", tmp_path / "unmoved")
    assert unmoved.settings.sources[0].path == str(small.home / "night")


def altered(source, target, changes, *, listed=True, **manifest_fields):
    """Write a bundle with some files replaced, or removed by None. If `listed`, its manifest vouches for them."""
    files = {name: content for name, content in (members(source) | changes).items() if content is not None}
    manifest = json.loads(files.pop("manifest.json")) | manifest_fields
    if listed:
        manifest["files"] = {
            name: {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
            for name, content in files.items()
        }
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return target


OUTSIDE = b'owner = "x"\nsources = [{path = "../elsewhere", name = "x"}]'
RUNNING = {"runs/0009-trace/status.json": b'{"state": "running"}', "runs/0009-trace/spec.json": b"{}"}


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"guideline.txt": b"other"}, {"listed": False}, "another size"),
        ({"labels.sqlite": None}, {}, "'labels.sqlite' is missing"),
        ({"results/more.csv": b""}, {"listed": False}, "does not list"),
        ({"../escaped.txt": b"x"}, {}, "which no bundle does"),
        ({"results/../../../escaped.txt": b"x"}, {}, "which no bundle does"),
        ({"secret.key": b"known"}, {}, "which no bundle does"),
        ({"results/labels.csv/inner": b"x"}, {}, "within another file"),
        ({"labels.sqlite": b"no database" * 200}, {}, "cannot be read"),
        ({"images.parquet": b"no table"}, {}, "cannot be read"),
        ({"project.toml": b"owner ="}, {}, "cannot be read"),
        ({"project.toml": OUTSIDE}, {}, "outside the project"),
        (RUNNING, {}, "has not finished"),
        ({}, {"format": 2}, "Upgrade"),
        ({}, {"kind": "a web extension"}, "is not a bundle"),
        ({}, {"versions": 3}, "in its manifest"),
    ],
)
def test_an_altered_bundle_is_refused_in_a_line_and_leaves_nothing(small, tmp_path, changes, options, cause):
    bundle = altered(small.home / "named.zip", tmp_path / "bad.zip", changes, **options)
    with pytest.raises(UserError, match=cause) as refusal:
        unpack(bundle, tmp_path / "new" / "project")
    assert "\n" not in str(refusal.value) and "bad.zip" in str(refusal.value)
    assert list(tmp_path.iterdir()) == [bundle]


def test_damaged_and_foreign_files_are_refused(small, fee, tmp_path):
    whole = (small.home / "named.zip").read_bytes()
    guideline = members(small.home / "named.zip")["guideline.txt"]
    altered(small.home / "named.zip", tmp_path / "swapped.zip", {"guideline.txt": guideline[::-1]}, listed=False)
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.zip").write_text("path,label\n")
    with zipfile.ZipFile(tmp_path / "report.zip", "w") as archive:
        archive.writestr("report/report.html", "")
    causes = {
        "swapped": "checksum",
        "cut": "broken download",
        "text": "not a ZIP",
        "report": "no manifest",
        "no": "path",
    }
    for name, cause in causes.items():
        result = fee("init", tmp_path / "new", "--from", tmp_path / f"{name}.zip")
        assert result.status == 1 and cause in result.err and not (tmp_path / "new").exists()


def test_a_flipped_byte_is_refused_or_changes_nothing(small, tmp_path):
    whole = (small.home / "anonymous.zip").read_bytes()
    original = members(small.home / "anonymous.zip")
    refused = 0
    for place in np.random.default_rng(0).integers(len(whole), size=25):
        (tmp_path / "bad.zip").write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            unpack(tmp_path / "bad.zip", tmp_path / "new")
        except UserError:
            refused += 1
        else:
            assert members(tmp_path / "bad.zip") == original
            shutil.rmtree(tmp_path / "new")
        assert not (tmp_path / "new").exists()
    assert refused >= 10


def test_a_bundle_replaces_nothing(small, tmp_path):
    (tmp_path / "runs").mkdir()
    with pytest.raises(UserError, match="holds runs already"):
        unpack(small.home / "named.zip", tmp_path)
    with pytest.raises(UserError, match="is a project already"):
        unpack(small.home / "named.zip", small.project.root)


def test_an_unpacking_that_was_cut_short_is_finished_and_keeps_what_is_there(small, tmp_path):
    root = unpack(small.home / "named.zip", tmp_path / "new").root
    (root / "project.toml").unlink()
    store = (root / "labels.sqlite").stat()
    unpack(small.home / "named.zip", root).update(owner="someone new")
    assert unpack(small.home / "named.zip", root).settings.owner == "someone new"
    assert (root / "labels.sqlite").stat().st_ino == store.st_ino


@given(st.lists(st.sampled_from(["results", "runs", "0001-fit", "..", ".", "", "a", "\\", "fluxes"]), max_size=6))
def test_a_name_that_belongs_stays_in_its_folder(parts):
    name = "/".join(parts)
    assert not belongs(name) or (Path("/new") / name).resolve() == Path(f"/new/{name}") != Path("/new")


def test_the_files_of_runs_lose_names_paths_and_addresses_and_keep_their_numbers(tmp_path):
    redaction = Redaction({f"{tmp_path}/night": "images/night"}, ["Ann", "Ann Lee", "fluid rule 1"])
    origin = "trained on 5 labels of “Ann Lee” and 3 labels of “fluid rule 1”"
    hidden = "trained on 5 labels of “rater 2” and 3 labels of “fluid rule 1”"
    spec = {"annotators": ["Ann"], "recipe": "Ann", "scheduler": "tcp://host:1", "files": [f"{tmp_path}/ann/a.pth"]}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    save_file({"w": np.arange(3.0)}, tmp_path / "net.safetensors", {"card": json.dumps({"origin": origin})})
    tree = xr.DataTree.from_dict({"posterior": xr.Dataset({"spin": ("draw", [0.5, 0.6])})})
    tree.attrs["surrogates"] = json.dumps({"own": {"source": f"{tmp_path}/ann/own.safetensors"}})
    tree.to_netcdf(tmp_path / "posterior.nc", engine="h5netcdf")
    pd.DataFrame({"rater": ["Ann (blind 2)"], "path": f"{tmp_path}/night/a.h5"}).to_parquet(tmp_path / "labels.parquet")
    out = tmp_path / "out"
    for path in list(tmp_path.iterdir()):
        redaction.copy(path, out / path.name)

    cleaned = {"annotators": ["rater 1"], "recipe": "Ann", "scheduler": None, "files": ["a.pth"]}
    assert json.loads((out / "spec.json").read_text()) == cleaned
    with safe_open(out / "net.safetensors", "np") as file:
        assert json.loads(file.metadata()["card"]) == {"origin": hidden} and file.get_tensor("w").tolist() == [0, 1, 2]
    assert str(tmp_path).encode() not in (out / "posterior.nc").read_bytes()
    assert xr.load_dataset(out / "posterior.nc", group="posterior")["spin"].values.tolist() == [0.5, 0.6]
    assert pd.read_parquet(out / "labels.parquet").iloc[0].tolist() == ["rater 1 (blind 2)", "images/night/a.h5"]
