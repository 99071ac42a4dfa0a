"""Find the catalog rows of images that a person names in a command, a file or a notebook."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pipelines.errors import UserError
from pipelines.labels.matching import match
from pipelines.labels.name_lists import read_name_list
from pipelines.labels.sheet_words import PATH_HEADINGS
from pipelines.library.catalog import catalog
from pipelines.project.folder import Project
from pipelines.tables.reading import open_table
from pipelines.words import counted

CONTENT_ID = r"[0-9a-f]{16}"
UNSTATED = {"path": "", "image_id": "", "frame": -1}

Selection: TypeAlias = pd.DataFrame | Iterable[str | Path] | str | Path


def select(project: Project, images: Selection, *, frame: int | None = None) -> pd.DataFrame:
    """Return the catalog rows of some images, in their order. An image that is not in the library is refused.

    `images` is part of the catalog, a table with `path` or `image_id`, or items, content ids or paths. `frame` is
    the place of an image in a file that holds a movie.
    """
    table = catalog(project)
    if isinstance(images, pd.DataFrame) and images.index.name != "item":
        return _matched(table, images, Path.cwd())
    if isinstance(images, pd.DataFrame):
        images = images.index
    elif isinstance(images, str | Path):
        images = [images]
    names = pd.Series([str(image) for image in images], dtype="str")
    if (table.index.get_indexer(names) >= 0).all():
        return table.loc[names]
    is_content_id = names.str.fullmatch(CONTENT_ID)
    named = pd.DataFrame({"path": names.mask(is_content_id, ""), "image_id": names.where(is_content_id, "")})
    return _matched(table, named if frame is None else named.assign(frame=frame), Path.cwd())


def select_from_file(project: Project, path: Path) -> pd.DataFrame:
    """Return the catalog rows of the images in a list of names, or in a table with `path` or `image_id`."""
    named = read_name_list(path)
    if named is None:
        named = _read_names(path)
    return _matched(catalog(project), named, path.parent)


def _read_names(path: Path) -> pd.DataFrame:
    table = open_table(path, names=["image_id", *PATH_HEADINGS])
    table.require("image_id", *PATH_HEADINGS)
    found = {"path": table.find(*PATH_HEADINGS), "image_id": table.find("image_id"), "frame": table.find("frame")}
    fields = {column: field for field, column in found.items() if column is not None}
    numbers = [column for column, field in fields.items() if field == "frame"]
    return table.read(numbers=numbers, text=fields.keys() - numbers).rename(columns=fields)


def _matched(table: pd.DataFrame, named: pd.DataFrame, folder: Path) -> pd.DataFrame:
    if "path" not in named and "image_id" not in named:
        raise UserError("The table does not name images. It needs the catalog's index, `path` or `image_id`.")
    named = named.reindex(columns=list(UNSTATED)).astype(object).fillna(UNSTATED)
    named = match(named.astype({"path": "str", "image_id": "str", "frame": "int64"}), table, folder)
    missing = named[named["position"] < 0]
    if len(missing):
        first = missing.iloc[0]
        name = first["path"] or first["image_id"]
        raise UserError(f"{counted(len(missing), 'image[s]')} cannot be found, such as {name!r}: {first['problem']}.")
    return table.iloc[named["position"]]
