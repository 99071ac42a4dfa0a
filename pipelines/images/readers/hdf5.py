"""HDF5 through h5py's low-level calls, which cost a fraction of the usual ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import h5py
import numpy as np
from h5py import h5d, h5f, h5p, h5s, h5t
from numpy.typing import NDArray

from pipelines.images.readers.common import finite


@contextmanager
def opened(path: Path) -> Iterator[h5f.FileID]:
    """Open a file read-only and without locks, which fail on many cluster file systems and would block a writer."""
    access = h5p.create(h5p.FILE_ACCESS)
    access.set_file_locking(False, True)
    access.set_fapl_stdio()  # HDF5 then keeps this apart from the same file that a notebook has open.
    access.set_fclose_degree(h5f.CLOSE_STRONG)  # A traceback may keep datasets alive, and with them the old file.
    try:
        file = h5f.open(os.fsencode(path), h5f.ACC_RDONLY, access)
    except OSError:
        h5py.File(path, locking=False).close()  # The stdio driver forgets the cause; the default one names it.
        raise
    try:
        yield file
    finally:
        file.close()


def dataset(file: h5f.FileID, name: str) -> h5d.DatasetID | None:
    try:
        return h5d.open(file, name.encode())
    except KeyError:
        return None


def number(file: h5f.FileID, name: str) -> float | None:
    """Return the value of a dataset that holds one finite number, or None."""
    item = _scalar(file, name)
    if item is None:
        return None
    value = np.empty(())
    try:
        item.read(h5s.ALL, h5s.ALL, value, h5t.NATIVE_DOUBLE)
    except (OSError, TypeError):  # Stored as text.
        return finite(text(file, name))
    return finite(value)


def text(file: h5f.FileID, name: str) -> str | None:
    """Return the value of a dataset that holds one string, or None."""
    item = _scalar(file, name)
    if item is None:
        return None
    value = np.empty((), item.dtype)
    item.read(h5s.ALL, h5s.ALL, value)
    return decoded(value) or None


def decoded(value: object) -> str:
    """Return a stored value as text, up to its first NUL."""
    first = np.asarray(value).ravel()[0]
    words = first.decode(errors="replace") if isinstance(first, bytes) else str(first)
    return words.partition("\0")[0].strip()


def array(item: h5d.DatasetID, *, axis: int | None = None, index: int = 0) -> NDArray[np.floating]:
    """Return a whole dataset, or the slice at `index` along `axis`. Its shape must have been checked.

    What is stored in single precision stays so, and all else becomes double.
    """
    floats = np.float32 if item.dtype == np.float32 else np.float64
    native = h5t.NATIVE_FLOAT if floats is np.float32 else h5t.NATIVE_DOUBLE
    if axis is None:
        values = np.empty(item.shape, floats)
        item.read(h5s.ALL, h5s.ALL, values, native)
        return values
    start = [0] * item.rank
    start[axis] = index
    shape = list(item.shape)
    shape[axis] = 1
    values = np.empty(shape, floats)
    selection = item.get_space()
    selection.select_hyperslab(tuple(start), tuple(shape))
    item.read(h5s.create_simple(values.shape), selection, values, native)
    return values.squeeze(axis)


def members(file: h5f.FileID, name: str) -> list[str]:
    """Return the first few names in a group."""
    try:
        return [decoded(member) for member in islice(h5py.h5g.open(file, name.encode()), 16)]
    except (KeyError, ValueError):
        return []


def contents(file: h5f.FileID) -> str:
    """Return a few words on what a file holds, for a message."""
    names = members(file, "/")
    listed = ", ".join(name[:30] for name in names[:4]) or "nothing"
    return f"{listed} and more" if len(names) > 4 else listed


def _scalar(file: h5f.FileID, name: str) -> h5d.DatasetID | None:
    item = dataset(file, name)
    is_scalar = item is not None and item.get_space().get_simple_extent_npoints() == 1
    return item if is_scalar else None
