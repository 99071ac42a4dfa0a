"""Make a project from a bundle. A bundle that is refused leaves nothing behind."""

import getpass
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipelines.bundle import layout
from pipelines.bundle.archive import Damaged, extract, read_manifest
from pipelines.bundle.layout import Manifest
from pipelines.cnn.models import description, ready_runs
from pipelines.errors import UserError
from pipelines.files import draft_folder
from pipelines.jobs.runs import Status, list_runs
from pipelines.labels.database import migrate, query
from pipelines.labels.decisions import check_name, decisions
from pipelines.labels.guideline import guideline
from pipelines.labels.resolution import annotators
from pipelines.library.relocation import expected_images, find_sources
from pipelines.project.folder import SETTINGS, Project

PARTS = (layout.RECORD, *layout.PROJECT_PARTS)  # The settings come last, since they make a folder a project.


def unpack(
    bundle: str | Path, root: str | Path, *, images: Iterable[str | Path] = (), owner: str | None = None
) -> Project:
    """Return a new project with a bundle's labels, runs and settings. It has yet to be indexed.

    Its images are looked for in and below the folders `images`, and then where the bundle's author had them. `owner`
    is the name on new labels, by default the login name. What an earlier call with this bundle has put in `root` is
    kept, so a call that was cut short can be repeated.
    """
    bundle = Path(bundle).expanduser()
    root = Path(root).expanduser()
    places = [Path(place).expanduser() for place in images]
    owner = check_name(owner or getpass.getuser())
    for place in places:
        if not place.exists():
            raise UserError(f"{str(place)!r} does not exist on this machine. Check the path.")
    manifest = read_manifest(bundle)
    if not _was_begun(root, manifest):
        _check_free(root)
    if not (root / SETTINGS).exists():
        _move_in(bundle, manifest, root, owner)
    project = Project(root)
    for place in places:
        find_sources(project, place)
    for origin in manifest.origins:
        with suppress(ValueError):  # A path with a NUL in it is nowhere.
            find_sources(project, origin, depth=0)
    return project


def _move_in(bundle: Path, manifest: Manifest, root: Path, owner: str) -> None:
    """Check the bundle's contents in a hidden folder, and then move the parts that `root` lacks there."""
    with _made(root), draft_folder(root) as folder:
        extract(bundle, manifest, folder)
        _gather_record(folder, manifest)
        _hand_over(_checked(bundle, folder), owner)
        for name in PARTS:
            if (folder / name).exists() and not (root / name).exists():
                (folder / name).rename(root / name)


def _was_begun(root: Path, manifest: Manifest) -> bool:
    """Return whether this very bundle has been unpacked into `root` before, in whole or in part."""
    try:
        return Manifest.model_validate_json((root / layout.RECORD / layout.MANIFEST).read_bytes()) == manifest
    except (OSError, ValueError):
        return False


def _check_free(root: Path) -> None:
    if (root / SETTINGS).exists():
        raise UserError(f"{root} is a project already. Choose another folder for the bundle.")
    for name in PARTS:
        if (root / name).exists() or (root / name).is_symlink():
            raise UserError(f"{root} holds {name} already, which the bundle would replace. Choose another folder.")


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make a folder with its parents, and remove those that were made if the block fails."""
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for each in new:
            with suppress(OSError):
                each.rmdir()
        raise


def _gather_record(folder: Path, manifest: Manifest) -> None:
    """Move all that is no part of a project into the folder `RECORD`, and put the manifest there."""
    others = [path for path in folder.iterdir() if path.name not in layout.PROJECT_PARTS]
    record = folder / layout.RECORD
    record.mkdir()
    for path in others:
        path.rename(record / path.name)
    (record / layout.MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")


def _checked(bundle: Path, folder: Path) -> Project:
    """Return the unpacked project, if it can be read and points at nothing outside itself."""
    try:
        project = Project(folder)
        migrate(project)
        fault = _store_fault(project) or _settings_fault(project) or _runs_fault(project)
        expected_images(project)
    except (UserError, ValueError, TypeError, FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
        cause = str(error).replace(f"{folder.resolve()}/", "").splitlines()[0]
        if "Upgrade" in cause:
            raise UserError(f"{bundle}: {cause}") from error
        raise Damaged(bundle, f"its project cannot be read ({cause.partition('. ')[0][:200]})") from error
    if fault:
        raise Damaged(bundle, fault)
    return project


def _store_fault(project: Project) -> str:
    if query(project, "PRAGMA quick_check").iloc[0, 0] != "ok":
        return "its label store is corrupt"
    decisions(project)
    guideline(project)
    return ""


def _settings_fault(project: Project) -> str:
    for source in project.settings.sources:
        for path in filter(None, (source.path, source.fluxes)):
            if not layout.is_within(path) or path.partition("/")[0] not in (layout.IMAGES, layout.FLUXES):
                return f"its settings point outside the project, at {path!r}"
    return ""


def _runs_fault(project: Project) -> str:
    """Return a clause that names an unfinished run, or "" if there is none.

    Such a run could be resumed or cancelled, with a spec and a process id from a stranger.
    """
    for run in list_runs(project):
        status = Status.model_validate_json((run.folder / "status.json").read_bytes())
        if status.state != "finished" or not isinstance(run.spec, dict):
            return f"its run {run.id} has not finished"
    for run in ready_runs(project):
        description(run)
    return ""


def _hand_over(project: Project, owner: str) -> None:
    """Give a project its new owner. If that would change whose labels take precedence, the order is written down."""
    labelled = set(decisions(project)["annotator"].unique())
    before = [name for name in annotators(project) if name in labelled]
    project.update(owner=owner)
    after = [name for name in annotators(project) if name in labelled]
    if project.settings.trainers is None and before != after:
        project.update(trainers=before if owner in before else [owner, *before])
