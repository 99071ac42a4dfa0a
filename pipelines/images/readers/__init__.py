"""Read an image file of any known format into the one convention. Formats are told apart by content."""

import gzip
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from pipelines.images.image import Image
from pipelines.images.readers import ehtim, hdf5, ipole
from pipelines.images.readers.common import (
    CUT_SHORT,
    NO_EMISSION,
    CompanionFile,
    Frames,
    NotAnImage,
    UnreadableImage,
    has_emission,
)

__all__ = ["SUFFIXES", "CompanionFile", "NotAnImage", "UnreadableImage", "read_frames", "read_image"]

# For `name.lower().endswith(SUFFIXES)`.
SUFFIXES = (".h5", ".hdf5", ".hdf", ".fits", ".fit", ".fts", ".fits.gz", ".txt")
HDF5, FITS, GZIP = b"\x89HDF\r\n\x1a\n", b"SIMPLE  =", b"\x1f\x8b"


def read_image(path: str | Path, frame: int = 0, *, intensity_only: bool = False) -> Image:
    """One frame of a file, counted from 0. `intensity_only` is quicker, and gives the same header and content id."""
    with _opened(Path(path), intensity_only) as frames:
        if not 0 <= frame < frames.total:
            raise UnreadableImage(f"It has no frame {frame}, only 0 to {frames.total - 1}.")
        return _load(frames, frame)


def read_frames(path: str | Path, *, intensity_only: bool = False) -> Iterator[Image]:
    """Every frame of a file, one at a time. A movie's blank frames are yielded too."""
    with _opened(Path(path), intensity_only) as frames:
        for frame in range(frames.total):
            yield _load(frames, frame)


def _load(frames: Frames, frame: int) -> Image:
    image = frames.load(frame)
    if frames.total == 1 and not has_emission(image.i):
        raise UnreadableImage(NO_EMISSION)
    return image


@contextmanager
def _opened(path: Path, intensity_only: bool) -> Iterator[Frames]:
    """Open a file, and turn whatever goes wrong while it is open into an UnreadableImage that names it."""
    try:
        with _reader(path, intensity_only) as frames:
            yield frames
    except UnreadableImage as error:
        raise type(error)(error.reason, path) from None
    except (FileNotFoundError, NotADirectoryError):
        raise UnreadableImage("There is no such file. Check the path, or rescan if it has moved.", path) from None
    except PermissionError:
        raise UnreadableImage("You are not permitted to read it. Ask its owner for access.", path) from None
    except MemoryError:
        raise UnreadableImage("It does not fit in this machine's memory.", path) from None
    except (OSError, EOFError, LookupError, ValueError, TypeError, RuntimeError, ArithmeticError, zlib.error) as error:
        detail = " ".join(str(error).split())[:160]
        reason = CUT_SHORT if "truncated" in detail else f"It is damaged or still being written ({detail})."
        raise UnreadableImage(reason, path) from error


def _reader(path: Path, intensity_only: bool) -> AbstractContextManager[Frames]:
    if not stat.S_ISREG(path.stat().st_mode):
        raise UnreadableImage("It is a folder or a device, not a file.")
    with path.open("rb", buffering=0) as file:
        head = file.read(4096)
    if any(head.startswith(HDF5, offset) for offset in (0, 512, 1024, 2048)):
        return _hdf5(path, intensity_only)
    if head.startswith(FITS) or (head.startswith(GZIP) and _unzipped_start(path) == FITS):
        from pipelines.images.readers import fits

        return fits.frames(path, intensity_only)
    if ehtim.is_text_image(head):
        return ehtim.text(path, head, intensity_only)
    if HDF5.startswith(head) or FITS.startswith(head) or not head.strip(b"\0"):
        raise UnreadableImage("It is empty, or still being written. Try again once it is complete.")
    # Text under an image's name, such as the error page of a failed download, is worth reporting.
    binary_name = os.fspath(path).lower().endswith(SUFFIXES) and path.suffix.lower() != ".txt"
    kind = UnreadableImage if binary_name or (b"\0" in head and path.suffix.lower() != ".txt") else NotAnImage
    raise kind("It is not an image in a known format: ipole or ehtim HDF5, FITS, or ehtim text.")


def _unzipped_start(path: Path) -> bytes:
    with gzip.open(path) as file:
        return file.read(len(FITS))


@contextmanager
def _hdf5(path: Path, intensity_only: bool) -> Iterator[Frames]:
    with hdf5.opened(path) as file:
        frames = ipole.frames(file, intensity_only) or ehtim.movie(file, intensity_only)
        if frames is None:
            raise UnreadableImage(
                f"It is HDF5, but neither an ipole image nor an ehtim movie: it holds {hdf5.contents(file)}. "
                "Traces, restarts, fluid dumps and other codes' images are not read; convert images to FITS."
            )
        yield frames
