import numpy as np
import pytest

from pipelines.words import counted


@pytest.mark.parametrize(
    ("count", "expected"),
    [(0, "0 copies are in folders"), (1, "1 copy is in folder"), (np.int64(2000), "2,000 copies are in folders")],
)
def test_words_agree_with_their_count(count, expected):
    assert counted(count, "cop[y|ies] [is|are] in folder[s]") == expected
