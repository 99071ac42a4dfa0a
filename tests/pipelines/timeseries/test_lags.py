import io

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from pipelines.timeseries.events import find_events
from pipelines.timeseries.gridding import Curves
from pipelines.timeseries.lags import find_lags
from pipelines.timeseries.onsets import around_onsets, event_timings, stack_lags
from pipelines.timeseries.resampling import block_mean, mean_of_events, median_of_events, separate_eruptions

TIME = np.arange(0.0, 2400, 2)


def red(rng, count, memory=0.95):
    return lfilter([1], [1, -memory], rng.normal(size=count + 200))[200:]


def planted(rng, time=TIME, **lags):
    """Red noise x, and noisy copies of it that follow by the given times."""
    fine = np.arange(time[0] - 100, time[-1] + 100)
    x = red(rng, len(fine), 0.97)
    copies = {name: np.interp(time - lag, fine, x) + rng.normal(size=len(time)) for name, lag in lags.items()}
    return pd.DataFrame({"time": time, "x": np.interp(time, fine, x)} | copies)


def curves(table, run=""):
    return Curves(table["time"].to_numpy(), table.drop(columns="time"), run)


def test_the_command_recovers_planted_lags_through_holes_and_disorder(fee, tmp_path):
    rng = np.random.default_rng(0)
    table = planted(rng, TIME[(TIME < 900) | (TIME > 1130)], late=23, early=-40)
    table = table.assign(early=-table["early"], flat=1.0, late=table["late"].mask(rng.random(len(table)) < 0.1))
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "t.csv", index=False)
    found = pd.read_csv(io.StringIO(fee("lags", tmp_path / "t.csv", "--of", "X").out), index_col="column")
    assert found.loc[["late", "early"], "lag"].tolist() == pytest.approx([23, -40], abs=1)
    assert found.at["late", "low"] <= 23 <= found.at["late", "high"] < 28
    assert found.at["late", "correlation"] > 0.8 > -0.8 > found.at["early", "correlation"]
    assert np.isnan(found.at["flat", "lag"]) and "constant" in found.at["flat", "note"]


@pytest.mark.parametrize("memory", [0.9, 1.0])
def test_unrelated_red_noise_shows_a_lag_no_more_often_than_the_level(memory):
    rng = np.random.default_rng(1)
    tables = []
    for _ in range(25):
        noise = pd.DataFrame({name: red(rng, 600, memory) for name in "xabcd"})
        tables.append(find_lags([Curves(TIME[:600], noise)], "x", max_lag=60).table)
    found = pd.concat(tables)
    assert found["lag"].notna().sum() <= 8  # of 100
    assert ((found["low"] > 0) | (found["high"] < 0)).sum() <= 8


def test_movies_pool_across_cadences_and_copies_of_one_run_add_nothing():
    rng = np.random.default_rng(2)
    first = planted(rng, y=30).assign(z=red(rng, len(TIME)))
    second = planted(rng, np.arange(0.0, 3000, 5), y=30).assign(z=red(rng, 600))
    pooled = find_lags([curves(first, "a"), curves(second, "b")], "x", max_lag=100)
    assert pooled.table["lag"][0] == pytest.approx(30, abs=1)
    alone = find_lags([curves(first)], "x", max_lag=100)
    copied = find_lags([curves(first)] * 6, "x", max_lag=100)
    pd.testing.assert_frame_equal(alone.curves, copied.curves, atol=1e-3)


def test_the_correlation_is_pearson_s_for_white_noise():
    rng = np.random.default_rng(3)
    x = rng.normal(size=len(TIME))
    y = np.roll(x, 5) + rng.normal(size=len(TIME))
    curve = find_lags([Curves(TIME, pd.DataFrame({"x": x, "y": y}))], "x", max_lag=20).curves
    expected = [pd.Series(x).corr(pd.Series(y).shift(-steps)) for steps in range(-10, 11)]
    np.testing.assert_allclose(curve["correlation"], expected, atol=0.02)


def erupting(starts):
    """Events of 60 t_g. `dip` falls evenly from 20 before each start to 20 after, and is back 40 later."""
    since = TIME[:, None] - np.asarray(starts)
    dip = -np.interp(since, [-20, 20, 60], [0, 8, 0]).sum(axis=1)
    return pd.DataFrame({"time": TIME, "fee": ((since >= 0) & (since < 60)).any(axis=1).astype(int), "dip": 50 + dip})


def test_onsets_and_peaks_of_a_known_shape():
    table = erupting([0, 400, 1000]).assign(noise=np.random.default_rng(0).normal(size=len(TIME)))
    events = find_events(TIME, table["fee"])
    timings = event_timings(TIME, table[["dip", "noise"]], events).set_index(["column", "start"])
    assert timings.loc["dip", "onset"].tolist() == pytest.approx([np.nan, -11, -11], abs=1, nan_ok=True)
    assert timings.loc["dip", "peak"].tolist()[1:] == [20, 20]
    assert timings.loc["dip", "change"].tolist()[1:] == pytest.approx([-7.3, -7.3], abs=0.1)
    assert timings.loc["noise", "peak"].isna().all()

    lags = stack_lags(2.0)
    kept = (TIME < 1100) | (TIME > 1120)
    stack = around_onsets(TIME[kept], table.loc[kept, ["dip"]], events, lags)[:, 0]
    assert np.isnan(stack[0]).all()
    np.testing.assert_allclose(stack[1], -np.interp(lags, [-20, 20, 60], [0, 8, 0]))
    assert (np.isnan(stack[2]) == (lags >= 100)).all()


@pytest.mark.parametrize(("starts", "has_interval"), [(9, False), (10, True)])
def test_under_ten_events_there_are_values_and_no_interval(fee, tmp_path, starts, has_interval):
    erupting([150, 330, 600, 790, 1100, 1290, 1480, 1790, 2010, 2260][:starts]).to_csv(tmp_path / "t.csv", index=False)
    row = pd.read_csv(io.StringIO(fee("lags", tmp_path / "t.csv", "--of", "fee", "--max-lag", 80).out)).iloc[0]
    assert row["events"] == starts and row["lag"] == pytest.approx(-9, abs=1.5)
    assert np.isfinite(row["low"]) == has_interval
    each = pd.read_csv(io.StringIO(fee("lags", tmp_path / "t.csv", "--of", "fee", "--each").out))
    assert each["peak"].tolist() == [20] * starts


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time,y\n0,1\n", "no 'x' column"),
        ("time,x,y\n0,1,2\n1,2,3\n", "at least 32"),
        ("time,x,y\n0,1,2\n0,2,3\n", "line 3"),
        ("time,x\n0,1\n", "no other column"),
    ],
)
def test_a_bad_table_gets_one_line(fee, tmp_path, text, words):
    (tmp_path / "t.csv").write_text(text)
    result = fee("lags", tmp_path / "t.csv", "--of", "x")
    assert result.status and words in result.err and result.err.count("\n") == 1


def test_intervals_of_correlated_blocks_cover_where_binomial_ones_do_not():
    rng = np.random.default_rng(4)
    ours = binomial = 0
    for _ in range(200):
        flags = red(rng, 150, 0.8) > 0
        share = block_mean(flags, np.zeros(150)).share()
        ours += share.low <= 0.5 <= share.high
        binomial += abs(share.value - 0.5) <= 1.96 * 0.5 / np.sqrt(150)
    assert ours >= 180 and binomial <= 150
    assert block_mean(np.zeros(30), np.zeros(30)).share().high == pytest.approx(1 - 0.025 ** (1 / 30))


def test_sightings_of_one_eruption_count_once():
    events = pd.DataFrame({"simulation": list("aaaab"), "start": [0, 10, 45, 100, 0], "end": [50, 20, 60, 120, 50]})
    assert separate_eruptions(events).tolist() == [1, 1, 1, 2, 3]
    assert separate_eruptions(events, apart=50).tolist() == [1, 1, 1, 1, 2]
    rng = np.random.default_rng(5)
    values = pd.Series(rng.normal(size=90))
    eruptions = pd.Series(np.arange(90))
    assert np.isnan(median_of_events(values, eruptions // 10, eruptions // 10).low)
    median = median_of_events(values, eruptions, eruptions)
    assert median.high - median.low == pytest.approx(2 * 1.96 * 1.253 / np.sqrt(90), rel=0.4)
    mean = mean_of_events(values.to_numpy()[:, None], eruptions.to_numpy()).iloc[0]
    assert mean["high"] - mean["mean"] == pytest.approx(1.99 * values.sem(), rel=0.1)
