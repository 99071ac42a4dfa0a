"""Five networks at the price of far fewer: shared layers run once, batch norm is folded in, and 16 bits do the rest."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from pipelines.cnn.devices import device, half
from pipelines.cnn.network import place

DOUBT = 3.0  # Within this of 0, a logit's 16-bit rounding could move its probability by 0.01, so it is done again.
PIXELS_A_BATCH = 400_000  # on a CPU, so that activations stay in the cache


def folded(model: nn.Sequential, dtype: torch.dtype = torch.float32) -> nn.Sequential:
    """A copy for inference. Convolutions are in `dtype`; the parts from `pool` on stay in float32."""
    model = deepcopy(model).eval().requires_grad_(False)
    for parent in list(model.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, nn.Identity())
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            module.to(device(), dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if dtype != torch.float32:
        model.get_submodule("conv1").register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))
        model.get_submodule("pool").register_forward_pre_hook(lambda _, inputs: inputs[0].float())
    return model.to(device())


def batches(images: Tensor) -> tuple[Tensor, ...]:
    size = max(8, PIXELS_A_BATCH // images.shape[-1] ** 2) * (1 if device().type == "cpu" else 16)
    return images.split(size)


class Scorer:
    def __init__(self, members: list[nn.Sequential]) -> None:
        self.shared = _shared_parts(members)
        self.exact = [folded(member) for member in members]
        dtype = half()
        self.fast = self.exact if dtype is None else [folded(member, dtype) for member in members]

    @torch.inference_mode()
    def probabilities(self, images: Tensor, *, consensus_only: bool = False) -> NDArray[np.float32]:
        """[image, member]. With `consensus_only`, the members after the first that says no are left as NaN."""
        wanted = torch.ones(len(images), len(self.exact), dtype=torch.bool)
        logits = self._logits(self.fast, images, wanted, stop_below=-0.5 if consensus_only else -torch.inf)
        if self.fast is not self.exact:
            doubtful = logits.abs() < (0.5 if consensus_only else DOUBT)
            logits = torch.where(doubtful, self._logits(self.exact, images, doubtful, -torch.inf), logits)
        return logits.sigmoid().numpy()

    def _logits(self, members: list[nn.Sequential], images: Tensor, wanted: Tensor, stop_below: float) -> Tensor:
        logits = torch.full(wanted.shape, torch.nan)
        for rows in wanted.any(1).nonzero()[:, 0].split(4 * len(batches(images)[0]) or 1) if wanted.any() else ():
            trunk = torch.cat([members[0][: self.shared](part.to(device())) for part in batches(images[rows])])
            for column, member in enumerate(members):
                going = (wanted[rows, column] & ~(logits[rows] < stop_below).any(1)).nonzero()[:, 0]
                for part in going.split(2 * len(batches(images)[0])) if len(going) else ():
                    logits[rows[part], column] = member[self.shared :](trunk[part])[:, 0].cpu()
        return logits


class Extractor:
    """The pooled features of a frozen backbone."""

    def __init__(self, model: nn.Sequential) -> None:
        self.backbone = folded(model)[: place(model, "pool") + 1]

    @torch.inference_mode()
    def __call__(self, images: Tensor) -> Tensor:
        return torch.cat([self.backbone(part.to(device())).cpu() for part in batches(images)]).half()


def _shared_parts(members: list[nn.Sequential]) -> int:
    """How many leading parts are equal in all members, batch-norm statistics included."""
    for index, parts in enumerate(zip(*members, strict=True)):
        first, *others = (part.state_dict() for part in parts)
        if not all(torch.equal(first[name], other[name]) for other in others for name in first):
            return 0 if index <= place(members[0], "bn1") else index  # bn1 is folded into conv1.
    return len(members[0]) - 1
