import gzip
import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from pipelines.images.observables import measure
from pipelines.images.readers import CompanionFile, NotAnImage, UnreadableImage, read_frames, read_image
from tests.pipelines.images import files

BLOB = files.blob()
STOKES_AXIS = {"CTYPE3": "STOKES", "CRVAL3": 1, "CDELT3": 1, "CRPIX3": 1}


def zipped(path, stokes):
    path.write_bytes(gzip.compress(files.write_extensions(path, stokes).read_bytes()))
    return path


def swapped(path, stokes):
    cards = {"CTYPE1": "DEC--SIN", "CTYPE2": "RA---SIN", "CDELT1": -2, "CDELT2": -2, "CUNIT1": "uas", "CUNIT2": "uas"}
    fits.PrimaryHDU(stokes.swapaxes(1, 2), files.fits_header(**cards, **STOKES_AXIS)).writeto(path)
    return path


WRITERS = {
    "ipole": files.write_ipole,
    "ipole, EVPA from west": lambda path, stokes: files.write_ipole(path, stokes, evpa="W"),
    "ipole, old": lambda path, stokes: files.write_ipole(path, stokes, evpa=None, drop=["header/camera/dy"]),
    "ipole, compressed": lambda path, stokes: files.write_ipole(path, stokes, compression="gzip", chunks=(9, 8, 1)),
    "FITS extensions": files.write_extensions,
    "FITS zipped": zipped,
    "FITS split": files.write_split,
    "FITS axis": lambda path, stokes: files.write_fits(path, stokes[None], CTYPE4="FREQ", CRVAL4=228e9, **STOKES_AXIS),
    "FITS mirrored": lambda path, stokes: files.write_fits(path, stokes[:, ::-1, ::-1], size=(-2, -2), **STOKES_AXIS),
    "FITS Stokes reversed": lambda path, s: files.write_fits(path, s[::-1], CTYPE3="STOKES", CRVAL3=4, CDELT3=-1),
    "FITS declination first": swapped,
    "ehtim movie": lambda path, stokes: files.write_movie(path, stokes[None]),
    "ehtim text": files.write_text,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_an_off_centre_blob_lands_in_the_same_place(write, tmp_path):
    path = write(tmp_path / "no-telling-suffix", BLOB)
    image, quick = read_image(path), read_image(path, intensity_only=True)
    assert np.unravel_index(image.i.argmax(), image.i.shape) == (8, 11)  # Up and to the left.
    np.testing.assert_allclose([image.i, image.q, image.u, image.v], BLOB, rtol=1e-6, atol=1e-30)
    assert image.pixel_size == pytest.approx((2, 2))
    assert image.header.frequency == 228
    assert (quick.content_id, quick.header, quick.q) == (image.content_id, image.header, None)


def test_ipole_header_and_oblong_pixels(tmp_path):
    image = read_image(files.write_ipole(tmp_path / "a.h5", BLOB, (3, 2)))
    header = image.header
    assert image.field_of_view == pytest.approx((108, 48))
    assert (header.spin, header.time, header.inclination, header.r_high) == (-0.3, 1500, 163, 40)
    assert (header.r_low, header.state, header.electrons, header.mdot_cgs, header.synthetic) == (*[None] * 4, False)
    assert (image.tau.mean(), image.faraday.mean()) == (0.5, 3)


def test_our_own_files_say_that_they_are_synthetic(tmp_path):
    extra = {"header/synthetic": 1, "header/state": "MAD", "header/electrons/model": np.bytes_("variable-kappa")}
    header = read_image(files.write_ipole(tmp_path / "a.h5", BLOB, extra=extra | {"header/a": 0.0})).header
    assert (header.synthetic, header.state, header.electrons, header.spin) == (True, "MAD", "variable-kappa", 0)
    assert read_image(files.write_fits(tmp_path / "a.fits", BLOB[0], SYNTHETI=True)).header.synthetic


def test_what_was_not_computed_is_missing(tmp_path):
    plain = read_image(files.write_ipole(tmp_path / "a.h5", BLOB, polarized=False))
    zeros = read_image(files.write_extensions(tmp_path / "a.fits", BLOB * np.array([1, 0, 0, 0])[:, None, None]))
    for image in (plain, zeros):
        assert image.i.sum() == pytest.approx(2)
        assert (image.q, image.u, image.v, image.faraday) == (None,) * 4
    only_q = read_image(files.write_extensions(tmp_path / "b.fits", BLOB * np.array([1, 1, 0, 0])[:, None, None]))
    assert not only_q.u.any() and only_q.v is None
    assert read_image(files.write_movie(tmp_path / "m.h5", BLOB[None], psize=1.875)).pixel_size is None


@pytest.mark.parametrize("unit", ["Jy/beam", "mJy/pixel", "MJy/sr", "Jy arcsec-2", "K"])
def test_fits_units_against_astropy(unit, tmp_path):
    from astropy import units as u

    per_sr = BLOB[0] * u.Jy / (2 * u.uas) ** 2
    beam = np.pi * 20 * 10 / (4 * np.log(2)) * u.uas**2
    ways = u.beam_angular_area(beam) + u.brightness_temperature(228 * u.GHz)
    data = BLOB[0] * 1e3 if unit == "mJy/pixel" else per_sr.to_value(unit, ways)
    path = files.write_fits(tmp_path / "a.fits", data, BUNIT=unit, BMAJ=20 / 3600e6, BMIN=10 / 3600e6)
    assert read_image(path).i.sum() == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ({"BUNIT": "JY/BEAM"}, "BUNIT"),
        ({"CROTA2": 30}, "rotated"),
        ({"CTYPE3": ""}, "CTYPE3"),
        ({"CRVAL3": -4}, "no Stokes I"),
    ],
)
def test_fits_that_would_be_misread_is_refused(cards, cause, tmp_path):
    with pytest.raises(UnreadableImage, match=cause):
        read_image(files.write_fits(tmp_path / "a.fits", BLOB, **STOKES_AXIS | cards))


def test_movies_keep_their_other_frames_round_a_blank_one(tmp_path):
    frames = np.array([BLOB, 0 * BLOB, 3 * BLOB])
    clock = {"CTYPE4": "TIME", "CRVAL4": 3600, "CDELT4": 1800, "CRPIX4": 1, "CUNIT4": "s"}
    cube = files.write_fits(tmp_path / "m.fits", frames, **STOKES_AXIS, **clock)
    for path in (cube, files.write_movie(tmp_path / "m.h5", frames)):
        images = list(read_frames(path))
        assert [image.header.hours for image in images] == [1, 1.5, 2]
        assert measure(read_image(path, 2))["q"] == pytest.approx(1.8)
        with pytest.raises(UnreadableImage, match="no emission"):
            measure(images[1])
        with pytest.raises(UnreadableImage, match="no frame 3"):
            read_image(path, 3)
    timed = files.write_fits(tmp_path / "t.fits", frames[:, 0], CTYPE3="TIME", CRVAL3=100, CDELT3=5, CUNIT3="t_g")
    assert read_image(timed, 2).header.time == 110


def test_stokes_files_are_no_images_of_their_own(tmp_path):
    owner = files.write_split(tmp_path / "a", BLOB)
    with pytest.raises(CompanionFile, match="t0-I-model"):
        read_image(tmp_path / "t0-Q-model.fits")
    (tmp_path / "t0-V-model.fits").write_bytes(b"SIMPLE  =")
    with pytest.raises(UnreadableImage, match="t0-V-model"):
        read_image(owner)
    owner.unlink()
    with pytest.raises(UnreadableImage, match="no I file"):
        read_image(tmp_path / "t0-U-model.fits")


def test_each_bad_file_has_its_reason(tmp_path):
    files.write_ipole(tmp_path / "zero.h5", 0 * BLOB)
    files.write_ipole(tmp_path / "nan.h5", np.nan * BLOB)
    files.write_ipole(tmp_path / "half.h5", BLOB, drop=["header/scale"])
    files.write_ipole(tmp_path / "trace.h5", BLOB, polarized=False, drop=["unpol"])
    (tmp_path / "empty.h5").touch()
    (tmp_path / "download.fits").write_text("<html>Not found</html>")
    (tmp_path / "cut.h5").write_bytes((tmp_path / "zero.h5").read_bytes()[:9000])
    os.mkfifo(tmp_path / "pipe.h5")
    reasons = {"zero.h5": "no emission", "nan.h5": "no emission", "half.h5": "header/scale", "trace.h5": "Traces"}
    reasons |= {"empty.h5": "empty", "download.fits": "known format", "cut.h5": "truncated"}
    for name, reason in (reasons | {"absent.h5": "no such file", "pipe.h5": "not a file"}).items():
        with pytest.raises(UnreadableImage, match=reason) as caught:
            read_image(tmp_path / name)
        error = pickle.loads(pickle.dumps(caught.value))  # As from a worker.
        assert type(error) is UnreadableImage and name in str(error) and name not in error.reason
    (tmp_path / "labels.txt").write_text("# FEE\na.h5\n")
    with pytest.raises(NotAnImage):
        read_image(tmp_path / "labels.txt")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read anything")
def test_a_file_that_is_not_ours_to_read(tmp_path):
    files.write_ipole(tmp_path / "a.h5", BLOB).chmod(0)
    with pytest.raises(UnreadableImage, match="not permitted"):
        read_image(tmp_path / "a.h5")


def test_a_failed_file_is_let_go_and_can_be_mended(tmp_path):
    path = files.write_ipole(tmp_path / "a.h5", BLOB, drop=["header/scale"])
    with pytest.raises(UnreadableImage) as caught:
        read_image(path)
    with h5py.File(path, "r+") as file:
        file["header/scale"] = 7.0
    assert caught.value.reason and read_image(path).i.sum() == pytest.approx(2)


def test_a_file_that_a_notebook_has_open_is_read_and_stays_open(tmp_path):
    with h5py.File(files.write_ipole(tmp_path / "a.h5", BLOB)) as file:
        tau = file["tau"]
        assert read_image(tmp_path / "a.h5").i.sum() == pytest.approx(2)
        assert tau[0, 0] == 0.5


def test_claims_past_the_limits_are_refused(tmp_path):
    with h5py.File(tmp_path / "wide.h5", "w") as file:
        file.create_dataset("pol", (10**6, 10**6, 5), "f8", chunks=(8, 8, 5))
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file.create_dataset("I", (10**9, 8, 8), "f8", chunks=(1, 8, 8))
        file.create_dataset("times", (10**9,), "f8", chunks=(8,))
    claim = fits.PrimaryHDU(BLOB[0]).header
    claim["NAXIS1"] = 10**6
    claim.tofile(tmp_path / "wide.fits")
    (tmp_path / "wide.txt").write_text("# FOVX: 9000 pix 1 as\n# FOVY: 9000 pix 1 as\n")
    for path in tmp_path.iterdir():
        with pytest.raises(UnreadableImage, match="the limit is"):
            read_image(path)


@pytest.mark.parametrize("name", ["ipole", "FITS extensions", "FITS axis", "FITS zipped", "ehtim movie", "ehtim text"])
def test_a_file_cut_anywhere_is_refused_or_whole(name, tmp_path):
    whole = WRITERS[name](tmp_path / "whole", BLOB).read_bytes()

    @given(st.integers(0, len(whole) // 7 - 1))
    def check(sevenths):
        (tmp_path / "cut.h5").write_bytes(whole[: 7 * sevenths + 1])
        try:
            image = read_image(tmp_path / "cut.h5")
        except UnreadableImage:
            return
        for plane, expected in zip([image.i, image.q, image.u, image.v], BLOB, strict=True):
            if plane is not None or name != "FITS extensions":  # A cut between two extensions leaves a valid file.
                np.testing.assert_allclose(plane, expected, rtol=1e-6, atol=1e-30)

    check()


def test_reading_hdf5_imports_nothing_heavy(tmp_path):
    script = (
        "import sys, pipelines.images.measuring as m; m.measure(next(m.read_frames(sys.argv[1])));"
        "print({'astropy', 'numba', 'pandas', 'scipy'} & set(sys.modules))"
    )
    path = files.write_ipole(tmp_path / "a.h5", BLOB)
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


def test_other_peoples_files(shared):
    split = read_image(shared / "images/stokes-split/t0000-I-model.fits")
    sums = [plane.sum() for plane in (split.i, split.q, split.u, split.v)]
    assert sums == pytest.approx([1.24477, -0.01217, -0.14262, -0.06589], abs=1e-5)
    text, binary = (read_image(shared / f"images/jason_mad_eofn.{suffix}") for suffix in ("txt", "fits"))
    assert measure(text) == pytest.approx(measure(binary), rel=1e-4, nan_ok=True)
    assert [frame.pixel_size for frame in read_frames(shared / "images/vida_movie.hdf5")] == [None] * 11
    with pytest.raises(UnreadableImage, match="other codes"):
        read_image(shared / "images/raptor_img_data_11.h5")
