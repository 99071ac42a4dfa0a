import numpy as np
import pytest
from scipy import stats

from pipelines.sampler.climbing import Peaks
from pipelines.sampler.convergence import modes
from pipelines.sampler.slicing import slice_all
from pipelines.sampler.target import Chains
from pipelines.sampler.tempered import sample_tempered
from tests.pipelines.sampler.targets import WEIGHTS, Modes


class Beta:
    periodic = np.array([False])

    def __call__(self, unit):
        return stats.beta.logpdf(unit[:, 0], 3, 7)


def run(folder, **options):
    paths = [folder / f"{n}.safetensors" for n in range(2)]
    return sample_tempered(Modes, paths, (0,), inline=True, steps=20_000, **options)


def test_slices_leave_a_density_as_it_is():
    rng = np.random.default_rng(0)
    target = Beta()
    points = rng.random((2000, 1))
    values = target(points)
    for _ in range(10):
        slice_all(target, Chains(points, values), np.full(2000, 0.5), np.full((2000, 1), 0.15), rng)
    assert stats.kstest(points[:, 0], stats.beta(2, 4).cdf).pvalue > 0.01 and values == pytest.approx(target(points))


@pytest.mark.acceptance
def test_tempering_recovers_the_weights_and_the_evidence_and_resumes_exactly(tmp_path):
    found = run(tmp_path / "whole")
    flat = found.draws.reshape(-1, 3)
    assert not found.diagnostics.faults
    assert Modes().weights(flat) == pytest.approx(WEIGHTS, abs=0.05)
    assert np.bincount(modes(flat, Modes.periodic)) / len(flat) == pytest.approx(WEIGHTS, abs=0.05)
    assert found.ln_evidence.mean() == pytest.approx(5, abs=0.2)
    assert flat[Modes().parts(flat).argmax(axis=1) == 0, 0].std() == pytest.approx(0.01, rel=0.1)

    def interrupt(stage, done, total):
        if done > 400:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", progress=interrupt)
    assert np.array_equal(run(tmp_path / "broken").draws, found.draws)


def test_twins_that_differ_in_one_angle_are_two_modes_and_a_skewed_cloud_is_one():
    rng = np.random.default_rng(0)
    periodic = np.arange(8) == 7
    for _ in range(4):
        draws = rng.beta(1, 6, (2000, 8))
        assert modes(draws, periodic).max() == 0
        turned = rng.random(2000) < 0.3
        draws[:, 7] = (rng.normal(0, 0.015, 2000) + turned / 2) % 1
        assert np.array_equal(modes(draws, periodic), turned)


def test_a_peak_whose_curvature_is_rounded_below_zero_can_be_jumped_to():
    curvature = np.array([[[1e11, 1e11 + 1e4], [1e11 + 1e4, 1e11]]])
    mixture = Peaks(np.full((1, 2), 0.5), np.zeros(1), np.ones(1), np.zeros((1, 2)), curvature).mixture(1.0)
    assert np.isfinite(mixture.jump(100, np.random.default_rng(0))).mean() > 0.9
