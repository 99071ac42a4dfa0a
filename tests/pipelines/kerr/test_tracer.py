from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import integrate, special

from pipelines import units
from pipelines.images.readers import read_image
from pipelines.kerr.geodesics import Spacing, azimuths, follow
from pipelines.kerr.metric import isco
from pipelines.kerr.riaf import Camera, Riaf
from pipelines.kerr.synchrotron import GAMMA_MIN, INDEX, power_law, power_law_table, thermal_scale
from pipelines.kerr.tracer import trace
from pipelines.vlbi.fourier import visibilities
from scripts.starter.broad_flows import BroadFlow, broad_image

FLOW = {"height": 0.3, "keplerian": 0.7, "nonthermal": 0.01}


def image(density=3e7, camera=None, **flow):
    return trace(Riaf(**(FLOW | flow)), Camera(**({"pixels": 48} | (camera or {}))), density=density)[0].i


@pytest.mark.parametrize(
    ("a", "absorption", "alpha", "h", "l0", "published"),
    [
        (0.9, 0, -3, 0, 0, 1.6465),
        (0, 0, -2, 0, 1, 1.4360),
        (0.9, 0, 0, 10 / 3, 1, 0.4418),
        (0.9, 1e5, 0, 10 / 3, 1, 0.2710),
        (0.9, 1e6, 0, 100 / 3, 1, 0.0255),
    ],
)
def test_the_fluxes_of_gold_et_al(a, absorption, alpha, h, l0, published):
    flow = BroadFlow(spin=a, inclination=60, absorption=absorption, index=alpha, thinness=h, rotation=l0)
    flux = broad_image(flow, pixels=128, field=30).i.sum()
    print(f"{flux / published - 1:+.2%}")
    assert flux == pytest.approx(published, rel=0.02)


@pytest.mark.parametrize(
    ("name", "a", "inclination", "height", "keplerian", "infall", "density", "temperature"),
    [
        ("a+0.94_i60", 0.9375, 60, 0.1, 1, 0, 3e7, 3e11),
        ("a0_i163_thick", 0, 163, 0.5, 1, 0, 1e7, 2e11),
        ("a-0.5_i30_subkep", -0.5, 30, 0.3, 0.5, 0.05, 3e7, 3e11),
        ("a+0.5_i85_wide_unpol", 0.5, 85, 1, 0.8, 0.05, 1e7, 1.5e11),
    ],
)
def test_pixels_agree_with_ipole(name, a, inclination, height, keplerian, infall, density, temperature):
    path = Path(__file__).parent / "ipole" / f"riaf_{name}.h5"
    with h5py.File(path, locking=False) as file:
        theirs = (file["unpol"][:] * file["header/scale"][()]).T[::-1]
    flow = Riaf(
        spin=a, inclination=inclination, height=height, keplerian=keplerian, infall=infall, temperature=temperature
    )
    camera = Camera(
        distance=8300,
        fov=read_image(path).field_of_view[0],
        pixels=theirs.shape[1],
        rows=theirs.shape[0],
        supersample=1,
    )
    lit = theirs > 1e-3 * theirs.max()
    ratio = trace(flow, camera, density=density)[0].i[lit] / theirs[lit]
    assert np.median(ratio) == pytest.approx(1, abs=0.01)
    assert np.median(abs(ratio - 1)) < 0.02


@pytest.mark.parametrize("spin", [-0.99, 0, 0.99])
@pytest.mark.parametrize("inclination", [0, 60, 90, 180])
def test_extreme_views_converge_as_the_step_shrinks(spin, inclination):
    usual, finer, finest = (image(spin=spin, inclination=inclination, camera={"step": step}) for step in (1, 0.3, 0.08))
    errors = [abs(each - finest).sum() / finest.sum() for each in (usual, finer)]
    assert errors[0] < 0.01 and errors[1] < 0.6 * errors[0]


def test_symmetries():
    one = {"supersample": 1, "pixels": 49}  # The middle column of rays crosses the pole.
    face_on, edge_on = (image(spin=0.99, inclination=angle, camera=one) for angle in (0, 90))
    assert face_on == pytest.approx(np.rot90(face_on), rel=1e-6, abs=1e-12)
    assert edge_on == pytest.approx(edge_on[::-1], rel=1e-5, abs=1e-12)
    assert edge_on[:, :24].sum() > 1.5 * edge_on[:, 25:].sum()  # The bright side is east.
    above, below = (image(spin=-0.5, inclination=angle, camera=one) for angle in (40, 140))
    assert above == pytest.approx(below[::-1], rel=1e-5, abs=1e-12)
    near = image(spin=0.5, inclination=20, camera={"supersample": 1, "pixels": 3, "rows": 2001, "fov": 5.3})[::40]
    lit = near[:, 1] > 1e-3 * near.max()
    assert np.median(abs(near[lit, 1] / near[lit][:, [0, 2]].mean(axis=1) - 1)) < 0.01


def test_the_shadow_and_the_isco_have_their_textbook_sizes():
    x = np.sqrt(27) + np.array([-0.01, 0.01])
    rays = follow(0.0, 50, 0.6 * x, 0.8 * x, Spacing.for_disc(1.0))
    assert np.where(rays.weight > 0, rays.u, 0).max(axis=0).round(2).tolist() == [
        pytest.approx(1 / 2.1, abs=0.01),
        pytest.approx(0.32, abs=0.01),
    ]
    assert [isco(a) for a in (-1, 0, 0.9)] == pytest.approx([9, 6, 2.3209], abs=1e-4)


@pytest.mark.parametrize(("x", "y"), [(4.0, 6.0), (-0.3, 7.0), (-6.0, -2.0)])
def test_azimuths_agree_with_direct_integration(x, y):
    a, inclination = 0.9, 30
    rays = follow(a, inclination, np.array([x]), np.array([y]), Spacing.for_disc(0.3, step=0.02), gap=0.5)
    used, (momentum,) = rays.weight[:, 0] > 0, rays.momentum
    r, mu, time = 1 / rays.u[used, 0], rays.mu[used, 0], rays.stride[used, 0].cumsum()
    rate = momentum / (1 - mu**2) + a * (2 * r - a * momentum) / (r * r - 2 * r + a * a)
    ours = azimuths(a, inclination, np.array([y]), rays)[used, 0]
    assert np.exp(1j * (ours - ours[0])) == pytest.approx(
        np.exp(-1j * integrate.cumulative_trapezoid(rate, time, initial=0)), abs=0.02
    )


def test_emission_agrees_with_direct_integration():
    for theta in (0.5, 5, 50):
        exact = np.sqrt(2) * np.pi * units.CHARGE**2 / (3 * units.LIGHT) / special.kve(2, 1 / theta)
        assert thermal_scale(1.0, theta) == pytest.approx(exact, rel=1e-3)
    gamma = GAMMA_MIN * np.geomspace(1, 1e4, 600)
    number = (INDEX - 1) * GAMMA_MIN ** (INDEX - 1) * gamma**-INDEX
    for x in (0.05, 1, 300):
        kernel = [
            y * integrate.quad(lambda t: special.kv(5 / 3, np.exp(t)) * np.exp(t), np.log(y), 6.5)[0]
            for y in x / 1.5 * (GAMMA_MIN / gamma) ** 2
        ]
        power = np.sqrt(3) * units.CHARGE**2 / (2 * units.LIGHT) * np.array(kernel) / (x * GAMMA_MIN**2)  # over ν
        expected = (
            integrate.simpson(number * power, x=gamma),
            (INDEX + 2) / (2 * units.ELECTRON) * integrate.simpson(number * power / gamma, x=gamma),
        )
        assert np.array(power_law(power_law_table(), np.log(x))) / expected == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("flux", [0.1, 2.4])
def test_a_solved_density_gives_the_flux(flux):
    flow = Riaf(spin=0.5, inclination=80, **FLOW)
    solved, density = trace(flow, Camera(pixels=48), flux=flux)
    assert solved.i.sum() == pytest.approx(flux, rel=1e-6)
    assert image(density, spin=0.5, inclination=80).sum() == pytest.approx(flux, rel=1e-3)


def test_the_smooth_screen_has_the_visibilities_of_a_far_finer_grid():
    flow, u = Riaf(spin=-0.5, inclination=70, **FLOW), np.linspace(0, 9, 20)
    images = [
        trace(flow, camera, density=2e6)[0] for camera in (Camera(smooth=True), Camera(pixels=500, supersample=3))
    ]
    smooth, fine = (visibilities(each.i, each.pixel_size, 0.8 * u, -0.6 * u) for each in images)
    assert abs(smooth - fine).max() < 2e-3 * abs(fine[0])


@pytest.mark.parametrize("name", ["riaf.h5", "riaf.fits"])
def test_ehtim_opens_the_command_s_files_the_right_way_up(fee, tmp_path, name):
    import ehtim

    flow = ["--spin", 0.9, "--inclination", 60, "--height", 0.2, "--keplerian", 1, "--pixels", 40]
    assert fee("riaf", "image", *flow, "-o", tmp_path / name).status == 0
    theirs = ehtim.image.load_image(str(tmp_path / name))
    ours = trace(Riaf(spin=0.9, inclination=60, height=0.2, keplerian=1), Camera(pixels=40))[0]
    assert theirs.imarr() == pytest.approx(ours.i, rel=1e-4, abs=1e-9)
    assert theirs.psize / ehtim.RADPERUAS == pytest.approx(ours.pixel_size[0], rel=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (["--spin", 1], "spin 1 is out of range"),
        (["--spin", "nan"], "finite number"),
        (["--spin", 0, "--flux", 1e5], "No density"),
        (["--spin", 0, "--flux", 1, "--density", 1e7], "only one"),
    ],
)
def test_bad_parameters_get_one_clear_line(fee, tmp_path, change, words):
    result = fee(
        "riaf", "image", "--inclination", 60, "--height", 0.2, "--keplerian", 1, *change, "-o", tmp_path / "x.h5"
    )
    assert result.status != 0 and words in result.err and not list(tmp_path.iterdir())
