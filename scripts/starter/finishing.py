"""Calibrate the starter's probabilities, and find its range of validity."""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from pipelines.cnn.ensemble import Ensemble
from pipelines.cnn.familiarity import Validity, calibrated_cloud, fit_validity
from pipelines.cnn.fused_networks import Scorer
from pipelines.cnn.recipes import FOLDS
from pipelines.numerics.arrays import Floats
from starter.material import Material, joined
from starter.variants import roughened, turbulence_textures, turned

SUREST = 1e-6  # the nearest that a probability is taken to be to 0 or 1
STEEPEST = 60.0  # degrees from face-on, beyond which it missed most eruptions of validation flows
OPAQUE_BELOW = 1.5  # times the least sharpness; a RIAF that is blunter than this counts as optically thick
OPAQUE_SHARE = 0.5  # of those that their cloud must hold. It is tight, since a blurred image looks much like one.


def probabilities(ensemble: Ensemble, material: Material) -> Floats:
    """Return P(FEE) [image, member]."""
    return Scorer(ensemble.networks()).probabilities(torch.from_numpy(material.inputs).float()[:, None])


def calibrated(ensemble: Ensemble, unseen: Material) -> Ensemble:
    """Return the ensemble with its logits scaled and shifted to fit labels that it did not learn (Platt scaling)."""
    labelled = unseen.where(unseen.rows["fee"].notna())
    logits = logit(probabilities(ensemble, labelled).clip(SUREST, 1 - SUREST)).mean(axis=1, keepdims=True)
    fit = LogisticRegression().fit(logits, labelled.rows["fee"])
    slope = float(fit.coef_[0, 0])
    shift = float(fit.intercept_[0])
    members = [
        member | {"fc.2.weight": slope * member["fc.2.weight"], "fc.2.bias": slope * member["fc.2.bias"] + shift}
        for member in ensemble.members
    ]
    return replace(ensemble, members=members)


def validity_of(material: Material) -> Validity:
    """Return the range of the labelled images, as they are and as training varied them. Folds are whole flows.

    RIAFs and broad flows are too few to shape the cloud of their class, so they get their own. Glows are left out, as
    the range is to hold only images like those on which the starter was judged.
    """
    labelled = material.where(material.rows["fee"].notna())
    torch.manual_seed(0)
    inputs = torch.from_numpy(labelled.inputs).float()[:, None]
    rough = roughened(inputs, torch.tensor(labelled.is_smooth), turbulence_textures())
    variants, _ = turned(rough, torch.zeros_like(rough))
    both = joined([labelled, replace(labelled, inputs=variants[:, 0].numpy().astype(np.float16))])
    traits = both.traits()
    folds = both.rows.groupby("simulation").ngroup().to_numpy() % FOLDS
    is_compact = (both.rows["kind"] != "broad").to_numpy()
    usual = fit_validity(traits[is_compact], both.rows.assign(fold=folds)[is_compact])

    is_unvaried = both.rows.index < len(labelled.rows)
    is_riaf = is_unvaried & (both.rows["kind"] == "riaf").to_numpy()
    is_broad = is_unvaried & ~is_compact
    is_opaque = is_riaf & (traits["sharpness"] < OPAQUE_BELOW * usual.bluntest)
    riafs = calibrated_cloud(traits["appearance"][is_riaf], folds[is_riaf])
    broad = calibrated_cloud(traits["appearance"][is_broad], folds[is_broad])
    opaque = calibrated_cloud(traits["appearance"][is_opaque], folds[is_opaque], share=OPAQUE_SHARE)
    further = {"steepest": STEEPEST, "clouds": [*usual.clouds, riafs], "blunt_clouds": [opaque, broad]}
    return usual.model_copy(update=further)
