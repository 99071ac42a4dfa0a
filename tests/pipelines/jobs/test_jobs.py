import errno
import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import pipelines
from fee_app.plots.fitting import sampler_figures
from pipelines import indexing_job
from pipelines.calibration.cases import load_set
from pipelines.calibration.stored import saved_sets
from pipelines.errors import UserError
from pipelines.images.writers import write_ipole
from pipelines.indexing_job import IndexSpec
from pipelines.jobs.cores import cores
from pipelines.jobs.executor import spread
from pipelines.jobs.launch import complete, resume, start
from pipelines.jobs.runs import OUT_OF_ROOM, list_runs
from pipelines.library.sources import add_sources
from pipelines.riaf.surrogate import surrogate
from tests.waiting import until


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "ran out of memory"),
        (RuntimeError("CUDA out of memory."), "ran out of memory"),
        (OSError(errno.ENOSPC, "No space"), "disk or your quota is full"),
        (RuntimeError("I/O error: No space left on device (os error 28)"), "disk or your quota is full"),
        (KeyError("x"), "traceback is in"),
    ],
)
def test_a_failure_is_reported_in_words_and_can_be_resumed(tmp_path, monkeypatch, error, words):
    project = pipelines.create_project(tmp_path)

    def fail(*_, **__):
        raise error

    monkeypatch.setattr(indexing_job, "index", fail)
    with pytest.raises(UserError, match=words):
        complete(project, IndexSpec())
    monkeypatch.undo()
    assert resume(project, list_runs(project)[0]).status().state == "finished"


def test_a_job_with_no_room_even_for_its_status_has_failed_for_that(tmp_path, monkeypatch):
    project = pipelines.create_project(tmp_path)

    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(indexing_job, "index", lambda *_, **__: monkeypatch.setattr(os, "fsync", no_room))
    with pytest.raises(UserError, match="disk or your quota is full"):
        complete(project, IndexSpec())
    (run,) = list_runs(project)
    with pytest.raises(OSError, match="No space"):
        resume(project, run)
    assert (run.status().state, run.status().message) == ("failed", OUT_OF_ROOM)
    monkeypatch.undo()
    assert resume(project, run).status().state == "finished"


@pytest.mark.acceptance
@pytest.mark.parametrize("kills", [1, 6])
def test_an_index_that_is_killed_at_random_moments_ends_the_same(project, practice, tmp_path, kills):
    other, rng = pipelines.create_project(tmp_path / "other"), random.Random(kills)
    add_sources(other, [practice])
    run = start(other, IndexSpec())
    assert start(other, IndexSpec()) == run
    for _ in range(kills):
        until(lambda: run.status().stage != "Starting")
        time.sleep(rng.uniform(0, 0.8))
        if run.status().state == "running":
            os.killpg(run.status().pid, signal.SIGKILL)
        until(lambda: run.status().state != "running")
        if run.status().state == "interrupted":
            resume(other, run, detach=True)
    until(lambda: run.status().state != "running")
    assert run.status().state == "finished"
    pd.testing.assert_frame_equal(
        other.catalog().drop(columns="source"), project.catalog().drop(columns="source"), check_like=True
    )


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers of two threads, on loopback. Gives the address and a worker's process."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "2", "--no-nanny", *quiet]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # as Dask's nanny sets it
    with ExitStack() as stack:
        for arguments in (["scheduler", "--port", str(port), *quiet], worker, worker):
            command = [sys.executable, "-m", "dask", *arguments]
            process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL, env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
        with Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, process


@pytest.mark.acceptance
def test_dask_gives_the_same_results_though_a_worker_is_killed(cluster, trained, practice, fee, tmp_path):
    address, worker = cluster
    assert set(spread(lambda _: cores(), range(8), scheduler=address)) == {1}
    assert set(spread(lambda _: cores(), range(3), scheduler=address, threaded=True)) == {2}

    other, seen = pipelines.create_project(tmp_path / "other"), []
    add_sources(other, [practice])

    def kill_midway(stage, done, total):
        if stage.startswith("Reading") and not seen:
            seen.append(done < total)
            worker.kill()

    complete(other, IndexSpec(scheduler=address), kill_midway)
    assert seen == [True]
    pd.testing.assert_frame_equal(
        other.catalog().drop(columns="source"),
        trained.catalog().drop(columns="source"),
        check_like=True,
        rtol=1e-4,
        atol=1e-5,
    )

    trained.labels().to_csv(tmp_path / "labels.csv", index=False)
    other.import_labels(tmp_path / "labels.csv")
    other.train(recipe="quick", scheduler=address)
    assert abs(other.table("scores")["probability"] - trained.table("scores")["probability"]).max() < 0.02
    folder = practice / "SANE_a+0.90"
    assert fee("measure", folder, "--scheduler", address).out == fee("measure", folder).out


def test_an_absent_scheduler_gets_one_line(fee, practice, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert (
            "No Dask scheduler answers"
            in fee("measure", practice, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}").err
        )


@pytest.mark.acceptance
def test_a_riaf_library_and_a_fit_run_on_dask_and_a_fit_cut_short_says_so(cluster, fee, tmp_path):
    address, _ = cluster
    assert "at 0 points" in fee("riaf", "library", tmp_path / "riafs", "--count", 128, "--scheduler", address).err
    fee(
        "riaf",
        "image",
        "--spin",
        0.5,
        "--inclination",
        50,
        "--height",
        0.3,
        "--keplerian",
        0.8,
        "-o",
        tmp_path / "riaf.h5",
    )
    fee("observe", tmp_path / "riaf.h5", "-o", tmp_path / "mock.uvfits")
    short = ["--surrogate", "thick", "--average", "scan", "--runs", 2, "--steps", 100, "--scheduler", address]
    result = fee("fit", tmp_path / "mock.uvfits", *short, "--sampler", "tempered", "-o", tmp_path / "fit.nc")
    assert "NOT CONVERGED" in result.err and "not converged" in result.out and (tmp_path / "fit.checkpoints").exists()
    ladders, spins, _ = sampler_figures(tmp_path / "fit.checkpoints")
    assert len(ladders.renderers) == 4 and [len(line.data_source.data["y"]) for line in spins.renderers] == [300, 300]
    (tmp_path / "cases.csv").write_text("samples,true_spin\nfit.nc,0.5\n")
    assert "NOT CONVERGED" in fee("calibrate", tmp_path / "cases.csv").err


@pytest.mark.acceptance
def test_a_campaign_runs_on_dask(cluster, fee, tmp_path):
    address, _ = cluster
    for number in range(2):
        image = surrogate("thick").image(np.array([0.3 * number, 0.5, 0.4, 0.01, 0.7]))
        write_ipole(image, tmp_path / "riafs" / f"{number}.h5")
    project = pipelines.create_project(tmp_path / "project")
    project.add(tmp_path / "riafs")
    quick = ["--sources", "images", "--quick", "--surrogate", "thick"]
    result = fee("campaign", project.root, *quick, "--scheduler", address)
    assert result.status == 0, result.err
    assert len(load_set(saved_sets(project)[list_runs(project)[-1].id]).cases) == 2
