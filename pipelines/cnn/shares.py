"""The share of images that are FEE, with an interval that respects their correlation in time."""

from collections.abc import Sequence

import pandas as pd

from pipelines.timeseries.resampling import block_mean, stretches
from pipelines.words import counted


def in_time_order(blocks: pd.Series) -> pd.DataFrame:
    """Return the `run` and the `number` of each name of `folds.blocks`, by which neighbours in time are known."""
    codes, names = pd.factorize(blocks)
    places = pd.DataFrame(map(_place, names.tolist()), columns=["run", "number"])
    places["run"] = pd.factorize(places["run"])[0]
    return places.iloc[codes].set_axis(blocks.index)


def independent_stretches(places: pd.DataFrame, fee: pd.Series) -> pd.Series:
    """Return a number for each row, which is the same within a stretch of time over which `fee` is correlated.

    `places` has the `run` and the `number` of each row's block.
    """
    grouped = fee.groupby([places["run"], places["number"]])
    blocks = grouped.mean().reset_index(name="fee")
    return pd.Series(stretches(blocks["fee"], blocks["run"]).to_numpy()[grouped.ngroup()], fee.index)


def shares(rows: pd.DataFrame, keys: Sequence[str], column: str) -> pd.DataFrame:
    """Return the keys of each group of rows, and the 95% interval `low` to `high` of its share of ones in a column.

    The rows need a `block`.
    """
    placed = rows[[*keys, column]].join(in_time_order(rows["block"]))
    found = []
    for values, part in placed.groupby(list(keys)):
        blocks = part.groupby(["run", "number"])[column].agg(["mean", "size"])
        share = block_mean(blocks["mean"], blocks.index.codes[0], blocks["size"]).share()
        found.append([*values, share.low, share.high])
    return pd.DataFrame(found, columns=[*keys, "low", "high"])


def no_verdict_sentence(images: int) -> str:
    """Return a sentence that counts the images which a statistic leaves out, or "" if there are none."""
    return counted(images, "image[s] [has|have] no verdict, and [is|are] left out.") if images else ""


def _place(block: str) -> tuple[str, int]:
    """Return the run and the number in a block's name. A snapshot without a time is a run by itself."""
    run, _, number = block.rpartition(" ")
    return (run, int(number)) if number.removeprefix("-").isdecimal() else (block, 0)
