"""`python -m benchmarks [NAME...]` measures each target beside its baseline, and prints Markdown.

With no name it runs `SPEEDS`. Any other module of this folder runs by its name, such as the studies of accuracy:
agreement, finetuning, ladder, lag_errors, m87, queues and recipes.
"""

import subprocess
import sys
import time

SPEEDS = [
    "inputs",  # It comes first, so that no other module has to make or mend its input.
    "grmhd",
    "convergence",
    "starter",
    "mocks",
    "demo",
    "pages",
    "tables",
    "measure",
    "lags",
    "publishing",
    "startup",
    "signatures",
    "scoring",
    "outlines",
    "fitting",
    "tracer",
    "calibration",
    "keys",
    "movie",
    "training",
    "library",
    "busy",  # It comes last, so that it finds the loops compiled.
]


def succeeds(name: str) -> bool:
    """Run a module in a process of its own, and print how long it took."""
    print(f"## {name}\n", flush=True)
    began = time.perf_counter()
    status = subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}"], check=False).returncode
    outcome = "FAILED after" if status else "took"
    print(f"`{name}` {outcome} {time.perf_counter() - began:.0f} s.\n", flush=True)
    return not status


if __name__ == "__main__":
    failed = [name for name in sys.argv[1:] or SPEEDS if not succeeds(name)]
    if failed:
        sys.exit(f"These failed: {', '.join(failed)}.")
