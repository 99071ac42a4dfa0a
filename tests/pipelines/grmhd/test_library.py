import math
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

import pipelines
from pipelines.errors import UserError
from pipelines.grmhd.cavities import RULE
from pipelines.grmhd.library import trace_dumps
from pipelines.grmhd.options import TraceOptions
from pipelines.grmhd.origin import dump_of
from pipelines.grmhd.revisiting import fluid_maps, retrace
from pipelines.images.readers import read_image
from pipelines.jobs.launch import complete
from pipelines.tracing_job import TraceSpec
from tests.pipelines.grmhd.flows import FIELD, write_dump

SMALL = TraceOptions(pixels=32, m_unit=2e26, state="MAD")


@pytest.fixture
def run(tmp_path):
    """Three dumps. The second has a cavity a quarter turn from the camera's azimuth."""
    for number, cavity in enumerate((None, 90, None)):
        write_dump(tmp_path / "run" / "dumps" / f"dump_{number}.h5", time=100 + 10.0 * number, spin=0.5, cavity=cavity)
    return tmp_path / "run"


def test_a_traced_library_becomes_a_project_with_series_fluxes_and_labels(run, tmp_path, fee):
    out = tmp_path / "images"
    flags = "--inclination 163 --inclination 17 --r-high 1 --r-high 10 --frequency 228 --frequency 345 --pixels 40"
    result = fee("trace", run, "-o", out, "--m-unit", "2e26", "--state", "MAD", *flags.split())
    assert result.status == 0, result.err
    assert "Wrote 24 images" in result.err

    project = pipelines.create_project(tmp_path / "project", owner="owner")
    project.add(out)
    catalog = project.catalog()
    assert project.problems().empty
    assert catalog[["simulation", "snapshot", "view", "series"]].nunique().tolist() == [1, 3, 6, 8]
    assert not catalog["synthetic"].any()
    assert (catalog["disagreement"] == "").all()
    assert catalog["phi"].notna().all()
    assert pd.read_csv(out / "fluxes.csv")["Phi"].to_numpy() == pytest.approx(4 * math.pi**1.5 * FIELD, rel=0.03)
    with h5py.File(catalog["path"].iloc[0]) as file:
        assert b"FEE Workbench" in file["header/version"][()]

    project.import_labels(out / "fluid_labels.csv")
    labels = project.labels()
    assert set(labels["annotator"]) == {RULE}
    assert set(zip(labels["time"], labels["label"], strict=True)) == {(100, "non-fee"), (110, "fee"), (120, "non-fee")}

    cavities = pd.read_csv(out / "fluid_labels.csv").query("label == 'fee'")
    sector = math.pi * (8**2 - 1.87**2) / 4
    assert cavities["cavity_size"].to_numpy() == pytest.approx(2 * math.sqrt(sector / math.pi), rel=0.1)
    assert cavities["cavity_angle"].to_numpy() == pytest.approx(270, abs=3)
    image = read_image(out / cavities["path"].iloc[0])
    assert np.median(image.i[17:23, 24:28]) < np.median(image.i[17:23, 12:16]) / 3  # West is to the right.


def test_a_second_run_writes_only_what_is_missing_and_names_never_collide(run, tmp_path):
    out = tmp_path / "images"
    first = trace_dumps([run], out, SMALL)
    lost, cut, kept = (out / name for name in first.labels["path"])
    pixels = read_image(lost).i
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:3000])
    stamp = kept.stat().st_mtime_ns
    again = trace_dumps([run], out, SMALL)
    assert again.written == 2
    assert kept.stat().st_mtime_ns == stamp
    assert np.array_equal(read_image(lost).i, pixels)
    assert again.labels["label"].tolist() == first.labels["label"].tolist()

    for change in ({"sigma_cut": 2}, {"m_unit": 2.0001e26}, {"pixels": 24}, {"electrons": "kappa"}):
        assert trace_dumps([run], out, SMALL.model_copy(update=change)).written == 3
    other = write_dump(tmp_path / "other" / "dump.h5", spin=0.1)
    assert trace_dumps([other], out, SMALL).written == 1
    assert len(pd.read_csv(out / "fluid_labels.csv")) == len(list(out.rglob("*.h5"))) == 16
    assert [len(pd.read_csv(folder / "fluxes.csv")) for folder in (out, out / "other")] == [3, 1]


def test_bad_dumps_are_listed_with_their_causes_and_stop_nothing(run, tmp_path):
    dumps = run / "dumps"
    (dumps / "cut.h5").write_bytes((dumps / "dump_0.h5").read_bytes()[:50_000])
    (dumps / "text.h5").write_text("not a dump")
    shutil.copy(dumps / "dump_0.h5", dumps / "twin.h5")
    with h5py.File(dumps / "kharma.phdf", "w") as file:
        file["prims.rho"] = [1.0]
    with h5py.File(write_dump(dumps / "koral.h5"), "a") as file:
        file["header/metric"][()] = b"MKS3"
    with h5py.File(write_dump(dumps / "failed.h5", time=111.0, spin=0.5), "a") as file:
        file["prims"][3, 3, 3, 1] = np.nan

    traced = trace_dumps([run], tmp_path / "images", TraceOptions(pixels=16))
    assert traced.written == 3
    causes = {"cut": "truncated", "text": "not an HDF5", "twin": "time of", "kharma": "pyharm", "koral": "MKS3"}
    causes["failed"] = "not finite"
    assert {path.stem for path in traced.problems} == set(causes)
    assert all(causes[path.stem] in reason for path, reason in traced.problems.items())
    with pytest.raises(UserError, match=r"No dump could be traced.*cut.h5: It is truncated"):
        trace_dumps([dumps / "cut.h5"], tmp_path / "none")


def light_curve(tmp_path, times, **options):
    """The torus drains to a third, and one dump is dim."""
    for number, time in enumerate(times):
        density = 3 ** (-number / (len(times) - 1)) * (0.5 if number == 2 else 1)
        write_dump(tmp_path / "run" / f"dump_{number}.h5", time=time, density=density)
    traced = trace_dumps([tmp_path / "run"], tmp_path / "images", TraceOptions(pixels=64, **options))
    images = [read_image(tmp_path / "images" / name) for name in traced.labels["path"]]
    return np.array([image.i.sum() for image in images]), np.array([image.header.m_unit for image in images])


def test_a_short_series_gets_one_mass_unit_and_keeps_its_light_curve(tmp_path):
    fluxes, mass_units = light_curve(tmp_path, np.linspace(0, 1000, 6), source="sgra")
    assert fluxes.mean() == pytest.approx(2.4, rel=0.01)
    assert np.ptp(mass_units) == 0
    assert fluxes[0] > 2 * fluxes[-1]


def test_a_long_series_gets_a_slope_that_offsets_the_draining(tmp_path):
    times = np.linspace(10_000, 30_000, 6)
    fluxes, mass_units = light_curve(tmp_path, times, flux=0.7)
    assert fluxes.mean() == pytest.approx(0.7, rel=0.01)
    assert abs(np.polyfit(times, fluxes, 1)[0]) * 20_000 < 0.03
    assert np.diff(np.log(mass_units), 2) == pytest.approx(0, abs=1e-9)
    assert fluxes[2] < 0.6 * fluxes[1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [("--flux 1 --m-unit 1e25", "not both"), ("--inclination 0", "--inclination"), ("--fov 1e5", "--fov")],
)
def test_bad_options_get_one_line(run, tmp_path, fee, flags, cause):
    result = fee("trace", run, "-o", tmp_path / "images", *flags.split())
    assert result.status != 0
    assert cause in result.err
    assert result.err.count("\n") == 1


@pytest.mark.acceptance
def test_a_cluster_writes_the_same_images(run, tmp_path):
    from distributed import LocalCluster

    options = TraceOptions(pixels=32, inclination=[163, 120])
    here = trace_dumps([run], tmp_path / "here", options)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        trace_dumps([run], tmp_path / "there", options, scheduler=cluster.scheduler_address)
    for name in here.labels["path"]:
        assert np.array_equal(read_image(tmp_path / "here" / name).i, read_image(tmp_path / "there" / name).i)


def test_an_image_leads_back_to_its_fluid_and_is_retraced_at_its_flux(run, tmp_path):
    traced = trace_dumps([run], tmp_path / "images", SMALL.model_copy(update={"azimuth": [90], "pixels": 48}))
    path = tmp_path / "images" / traced.labels["path"][1]
    original = read_image(path)

    # Seen from below, the near side is at the top, and this camera stands over the cavity.
    assert math.cos(math.radians(traced.labels["cavity_angle"][1])) > 0.999
    maps = fluid_maps(path, pixels=44)
    assert maps.density[17, 22] < 1e-3 * maps.density[26, 22]
    assert maps.sigma[17, 22] > 1 > maps.sigma[26, 22]

    same = retrace(path, inclination=163, r_high=1, pixels=48)
    assert ((same.i - original.i) ** 2).sum() < 1e-3 * (original.i**2).sum()
    with pytest.raises(UserError, match="No unit of mass gives this dump"):
        retrace(path, inclination=60, r_high=40, pixels=48)  # Such cool electrons cannot shine so brightly.
    other = retrace(path, inclination=60, r_high=2, pixels=48)
    assert other.i.sum() == pytest.approx(original.i.sum(), rel=1e-4)
    assert other.header.m_unit > 1.2 * original.header.m_unit
    assert other.header.inclination == 60

    shutil.rmtree(run)
    assert dump_of(path) is None


def test_the_job_adds_its_images_and_labels_to_the_project(run, tmp_path):
    project = pipelines.create_project(tmp_path / "project", owner="owner")
    (run / "broken.h5").write_text("not a dump")
    job = complete(project, TraceSpec(dumps=[run], output="traced", options=SMALL))
    assert "broken.h5: It is not an HDF5 file" in job.status().message
    assert len(project.catalog()) == len(project.labels()) == 3
