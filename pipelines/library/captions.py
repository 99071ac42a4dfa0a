"""An image's parameters in a line."""

import pandas as pd

PARTS = {
    "time": "t = {:.6g} t_g",
    "inclination": "i = {:.4g}°",
    "r_high": "R_high = {:g}",
    "frequency": "{:.4g} GHz",
}


def captions(rows: pd.DataFrame) -> list[str]:
    """For a screenful of catalog rows."""
    return [
        " · ".join(
            [row["simulation"], *(text.format(row[name]) for name, text in PARTS.items() if pd.notna(row[name]))]
            + [row["electrons"]] * (row["electrons"] != "thermal")
        )
        for row in rows[["simulation", "electrons", *PARTS]].to_dict("records")
    ]
