"""Train the starter's one backbone and five heads."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from pipelines.cnn.devices import device, mixed_precision
from pipelines.cnn.ensemble import Ensemble
from pipelines.cnn.network import STARTER_WIDTHS, head, network, part_index
from pipelines.cnn.recipes import FOLDS, STARTER_DESIGN
from pipelines.cnn.tilt import tilt_of
from pipelines.files import atomic
from pipelines.jobs.progress import Progress
from starter.material import HIDDEN_BEYOND, Material
from starter.variants import glowing, roughened, turbulence_textures, turned

BATCH = 64
STEPS_A_STAGE = 250  # A checkpoint follows each stage.
LEARNING_RATE = 4e-3

# Behind a bright glow a cavity hardly shows, and the network learns to take any lopsided glow for one. So in the last
# stages, which have a schedule of their own, only RIAFs glow.
FIRST_STAGES = 32
LAST_STAGES = 6
LAST_PACE = 0.4  # times the learning rate

CAVITY_WEIGHT = 4.0  # of the loss on the places of cavities, beside that on the labels
MAP_CELLS = 2  # along each side of a cell of the last layer
WEIGHT_DECAY = 0.05
DROPOUT = 0.1
WARM_UP = 0.05

# The share of the draws that each kind and class of image gets.
SHARES = {
    ("grmhd", 1): 0.13,
    ("grmhd", 0): 0.15,
    ("practice", 1): 0.26,
    ("practice", 0): 0.35,
    ("sane", 0): 0.05,
    ("riaf", 0): 0.04,
    ("broad", 0): 0.02,
}
EDGE_ON_WEIGHT = 2.0  # Edge-on views are few, and their dark midplane is easily taken for a cavity.


class Starter(nn.Module):
    """The backbone, a head for each member of the ensemble, and a map of cavities that only serves training.

    A label is one bit. To map the cavity, the backbone must learn its shape, which carries over to other images.
    """

    def __init__(self) -> None:
        super().__init__()
        whole = network(STARTER_DESIGN)
        self.backbone = whole[: part_index(whole, "pool")]
        self.pool = whole.pool
        self.heads = nn.ModuleList(head(STARTER_DESIGN, dropout=DROPOUT) for _ in range(FOLDS))
        self.mapper = nn.Sequential(nn.Conv2d(STARTER_WIDTHS[-1], MAP_CELLS**2, 1), nn.PixelShuffle(MAP_CELLS))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of a FEE [image, member] and of a cavity [image, 1, row, column]."""
        with mixed_precision():
            maps = self.backbone(images).float()
        features = self.pool(maps)
        return torch.cat([one(features) for one in self.heads], dim=1), self.mapper(maps)

    def ensemble(self) -> Ensemble:
        weights = [self.backbone.state_dict() | one.state_dict() for one in self.heads]
        return Ensemble(STARTER_DESIGN, [{name: value.cpu() for name, value in each.items()} for each in weights])


class Optimizer:
    """Muon for the kernels of the residual blocks, and AdamW for all other parameters."""

    def __init__(self, model: Starter) -> None:
        self.model = model
        blocks = {name: tensor for name, tensor in model.named_parameters() if "layer" in name and tensor.ndim == 4}
        others = [tensor for name, tensor in model.named_parameters() if name not in blocks]
        self.kernels = list(blocks.values())
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
        ]

    def descend(self, loss: Tensor, pace: float) -> None:
        """Take one step, at `pace` times the full learning rate."""
        self.model.zero_grad()
        loss.backward()
        for matrix, kernel in zip(self.matrices, self.kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = LEARNING_RATE * pace
            part.step()


def trained(material: Material, checkpoint: Path, progress: Progress) -> Ensemble:
    """Return the trained ensemble, going on from the checkpoint if there is one."""
    labelled = material.where(material.rows["fee"].notna())
    rows = labelled.rows
    inputs = torch.from_numpy(labelled.inputs)[:, None]
    cavities = torch.from_numpy(labelled.cavities)[:, None]
    fee = torch.tensor(rows["fee"].to_numpy(), dtype=torch.float32)
    is_smooth = torch.tensor(labelled.is_smooth)
    is_riaf = torch.tensor((rows["kind"] == "riaf").to_numpy())
    chances = _chances(rows)
    votes = _bootstrap_weights(rows)
    textures = turbulence_textures()

    torch.manual_seed(0)
    model = Starter().to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    first_stage = 0
    if checkpoint.exists():
        saved = load_file(checkpoint)
        first_stage = int(saved.pop("stages"))
        model.load_state_dict(saved)

    stages = FIRST_STAGES + LAST_STAGES
    for stage in range(first_stage, stages):
        # Each stage has its own seed and optimizer, so that a resumed training ends as an unbroken one does.
        torch.manual_seed(stage)
        optimizer = Optimizer(model)
        may_glow = is_riaf | (stage < FIRST_STAGES)
        draws = torch.multinomial(chances, BATCH * STEPS_A_STAGE, replacement=True)
        for step, drawn in enumerate(draws.split(BATCH)):
            images = glowing(roughened(inputs[drawn].float(), is_smooth[drawn], textures), may_glow[drawn])
            images, truth = turned(images, cavities[drawn].float())
            logits, maps = (output.cpu() for output in model(images.to(device())))
            loss = functional.binary_cross_entropy_with_logits(logits, fee[drawn, None].expand_as(logits), votes[drawn])
            optimizer.descend(loss + CAVITY_WEIGHT * _map_loss(maps, truth), _pace(stage, step))
        state = {name: value.cpu().contiguous() for name, value in model.state_dict().items()}
        with atomic(checkpoint) as draft:
            save_file(state | {"stages": torch.tensor(stage + 1)}, draft)
        progress(f"Training {checkpoint.stem}", stage + 1, stages)
    return model.ensemble()


def _pace(stage: int, step: int) -> float:
    """Return the share of the full learning rate. It also rises over the first steps of each stage's new optimizer."""
    place = stage + (step + 0.5) / STEPS_A_STAGE
    peak = min(1, (step + 1) / 8)
    done = place / FIRST_STAGES
    if stage >= FIRST_STAGES:
        peak *= LAST_PACE
        done = (place - FIRST_STAGES) / LAST_STAGES
    return peak * min(done / WARM_UP, math.cos(math.pi / 2 * done) ** 2)


def _as_matrix(kernel: Tensor) -> Tensor:
    """Return a view [output channel, all else] of a kernel that is stored with its channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _map_loss(logits: Tensor, cavities: Tensor) -> Tensor:
    """Return the mean cross-entropy of maps [image, 1, row, column]. An unknown cavity is NaN, and adds no loss."""
    truth = functional.adaptive_avg_pool2d(cavities, logits.shape[-1])
    return functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), truth.isfinite().float())


def _chances(rows: pd.DataFrame) -> Tensor:
    """Return each row's chance of being drawn."""
    sizes = rows.groupby(["kind", "fee"])["fee"].transform("size")
    shares = [SHARES[group] for group in zip(rows["kind"], rows["fee"], strict=True)]
    is_edge_on = tilt_of(rows["inclination"]) > HIDDEN_BEYOND
    return torch.tensor(shares / sizes.to_numpy() * np.where(is_edge_on, EDGE_ON_WEIGHT, 1))


def _bootstrap_weights(rows: pd.DataFrame) -> Tensor:
    """Return the weights [row, member]. Each head weighs each 50 t_g of a flow differently, so that the five differ."""
    block = rows.groupby(["simulation", rows["time"] // 50]).ngroup().to_numpy()
    weights = np.random.default_rng(0).exponential(size=(block.max() + 1, FOLDS))
    return torch.tensor(weights[block], dtype=torch.float32)
