"""A table whose cells are always text, and can be clicked."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import param

from fee_app.components.base import Component

MOST_ROWS = 500


class Table(Component):
    script = param.String("table.js", constant=True)

    content = param.Dict(doc="head, numeric (for each column), rows, shades (-1 to 1), more, and clickable.")

    def __init__(
        self,
        table: pd.DataFrame,
        picked: Callable[[int, int], None] | None = None,
        *,
        shades: np.ndarray | None = None,
        tallest: int = 420,
    ) -> None:
        """`picked` is told the row and column of a click."""
        shown = table.head(MOST_ROWS)
        content = {
            "head": [str(name) for name in table.columns],
            "numeric": [kind.kind in "fiu" for kind in table.dtypes],
            "rows": [list(map(_text, row)) for row in shown.itertuples(index=False)],
            "shades": None if shades is None else np.nan_to_num(shades[:MOST_ROWS]).round(2).tolist(),
            "more": len(table) - len(shown),
            "clickable": picked is not None,
            "tallest": tallest,
        }
        super().__init__(content=content, sizing_mode="stretch_width", margin=0)
        self._picked = picked

    def _handle_msg(self, data: Any) -> None:
        if self._picked and 0 <= data["row"] < len(self.content["rows"]):
            self._picked(data["row"], data["column"])


def _text(cell: Any) -> str:
    if pd.isna(cell):
        return "–"
    if isinstance(cell, bool | np.bool_):
        return "yes" if cell else ""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int | np.integer) else str(cell)
