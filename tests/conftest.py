import os
import shutil
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import settings

import pipelines
from fee_app.cli import main
from pipelines.cnn.pretrained import weights_file
from pipelines.errors import UserError
from pipelines.practice.plan import Practice
from pipelines.practice.writing import simulate

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """Other people's files, which the repository may not hold."""
    if not SHARED.is_dir():
        pytest.skip("the reference data in ../shared/data is absent")
    return SHARED


@pytest.fixture
def fee(capsys):
    """Run a command in this process; gives its status, out and err."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def weights():
    try:
        return weights_file()
    except UserError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """A small synthetic library: 150 snapshots at two R_high and two frequencies, and a movie of 300 frames."""
    folder = tmp_path_factory.mktemp("libraries") / "practice"
    simulate(folder, Practice(spins=[-0.5, 0.9], snapshots=60, frames=300, pixels=64))
    return folder


@pytest.fixture(scope="session")
def templates(tmp_path_factory, request):
    """Projects that are made once, when a test first asks for a copy."""

    @cache
    def template(name):
        folder = tmp_path_factory.mktemp("templates") / name
        if name == "indexed":
            pipelines.create_project(folder, owner="owner").add(request.getfixturevalue("practice"))
            return folder
        shutil.copytree(template("indexed"), folder)
        truth = pd.read_csv(request.getfixturevalue("practice") / "truth.csv").query("set == 'standard'")
        truth.to_csv(labels := folder.parent / "truth.csv", index=False)
        project = pipelines.open_project(folder)
        project.import_labels(labels, annotator="synthetic truth")
        project.train(recipe="quick")
        return folder

    return template


def copy_of(template, tmp_path):
    project = pipelines.open_project(shutil.copytree(template, tmp_path / "project"))
    project.catalog()
    return project


@pytest.fixture
def project(templates, practice, tmp_path):
    """The practice library, indexed and unlabelled."""
    return copy_of(templates("indexed"), tmp_path)


@pytest.fixture
def trained(templates, practice, weights, tmp_path):
    """With the truth of the independent snapshots as labels, and a quick run."""
    return copy_of(templates("trained"), tmp_path)


@pytest.fixture(scope="session")
def truth(practice):
    table = pd.read_csv(practice / "truth.csv", index_col="path")
    return table.assign(fee=table["label"] == "fee").rename(f"{practice}/{{}}".format)
