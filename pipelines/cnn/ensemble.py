"""Five networks and their preprocessing, as one safetensors file."""

from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from pipelines.cnn.network import network
from pipelines.cnn.pretrained import imagenet
from pipelines.cnn.recipes import FOLDS, PAPER_FIELD, RECIPES, Design
from pipelines.errors import UserError
from pipelines.files import atomic

Tensors = dict[str, Tensor]

FORMAT = "1"
LARGEST = 2 << 30  # bytes


@dataclass(frozen=True, eq=False)
class Ensemble:
    design: Design
    members: list[Tensors]  # A `quick` run keeps only its heads here; `complete` adds the backbone.
    origin: str = ""  # whose labels it learnt from, in words

    @property
    def headless(self) -> bool:
        return "conv1.weight" not in self.members[0]

    def complete(self, weights: Path) -> "Ensemble":
        """With ImageNet's tensors for those that training left alone."""
        names = network(self.design).state_dict()
        backbone = {name: tensor for name, tensor in imagenet(weights).items() if name in names}
        return Ensemble(self.design, [backbone | member for member in self.members], self.origin)

    def networks(self) -> list[nn.Sequential]:
        built = [network(self.design).eval() for _ in self.members]
        for model, tensors in zip(built, self.members, strict=True):
            model.load_state_dict(tensors)
        return built

    def save(self, path: Path) -> None:
        """Tensors that all members share are stored once, as `shared/NAME`; the others as `1/NAME` to `5/NAME`."""
        first, tensors = self.members[0], Tensors()
        for name, tensor in first.items():
            same = all(torch.equal(tensor, member[name]) for member in self.members)
            owners = {"shared": first} if same else dict(enumerate(self.members, 1))
            tensors |= {f"{owner}/{name}": member[name].contiguous() for owner, member in owners.items()}
        with atomic(path, durable=True) as draft:
            save_file(
                tensors, draft, {"format": FORMAT, "design": self.design.model_dump_json(), "origin": self.origin}
            )


def load_ensemble(path: Path) -> Ensemble:
    try:
        with safe_open(_sized(path), "pt") as file:
            about, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if about["format"] != FORMAT:
            raise UserError(f"{path} has format {about['format']}, and this release reads {FORMAT}. Upgrade it.")
        design = Design.model_validate_json(about["design"])
    except (SafetensorError, KeyError, ValidationError) as error:
        raise UserError(
            f"{path} is not an ensemble. Give a file from `fee model export`, or five .pth files."
        ) from error
    owned = [(*name.partition("/")[::2], tensor) for name, tensor in tensors.items()]
    members = [{name: t for owner, name, t in owned if owner in ("shared", str(n))} for n in range(1, FOLDS + 1)]
    return Ensemble(design, members, about.get("origin", ""))


def import_ensemble(paths: list[Path]) -> Ensemble:
    """One exported file, or five state dicts of a torchvision-style one-channel ResNet-18 trained as in the paper."""
    if len(paths) not in (1, FOLDS):
        raise UserError(f"Give one .safetensors file or {FOLDS} .pth files, not {len(paths)}.")
    if len(paths) == 1:
        ensemble = load_ensemble(paths[0])
    else:
        names = ", ".join(path.name for path in paths)
        ensemble = Ensemble(RECIPES["paper"].design_for(PAPER_FIELD), list(map(_state_dict, paths)), f"from {names}")
    expected = {name: t.shape for name, t in network(ensemble.design).state_dict().items() if t.ndim}
    for path, member in zip(paths * FOLDS, ensemble.members, strict=False):
        found = {name: tensor.shape for name, tensor in member.items() if tensor.ndim}
        if wrong := sorted(name for name in expected | found if expected.get(name) != found.get(name)):
            raise UserError(f"{path} is not a ResNet-18 with one channel and one logit: {wrong[0]} does not fit.")
        if not all(tensor.isfinite().all() for tensor in member.values()):
            raise UserError(f"{path} has weights that are not finite. Export it again.")
    return ensemble


def _state_dict(path: Path) -> Tensors:
    try:
        state = torch.load(_sized(path), map_location="cpu", weights_only=True)
        state = state.get("state_dict") or state.get("model_state_dict") or state
        prefix = next(name for name in state if name.endswith("layer1.0.conv1.weight"))[:-21]
        named = {name.removeprefix(prefix).replace("fc.1.", "fc."): tensor for name, tensor in state.items()}
        return {name: tensor.float() for name, tensor in named.items() if tensor.ndim}
    except (OSError, UserError):
        raise
    except Exception as error:  # torch.load raises whatever a damaged or foreign file leads it to.
        raise UserError(
            f"{path} is not a ResNet-18's state dict. Save it with torch.save(model.state_dict())."
        ) from error


def _sized(path: Path) -> Path:
    if path.stat().st_size > LARGEST:
        raise UserError(f"{path} is larger than {LARGEST >> 30} GB, which no ensemble is.")
    return path
