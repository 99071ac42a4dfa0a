"""Make and judge the starter detector, assets/starter. Run it again to finish.

    python scripts/make_starter.py DATA LIBRARY WORK

DATA holds the folders mad-dumps, mad-movie and ipole-riaf, and LIBRARY what scripts/trace_library.py makes of the
first. WORK keeps the inputs and the checkpoints; empty it after any change to how they are made.
"""

from dataclasses import replace
from pathlib import Path

import cyclopts
import xxhash
from starter.finishing import calibrated, validity_of
from starter.judging import FACE_ON, judgement
from starter.material import JUDGED_SIMULATION, TRAINING_SIMULATIONS, erupting, grmhd, joined, synthetic
from starter.training import trained

from fee_app.cli.output import emit, progress_bar
from pipelines.cnn.card import Card, labels_hash
from pipelines.cnn.starter import STARTER_FILE, STARTER_ORIGIN, STARTER_RESULTS
from pipelines.tables.writing import write_table


def main(data: Path, library: Path, work: Path, /) -> None:
    simulations = [grmhd(work, data / "mad-dumps", library, name) for name in TRAINING_SIMULATIONS]
    flows = synthetic(work, "training")
    everything = joined([flows, erupting(work), *simulations])
    with progress_bar() as progress:
        ensemble = trained(everything, work / "checkpoint.safetensors", progress)

    ids = [xxhash.xxh3_64_hexdigest(window.tobytes()) for window in everything.inputs]
    labels = everything.rows.assign(image_id=ids).dropna(subset="fee")
    card = Card(labels_hash=labels_hash(labels), validity=validity_of(joined([flows, *simulations])))
    ensemble = replace(calibrated(ensemble, synthetic(work, "validation")), origin=STARTER_ORIGIN, card=card)
    ensemble.save(work / "detector.safetensors")

    results = judgement(work / "detector.safetensors", library, data, synthetic(work, "judged")).round(3)
    headline = results.set_index("images_of").loc[FACE_ON]
    card.metrics = {"F1": headline["F1"], "TPR": headline["recall"], "FPR": headline["false_alarms"]}
    card.basis = (
        f"On {headline['fee'] + headline['non_fee']:,.0f} images within 30° of face-on, with the fluid rule's labels,"
        f" of one eruption in a coarse simulation that it did not see ({JUDGED_SIMULATION})."
    )
    ensemble.save(STARTER_FILE)
    write_table(results, STARTER_RESULTS)
    emit(results, None)


if __name__ == "__main__":
    cyclopts.run(main)
