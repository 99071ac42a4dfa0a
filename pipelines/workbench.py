"""The way in for notebooks: a project, with what it holds as pandas and xarray objects."""

import getpass
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pipelines.cnn.holdout import Grouping, HoldoutSpec, holdout_table
from pipelines.cnn.jobs import ImportSpec, ScoreSpec, TrainSpec
from pipelines.cnn.models import pin_run
from pipelines.cnn.recipes import RecipeName, Start
from pipelines.cnn.scores import flipped
from pipelines.errors import UserError
from pipelines.exports import project_table
from pipelines.grmhd.options import TraceOptions
from pipelines.images.image import Image
from pipelines.indexing_job import IndexSpec, indexed_and_scored
from pipelines.jobs.cores import using_cores
from pipelines.jobs.keeping import delete_run, name_run
from pipelines.jobs.launch import complete
from pipelines.jobs.runs import Run, find_run
from pipelines.jobs.spec import JobSpec
from pipelines.labels.batches import list_batches, undo_batch
from pipelines.labels.database import create_store, migrate
from pipelines.labels.decisions import check_name
from pipelines.labels.exporting import export_labels
from pipelines.labels.guideline import Guideline, guideline, pin, revise, show_to
from pipelines.labels.importing import Imported, import_labels
from pipelines.labels.people import owner_of
from pipelines.labels.queues import ChoiceBasis, delete_queue, queue_selection
from pipelines.labels.ranges import frames_between, label_range
from pipelines.labels.resolution import lost_labels
from pipelines.labels.selections import Selection, select
from pipelines.library.catalog import load_image, problems
from pipelines.library.indexing import indexed
from pipelines.library.series import list_series
from pipelines.library.sources import add_sources, list_sources, remove_source
from pipelines.movies.series import movie_dataset, movie_rows
from pipelines.project.folder import SETTINGS, Project
from pipelines.project.settings import Settings, write_settings
from pipelines.tracing_job import TraceSpec

if TYPE_CHECKING:
    import xarray as xr

    from pipelines.bundle.results import Reproduction
    from pipelines.calibration.estimates import Answer


class Workbench(Project):
    """A project. Its methods call the same functions as the commands and the pages, and act as the project's owner.

    Heavy work takes `workers`, the number of local cores, or `scheduler`, the address of a Dask scheduler.
    """

    # The library

    def add(
        self,
        *paths: str | Path,
        pattern: str | None = None,
        values: Mapping[str, str | float] | None = None,
        fluxes: str | Path | None = None,
        flux_columns: Mapping[str, int | str] | None = None,
        unset: Iterable[str] = (),
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        """Add folders or files and index them, as `fee add` does. Adding a path again changes its options."""
        add_sources(self, paths, pattern=pattern, values=values, fluxes=fluxes, flux_columns=flux_columns, unset=unset)
        self.rescan(workers=workers, scheduler=scheduler)

    def trace(
        self,
        *dumps: str | Path,
        output: str | Path,
        import_labels: bool = True,
        workers: int | None = None,
        scheduler: str | None = None,
        **options: object,
    ) -> Run:
        """Trace GRMHD dumps, and add the images and the fluid rule's labels. The options are those of `fee trace`."""
        spec = TraceSpec(
            dumps=[Path(dump).expanduser().absolute() for dump in dumps],
            output=Path(output).expanduser().absolute(),
            options=TraceOptions.model_validate(options),
            import_labels=import_labels,
            scheduler=scheduler,
        )
        return self._complete(spec, workers)

    def remove(self, path: str | Path) -> None:
        """Forget a folder or file that was added. Its files are not touched, and its labels are kept."""
        remove_source(self, path)
        self.rescan()

    def rescan(self, *, workers: int | None = None, scheduler: str | None = None) -> None:
        """Index what is new or changed, and retry the files that failed."""
        self._complete(IndexSpec(scheduler=scheduler), workers)

    def sources(self) -> pd.DataFrame:
        """Return the added folders and files, with their stored options."""
        return list_sources(self)

    def catalog(self) -> pd.DataFrame:
        """Return one row an image, indexed by `item`."""
        return indexed(self).copy(deep=False)

    def problems(self) -> pd.DataFrame:
        """Return the files that could not be used, and why."""
        indexed(self)
        return problems(self)

    def image(self, item: str) -> Image:
        """Read the image of a catalog row."""
        table = indexed(self)
        if item not in table.index:
            raise UserError(f"The catalog has no item {item!r}. Take one from `catalog().index`.")
        return load_image(*table.loc[item, ["path", "frame", "image_id"]])

    def list_series(self) -> pd.DataFrame:
        """Return one row a series, the longest first."""
        return list_series(indexed(self))

    def series(self, name: str | None = None) -> "xr.Dataset":
        """Return the observables, scores and labels of a series over time. By default it is the longest."""
        indexed_and_scored(self)
        return movie_dataset(movie_rows(self, name))

    def table(self, name: str, **options: object) -> pd.DataFrame:
        """Return one of the tables of `fee export`, such as scores or events, with that table's options."""
        indexed_and_scored(self)
        return project_table(self, name, **options)

    # Labels

    def labels(self, *, history: bool = False) -> pd.DataFrame:
        """Return the decisions in force, or with `history` all that have not been undone."""
        indexed(self)
        return export_labels(self, history=history)

    def lost_labels(self) -> pd.DataFrame:
        """Return the labels that are left out because their file is missing or was rewritten."""
        indexed(self)
        return lost_labels(self)[["path", "frame", "image_id", "label", "annotator", "problem"]].reset_index(drop=True)

    def import_labels(
        self, path: str | Path, *, annotator: str | None = None, label: str | None = None, dry_run: bool = False
    ) -> Imported:
        """Import a spreadsheet or a list of names, as `fee labels import` does."""
        indexed(self)
        return import_labels(self, Path(path), annotator=annotator, label=label, dry_run=dry_run)

    def label_range(self, label: str, *, start: float, end: float, series: str | None = None) -> str:
        """Give one answer for the frames from time `start` to `end`, both included. Returns the id of the batch."""
        indexed(self)
        return label_range(self, frames_between(movie_rows(self, series), start, end), label, owner_of(self))

    def batches(self) -> pd.DataFrame:
        """Return the grids, ranges and imports that can be undone, oldest first."""
        return list_batches(self)

    def undo(self, batch: str) -> int:
        """Undo a grid, a range or an import as a whole. Returns how many decisions that withdrew."""
        return undo_batch(self, batch, owner_of(self))

    def queue(self, images: Selection, *, chosen_by: ChoiceBasis, name: str = "Selection") -> str:
        """Make a queue of catalog rows, items or paths for the Label page, and return its number.

        `chosen_by` says what you looked at to choose them: "scores", "labels", "both" or "neither".
        """
        indexed(self)
        return queue_selection(self, select(self, images), name=name, basis=chosen_by)

    def delete_queue(self, queue: str | int) -> None:
        """Delete a queue by its number, which `table("queues")` lists. The answers given in it are kept."""
        delete_queue(self, str(queue))

    def guideline(self) -> Guideline:
        """Return the latest version of the guideline, with its pinned examples."""
        return guideline(self)

    def revise_guideline(self, text: str) -> None:
        """Make a text the guideline's next version."""
        revise(self, text=text)
        show_to(self, self.settings.owner)

    def pin_example(self, image: str | Path, label: str | None, *, frame: int | None = None) -> None:
        """Pin an item, content id or path in the guideline as an example of fee or non-fee. None unpins it."""
        indexed(self)
        pin(self, select(self, image, frame=frame), label)
        show_to(self, self.settings.owner)

    # The detector

    def train(
        self,
        *,
        recipe: RecipeName = "standard",
        start: Start = "starter",
        annotators: list[str] | None = None,
        epochs: int | None = None,
        seed: int = 0,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Run:
        """Train five folds and score the library, as `fee train` does. Returns the finished run."""
        spec = TrainSpec(
            recipe=recipe, start=start, annotators=annotators, epochs=epochs, seed=seed, scheduler=scheduler
        )
        return self._complete(spec, workers)

    def hold_out(self, by: Grouping = "simulation", *, workers: int | None = None, **options: object) -> pd.DataFrame:
        """Leave out one simulation or inclination at a time, as `fee holdout` does, with the options of `train`."""
        run = self._complete(HoldoutSpec.model_validate({"by": by, **options}), workers)
        return holdout_table(self, run.id).table

    def score(self, *, run: str | None = None, workers: int | None = None, scheduler: str | None = None) -> Run:
        """Score the images that a run, by default the active one, has not scored yet."""
        return self._complete(ScoreSpec(run=run, scheduler=scheduler), workers)

    def pin(self, run: str | None) -> None:
        """Make a run the active one. None goes back to the newest."""
        pin_run(self, run)

    def flipped(self, first: str, second: str) -> pd.DataFrame:
        """Return the images whose consensus differs between two runs."""
        indexed(self)
        return flipped(self, first, second)

    def export_model(self, path: str | Path, *, run: str | None = None) -> None:
        """Write the five networks of a run, by default the active one, to a .safetensors file."""
        from pipelines.cnn.exporting import export_ensemble

        export_ensemble(self, Path(path), run)

    def import_model(self, *files: str | Path, workers: int | None = None, scheduler: str | None = None) -> Run:
        """Import one exported file, or five .pth files, and score the library with them."""
        return self._complete(ImportSpec(files=[Path(file) for file in files], scheduler=scheduler), workers)

    # Forecasts

    def forecast(
        self,
        *arrays: str | Path,
        like: str | Path | Iterable[str | Path] = (),
        workers: int | None = None,
        **options: object,
    ) -> pd.DataFrame:
        """Return the held-out accuracy of each array and real observation. The options are those of `fee forecast`."""
        from pipelines.forecast.jobs import ForecastSpec

        nights = [like] if isinstance(like, str | Path) else list(like)
        spec = ForecastSpec.model_validate({"array": list(map(str, arrays)), "like": nights} | options)
        return self.table("forecast", run=self._complete(spec, workers).id)

    # Fits

    def fit_mock(
        self, series: str | None = None, *, item: str | None = None, workers: int | None = None, **options: object
    ) -> "xr.DataTree":
        """Mock-observe a series, or the image `item`, as Sgr A* and return the posterior of a RIAF fit to it.

        The other options are those of `fee fit-mock`. The fit is kept as a run, which the Fit page shows.
        """
        from pipelines.fitting.library_mocks import fit_mock

        with using_cores(workers):
            return fit_mock(self, series, item=item, **options)  # type: ignore[arg-type]

    def fit_answer(self, run: str | int | None = None) -> "Answer":
        """Return the size, mass, spin and orientation with their systematic errors, by default of the newest fit."""
        from pipelines.calibration.answer import calibrated_answer
        from pipelines.fitting.finished import fit_of

        return calibrated_answer(fit_of(self, run).tree)

    # Sharing

    def bundle(self, path: str | Path, *, anonymous: bool = False) -> list[str]:
        """Write the project, without its images, to a .zip file, as `fee bundle` does. Returns any cautions."""
        from pipelines.bundle.writing import write_bundle

        return write_bundle(self, path, anonymous=anonymous)

    def compare_with_bundle(self) -> "Reproduction":
        """Return which images of the project's bundle are here, and which of its tables come out the same."""
        from pipelines.bundle.results import reproduction

        return reproduction(self)

    # Runs

    def name_run(self, run: str | int, name: str) -> None:
        """Give a run, a fit or a calibration a name. `run` is its id or its number."""
        name_run(find_run(self, str(run)), name)

    def delete_run(self, run: str | int) -> None:
        """Delete a run that is not under way, with its results."""
        delete_run(self, find_run(self, str(run)))

    def _complete(self, spec: JobSpec, workers: int | None) -> Run:
        with using_cores(workers):
            return complete(self, spec)


def open_project(path: str | Path) -> Workbench:
    """Return the project in a folder. A label store of an older format is backed up and brought up to date."""
    project = Workbench(path)
    migrate(project)
    return project


def create_project(
    path: str | Path, *, owner: str | None = None, bundle: str | Path | None = None, images: Iterable[str | Path] = ()
) -> Workbench:
    """Make an empty project, or one from a bundle whose images lie in or below the folders `images`.

    `owner` is the name on the owner's labels, by default the login name.
    """
    if bundle is not None:
        from pipelines.bundle.opening import unpack

        project = Workbench(unpack(bundle, path, images=images, owner=owner).root)
        project.rescan()
        return project
    root = Path(path).expanduser()
    if (root / SETTINGS).exists():
        raise UserError(f"{root} is a project already. Open it with `fee serve`, or choose another folder.")
    settings = Settings(owner=check_name(owner or getpass.getuser()))
    create_store(root)
    write_settings(settings, root / SETTINGS)  # They come last, since they make a folder a project.
    return Workbench(root)
