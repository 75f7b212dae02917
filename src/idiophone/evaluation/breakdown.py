"""Accuracy for each value of a column, and the differences between values."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from idiophone.evaluation.accuracy import speaker_means, summarise
from idiophone.evaluation.comparison import Gap, independent, paired, verdicts
from idiophone.evaluation.scores import Scores
from idiophone.protocol.breakdown import Values, value_order
from idiophone.support.tables import Row

MOST_CONTRASTS = 28  # in a column: all pairs of eight values
REST = "(the rest)"


def breakdown_rows(scores: Scores, values: Values) -> list[Row]:
    """A row for each column, length and value. The values' trials add up to the length's."""
    right = scores.decisions == scores.truth
    return [
        {"column": column, "value": value, "seconds": seconds}
        | {"speakers_enrolled": len(scores.speakers)}
        | summarise(scores.truth[own], right[own])
        for column, seconds, parts in _parts(scores, values)
        for value, own in parts.items()
    ]


def contrast_rows(scores: Scores, values: Values, seconds: float) -> list[Row]:
    """Each pair of a column's values at one length, with Holm's correction within the column.

    Where that is too many, each of the values with the most trials stands against the rest.
    """
    right, rows = scores.decisions == scores.truth, []
    for column, length, parts in _parts(scores, values):
        if length != seconds:
            continue
        if len(parts) * (len(parts) - 1) // 2 <= MOST_CONTRASTS:
            sides = {(a, b): (parts[a], parts[b]) for a, b in combinations(parts, 2)}
        else:
            every = np.concatenate(list(parts.values()))
            largest = sorted(parts, key=lambda value: -len(parts[value]))[:MOST_CONTRASTS]
            sides = {(a, REST): (parts[a], np.setdiff1d(every, parts[a])) for a in largest}
        gaps, is_paired = {}, {}
        for names, own in sides.items():
            if found := _gap(scores.truth, right, *own):
                gaps[names], is_paired[names] = found
        for names, row in zip(gaps, verdicts("value", gaps), strict=True):
            rows.append({"column": column, "seconds": seconds} | row | {"paired": is_paired[names]})
    return rows


def _parts(scores: Scores, values: Values) -> Iterator[tuple[str, float, dict[str, np.ndarray]]]:
    """For each column and length, each value's trials."""
    for column, by_key in values.items():
        covered = scores.trials.each([by_key[k] for k in scores.trials.utterances["key"].tolist()])
        if any(len(set(own)) > 1 for own in covered):
            raise ValueError(f"The trials were not cut by '{column}'.")
        for seconds, trials in scores.lengths():
            parts = defaultdict(list)
            for trial in trials.tolist():
                parts[covered[trial][0]].append(trial)
            yield column, seconds, {v: np.array(parts[v]) for v in sorted(parts, key=value_order)}


def _gap(truth: np.ndarray, right: np.ndarray, *sides: np.ndarray) -> tuple[Gap, bool] | None:
    """The gap between two sets of trials, and whether it is paired. It needs two speakers a side.

    It is paired, on those who have both, if they are at least half of the smaller side. Otherwise
    they are left out, so that the sides are independent.
    """
    who = [np.unique(truth[own]) for own in sides]
    shared = np.intersect1d(who[0], who[1])
    is_paired = len(shared) >= max(2, min(map(len, who)) / 2)
    kept = [own[np.isin(truth[own], shared) == is_paired] for own in sides]
    if min(len(np.unique(truth[own])) for own in kept) < 2:
        return None
    (a, b), trials = (speaker_means(truth[own], right[own]) for own in kept), min(map(len, kept))
    return (paired(a - b, trials) if is_paired else independent(a, b)), is_paired
