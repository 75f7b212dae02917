"""Accuracy and its confidence interval, with the speaker as the unit."""

from collections.abc import Sequence

import numpy as np

from idiophone.evaluation.scores import Scores, decide
from idiophone.support.tables import Row

CONFIDENCE = 0.95
LABELS = ("protocol", "band", "simulated", "speech", "segments")
ACCURACY_COLUMNS = [
    *("system", "train_mic", "test_mic"),
    *("seconds", "speakers_enrolled", "speakers_tested", "trials", "correct"),
    *("accuracy", "ci_low", "ci_high", *LABELS),
]


def speaker_means(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each tested speaker's mean over the last axis, in the order of the speakers' numbers."""
    order = np.argsort(truth, kind="stable")
    _, starts, counts = np.unique(truth[order], return_index=True, return_counts=True)
    return np.add.reduceat(values[..., order].astype(np.float64), starts, -1) / counts


def interval(*classes: np.ndarray) -> tuple[float, float]:
    """Bounds on the mean of speakers' values in 0..1; with several classes, on the mean of theirs.

    The speakers get flat Dirichlet weights, along with one more speaker who scores 0 for the lower
    bound and 1 for the upper. A beta distribution with the moments of that weighted mean gives the
    bound. Where all values are 0 or 1, this is the Clopper-Pearson interval.
    """
    from scipy.special import betaincinv  # slow to import

    bounds = []
    for extreme, tail in ((0.0, (1 - CONFIDENCE) / 2), (1.0, (1 + CONFIDENCE) / 2)):
        mean = variance = 0.0
        for values in classes:
            weights = np.append(np.ones(len(values)), 1 / len(classes))
            values = np.append(values, extreme)
            own = np.average(values, weights=weights)
            spread = np.average((values - own) ** 2, weights=weights) / (weights.sum() + 1)
            mean, variance = mean + own / len(classes), variance + spread / len(classes) ** 2
        size = mean * (1 - mean) / variance - 1 if variance > 1e-15 else 0
        bounds.append(float(betaincinv(size * mean, size * (1 - mean), tail)) if size else extreme)
    return bounds[0], bounds[1]


def summarise(truth: np.ndarray, right: np.ndarray, classes: np.ndarray | None = None) -> Row:
    """The mean of the speakers' own accuracies. With each trial's class, classes count equally."""
    groups: Sequence[np.ndarray] = [speaker_means(truth, right)]
    if classes is not None:
        groups = [
            speaker_means(truth[classes == c], right[classes == c]) for c in np.unique(classes)
        ]
    low, high = interval(*groups)
    return {
        "speakers_tested": sum(map(len, groups)),
        "trials": len(truth),
        "correct": int(right.sum()),
        "accuracy": float(np.mean([group.mean() for group in groups])),
        "ci_low": low,
        "ci_high": high,
    }


def accuracy_rows(scores: Scores, values: np.ndarray | None = None) -> list[Row]:
    """One row per length, for the total or for other `values` of its shape."""
    right = (scores.decisions if values is None else decide(values)) == scores.truth
    return [
        {"seconds": seconds, "speakers_enrolled": len(scores.speakers)}
        | summarise(scores.truth[trials], right[trials])
        for seconds, trials in scores.lengths()
    ]
