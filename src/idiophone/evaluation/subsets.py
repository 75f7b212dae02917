"""Accuracy with only some of the recognisers, from stored scores."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np

from idiophone.evaluation.accuracy import speaker_means
from idiophone.evaluation.scores import Streams, decide
from idiophone.support.tables import Row

MOST_SUBSETS = 1000  # of one size; past this they are sampled. Twelve recognisers give 924.
BEST_NAMED = 5
HELD_SCORES, MOST_PASSES = 1 << 27, 8  # the streams are read in passes, each for some of the trials


def subsets_of(members: Sequence[int], size: int) -> tuple[list[tuple[int, ...]], bool]:
    """All subsets of a size or a seeded sample of them, and whether it is a sample."""
    if comb(len(members), size) <= MOST_SUBSETS:
        return list(combinations(members, size)), False
    rng, chosen = np.random.default_rng(size), set[tuple[int, ...]]()
    while len(chosen) < MOST_SUBSETS:
        chosen.add(tuple(sorted(rng.choice(members, size, replace=False).tolist())))
    return sorted(chosen), True


def subsets_right(
    models: Sequence[Streams], truth: np.ndarray, subsets: Sequence[Sequence[int]]
) -> np.ndarray:
    """Subsets by trials. `models` has the streams of each training microphone that competes."""
    chosen = np.zeros((len(subsets), len(models[0])))
    for row, subset in zip(chosen, subsets, strict=True):
        row[list(subset)] = 1
    right = np.empty((len(subsets), len(truth)), bool)
    for trials, block in _blocks(models, len(subsets)):
        sums = chosen @ block.reshape(*block.shape[:2], -1)
        totals = (sums[0] if len(sums) == 1 else sums.max(0)).astype(np.float32)
        right[:, trials] = decide(totals.reshape(len(subsets), *block.shape[2:])) == truth[trials]
    return right


def _blocks(models: Sequence[Streams], subsets: int) -> Iterator[tuple[slice, np.ndarray]]:
    """A few trials, and their scores as models by streams by trials by speakers."""
    streams, (trials, speakers) = len(models[0]), models[0][0].shape
    rows = max(HELD_SCORES // (len(models) * streams * speakers), -(-trials // MOST_PASSES), 1)
    held = np.empty((len(models), streams, min(rows, trials), speakers), np.float32)
    step = max(1, (1 << 17) // (subsets * speakers))
    for start in range(0, trials, rows):
        count = min(rows, trials - start)
        for model, stream in np.ndindex(held.shape[:2]):
            held[model, stream, :count] = models[model][stream][start : start + count]
        for first in range(0, count, step):
            end = min(first + step, count)
            yield slice(start + first, start + end), held[:, :, first:end]


def subset_rows(
    models: Sequence[Streams],
    truth: np.ndarray,
    names: Sequence[str],
    members: Sequence[int],
    sizes: Sequence[int],
    lengths: Sequence[tuple[float, np.ndarray | slice]] = ((0, slice(None)),),
) -> list[Row]:
    """For each length of trials and each size, the spread of accuracy over the subsets of `members`.

    `share_at_best` counts the subsets that reach the best accuracy of any subset of these sizes.
    """
    found = [subsets_of(members, size) for size in sizes]
    right = subsets_right(models, truth, [subset for own, _ in found for subset in own])
    by_size, rows = np.split(right, np.cumsum([len(own) for own, _ in found])[:-1]), []
    for seconds, trials in lengths:
        each = [speaker_means(truth[trials], own[:, trials]).mean(-1) for own in by_size]
        best = max(map(max, each))
        for size, (subsets, sampled), accuracies in zip(sizes, found, each, strict=True):
            top = np.flatnonzero(accuracies >= accuracies.max() - 1e-9)
            named = [" ".join(names[i] for i in subsets[place]) for place in top[:BEST_NAMED]]
            named += ["..."] * (len(top) > BEST_NAMED)
            rows.append(
                {"seconds": seconds, "recognisers": size, "subsets": len(subsets)}
                | {"sampled": sampled, "mean": accuracies.mean()}
                | {"least": accuracies.min(), "most": accuracies.max()}
                | {"share_at_best": np.mean(accuracies >= best - 1e-9)}
                | {"best_on_test_speech": "; ".join(named)}
            )
    return rows
