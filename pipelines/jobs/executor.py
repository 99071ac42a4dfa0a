"""One way to spread work: over this machine's cores, or over a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import loky

from pipelines.errors import UserError

Task = TypeVar("Task")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def cores() -> int:
    """The cores that this process may use, within the limits of its batch job or container."""
    return loky.cpu_count()


def spread(
    function: Callable[[Task], Result], tasks: Iterable[Task], *, scheduler: str | None = None, inline: bool = False
) -> Iterator[Result]:
    """Yield `function(task)` for every task, as each finishes.

    `scheduler` is a Dask address; Dask runs a task again if its worker dies. Without one, single-threaded processes
    share the local cores, unless `inline` keeps the work here: for little work, or work that has its own threads.
    """
    if scheduler is None and (inline or cores() == 1):
        yield from map(function, tasks)
        return
    waiting = iter(tasks)
    with _executor(scheduler) as (executor, slots):
        running: set[Future[Result]] = set()
        try:
            while True:
                running |= {executor.submit(function, task) for task in islice(waiting, 2 * slots - len(running))}
                if not running:
                    return
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
        finally:
            for future in running:
                future.cancel()


@contextmanager
def _executor(scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    if scheduler is None:
        # loky takes a worker that has loaded a library or a model for one that leaks. It loses no task by it.
        warnings.filterwarnings("ignore", "A worker was restarted while some jobs", UserWarning)
        yield loky.get_reusable_executor(cores(), env=ONE_THREAD), cores()
        return
    from distributed import Client

    try:
        client = Client(scheduler, timeout=os.environ.get("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "10s"))
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address, or drop --scheduler.") from error
    with client:
        # Keep enough tasks in flight for workers that join later, as Slurm jobs do.
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 256)
