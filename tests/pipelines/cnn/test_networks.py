import json
from copy import deepcopy

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

import pipelines
from pipelines.cnn import library_pass
from pipelines.cnn.activation import activation_map
from pipelines.cnn.augmentation import cropped, oriented
from pipelines.cnn.fused_networks import Scorer
from pipelines.cnn.importing import import_ensemble
from pipelines.cnn.inputs import network_input
from pipelines.cnn.jobs import ImportSpec
from pipelines.cnn.network import part_index
from pipelines.cnn.recipes import AUTHORS_DESIGN, IMAGENET_RECIPES, MEMBERS, RECIPES
from pipelines.cnn.scores import staleness
from pipelines.cnn.trainers import starting_model
from pipelines.demo import SAMPLE
from pipelines.errors import UserError
from pipelines.images.image import Image
from pipelines.images.readers import read_image
from pipelines.jobs.launch import complete
from pipelines.practice.imager import THETA_G

PAPER = RECIPES["paper"]
FRAMES = sorted(SAMPLE.glob("mad-movie/*Rh1.0*228*"))[::20]


def plain_resnet(state, x):
    """ResNet-18 straight from its state dict."""

    def conv(name, norm, x, stride, pad):
        statistics = (state[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias"))
        return functional.batch_norm(functional.conv2d(x, state[f"{name}.weight"], None, stride, pad), *statistics)

    x = functional.max_pool2d(conv("conv1", "bn1", (x - 0.449) / 0.226, 2, 3).relu(), 3, 2, 1)
    for name in (f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)):
        down = f"{name}.downsample.0.weight" in state
        y = conv(f"{name}.conv2", f"{name}.bn2", conv(f"{name}.conv1", f"{name}.bn1", x, 1 + down, 1).relu(), 1, 1)
        x = (y + (conv(f"{name}.downsample.0", f"{name}.downsample.1", x, 2, 0) if down else x)).relu()
    return functional.linear(x.mean((2, 3)), state["fc.weight"], state["fc.bias"])[:, 0]


@pytest.fixture(scope="module")
def frames():
    return torch.stack([network_input(read_image(path), AUTHORS_DESIGN, THETA_G) for path in FRAMES])[:, None]


@pytest.fixture(scope="module")
def members(weights, frames):
    """Five networks whose probabilities on the frames spread over 0 to 1."""
    torch.manual_seed(0)
    built = [starting_model(PAPER.design, PAPER, weights).eval().requires_grad_(False) for _ in range(5)]
    for model in built:
        model.layer3[0].conv1.weight.mul_(1 + 0.05 * torch.randn(1))
        model.fc.weight.mul_(4 / model(frames).std())
        model.fc.bias.sub_(model(frames).mean() - 3)
    return built


@pytest.fixture(scope="module")
def state_dicts(members, tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    for number, model in enumerate(members):
        torch.save(model.state_dict(), folder / f"{number}.pth")
    return sorted(folder.iterdir())


def test_pretrained_weights_are_really_loaded(weights):
    published, model = load_file(weights), starting_model(PAPER.design, PAPER, weights).state_dict()
    assert torch.equal(model["conv1.weight"], published["conv1.weight"].mean(1, keepdim=True))
    others = [name for name in model if not name.startswith(("conv1", "fc"))]
    assert len(others) > 100 and all(torch.equal(model[name], published[name]) for name in others)


def test_all_eight_orientations_differ():
    image = torch.rand(1, 1, 6, 6)
    ours = {tuple(each.flatten().tolist()) for each in oriented(image.expand(8, -1, -1, -1), torch.arange(8))}
    assert ours == {
        tuple(np.rot90(side, turns).flatten().tolist())
        for side in (image[0, 0].numpy(), image[0, 0].numpy().T)
        for turns in range(4)
    }
    assert len(ours) == 8


def test_a_crop_keeps_70_to_100_percent_of_the_area():
    ramp = (torch.arange(200) + 0.5) / 200
    crops = cropped(
        torch.stack([ramp.expand(200, -1), ramp[:, None].expand(-1, 200)]).expand(300, -1, -1, -1),
        torch.default_generator,
    )
    area = (crops[:, 0, 100, 150] - crops[:, 0, 100, 50]) * (crops[:, 1, 150, 100] - crops[:, 1, 50, 100]) * 4
    assert 0.699 < area.min() < 0.72 and 0.95 < area.max() < 1.001


@pytest.mark.parametrize("recipe", [RECIPES["standard"], IMAGENET_RECIPES["standard"]])
def test_other_fields_and_pixel_shapes_are_resampled_to_the_training_set_s(recipe):
    def ring(rows, columns, width, height, theta_g):
        y, x = np.ogrid[:rows, :columns]
        radius = np.hypot((x - (columns - 1) / 2) * width - theta_g, (y - (rows - 1) / 2) * height) / theta_g
        return network_input(
            Image(i=np.exp(-((radius - 5) ** 2) / 3), pixel_size=(width, height)),
            recipe.design_for(44),
            theta_g,
        )

    usual = ring(160, 160, 1, 1, 160 / 44)
    for other in (ring(200, 200, 2, 2, 5.2), ring(200, 100, 3, 2, 5.2), ring(110, 110, 1, 1, 5.2)):
        assert (other - usual).abs().mean() < 0.02
    assert (ring(160, 160, 1, 1, 7) - usual).abs().mean() < 0.02 < usual.std()
    with pytest.raises(UserError, match="no photon ring"):
        network_input(Image(i=np.ones((90, 90))), recipe.design_for(None))


def test_fast_scoring_agrees_with_five_plain_passes(members, frames):
    plain = torch.stack([plain_resnet(model.state_dict(), frames) for model in members], 1).sigmoid().numpy()
    scorer = Scorer(members)
    assert scorer.shared == part_index(members[0], "layer3")
    assert abs(scorer.probabilities(frames) - plain).max() < 0.01
    early = scorer.probabilities(frames, consensus_only=True)
    assert ((early > 0.5).all(axis=1) == (plain > 0.5).all(axis=1)).all()
    assert np.isnan(early).any() and 0 < (plain > 0.5).all(axis=1).sum() < len(frames)

    members = deepcopy(members)
    members[2].bn1.running_mean.add_(0.1)  # As in networks trained with batch norm left on.
    assert (
        abs(
            Scorer(members).probabilities(frames)[:, 2]
            - plain_resnet(members[2].state_dict(), frames).sigmoid().numpy()
        ).max()
        < 0.01
    )


def test_torchvision_style_state_dicts_import_as_weights_only(members, frames, tmp_path):
    paths = [tmp_path / f"{number}.pth" for number in range(5)]
    for model, path in zip(members, paths, strict=True):
        torch.save(
            {f"resnet.{name}".replace("fc.", "fc.1."): value for name, value in model.state_dict().items()}, path
        )
    assert torch.allclose(import_ensemble(paths).networks()[3](frames[:2]), members[3](frames[:2]))
    torch.save(members[0].state_dict() | {"conv1.weight": torch.zeros(64, 3, 7, 7)}, paths[0])
    with pytest.raises(UserError, match=r"conv1\.weight does not fit"):
        import_ensemble(paths)
    torch.save(members[0], paths[0])  # A whole pickled module would have to run code to load.
    with pytest.raises(UserError, match="state dict"):
        import_ensemble(paths)


def test_paper_size_networks_give_the_bands_before_the_other_probabilities(state_dicts, tmp_path, monkeypatch):
    monkeypatch.setattr(library_pass, "BANDS_FIRST", 1)
    project = pipelines.create_project(tmp_path / "project")
    project.add(*FRAMES)
    early = []

    def look(stage, *_):
        if stage == "Scoring":
            early.append(project.table("scores"))

    complete(project, ImportSpec(files=state_dicts), look)
    final = project.table("scores")
    assert early[0]["consensus"].equals(final["consensus"]) and set(final["consensus"]) == {0, 1}
    assert early[0]["probability"].isna().any() and final["probability"].notna().all()


def test_scoring_turns_tf32_off(members):
    torch.backends.cudnn.allow_tf32 = True
    torch.backends.cuda.matmul.allow_tf32 = True
    Scorer(members[:2])
    assert "tf32" not in (torch.backends.cudnn.conv.fp32_precision, torch.backends.cuda.matmul.fp32_precision)


def as_the_authors_score(member, path):
    """Their script takes ipole's array with y first, stretches it, and scores it after a quarter turn."""
    with h5py.File(path) as file:
        intensity = file["pol"][..., 0].T
    stretched = 1 + np.log10(np.maximum(intensity / intensity.max(), 1e-3)) / 3
    turned = torch.tensor(np.rot90(stretched).copy(), dtype=torch.float32)[None, None]
    resized = functional.interpolate(turned, 224, mode="bilinear", antialias=True)
    return plain_resnet(member.state_dict(), resized).sigmoid().item()


def as_format_1(run):
    """Rewrite an imported run as the first release stored it, which knew no mirror and kept scores by content id."""
    about = json.loads((run.folder / "about.json").read_text())
    del about["design"]["mirrored"], about["unused_labels"]
    (run.folder / "about.json").write_text(json.dumps(about))
    metadata = {"format": "1", "design": json.dumps(about["design"]), "origin": about["origin"]}
    tensors = {name: tensor.clone() for name, tensor in load_file(run.folder / "ensemble.safetensors").items()}
    save_file(tensors, run.folder / "ensemble.safetensors", metadata)
    (run.folder / "validity.json").unlink()
    for path in run.folder.glob("scores/*"):
        pd.read_parquet(path)[["image_id"]].assign(**dict.fromkeys(MEMBERS, np.float32(0.123))).to_parquet(path)


def test_imported_state_dicts_score_what_their_authors_script_does(members, state_dicts, tmp_path):
    project = pipelines.create_project(tmp_path / "project")
    project.add(*FRAMES[3:6])
    run = project.import_model(*state_dicts)
    theirs = [as_the_authors_score(members[0], path) for path in project.table("scores")["path"]]
    assert project.table("scores")["member_1"].tolist() == pytest.approx(theirs, abs=1e-3)

    as_format_1(run)
    project = pipelines.open_project(project.root)
    assert project.table("scores")["member_1"].isna().all() and "3 images not scored" in staleness(project)
    project.score()
    assert project.table("scores")["member_1"].tolist() == pytest.approx(theirs, abs=1e-3)

    spot = np.full((96, 96), 1e-4)
    spot[10:25, 10:25] = 1  # North-east, which the mirror takes to south-west.
    images = [Image(i=pixels, pixel_size=(160 / 96, 160 / 96)) for pixels in (spot * 0, spot)]
    plain, spotted = (activation_map(project, image, THETA_G) for image in images)
    change = abs(spotted - plain)
    assert change[:48, :48].sum() > change[48:, 48:].sum()
