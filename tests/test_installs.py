"""Outside the checkout, in clean environments, `fee demo` serves its pages."""

import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


@pytest.mark.acceptance
@pytest.mark.parametrize("way", ["wheel", "git", "conda"])
def test_the_demo_works_from_a_clean_install(way, tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "environment"
    run("git", "clone", "--quiet", ROOT, clone)
    if way == "conda":
        if not shutil.which("micromamba"):
            pytest.skip("micromamba is not installed")
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--file", "environment.yml", cwd=clone)
    else:
        run(sys.executable, "-m", "venv", prefix)
        if way == "wheel":
            run(prefix / "bin" / "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, clone)
        package = next(tmp_path.glob("*.whl")) if way == "wheel" else f"git+{clone.as_uri()}"
        run(
            prefix / "bin" / "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--constraint",
            ROOT / "constraints.txt",
            package,
        )
    shutil.rmtree(clone)
    fee = prefix / "bin" / "fee"
    with subprocess.Popen(
        [fee, "demo", "--port", "0", "--no-browser"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            link = server.stdout.readline().strip()
            assert b"FEE Workbench" in urllib.request.urlopen(f"{link}&page=movie").read()
            assert b"export" in urllib.request.urlopen(link.replace("?", "app/components/player.js?")).read()
        finally:
            server.kill()
    run(fee, "report", "fee-demo", "-o", "report", cwd=tmp_path)
    run(fee, "riaf", "check", "thin", "--depth", "thin", "--count", 2, cwd=tmp_path)
    shutil.rmtree(prefix)


def loaded_by(modules):
    """Returns the names of all modules that a new process holds once it has imported these."""
    script = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_starting_imports_nothing_heavy():
    loaded = loaded_by(["fee_app.server.serving", "fee_app.pages.label", "pipelines.workbench"])
    assert "panel" in loaded and not {"torch", "shap", "numba", "datashader", "sklearn", "matplotlib"} & loaded


def test_opening_a_project_imports_neither_scipy_nor_xarray():
    loaded = loaded_by(["pipelines.workbench"])
    assert "pandas" in loaded and not {"scipy", "xarray", "dask"} & loaded
