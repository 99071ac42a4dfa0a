"""Variants of a batch of inputs [image, 1, row, column], for training."""

import torch
from torch import Tensor
from torch.nn import functional

ORIENTATIONS = 8  # Four rotations, each also transposed.

# The limits of `jittered`.
LOG_SCALE = 0.16
SHIFT = 0.06  # Of half the side.
LOG_CONTRAST = 0.25
BRIGHTNESS = 0.07


def oriented(images: Tensor, orientations: Tensor) -> Tensor:
    """Return each image in its own orientation, numbered from 0 to 7. Orientation 0 leaves it as it is."""

    def has_bit(bit: int) -> Tensor:
        return (orientations & bit).bool()[:, None, None, None]

    images = torch.where(has_bit(1), images.flip(3), images)
    images = torch.where(has_bit(2), images.flip(2), images)
    return torch.where(has_bit(4), images.transpose(2, 3), images)


def cropped(images: Tensor, generator: torch.Generator) -> Tensor:
    """Return a random crop of each image to 70-100% of its area, at the same size (Ricarte et al., section III.1).

    The crop's aspect ratio lies between 3/4 and 4/3.
    """
    area_draw, aspect_draw, x_draw, y_draw = torch.rand(4, len(images), generator=generator)
    area = 0.7 + 0.3 * area_draw
    aspect = (4 / 3) ** (2 * aspect_draw - 1)
    width = (area * aspect).sqrt().clamp(max=1)
    height = (area / aspect).sqrt().clamp(max=1)
    x = (1 - width) * (2 * x_draw - 1)
    y = (1 - height) * (2 * y_draw - 1)
    zero = torch.zeros(len(images))
    return _warped(images, [[width, zero, x], [zero, height, y]])


def jittered(images: Tensor, generator: torch.Generator) -> Tensor:
    """Return each image at any rotation, with small changes of scale, place and stretch, as between libraries."""
    return restretched(moved(images, generator), generator)


def moved(images: Tensor, generator: torch.Generator) -> Tensor:
    """Return each image at any rotation, and a little rescaled and shifted. All its channels move together."""
    angle_draw, scale_draw, x_draw, y_draw = 2 * torch.rand(4, len(images), generator=generator) - 1
    scale = (LOG_SCALE * scale_draw).exp()
    cos = scale * (torch.pi * angle_draw).cos()
    sin = scale * (torch.pi * angle_draw).sin()
    return _warped(images, [[cos, -sin, SHIFT * x_draw], [sin, cos, SHIFT * y_draw]])


def restretched(images: Tensor, generator: torch.Generator) -> Tensor:
    """Return each image with a little more or less contrast and brightness."""
    contrast_draw, brightness_draw = 2 * torch.rand(2, len(images), generator=generator) - 1
    contrast = (LOG_CONTRAST * contrast_draw).exp().to(images.device)[:, None, None, None]
    brightness = (BRIGHTNESS * brightness_draw).to(images.device)[:, None, None, None]
    changed = (1 + brightness + contrast * (images - 1)).clamp(0, 1)
    return changed.minimum(8 * images)  # What was black stays black.


def _warped(images: Tensor, matrix: list[list[Tensor]]) -> Tensor:
    """Return the images resampled through a 2 x 3 affine matrix, whose entries have one value for each image."""
    matrices = torch.stack([torch.stack(row, dim=1) for row in matrix], dim=1).to(images.device)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, align_corners=False)
