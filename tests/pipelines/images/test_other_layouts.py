"""Files whose units, times or pixels are easy to misread."""

import gzip
import io
import threading

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.io.fits import CompImageHDU, ImageHDU
from threadpoolctl import threadpool_info, threadpool_limits

from pipelines.demo import SAMPLE
from pipelines.images import blur, coarse
from pipelines.images.damage import check_undamaged
from pipelines.images.image import Header, Image
from pipelines.images.observables import measure
from pipelines.images.readers import NotAnImage, UnreadableImage, fits, read_frames, read_image
from pipelines.images.writers import write_fits, write_ipole
from tests.pipelines.images import files

BLOB = files.blob()
FWHM = 3 * np.sqrt(8 * np.log(2))
BEAM_PIXELS = np.pi * 20 * 20 / (4 * np.log(2)) / 4
CGS = (units.Jy / (2 * units.uas) ** 2).to_value("erg / (s cm2 Hz sr)")


@pytest.mark.parametrize(
    ("unit", "factor"),
    [
        ("beam-1 Jy", BEAM_PIXELS),
        ("JY/BEAM", BEAM_PIXELS),
        ("MJY/BEAM", 1e3 * BEAM_PIXELS),
        ("Jy.beam**-1", BEAM_PIXELS),
        ("pix-1 Jy", 1),
        ("Jy/px", 1),
        ("uJy / pixel", 1e6),
        ("mas-2 mJy", 1e3 / 4e-6),
        ("erg s-1 cm-2 Hz-1 sr-1", CGS),
    ],
)
def test_units_are_read_in_any_spelling(unit, factor, tmp_path):
    beam = 20 / 3600e6
    path = files.write_fits(tmp_path / "a.fits", factor * BLOB[0], BUNIT=unit, BMAJ=beam, BMIN=beam)
    assert read_image(path).i.sum() == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize(("step", "unit"), [(2 * files.UAS, "rad"), (2.0, "uas"), (0.5, "uas")])
def test_a_pixel_size_that_cannot_be_degrees_is_not_used_until_its_unit_is_given(step, unit, fee, tmp_path):
    steps = {"CDELT1": -step, "CDELT2": step}
    result = fee("measure", files.write_fits(tmp_path / "bare.fits", BLOB[0], **steps))
    row = pd.read_csv(io.StringIO(result.out)).iloc[0]
    assert np.isnan(row["fwhm"]) and row["flux"] == pytest.approx(2)
    assert f"CUNIT1 and CUNIT2, such as '{unit}'" in result.err
    told = files.write_fits(tmp_path / "told.fits", BLOB[0], CUNIT1=unit, CUNIT2=unit.upper(), **steps)
    assert measure(read_image(told))["fwhm"] == pytest.approx(FWHM * (0.25 if step == 0.5 else 1), rel=1e-4)


def test_dates_give_the_day_and_the_hour(tmp_path):
    axis = {"CTYPE3": "MJD", "CRVAL3": 57850.125, "CDELT3": 1 / 24}
    paths = [
        files.write_fits(tmp_path / "mjd.fits", BLOB[0], MJD=57850 + 4 / 24),
        files.write_fits(tmp_path / "date.fits", BLOB[0], **{"DATE-OBS": "2017-04-07T04:00:00"}),
    ]
    images = [*map(read_image, paths), read_image(files.write_fits(tmp_path / "axis.fits", BLOB[[0, 0]], **axis), 1)]
    write_fits(images[0], tmp_path / "again.fits")
    images.append(read_image(tmp_path / "again.fits"))
    assert [(image.header.day, image.header.hours) for image in images] == [(57850, 4)] * 4


def test_unpol_serves_where_pol_is_all_zeros(tmp_path):
    path = files.write_ipole(tmp_path / "a.h5", BLOB)
    with h5py.File(path, "r+") as file:
        file["pol"][()] = 0
    image = read_image(path)
    assert (measure(image)["flux"], measure(image)["fwhm"]) == pytest.approx((2.2, FWHM), rel=1e-4)
    assert image.q is None and image.tau.mean() == 0.5
    assert read_image(path, intensity_only=True).content_id == image.content_id


def test_arrays_are_stokes_i_and_lack_the_rest(tmp_path):
    np.save(tmp_path / "movie.npy", np.asfortranarray([BLOB[0], 2 * BLOB[0], 3 * BLOB[0], BLOB[0]]))
    np.save(tmp_path / "stokes.npy", BLOB)
    np.savez_compressed(tmp_path / "one.npz", pixels=BLOB[0], times=np.arange(30.0))
    fluxes = {path.name: [image.i.sum() for image in read_frames(path)] for path in tmp_path.iterdir()}
    assert fluxes == {
        "movie.npy": pytest.approx([2, 4, 6, 2]),
        "stokes.npy": pytest.approx([2]),
        "one.npz": pytest.approx([2]),
    }
    np.savez(tmp_path / "blacklight.npz", I_nu=BLOB[0, ::-1], Q_nu=BLOB[1], frequency=[230e9], width=[25.6])
    image = read_image(tmp_path / "blacklight.npz")
    np.testing.assert_allclose(image.i, BLOB[0], rtol=1e-6, atol=1e-30)
    assert image.header.frequency == 230 and np.isnan(list(measure(image).values())).all()

    np.save(tmp_path / "curve.npy", np.ones((500, 2)))
    np.save(tmp_path / "pickle.npy", np.full((9, 9), None))
    for name in ("curve.npy", "pickle.npy"):
        with pytest.raises(NotAnImage):
            read_image(tmp_path / name)
    (tmp_path / "cut.npy").write_bytes((tmp_path / "movie.npy").read_bytes()[:-9])
    with pytest.raises(UnreadableImage, match="still being written"):
        read_image(tmp_path / "cut.npy")


def test_holes_and_hot_pixels_are_damage_and_sharp_sources_are_not():
    def image(stokes):
        return Image(**dict(zip("iquv", stokes, strict=True)))

    def changed(where, value):
        stokes = BLOB.copy()
        stokes[where] = value
        return image(stokes)

    damaged = {
        "50% of its Stokes I": changed(np.s_[:, 12:], np.nan),
        "50% of its Stokes Q": changed(np.s_[1:, 12:], np.nan),
        "in row 8 and column 11": changed((0, 8, 11), 1e6),
        "in row 0 and column 35, holds 20%": changed((0, 0, 35), 0.5),
        "Stokes V has a pixel": changed((3, 2, 2), -1e6),
    }
    for cause, bad in damaged.items():
        with pytest.raises(UnreadableImage, match=cause):
            check_undamaged(bad)
    sharp = [image(files.blob(sigma=sigma, east=13 + shift)) for sigma in (0.2, 0.5, 0.7, 1) for shift in (0, 0.7)]
    coarse_ring = np.full((16, 16), 1e-4)
    coarse_ring[6:10, 6:10] = [[0.8, 0.2, 0.2, 0.9], [0.2, 0, 0, 0.2], [0.2, 0, 0, 0.2], [0.8, 0.5, 0.5, 1]]
    for sound in (image(BLOB), Image(i=coarse_ring), changed(np.s_[:, 0, :3], np.nan), *sharp):
        check_undamaged(sound)


def test_no_real_image_is_taken_for_damaged(shared):
    paths = [path for folder in ("images", "ipole-riaf", "ipole-grmhd") for path in (shared / folder).rglob("*.*")]
    checked = 0
    for path in paths:
        try:
            images = list(read_frames(path))
        except UnreadableImage:
            continue
        for image in images:
            check_undamaged(image)
            assert not image.doubt
            checked += 1
    assert checked >= 30


def test_a_gzipped_movie_is_unpacked_once_however_its_frames_are_read(tmp_path, monkeypatch):
    def write(scale):
        frames = scale * np.arange(1, 41)[:, None, None] * BLOB[0]
        plain = files.write_fits(tmp_path / f"{scale}.fits", frames, CTYPE3="TIME", CDELT3=1)
        path.write_bytes(gzip.compress(plain.read_bytes()))

    def fluxes(frames):
        return [read_image(path, frame).i.sum() / 2 for frame in frames]

    path = tmp_path / "movie.fits.gz"
    unpackings = []
    unpack = fits.unpacked
    monkeypatch.setattr(fits, "unpacked", lambda stream: unpackings.append(1) or unpack(stream))
    write(1)
    found = {}
    threads = [threading.Thread(target=lambda k=k: found.update({k: fluxes(range(k, 40, 4))})) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.array([found[k] for k in range(4)]).T.ravel() == pytest.approx(range(1, 41))
    assert fluxes([39, 0]) == pytest.approx([40, 1]) and len(list(read_frames(path))) == 40
    assert len(unpackings) == 1
    write(2)
    assert fluxes([39]) == pytest.approx([80])


def test_small_products_use_one_thread_for_python_callers(monkeypatch):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    seen = []
    down = blur.Kernel.down
    monkeypatch.setattr(coarse.Kernel, "down", lambda *arguments: seen.append(blas_threads()) or down(*arguments))
    with threadpool_limits(2, user_api="blas"):
        measure(Image(i=BLOB[0], v=BLOB[3], pixel_size=(2, 2)))
        blur.blur(BLOB[0], (2, 2))
        assert seen == [{1}, {1}] and blas_threads() == {2}


def test_an_image_converts_to_xarray_with_sky_coordinates(tmp_path):
    image = Image(i=BLOB[0], q=BLOB[1], u=BLOB[2], pixel_size=(2, 2), header=Header(spin=0.5))
    dataset = image.to_xarray()
    peak = dataset["i"].isel(dataset["i"].argmax(...))
    assert (peak["east"], peak["north"], list(dataset)) == (13, 7, ["i", "q", "u"])
    assert (dataset["east"].units, dataset["i"].units, dataset.attrs["spin"]) == ("μas", "Jy/pixel", 0.5)
    dataset.to_netcdf(tmp_path / "image.nc", engine="h5netcdf")
    assert Image(i=BLOB[0]).to_xarray()["north"].units == "pixel"


@pytest.mark.filterwarnings("ignore")
def test_ehtim_opens_the_sample_movie_and_what_we_write(tmp_path):
    ehtim = pytest.importorskip("ehtim")
    sample = min(SAMPLE.glob("mad-movie/*.h5"))
    ours = read_image(sample)
    write_ipole(ours, tmp_path / "written.h5")
    for path in (sample, tmp_path / "written.h5"):
        theirs = ehtim.image.load_image(str(path))
        np.testing.assert_allclose(theirs.imarr(), ours.i, rtol=1e-6)
        assert theirs.psize / files.UAS == pytest.approx(ours.pixel_size[0], rel=1e-5)


@pytest.mark.parametrize("storage", ["float32", "float64", "int16", "scaled floats", "tiles"])
def test_every_way_of_storing_a_fits_cube_gives_its_frames(tmp_path, storage):
    cube = np.random.default_rng(0).integers(1, 99, (3, 2, 6, 5)).astype(float)  # [time, frequency, row, column]
    header = files.fits_header(CTYPE3="FREQ", CTYPE4="TIME")
    if storage == "tiles":
        unit = CompImageHDU(cube, header, compression_type="GZIP_1", quantize_level=0)
    elif storage == "scaled floats":
        unit = ImageHDU(cube.copy(), header)
        unit.scale("float32", bscale=0.5, bzero=3)
    else:
        unit = ImageHDU(cube.astype(storage), header)
    unit.writeto(tmp_path / "cube.fits")
    frames = [image.i[::-1] for image in read_frames(tmp_path / "cube.fits")]
    assert np.array_equal(frames, cube.swapaxes(0, 1).reshape(6, 6, 5))  # Each frequency is one movie.
