"""The small network that marks a cavity on a polar grid. It is the same for every detector, and needs no torch.

Its convolutions wrap round in angle, so it has no favourite direction. scripts/make_outliner.py trains it.
"""

from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import xxhash
from safetensors.numpy import load

from pipelines.images.image import Pixels
from pipelines.images.stretch import emission, stretch
from pipelines.numerics.arrays import Floats, Integers

WEIGHTS = "outliner.safetensors"

RINGS = 32  # at even steps of ln r
SPOKES = 64  # at even steps of the position angle, from north through east
INNERMOST = 2.0  # GM/c² on the sky
OUTERMOST = 20.0
FINEST_PIXEL = 0.45  # GM/c²; blocks of finer pixels are averaged first
DECADES = 4.0

# The network starts and ends on fine blocks of 2 × 2 nodes, and does most of its work on coarse blocks of 4 × 4.
FINE = (RINGS // 2, SPOKES // 2)
DILATIONS = (1, 2, 1, 2, 1)  # of the 3 × 3 convolutions on the coarse blocks

Weights = dict[str, Floats]


def on_sky(ring: Floats, spoke: Floats) -> tuple[Floats, Floats]:
    """Return how far east and how far north places on the grid lie, in GM/c². They may be between its nodes."""
    radius = INNERMOST * (OUTERMOST / INNERMOST) ** (ring / (RINGS - 1))
    angle = 2 * np.pi * spoke / SPOKES
    return radius * np.sin(angle), radius * np.cos(angle)


EAST, NORTH = on_sky(*np.indices((RINGS, SPOKES)))
RING_CHANNEL = np.broadcast_to(np.linspace(-1, 1, RINGS // 2, dtype=np.float32)[:, None, None], (*FINE, 1))


def polar(values: Pixels, pitch: tuple[float, float]) -> Floats:
    """Return an image as [ring, spoke]. `pitch` is a pixel's width and height in GM/c². Its edge extends outwards."""
    width, height = pitch
    block = max(1, min(int(FINEST_PIXEL / max(pitch)), *values.shape))
    is_clean = values.min() >= 0 and values.max() < np.inf
    coarse = _block_means(values if is_clean else emission(values), block)
    pixels, shares = _bilinear(*coarse.shape, width * block, height * block)
    return (coarse.take(pixels) * shares).sum(axis=0, dtype=np.float32)


def network_input(intensity: Floats) -> Floats:
    """Return what the network sees of an intensity [ring, spoke], as [ring, spoke, channel] of the `FINE` blocks.

    The channels are the log intensity and its excess over its ring's mean, at each node of a block, and the ring.
    """
    level = stretch(intensity, decades=DECADES)
    planes = np.stack([2 * level - 1, 4 * (level - level.mean(axis=1, keepdims=True))], axis=-1)
    return np.concatenate([_folded(planes), RING_CHANNEL], axis=-1)


def cavity_logits(intensity: Floats, weights: Weights) -> Floats:
    """Return the log odds [ring, spoke] that each place of an intensity [ring, spoke] lies in a cavity."""

    def mixed(name: str, features: Floats) -> Floats:
        rings, spokes, channels = features.shape
        found = features.reshape(-1, channels) @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]
        return found.reshape(rings, spokes, -1)

    def convolved(name: str, features: Floats, dilation: int = 1) -> Floats:
        return np.maximum(mixed(name, _windows(features, dilation)), 0)

    fine = convolved("first", network_input(intensity))
    coarse = mixed("down", _folded(fine))
    for layer, dilation in enumerate(DILATIONS):
        coarse += convolved(f"layers.{layer}", coarse, dilation)
    fine += _unfolded(mixed("up", coarse))
    fine += convolved("last", fine)
    return _unfolded(mixed("head", fine))[..., 0]


@cache
def shipped_weights() -> Weights:
    return load(_shipped_bytes())


@cache
def shipped_hash() -> str:
    """Return a hash of the weights, under which outlines are stored."""
    return xxhash.xxh3_64_hexdigest(_shipped_bytes())


def _shipped_bytes() -> bytes:
    return (files("fee_assets") / "outliner" / WEIGHTS).read_bytes()


def _block_means(values: Pixels, block: int) -> Pixels:
    """Return the means of square blocks of pixels. What is left over is cut evenly from both edges."""
    if block == 1:
        return values
    rows, columns = (side // block for side in values.shape)
    top, left = (side % block // 2 for side in values.shape)
    kept = values[top : top + rows * block, left : left + columns * block]
    ones = np.ones(block, kept.dtype)  # Products with it sum faster than `sum` does.
    strips = ones @ kept.reshape(rows, block, -1)
    return (strips.reshape(-1, block) @ ones).reshape(rows, columns) / block**2


@lru_cache(maxsize=8)
def _bilinear(rows: int, columns: int, width: float, height: float) -> tuple[Integers, Floats]:
    """Return the flat numbers of the four pixels round each node, and their shares, both as [4, ring, spoke]."""

    def either_side(offset: Floats, count: int) -> tuple[Integers, Floats]:
        place = np.clip((count - 1) / 2 - offset, 0, count - 1)
        before = place.astype(np.intp)
        onward = (place - before).astype(np.float32)
        return np.array([before, np.minimum(before + 1, count - 1)]), np.array([1 - onward, onward])

    row, row_share = either_side(NORTH / height, rows)
    column, column_share = either_side(EAST / width, columns)
    corners = (4, RINGS, SPOKES)
    return (columns * row[:, None] + column).reshape(corners), (row_share[:, None] * column_share).reshape(corners)


def _folded(features: Floats) -> Floats:
    """Return [ring, spoke, channel] with each block of 2 × 2 places as one, which has four times the channels."""
    rings, spokes, _ = features.shape
    return features.reshape(rings // 2, 2, spokes // 2, -1).swapaxes(1, 2).reshape(rings // 2, spokes // 2, -1)


def _unfolded(features: Floats) -> Floats:
    """Undo `_folded`."""
    rings, spokes, _ = features.shape
    return features.reshape(rings, spokes, 2, -1).swapaxes(1, 2).reshape(2 * rings, 2 * spokes, -1)


def _windows(features: Floats, dilation: int) -> Floats:
    """Return [ring, spoke, 9 × channel]: the 3 × 3 places round each, which wrap round and are 0 beyond the rings."""
    rings, spokes, channels = features.shape
    places = np.concatenate([features.reshape(-1, channels), np.zeros((1, channels), np.float32)])
    return places.take(_neighbours(rings, spokes, dilation), axis=0).reshape(rings, spokes, -1)


@cache
def _neighbours(rings: int, spokes: int, dilation: int) -> Integers:
    """Return the flat number of each of the 3 × 3 places round each place. It is -1 beyond the rings."""
    ring, spoke, outward, onward = np.indices((rings, spokes, 3, 3))
    ring = ring + dilation * (outward - 1)
    spoke = (spoke + dilation * (onward - 1)) % spokes
    return np.where((ring >= 0) & (ring < rings), ring * spokes + spoke, -1).ravel()
