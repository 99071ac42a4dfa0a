"""Judge a detector on images that had no part in its training, its calibration or the choice of its settings."""

from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.cnn.baselines import best_interval, f1_score
from pipelines.cnn.detection import detect
from pipelines.cnn.ensemble import load_ensemble
from pipelines.cnn.metrics import calibration_bins
from pipelines.cnn.recipes import MEMBERS
from pipelines.cnn.schema import THRESHOLD
from pipelines.cnn.starter import STARTER_FILE
from pipelines.cnn.tilt import tilt_of
from pipelines.cnn.verdicts import verdicts
from pipelines.grmhd.library import LABELS
from pipelines.images.observables import measure
from pipelines.images.readers import read_image
from starter.finishing import STEEPEST, probabilities
from starter.material import JUDGED_SIMULATION, TRAINING_SIMULATIONS, Material

JUDGED_LABELS = STARTER_FILE.with_name("judged_labels.csv")
CLASSES = {"fee": 1.0, "non-fee": 0.0}
TILTS = {"within 30°": (-1, 30), "30° to 60°": (30, 60), "over 60°": (60, 90)}
BASELINES = "time", "fwhm"
FACE_ON = f"{JUDGED_SIMULATION}, within 30°"


def judgement(model: Path, library: Path, data: Path, synthetic: Material) -> pd.DataFrame:
    """Return a row for each set of images. `data` holds the folders mad-movie and ipole-riaf."""
    fluid = pd.read_csv(library / LABELS).dropna(subset="label")
    simulation = fluid["path"].str.split("/").str[0]
    trained_on = _described([library / path for path in fluid.loc[simulation.isin(TRAINING_SIMULATIONS), "path"]])
    trained_on["fee"] = fluid.loc[simulation.isin(TRAINING_SIMULATIONS), "label"].map(CLASSES).to_numpy()

    unseen = _detected(model, library / JUDGED_SIMULATION)
    unseen = unseen.assign(time=unseen["time"].round()).merge(pd.read_csv(JUDGED_LABELS), validate="one_to_one")
    sets = _by_tilt(JUDGED_SIMULATION, unseen.assign(fee=unseen["label"].map(CLASSES)))
    sets["mad-movie"] = _labelled_movie(model, data / "mad-movie")
    sets["ipole-riaf"] = detect(data / "ipole-riaf", model=model).assign(fee=0.0)

    flows = _judged_material(model, synthetic)
    sets |= _by_tilt("Synthetic MAD", flows[flows["kind"] == "practice"])
    sane = flows[flows["kind"] == "sane"]
    is_steep = tilt_of(sane["inclination"]) > STEEPEST
    sets["Synthetic SANE, within 60°"] = sane[~is_steep]
    sets["Synthetic SANE, over 60°"] = sane[is_steep]
    sets["Synthetic RIAF"] = flows[flows["kind"] == "riaf"]
    sets["Synthetic broad flows"] = flows[flows["kind"] == "broad"]
    rows = [{"images_of": name} | _performance(own) | _baselines(own, trained_on) for name, own in sets.items()]
    return pd.DataFrame(rows)


def _described(paths: list[Path]) -> pd.DataFrame:
    """Return the `time`, `inclination`, `r_high` and `fwhm` in GM/c² of each file."""
    rows = []
    for path in paths:
        image = read_image(path, intensity_only=True)
        header = image.header
        assert header.theta_g
        size = measure(image)["fwhm"] / header.theta_g
        rows.append({"time": header.time, "inclination": header.inclination, "r_high": header.r_high, "fwhm": size})
    return pd.DataFrame(rows)


def _detected(model: Path, folder: Path) -> pd.DataFrame:
    found = detect(folder, model=model)
    return found.assign(**_described([Path(path) for path in found["path"]]))


def _labelled_movie(model: Path, folder: Path) -> pd.DataFrame:
    labels = pd.read_csv(folder / "model_labels.csv").set_index("path")["label"].map(CLASSES)
    found = _detected(model, folder)
    return found.assign(fee=found["path"].map(lambda path: Path(path).name).map(labels)).dropna(subset="fee")


def _judged_material(model: Path, material: Material) -> pd.DataFrame:
    ensemble = load_ensemble(model)
    reasons = ensemble.validity.reasons(material.rows.assign(**ensemble.validity.measures(material.traits())))
    reasons = ensemble.validity.with_edge_on_movies(reasons, material.rows)
    members = pd.DataFrame(probabilities(ensemble, material), columns=MEMBERS)
    return material.rows.join(verdicts(members, reasons)).dropna(subset="fee")


def _by_tilt(name: str, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    angle = tilt_of(rows["inclination"])
    return {f"{name}, {band}": rows[(angle > low) & (angle <= high)] for band, (low, high) in TILTS.items()}


def _performance(rows: pd.DataFrame) -> dict[str, float]:
    """Return the statistics of the consensus, in which a FEE without a verdict counts as missed."""
    fee = rows["fee"]
    said = rows["consensus"].fillna(0).astype(bool)
    is_outside = rows["outside_training_range"].astype(bool)
    bins = calibration_bins(rows.assign(block="judged 0"))
    return {
        "fee": int(fee.sum()),
        "non_fee": int((1 - fee).sum()),
        "F1": f1_score(fee, said),
        "recall": said[fee == 1].mean(),
        "false_alarms": said[fee == 0].mean(),
        "no_verdict_fee": is_outside[fee == 1].sum(),
        "no_verdict_non_fee": is_outside[fee == 0].sum(),
        "F1_forced": f1_score(fee, rows["probability"] > THRESHOLD),
        "calibration_error": np.average(abs(bins["probability"] - bins["fee"]), weights=bins["images"]),
    }


def _baselines(rows: pd.DataFrame, trained_on: pd.DataFrame) -> dict[str, float]:
    """Return the F1 of an interval of one number: as learnt from the training images, and at best on these."""
    found = {}
    for name in BASELINES:
        if name in rows and rows["fee"].any():
            learnt = best_interval(trained_on[name], trained_on["fee"])
            best = best_interval(rows[name], rows["fee"])
            found[f"F1_{name}"] = f1_score(rows["fee"], learnt.says(rows[name]))
            found[f"F1_{name}_at_best"] = f1_score(rows["fee"], best.says(rows[name]))
    return found
