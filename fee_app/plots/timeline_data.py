"""What the rows of a movie's timeline hold, and what they lack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fee_app.plots.style import symbol
from pipelines.cnn.outlines import CAVITY_QUANTITIES
from pipelines.cnn.recipes import MEMBERS
from pipelines.library.series import longest_stretch
from pipelines.movies.clips import Clip
from pipelines.numerics.arrays import Floats
from pipelines.timeseries.cadence import timing

Columns = dict[str, Floats]


class Row(NamedTuple):
    """The observables in one row of a timeline."""

    left: list[str]
    right: str | None = None


ROWS = [Row(["phi"], "mdot"), Row(["flux"], "alpha"), Row(["fwhm"]), Row(["m_net", "m_avg", "beta2_amp"])]
USUAL = [name for row in ROWS for name in [*row.left, row.right] if name]
ADDED = "added"  # the name of the curve in a row that a person has added
OVERLAY = " overlay"  # It ends the name of the overlay's curve.
LONE = " lone"  # It ends the name of those values of a curve that have no neighbour to be joined to.
LABEL_OFFSET = 0.13  # of a label's tick, beyond a probability of 1 or 0
LEAST_MOVIE = 10  # frames; the plots open on a longer stretch without holes, if there is one


def timeline_data(clip: Clip) -> dict[str, Columns]:
    """Return all that a timeline draws, by the name of its source. A curve has the columns `clock` and `value`.

    Only `bands` and `verdicts` are there even if there is nothing to draw.
    """
    data = {"bands": clip.bands, "verdicts": verdicts(clip.rows)}
    if len(clip.grey["start"]):
        data["grey"] = clip.grey
    if len(clip.drops):
        data["drops"] = {str(name): column.to_numpy() for name, column in clip.drops.items()}
    data |= _curves(clip.rows, _plotted(clip))
    if clip.overlay is not None:
        data |= _curves(clip.overlay, {name + OVERLAY: column for name, column in _plotted(clip).items()})
    return data


def opening_limits(rows: pd.DataFrame) -> tuple[float, float]:
    """Return the times that a timeline shows without a zoom: the movie, where a series has snapshots too."""
    movie = longest_stretch(rows)
    return padded((movie if len(movie) > LEAST_MOVIE else rows)["clock"])


def padded(clock: pd.Series) -> tuple[float, float]:
    """Return limits of an axis that reach a little beyond the times."""
    pad = 0.005 * np.ptp(clock) or 1
    return float(clock.min() - pad), float(clock.max() + pad)


def why_missing(clip: Clip) -> list[str]:
    """Return sentences on what the rows of a timeline lack, or rest on weakly."""
    flux_note = clip.rows["flux_note"].iloc[0]
    no_fluxes = flux_note or "The mean accretion rate is not positive."
    reasons = {
        "alpha": "α needs a second frequency.",
        "fwhm": "FWHM needs the pixel size, which these files lack.",
        "phi": no_fluxes,
        "mdot": no_fluxes,
        **dict.fromkeys(CAVITY_QUANTITIES, "No frame of this series has the outline of a cavity."),
    }
    missing = [name for name in _plotted(clip).values() if clip.rows[name].isna().all()]
    sentences = [reasons[name] for name in missing if name in reasons]
    if flux_note:
        sentences.append(flux_note)
    others = [symbol(name) for name in missing if name not in reasons]
    if others:
        sentences.append(f"These files do not give {', '.join(others)}.")
    return list(dict.fromkeys(sentences))


def with_holes(rows: pd.DataFrame, names: Sequence[str]) -> dict[str, Floats]:
    """Return `clock` and the named columns with a missing value in each hole, so that lines do not cross it."""
    clock = rows["clock"].to_numpy()
    series = timing(clock)
    holes = series.rows[series.after_holes()]
    columns = {name: np.insert(rows[name].to_numpy(np.float32), holes, np.nan) for name in names}
    return columns | {"clock": np.insert(clock, holes, clock[holes])}


def verdicts(rows: pd.DataFrame) -> dict[str, Floats]:
    """Return the data of the source named `verdicts`: the networks' probabilities, and the heights of labels' ticks."""
    ticks = {
        "yes": np.where(rows["fee"] == 1, 1 + LABEL_OFFSET, np.nan),
        "no": np.where(rows["fee"] == 0, -LABEL_OFFSET, np.nan),
    }
    return with_holes(rows.assign(**ticks), [*MEMBERS, *ticks])


def _plotted(clip: Clip) -> dict[str, str]:
    """Return the column that each curve shows, by the name of the curve."""
    added = {ADDED: clip.settings.row} if clip.settings.row else {}
    return {name: name for name in USUAL} | added


def _curves(rows: pd.DataFrame, columns: dict[str, str]) -> dict[str, Columns]:
    holed = with_holes(rows, list(columns.values()))
    clock = holed["clock"]
    curves = {}
    for name, column in columns.items():
        values = holed[column]
        known = np.pad(np.isfinite(values), 1)
        lone = known[1:-1] & ~known[:-2] & ~known[2:]
        if known.any():
            curves[name] = {"clock": clock, "value": values}
        if lone.any():
            curves[name + LONE] = {"clock": clock[lone], "value": values[lone]}
    return curves
