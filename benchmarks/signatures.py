"""A forest, its SHAP values and 13 x 100 bootstrap logistic fits on 7,236 made-up rows, in CPU seconds."""

import tempfile
import time

import numpy as np
import pandas as pd
import shap
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.report import fee, table, timed
from pipelines.signatures.analysis import analyse
from pipelines.signatures.features import Features
from pipelines.signatures.forest import grow, shap_values
from pipelines.signatures.logistic import logistic_table


def made_up(count):
    rng = np.random.default_rng(1)
    fee = rng.random(count) < 0.14
    values = rng.standard_normal((count, 13)) + np.outer(fee, np.geomspace(1, 0.1, 13))
    return pd.DataFrame(values).add_prefix("x"), pd.Series(fee.astype(int)), pd.Series(np.arange(count) // 4)


def plain(x, y, _):
    forest = RandomForestClassifier(100, max_depth=5, class_weight="balanced").fit(x.iloc[:, :7], y)
    shap.Explainer(forest, x.iloc[:, :7])(x.iloc[:, :7], check_additivity=False)
    for values in x.to_numpy().T:
        for rows in np.random.default_rng(0).integers(len(x), size=(100, len(x))):
            LogisticRegression(class_weight="balanced").fit(values[rows, None], y.to_numpy()[rows]).score(
                values[rows, None], y.to_numpy()[rows]
            )


def ours(x, y, groups):
    shap_values(grow(x.to_numpy()[:, :7], y.to_numpy() == 1), x.to_numpy()[:, :7])
    logistic_table(x, y, groups)


if __name__ == "__main__":
    x, y, groups = made_up(7236)
    with threadpool_limits(1):
        theirs, own = (timed(lambda: work(x, y, groups), clock=time.process_time) for work in (plain, ours))
    table(["Plain, CPU s", "Ours, CPU s", "Speed-up"], [(theirs, own, theirs / own)])
    large = made_up(100_000)
    with tempfile.TemporaryDirectory() as folder:
        x.assign(fee=y, snapshot=groups).to_csv(f"{folder}/table.csv", index=False)
        whole = [
            ("`fee signatures`, 7,236 rows of 13 features", fee("signatures", f"{folder}/table.csv", "-o", folder))
        ]
    whole.append(
        (
            "`analyse`, 100,000 rows of 7",
            timed(lambda: analyse(Features(large[0].iloc[:, :7], *large[1:], large[0][[]], ""))),
        )
    )
    table(["With five held-out folds, permutation and the depth scan", "Seconds"], whole)
