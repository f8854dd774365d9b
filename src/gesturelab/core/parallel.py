"""Compiled loops, and running work on all cores.

numba's own `parallel=True` is not used: its OpenMP layer hangs a process that forks afterwards,
and its fallback aborts when two threads call it at once. Kernels here release the GIL, and plain
threads that end with the call share out the work.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from gesturelab.core.user_code import current_project, use_project

Job = TypeVar("Job")
Result = TypeVar("Result")

# Hydra's joblib launcher and most clusters give a job its share of the cores through these.
_THREAD_LIMITS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
WORTH_A_PROCESS_S = 1.0  # of work for each process; starting one takes about as long
SURELY_SLOW_S = 5.0  # a first job that takes this long did more than import its libraries
SPARE_BATCHES = 2  # for each worker
BATCH_S = 0.05  # of the work that is sent to a process at once


def compiled(**options: Any) -> Callable[[Callable], Any]:
    """Compile with `numba.njit`, without the GIL. Cache on disk if a folder is writable."""
    from numba import njit

    def decorate(function: Callable) -> Any:
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # a read-only install, and no writable home
            return njit(function, nogil=True, **options)

    return decorate


def cores() -> int:
    """Return how many cores this process should use."""
    limits = [os.environ.get(name, "") for name in _THREAD_LIMITS]
    return max(1, min([_allotted_cores(), *(int(limit) for limit in limits if limit.isdecimal())]))


@cache
def _allotted_cores() -> int:
    from loky import cpu_count  # knows of affinity masks and containers' quotas

    return cpu_count()


def in_threads(work: Callable[[int, int], object], count: int, least: int = 1) -> None:
    """Call `work(start, stop)` on ranges that together cover `range(count)`, one for each core.

    A range has at least `least` items, since starting a thread costs about 0.1 ms.
    """
    parts = min(cores(), count // least) if count >= 2 * least else 1
    if parts <= 1:
        work(0, count)
        return
    edges = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))


def on_all_cores(
    work: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[Result]:
    """Run `count` jobs, and return their results in order.

    They run here one by one, until their times show that the rest is worth worker processes.
    joblib is slower at this: it always starts its workers, and this process waits meanwhile.
    """
    jobs, times = iter(jobs), []
    for job in jobs:
        start = time.perf_counter()
        (result,) = _run_batch(work, [job])
        times.append(time.perf_counter() - start)
        yield result
        quickest, left = min(times[-2:]), count - len(times)  # the first also imports and compiles
        workers = min(cores(), left, int(left * quickest / WORTH_A_PROCESS_S)) - 1
        if workers > 0 and (len(times) > 1 or quickest > SURELY_SLOW_S):
            yield from _with_workers(work, jobs, left, workers, max(1, int(BATCH_S / quickest)))


def _with_workers(
    work: Callable[[Job], Result], jobs: Iterator[Job], left: int, workers: int, batch_size: int
) -> Iterator[Result]:
    """This process works too, so no time is lost while the others start."""
    from loky import get_reusable_executor

    # Other arguments make loky start new workers, so none keeps running edited code.
    setup = {"initializer": _start_worker, "initargs": (*current_project(), str(Path.cwd()))}
    pool = get_reusable_executor(workers, env=dict.fromkeys(_THREAD_LIMITS, "1"), **setup)
    batches: deque[Future] = deque()
    try:
        while batch := list(islice(jobs, batch_size)):
            left -= len(batch)
            # A worker needs spare batches while this process is busy, but not near the end.
            most_waiting = workers * (1 + min(SPARE_BATCHES, left // (3 * workers * batch_size)))
            if sum(not future.done() for future in batches) < most_waiting:
                batches.append(pool.submit(_run_batch, work, batch))
            else:
                batches.append(Future())
                batches[-1].set_result(_run_batch(work, batch))
            while batches and batches[0].done():
                yield from batches.popleft().result()
        while batches:
            yield from batches.popleft().result()
    except BaseException:
        pool.shutdown(wait=False, kill_workers=True)
        raise


def _run_batch(work: Callable[[Job], Result], batch: list[Job]) -> list[Result]:
    with one_blas_thread():
        return [work(job) for job in batch]


def _start_worker(root: Path | None, *_state: Any) -> None:
    use_project(root)


def one_blas_thread() -> AbstractContextManager:
    """Limit BLAS to one thread, for small matrices or busy cores. Sums then round alike."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    """Find the thread pools once, since that takes longer than a recording's features."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
