"""The outliner in a form that torch can train, and its training. make_outliner.py gives it the examples."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pipelines.cnn.outliner import DILATIONS, EAST, NORTH, RINGS, SPOKES, Weights, network_input
from pipelines.numerics.arrays import Floats

SEED = 100
INPUTS = 9  # channels
FINE_CHANNELS = 16
COARSE_CHANNELS = 32
BATCH = 32
MUON_RATE = 0.015
ADAM_RATE = 5e-3
WARM_STEPS = 50
COOLING = 0.7  # the last share of the steps, in which the rates fall to 0
FEWEST_NODES = 15  # A smaller cavity has no direction worth learning.

# How far north and east each node is, times the area that it stands for.
MOMENTS = torch.tensor(np.stack([NORTH, EAST], axis=-1) * (EAST**2 + NORTH**2)[..., None]).float().flatten(0, 1)

Examples = Floats  # [example, intensity or cavity, ring, spoke]


class Convolution(nn.Linear):
    """A rectified 3 × 3 convolution of [example, ring, spoke, channel]. Its weights are a matrix, as Muon needs."""

    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__(9 * inputs, outputs)
        self.dilation = dilation

    def forward(self, features: Tensor) -> Tensor:
        step = self.dilation
        wrapped = torch.cat([features[:, :, -step:], features, features[:, :, :step]], 2).movedim(-1, 1)
        kernel = self.weight.unflatten(1, (3, 3, -1)).movedim(-1, 1)
        return functional.conv2d(wrapped, kernel, self.bias, padding=(step, 0), dilation=step).movedim(1, -1).relu()


class Outliner(nn.Module):
    """What `outliner.cavity_logits` computes from a `network_input`."""

    def __init__(self) -> None:
        super().__init__()
        self.first = Convolution(INPUTS, FINE_CHANNELS)
        self.down = nn.Linear(4 * FINE_CHANNELS, COARSE_CHANNELS)
        self.layers = nn.ModuleList(Convolution(COARSE_CHANNELS, COARSE_CHANNELS, step) for step in DILATIONS)
        self.up = nn.Linear(COARSE_CHANNELS, 4 * FINE_CHANNELS)
        self.last = Convolution(FINE_CHANNELS, FINE_CHANNELS)
        self.head = nn.Linear(FINE_CHANNELS, 4)

    def forward(self, inputs: Tensor) -> Tensor:
        fine = self.first(inputs)
        coarse = self.down(fine.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).swapaxes(2, 3).flatten(3))
        for layer in self.layers:
            coarse = coarse + layer(coarse)
        fine = fine + _unfolded(self.up(coarse))
        fine = fine + self.last(fine)
        return _unfolded(self.head(fine))[..., 0]


def train(start: Weights | None, sets: list[Examples], steps: int, rate: float) -> Weights:
    """Return the weights after some steps, in each of which every set of examples has the same share.

    `rate` multiplies the learning rates.
    """
    rng = np.random.default_rng(SEED)
    torch.manual_seed(SEED)
    network = Outliner()
    if start:
        network.load_state_dict({name: torch.from_numpy(values) for name, values in start.items()})
    hidden = [weight for weight in network.parameters() if weight.ndim == 2 and weight is not network.head.weight]
    others = [network.head.weight, *(bias for bias in network.parameters() if bias.ndim == 1)]
    optimizers = [
        torch.optim.Muon(hidden, rate * MUON_RATE, weight_decay=0.02),
        torch.optim.AdamW(others, rate * ADAM_RATE),
    ]

    def share(step: int) -> float:
        return min(1, (step + 1) / WARM_STEPS, (1 - step / steps) / COOLING)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, share) for optimizer in optimizers]
    for _ in range(steps):
        chosen = np.concatenate([rng.choice(examples, BATCH // len(sets)) for examples in sets])
        inputs, cavities = _varied(rng, chosen)
        network.zero_grad()
        _loss(network(inputs), cavities).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}


def _varied(rng: np.random.Generator, chosen: Examples) -> tuple[Tensor, Tensor]:
    """Return the inputs and cavities of examples, turned, half of them mirrored, with other contrasts and floors."""

    def drawn(low: float, high: float) -> Floats:
        return rng.uniform(low, high, (len(chosen), 1, 1)).astype(np.float32)

    turned = np.roll(chosen, rng.integers(SPOKES), axis=-1)
    turned[::2] = turned[::2, ..., ::-1]
    intensity, cavity = turned.swapaxes(0, 1)
    outward = np.linspace(0, 1, RINGS, dtype=np.float32)[:, None]
    intensity = (intensity / intensity.max(axis=(1, 2), keepdims=True)) ** drawn(0.6, 1.3)
    intensity *= np.exp(drawn(-2, 2) * outward)
    haze = 10 ** drawn(-4, -0.7) * intensity.mean(axis=2, keepdims=True)
    grain = np.exp(drawn(-0.15, 0.15).clip(0) * rng.standard_normal(intensity.shape, np.float32))
    inputs = np.stack([network_input(one) for one in (intensity + haze) * grain])
    return torch.from_numpy(inputs), torch.from_numpy(cavity)


def _loss(logits: Tensor, cavities: Tensor) -> Tensor:
    """Return the sum of the cross-entropy, the Dice loss, and the angle by which centroids are missed."""
    marked = logits.sigmoid()
    dice = (2 * (marked * cavities).sum((1, 2)) + 4) / ((marked + cavities).sum((1, 2)) + 4)
    found = functional.normalize((2 * logits).sigmoid().flatten(1) @ MOMENTS)
    true = functional.normalize(cavities.flatten(1) @ MOMENTS)
    miss = ((found - true).square().sum(1) + 1e-4).sqrt().clamp(max=0.5)  # radians
    turning = miss * (cavities.sum((1, 2)) > FEWEST_NODES)
    return 3 * functional.binary_cross_entropy_with_logits(logits, cavities) + 1 - dice.mean() + turning.mean()


def _unfolded(features: Tensor) -> Tensor:
    """Return [example, ring, spoke, channel] with each place as 2 × 2, which have a quarter of the channels."""
    return features.unflatten(3, (2, 2, -1)).swapaxes(2, 3).flatten(3, 4).flatten(1, 2)
