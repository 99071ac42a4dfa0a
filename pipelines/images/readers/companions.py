"""Files that make one image together, since each holds one Stokes parameter."""

import os
import re
from collections.abc import Iterator

# A Stokes letter that stands alone in a name: t0000-Q-model.fits, m87_StokesQ.fits, m87.q.fits.
LETTER = re.compile(r"(?:(?<![^\W_])|(?<=stokes))[IQUV](?![^\W_])", re.IGNORECASE)


def polarized_files(path: str) -> Iterator[tuple[str, str]]:
    """Yield the letter and path of each file whose name has Q, U or V where this one's has I."""
    return _siblings(path, own="I", others="QUV")


def intensity_file(path: str) -> str | None:
    """Return the file whose name has I where this one's has Q, U or V, if there is one."""
    return next((sibling for _, sibling in _siblings(path, own="QUV", others="I")), None)


def names_polarization(name: str) -> bool:
    return any(letter in "QUVquv" for letter in LETTER.findall(name))


def file_version(path: str, status: os.stat_result) -> str:
    """Return text that changes whenever reading the file may give something else.

    That is when the file is written or replaced, and when one that is read with it is, or arrives, or goes.
    """
    versions = [_version(status)]
    if LETTER.search(path, path.rfind("/") + 1):
        siblings = [*polarized_files(path), *_siblings(path, own="QUV", others="I")]
        versions += [f"{letter}:{_version(os.stat(sibling))}" for letter, sibling in siblings]  # noqa: PTH116
    return " ".join(versions)


def _version(status: os.stat_result) -> str:
    """Return text that changes with the file. It has the time of the last change of status, which no copy keeps."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _siblings(path: str, *, own: str, others: str) -> Iterator[tuple[str, str]]:
    """Yield the files whose names have one of `others` where this one's has one of `own`, the last such place first."""
    for match in reversed(list(LETTER.finditer(path, path.rfind("/") + 1))):
        if match[0].upper() not in own:
            continue
        for letter in others:
            spelt = letter if match[0].isupper() else letter.lower()
            sibling = path[: match.start()] + spelt + path[match.end() :]
            if os.path.isfile(sibling):  # noqa: PTH113
                yield letter, sibling
