import shutil

import numpy as np
import pandas as pd
import pytest

import pipelines
from pipelines.cnn.scores import scores
from pipelines.demo import SAMPLE
from pipelines.labels.decisions import record
from pipelines.labels.resolution import labelled_catalog
from pipelines.library import indexing
from tests.pipelines.images.files import blob, write_fits, write_ipole


def image(path, number, **extra):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_ipole(
        path, blob(east=number / 7), drop=["fluid_header/geom/mks/a"], extra={"header/t": 5.0 * number} | extra
    )


def opened(tmp_path, *paths, **options):
    project = pipelines.create_project(tmp_path / "project")
    project.add(*paths, **options)
    return project


def test_the_real_movie_is_three_series_of_one_simulation(tmp_path):
    project = opened(tmp_path, SAMPLE / "mad-movie")
    table, series = project.catalog(), project.series()
    assert project.list_series()["frames"].tolist() == [201, 11, 11] and table["view"].nunique() == 201
    assert series["phi"].sel(time=1900, method="nearest") > 1.8 * series["phi"].sel(time=2200, method="nearest")
    low, high = table.query("r_high == 1 and time < 1705").sort_values("frequency")[["flux", "alpha"]].to_numpy()
    assert low[1] == high[1] == pytest.approx(np.log(high[0] / low[0]) / np.log(345 / 228))
    assert project.image(table.index[0]).i.sum() == pytest.approx(table["flux"].iloc[0])


def test_simulations_never_merge_because_a_parameter_is_unknown(tmp_path):
    for number in range(6):
        image(tmp_path / "runs" / "ab"[number % 2] / f"{number // 2}.h5", number, **{"header/t": 5.0 * (number // 2)})
    project = opened(tmp_path, tmp_path / "runs")
    record(project, project.catalog().iloc[:1], annotator="me", label="fee")
    assert project.list_series()["frames"].tolist() == [3, 3] and labelled_catalog(project)["fee"].count() == 1


def test_a_pattern_is_previewed_and_disagreements_and_copies_are_flagged(fee, tmp_path):
    first = image(tmp_path / "lib" / "a+0.94" / "Rh40" / "img_0123.h5", 1)
    image(tmp_path / "lib" / "a+0.94" / "Rh10" / "img_0124.h5", 2)
    shutil.copytree(first.parent, tmp_path / "lib" / "a-0.5" / "Rh40")
    fee("init", tmp_path / "project")
    arguments = [
        "add",
        tmp_path / "project",
        tmp_path / "lib",
        "--pattern",
        "a{spin}/Rh{r_high}/img_{step}.h5",
        "--set",
        "state=MAD",
    ]
    assert "a+0.94/Rh40/img_0123.h5,0.94,123.0,40.0" in fee(*arguments, "--dry-run").out
    assert pipelines.open_project(tmp_path / "project").catalog().empty
    assert "2 images are copies under other parameters. 1 image has parameters that disagree" in fee(*arguments).err


def test_bad_files_are_listed_and_retried_and_good_ones_are_read_once(tmp_path, monkeypatch):
    good = [image(tmp_path / "lib" / f"{number}.h5", number) for number in range(3)]
    whole = good[2].read_bytes()
    good[2].write_bytes(whole[:2000])
    (tmp_path / "lib" / "page.fits").write_text("<html>404</html>")
    write_fits(tmp_path / "lib" / "dark.fits", np.zeros((8, 8)))
    project = opened(tmp_path, tmp_path / "lib")
    assert len(project.catalog()) == 2 and len(project.table("problems")) == 3
    good[2].write_bytes(whole)
    read, original = [], indexing.read_records
    monkeypatch.setattr(indexing, "read_records", lambda files: read.extend(f.path for f in files) or original(files))
    project.rescan()
    assert len(project.catalog()) == 3 and sorted(path.rpartition("/")[2] for path in read) == [
        "2.h5",
        "dark.fits",
        "page.fits",
    ]


def test_moving_the_library_and_deleting_the_cache_lose_no_label_or_score(trained, practice, tmp_path, fee):
    def state():
        trained.catalog()
        table = labelled_catalog(trained).join(scores(trained))
        return table.set_index("image_id").sort_index()[["label", "probability", "out_of_fold"]]

    before = state()
    fee("add", trained.root, shutil.copytree(practice, tmp_path / "elsewhere" / "renamed"))
    fee("remove", trained.root, practice)
    shutil.rmtree(trained.cache)
    pd.testing.assert_frame_equal(state(), before)
    assert trained.labels()["path"].str.contains("renamed").all() and before["label"].count() == 600


def test_the_numbered_flux_tables_of_one_simulation_are_joined(tmp_path):
    for number in (1, 3):
        image(tmp_path / "lib" / f"{number}.h5", number)
        (tmp_path / "lib" / f"fluxes{number}.csv").write_text(
            f"time,mdot,phi\n{5 * number - 1},1,{number}\n{5 * number + 1},1,{number}\n"
        )
    assert opened(tmp_path, tmp_path / "lib").catalog()["phi"].tolist() == [1, 3]
