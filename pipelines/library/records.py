"""What is read from each file, once: a record for every frame, or one that says why there is none."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from pipelines.images.image import Header, Image
from pipelines.images.observables import measure
from pipelines.images.readers import CompanionFile, NotAnImage, UnreadableImage, read_frames
from pipelines.library.walking import Found

TYPES = (
    dict.fromkeys((field.name for field in fields(Header)), "float64")
    | dict.fromkeys(("path", "source", "item", "image_id", "state", "electrons", "problem"), "str")
    | dict.fromkeys(("size", "modified", "frame", "width", "height"), "int64")
    | dict.fromkeys(("fov_x", "fov_y", "flux"), "float64")
    | {"synthetic": "bool"}
)
BLANK = {"frame": 0, "width": 0, "height": 0, "synthetic": False}


def item_of(image_id: str, path: str, frame: int) -> str:
    """A catalog row's key: the content id, then a hash of the place, since copies share their content."""
    return image_id + xxhash.xxh32_hexdigest(f"{path}#{frame}".encode())


def read_records(files: list[Found]) -> pd.DataFrame:
    """Read and measure some files. Runs on a worker."""
    return as_records([BLANK | found._asdict() | record for found in files for record in _records(found.path)])


def as_records(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    return table.reindex(columns=[*TYPES, *(name for name in table if name not in TYPES)]).astype(TYPES)


def _records(path: str) -> list[dict[str, Any]]:
    try:
        return [_record(image, path, frame) for frame, image in enumerate(read_frames(Path(path)))]
    except (CompanionFile, NotAnImage):
        return [{}]
    except UnreadableImage as error:
        return [{"problem": error.reason}]
    except Exception as error:  # One bad file never stops a library.
        return [{"problem": f"could not be read: {type(error).__name__}: {error}"}]


def _record(image: Image, path: str, frame: int) -> dict[str, Any]:
    try:
        observables = measure(image)
    except UnreadableImage as error:
        return {"frame": frame, "problem": error.reason}
    height, width = image.i.shape
    fov_x, fov_y = image.field_of_view or (np.nan, np.nan)
    image_id = image.content_id
    place = {"item": item_of(image_id, path, frame), "image_id": image_id, "frame": frame}
    return (
        place | {"width": width, "height": height, "fov_x": fov_x, "fov_y": fov_y} | asdict(image.header) | observables
    )
