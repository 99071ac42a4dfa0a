"""A table for a paper. Every cell is text, whatever it holds."""

import re

import pandas as pd

SPECIAL = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a row's \\, [ and * would be read as its options.
    "*": "{*}",
    "\n": " ",
    "\r": " ",
}
MATHEMATICS = {"±": "pm", "α": "alpha", "β": "beta", "Δ": "Delta", "φ": "phi", "μ": "mu", "ν": "nu", "σ": "sigma"}
MATHEMATICS |= {
    "τ": "tau",
    "θ": "theta",
    "χ": "chi",
    "κ": "kappa",
    "Ω": "Omega",
    "Ṁ": "dot{M}",
    "†": "dagger",
    "∠": "angle",
}
# Only our own symbols have subscripts, here and on screen.
SUBSCRIPT = re.compile(
    r"(?<![^\s(|∠])([RtFmvnzxyMβτθΩ]|FWHM)_(high|low|net|avg|nth|minor|east|north|QU|[gνIFa0-5])(?!\w)"
)
ESCAPES = str.maketrans(SPECIAL | {char: f"$\\{name}$" for char, name in MATHEMATICS.items()})


def _typeset(text: str) -> str:
    parts = [part.translate(ESCAPES) for part in SUBSCRIPT.split(text)]
    return "".join(rf"\textsubscript{{{part}}}" if place % 3 == 2 else part for place, part in enumerate(parts))


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs no package."""

    def line(cells: object) -> str:
        texts = ("" if pd.isna(cell) else f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)  # type: ignore[attr-defined]
        return " & ".join(map(_typeset, texts)) + r" \\"

    columns = "".join("r" if kind.kind in "fiu" else "l" for kind in table.dtypes)
    body = map(line, table.itertuples(index=False))
    rows = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", line(table.columns), r"\hline", *body, r"\hline"]
    return "\n".join([*rows, r"\end{tabular}", ""])
