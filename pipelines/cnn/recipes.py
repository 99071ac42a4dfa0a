"""The three recipes for training, as numbers. This module does not import torch."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

RecipeName = Literal["quick", "standard", "paper"]
Start = Literal["starter", "imagenet"]

FOLDS = 5
MEMBERS = [f"member_{number}" for number in range(1, FOLDS + 1)]  # Each fold gives the ensemble one network.
PAPER_FIELD = 44.17  # GM/c²: the 160 μas of the images of Ricarte et al., at the mass and distance of M87*


class Design(BaseModel):
    """What a network is, and how an image becomes its input. It is stored with the weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    pixels: int = Field(ge=32, le=512)
    """The side of the input."""
    zoom: float = Field(gt=0, le=1)
    """The central share of the field that is kept, along a side."""
    layers: int = Field(ge=2, le=4)
    """How many of the backbone's layers are used. ResNet-18 has four."""
    head: Literal["linear", "probe", "perceptron"]
    """A probe is a perceptron on a frozen backbone's features. The other heads are trained with the backbone."""
    backbone: Literal["resnet", "starter"] = "resnet"
    """ResNet-18, or the starter detector's much smaller network."""
    field: float | None = Field(default=None, gt=0)
    """The side in GM/c² to which images are cropped or padded. It is None for networks that learnt without a scale."""
    decades: float = 3.0
    """The dynamic range of the log stretch."""
    blur: float = 0.0
    """The FWHM in μas of a Gaussian blur before the stretch."""
    mirrored: bool = False
    """Whether the image is reflected in its diagonal from north-west to south-east."""


# The starter sees the same window as the one that an image's traits describe.
STARTER_DESIGN = Design(pixels=64, zoom=1, layers=3, head="probe", backbone="starter", field=24)


class Recipe(BaseModel):
    """How the networks of a run are trained. `trainers.py` has the class that follows each recipe."""

    model_config = ConfigDict(frozen=True)

    name: RecipeName
    design: Design
    span: float | None = None
    """How many GM/c² of the training images' field a ResNet sees. By default it sees all."""
    epochs: int
    batch: int
    learning_rate: float
    weight_decay: float
    dropout: float
    fewest_draws: int = 0
    most_draws: int = 0
    """The limits on the images drawn in an epoch. `paper` draws none at random, since it takes them all."""

    def design_for(self, field: float | None) -> Design:
        """Return the design for training images that are `field` GM/c² across, or whose files do not tell."""
        if self.design.backbone == "starter":
            return self.design
        if self.span is None:
            return self.design.model_copy(update={"field": field})
        field = field or PAPER_FIELD
        return self.design.model_copy(update={"field": field, "zoom": min(1, round(self.span / field, 3))})


IMAGENET_RECIPES: dict[RecipeName, Recipe] = {
    "quick": Recipe(
        name="quick",
        design=Design(pixels=64, zoom=1, layers=3, head="probe"),
        span=16,
        epochs=12,
        batch=128,
        learning_rate=3e-3,
        weight_decay=0.05,
        dropout=0.3,
        fewest_draws=2560,
        most_draws=10240,
    ),
    "standard": Recipe(
        name="standard",
        design=Design(pixels=96, zoom=1, layers=3, head="linear"),
        span=22,
        epochs=20,
        batch=32,
        learning_rate=5e-4,
        weight_decay=0.02,
        dropout=0.2,
        fewest_draws=448,
        most_draws=4000,
    ),
    # Section III of Ricarte et al.
    "paper": Recipe(
        name="paper",
        design=Design(pixels=224, zoom=1, layers=4, head="linear"),
        epochs=20,
        batch=32,
        learning_rate=1e-4,
        weight_decay=1e-4,
        dropout=0.3,
    ),
}

# The defaults. `paper` stays the paper's, and the others go on from the starter detector.
RECIPES = IMAGENET_RECIPES | {
    "quick": Recipe(
        name="quick",
        design=STARTER_DESIGN,
        epochs=12,
        batch=128,
        learning_rate=7e-4,
        weight_decay=0.05,
        dropout=0.1,
        fewest_draws=2560,
        most_draws=10240,
    ),
    "standard": Recipe(
        name="standard",
        design=STARTER_DESIGN.model_copy(update={"head": "perceptron"}),
        epochs=20,
        batch=32,
        learning_rate=1.5e-3,
        weight_decay=0.02,
        dropout=0.1,
        fewest_draws=1344,
        most_draws=4000,
    ),
}


def chosen_recipe(name: RecipeName, start: Start, epochs: int | None = None) -> Recipe:
    """Return a recipe that starts from the starter detector or from ImageNet, with its own epochs or others."""
    recipe = RECIPES[name] if start == "starter" else IMAGENET_RECIPES[name]
    return recipe.model_copy(update={"epochs": epochs or recipe.epochs})


# The scoring script of Ricarte et al. (computeAllLabels.py in ARRicarte/fee_classifier) reads an image with south up
# and turns it a quarter turn anticlockwise. Together these reflect our north-up image in a diagonal.
AUTHORS_DESIGN = RECIPES["paper"].design_for(PAPER_FIELD).model_copy(update={"mirrored": True})
STATE_DICT_ORIGIN = "from "  # The origin of an ensemble that was made of .pth files starts so, and then names them.


def with_authors_orientation(design: Design, origin: str) -> Design:
    """Return a stored design, mirrored if its networks came from .pth files. Format 1 did not record that."""
    if origin.startswith(STATE_DICT_ORIGIN):
        return design.model_copy(update={"mirrored": True})
    return design
