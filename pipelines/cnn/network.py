"""ResNet-18 (He et al. 2015) for one channel and one logit, with torchvision's parameter names."""

from collections import OrderedDict

import torch
from torch import Tensor, nn

from pipelines.cnn.recipes import Design

MEAN, DEVIATION = 0.449, 0.226
WIDTHS = 64, 128, 256, 512
FROZEN = "normalise", "conv1", "bn1", "relu", "maxpool", "layer1"


class Normalise(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return (x - MEAN) / DEVIATION


class Block(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        stride = width // before
        self.conv1: nn.Module = nn.Conv2d(before, width, 3, stride, 1, bias=False)
        self.bn1: nn.Module = nn.BatchNorm2d(width)
        self.conv2: nn.Module = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn2: nn.Module = nn.BatchNorm2d(width)
        shortcut = [nn.Conv2d(before, width, 1, stride, bias=False), nn.BatchNorm2d(width)] if stride > 1 else []
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return y.add_(self.downsample(x)).relu_()


class Pool(nn.Module):
    """The mean of each channel. For a probe, also its mean at the centre and its peak, since a cavity is small."""

    def __init__(self, *, probe: bool) -> None:
        super().__init__()
        self.probe = probe

    def forward(self, x: Tensor) -> Tensor:
        if not self.probe:
            return x.mean((2, 3))
        edge = x.shape[2] // 3
        return torch.cat([x.mean((2, 3)), x[..., edge:-edge, edge:-edge].mean((2, 3)), x.amax((2, 3))], 1)


def network(design: Design, *, dropout: float = 0.0) -> nn.Sequential:
    """Stretched images [n, 1, pixels, pixels] to logits [n, 1]. Slices of it share its parameters."""
    parts: dict[str, nn.Module] = {
        "normalise": Normalise(),
        "conv1": nn.Conv2d(1, WIDTHS[0], 7, 2, 3, bias=False),
        "bn1": nn.BatchNorm2d(WIDTHS[0]),
        "relu": nn.ReLU(inplace=True),
        "maxpool": nn.MaxPool2d(3, 2, 1),
    }
    for layer, width in enumerate(WIDTHS[: design.layers]):
        parts[f"layer{layer + 1}"] = nn.Sequential(Block(WIDTHS[max(layer - 1, 0)], width), Block(width, width))
    parts["pool"] = Pool(probe=design.head == "probe")
    return nn.Sequential(OrderedDict(parts | head(design, dropout=dropout)))


def head(design: Design, *, dropout: float = 0.0) -> dict[str, nn.Module]:
    """From pooled features to a logit."""
    width = WIDTHS[design.layers - 1]
    if design.head == "linear":
        return {"dropout": nn.Dropout(dropout), "fc": nn.Linear(width, 1)}
    hidden = nn.Sequential(nn.Linear(3 * width, 48), nn.GELU(), nn.Linear(48, 1))
    return {"scale": nn.BatchNorm1d(3 * width, eps=1e-4, affine=False), "dropout": nn.Dropout(dropout), "fc": hidden}


def place(model: nn.Sequential, name: str) -> int:
    """Where a part is, for slicing."""
    return [part for part, _ in model.named_children()].index(name)
