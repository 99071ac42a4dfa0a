"""How often lags are found where there are none, and how often intervals cover the truth, on made-up series."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import norm

from benchmarks.report import table
from pipelines.timeseries.gridding import Curves
from pipelines.timeseries.lags import find_lags
from pipelines.timeseries.resampling import block_mean

PLANTED = 7  # steps
TRIALS = 60
UNRELATED = 6  # series in each trial
SHARE = 0.2
NOISES = {"Correlated over 10 steps": 0.9, "Correlated over 50 steps": 0.98, "A random walk": 1.0}


def red(rng, count, memory):
    return lfilter([1], [1, -memory], rng.normal(size=count + 500))[500:]


def lag_rows(rng):
    for count in (300, 2000):
        for words, memory in NOISES.items():
            trials = []
            for _ in range(TRIALS):
                x = red(rng, count + PLANTED, memory)
                columns = {"x": x[PLANTED:], "y": x[:-PLANTED] + 0.3 * x.std() * rng.normal(size=count)}
                columns |= {f"other {number}": red(rng, count, memory) for number in range(UNRELATED)}
                trials.append(find_lags([Curves(np.arange(float(count)), pd.DataFrame(columns))], "x").table)
            found = pd.concat(trials)
            planted = found[found["column"] == "y"]
            recovered = planted["lag"].notna() & (planted["low"] <= PLANTED) & (planted["high"] >= PLANTED)
            false = found.loc[found["column"] != "y", "lag"].notna()
            yield [words, f"{count:,}", f"{recovered.sum()} of {TRIALS}", f"{false.mean():.1%} of {len(false)}"]


def share_rows(rng, trials=500):
    for blocks, memory in [(100, 0.0), (100, 0.6), (100, 0.8), (40, 0.8), (100, 0.95)]:
        ours = binomial = 0
        for _ in range(trials):
            flags = red(rng, blocks, memory) * np.sqrt(1 - memory**2) < norm.ppf(SHARE)
            share = block_mean(flags, np.zeros(blocks)).share()
            ours += share.low <= SHARE <= share.high
            binomial += abs(share.value - SHARE) <= 1.96 * np.sqrt(SHARE * (1 - SHARE) / blocks)
        yield [blocks, memory, f"{ours / trials:.0%}", f"{binomial / trials:.0%}"]


if __name__ == "__main__":
    generator = np.random.default_rng(2027)
    table(["Red noise", "Points", "Planted lag found and covered", "Unrelated series with a lag"], lag_rows(generator))
    head = ["Blocks", "Correlation of neighbours", "Intervals that cover a share of 0.2", "Plain binomial ones"]
    table(head, share_rows(generator))
