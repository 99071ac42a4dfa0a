import re

import numpy as np
import pandas as pd
import pytest

from fee_app.components.table import Table
from pipelines.tables.latex import to_latex


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ([1.0, 0.9731, np.nan], ["1.000", "0.973", "–"]),
        ([10156.0, 11386.0], ["10,156", "11,386"]),
        ([5.0, 3.0, -0.001], ["5.00", "3.00", "0.00"]),
        ([0.0012, 0.002, 240.0], ["0.0012", "0.002", "240"]),
        ([0.0, np.inf], ["0.000", "inf"]),
        ([1200, 3], ["1,200", "3"]),
        ([True, False], ["yes", ""]),
        (["<table>", "R_high", "my_file"], ["&lt;table&gt;", "R<sub>high</sub>", "my_file"]),
    ],
)
def test_cells(column, texts):
    assert re.findall(r"<td[^>]*>(.*?)</td>", Table(pd.DataFrame({"x": column}), print).model.html) == texts


def test_latex_has_the_same_subscripts():
    assert r"$\beta$\textsubscript{2} & my\_file" in to_latex(pd.DataFrame({"a": ["β_2"], "b": ["my_file"]}))
