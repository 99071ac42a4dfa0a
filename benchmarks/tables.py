"""Read a million synthetic rows of each kind of table that users bring, each in a new process.

The baseline is `pandas.read_csv`, which finds no header under titles, settles no decimal commas and keeps no lines.
"""

import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

from benchmarks.report import fee, table
from pipelines.calibration.chains import Draws, read_draws
from pipelines.errors import UserError
from pipelines.fluxes.reading import read_fluxes
from pipelines.movies.light_curves import curve_rotation, read_light_curve
from pipelines.signatures.reading import read_features
from pipelines.tables.noted import Noted
from pipelines.timeseries.curve_tables import table_lags
from pipelines.timeseries.reading import read_series
from pipelines.vlbi.reading import read_observation

Reader = Callable[[Path], object]

ROWS = 1_000_000
REPEATED = 10_000  # Only the times differ from one such stretch of rows to the next, which makes writing quick.
EHT_HEADER = "#SRC:SGRA,DATE(MJD):57850,FREQ:227.0707GHz\n#time(UTC),T1,T2,U(lambda),V(lambda),Iamp,Iphase,Isigma"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # more than at rest


def read_chain(path: Path) -> Draws:
    return read_draws(path, list("bcdefgh"), {})


def find_lags(path: Path) -> Noted:
    return table_lags(path, "x0")


def find_rotation(path: Path) -> Noted:
    return curve_rotation(read_light_curve(path))


def read_with_pandas(path: Path) -> pd.DataFrame:
    if path.suffix == ".parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, sep="," if ".csv" in path.suffixes else r"\s+", comment="#", header=None, skiprows=1)


def write(path: Path, header: str, form: str, columns: int) -> Path:
    """Write rows of a time and random numbers, which `form` prints. A `{fee}` in it becomes 0 or 1."""
    random = np.random.default_rng(0).uniform(1, 9, (REPEATED, columns))
    rests = [form.format(*values, fee=row // 50 % 2) for row, values in enumerate(random)]
    with path.open("w") as file:
        print(header, file=file)
        file.writelines(f"{row / 10:.1f}{rests[row % REPEATED]}\n" for row in range(ROWS))
    return path


def write_curves(path: Path, rows: int) -> Path:
    """Write noisy loops in Q and U, and five random walks that follow each other."""
    rng = np.random.default_rng(0)
    clock = 2.0 * np.arange(rows)
    walk = rng.normal(size=rows).cumsum()
    columns = {f"x{step}": np.roll(walk, 3 * step) + rng.normal(size=rows) for step in range(5)}
    q, u = np.array([np.cos(clock / 20), np.sin(clock / 20)]) + rng.normal(0, 0.2, (2, rows))
    pd.DataFrame({"time": clock, "i": 2.0, "q": q, "u": u} | columns).to_csv(path, index=False, float_format="%.8g")
    return path


def inputs(folder: Path) -> dict[str, tuple[Path, Reader]]:
    """Return each kind's file, and the function that reads it."""
    events = write(folder / "events.csv", "time,fee", ",{fee}", 0)
    pd.read_csv(events).to_parquet(folder / "events.parquet")
    pd.read_csv(events).to_csv(
        folder / "events.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1}
    )
    pd.DataFrame({"time": np.zeros(20 * ROWS, np.int8)}).to_parquet(folder / "huge.parquet")
    history = "# [1]=time [2]=dt [3]=mdot_1.3 [4]=edot_1.3 [5]=ldot_1.3 [6]=phi_1.3"
    features = "snapshot,fee,fwhm,m_net,flux,alpha,v_net"
    curves = write_curves(folder / "curves.csv", ROWS)
    return {
        "Events": (events, read_series),
        "Events, gzipped": (folder / "events.csv.gz", read_series),
        "Events, Parquet": (folder / "events.parquet", read_series),
        "Flux sheet": (write(folder / "fluxes.csv", "time,mdot,Phi", ",{:.6f}" * 2, 2), read_fluxes),
        "AthenaK history": (write(folder / "torus.hst", history, " {:12.5e}" * 5, 5), read_fluxes),
        "iharm3d log, 19 columns": (write(folder / "log.out", "", " {:15.8g}" * 18, 18), read_fluxes),
        "Features, 7 columns": (write(folder / "features.csv", features, ",{fee}" + ",{:.6f}" * 5, 5), read_features),
        "Chain, 8 columns": (write(folder / "chain.dat", "# a b c d e f g h", " {:14.6g}" * 7, 7), read_chain),
        "Observation": (write(folder / "eht.csv", EHT_HEADER, ",AA,SP" + ",{:.8f}" * 5, 5), read_observation),
        "Lags of 8 columns, read and found": (curves, find_lags),
        "A light curve, read, with its Ω_QU": (curves, find_rotation),
        "Refusing 2×10⁷ rows of Parquet": (folder / "huge.parquet", read_series),
    }


def cost(path: Path, read: Reader) -> Cost:
    """Time one reading, while a thread watches the resident memory."""
    process = psutil.Process()
    resident = [process.memory_info().rss]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    began = time.perf_counter()
    cpu_began = time.thread_time()
    try:
        read(path)
    except UserError:
        if path.stem != "huge":
            raise
    finally:
        done.set()
    return Cost(time.perf_counter() - began, time.thread_time() - cpu_began, (max(resident) - resident[0]) / 1e6)


def row(kind: str, path: Path, reader: Reader) -> tuple[object, ...]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        ours = pool.submit(cost, path, reader).result()
        theirs = pool.submit(cost, path, read_with_pandas).result()
    return kind, path.stat().st_size / 1e6, *ours, theirs.seconds, theirs.megabytes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        head = ["10⁶ rows", "File, MB", "Seconds", "CPU seconds", "MB more", "pandas, seconds", "pandas, MB more"]
        table(head, (row(kind, path, reader) for kind, (path, reader) in inputs(Path(folder)).items()))
        curves = Path(folder) / "curves.csv"
        commands = {"`fee lags`": fee("lags", curves, "--of", "x0"), "`fee lightcurve`": fee("lightcurve", curves)}
        table(["10⁶ rows, with start-up", "Seconds"], commands.items())
