"""Samples and random streams that do not depend on the machine or on the order of work."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from idiophone.support.hashing import digest

T = TypeVar("T")


def part_of(sizes: Sequence[int] | np.ndarray, part: str) -> slice:
    """Consecutive items that make one equal share of the sizes. A part has a name such as 2of5."""
    number, count = map(int, part.split("of"))
    starts = np.cumsum([0, *sizes])
    places = starts[:-1] * count // (starts[-1] + 1)
    return slice(*places.searchsorted([number - 1, number]).tolist())


def evenly(items: Sequence[T], most: int) -> list[T]:
    """At most so many, from all over the sequence."""
    count = min(most, len(items))
    return [items[(2 * k + 1) * len(items) // (2 * count)] for k in range(count)]


def generator(*values: object) -> np.random.Generator:
    """A random stream that depends on these values alone."""
    return np.random.default_rng(int(digest(*values), 16))
