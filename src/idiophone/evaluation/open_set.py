"""Open-set identification: a trial is given to its best speaker, or is turned away."""

from collections.abc import Iterator

import numpy as np

from idiophone.evaluation.accuracy import CONFIDENCE, interval, speaker_means, summarise
from idiophone.evaluation.scores import Scores, decide
from idiophone.support.sampling import generator
from idiophone.support.tables import Row

FALSE_ACCEPT_RATES = (0.01, 0.05, 0.1)
LEAST_FALSE_ACCEPTS = 3  # that a rate must allow: 1% takes 300 trials of strangers
LEAST_STRANGERS = 2
RESAMPLES = 200


def acceptance(total: np.ndarray, comparable: bool) -> np.ndarray:
    """Each trial's best score or, where trials do not compare, its lead over the next three's mean."""
    ranked = np.sort(total, 1)[:, -4:].astype(np.float64)
    return ranked[:, -1] if comparable else ranked[:, -1] - ranked[:, -4:-1].mean(1)


def open_set_rows(enrolled: Scores, strangers: Scores) -> Iterator[Row]:
    """For each length and false-accept rate, the share of trials both accepted and rightly named.

    The interval is the enrolled speakers', widened by what other strangers might do to the threshold.
    """
    if not np.array_equal(enrolled.speakers, strangers.speakers):
        raise ValueError("The strangers were scored against other speakers.")
    comparable = enrolled.labels.get("comparable") == "yes"
    if not len(strangers.trials) or (len(enrolled.speakers) < 2 and not comparable):
        return
    for seconds, trials in enrolled.lengths():
        theirs = strangers.trials["seconds"] == seconds
        names, who = np.unique(strangers.trials["speaker"][theirs], return_inverse=True)
        total, truth = enrolled.total[trials], enrolled.truth[trials]
        own = np.where(decide(total) == truth, acceptance(total, comparable), -np.inf)
        false = acceptance(strangers.total[theirs], comparable)
        for rate in FALSE_ACCEPT_RATES:
            if len(names) < LEAST_STRANGERS or rate * len(who) < LEAST_FALSE_ACCEPTS:
                continue
            threshold, lenient, strict = _thresholds(false, who, rate)
            yield {
                "seconds": seconds,
                "false_accept_rate": rate,
                "speakers_enrolled": len(enrolled.speakers),
                "strangers": len(names),
                "stranger_trials": len(who),
                **summarise(truth, own > threshold),
                "ci_low": interval(speaker_means(truth, own > strict))[0],
                "ci_high": interval(speaker_means(truth, own > lenient))[1],
            }


def _thresholds(false: np.ndarray, who: np.ndarray, rate: float) -> tuple[float, float, float]:
    """The lowest that at most `rate` of the mean stranger's trials exceed, and bounds on it."""
    order, counts = np.argsort(-false), np.bincount(who)

    def threshold(weights: np.ndarray) -> float:
        accepted = np.cumsum((weights / weights.sum() / counts)[who[order]])
        return float(false[order[accepted.searchsorted(rate + 1e-9)]])

    draws = generator("strangers").exponential(size=(RESAMPLES, len(counts)))
    low, high = np.quantile([*map(threshold, draws)], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    own = threshold(np.ones(len(counts)))
    return own, min(low, own), max(high, own)
