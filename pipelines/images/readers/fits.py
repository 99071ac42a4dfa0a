"""FITS images and cubes, with Stokes parameters in extensions, on an axis, or in a file each."""

import gzip
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from astropy.io import fits

from pipelines.images.image import Image
from pipelines.images.readers import companions
from pipelines.images.readers.common import (
    CUT_SHORT,
    GZIP,
    CompanionFile,
    Frames,
    UnreadableImage,
    check_size,
    is_signed,
    polarization,
)
from pipelines.images.readers.compressed import unpacked
from pipelines.images.readers.fits_cube import Cube, named_stokes

BLOCK = 2880  # bytes, of which a FITS file holds a whole number
EXTENSION = b"XTENSION"


@contextmanager
def frames(path: Path, intensity_only: bool) -> Iterator[Frames]:
    """Yield the frames of a FITS file, with the Stokes parameters of any files that go with it."""
    with ExitStack() as stack:
        cubes = _cubes(path, stack)
        if len(cubes) == 1:
            _refuse_companion(path, cubes)
            if not intensity_only:
                cubes |= _companion_cubes(path, stack)
        if "I" not in cubes:
            raise UnreadableImage(f"It holds {', '.join(cubes)} but no Stokes I. Convert it to Stokes parameters.")
        intensity = cubes["I"]
        polarized = {} if intensity_only else {name: cubes[name] for name in "QUV" if name in cubes}
        if any(cube.size != intensity.size for cube in polarized.values()):
            raise UnreadableImage("Its Stokes parameters differ in size. Write them on one grid.")

        def load(frame: int) -> Image:
            q, u, v = polarization(**{name.lower(): cube.plane(name, frame) for name, cube in polarized.items()})
            return Image(
                i=intensity.plane("I", frame),
                q=q,
                u=u,
                v=v,
                pixel_size=intensity.pixel_size,
                header=intensity.header(frame),
                doubt=intensity.doubt,
            )

        yield Frames(intensity.size.frames, load)


def _cubes(path: Path, stack: ExitStack) -> dict[str, Cube]:
    """Return the cube that holds each Stokes parameter of a file. Masks, weight maps and the like are left out."""
    cubes: dict[str, Cube] = {}
    with warnings.catch_warnings(action="ignore"):
        file = _open_plain(path, stack)
        try:
            units = stack.enter_context(fits.open(file, mode="readonly", memmap=False))
            primary = units[0].header
            if primary.get("GROUPS"):
                raise UnreadableImage("It holds visibilities (uvfits), not an image.")
            for unit in units:
                stokes = named_stokes(unit.header)
                if unit.is_image and unit.header.get("NAXIS", 0) >= 2 and (stokes or not cubes):
                    cube = Cube(unit, primary, stokes or "I", file.fileno())
                    cubes = dict.fromkeys(cube.stokes, cube) | cubes
        except (fits.VerifyError, AttributeError) as error:
            raise UnreadableImage(f"Its FITS header is damaged ({error}).") from error
        except OSError as error:
            raise UnreadableImage(CUT_SHORT) from error
        last = units[-1].fileinfo()
    _check_complete(file, end=last["datLoc"] + last["datSpan"])
    if not cubes:
        raise UnreadableImage("It is FITS, but holds no image.")
    return cubes


def _open_plain(path: Path, stack: ExitStack) -> IO[bytes]:
    """Open the file, or an unpacked copy of it where it is gzipped."""
    file = stack.enter_context(path.open("rb"))
    if not file.peek().startswith(GZIP):
        return file
    with gzip.GzipFile(fileobj=file) as stream:
        primary = fits.Header.fromfile(stream)
        if primary.get("NAXIS", 0) >= 2 and not primary.get("GROUPS"):
            check_size(primary["NAXIS2"], primary["NAXIS1"])
        stream.seek(0)
        copy = stack.enter_context(unpacked(stream))
    return stack.enter_context(open(copy.fileno(), "rb", closefd=False))  # Astropy wants a file that is only read.


def _check_complete(file: IO[bytes], *, end: int) -> None:
    """Astropy passes over an extension that is cut short, which would turn a polarized image into a plain one."""
    file.seek(max(end - BLOCK, 0))
    last_block = file.read(BLOCK)
    beyond = file.read(len(EXTENSION))
    if not last_block or (beyond and EXTENSION.startswith(beyond)):
        raise UnreadableImage(CUT_SHORT)


def _refuse_companion(path: Path, cubes: dict[str, Cube]) -> None:
    """Refuse a file of Q, U or V alone. The name counts first, since the headers of such files often say Stokes I."""
    owner = companions.intensity_file(str(path))
    if owner is not None:
        raise CompanionFile(f"It is part of {Path(owner).name}, and is read with it. Give that file instead.")
    if "I" in cubes and companions.names_polarization(path.name) and is_signed(cubes["I"].plane("I", 0)):
        raise UnreadableImage("It looks like Stokes Q, U or V, and has no I file beside it. Add that file.")


def _companion_cubes(path: Path, stack: ExitStack) -> dict[str, Cube]:
    found: dict[str, Cube] = {}
    for letter, name in companions.polarized_files(str(path)):
        sibling = Path(name)
        try:
            cube = next(iter(_cubes(sibling, stack).values()))
        except (UnreadableImage, OSError, EOFError) as error:
            raise UnreadableImage(f"Its Stokes {letter} file {sibling.name} cannot be read. {error}") from error
        cube.stokes = [letter]
        found.setdefault(letter, cube)
    return found
