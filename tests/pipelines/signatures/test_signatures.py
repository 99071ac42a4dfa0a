import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from fee_app.export.signature_entries import table_entries
from pipelines.numerics.blas import one_thread
from pipelines.signatures.analysis import KEPT_CHOICES, analyse, analyse_project, fit_project
from pipelines.signatures.features import Choice, Features
from pipelines.signatures.forest import depth_scan
from pipelines.signatures.logistic import logistic_table
from pipelines.signatures.published import published_logistic
from pipelines.signatures.random_forest import MOST_ROWS_A_TREE, grow, probabilities, verdicts
from pipelines.signatures.reading import read_features
from pipelines.signatures.shapley import shap_values


def table(count=600, strength=1.5, seed=0):
    """`a` carries the signal. Each snapshot comes three times, nearly alike."""
    rng = np.random.default_rng(seed)
    fee = rng.random(count // 3) < 0.25
    values = np.repeat(rng.standard_normal((count // 3, 3)) + np.outer(fee, [strength, 0, 0]), 3, axis=0)
    rows = pd.DataFrame(values + 0.02 * rng.standard_normal(values.shape), columns=list("abc"))
    return rows.assign(fee=np.repeat(fee, 3).astype(int), snapshot=np.arange(count) // 3)


def features(rows):
    return Features(rows[list("abc")], rows["fee"], rows["snapshot"], rows[[]], "")


def awkward_rows(count, columns):
    """Return rows and their classes. Every other feature takes three values, and so is constant in many nodes."""
    rng = np.random.default_rng(count)
    y = rng.random(count) < 0.2
    x = rng.standard_normal((count, columns)) + np.outer(y, np.geomspace(1, 0.1, columns))
    x[:, 1::2] = np.sign(x[:, 1::2].round())
    return x, y


@pytest.mark.parametrize(("count", "columns", "depth"), [(30, 3, 5), (400, 1, 5), (1500, 15, 12), (21_000, 7, 5)])
def test_the_forest_is_that_of_scikit_learn(count, columns, depth):
    x, y = awkward_rows(count, columns)
    drawn = min(count, MOST_ROWS_A_TREE)
    theirs = RandomForestClassifier(6, max_depth=depth, class_weight="balanced", max_samples=drawn, random_state=3)
    ours = grow(x, y, depth=depth, trees=6, seed=3)
    assert probabilities(ours, x)[-1] == pytest.approx(theirs.fit(x, y).predict_proba(x)[:, 1], abs=1e-12)


@pytest.mark.acceptance
def test_shap_values_are_those_of_shap():
    import shap

    x, y = awkward_rows(3000, 7)
    theirs = RandomForestClassifier(max_depth=5, class_weight="balanced", random_state=0).fit(x, y)
    assert shap_values(grow(x, y), x)[0] == pytest.approx(shap.TreeExplainer(theirs).shap_values(x)[..., 1], abs=1e-12)


@pytest.mark.parametrize("depth", [2, 5])
def test_shap_values_sum_to_the_prediction_and_are_the_shapley_values(depth):
    x, y = awkward_rows(60, 3)
    forest = grow(x, y, depth=depth, trees=10)
    values, base = shap_values(forest, x)
    assert base + values.sum(axis=1) == pytest.approx(probabilities(forest, x)[-1], abs=1e-12)
    theirs = RandomForestClassifier(10, max_depth=depth, class_weight="balanced", random_state=0).fit(x, y)

    def expected(tree, node, point, known):
        sides = [tree.children_left[node], tree.children_right[node]]
        if sides[0] < 0:
            return tree.value[node, 0, 1]
        if tree.feature[node] in known:
            return expected(tree, sides[int(point[tree.feature[node]] > tree.threshold[node])], point, known)
        return np.average(
            [expected(tree, side, point, known) for side in sides], weights=tree.weighted_n_node_samples[sides]
        )

    for point, ours in zip(x[:12:3], values[:12:3], strict=True):
        worth = {
            known: np.mean([expected(tree.tree_, 0, point, known) for tree in theirs.estimators_])
            for size in range(4)
            for known in combinations(range(3), size)
        }
        brute = [
            sum(
                (worth[tuple(sorted((*known, n)))] - worth[known]) / (3 * math.comb(2, len(known)))
                for known in worth
                if n not in known
            )
            for n in range(3)
        ]
        assert ours == pytest.approx(brute, abs=1e-6)


@one_thread
def test_logistic_fits_and_their_errors_match_scikit_learn():
    rows, rng = table(900), np.random.default_rng(5)

    def theirs(some):
        model = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-10).fit(some[["a"]], some["fee"])
        return (
            model.coef_.item(),
            model.intercept_.item(),
            balanced_accuracy_score(some["fee"], model.predict(some[["a"]])),
        )

    ours = logistic_table(rows[["a"]], rows["fee"], rows["snapshot"]).iloc[0]
    assert ours[["k", "intercept", "accuracy"]].tolist() == pytest.approx(theirs(rows), rel=1e-5)
    assert ours["x0"] == pytest.approx(-ours["intercept"] / ours["k"])
    drawn = [theirs(rows.set_index("snapshot").loc[rng.integers(300, size=300)]) for _ in range(150)]
    assert ours[["k_error", "intercept_error", "accuracy_error"]].tolist() == pytest.approx(
        np.std(drawn, axis=0), rel=0.25
    )


def test_a_planted_signal_is_found_and_noise_gives_chance():
    found, noise = analyse(features(table(900))), analyse(features(table(1500, strength=0)))
    assert found.logistic["feature"][0] == found.forest.importance["feature"][0] == "a"
    assert found.forest.importance["permutation"][0] > 0.7 and found.forest.held_out == pytest.approx(0.77, abs=0.07)
    assert found.forest.importance[["shap", "permutation"]].sum().tolist() == pytest.approx([1, 1])
    assert noise.forest.held_out == pytest.approx(0.5, abs=0.06) and noise.forest.in_sample > 0.7


def test_the_depth_scan_matches_forests_grown_to_each_depth():
    rows = table(3000)
    x, y, held = rows[list("abc")].to_numpy(), rows["fee"].to_numpy() == 1, (rows["snapshot"] % 5 == 0).to_numpy()
    scan = depth_scan(x, y, held, 0).set_index("depth")
    for depth in (2, 8):
        said = verdicts(grow(x[~held], y[~held], depth=depth), x[~held])
        assert scan.loc[depth, "in_sample"] == pytest.approx(balanced_accuracy_score(y[~held], said), abs=0.025)


def test_z_scores_are_taken_within_each_model():
    rows = table().assign(spin=lambda rows: rows["snapshot"] % 2 * 0.9)
    shifted = rows.assign(a=rows["a"] * (1 + 9 * rows["spin"]) + 50 * rows["spin"])
    first, second = (
        Features(each[["a", "spin"]], each["fee"], each["snapshot"], each[["spin"]], "").scaled()
        for each in (rows, shifted)
    )
    pd.testing.assert_frame_equal(first, second)
    assert set(first["spin"]) == {0, 0.9} and first.groupby("spin")["a"].std(ddof=0).tolist() == pytest.approx([1, 1])


def test_the_command_explains_what_has_no_number(fee, tmp_path):
    rows = table(300).assign(flat=3.0, split=lambda rows: rows["fee"] * 10 + rows["b"], name="x")
    rows.loc[:9, "c"] = np.nan
    rows.to_csv(tmp_path / "table.csv", index=False, sep=";", decimal=",")
    result = fee("signatures", tmp_path / "table.csv", "-o", tmp_path / "out")
    for words in ("flat: It is constant", "split: It separates", "10 rows with missing values of c", "name is text"):
        assert words in result.err
    fits = pd.read_csv(tmp_path / "out" / "logistic.csv", index_col="feature")
    assert (
        fits["k"].isna().to_dict() == {"a": False, "b": False, "c": False, "flat": True, "split": True}
        and fits.loc["c", "n"] == 290
    )
    assert list(pd.read_csv(tmp_path / "out" / "importance.csv"))[:4] == ["feature", "shap", "permutation", "shap_low"]
    rows.assign(fee=0).to_csv(tmp_path / "table.csv", index=False)
    assert "only one class" in fee("signatures", tmp_path / "table.csv", "-o", tmp_path / "none").err
    rows.assign(fee="").to_csv(tmp_path / "table.csv", index=False)
    assert "No row has a label" in fee("signatures", tmp_path / "table.csv", "-o", tmp_path / "none").err


def test_each_result_counts_the_rows_that_it_was_fitted_on():
    rows = table(150)
    rows.loc[33:, "b"] = np.nan
    rows.loc[:5, "c"] = np.nan
    found = analyse(features(rows))
    entry = table_entries(found)["logistic"]
    counts = entry.printed.set_index("Feature")[["Fitted on", "Groups"]]
    assert counts.T.to_dict("list") == {"a": [150, 50], "b": [33, 11], "c": [144, 48]}
    assert "150" not in entry.caption
    assert found.basis_of("b") == "33 rows in 11 independent groups."
    assert found.headline().endswith("144 rows in 48 independent groups.")


def test_a_table_s_cameras_are_z_scored_apart(tmp_path):
    near = table(60).assign(Inclination=30)
    pd.concat([near, near.assign(Inclination=150, a=5 * near["a"] + 40)]).to_csv(tmp_path / "table.csv", index=False)
    found, _ = read_features(tmp_path / "table.csv")
    z = found.scaled()["a"].to_numpy()
    assert z[:60] == pytest.approx(z[60:]) and found.groups.nunique() == 20


def test_a_project_gives_its_mad_snapshots_at_the_lower_frequency(trained):
    found = analyse_project(trained, Choice(labels="synthetic truth"))["thermal"]
    rows = trained.catalog().loc[found.z.index]
    assert len(rows) == 240 and set(zip(rows["state"], rows["frequency"], strict=True)) == {("MAD", 228)}
    assert "synthetic" in found.headline() and "“synthetic truth”" in found.headline()
    assert len(analyse_project(trained, Choice(preset="prograde", movies=True))["thermal"].z) == 120 + 300


def test_the_fits_of_the_latest_choices_are_kept(trained):
    first, *others = [Choice(features=(name,)) for name in ["fwhm", "flux", "m_net", "m_avg", "v_net"]]
    assert len(others) == KEPT_CHOICES
    kept = [fit_project(trained, choice)["thermal"] for choice in [first, *others]]
    assert [list(fits.z) for fits in kept] == [list(choice.features) for choice in [first, *others]]
    assert [fit_project(trained, choice)["thermal"] for choice in others] == kept[1:]
    assert fit_project(trained, first)["thermal"] is not kept[0]


@pytest.mark.acceptance
def test_blur_lowers_the_accuracy_and_the_map_joins_the_report(trained, fee, tmp_path):
    assert fee("detectability", trained.root, "--blur", 0, "--blur", 20, "--decades", 3).status == 0
    table = trained.table("detectability")
    sharp, blurred = table["accuracy"]
    assert sharp > 0.75 and sharp > blurred and set(table["held_out"]) == {"eruptions"}
    assert (table["low"] < table["accuracy"]).all() and (abs(table["shifted_labels"] - 0.5) < 0.2).all()
    assert fee("report", trained.root, "--figures", "detectability", "-o", tmp_path / "report").status == 0
    assert (tmp_path / "report" / "detectability.svg").exists()


def test_the_published_values_are_the_paper_s(shared):
    text = (shared.parent / "papers" / "flux-eruptions.txt").read_text()
    for electrons in ("thermal", "variable-kappa"):
        rows = published_logistic(electrons)
        assert len(rows) == 13
        for row in rows.itertuples(index=False):
            assert "\t".join(f"${row[n]:.3f}\\pm {row[n + 1]:.3f}$" for n in (1, 3, 5)) in text


def test_importance_intervals_widen_where_rows_are_correlated_in_time(tmp_path):
    rows = table(900, strength=1.0)
    lasting = rows.iloc[np.repeat(np.arange(0, 900, 30), 30)].reset_index(drop=True).assign(snapshot=np.arange(900))
    lasting.assign(time=np.arange(900)).to_csv(tmp_path / "timed.csv", index=False)
    timed, _ = read_features(tmp_path / "timed.csv")
    forests = [analyse(each).forest for each in (features(lasting), replace(timed, values=timed.values[list("abc")]))]
    naive, honest = (forest.bounded_importance.set_index("feature") for forest in forests)
    assert (naive["stretches"] == 900).all() and (honest["stretches"] < 40).all()
    assert (honest["shap_high"] - honest["shap_low"]).sum() > 2 * (naive["shap_high"] - naive["shap_low"]).sum()
    assert ((honest["shap_low"] < honest["shap"]) & (honest["shap"] < honest["shap_high"])).all()


def test_the_draws_of_a_large_table_give_the_errors_of_its_rows(monkeypatch):
    rows = table(3000)
    exact = logistic_table(rows[list("abc")], rows["fee"], rows["snapshot"])
    monkeypatch.setattr("pipelines.signatures.logistic.MOST_POINTS", 430)
    coarse = logistic_table(rows[list("abc")], rows["fee"], rows["snapshot"])
    assert coarse["k"].tolist() == exact["k"].tolist()
    np.testing.assert_allclose(coarse[["k_error", "accuracy_error"]], exact[["k_error", "accuracy_error"]], rtol=0.05)
