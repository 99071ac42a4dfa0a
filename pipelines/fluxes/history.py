"""One simulation's Ṁ, Φ and φ through time."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pipelines.fluxes.phi import BOXCAR, flux_unit, log_holes

ROUNDING = 5e-5  # Logs print times to five figures.
MOST_ROUNDING = 0.5  # t_g


@dataclass(frozen=True, eq=False)
class FluxHistory:
    rows: pd.DataFrame
    """The columns are `time` (ascending, in t_g), `mdot`, and `Phi` and `phi` in Gaussian units."""
    given: Literal["Phi", "phi"]
    """The flux that the table held. The other is computed from it."""

    @classmethod
    def of_rows(cls, rows: pd.DataFrame) -> Self:
        """Return the history of rows of `time`, `mdot`, and `Phi` or `phi`, in the order in which they were written.

        Where time steps back, the job was restarted, and its rows replace all earlier ones from that time on.
        """
        time = rows["time"].to_numpy()
        earliest_from_here = np.minimum.accumulate(time[::-1])[::-1]
        stands = np.append(time[:-1] < earliest_from_here[1:], True)
        if not stands.all():
            rows = rows[stands]
        rows = rows.reset_index(drop=True)
        if "mdot" not in rows:
            rows["mdot"] = np.nan
        unit = flux_unit(rows["time"].to_numpy(), rows["mdot"].to_numpy())
        columns = ["time", "mdot", "Phi", "phi"]
        if "Phi" in rows:
            return cls(rows.assign(phi=rows["Phi"] / unit)[columns], given="Phi")
        return cls(rows.assign(Phi=rows["phi"] * unit)[columns], given="phi")

    @property
    def short(self) -> bool:
        """Whether φ rests on a mean of Ṁ over less than the whole boxcar, because the table is shorter than that."""
        time = self.rows["time"]
        return self.given == "Phi" and bool(time.iloc[-1] - time.iloc[0] < BOXCAR)

    def at(self, times: ArrayLike) -> pd.DataFrame:
        """Return `phi` and `mdot` interpolated to each time. They are NaN outside the table and in its holes."""
        wanted = np.atleast_1d(np.asarray(times, dtype=float))
        time = self.rows["time"].to_numpy()
        after = np.minimum(np.searchsorted(time, wanted), len(time) - 1)
        before = np.maximum(after - 1, 0)
        in_hole = np.append(log_holes(time), True)[before]
        between_rows = (wanted > time[0]) & (wanted < time[-1]) & ~in_hole
        nearest = np.where(wanted - time[before] < time[after] - wanted, before, after)
        tolerance = np.minimum(ROUNDING * np.abs(time[nearest]), MOST_ROUNDING)
        at_row = np.abs(wanted - time[nearest]) <= tolerance
        found = {}
        for name in ("phi", "mdot"):
            values = self.rows[name].to_numpy()
            of_row = np.where(at_row, values[nearest], np.nan)
            found[name] = np.where(between_rows, np.interp(wanted, time, values), of_row)
        return pd.DataFrame(found)


def join_histories(parts: list[FluxHistory]) -> FluxHistory:
    """Return the tables of one simulation's successive jobs, such as KORAL's, as one log with restarts."""
    if len(parts) == 1:
        return parts[0]
    in_order = sorted(parts, key=lambda part: part.rows["time"].iloc[0])
    given = "phi" if any(part.given == "phi" for part in parts) else "Phi"
    return FluxHistory.of_rows(pd.concat(part.rows[["time", "mdot", given]] for part in in_order))
