"""Phone language models: interpolated trigrams as dense tables, with speakers on the last axis.

A string is padded on the left with two start marks and has no end mark, since clips are cut
anywhere. With V phones, the start mark has number V. The smoothing is nltk's, with one addition:
a phone that a speaker never produced counts as seen once at the lowest order, so that no
probability is zero.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import scipy.sparse

Smoothing = Literal["kneser-ney", "witten-bell"]


def table_shape(phones: int) -> tuple[int, int, int]:
    return phones + 1, phones + 1, phones


def trigram_cells(strings: Sequence[np.ndarray], phones: int) -> tuple[np.ndarray, np.ndarray]:
    """Each trigram's place in a flattened table, and the bounds of the strings among them."""
    bounds = np.cumsum([0, *map(len, strings)])
    third = np.concatenate([np.zeros(0, np.int32), *strings], dtype=np.int32)
    starts = bounds[:-1][np.diff(bounds) > 0]
    second = np.roll(third, 1)
    second[starts] = phones
    first = np.roll(second, 1)
    first[starts] = phones
    return (first * (phones + 1) + second) * phones + third, bounds


def count_trigrams(strings: Sequence[np.ndarray], phones: int) -> np.ndarray:
    """Rows of (cell, count) for the trigrams that occur."""
    cells, counts = np.unique(trigram_cells(strings, phones)[0], return_counts=True)
    return np.column_stack([cells, counts]).astype(np.int32)


def probabilities(
    counted: np.ndarray, phones: int, smoothing: Smoothing = "kneser-ney", discount: float = 0.9
) -> np.ndarray:
    """The table of P(w | u, v) for one speaker's `count_trigrams`."""
    return orders(counted, phones, smoothing, discount)[-1][0]


def orders(
    counted: np.ndarray, phones: int, smoothing: Smoothing, discount: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For orders 1 to 3: the probabilities, and each history's weight on the order below.

    Kneser-Ney:  P(w | h) = (max(c(hw) - D, 0) + D n(h) P(w | h')) / c(h)
    Witten-Bell: P(w | h) = (c(hw) + n(h) P(w | h')) / (c(h) + n(h))

    where h' is h without its oldest phone and n(h) counts the kinds of phone seen after h. Below
    the top order, Kneser-Ney's c counts the kinds of phone seen before, not occurrences.
    """
    kneser_ney = smoothing == "kneser-ney"
    found = [(counted[:, 0], counted[:, 1])]
    for size in ((phones + 1) * phones, phones):
        cells, counts = found[-1]
        lower = np.bincount(cells % size, None if kneser_ney else counts, size)
        found.append((np.flatnonzero(lower), lower[lower > 0]))
    table = np.maximum(lower, 1) / np.maximum(lower, 1).sum()
    tables = [(table, np.zeros(()))]
    for cells, counts in (found[1], found[0]):
        contexts = (phones + 1) * table.size // phones
        history = cells // phones
        seen = np.bincount(history, counts, contexts)
        kinds = np.bincount(history, minlength=contexts)
        total = np.maximum(seen if kneser_ney else seen + kinds, 1)
        reserved = np.where(seen > 0, kinds * (discount if kneser_ney else 1) / total, 1)
        reserved = reserved.reshape(phones + 1, *table.shape[:-1])
        table = reserved[..., None] * table
        table.ravel()[cells] += (counts - discount * kneser_ney) / total[history]
        tables.append((table, reserved))
    return tables


def perplexities(
    strings: Sequence[np.ndarray],
    speakers: Sequence[np.ndarray],
    phones: int,
    smoothing: Smoothing = "kneser-ney",
    discount: float = 0.9,
) -> np.ndarray:
    """Strings by speakers: exp(-mean log P). An empty string has perplexity 1 for everyone."""
    cells, bounds = trigram_cells(strings, phones)
    present = np.zeros(np.prod(table_shape(phones)), bool)
    present[cells] = True
    needed = np.flatnonzero(present)
    columns = (np.cumsum(present, dtype=np.int32) - 1)[cells]
    occurrences = scipy.sparse.csr_array(
        (np.ones(len(cells)), columns, bounds), shape=(len(strings), len(needed))
    )
    sums = np.empty((len(strings), len(speakers)))
    step = max(1, (1 << 22) // max(len(needed), 1))
    for first in range(0, len(speakers), step):
        tables = (probabilities(c, phones, smoothing, discount) for c in speakers[first:][:step])
        block = np.column_stack([table.ravel()[needed] for table in tables])
        sums[:, first : first + step] = occurrences @ np.log(block, out=block)
    return np.exp(-sums / np.maximum(np.diff(bounds), 1)[:, None])
