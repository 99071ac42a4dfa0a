"""By how long quantities follow one of them: the peak of their cross-correlation, its test and its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.numerics.arrays import Floats
from pipelines.numerics.blas import one_thread
from pipelines.timeseries.correlation import BlockSums, block_sums
from pipelines.timeseries.gridding import Curves, Grid, GriddedMovie
from pipelines.timeseries.resampling import DRAWS, ENOUGH_EVENTS, LEVEL, TAILS, block_counts

COLUMNS = ["column", "lag", "low", "high", "correlation", "strongest_at", "p_value", "blocks", "note"]
CURVE_COLUMNS = ["column", "lag", "correlation", "low", "high"]
UNTESTED_TREND = 4  # times the largest lag

UNMEASURED = "It is constant, or missing where the other is known."
UNRELATED = "No lag: unrelated series correlate as strongly."
AT_THE_LIMIT = "No lag: the correlation is strongest at the largest lag that was tried."
FEW_EVENTS = f"No test and no interval: there are under {ENOUGH_EVENTS} separate events."


@dataclass(frozen=True, eq=False)
class Lags:
    table: pd.DataFrame
    """`COLUMNS` for each quantity. A positive `lag` means that it follows, and `low` to `high` is its 95% interval.

    Where unrelated series would correlate as strongly, there is no `lag`, and the interval is all that was searched.
    `correlation` is the strongest of either sign, and `strongest_at` is its place whether or not it passes the test.
    """
    curves: pd.DataFrame
    """`CURVE_COLUMNS`: each quantity's correlation at each lag, with its 95% interval."""
    method: str
    """The lags that were searched and the length of the blocks, as a sentence."""


@one_thread
def find_lags(
    movies: Sequence[Curves], of: str, *, max_lag: float | None = None, events: int | None = None, unit: str = ""
) -> Lags:
    """Return the lag of every other quantity behind `of`, pooled over movies that have the same columns.

    Lags are in the unit of the times, and by default reach a fifth of a movie. `events` is the number of separate
    events that the movies hold, where that is known, and `unit` follows the times in `method`.
    """
    names = list(movies[0].values.columns)
    if of not in names:
        raise unknown("quantity", of, names)
    if max_lag is not None and not 0 < max_lag < math.inf:
        raise UserError("The largest lag must be above 0.")
    grid = Grid.of(movies, max_lag)
    has_few_events = events is not None and events < ENOUGH_EVENTS
    if has_few_events:  # Nothing is tested, so slow changes can stay.
        grid = replace(grid, trend=max(grid.trend, UNTESTED_TREND * grid.reach))
    gridded = [GriddedMovie(movie, grid, of) for movie in movies]
    if not any(movie.leader for movie in gridded):
        raise UserError(f"{of!r} is constant or missing, so nothing can follow it.")
    rows = []
    curves = []
    for name in names:
        if name == of:
            continue
        sums = block_sums(gridded, name, grid)
        if sums is None:
            rows.append({"column": name, "blocks": 0, "note": UNMEASURED})
            continue
        row, curve = _measured(sums, grid.lags, has_few_events=has_few_events)
        rows.append({"column": name, "blocks": len(sums.xy)} | row)
        curves.append(curve.assign(column=name))
    reach, trend, block = (_in_words(steps * grid.step, unit) for steps in (grid.reach, grid.trend, grid.block))
    method = f"Lags up to {reach} were tried, after a running mean over {trend} was taken off."
    if not has_few_events:
        method += f" The 95% intervals and the test are from blocks of {block}."
    every_curve = pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()
    return Lags(pd.DataFrame(rows, columns=COLUMNS), every_curve.reindex(columns=CURVE_COLUMNS), method)


def _in_words(time: float, unit: str) -> str:
    return f"{time:,.0f}{unit}" if time >= 100 else f"{time:.3g}{unit}"


def _measured(sums: BlockSums, lags: Floats, *, has_few_events: bool) -> tuple[dict[str, float | str], pd.DataFrame]:
    """Return the cells of one quantity's row, and its correlation at each lag."""
    correlation = sums.correlation()
    strongest = int(np.nanargmax(abs(correlation)))
    height = float(correlation[strongest])
    sign = math.copysign(1, height)
    lag = float(_peaks(sign * correlation[None], lags)[0])
    at_the_limit = strongest in (0, len(lags) - 1)
    curve = pd.DataFrame({"lag": lags, "correlation": correlation.astype(float)})
    row: dict[str, float | str] = {"correlation": height, "strongest_at": lag}
    if has_few_events:
        if at_the_limit:
            return row | {"note": AT_THE_LIMIT}, curve
        return row | {"lag": lag, "note": FEW_EVENTS}, curve

    drawn = sums.correlation(block_counts(len(sums.xy)))
    curve["low"], curve["high"] = np.quantile(np.where(np.isnan(drawn), correlation, drawn), TAILS, axis=0)
    signs = np.random.default_rng(1).choice(np.array([-1, 1], np.float32), (DRAWS, len(sums.xy)))
    as_strong = abs(sums.by_chance(signs)).max(axis=1) >= abs(height) * (1 - 1e-5)
    p_value = (1 + int(as_strong.sum())) / (1 + DRAWS)
    row["p_value"] = p_value
    if p_value > LEVEL or at_the_limit:
        return row | {"low": lags[0], "high": lags[-1], "note": UNRELATED if p_value > LEVEL else AT_THE_LIMIT}, curve

    low, high = np.quantile(_peaks(sign * drawn, lags), TAILS)
    resolution = (lags[1] - lags[0]) / 2
    return row | {"lag": lag, "low": min(low, lag - resolution), "high": max(high, lag + resolution), "note": ""}, curve


def _peaks(curves: Floats, lags: Floats) -> Floats:
    """Return the lag at which each of the curves [curve, lag] peaks, from a parabola through its highest point."""
    highest = np.where(np.isnan(curves), -np.inf, curves).argmax(axis=1)
    padded = np.pad(curves, [(0, 0), (1, 1)], constant_values=np.nan)
    before, top, after = np.take_along_axis(padded, highest[:, None] + [0, 1, 2], axis=1).T
    with np.errstate(invalid="ignore", divide="ignore"):
        shift = np.nan_to_num((after - before) / (2 * (2 * top - before - after)), posinf=0, neginf=0)
    return lags[highest] + shift * (lags[1] - lags[0])
