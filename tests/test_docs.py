"""The docs' commands and examples, in order and in one folder. A command with a remark is parsed, not run."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fee_app.cli import COMMANDS, build

ROOT = Path(__file__).parents[1]
ORDER = [
    "library",
    "tracing",
    "annotating",
    "teams",
    "starter",
    "training",
    "movies",
    "outlines",
    "lags",
    "signatures",
    "fitting",
    "calibration",
    "clusters",
    "python",
    "notebooks",
    "publishing",
    "forecasts",
    "tutorial-figure",
    "tutorial-dumps",
    "tutorial-mass",
    "sampling",
]
FIRST_RELEASE = "8398218"
FIRST_ORDER = [
    "library",
    "annotating",
    "training",
    "movies",
    "signatures",
    "fitting",
    "calibration",
    "clusters",
    "python",
]


def users_own_files():
    rng = np.random.default_rng(0)
    fee = np.arange(120) % 3 == 0
    pd.DataFrame({"fwhm": rng.normal(40 + 5 * fee, 5), "fee": fee}).to_csv("features.csv", index=False)
    for number in range(6):
        pd.DataFrame({"spin": rng.normal(0.1 * number, 0.05, 200)}).to_csv(f"chain{number}.csv", index=False)
    cases = {"samples": [f"chain{n}.csv" for n in range(6)], "true_spin": 0.3, "state": ["MAD", "SANE"] * 3}
    pd.DataFrame(cases).to_csv("cases.csv", index=False)


def follow(manual, fee):
    """Run the commands and examples of a manual's text in the present folder."""
    users_own_files()
    names = {}
    for kind, code in re.findall(r"```(sh|python)\n(.*?)```", manual, re.S):
        if kind == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "fee"
            if "  # " in line:
                build(arguments[:1]).parse_args(arguments, exit_on_error=False)
            else:
                result = fee(*arguments)
                assert result.status == 0, f"{line}: {result.err}"
    assert len(names["scores"]) == len(names["catalog"]) > 0


def test_commands_and_examples_work(fee, weights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("".join((ROOT / "docs" / f"{page}.md").read_text() for page in ORDER), fee)


@pytest.mark.acceptance
def test_the_first_release_s_commands_and_examples_still_work(fee, weights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = [f"{FIRST_RELEASE}:docs/{page}.md" for page in FIRST_ORDER]
    follow(subprocess.check_output(["git", "show", *pages], cwd=ROOT, text=True), fee)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example(fee, command):
    assert re.search(rf"Example:\s+fee {command}", fee(command, "--help").out)


def anchors(page):
    """The anchors that GitHub gives to the headings of a page."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
