"""The tables that a bundle records, and whether the project that was made from it gives the same."""

import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pipelines.bundle.layout import RECORD, RESULTS
from pipelines.bundle.redacting import Redaction
from pipelines.errors import UserError
from pipelines.exports import TABLES, project_table
from pipelines.indexing_job import indexed_and_scored
from pipelines.library.catalog import among
from pipelines.library.relocation import EXPECTED, awaited_sources, expected_images
from pipelines.project.folder import Project
from pipelines.tables.writing import to_csv, write_table

NO_RESULTS = ("overview", "problems", "queues", "people", "jobs")  # These tables are about the work itself.
MOST_CSV_ROWS = 10_000  # A longer table is stored as Parquet.
PLACE_COLUMNS = ["item", "path", "source", "flux_note", "snapshot", "view"]  # They can hold a path, or its hash.
TOLERANCE = 1e-4  # Another processor rounds a network's sums in another way.


@dataclass(frozen=True, kw_only=True)
class Reproduction:
    """How a project compares with the bundle that it was made from."""

    images: int  # that the bundle was made from
    found: int  # of those
    awaited: list[str]  # the names of the sources that have not been found
    same: list[str]  # the names of tables; none are compared while a source is awaited
    different: list[str]

    def __str__(self) -> str:
        found = f"{self.found:,} of the bundle's {self.images:,} images are here."
        if self.awaited:
            return f"{found} Add the folder that holds {', '.join(self.awaited)}, and its labels and scores return."
        if self.different:
            return f"{found} These tables differ from the bundle's: {', '.join(self.different)}."
        return f"{found} All {len(self.same)} tables are the same as the bundle's."


def write_results(project: Project, folder: Path, redaction: Redaction) -> None:
    """Write each table of `fee export` that has rows."""
    for name in TABLES:
        table = pd.DataFrame() if name in NO_RESULTS else _table(project, name)
        if len(table):
            suffix = "csv" if len(table) <= MOST_CSV_ROWS else "parquet"
            write_table(redaction.table(table), folder / f"{name}.{suffix}")


def reproduction(project: Project) -> Reproduction:
    """Return how a project's tables compare with those that its bundle recorded, in all but where the files lie."""
    if not (project.root / EXPECTED).exists():
        raise UserError(f"{project.root} was not made from a bundle, so there is nothing to compare it with.")
    images = indexed_and_scored(project)
    expected = expected_images(project)["image_id"]
    awaited = list(dict.fromkeys(source.name for source in awaited_sources(project)))
    recorded = [] if awaited else sorted((project.root / RECORD / RESULTS).glob("*"))
    verdicts = {path.stem: _is_same(path, _table(project, path.stem)) for path in recorded}
    return Reproduction(
        images=len(expected),
        found=int(among(expected, images["image_id"]).sum()),
        awaited=awaited,
        same=[name for name, is_same in verdicts.items() if is_same],
        different=[name for name, is_same in verdicts.items() if not is_same],
    )


def _table(project: Project, name: str) -> pd.DataFrame:
    """Return a table, which is empty if the project's data do not allow it."""
    try:
        return project_table(project, name)
    except UserError:
        return pd.DataFrame()


def _is_same(path: Path, table: pd.DataFrame) -> bool:
    """Return whether a table has the rows of a recorded one. It may have further columns, as of a later release."""
    try:
        if path.suffix == ".csv":
            recorded = pd.read_csv(path)
            table = pd.read_csv(io.StringIO(to_csv(table)))
        else:
            recorded = pd.read_parquet(path)
        columns = recorded.columns.difference(PLACE_COLUMNS)
        both = [_in_order(rows[columns]) for rows in (recorded, table)]
        for name in columns:
            first, second = (rows[name] for rows in both)
            if not first.equals(second):
                pd.testing.assert_series_equal(first, second, check_dtype=False, rtol=TOLERANCE, atol=TOLERANCE)
    except (AssertionError, KeyError, OSError, ValueError):
        return False
    return True


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Return rows of images in the order of their content, since that of their paths differs between machines."""
    if "image_id" in table:
        table = table.sort_values("image_id", kind="stable")
    return table.reset_index(drop=True)
