"""Progress of long work, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from idiophone.support.parallel import on_worker

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Shows nothing for work that ends within seconds, and updates seldom in a log file."""
    if on_worker():  # whoever shared out the work reports on it
        return items
    from tqdm import tqdm

    interval = 1 if sys.stderr.isatty() else 30
    return tqdm(items, label, total, leave=False, delay=max(5, interval), mininterval=interval)
