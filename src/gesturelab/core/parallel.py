"""Compiled loops, and running work on all cores.

numba's own `parallel=True` is not used: its OpenMP layer hangs a process that forks afterwards,
and its fallback aborts when two threads call it at once. Kernels here release the GIL, and plain
threads that end with the call share out the work.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from gesturelab.core.user_code import current_project, use_project

Job = TypeVar("Job")
Result = TypeVar("Result")

# Hydra's joblib launcher and most clusters give a job its share of the cores through these.
_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
WORTH_PROCESSES_S = 6.0  # of work left; starting the workers takes about three


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """`numba.njit` without the GIL, cached on disk if there is a folder to write to."""
    from numba import njit

    def decorate(function: Callable) -> Any:
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # a read-only install, and no writable home
            return njit(function, nogil=True, **options)

    return decorate


def cores() -> int:
    """How many cores this process should use."""
    limits = [os.environ.get(name, "") for name in _THREAD_LIMITS]
    return max(1, min([_allotted_cores(), *(int(one) for one in limits if one.isdecimal())]))


@cache
def _allotted_cores() -> int:
    from joblib import cpu_count  # knows of affinity masks and containers' quotas

    return cpu_count()


def in_threads(work: Callable[[int, int], object], count: int, least: int = 1) -> None:
    """Call `work(start, stop)` on ranges that together cover `range(count)`, one for each core.

    A range has at least `least` items, since starting a thread costs about 0.1 ms.
    """
    parts = min(cores(), count // least)
    if parts <= 1:
        work(0, count)
        return
    edges = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))


def in_processes(
    work: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[Result]:
    """The results of `count` jobs, in their order.

    They run here one by one until their times show that the rest is worth worker processes.
    """
    jobs, quickest = iter(jobs), float("inf")
    for done, job in enumerate(jobs, 1):
        start = time.perf_counter()
        result = work(job)
        quickest = min(quickest, time.perf_counter() - start)  # the first also imports and compiles
        yield result
        left = count - done
        sure = done > 1 or quickest > WORTH_PROCESSES_S
        if sure and cores() > 1 and left > 1 and left * quickest > WORTH_PROCESSES_S:
            yield from _in_workers(work, jobs)


def _in_workers(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    from joblib import Parallel, delayed

    # Other arguments make joblib start new workers, so none keeps running edited code.
    setup = {"initializer": _start_worker, "initargs": current_project()}
    pool = Parallel(cores(), backend="loky", return_as="generator", max_nbytes=None, **setup)
    return pool(delayed(work)(job) for job in jobs)


def _start_worker(root: Any, _snapshot: Any) -> None:
    use_project(root)
