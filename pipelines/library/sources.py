"""Add folders and files to a project, and preview what their names say."""

from collections.abc import Iterable, Mapping
from itertools import count, islice
from pathlib import Path

import pandas as pd

from pipelines.errors import UserError, unknown
from pipelines.images.readers import SUFFIXES
from pipelines.library.patterns import check_value, fields_of, parse_names
from pipelines.project.folder import Project
from pipelines.project.settings import Source


def add_sources(
    project: Project,
    paths: Iterable[str | Path],
    *,
    pattern: str | None = None,
    values: Mapping[str, str | float] | None = None,
    fluxes: str | Path | None = None,
    flux_columns: Mapping[str, int | str] | None = None,
) -> None:
    """Record where images are; indexing then reads them. Adding a path again changes only the options given."""
    options: dict[str, object] = {}
    if pattern is not None:
        parse_names(pd.Series([], dtype="str"), pattern)
        options["pattern"] = pattern or None
    if values:
        options["values"] = {name: check_value(name, value) for name, value in values.items()}
    if fluxes:
        if not Path(fluxes).expanduser().is_file() and not (fields_of(str(fluxes)) or "*" in str(fluxes)):
            raise UserError(f"The flux table {fluxes} does not exist. Check the path.")
        options["fluxes"] = project.stored(fluxes)
    if flux_columns:
        options["flux_columns"] = dict(flux_columns)
    with project.lock("settings"):
        sources = {source.path: source for source in project.settings.sources}
        names = {_folder(project.absolute(path)): source.name for path, source in sources.items()}
        for path in map(_existing, paths):
            stored = project.stored(path)
            folder = _folder(project.absolute(stored))
            names.setdefault(folder, _fresh_name(folder, names))
            sources[stored] = sources.get(stored, Source(path=stored, name=names[folder])).model_copy(update=options)
        project.update(sources=list(sources.values()))


def remove_source(project: Project, path: str | Path) -> None:
    """Forget a source. Its files are not touched, and its labels and scores are kept."""
    with project.lock("settings"):
        sources = project.settings.sources
        kept = [source for source in sources if source.path != project.stored(path)]
        if len(kept) == len(sources):
            raise unknown("source", str(path), (project.absolute(source.path) for source in sources))
        project.update(sources=kept)


def preview(path: str | Path, pattern: str | None = None, *, limit: int = 20) -> pd.DataFrame:
    """What the names of some files under `path` say, with this pattern and the built-in ones. Nothing is stored."""
    top = _existing(path).absolute()
    files = (file for file in top.rglob("*") if file.name.lower().endswith(SUFFIXES)) if top.is_dir() else iter([top])
    some = sorted(islice(files, 100 * limit))
    paths = pd.Series([str(file) for file in some[:: max(1, len(some) // limit)][:limit]], dtype="str")
    parsed = parse_names(paths, pattern)
    named = fields_of(pattern or "")
    parsed = parsed[[name for name in parsed if name in named or parsed[name].notna().any()]]
    return pd.concat([paths.str.removeprefix(f"{_folder(top)}/").rename("path"), parsed], axis=1)


def parse_values(pairs: Iterable[str]) -> dict[str, str]:
    """KEY=VALUE texts as a mapping."""
    values = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"{pair!r} has no value. Write KEY=VALUE, such as state=MAD.")
        values[name.strip()] = value.strip()
    return values


def _existing(path: str | Path) -> Path:
    if not str(path).strip() or not (full := Path(path).expanduser()).exists():
        raise UserError(f"{str(path)!r} does not exist on this machine. Check the path.")
    return full


def _folder(path: Path) -> Path:
    return path.parent if path.is_file() else path


def _fresh_name(folder: Path, names: dict[Path, str]) -> str:
    """Two folders called `images` hold two simulations. A folder that has gone leaves its name to its successor."""
    taken = {name for other, name in names.items() if other.exists()}
    candidates = (folder.name if number == 1 else f"{folder.name}-{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)
