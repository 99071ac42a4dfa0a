"""The linear ends of ALINet: images as sums of a few basis images, chosen for what an array can see."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from pipelines.riaf.space import PIXEL, PIXELS
from pipelines.vlbi.fourier import CYCLES

Singles = NDArray[np.float32]

BASELINES = 9.0  # Gλ, out to which accuracy is judged
WEIGHTS = {0: 1, 9.5: 1, 12: 0.25, 18: 0.1, 24: 0.03}  # of a visibility, by its baseline in Gλ


def weighted(images: Singles) -> Singles:
    """[n, numbers] whose distances are rms visibility errors to 9 Gλ, plus a little of those on longer baselines."""
    v, u = np.meshgrid(*(f(PIXELS, PIXEL * CYCLES) for f in (fft.fftfreq, fft.rfftfreq)), indexing="ij")
    length, twice = np.hypot(u, v), np.where(u > 0, 2, 1)
    weight = np.interp(length, list(WEIGHTS), list(WEIGHTS.values())) * np.sqrt(twice / twice[length < BASELINES].sum())
    seen = length < 30
    parts = (fft.rfft2(images[first : first + 512])[:, seen] for first in range(0, len(images), 512))
    return np.ascontiguousarray(np.concatenate(list(parts)) * weight[seen].astype(np.float32)).view(np.float32)


def fit_basis(images: Singles, size: int) -> tuple[Singles, Singles]:
    """The mean, and the first principal components [size, row, column] in the metric of `weighted`."""
    from sklearn.utils.extmath import randomized_svd

    mean, flat = images.mean(axis=0), images.reshape(len(images), -1)
    left, values, _ = randomized_svd(weighted(images) - weighted(mean[None]), size, n_iter=4, random_state=0)
    mixing = (left / values).T
    basis = mixing @ flat - np.outer(mixing.sum(axis=1), mean)
    return mean, basis.reshape(size, PIXELS, PIXELS).astype(np.float16).astype(np.float32)  # as it is stored


def coefficients(images: Singles, mean: Singles, basis: Singles) -> Singles:
    """[n, size]: the best sum of basis images for each image at unit flux."""
    return (weighted(images) - weighted(mean[None])) @ np.linalg.pinv(weighted(basis))
