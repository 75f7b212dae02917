"""The rows that one condition's stored scores give to each table."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from idiophone.evaluation import verification
from idiophone.evaluation.accuracy import accuracy_rows, speaker_means
from idiophone.evaluation.scores import Scores
from idiophone.support.tables import Row

MOST_RANKS = 30


def by_recogniser(scores: Scores) -> Iterator[Row]:
    for index, name in enumerate(scores.stream_names):
        rows = accuracy_rows(scores, scores.streams[index])
        yield from ({"recogniser": name} | row for row in rows)
    yield from ({"recogniser": "all"} | row for row in accuracy_rows(scores))


def speaker_accuracies(scores: Scores) -> Iterator[tuple[float, list[str], np.ndarray, int]]:
    """For each length: the tested speakers, their accuracies, and the number of trials."""
    right = scores.decisions == scores.truth
    for seconds, trials in scores.lengths():
        truth = scores.truth[trials]
        names = scores.speakers[np.unique(truth)].tolist()
        yield seconds, names, speaker_means(truth, right[trials]), len(trials)


def decisions(scores: Scores, seconds: float) -> Counter[tuple[str, str]]:
    """How often each speaker is taken for each; a tie is taken for no one."""
    trials = np.flatnonzero(scores.trials["seconds"] == seconds)
    named = np.append(scores.speakers, "")[scores.decisions[trials]]
    return Counter(zip(scores.trials["speaker"][trials].tolist(), named.tolist(), strict=True))


def verification_rows(scores: Scores, curve_seconds: float) -> Iterator[tuple[str, Row]]:
    """Rows of `verification` for each length, and of `det` and `cmc` for one."""
    comparable, others = scores.labels.get("comparable") == "yes", len(scores.speakers) - 1
    for seconds, trials in scores.lengths():
        total, truth, at = scores.total[trials], scores.truth[trials], {"seconds": seconds}
        if seconds == curve_seconds:
            places = np.arange(1, min(len(scores.speakers), MOST_RANKS) + 1)
            within = verification.ranks(total, truth) <= places[:, None]
            for place, share in zip(places, speaker_means(truth, within).mean(1), strict=True):
                yield "cmc", at | {"rank": place, "accuracy": share}
        if len(scores.speakers) < verification.least_speakers(comparable):
            continue
        claims = verification.trial_claims(total, truth, comparable)
        false = min(len(truth) * others, verification.MOST_CLAIMS)
        counts = {"true_claims": len(truth), "false_claims": false}
        yield "verification", at | counts | claims.measures()
        if seconds == curve_seconds:
            yield from (("det", at | point) for point in verification.det_points(*claims.curve()))
