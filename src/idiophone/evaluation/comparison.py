"""Whether one accuracy is higher than another, with the speaker as the unit."""

from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from idiophone.evaluation.accuracy import CONFIDENCE, interval
from idiophone.support.tables import Row

EXACT_SPEAKERS = 12  # up to here every pattern of signs is tried
NO_VERDICT = "not established"


class Gap(NamedTuple):
    speakers_tested: int
    difference: float
    ci_low: float
    ci_high: float
    p: float


@cache
def _signs(speakers: int) -> np.ndarray:
    if speakers <= EXACT_SPEAKERS:
        bits = np.arange(1 << speakers)[:, None] >> np.arange(speakers) & 1
    else:
        bits = np.random.default_rng(0).integers(2, size=(1 << EXACT_SPEAKERS, speakers))
        bits[0] = 1
    return 2.0 * bits - 1


def sign_flip_p(differences: np.ndarray) -> float:
    """How often swapping the systems at random within speakers gives a gap at least as large."""
    sums = np.abs(_signs(len(differences)) @ differences)
    return float(np.mean(sums >= abs(differences.sum()) - 1e-9))


def paired_interval(differences: np.ndarray, trials: int) -> tuple[float, float]:
    """Student's interval. Its standard error is never less than the weight of one trial."""
    from scipy.special import stdtrit  # slow to import

    if (count := len(differences)) < 2:
        return -1.0, 1.0
    error = max(differences.std(ddof=1) / np.sqrt(count), 1 / trials)
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error
    return max(differences.mean() - margin, -1.0), min(differences.mean() + margin, 1.0)


def paired(differences: np.ndarray, trials: int) -> Gap:
    low, high = paired_interval(differences, trials)
    return Gap(len(differences), differences.mean(), low, high, sign_flip_p(differences))


def independent(a: np.ndarray, b: np.ndarray) -> Gap:
    """Two groups of at least two speakers, with a permutation test of Welch's t.

    The groups' own margins add as squares. Welch's interval is too narrow near 100%.
    """
    dealt = np.tile(np.r_[a, b], (1 << EXACT_SPEAKERS, 1))
    np.random.default_rng(0).permuted(dealt[1:], axis=1, out=dealt[1:])  # row 0 is the truth
    x, y = np.split(dealt, [len(a)], axis=1)
    gaps = x.mean(1) - y.mean(1)
    t = np.abs(gaps) / np.sqrt(x.var(1, ddof=1) / len(a) + y.var(1, ddof=1) / len(b) + 1e-9)
    below, above = np.hypot(np.array(interval(a)) - a.mean(), np.flip(interval(b)) - b.mean())
    p = float(np.mean(t >= t[0] - 1e-9))
    return Gap(len(a) + len(b), gaps[0], gaps[0] - below, gaps[0] + above, p)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def verdicts(kind: str, gaps: Mapping[tuple[str, str], Gap]) -> list[Row]:
    """A row for each pair of names, with Holm's correction over all of them."""
    rows, corrected = [], holm(np.array([gap.p for gap in gaps.values()]))
    for ((a, b), gap), p in zip(gaps.items(), corrected, strict=True):
        shown = p < 1 - CONFIDENCE and gap.ci_low * gap.ci_high > 0
        row = {kind: a, "other": b, **gap._asdict(), "p_holm": p}
        del row["p"]
        rows.append(row | {"better": (a if gap.ci_low > 0 else b) if shown else NO_VERDICT})
    return rows


def compare(accuracies: Mapping[str, np.ndarray], trials: int) -> list[Row]:
    """All pairs of systems, from each one's accuracies for the same speakers."""
    pairs = combinations(accuracies, 2)
    return verdicts(
        "system", {(a, b): paired(accuracies[a] - accuracies[b], trials) for a, b in pairs}
    )
