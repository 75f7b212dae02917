"""Work on several cores: threads, since BLAS, onnxruntime and our kernels release the lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 16  # Python's own share of the work leaves nothing to gain from more
WORKER = "idiophone-worker"


def cores() -> int:
    """OMP_NUM_THREADS, which Snakemake sets to a job's threads, or else all that we may use."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(given), 1)
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, MOST_THREADS)


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with one BLAS thread for each core and few answers held ahead of their turn.

    Work that is already on a worker's thread stays there.
    """
    if threading.current_thread().name.startswith(WORKER):
        yield from map(function, items)
        return
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(count := cores(), WORKER) as pool:
        started: deque[Future[R]] = deque()
        try:
            for item in items:
                started.append(pool.submit(function, item))
                if len(started) >= 2 * count:
                    yield started.popleft().result()
            while started:
                yield started.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
