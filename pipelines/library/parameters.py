"""Each image's parameters: from its header, else its name, else what was set for its source."""

import numpy as np
import pandas as pd

from pipelines.library.patterns import FIELDS, NUMBERS, parse_names
from pipelines.project.settings import Source

# Names round their numbers, so a name within this of the header agrees with it.
ROUNDING = {"spin": 0.0101, "time": 1.0, "frequency": 1.0, "inclination": 0.51, "azimuth": 0.51}


def with_parameters(records: pd.DataFrame, sources: list[Source]) -> pd.DataFrame:
    """Fill in the fields of `patterns`, and say in `disagreement` where the three origins differ."""
    by_path = {source.path: source for source in sources}
    patterns = records["source"].map({path: source.pattern or "" for path, source in by_path.items()})
    parts = [parse_names(paths, str(pattern)) for pattern, paths in records["path"].groupby(patterns)]
    named = pd.concat(parts).reindex(records.index) if parts else parse_names(records["path"])
    table = records.assign(disagreement="")
    for name in FIELDS:
        given = records["source"].map({path: source.values.get(name) for path, source in by_path.items()})
        value = table[name] if name in table else pd.Series(index=table.index, dtype=named[name].dtype)
        for origin, other in (("the name gives", named[name]), ("it was set to", given.astype(named[name].dtype))):
            differs = value.notna() & other.notna()
            differs &= (
                ~np.isclose(value, other, rtol=1e-3 * (name != "time"), atol=ROUNDING.get(name, 0.05))
                if name in NUMBERS
                else value != other
            )
            if differs.any():
                said = f"{name} is taken as " + value[differs].astype("str") + f", but {origin} "
                table.loc[differs, "disagreement"] += said + other[differs].astype("str") + ". "
            value = value.fillna(other)
        table[name] = value
    table["electrons"] = table["electrons"].fillna("thermal")
    return table
