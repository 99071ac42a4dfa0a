"""From a catalog row to what a network sees, and its random variants."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from pipelines.cnn.recipes import Design
from pipelines.errors import UserError
from pipelines.images.blur import blur
from pipelines.images.image import Image
from pipelines.images.stretch import stretch
from pipelines.library.catalog import load_image

ORIENTATIONS = 8
SAME_FIELD = 0.02  # Fields this near the training set's are taken as they are.


class Source(NamedTuple):
    path: str
    frame: int
    image_id: str
    theta_g: float  # μas; NaN where it is not known


def sources(rows: pd.DataFrame) -> list[Source]:
    return list(map(Source._make, zip(*(rows[name].tolist() for name in Source._fields), strict=True)))


def window(image: Image, design: Design, theta_g: float) -> tuple[float, float]:
    """The width and height of what the network sees, as shares of the image's. It is square on the sky."""
    width, height = image.field_of_view or image.i.shape[::-1]
    side = max(width, height)
    if design.field and image.field_of_view and abs(design.field * theta_g / side - 1) > SAME_FIELD:
        side = design.field * theta_g
    return design.zoom * side / width, design.zoom * side / height


def network_input(image: Image, design: Design, theta_g: float = np.nan) -> Tensor:
    """[pixels, pixels] in the log stretch, cropped or padded to the training set's field in gravitational radii."""
    plane = blur(image.i, image.pixel_size, design.blur) if design.blur and image.pixel_size else image.i
    x = torch.from_numpy(stretch(plane, decades=design.decades))[None, None]
    across, down = (min(share, 8) for share in window(image, design, theta_g))
    left, top = round((across - 1) * x.shape[3] / 2), round((down - 1) * x.shape[2] / 2)
    x = functional.pad(x, (max(left, 1 - x.shape[3] // 2),) * 2 + (max(top, 1 - x.shape[2] // 2),) * 2)
    return functional.interpolate(x, (design.pixels,) * 2, mode="bilinear", antialias=x.shape[3] > design.pixels)[0, 0]


def read_inputs(wanted: list[Source], design: Design) -> tuple[Tensor, np.ndarray]:
    """Inputs [n, 1, pixels, pixels] of the images that can be read now, and which those are."""
    inputs, read = torch.empty(len(wanted), 1, design.pixels, design.pixels), np.zeros(len(wanted), bool)
    count = 0
    for index, source in enumerate(wanted):
        try:
            image = load_image(*source[:3], intensity_only=True)
        except UserError:
            continue
        inputs[count, 0], read[index] = network_input(image, design, source.theta_g), True
        count += 1
    return inputs[:count], read


def oriented(images: Tensor, orientations: Tensor) -> Tensor:
    """Each image in its own of the eight rotations and transposes."""
    for bit, changed in ((1, torch.Tensor.fliplr), (2, torch.Tensor.flipud), (4, lambda x: x.transpose(0, 1))):
        turned = changed(images.permute(2, 3, 0, 1)).permute(2, 3, 0, 1)
        images = torch.where((orientations & bit).bool()[:, None, None, None], turned, images)
    return images


def cropped(images: Tensor, generator: torch.Generator) -> Tensor:
    """The paper's augmentation: a random crop to 70-100% of the area, of aspect 3/4 to 4/3, at the same size."""
    area, aspect, x, y = torch.rand(4, len(images), generator=generator)
    area, aspect = 0.7 + 0.3 * area, (4 / 3) ** (2 * aspect - 1)
    width, height = (area * aspect).sqrt().clamp(max=1), (area / aspect).sqrt().clamp(max=1)
    return _warped(images, width, 0 * x, (1 - width) * (2 * x - 1), 0 * x, height, (1 - height) * (2 * y - 1))


def jittered(images: Tensor, generator: torch.Generator) -> Tensor:
    """Any rotation, with small changes of scale, place and depth of stretch: ways in which libraries differ."""
    angle, scale, x, y, depth, level = 2 * torch.rand(6, len(images), generator=generator) - 1
    cos, sin = (0.16 * scale).exp() * (torch.pi * angle).cos(), (0.16 * scale).exp() * (torch.pi * angle).sin()
    warped = _warped(images, cos, -sin, 0.06 * x, sin, cos, 0.06 * y)
    slope, lift = ((0.25 * depth).exp(), 0.07 * level)
    slope, lift = (value.to(images.device)[:, None, None, None] for value in (slope, lift))
    return (1 + lift + slope * (warped - 1)).clamp(0, 1).minimum(8 * warped)  # What was black stays black.


def _warped(images: Tensor, *matrix: Tensor) -> Tensor:
    theta = torch.stack(matrix, 1).view(-1, 2, 3).to(images.device)
    grid = functional.affine_grid(theta, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, align_corners=False)
