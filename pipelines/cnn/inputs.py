"""From an image to what a network sees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from pipelines.cnn.input_keys import input_keys, keyed_image
from pipelines.cnn.recipes import PAPER_FIELD, STARTER_DESIGN, Design
from pipelines.cnn.scale import NO_SCALE, pixel_pitch
from pipelines.cnn.traits import Traits, described_window, unknown_traits, window_traits
from pipelines.cnn.windows import Pitch, central_window
from pipelines.errors import UserError
from pipelines.images.blur import blur
from pipelines.images.image import Image
from pipelines.images.stretch import stretch
from pipelines.numerics.arrays import Booleans

SAME_FIELD = 0.02  # A field within this share of the training set's is taken as it is.
WIDEST_WINDOW = 8  # An image is padded to at most this many times its side.


class Window(NamedTuple):
    """The part of the sky that a network sees, as shares of the image's sides. It is square, and centred."""

    width: float
    height: float


@dataclass(frozen=True, eq=False)
class ReadInputs:
    """The inputs or features of those images of a list that could be read. One of unknown scale has a blank input."""

    values: Tensor  # One entry along the first axis for each image that could be read.
    traits: Traits  # Likewise.
    readable: Booleans  # One entry for each image of the list.


def seen_pitch(image: Image, design: Design, theta_g: float) -> Pitch | None:
    """Return the size in GM/c² that networks take an image's pixels to have, or None if it cannot be found.

    `theta_g` is in μas, or NaN. Networks that learnt from images of unknown scale take all images to be equally wide.
    """
    if design.field:
        return pixel_pitch(image, theta_g)
    width, height = image.pixel_size or (1.0, 1.0)
    side = max(image.field_of_view or image.i.shape)
    return Pitch(PAPER_FIELD * width / side, PAPER_FIELD * height / side)


def window(image: Image, design: Design, pitch: Pitch) -> Window:
    """Return what the network sees of an image."""
    rows, columns = image.i.shape
    width = columns * pitch.width
    height = rows * pitch.height
    side = max(width, height)
    if design.field and abs(design.field / side - 1) > SAME_FIELD:
        side = design.field
    return Window(design.zoom * side / width, design.zoom * side / height)


def network_input(image: Image, design: Design, theta_g: float = np.nan) -> Tensor:
    """Return [pixels, pixels] in the log stretch, cropped or padded to the training set's field in GM/c²."""
    pitch = seen_pitch(image, design, theta_g)
    if pitch is None:
        raise UserError(NO_SCALE)
    return framed(image, design, pitch)


def framed(image: Image, design: Design, pitch: Pitch) -> Tensor:
    """Return the input [pixels, pixels] of an image whose pixels have this size."""
    intensity = image.i
    if design.blur and image.pixel_size:
        intensity = blur(intensity, image.pixel_size, design.blur)
    if design.backbone == "starter":
        central = central_window(intensity, pitch, design.zoom * (design.field or PAPER_FIELD), design.pixels)
        return torch.from_numpy(stretch(central, decades=design.decades))

    stretched = torch.from_numpy(stretch(intensity, decades=design.decades))
    rows, columns = stretched.shape
    seen = window(image, design, pitch)
    across = _margin(columns, seen.width)
    down = _margin(rows, seen.height)
    padded = functional.pad(stretched[None, None], (across, across, down, down))

    shrinks = padded.shape[3] > design.pixels
    resized = functional.interpolate(padded, (design.pixels, design.pixels), mode="bilinear", antialias=shrinks)[0, 0]
    return mirror(resized) if design.mirrored else resized


def mirror(images: Tensor) -> Tensor:
    """Return square images [..., row, column] reflected in the diagonal from the top right to the bottom left."""
    return images.flip(-2, -1).transpose(-2, -1)


def input_and_traits(image: Image, design: Design, theta_g: float) -> tuple[Tensor, Traits]:
    """Return an image's input [pixels, pixels] and its traits. They are blank and NaN if its scale is unknown."""
    pitch = seen_pitch(image, design, theta_g)
    if pitch is None:
        return torch.zeros(design.pixels, design.pixels), unknown_traits(1)[0]
    rows, columns = image.i.shape
    centre = described_window(image.i, pitch)
    traits = window_traits(centre, max(pitch), min(columns * pitch.width, rows * pitch.height))
    sees_the_same = design.model_copy(update={"head": STARTER_DESIGN.head}) == STARTER_DESIGN
    return torch.from_numpy(centre) if sees_the_same else framed(image, design, pitch), traits


def read_inputs(images: pd.DataFrame, design: Design) -> ReadInputs:
    """Return the inputs [image, 1, pixels, pixels] of the rows of a table that has `path`, `frame` and the key."""
    inputs = torch.empty(len(images), 1, design.pixels, design.pixels)
    traits = unknown_traits(len(images))
    readable = np.zeros(len(images), bool)
    count = 0
    for place, (path, frame, key) in enumerate(zip(images["path"], images["frame"], input_keys(images), strict=True)):
        try:
            image = keyed_image(key, path, frame)
        except UserError:
            continue
        inputs[count, 0], traits[count] = input_and_traits(image, design, key.theta_g)
        readable[place] = True
        count += 1
    return ReadInputs(inputs[:count], traits[:count], readable)


def _margin(pixels: int, share: float) -> int:
    """Return how many pixels to add at each end of a side to make it `share` times as long. A negative number crops."""
    margin = round((min(share, WIDEST_WINDOW) - 1) * pixels / 2)
    return max(margin, 1 - pixels // 2)
