import os
import shutil
import signal
import sys
import time

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics as sklearn

import pipelines
from pipelines.cnn import metrics
from pipelines.cnn.activation import activation_map
from pipelines.cnn.jobs import TrainSpec
from pipelines.cnn.models import active_run, frozen_labels, history
from pipelines.cnn.recipes import RECIPES
from pipelines.cnn.scores import judged_probability, scores, staleness
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.trainers import TRAINERS, starting_model
from pipelines.demo import SAMPLE
from pipelines.images.image import Image
from pipelines.images.writers import write_fits
from pipelines.jobs.launch import resume, start
from pipelines.jobs.runs import find_run
from pipelines.labels.decisions import record
from pipelines.practice.plan import Practice
from pipelines.practice.writing import simulate
from pipelines.review.comparison import beside_scores


def test_quick_learns_and_its_statistics_are_scikit_learn_s(trained, truth):
    found = metrics.evaluate(trained, active_run(trained))
    fee, probability = found.rows["fee"], found.rows["probability"]
    theirs = [
        sklearn.recall_score(fee, probability > 0.5),
        sklearn.precision_score(fee, probability > 0.5),
        sklearn.f1_score(fee, probability > 0.5),
    ]
    theirs += [sklearn.roc_auc_score(fee, probability), sklearn.average_precision_score(fee, probability)]
    assert list(found.statistics.values())[1:] == pytest.approx(theirs)
    assert found.statistics["ROC-AUC"] > 0.95
    movie = trained.catalog().join(scores(trained)).query("time < 2e4")
    assert sklearn.roc_auc_score(truth.loc[movie["path"], "fee"], movie["probability"]) > 0.95


def test_shuffled_labels_give_chance(trained):
    views = trained.catalog().query("shown and time > 2e4")
    record(
        trained, views, annotator="coin", label=np.random.default_rng(0).choice(["fee", "non-fee"], len(views)).tolist()
    )
    run = trained.train(recipe="quick", annotators=["coin"])
    assert metrics.evaluate(trained, run).statistics["ROC-AUC"] == pytest.approx(0.5, abs=0.13)
    losses = history(run).groupby("epoch")["loss"].mean()
    assert losses.iloc[-1] < losses.iloc[0] / 2  # It does learn from the labels that it sees.


def test_scores_are_inherited_judged_out_of_fold_and_go_stale(trained):
    table, labels = trained.catalog().join(scores(trained)), frozen_labels(active_run(trained))
    assert (table.groupby(["view", "r_high"])["probability"].nunique() == 1).all() and table[
        "probability"
    ].notna().all()
    one = table[table["image_id"] == labels["image_id"][0]]
    assert judged_probability(trained)[one.index].item() == one[f"member_{labels['fold'][0] + 1}"].item()
    assert staleness(trained) == ""
    record(trained, table[table["time"] < 10_006], annotator="owner", label="fee")
    assert "3 labels" in staleness(trained)


def test_scoring_is_incremental_and_finds_a_missing_scale(trained, tmp_path):
    item = scores(trained)["probability"].idxmax()
    source = trained.image(item)
    write_fits(Image(i=np.pad(source.i[::-1], 20), pixel_size=source.pixel_size), tmp_path / "new" / "image.fits")
    trained.add(tmp_path / "new")
    assert "1 image not scored" in staleness(trained)
    assert trained.score().status().message.startswith("Scored 1 image.")
    assert trained.table("scores").query("path.str.endswith('.fits')")["probability"].item() > 0.5


def test_an_exported_ensemble_scores_alike_in_another_project(trained, practice, tmp_path):
    trained.export_model(tmp_path / "model.safetensors")
    other = pipelines.create_project(tmp_path / "other")
    other.add(practice / "MAD_a-0.50")
    other.import_model(tmp_path / "model.safetensors")
    both = other.table("scores").merge(trained.table("scores"), on="path")
    assert len(both) == 240 and abs(both["member_2_x"] - both["member_2_y"]).max() < 0.01


def test_the_activation_map_lies_on_the_side_of_the_cavity(trained):
    source = trained.image(trained.catalog().query("state == 'SANE'").index[0])
    y, x = np.ogrid[:64, :64]
    sides = []
    for column in (27, 36):
        bitten = Image(i=source.i * (np.hypot(x - column, y - 31.5) > 4), pixel_size=source.pixel_size)
        found = activation_map(trained, bitten, source.header.theta_g)
        sides.append(found[:, :48].sum() / found.sum())
    assert sides[0] > 0.5 > sides[1]


@pytest.mark.parametrize("name", ["standard", "paper"])
def test_a_resumed_fold_ends_where_an_unbroken_one_does(name, weights, tmp_path):
    weights = STARTER_FILE if name == "standard" else weights
    recipe = RECIPES[name].model_copy(update={"epochs": 2, "fewest_draws": 16, "most_draws": 16, "batch": 16})
    images = torch.rand(5, 1, 32, 32)
    rows = pd.DataFrame({"fee": [0.0, 1, 0, 1, 1], "weight": 1.0, "fold": [1, 1, 1, 1, 0]})

    def train(folder, stop=2.0):
        def step(done):
            if done > stop:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        trainer = TRAINERS[name](starting_model(recipe.design, recipe, weights), recipe, images, rows, 0)
        return trainer.train(0, folder=tmp_path / folder, step=step)

    with pytest.raises(KeyboardInterrupt):
        train("broken", 0.5)
    resumed, whole, first = train("broken"), train("whole"), starting_model(recipe.design, recipe, weights).state_dict()
    assert all(torch.allclose(resumed[key], whole[key], atol=1e-6) for key in whole)
    frozen = [key for key in first if key.startswith(("conv1", "bn1", "layer1"))]
    assert all(torch.equal(first[key], whole[key]) for key in frozen) == (name == "paper")
    second_layer = next(key for key in first if key.startswith("layer2"))
    assert not torch.equal(first[second_layer], whole[second_layer])


def test_a_prepared_run_needs_no_network(trained, weights, fee, tmp_path, monkeypatch):
    options = "--recipe", "quick", "--start", "imagenet", "--epochs", 2, "--prepare"
    assert "resume 0003-train" in fee("train", trained.root, *options).err
    monkeypatch.setenv("FEE_WEIGHTS", str(tmp_path / "unreachable"))
    record(trained, trained.catalog().query("shown"), annotator="owner", label="fee")  # The run has frozen its labels.
    assert "finished" in fee("jobs", trained.root, "resume", 3).err
    assert metrics.evaluate(trained, active_run(trained)).statistics["ROC-AUC"] > 0.8


def record_training_threads():
    """On a Dask worker: note torch's threads at each step of an optimizer."""
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    torch.threads_seen = set()
    register_optimizer_step_pre_hook(lambda *_: torch.threads_seen.add(torch.get_num_threads()))


@pytest.mark.acceptance
def test_folds_train_on_all_threads_of_a_dask_worker(trained):
    from distributed import Client, LocalCluster

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    cluster = LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        client.run(record_training_threads)
        run = trained.train(recipe="standard", epochs=1, scheduler=cluster.scheduler_address)
        assert list(client.run(lambda: torch.threads_seen).values()) == [{2}]
        assert len(history(run)) == 5 and scores(trained, run)["probability"].notna().all()

        shutil.rmtree(trained.cache / "features")
        quick = trained.train(recipe="quick", scheduler=cluster.scheduler_address)
    local = scores(trained, find_run(trained, "2"))["probability"]
    assert abs(scores(trained, quick)["probability"] - local).max() < 0.01


def labelled(folder, root, seed):
    simulate(
        folder,
        Practice(
            seed=seed, snapshots=75, movies=0, r_high=[1, 10, 40, 160], frequencies=[228], stokes_i=True, pixels=128
        ),
    )
    project = pipelines.create_project(root)
    project.add(folder)
    return project


@pytest.mark.acceptance
def test_standard_survives_a_kill_and_generalises_to_unseen_seeds(weights, tmp_path):
    project = labelled(tmp_path / "seen", tmp_path / "project", 11)
    project.import_labels(tmp_path / "seen" / "truth.csv", annotator="synthetic truth")
    began, run = time.monotonic(), start(project, TrainSpec())
    while len(history(run)) < 23:
        assert run.status().state == "running"
        time.sleep(0.2)
    os.kill(run.status().pid, signal.SIGKILL)
    while run.status().state == "running":
        time.sleep(0.05)
    kept = history(run)
    resume(project, run)
    print(f"{time.monotonic() - began:.0f} s. {run.status().message}")
    pd.testing.assert_frame_equal(history(run)[:22], kept[:22])

    project.export_model(tmp_path / "model.safetensors")
    for seed in (12, 13):
        other = labelled(tmp_path / f"unseen{seed}", tmp_path / f"other{seed}", seed)
        other.import_model(tmp_path / "model.safetensors")
        truth = pd.read_csv(tmp_path / f"unseen{seed}" / "truth.csv").sort_values("path")["label"].to_numpy() == "fee"
        found = metrics.statistics(
            pd.Series(truth * 1.0), other.table("scores").sort_values("path", ignore_index=True)["probability"]
        )
        print(seed, found)
        assert found["ROC-AUC"] >= 0.98 and found["F1"] >= 0.95

    real = pipelines.create_project(tmp_path / "real")
    real.add(shutil.copytree(SAMPLE / "mad-movie", tmp_path / "mad-movie"))
    real.import_labels(tmp_path / "mad-movie" / "model_labels.csv", annotator="model-labelled")
    real.import_model(tmp_path / "model.safetensors")
    # Away from home, it is right or gives no verdict.
    answers = beside_scores(real)
    assert ((answers["probability"] > 0.5) != answers["fee"]).sum() <= 5
