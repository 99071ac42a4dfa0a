"""The noise budget: what the model is not expected to explain."""

from typing import Any

import numpy as np


def variance(
    sigma: np.ndarray,
    amplitude: np.ndarray,
    length: np.ndarray,
    *,
    threshold: Any,
    fraction: Any,
    a4: Any,
    u0: Any,
    b: Any,
    c: Any,
) -> np.ndarray:
    """Of each real component: thermal noise, a floor, a fraction of the amplitude, and variability.

    The variability is a broken power law in the baseline `length` (Gλ), which rises as c up to u0, falls as b beyond,
    and is a4 at 4 Gλ. The terms are numbers, or arrays that broadcast against the data.
    """

    def power(q: Any) -> Any:
        return (q / u0) ** c / (1 + (q / u0) ** (b + c))

    return sigma**2 + threshold**2 + (fraction * amplitude) ** 2 + a4**2 * power(length) / power(4)
