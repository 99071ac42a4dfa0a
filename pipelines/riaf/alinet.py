"""Train ALINet: a variational autoencoder with an image and a parameter decoder, and the inverse network."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

from pipelines.errors import UserError
from pipelines.files import atomic
from pipelines.jobs.progress import Progress, silent
from pipelines.riaf.basis import coefficients, fit_basis
from pipelines.riaf.library import read_library
from pipelines.riaf.space import HIGH, LOW, Depth, features

BASIS, LATENT, BATCH = 192, 16, 256
VARIATIONAL = 1e-7  # the weight of the Kullback-Leibler term: small, since the images have no noise


def perceptron(*widths: int) -> nn.Sequential:
    layers = [part for before, after in pairwise(widths) for part in (nn.Linear(before, after), nn.SiLU())]
    return nn.Sequential(*layers[:-1])


class Alinet(nn.Module):
    """Images enter and leave as coefficients of the basis, so the decoder's last layer is linear in the image."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.encoder = perceptron(size, 192, 192, 2 * LATENT)
        self.inverse = perceptron(9, 128, 128, LATENT)
        self.decoder = perceptron(LATENT, 192, 192, 256, size)
        self.reader = perceptron(LATENT, 128, 128, 5)

    def loss(self, traits: Tensor, points: Tensor, seen: Tensor, image: Tensor, scale: Tensor) -> Tensor:
        """A quarter of the batch goes through the encoder too: the fit uses only the other path."""
        few = len(traits) // 4
        mean, log_variance = self.encoder(seen[:few]).chunk(2, dim=1)
        log_variance = log_variance - 10
        latent, drawn = self.inverse(traits), mean + torch.randn_like(mean) * (log_variance / 2).exp()
        errors = (self.decoder(torch.cat([latent, drawn])) * scale - torch.cat([image, image[:few]])).square().sum(1)
        divergence = (mean.square() + log_variance.exp() - log_variance).sum(1).mean() / 2
        reading = (self.reader(drawn) - points[:few]).norm(dim=1).mean()
        agreement = (mean - latent[:few].detach()).norm(dim=1).mean()
        fit, reconstruction = errors[:-few].mean().sqrt(), errors[-few:].sqrt().mean()
        return fit + 0.02 * reconstruction + 2e-3 * reading + 2e-3 * agreement + VARIATIONAL * divergence


def train_surrogate(
    library: Path, depth: Depth, output: Path, *, steps: int = 8000, seed: int = 0, progress: Progress = silent
) -> None:
    """Train on a traced library, and write the weights that `Surrogate` reads."""
    progress("Finding the basis", 0, 0)
    points, images = read_library(library, depth)
    if len(points) < 64 or steps < 1:
        raise UserError("Training needs at least 64 images and one step. Trace a larger library.")
    mean, basis = fit_basis(images, min(BASIS, len(points) // 2))
    image = torch.from_numpy(coefficients(images, mean, basis))
    del images
    spread = image.std(0)
    scale, sight = (spread * spread[0]).sqrt(), spread**0.6 * spread[0] ** 0.4  # of outputs, and of inputs
    unit = torch.from_numpy(((2 * points - LOW - HIGH) / (HIGH - LOW)).astype(np.float32))
    data = torch.from_numpy(features(points)), unit, image / sight, image
    torch.manual_seed(seed)
    model = Alinet(len(basis))
    optimizers = _optimizers(model)
    rates = [optimizer.param_groups[0]["lr"] for optimizer in optimizers]
    for step in range(steps):
        rows = torch.randint(len(points), (BATCH,))
        model.zero_grad()
        model.loss(*(part[rows] for part in data), scale).backward()  # type: ignore[call-arg]
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.param_groups[0]["lr"] = rate * min(step / 100 + 0.01, (1 - step / steps) ** 1.5)
            optimizer.step()
        progress("Training", step + 1, steps)
    with torch.no_grad():
        model.get_parameter("encoder.0.weight").div_(sight)
        hidden = nn.functional.pad(model.decoder[:-1](model.inverse(data[0])), (0, 1), value=1).double()
        ridge = 1e-9 * len(hidden) * torch.eye(hidden.shape[1])
        last = torch.linalg.solve(hidden.T @ hidden + ridge, hidden.T @ image.double()).T.float()
        model.decoder[-1].load_state_dict({"weight": last[:, :-1], "bias": last[:, -1]})
    tensors = {name: value.numpy() for name, value in model.state_dict().items()}
    about = {"depth": depth, "images": str(len(points)), "steps": str(steps), "seed": str(seed)}
    with atomic(output) as draft:
        save_file(tensors | {"mean": mean, "basis": basis.astype(np.float16)}, draft, about)


def _optimizers(model: Alinet) -> list[torch.optim.Optimizer]:
    """Muon's orthogonalised steps fit the hidden layers of the fit's path several times closer than Adam's."""
    hidden = [layer.weight for layer in (model.inverse[2], model.decoder[2], model.decoder[4], model.decoder[6])]
    others = [parameter for parameter in model.parameters() if all(parameter is not weight for weight in hidden)]
    return [
        torch.optim.Muon(hidden, 6e-3, weight_decay=0, ns_steps=4),  # type: ignore[arg-type]
        torch.optim.Adam(others, 3e-3, betas=(0.9, 0.99), fused=True),
    ]
