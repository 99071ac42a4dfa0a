"""A forest, its SHAP values and 13 x 100 bootstrap logistic fits on 7,236 made-up rows.

Each stage is set beside the same estimator from scikit-learn or shap. The SHAP estimator that `shap.Explainer` picks
when it is given the data is another one, and is timed apart.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.report import fee, table, timed
from pipelines.jobs.cores import using_cores
from pipelines.signatures.analysis import analyse
from pipelines.signatures.features import Features
from pipelines.signatures.logistic import DRAWS, logistic_table
from pipelines.signatures.random_forest import DEPTH, TREES, grow
from pipelines.signatures.shapley import shap_values

ROWS = 7236
LOGISTIC_FEATURES = 13
FOREST_FEATURES = 7
ROWS_A_SNAPSHOT = 4
FEE_SHARE = 0.14


def made_up(count: int, columns: int) -> Features:
    rng = np.random.default_rng(1)
    is_fee = rng.random(count) < FEE_SHARE
    noise = rng.standard_normal((count, LOGISTIC_FEATURES))
    values = pd.DataFrame(noise + np.outer(is_fee, np.geomspace(1, 0.1, LOGISTIC_FEATURES))).add_prefix("x")
    snapshots = pd.Series(np.arange(count) // ROWS_A_SNAPSHOT)
    return Features(values.iloc[:, :columns], pd.Series(is_fee.astype(int)), snapshots, values[[]], "")


def plain_logistic_fits(features: Features) -> None:
    """Fit each feature without a penalty on bootstrap draws of whole snapshots, one scikit-learn call a draw."""
    y = features.fee.to_numpy()
    snapshots = np.arange(len(y)).reshape(-1, ROWS_A_SNAPSHOT)
    draws = np.random.default_rng(0).integers(len(snapshots), size=(DRAWS, len(snapshots)))
    for values in features.values.to_numpy().T:
        for draw in draws:
            rows = snapshots[draw].ravel()
            x = values[rows, None]
            LogisticRegression(C=np.inf, class_weight="balanced").fit(x, y[rows]).score(x, y[rows])


def cpu_seconds(work: Callable[[], object]) -> float:
    with using_cores(1), threadpool_limits(1):
        return timed(work, clock=time.process_time)


def stage_rows(count: int = ROWS) -> Iterator[list[object]]:
    features = made_up(count, LOGISTIC_FEATURES)
    x = features.values.to_numpy()[:, :FOREST_FEATURES]
    y = features.fee.to_numpy() == 1
    forest = grow(x, y)
    shap_values(forest, x[:10])  # This loads the compiled loops.
    plain_forest = RandomForestClassifier(TREES, max_depth=DEPTH, class_weight="balanced", random_state=0)

    ours = {
        "The forest": cpu_seconds(lambda: grow(x, y)),
        "Path-dependent TreeSHAP": cpu_seconds(lambda: shap_values(forest, x)),
        "Logistic fits": cpu_seconds(lambda: logistic_table(features.values, features.fee, features.groups)),
    }
    plain = {
        "The forest": cpu_seconds(lambda: plain_forest.fit(x, y)),
        "Path-dependent TreeSHAP": cpu_seconds(lambda: shap.TreeExplainer(plain_forest)(x, check_additivity=False)),
        "Logistic fits": cpu_seconds(lambda: plain_logistic_fits(features)),
    }
    for seconds in (ours, plain):
        seconds["All three"] = sum(seconds.values())
    for stage in ours:
        yield [stage, ours[stage], plain[stage], plain[stage] / ours[stage]]
    interventional = cpu_seconds(lambda: shap.Explainer(plain_forest, x)(x, check_additivity=False))
    yield ["Interventional TreeSHAP, another estimator", "", interventional, ""]


def whole_rows(count: int = ROWS, large: int = 100_000) -> Iterator[list[object]]:
    features = made_up(count, LOGISTIC_FEATURES)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        features.values.assign(fee=features.fee, snapshot=features.groups).to_csv(path, index=False)
        seconds = fee("signatures", path, "-o", folder)
    yield [f"`fee signatures`, {count:,} rows of {LOGISTIC_FEATURES} features", seconds]
    many = made_up(large, FOREST_FEATURES)
    yield [f"`analyse`, {large:,} rows of {FOREST_FEATURES}", timed(lambda: analyse(many))]


if __name__ == "__main__":
    table(["Stage", "Ours, CPU s", "scikit-learn and shap, CPU s", "Speed-up"], stage_rows())
    table(["With five held-out folds, permutation and the depth scan", "Seconds"], whole_rows())
