"""What every benchmark uses: timing, and a Markdown table."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared" / "data"


def timed(work: Callable[[], object], repeats: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
    """Returns the median of the seconds that the work takes."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return sorted(times)[len(times) // 2]


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it comes."""
    print(f"| {' | '.join(head)} |\n|{' --- |' * len(head)}", flush=True)
    for row in rows:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def fee(*arguments: object) -> float:
    """Returns the seconds that a command takes, start-up included."""
    command = [sys.executable, "-m", "fee_app.cli", *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(command, check=False, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(f"`fee {arguments[0]}` failed: {done.stderr[-2000:]}")
    return time.perf_counter() - began
