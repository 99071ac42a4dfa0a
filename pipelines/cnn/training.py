"""The one training loop. It trains one fold, and goes on from its checkpoint after a kill."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pipelines.cnn.devices import device, half, mixed_precision
from pipelines.cnn.inputs import ORIENTATIONS, cropped, jittered, oriented
from pipelines.cnn.network import FROZEN
from pipelines.cnn.recipes import Recipe
from pipelines.files import atomic

Tensors = dict[str, Tensor]


class Fold:
    """`inputs` are images [n, 1, pixels, pixels], or for a model that is only a head, features [n, orientation, f]."""

    def __init__(self, model: nn.Sequential, recipe: Recipe, inputs: Tensor, rows: pd.DataFrame, fold: int) -> None:
        self.recipe, self.inputs, self.fold = recipe, inputs, fold
        self.is_head = inputs.ndim == 3
        self.device = torch.device("cpu") if self.is_head else device()
        self.model = model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.frozen = [part for name, part in model.named_children() if name in FROZEN]
        for part in self.frozen:
            part.requires_grad_(False)
        self.fee, self.weight = (torch.tensor(rows[name].to_numpy(), dtype=torch.float32) for name in ("fee", "weight"))
        held = torch.tensor((rows["fold"] == fold).to_numpy())
        self.training, self.held = (~held).nonzero()[:, 0], held.nonzero()[:, 0]
        mass = self.weight[self.training]
        self.fee_weight = (mass @ (1 - self.fee[self.training])) / (mass @ self.fee[self.training])
        adam = torch.optim.Adam if recipe.exhaustive else torch.optim.AdamW
        learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = adam(learning, recipe.rate, weight_decay=recipe.decay, fused=True)
        self.scaler = torch.GradScaler(self.device.type, enabled=half() == torch.float16 and not self.is_head)

    def train(self, folder: Path, seed: int, step: Callable[[float], None]) -> Tensors:
        """The weights to keep: the last epoch's, or for an exhaustive recipe those of least validation loss.

        `step` is told the share that is done. The curves go to history-N.json as they grow.
        """
        kept: Tensors = {}
        checkpoint, history = folder / f"checkpoint-{self.fold}.safetensors", []
        curves = folder / f"history-{self.fold}.json"
        if checkpoint.exists():
            epochs, kept = self._restore(load_file(checkpoint))
            history = json.loads(curves.read_text())[:epochs]
        for epoch in range(len(history), self.recipe.epochs):
            torch.manual_seed(seed * 100_003 + self.fold * 1009 + epoch)
            record = self._epoch(epoch, step) | self._validate()
            if not self.recipe.exhaustive or all(record["held_loss"] < past["held_loss"] for past in history):
                kept = {name: value.cpu().contiguous().clone() for name, value in self.model.state_dict().items()}
            history.append({"fold": self.fold + 1, "epoch": epoch + 1} | record)
            with atomic(curves) as draft:
                draft.write_text(json.dumps(history))
            if not self.is_head:
                with atomic(checkpoint) as draft:
                    save_file(self._state(epoch + 1, kept), draft)
        return kept

    def _draws(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Batches of rows, their orientations and their weights."""
        mass = self.weight[self.training]
        if self.recipe.exhaustive:
            order = torch.randperm(len(mass) * ORIENTATIONS)
            chosen, turns, weights = order // ORIENTATIONS, order % ORIENTATIONS, (mass / mass.mean())[order // 8]
        else:  # Even steps through the summed weights: one random variant of each snapshot.
            count = min(max(round(float(mass.sum())), self.recipe.draws[0]), self.recipe.draws[1])
            count = self.recipe.batch * math.ceil(count / self.recipe.batch)
            places = (torch.randperm(count) + torch.rand(count)) / count * mass.sum()
            chosen = torch.searchsorted(mass.cumsum(0), places).clamp(max=len(mass) - 1)
            turns, weights = torch.randint(ORIENTATIONS, (count,)), torch.ones(count)
        return zip(*(part.split(self.recipe.batch) for part in (self.training[chosen], turns, weights)), strict=True)

    def _epoch(self, epoch: int, step: Callable[[float], None]) -> dict[str, float]:
        self.model.train()
        for part in self.frozen:
            part.eval()
        draws, totals = list(self._draws()), torch.zeros(3, device=self.device)
        for number, (rows, turns, weights) in enumerate(draws):
            done = (epoch + (number + 0.5) / len(draws)) / self.recipe.epochs
            if not self.recipe.exhaustive:
                rate = self.recipe.rate * min(done / 0.08, math.cos(math.pi / 2 * done) ** 2)
                self.optimizer.param_groups[0]["lr"] = rate
            if self.is_head:
                batch = self.inputs[rows, turns % self.inputs.shape[1]].float()
            else:
                vary = cropped if self.recipe.exhaustive else jittered
                batch = vary(oriented(self._images(rows), turns.to(self.device)), torch.default_generator)
            loss, right = self._judge(batch, rows, weights)
            self.optimizer.zero_grad()
            self.scaler.scale(loss / len(rows)).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            totals += torch.stack([loss.detach(), right, weights.sum().to(self.device)])
            step(done)
        return dict(zip(("loss", "accuracy"), (totals[:2] / totals[2]).tolist(), strict=True))

    @torch.no_grad()
    def _validate(self) -> dict[str, float]:
        self.model.eval()
        held, totals = self.held, torch.zeros(2, device=self.device)
        if not self.recipe.exhaustive:  # These only draw a curve.
            held = held[:: 1 if self.is_head else max(1, len(held) // 112)]
        for rows in held.split(4096 if self.is_head else 64):
            batch = self.inputs[rows, 0].float() if self.is_head else self._images(rows)
            totals += torch.stack(self._judge(batch, rows, self.weight[rows]))
        return dict(zip(("held_loss", "held_accuracy"), (totals.cpu() / self.weight[held].sum()).tolist(), strict=True))

    def _images(self, rows: Tensor) -> Tensor:
        return self.inputs[rows].to(self.device, torch.float32)

    def _judge(self, batch: Tensor, rows: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The weighted sums of the loss (Eq. 2 of Ricarte et al.) and of the right answers."""
        with mixed_precision(wanted=not self.is_head):
            logits = self.model(batch)[:, 0].float()
        fee, weights, ratio = (x.to(self.device) for x in (self.fee[rows], weights, self.fee_weight))
        loss = binary_cross_entropy_with_logits(logits, fee, weights, pos_weight=ratio, reduction="sum")
        return loss, weights @ ((logits > 0) == fee).float()

    def _state(self, epochs: int, kept: Tensors) -> Tensors:
        moments = self.optimizer.state_dict()["state"]
        state = {f"adam/{index}/{name}": value for index, of in moments.items() for name, value in of.items()}
        state |= {f"model/{name}": value for name, value in self.model.state_dict().items()}
        state |= {f"kept/{name}": value for name, value in kept.items() if self.recipe.exhaustive}
        return {name: value.cpu().contiguous() for name, value in state.items()} | {"epochs": torch.tensor(epochs)}

    def _restore(self, state: Tensors) -> tuple[int, Tensors]:
        def under(prefix: str) -> Tensors:
            return {name.removeprefix(prefix): value for name, value in state.items() if name.startswith(prefix)}

        self.model.load_state_dict(under("model/"))
        for index, parameter in enumerate(self.optimizer.param_groups[0]["params"]):
            # The fused optimizer walks memory in order, so its moments must be laid out as their parameter is.
            self.optimizer.state[parameter] = {
                name: value.to(self.device) if name == "step" else torch.empty_like(parameter).copy_(value)
                for name, value in under(f"adam/{index}/").items()
            }
        return int(state["epochs"]), under("kept/") or under("model/")
