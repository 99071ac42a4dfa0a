import io

import numpy as np
import pandas as pd
import pytest

from pipelines.images import measuring
from tests.pipelines.images import files


def test_the_expected_observables(fee, shared, monkeypatch):
    monkeypatch.chdir(shared)
    expected = pd.read_csv("expected_observables.csv", index_col="path")
    result = fee("measure", *expected.index)
    found = pd.read_csv(io.StringIO(result.out), index_col="path")
    assert result.status == 0 and list(found.index) == list(expected.index)
    for name, column in expected.items():
        tolerance = {"atol": 0.02, "rtol": 0} if name.endswith("phase") else {"atol": 1e-6, "rtol": 3e-4}
        np.testing.assert_allclose(found[name], column, **tolerance, err_msg=name)


def test_bad_files_stop_nothing_and_set_the_status(fee, tmp_path):
    blob = files.blob()
    files.write_movie(tmp_path / "movie.h5", np.array([blob, 0 * blob, 2 * blob]))
    files.write_split(tmp_path / "split", blob)
    (tmp_path / "bad.h5").touch()
    (tmp_path / "notes.txt").write_text("Run of 3 May")
    result = fee("measure", tmp_path)
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table["frame"]) == [0, 2, 0] and list(table["flux"]) == pytest.approx([2, 4, 2])
    assert result.status == 1 and len(result.err.splitlines()) == 3
    assert "bad.h5: It is empty" in result.err and "movie.h5: Frame 1" in result.err
    assert fee("measure", *tmp_path.glob("*.fits")).status == 0
    alone = fee("measure", tmp_path / "t0-Q-model.fits")
    assert (alone.status, alone.out, len(alone.err.splitlines())) == (1, "", 1)


def test_workers_give_the_same_table_in_the_same_order(tmp_path, monkeypatch):
    paths = [files.write_ipole(tmp_path / f"{k}.h5", files.blob(east=k - 10)) for k in range(20)]
    here = measuring.measure_files([*paths, tmp_path / "absent.h5"])
    monkeypatch.setattr(measuring, "FEW", 0)
    there = measuring.measure_files([*paths, tmp_path / "absent.h5"])
    pd.testing.assert_frame_equal(here.table, there.table)
    assert list(there.table["centroid_east"]) == pytest.approx(range(-10, 10), abs=1e-5)
    assert [problem.path.name for problem in there.problems] == ["absent.h5"]
