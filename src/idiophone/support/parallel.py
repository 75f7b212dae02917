"""Work on several cores: threads, since BLAS, onnxruntime and our kernels release the lock."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any, TypeVar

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


def on_worker() -> bool:
    return threading.current_thread().name.startswith(WORKER)


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's own threads spin while they wait, and their number can change a sum's rounding."""
    return nullcontext() if on_worker() else _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """Finding them takes milliseconds, and only an import brings a new one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def release_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone. This gives it back."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def in_parallel(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, with one BLAS thread for each core and few answers held ahead of their turn.

    Work that is already on a worker's thread stays there.
    """
    if on_worker() or (count := cores()) == 1:
        with one_blas_thread():
            yield from map(function, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(count, WORKER) as pool:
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
