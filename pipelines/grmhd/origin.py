"""Where a traced image's dump and label are found. Importing this does not load Numba."""

from pathlib import Path

import h5py

DUMP_ENTRY = "header/dump"
LABELS = "fluid_labels.csv"  # the fluid rule's, in the folder of the images


def dump_of(image: Path) -> Path | None:
    """Returns the dump of an image that `fee trace` wrote. It is None for other files, and where the dump is gone."""
    try:
        with h5py.File(image, "r", locking=False) as file:
            recorded = file[DUMP_ENTRY].asstr()[()] if DUMP_ENTRY in file else None
    except OSError:
        return None
    if not recorded:
        return None
    dump = image.parent / recorded  # A relative path starts from the image's folder.
    return dump if dump.is_file() else None
