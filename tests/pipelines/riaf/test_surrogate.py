import io
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from pipelines.images.readers import read_image
from pipelines.kerr.riaf import Camera
from pipelines.kerr.tracer import Unreachable, trace, trace_fluxes
from pipelines.riaf import library
from pipelines.riaf.space import FLUXES, prior_points
from pipelines.riaf.surrogate import Surrogate, surrogate
from pipelines.riaf.validation import validate
from pipelines.vlbi.fourier import visibilities


@pytest.mark.parametrize("depth", FLUXES)
@pytest.mark.parametrize("count", [20, pytest.param(400, marks=pytest.mark.acceptance)])
def test_the_shipped_surrogates_meet_their_target(depth, count):
    errors = validate(surrogate(depth), depth, count=count, seed=2).set_index("error")
    print(errors.to_string())
    assert errors.loc["visibility", "median"] <= 0.002 and errors.loc["visibility", "p99"] <= 0.01
    assert errors.loc["encoder_spin", "median"] < 0.03
    assert len((files("fee_assets") / "surrogates" / f"{depth}.safetensors").read_bytes()) < 10e6


@pytest.mark.parametrize("depth", FLUXES)
def test_they_agree_with_a_fine_grid_of_plain_rays_too(depth):
    u = np.linspace(0, 9, 30)
    for point in prior_points(2, seed=3):
        images = (
            surrogate(depth).image(point),
            trace(library.flow_at(point), Camera(pixels=400, supersample=3), flux=FLUXES[depth])[0],
        )
        ours, fine = (visibilities(image.i / image.i.sum(), image.pixel_size, 0.6 * u, 0.8 * u) for image in images)
        assert np.sqrt(np.mean(abs(ours - fine) ** 2)) < 0.002


def test_the_commands_draw_and_read_an_image(fee, tmp_path):
    flow = ["--spin", -0.4, "--inclination", 120, "--height", 0.5, "--keplerian", 0.6, "--nonthermal", 0.02]
    fee("riaf", "image", *flow, "-o", tmp_path / "traced.h5")
    fee("riaf", "image", *flow, "--surrogate", "thick", "-o", tmp_path / "drawn.fits")
    traced, drawn = (read_image(tmp_path / name).i for name in ("traced.h5", "drawn.fits"))
    assert abs(traced - drawn).sum() < 0.03 * traced.sum()
    grid = ["--distance", 7000, "--fov", 200, "--pixels", 50, "--supersample", 8]
    fee("riaf", "image", *flow, *grid, "--density", 1, "-o", tmp_path / "grid.h5")
    fee("riaf", "image", *flow, *grid, "--surrogate", "thick", "-o", tmp_path / "coarse.h5")
    coarse, whole = read_image(tmp_path / "coarse.h5"), read_image(tmp_path / "drawn.fits")
    assert coarse.pixel_size == pytest.approx(read_image(tmp_path / "grid.h5").pixel_size)
    u = np.array([3.0, 5.0])
    expected = visibilities(whole.i, np.multiply(whole.pixel_size, 8122 / 7000), u, u / 2)
    assert visibilities(coarse.i, coarse.pixel_size, u, u / 2) == pytest.approx(expected, abs=0.015)
    read = pd.read_csv(io.StringIO(fee("riaf", "read", tmp_path / "traced.h5").out))
    assert read.iloc[0].tolist() == pytest.approx([-0.4, -0.5, 0.5, 0.02, 0.6], abs=0.04)


def test_a_flux_out_of_reach_is_reported_for_that_depth_alone(monkeypatch):
    def only_thin(flow, camera, fluxes):
        if 2.4 in fluxes:
            raise Unreachable
        return trace_fluxes(flow, camera, fluxes)

    monkeypatch.setattr(library, "trace_fluxes", only_thin)
    traced = library.trace_points(prior_points(1, 0))
    assert np.isnan(traced["thick"]).all() and traced["thin"].sum() == pytest.approx(1)


@pytest.mark.acceptance
def test_a_library_resumes_and_trains(fee, tmp_path):
    assert "at 0 points" in fee("riaf", "library", tmp_path, "--count", 128).err
    made = (tmp_path / "part-00000.safetensors").stat().st_mtime_ns
    fee("riaf", "library", tmp_path, "--count", 512)
    assert (tmp_path / "part-00000.safetensors").stat().st_mtime_ns == made
    assert (
        fee("riaf", "train", tmp_path, "--depth", "thick", "--steps", 800, "-o", tmp_path / "own.safetensors").status
        == 0
    )
    assert validate(Surrogate(tmp_path / "own.safetensors"), "thick", count=20)["median"][0] < 0.01


def test_a_surrogate_that_is_written_again_is_read_again(tmp_path):
    path = tmp_path / "own.safetensors"
    for depth in FLUXES:
        path.write_bytes((files("fee_assets") / "surrogates" / f"{depth}.safetensors").read_bytes())
        assert surrogate(str(path)).id == surrogate(depth).id
    assert surrogate(str(path)) is surrogate(str(path))
