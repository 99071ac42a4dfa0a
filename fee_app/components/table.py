"""A table whose cells are always text, and can be clicked."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from fee_app.components.markup import Markup, escaped

MOST_ROWS = 500


class Table(Markup):
    def __init__(
        self,
        table: pd.DataFrame,
        picked: Callable[[int, int], None] | None = None,
        *,
        shades: np.ndarray | None = None,
        tallest: int = 420,
    ) -> None:
        """`shades` [row, column] run from -1 to 1."""
        shown = table.head(MOST_ROWS)
        kinds = ["number" * (kind.kind in "fiu") for kind in table.dtypes]
        tints = np.zeros(shown.shape) if shades is None else np.nan_to_num(shades[:MOST_ROWS])
        columns = [_texts(column) for _, column in shown.items()]
        head = "".join(f'<th class="{k}">{escaped(str(name))}</th>' for name, k in zip(table, kinds, strict=True))
        body = "".join(
            f"<tr>{''.join(map(_cell, row, kinds, tint))}</tr>"
            for row, tint in zip(zip(*columns, strict=True), tints.tolist(), strict=True)
        )
        more = f'<p class="fee-note">{len(table) - len(shown):,} more rows are in the export.</p>' * (
            len(table) > MOST_ROWS
        )
        markup = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"
        super().__init__(markup, picked=picked, overflow="auto", max_height=f"{tallest}px")


def _cell(text: str, kind: str, shade: float) -> str:
    colour = "--fee" if shade > 0 else "--calm"
    tint = f' style="background: color-mix(in srgb, var({colour}) {60 * abs(shade):.0f}%, transparent)"' * bool(shade)
    return f'<td class="{"long" if len(text) > 18 else kind}"{tint}>{escaped(text)}</td>'


def _texts(column: pd.Series) -> list[str]:
    kind = column.dtype.kind
    if kind == "b":
        return ["yes" * bool(cell) for cell in column.fillna(False)]
    form = _decimals(column) if kind == "f" else "{:,}" if kind in "iu" else "{}"
    return ["–" if pd.isna(cell) else form.format(cell) for cell in column.tolist()]


def _decimals(column: pd.Series) -> str:
    """A format. Numbers of one size get the same decimals, so that they line up."""
    sizes = column.abs().loc[lambda size: (size > 0) & np.isfinite(size)]
    largest, usual = (sizes.max(), sizes.median()) if len(sizes) else (1, 1)
    digits = 2 - math.floor(math.log10(max(0.999 * largest, 1e-300) if largest < 10 * usual else 3 * usual))
    if largest < 100 * usual and digits < 7:
        return f"{{:z,.{max(digits, 0)}f}}"
    return "{:,.5g}" if largest > 999 else "{:.3g}"
