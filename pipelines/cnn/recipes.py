"""The three recipes, as numbers. Importing this costs nothing."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

RecipeName = Literal["quick", "standard", "paper"]
FOLDS = 5
MEMBERS = [f"member_{number}" for number in range(1, FOLDS + 1)]
PAPER_FIELD = 44.17  # M: 160 μas at M87*


class Design(BaseModel):
    """What a network is and what it sees. It is stored with the weights."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    pixels: int = Field(ge=32, le=512)  # a side of the input
    zoom: float = Field(gt=0, le=1)  # the central part of the field that is kept, along a side
    layers: int = Field(ge=2, le=4)  # of ResNet-18's four
    head: Literal["linear", "probe"]
    field: float | None = Field(default=None, gt=0)  # M: the side of the training images, where their files tell
    decades: float = 3.0
    blur: float = 0.0  # FWHM, μas


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True)

    design: Design
    span: float | None = None  # M: what the network sees of a field of known size; otherwise, `design.zoom` of it
    epochs: int
    batch: int
    rate: float
    decay: float
    dropout: float
    exhaustive: bool = False  # every orientation of every image in an epoch, at a fixed rate; the best epoch is kept
    draws: tuple[int, int] = (1, 1)  # otherwise, the least and most images drawn in an epoch

    def design_for(self, field: float | None) -> Design:
        """For training images that are `field` M across."""
        zoom = min(1, round(self.span / field, 3)) if field and self.span else self.design.zoom
        return self.design.model_copy(update={"field": field, "zoom": zoom})


RECIPES: dict[RecipeName, Recipe] = {
    "quick": Recipe(
        design=Design(pixels=64, zoom=0.45, layers=3, head="probe"),
        span=16,
        epochs=12,
        batch=128,
        rate=3e-3,
        decay=0.05,
        dropout=0.3,
        draws=(2560, 10240),
    ),
    "standard": Recipe(
        design=Design(pixels=96, zoom=0.55, layers=3, head="linear"),
        span=22,
        epochs=20,
        batch=32,
        rate=5e-4,
        decay=0.02,
        dropout=0.2,
        draws=(448, 4000),
    ),
    "paper": Recipe(
        design=Design(pixels=224, zoom=1, layers=4, head="linear"),
        epochs=20,
        batch=32,
        rate=1e-4,
        decay=1e-4,
        dropout=0.3,
        exhaustive=True,
    ),
}
