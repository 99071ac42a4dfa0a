"""Every long command is killed, and meets a full disk, at random moments. It must then end as if it had not."""

import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pytest

import pipelines
from fee_app.cli import main
from pipelines.demo import MOVIE, SAMPLE, SAMPLE_DUMPS, TRACED
from pipelines.jobs.runs import list_runs
from tests.mishaps import LISTED

pytestmark = pytest.mark.acceptance

SEED = os.environ.get("FEE_TEST_SEED", "")  # Another seed tries other moments.
QUICK = "--quick --surrogate thick --average scan"


class Case(NamedTuple):
    command: str
    result: str  # a command that prints it, or a pattern of files


CASES = {
    "trace": Case("trace dumps -o out --pixels 64 --workers 1", "out/*"),
    "add": Case("add empty movie --workers 1", "fee export empty scores"),
    "outlines": Case("export project outlines", "fee export project outlines"),
    "holdout": Case("holdout project --recipe quick --workers 1", "fee export project holdout"),
    "forecast": Case(
        "forecast project --images 40 --no-networks --array eht2017 --workers 1", "fee export project forecast"
    ),
    "fit": Case(f"fit mock.uvfits {QUICK} -o fit.nc --workers 1", "fee apply fit.nc"),
    "campaign": Case(f"campaign project --sources means --cases 2 {QUICK} --workers 1", "project/runs/*/table.csv"),
    "bundle": Case("bundle project -o out.zip", "fee init out --from out.zip --workers 1"),
    "init": Case("init out --from bundle.zip --workers 1", "fee export out labels"),
    "report": Case("report project -o out --figures timeline --workers 1", "out/*.[ctb]*"),
}


def lay_out(folder):
    images = SAMPLE / TRACED
    project = pipelines.create_project(folder / "project")
    project.add(images)
    project.import_labels(images / "fluid_labels.csv")
    pipelines.create_project(folder / "empty")
    for name, files in {"dumps": SAMPLE_DUMPS.glob("*[05].h5"), "movie": (SAMPLE / MOVIE).rglob("*.h5")}.items():
        (folder / name).mkdir()
        for file in sorted(files)[:20]:
            shutil.copyfile(file, folder / name / file.name)
    with chdir(folder):
        assert main(["bundle", "project", "-o", "bundle.zip"]) == 0
        assert main(["observe", str(min(Path("movie").iterdir())), "-o", "mock.uvfits"]) == 0
    for outlines in project.cache.glob("outlines*"):
        shutil.rmtree(outlines)


def attempt(command, mishap="none", moment=""):
    """Run a command in the present folder. If it has made a job that stopped short, resume that instead."""
    arguments = command.split()
    for run in list_runs(pipelines.open_project("project"), arguments[0]):
        arguments = ["jobs", "project", "resume", run.id, "--workers", "1"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    program = [sys.executable, "-m", "tests.mishaps", mishap, moment]
    return subprocess.run([*program, *arguments], capture_output=True, text=True, env=environment, check=False)


def result_of(case, fee):
    if not case.result.startswith("fee "):
        return {path: path.read_bytes() for path in Path().glob(case.result)}
    printed = fee(*case.result.split()[1:])
    assert printed.status == 0, printed.err
    return printed.out or printed.err


@pytest.mark.parametrize("name", CASES)
def test_a_command_that_is_killed_and_fills_the_disk_says_so_and_ends_the_same(name, built_once, fee, tmp_path):
    case = CASES[name]
    start = built_once("mishaps", lay_out)
    folder = tmp_path / "work"
    with chdir(shutil.copytree(start, folder)):
        undisturbed = attempt(case.command)
        assert undisturbed.returncode == 0, undisturbed.stderr
        expected = result_of(case, fee)
    assert expected
    shutil.rmtree(folder)

    lines = undisturbed.stderr.splitlines()
    files = list(dict.fromkeys(line.removeprefix(LISTED) for line in lines if line.startswith(LISTED)))
    first, second = sorted(random.Random(name + SEED).choices(files, k=2), key=files.index)
    # A limit of 20 kB lets small files through, and cuts large ones short.
    mishaps = [("kill", first), ("0", second), ("20000", ""), ("none", "")]
    with chdir(shutil.copytree(start, folder)):
        for mishap, moment in mishaps:
            done = attempt(case.command, mishap, moment)
            print(mishap, moment, done.returncode, done.stderr)
            if mishap == "kill":
                assert done.returncode == -signal.SIGKILL
            elif done.returncode == 0:
                break
            else:
                assert done.returncode == 1 and mishap != "none"
                assert "Traceback" not in done.stderr
                assert "Free some space" in done.stderr.splitlines()[-1]
        assert not list(Path().rglob(".draft-*"))
        assert result_of(case, fee) == expected
