"""Five networks and their design, as one safetensors file."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from pipelines.cnn.card import CARD, Card
from pipelines.cnn.familiarity import EDGE_ON, Validity
from pipelines.cnn.fused_networks import Scorer
from pipelines.cnn.network import Weights, head, network
from pipelines.cnn.pretrained import imagenet_backbone
from pipelines.cnn.recipes import FOLDS, Design, with_authors_orientation
from pipelines.cnn.starter import STARTER_FILE, starter_card
from pipelines.errors import UserError
from pipelines.files import atomic, stamp

FORMAT = "2"
READ_FORMATS = "1", FORMAT
SHARED = "shared"
LARGEST_GIGABYTES = 2
AUTHORS_TILT = 17.0  # degrees from face-on, of the images of Ricarte et al.


@dataclass(frozen=True, eq=False)
class Ensemble:
    design: Design
    members: list[Weights]
    origin: str = ""  # Whose labels it learnt from, or which files it came from, in words.
    card: Card = field(default_factory=Card)

    @property
    def validity(self) -> Validity:
        """The range on its card. Networks that came without one get the starter's, with their own camera if known."""
        if self.card.validity:
            return self.card.validity
        borrowed = starter_card().validity
        assert borrowed is not None
        tilts = [AUTHORS_TILT] if self.design.mirrored else []
        return borrowed.model_copy(update={"tilts": tilts, "steepest": EDGE_ON})

    @property
    def heads_only(self) -> bool:
        """Whether the members lack their backbone, which a `quick` run from ImageNet does not store."""
        return "conv1.weight" not in self.members[0]

    def has_starting_backbone(self) -> bool:
        """Return whether only the heads were trained, on the backbone whose features a project keeps."""
        if self.design.backbone != "starter" or self.design.head != "probe":
            return self.heads_only
        shipped = starting_weights(self.design, STARTER_FILE)
        backbone = shipped.keys() - head(self.design).state_dict().keys()
        return all(torch.equal(member[name], shipped[name]) for member in self.members for name in backbone)

    def with_backbone(self, starting_file: Path) -> "Ensemble":
        """Return the ensemble with the starting weights for the parts that its members lack."""
        needed = network(self.design).state_dict()
        start = starting_weights(self.design, starting_file)
        backbone = {name: tensor for name, tensor in start.items() if name in needed}
        return replace(self, members=[backbone | member for member in self.members])

    def networks(self) -> list[nn.Sequential]:
        """Return the members as torch modules in evaluation mode."""
        models = []
        for weights in self.members:
            model = network(self.design).eval()
            model.load_state_dict(weights)
            models.append(model)
        return models

    def save(self, path: Path) -> None:
        """Write a tensor that all members share once, as `shared/NAME`, and the others as `1/NAME` to `5/NAME`."""
        tensors = {}
        for name, first in self.members[0].items():
            if all(torch.equal(first, member[name]) for member in self.members):
                tensors[f"{SHARED}/{name}"] = first.contiguous()
                continue
            for number, member in enumerate(self.members, start=1):
                tensors[f"{number}/{name}"] = member[name].contiguous()
        metadata = {"format": FORMAT, "design": self.design.model_dump_json(), "origin": self.origin}
        metadata[CARD] = self.card.model_dump_json()
        with atomic(path, durable=True) as draft:
            save_file(tensors, draft, metadata)


def load_ensemble(path: Path) -> Ensemble:
    """Read what `Ensemble.save` wrote, in this release or an earlier one."""
    check_size(path)
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata["format"] not in READ_FORMATS:
            raise UserError(f"{path} has format {metadata['format']}, and this release reads {FORMAT}. Upgrade it.")
        design = Design.model_validate_json(metadata["design"])
        card = Card.model_validate_json(metadata.get(CARD, "{}"))
    except (SafetensorError, KeyError, ValidationError) as error:
        remedy = "Give a file from `fee model export`, or five .pth files."
        raise UserError(f"{path} is not an ensemble. {remedy}") from error
    shared = with_prefix(tensors, f"{SHARED}/")
    members = [shared | with_prefix(tensors, f"{number}/") for number in range(1, FOLDS + 1)]
    origin = metadata.get("origin", "")
    return Ensemble(with_authors_orientation(design, origin), members, origin, card)


def starting_weights(design: Design, path: Path, member: int = 0) -> Weights:
    """Return what a network of a design starts from: a whole member of the starter, or ImageNet's backbone."""
    if design.backbone == "starter":
        return load_ensemble(path).members[member % FOLDS]
    return imagenet_backbone(path)


def kept_scorer(path: Path) -> Scorer:
    """Return the scorer of an ensemble's file, which a process keeps from chunk to chunk until the file changes."""
    return _scorer(path, stamp(path))


@lru_cache(maxsize=1)
def _scorer(path: Path, version: object) -> Scorer:
    return Scorer(load_ensemble(path).networks())


def with_prefix(tensors: Weights, prefix: str) -> Weights:
    """Return the tensors whose names start with `prefix`, under the rest of their names."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def check_size(path: Path) -> None:
    """Refuse a file that is too large to hold networks of ours, before it is read into memory."""
    if path.stat().st_size > LARGEST_GIGABYTES << 30:
        raise UserError(f"{path} is larger than {LARGEST_GIGABYTES} GB, which no ensemble is.")
