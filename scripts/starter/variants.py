"""Random variants of the starter's training images. None is blurred, so that blur can test its fine-tuning."""

import numpy as np
import torch
from scipy.ndimage import map_coordinates
from torch import Tensor

from pipelines.cnn.augmentation import ORIENTATIONS, moved, oriented, restretched
from pipelines.cnn.traits import PIXELS, SPAN
from pipelines.images.stretch import DECADES
from pipelines.practice.plane import INNER, OUTER, Plane
from pipelines.practice.turbulence import eddies

TEXTURES = 400
ROUGHEST = 0.11  # the standard deviation of added turbulence, in units of the stretch: a third of a decade
MOST_FALLOFF = 0.2  # the most by which the edge of the window is dimmed or brightened, likewise

GLOWING = 0.5  # the share of the images that get a glow
GLOW_DECADES = -2.3, -0.3  # the range of its peak brightness, over the image's
GLOW_RADII = 0.0, 5.5  # GM/c²; the range of the radius at which it peaks
GLOW_WIDTHS = 1.0, 6.0  # GM/c²; the range of its standard deviation about that radius

ALONG = torch.linspace(-SPAN / 2, SPAN / 2, PIXELS)
RADIUS = torch.hypot(ALONG[:, None], ALONG)  # GM/c², of each pixel


def roughened(images: Tensor, is_smooth: Tensor, textures: Tensor) -> Tensor:
    """Return inputs [image, 1, pixels, pixels] with another radial falloff, and some of them with turbulence.

    Coarse GRMHD flows are smooth until they erupt. Half of the smooth images of both classes are given turbulence, so
    that raggedness tells the network nothing.
    """
    count = len(images)
    gets_turbulence = is_smooth & (torch.rand(count) < 0.5)
    roughness = _uniform(count, 0, ROUGHEST) * gets_turbulence[:, None, None, None]
    turbulence = roughness * textures[torch.randint(len(textures), (count,))]
    falloff = _uniform(count, -MOST_FALLOFF, MOST_FALLOFF) * (4 * RADIUS / SPAN - 1).clamp(min=0)
    return _with_peak_at_one((images + turbulence + falloff).minimum(6 * images))  # What was black stays black.


def glowing(images: Tensor, may_glow: Tensor) -> Tensor:
    """Return inputs [image, 1, pixels, pixels], some with a round glow in front, as of a jet or of a thick flow.

    The glow fills a cavity in part, so the network must know one by its shape and not only by its depth.
    """
    count = len(images)
    glows = may_glow & (torch.rand(count) < GLOWING)
    brightness = 10 ** _uniform(count, *GLOW_DECADES) * glows[:, None, None, None]
    offset = (RADIUS - _uniform(count, *GLOW_RADII)) / _uniform(count, *GLOW_WIDTHS)
    glow = brightness * torch.exp(-0.5 * offset.square().clamp(max=50))
    intensity = torch.exp(DECADES * np.log(10) * (images - 1)) + glow
    return _with_peak_at_one(1 + intensity.log10() / DECADES)


def turned(images: Tensor, cavities: Tensor) -> tuple[Tensor, Tensor]:
    """Return inputs [image, 1, pixels, pixels] turned, rescaled and restretched, and their cavities to match."""
    both = oriented(torch.cat([images, cavities], dim=1), torch.randint(ORIENTATIONS, (len(images),)))
    images, cavities = moved(both, torch.default_generator).split(1, dim=1)
    return restretched(images, torch.default_generator), cavities


def turbulence_textures() -> Tensor:
    """Return spiral fields of variance 1 [texture, 1, pixels, pixels] in both senses, from blotches to filaments."""
    plane = Plane(64)
    along = ALONG.numpy()
    ring = np.log(RADIUS.numpy().clip(min=INNER) / INNER) / np.log(OUTER / INNER) * (plane.rings - 1)
    spoke = np.arctan2(along[:, None], along) / (2 * np.pi) * plane.spokes
    rng = np.random.default_rng(0)
    fields = [
        eddies(plane, (number,), 0.0, winding=rng.uniform(-4, 4), fineness=rng.random()) for number in range(TEXTURES)
    ]
    on_the_sky = [map_coordinates(field, [ring, spoke], order=1, mode="grid-wrap") for field in fields]
    return torch.tensor(np.array(on_the_sky), dtype=torch.float32)[:, None]


def _uniform(count: int, low: float, high: float) -> Tensor:
    """Return a random number for each image, as [image, 1, 1, 1]."""
    return low + (high - low) * torch.rand(count, 1, 1, 1)


def _with_peak_at_one(images: Tensor) -> Tensor:
    return (images + 1 - images.amax((2, 3), keepdim=True)).clamp(min=0)
