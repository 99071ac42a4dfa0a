"""A project on disk, and what has been read from it."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from pipelines.errors import UserError
from pipelines.files import stamp
from pipelines.project.settings import Settings, read_settings, write_settings

Value = TypeVar("Value")

SETTINGS = "project.toml"


class Project:
    """The folder's paths and settings. Other processes may change it at any time; every read sees the latest."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().resolve()
        self.cache = self.root / "cache"
        self._memos: dict[Hashable, tuple[Hashable, Any]] = {}
        self._guards: defaultdict[Hashable, threading.RLock] = defaultdict(threading.RLock)
        _ = self.settings

    def __repr__(self) -> str:
        return f"Project({str(self.root)!r})"

    @property
    def settings(self) -> Settings:
        path = self.root / SETTINGS
        if not path.is_file():
            raise UserError(f"{self.root} is not a project: it has no {SETTINGS}. Make one with `fee init`.")
        return self.memo("settings", stamp(path), lambda: read_settings(path))

    def update(self, **changes: Any) -> None:
        """Change some settings."""
        with self.lock("settings"):
            write_settings(Settings.model_validate(self.settings.model_dump() | changes), self.root / SETTINGS)

    def absolute(self, stored: str) -> Path:
        """Where a path in the settings points."""
        return self.root / stored

    def stored(self, path: str | Path) -> str:
        """A path as the settings hold it, so that a project can move with the images inside it."""
        full = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100  A link keeps its own name.
        return str(full.relative_to(self.root) if full.is_relative_to(self.root) else full)

    def memo(self, name: Hashable, version: Hashable, compute: Callable[[], Value]) -> Value:
        """The result of `compute`, kept until `version` changes. Callers share it, so they must not change it."""
        with self._guards[name]:
            if name not in self._memos or self._memos[name][0] != version:
                self._memos[name] = version, compute()
            return self._memos[name][1]

    def lock(self, name: str) -> FileLock:
        """A lock among processes, which the system releases if its holder dies."""
        return FileLock(self.root / ".locks" / name, is_singleton=True)

    @contextmanager
    def exclusively(self, name: str, *, refusal: str) -> Iterator[None]:
        """Hold a lock, or refuse at once."""
        try:
            held = self.lock(name).acquire(timeout=0)
        except Timeout as error:
            raise UserError(refusal) from error
        with held:
            yield
