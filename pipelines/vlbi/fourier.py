"""From images to visibilities."""

import math
from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from pipelines.images.image import offsets
from pipelines.numerics.arrays import Floats
from pipelines.units import MICROARCSECOND
from pipelines.vlbi.observation import Visibilities

CYCLES = 1e9 * MICROARCSECOND  # of phase, across 1 μas on a baseline of 1 Gλ
CHUNK = 4096  # visibilities that are computed at a time
STACKED_CHUNK = 512  # the same for several planes, so that they stay in the cache


def fringes(u: Floats, x: Floats) -> Visibilities:
    """Return exp(+2πi u x) as [u, x] in single precision, for u in Gλ and x in μas."""
    phase = np.multiply.outer(2 * np.pi * CYCLES * u, x).astype(np.float32)
    return np.cos(phase) + np.complex64(1j) * np.sin(phase)


def visibilities(pixels: Floats, pixel_size: tuple[float, float], u: Floats, v: Floats) -> Visibilities:
    """Return V(u, v) about an image's centre, for u and v in Gλ.

    The pixels are point sources [row, column], with north up and east left. Their width and height are in μas.
    """
    rows, columns = pixels.shape
    width, height = pixel_size
    x = offsets(columns, width)
    y = offsets(rows, height)
    values = np.empty(len(u), dtype=complex)
    for start in range(0, len(u), CHUNK):
        chunk = slice(start, start + CHUNK)
        by_column = fringes(v[chunk], y) @ pixels.astype(np.complex64)
        by_column *= fringes(u[chunk], x)
        values[chunk] = by_column.sum(axis=1)
    return values


def stacked_visibilities(planes: Floats, pixel_size: tuple[float, float], u: Floats, v: Floats) -> Visibilities:
    """Return the `visibilities` of each of several planes as [plane, visibility], within 1e-5 of a plane's flux.

    A fringe makes few cycles across the field, so a polynomial through its values at a few Chebyshev nodes gives it at
    every pixel. The pixels' flux can therefore be moved to those nodes first, and the sum has far fewer terms.
    """
    count, rows, columns = planes.shape
    width, height = pixel_size
    x, to_x = _nodes(columns, _terms(columns * width, u))
    y, to_y = _nodes(rows, _terms(rows * height, v))
    at_nodes = to_y.T @ (planes.astype(np.float32, copy=False) @ to_x)
    by_y = at_nodes.transpose(0, 2, 1).reshape(-1, len(y))
    values = np.empty((count, len(u)), dtype=complex)
    for start in range(0, len(u), STACKED_CHUNK):
        chunk = slice(start, start + STACKED_CHUNK)
        by_x = (by_y @ _node_fringes(y * height, v[chunk]).view(np.float32)).view(np.complex64)
        by_x = by_x.reshape(count, len(x), -1)
        by_x *= _node_fringes(x * width, u[chunk])
        values[:, chunk] = by_x.sum(axis=1)
    return values


def _terms(field: float, u: Floats) -> int:
    """Return how many nodes follow every fringe of these baselines in Gλ across a field in μas."""
    phase = np.pi * CYCLES * field * abs(u).max()  # radians, from the centre to the edge
    return 2 * math.ceil(phase / 2 + 2.3 * phase ** (1 / 3) + 1)


@lru_cache(maxsize=256)
def _nodes(pixels: int, terms: int) -> tuple[Floats, Floats]:
    """Return the nodes' offsets in pixels, and the share [pixel, node] of a pixel's flux that goes to each."""
    if terms >= pixels:
        return offsets(pixels, 1), np.eye(pixels, dtype=np.float32)
    nodes = chebpts1(terms)
    shares = np.linalg.solve(chebvander(nodes, terms - 1).T, chebvander(offsets(pixels, 2 / pixels), terms - 1).T).T
    return nodes * pixels / 2, shares.astype(np.float32)


def _node_fringes(x: Floats, u: Floats) -> Visibilities:
    """Return exp(+2πi u x) as [x, u], for offsets that are symmetric about zero."""
    half = (len(x) + 1) // 2
    phase = np.multiply.outer((2 * np.pi * CYCLES * x[:half]).astype(np.float32), u.astype(np.float32))
    values = np.empty((len(x), len(u)), dtype=np.complex64)
    values.real[:half] = np.cos(phase)
    values.imag[:half] = np.sin(phase)
    np.conjugate(values[: len(x) - half][::-1], out=values[half:])
    return values


def turned(u: Floats, v: Floats, degrees: float) -> tuple[Floats, Floats]:
    """Return baselines in the frame of an image whose north is turned east by a position angle."""
    cos = np.cos(np.radians(degrees))
    sin = np.sin(np.radians(degrees))
    return u * cos - v * sin, u * sin + v * cos
