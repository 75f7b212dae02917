"""What a rehearsal teaches. Every constant is a ratio, so no system's scale is assumed."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from idiophone.evaluation.calibration import fit_logistic
from idiophone.identify.confidence import DEFAULT_FALSE_ACCEPT_RATE, Confidence, open_set_features
from idiophone.identify.rehearsal import SECONDS, Rehearsal

LEAST_SPEAKERS = 6  # with two sessions each; fewer count as uncalibrated
TAIL = 0.05  # the share of the strangers' evidence that their law is fitted to
LOW_DEVIATIONS = 2  # below the enrolled speakers' mean evidence, hardly any of theirs lies
UNTRIED_MARGIN = 1.25  # for each length that the held-out speech is too short for
UNSEEN = 2  # deviations, shared among the pairs, by which their median may be too low
LONG_MARGIN = 1.1  # the longest trials are the fewest, and stand for all longer audio too


class Usual(NamedTuple):
    """What holds for any system on read speech. `recipes/strangers.py` derives it.

    The gap is what the right speaker's evidence lies above a stranger's, in the longest trials.
    """

    voice_share: float  # of the gap: the deviation of strangers' evidence that is due to voices
    trial_weight: float  # what the variance between one stranger's trials adds to theirs
    session_loss: float  # the share of the gap that is lost in another session
    equal_weight_pairs: float  # so many pairs of speakers count as much as the usual law

    def doubt(self, pairs: int) -> float:
        return 1 / (1 + (pairs / self.equal_weight_pairs) ** 2)


USUAL = Usual(voice_share=0.15, trial_weight=2.3, session_loss=0.2, equal_weight_pairs=80)


class Strangers(NamedTuple):
    """Their evidence for one enrolled speaker, in the trials of one length and distance."""

    median: float
    deviation: float  # of the normal law that has this median, and fits the upper tail
    trial_variance: float  # within one stranger's trials against one speaker
    gap: float

    @classmethod
    def of(cls, trials: Rehearsal, far: bool, seconds: float) -> "Strangers":
        alike = trials.select(trials.far == far)
        own = alike.select(alike.stranger & (alike.seconds == seconds))
        ranked = np.sort(own.evidence[~np.isnan(own.evidence)])
        median, top = float(np.median(ranked)), np.arange(max(int(TAIL * len(ranked)), 1))
        steps = -np.array([*map(NormalDist().inv_cdf, (top + 0.5) / max(len(ranked), 2))])
        each = [own.evidence[own.speaker == speaker] for speaker in np.unique(own.speaker)]
        squares = sum(np.nansum((rows - rows.mean(0)) ** 2) for rows in each)
        freedom = sum(np.count_nonzero(~np.isnan(rows[1:])) for rows in each)
        return cls(
            median,
            float(steps @ (ranked[-1 - top] - median) / (steps @ steps)),
            float(squares / max(freedom, 1)),
            float(np.nanmean(alike.own[alike.seconds == alike.seconds.max()]) - median),
        )

    def usual_variance(self, usual: Usual) -> float:
        return (usual.voice_share * self.gap) ** 2 + usual.trial_weight * self.trial_variance

    def law(self, pairs: int, usual: Usual) -> tuple[float, float]:
        """The mean and the deviation of the normal law that sets thresholds.

        Few pairs show too little of what strangers can score, so a law that is narrower than the
        usual one moves towards it, and its mean may be too low.
        """
        expected = self.usual_variance(usual)
        doubt, own = usual.doubt(pairs), self.deviation**2
        deviation = max(float(np.sqrt(own + doubt * max(expected - own, 0))), 1e-12)
        return self.median + UNSEEN * deviation / (pairs + 2), deviation


def learn_confidence(trials: Rehearsal, usual: Usual = USUAL) -> Confidence:
    lengths, pairs = np.unique(trials.seconds), _pairs(trials)
    laws = [
        [Strangers.of(trials, far, s).law(pairs, usual) for s in lengths] for far in (False, True)
    ]
    means, deviations = np.moveaxis(np.array(laws), 2, 0)
    deviations[:, -1] *= LONG_MARGIN
    across = len(set(trials.speaker[trials.across_sessions])) >= LEAST_SPEAKERS
    usable = _across_sessions(trials.select(trials.across_sessions | (not across)), usual)
    deviations += usual.doubt(pairs) * np.maximum(
        _affordable(usable, means, lengths) - deviations, 0
    )
    known = ~np.isnan(usable.evidence)
    true = (np.arange(known.shape[1]) == usable.speaker[:, None])[known]
    evidence, weight = usable.evidence[known], np.log(usable.seconds)[np.nonzero(known)[0]]
    line = fit_logistic(np.column_stack([evidence, evidence * weight, weight]), true, balanced=True)
    right = np.nanargmax(usable.evidence, 1) == usable.speaker
    near_level = np.nanmean(trials.own[~trials.far & (trials.seconds == lengths[-1])])
    ceilings = [_ceiling(trials, seconds, usual) for seconds in lengths]
    for seconds in (own for own in SECONDS if own > lengths[-1]):
        lengths, means = np.r_[lengths, seconds], np.c_[means, means[:, -1]]
        deviations = np.c_[deviations, UNTRIED_MARGIN * deviations[:, -1]]
        ceilings.append(means[0, -1] + UNTRIED_MARGIN * (ceilings[-1] - means[0, -1]))
    return Confidence(
        *(np.array(across), lengths, np.array(1), means, deviations),
        ceilings=np.array(ceilings),
        clarities=np.array([_clarity(trials, far) for far in (False, True)]),
        slopes=line[:2],
        offsets=line[[3, 2]],
        bounds=np.log([1 / (true.sum() + 1), (~true).sum() + 1]),
        near_level=near_level,
        open_set=fit_logistic(open_set_features(usable.evidence, usable.seconds), right),
    )


def share_named(trials: Rehearsal, law: Confidence, rate: float, seconds: float) -> list[float]:
    """Of the enrolled speakers' trials that are nearest to a length: near, and far."""
    seconds = min(np.unique(trials.seconds), key=lambda own: abs(own - seconds))
    own = trials.select(~trials.stranger & (trials.seconds == seconds))
    limits = [law.suited_to(c).threshold(rate, seconds, own.evidence.shape[1]) for c in own.clarity]
    named = (own.own >= limits) & (np.nanargmax(own.evidence, 1) == own.speaker)
    return [float(named[own.far == far].mean()) for far in (False, True)]


def fusion_shares(members: Sequence[Rehearsal]) -> np.ndarray:
    """What each member's evidence is multiplied by: its squared d', over its strangers' deviation.

    Independent members would get d' itself, but systems err on the same trials.
    """
    if len(members) == 1:
        return np.ones(1)
    strangers = [own.evidence[own.stranger] for own in members]
    deviations = np.maximum([np.nanstd(own) for own in strangers], 1e-12)
    gaps = np.array([np.nanmean(own.own) for own in members]) - [*map(np.nanmean, strangers)]
    strengths = np.maximum(gaps / deviations, 1e-3) ** 2
    return strengths / strengths.sum() / deviations


def _affordable(trials: Rehearsal, means: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The deviations whose default thresholds would still let nearly all enrolled speakers pass.

    Few pairs may hold no two like voices, so caution that costs so little is worth having.
    """
    lows = means.copy()
    for far, column in np.ndindex(means.shape):
        alike = (trials.far == far) & (trials.seconds == lengths[column])
        if len(own := trials.own[alike & ~trials.stranger]) > 1:
            lows[far, column] = min(own.min(), own.mean() - LOW_DEVIATIONS * own.std())
    rate = DEFAULT_FALSE_ACCEPT_RATE / trials.evidence.shape[1]
    return (lows - means) / -NormalDist().inv_cdf(rate)


def _ceiling(trials: Rehearsal, seconds: float, usual: Usual) -> float:
    """A pair of twins can widen a normal law until nobody passes. No threshold need lie above both
    the right speaker's usual evidence and, by a usual deviation, all that any stranger has had."""
    own = trials.select(trials.seconds == seconds)
    deviation = np.sqrt(Strangers.of(trials, False, seconds).usual_variance(usual))
    highest = np.nanmax(own.evidence[own.stranger])
    return float(max(np.nanmedian(own.own[~own.far]), highest + deviation))


def _clarity(trials: Rehearsal, far: bool) -> float:
    known = trials.clarity[(trials.far == far) & ~np.isnan(trials.clarity)]
    return float(np.median(known)) if len(known) else 0


def _pairs(trials: Rehearsal) -> int:
    """Of speakers, of whom one was a stranger to the other."""
    strangers = trials.select(trials.stranger)
    rows, columns = np.nonzero(~np.isnan(strangers.evidence))
    return len(np.unique(np.sort(np.column_stack([strangers.speaker[rows], columns])), axis=0))


def _across_sessions(trials: Rehearsal, usual: Usual) -> Rehearsal:
    """Trials from an enrolled session lose a share of their lead: from none to twice the usual."""
    rows = np.flatnonzero(~trials.stranger & ~trials.across_sessions)
    evidence, level = trials.evidence.copy(), np.nanmedian(trials.evidence[trials.stranger])
    losses = 2 * usual.session_loss * (np.arange(len(rows)) * (5**0.5 - 1) / 2 % 1)
    evidence[rows, trials.speaker[rows]] -= losses * (trials.own[rows] - level)
    return trials._replace(evidence=evidence)
