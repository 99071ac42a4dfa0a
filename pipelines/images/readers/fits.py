"""FITS images and cubes, with Stokes parameters in extensions, on an axis, or in a file each."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.io import fits

from pipelines.images.image import Image, Pixels
from pipelines.images.readers.common import CUT_SHORT, CompanionFile, Frames, UnreadableImage, polarization
from pipelines.images.readers.fits_cube import Cube

# A Stokes letter that stands alone in a name: t0000-Q-model.fits, m87_StokesQ.fits, m87.q.fits.
LETTER = re.compile(r"(?:(?<![^\W_])|(?<=stokes))[IQUV](?![^\W_])", re.IGNORECASE)


@contextmanager
def frames(path: Path, intensity_only: bool) -> Iterator[Frames]:
    with ExitStack() as stack:
        cubes = _cubes(path, stack)
        first = next(iter(cubes.values()))
        if len(cubes) == 1:
            _refuse_companion(path, first, next(iter(cubes)))
            cubes |= {} if intensity_only else _companions(path, stack)
        if "I" not in cubes:
            raise UnreadableImage(f"It holds {', '.join(cubes)} but no Stokes I. Convert it to Stokes parameters.")
        intensity = cubes["I"]
        if intensity_only:
            cubes = {"I": intensity}
        if any(cubes[name].size != intensity.size for name in "QUV" if name in cubes):
            raise UnreadableImage("Its Stokes parameters differ in size. Write them on one grid.")

        def load(frame: int) -> Image:
            q, u, v = polarization(*(cubes[name].plane(name, frame) if name in cubes else None for name in "QUV"))
            image = Image(i=intensity.plane("I", frame), pixel_size=intensity.pixel_size, header=intensity.about(frame))
            return replace(image, q=q, u=u, v=v)

        yield Frames(intensity.size[0], load)


def _cubes(path: Path, stack: ExitStack) -> dict[str, Cube]:
    """The image that holds each Stokes parameter."""
    file = stack.enter_context(path.open("rb"))
    with warnings.catch_warnings(action="ignore"):
        try:
            units = stack.enter_context(fits.open(file, memmap=False))
            if units[0].header.get("GROUPS"):
                raise UnreadableImage("It holds visibilities (uvfits), not an image.")
            cubes: dict[str, Cube] = {}
            for unit in units:
                if unit.is_image and unit.header.get("NAXIS", 0) >= 2:
                    cube = Cube(unit, units[0].header, first=not cubes)
                    cubes = dict.fromkeys(cube.stokes, cube) | cubes
        except (fits.VerifyError, AttributeError) as error:
            raise UnreadableImage(f"Its FITS header is damaged ({error}).") from error
        except OSError as error:
            raise UnreadableImage(CUT_SHORT) from error
        _check_complete(units[-1].fileinfo())
    if not cubes:
        raise UnreadableImage("It is FITS, but holds no image.")
    return cubes


def _check_complete(last: dict) -> None:
    """Astropy passes over an extension that is cut short, which would turn a polarized image into a plain one."""
    end = last["datLoc"] + last["datSpan"]
    last["file"].seek(max(end - 2880, 0))
    tail = last["file"].read(2880 + 8)
    if not tail or (tail[2880:] and b"XTENSION".startswith(tail[2880:])):
        raise UnreadableImage(CUT_SHORT)


def _siblings(path: Path, letters: str) -> Iterator[tuple[str, Path]]:
    """The files whose names differ from this one's only in having another of `letters` for a Stokes letter."""
    for match in reversed(list(LETTER.finditer(path.name))):
        if (match[0].upper() == "I") != ("I" in letters):
            for letter in letters:
                name = path.name[: match.start()] + (letter if match[0].isupper() else letter.lower())
                if (sibling := path.with_name(name + path.name[match.end() :])).is_file():
                    yield letter, sibling


def _refuse_companion(path: Path, cube: Cube, claimed: str) -> None:
    """Go by the name first: the headers of such files often all say Stokes I."""
    for _, owner in _siblings(path, "I"):
        raise CompanionFile(f"It is part of {owner.name}, and is read with it. Give that file instead.")
    named = any(letter in "QUVquv" for letter in LETTER.findall(path.name))
    if claimed == "I" and named and _signed(cube.plane("I", 0)):
        raise UnreadableImage("It looks like Stokes Q, U or V, and has no I file beside it. Add that file.")


def _signed(plane: Pixels) -> bool:
    return bool(np.nansum(plane) < 0.9 * np.nansum(np.abs(plane)))


def _companions(path: Path, stack: ExitStack) -> dict[str, Cube]:
    found: dict[str, Cube] = {}
    for letter, sibling in _siblings(path, "QUV"):
        try:
            cube = next(iter(_cubes(sibling, stack).values()))
            cube.stokes = [letter]
            found.setdefault(letter, cube)
        except (UnreadableImage, OSError) as error:
            raise UnreadableImage(f"Its Stokes {letter} file {sibling.name} cannot be read. {error}") from error
    return found
