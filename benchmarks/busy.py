"""Every command on a quiet machine, and again while another program keeps one core busy.

On two cores, a command that shares its work out well takes at most about twice as long beside the busy one. The busy
pass goes first, so a loop that has never been compiled counts against it. After an install, run this twice.
"""

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.report import fee, table, timed
from fee_app.cli import COMMANDS
from pipelines.demo import SAMPLE_DUMPS
from tests.browser.driving import Server

# They run in this order, in one folder.
LINES = [
    "simulate practice --spins 0.9 --spins -0.5 --snapshots 24 --frames 200 --pixels 64",
    f"trace {shlex.quote(str(SAMPLE_DUMPS))} -o traced --pixels 64",
    "init project",
    "add project practice",
    "sources project",
    "rescan project",
    "measure demo/mad-movie",
    "detect demo/mad-movie",
    "queue project stratified --size 20",
    "labels import project practice/truth.csv --annotator synthetic",
    "invite project colleague",
    "revoke project colleague",
    "train project --recipe quick",
    "holdout project --recipe quick",
    "score project",
    "model list project",
    "jobs project",
    "export project series -o series.csv",
    "events series.csv",
    "lags series.csv --of fwhm",
    "lightcurve series.csv",
    "film project --start 10000 --end 10040 -o range.mp4",
    "signatures features.csv -o signatures",
    "detectability project --blur 20 --decades 3",
    "forecast project --array eht2017 --images 60 --no-networks",
    "report project -o report",
    "bundle project -o paper.zip",
    "riaf image --spin 0.6 --inclination 130 --height 0.4 --keplerian 0.7 -o riaf.h5",
    "data",
    "arrays",
    "observe riaf.h5 --pa 40 --scatter --gains -o mock.uvfits",
    "fit mock.uvfits --quick --surrogate thick -o posterior.nc",
    "check posterior.nc -o checks",
    "compare posterior.nc",
    "overlay mock.uvfits -o overlay.pdf",
    "fit-mock demo --quick --surrogate thick",
    "campaign project --sources images --cases 2 --quick --surrogate thick",
    "calibrate cases.csv",
    "apply posterior.nc",
    "calibrations project",
    "remove project practice",
]


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def write_synthetic_tables() -> None:
    """Write the tables that `signatures` and `calibrate` read."""
    rng = np.random.default_rng(0)
    erupting = np.arange(1200) % 3 == 0
    pd.DataFrame({"fwhm": rng.normal(40 + 5 * erupting, 5), "fee": erupting}).to_csv("features.csv", index=False)
    chains = [f"chain{number}.csv" for number in range(20)]
    for chain in chains:
        pd.DataFrame({"spin": rng.normal(rng.normal(0.3, 0.1), 0.05, 1000)}).to_csv(chain, index=False)
    pd.DataFrame({"samples": chains, "true_spin": 0.3}).to_csv("cases.csv", index=False)


def seconds_to_link(command: str, *more: str) -> float:
    return timed(lambda: Server(Path("demo"), command=command, more=more, stderr=subprocess.DEVNULL).kill())


def time_commands() -> dict[str, float]:
    """Returns the seconds of each command, by its name. Those that serve are timed until they print their link."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_synthetic_tables()
        seconds = {"demo": seconds_to_link("demo"), "serve": seconds_to_link("serve")}
        for line in LINES:
            command, *arguments = shlex.split(line)
            seconds[command] = fee(command, *arguments)
    return seconds


if __name__ == "__main__":
    with busy_core():
        busy = time_commands()
    quiet = time_commands()
    rows = [(f"`fee {name}`", quiet[name], busy[name], busy[name] / quiet[name]) for name in quiet]
    table(["Command", "Quiet, s", "Beside a busy core, s", "Ratio"], rows)
    print("Not timed:", ", ".join(name for name in COMMANDS if name not in quiet) or "none")
