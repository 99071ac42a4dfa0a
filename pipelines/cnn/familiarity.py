"""A detector's range of validity: the cameras, scales and appearances of the images that it learnt from."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from pipelines.cnn.tilt import tilt_of
from pipelines.cnn.traits import APPEARANCES, SPAN, Traits, has_scale
from pipelines.numerics.arrays import Floats

EDGE_ON = 90.0  # degrees from face-on
TILT_TOLERANCE = 15.0  # degrees from the nearest camera that trained
PITCH_TOLERANCE = 1.25  # times the coarsest pixel that trained
HARMLESS_PITCH = 0.75  # GM/c²; pixels this fine resolve any cavity
SIDE_TOLERANCE = 0.85  # times the narrowest field that trained
SHARPNESS_TOLERANCE = 0.5  # times that of the most blurred images that trained
BLUNT_SHARPNESS = 0.6  # times the sharpness that is asked of other images

LEAST_SPREAD = 0.02  # of each trait, so that a difference which no eye would see is never strange
USUAL_SHARE = 0.99  # of held-out images; the limit is `MARGIN` times the distance within which they lie
MARGIN = 1.15

# Why an image gets no verdict. Each phrase follows a count of images.
REASONS = {
    "no scale": "with no θ_g, and no photon ring to find the scale from",
    "camera": "seen from another inclination",
    "scale": "with coarser pixels or a narrower field",
    "appearance": "unlike its training images",
    "edge-on": "of a movie seen so near edge-on that most cavities would be missed",
}

ByTrait = Field(min_length=APPEARANCES, max_length=APPEARANCES)
Vector = Annotated[list[FiniteFloat], ByTrait]


class Cloud(BaseModel):
    """A Gaussian round the appearances of one class of training images."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    mean: Vector
    whitening: Annotated[list[Vector], ByTrait]
    """The matrix that turns a difference from the mean into a vector whose length is 1 at the limit."""

    def distance(self, appearance: Floats) -> Floats:
        """Return the Mahalanobis distance of each row of [image, trait], in units of the limit."""
        return np.linalg.norm((appearance - self.mean) @ np.array(self.whitening), axis=1)


class Validity(BaseModel):
    """Where a detector gives a verdict."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tilts: list[FiniteFloat]
    """The training cameras' angles from face-on, in degrees. It is empty if some were not known."""
    steepest: FiniteFloat = EDGE_ON
    """The angle from face-on, in degrees, beyond which it is known to miss eruptions."""
    coarsest: FiniteFloat
    """The largest pixel that is accepted, in GM/c²."""
    narrowest: FiniteFloat
    """The smallest field that is accepted, in GM/c²."""
    bluntest: FiniteFloat
    """The least sharpness that is accepted."""
    clouds: Annotated[list[Cloud], Field(min_length=1)]
    blunt_clouds: list[Cloud] = []
    """Those of optically thick or broad flows. Their ring is faint or hidden, so less sharpness is asked of them."""

    def strangeness(self, traits: Traits) -> Floats:
        """Return each image's distance from the nearer class, or how blurred it is if that is more.

        It is over 1 for an unfamiliar image, and infinite for one of unknown scale.
        """
        nearest = np.min([cloud.distance(traits["appearance"]) for cloud in self.clouds], axis=0)
        blurring = self.bluntest / np.maximum(traits["sharpness"], 1e-9)
        found = np.maximum(nearest, blurring)
        for cloud in self.blunt_clouds:
            as_blunt = np.maximum(cloud.distance(traits["appearance"]), BLUNT_SHARPNESS * blurring)
            found = np.minimum(found, as_blunt)
        return np.where(has_scale(traits), found, np.inf)

    def measures(self, traits: Traits) -> dict[str, Floats]:
        """Return each image's `strangeness`, `pitch` and `side`, which `reasons` judges."""
        return {"strangeness": self.strangeness(traits), "pitch": traits["pitch"], "side": traits["side"]}

    def reasons(self, images: pd.DataFrame) -> pd.Series:
        """Return the key in `REASONS` of why each image is unfamiliar, or empty text where it is not.

        The table has `strangeness`, `pitch`, `side` and `inclination`. What is NaN there gives no reason.
        """
        is_other_camera = np.zeros(len(images), bool)
        if self.tilts:
            inclinations, places = np.unique(images["inclination"].to_numpy(float), return_inverse=True)
            nearest = abs(tilt_of(inclinations)[:, None] - self.tilts).min(axis=1)
            is_other_camera = nearest[places] > TILT_TOLERANCE
        applies = {
            "no scale": np.isinf(images["strangeness"]),
            "camera": is_other_camera,
            "scale": (images["pitch"] > self.coarsest) | (images["side"] < self.narrowest),
            "appearance": images["strangeness"] > 1,
        }
        codes = np.select(list(applies.values()), range(1, len(applies) + 1))
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index(["", *REASONS])), images.index)

    def with_edge_on_movies(self, reasons: pd.Series, images: pd.DataFrame) -> pd.Series:
        """Return the reasons, with `edge-on` for the other images of any movie that is seen from beyond `steepest`.

        Statistics would count each hidden eruption there as none. A still keeps the verdict on what it shows. The table
        has `inclination`, `time` and `simulation`, and a movie is a simulation with more than one time.
        """
        is_steep = tilt_of(images["inclination"]).round() > self.steepest
        if not is_steep.any():
            return reasons
        is_movie = images.groupby("simulation")["time"].transform("nunique") > 1
        return reasons.mask(is_movie & is_steep & (reasons == ""), "edge-on")

    def words(self) -> str:
        """Return the range in whole sentences."""
        grid = f"pixels of at most {self.coarsest:.2g} GM/c² and a field of at least {self.narrowest:.0f} GM/c²"
        usual = f"It gives a verdict on images that look like its training images, with {grid}{self._cameras()}."
        if self.steepest == EDGE_ON:
            return usual
        return f"{usual} It gives none on a movie that is seen from over {self.steepest:.0f}°."

    def _cameras(self) -> str:
        spans: list[list[float]] = []
        for angle in sorted(self.tilts):
            if not spans or angle - TILT_TOLERANCE > spans[-1][-1]:
                spans.append([max(angle - TILT_TOLERANCE, 0), 0])
            spans[-1][-1] = min(angle + TILT_TOLERANCE, 90)
        if not spans:
            return ""
        return ", seen " + " or ".join(f"{low:.0f}° to {high:.0f}°" for low, high in spans) + " from face-on"


def fit_validity(traits: Traits, rows: pd.DataFrame) -> Validity:
    """Return the range of training images, of which `rows` has `fee`, `fold` and `inclination`.

    Each class has its own cloud, so that eruptions, the rarer and more varied class, are not marked more often.
    """
    classes = rows.groupby("fee").indices.values()
    folds = rows["fold"].to_numpy()
    tilts = tilt_of(rows["inclination"])
    return Validity(
        tilts=[] if np.isnan(tilts).any() else np.unique(tilts.round()).tolist(),
        coarsest=max(PITCH_TOLERANCE * float(traits["pitch"].max()), HARMLESS_PITCH),
        narrowest=SIDE_TOLERANCE * min(float(traits["side"].min()), SPAN),
        bluntest=SHARPNESS_TOLERANCE * float(np.quantile(traits["sharpness"], 1 - USUAL_SHARE)),
        clouds=[calibrated_cloud(traits["appearance"][members], folds[members]) for members in classes],
    )


def calibrated_cloud(appearance: Floats, folds: np.ndarray, *, share: float = USUAL_SHARE) -> Cloud:
    """Return the cloud of some images, with a limit from how far a `share` of each fold lies from the others."""
    distances = _cloud(appearance).distance(appearance)
    for fold in np.unique(folds):
        is_held = folds == fold
        if not is_held.all():
            distances[is_held] = _cloud(appearance[~is_held]).distance(appearance[is_held])
    typical = np.sqrt(appearance.shape[1])  # the distance of a Gaussian's own draws
    return _cloud(appearance, limit=MARGIN * max(float(np.quantile(distances, share)), typical))


def _cloud(appearance: Floats, limit: float = 1.0) -> Cloud:
    covariance = np.cov(appearance, rowvar=False, bias=True) + LEAST_SPREAD**2 * np.eye(appearance.shape[1])
    whitening = np.linalg.cholesky(np.linalg.inv(covariance)) / limit
    return Cloud(mean=appearance.mean(axis=0, dtype=float).round(5).tolist(), whitening=whitening.round(5).tolist())
