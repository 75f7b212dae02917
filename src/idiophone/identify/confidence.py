"""From a system's evidence to thresholds, confidences and log-likelihood ratios."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from idiophone.evaluation.calibration import log_odds, sigmoid

DEFAULT_FALSE_ACCEPT_RATE = 0.01
FAR_TRUST = 0.5
LEAST_CONTRAST = 0.25  # between the clarities; with less, the enrolment speech is itself far
LEAST_KEPT = 0.7  # of the evidence, in a room; a greater loss may be the voice's own


@dataclass(frozen=True)
class Confidence:
    across_sessions: np.ndarray  # a flag
    seconds: np.ndarray
    # Normal laws of a stranger's best evidence among `gallery` speakers: near and far, by length
    gallery: np.ndarray
    means: np.ndarray
    deviations: np.ndarray
    ceilings: np.ndarray  # of the threshold at the default rate, by length; none in format 1
    clarities: np.ndarray  # of the near and the far trials; both 0 in a model of format 1
    # The log-likelihood ratio that a unit of evidence is worth at 1 s, and its rise with log-length
    slopes: np.ndarray
    offsets: np.ndarray  # the same for no evidence; empty in a model of format 1
    bounds: np.ndarray  # the least and the greatest ratio that the rehearsal could vouch for
    near_level: np.ndarray  # the right speaker's evidence, near and at length; 0 in format 1
    # Coefficients of the log-odds that the best speaker is right, if strangers are as common
    open_set: np.ndarray

    def suited_to(self, clarity: float) -> "Confidence":
        """With laws between the near one and the far one, for audio of this clarity.

        Clarity is a rough guide, so where far audio is the safer, only a part of that counts.
        """
        near, far = self.clarities
        if not near - far > LEAST_CONTRAST or np.isnan(clarity):
            return self
        farness = np.clip((near - clarity) / (near - far), 0, 1) * np.array([FAR_TRUST, 1])
        weights = np.column_stack([1 - farness, farness])
        return replace(self, means=weights @ self.means, deviations=weights @ self.deviations)

    def threshold(self, false_accept_rate: float, seconds: float, enrolled: int) -> float:
        """The evidence that a stranger's best passes at most this often, under any of the laws."""
        asked = self._passed(false_accept_rate, seconds, enrolled)
        if not len(self.ceilings):
            return asked
        stricter = max(asked - self._passed(DEFAULT_FALSE_ACCEPT_RATE, seconds, enrolled), 0)
        return min(asked, self._at(seconds, self.ceilings) + stricter)

    def deviation(self, seconds: float) -> float:
        return self._at(seconds, self.deviations.max(0))

    def undimmed(self, evidence: np.ndarray, level: float) -> np.ndarray:
        """As it would be near, in a recording whose plainest enrolled voice has this evidence.

        A room lowers strangers' evidence in the same proportion as enrolled speakers'.
        """
        base = self.means[0, -1]
        kept = (level - base) / (self.near_level - base) if self.near_level > base else 1
        return base + (evidence - base) / np.clip(kept, LEAST_KEPT, 1)

    def probability(self, evidence: np.ndarray, seconds: float) -> float:
        """That the best speaker is right."""
        features = open_set_features(evidence[None], np.array([self._counted(seconds)]))
        return float(sigmoid(log_odds(self.open_set, features))[0])

    def shares(self, evidence: np.ndarray, seconds: float) -> np.ndarray:
        """Each speaker's probability, if one of them speaks."""
        slope = max(self.slopes @ [1, np.log(self._counted(seconds))], 0)
        likelihoods = np.exp(slope * (evidence - evidence.max()))
        return likelihoods / likelihoods.sum()

    def log_likelihood_ratio(self, evidence: float, seconds: float) -> float:
        """Never above log(1/p), if a share p of strangers reach this evidence. No true ratio is."""
        if not len(self.offsets):
            return np.nan
        length = [1, np.log(self._counted(seconds))]
        ratio = max(self.slopes @ length, 0) * evidence + self.offsets @ length
        laws = zip(self.means, self.deviations, strict=True)
        passing = max(
            NormalDist().cdf((self._at(seconds, mean) - evidence) / self._at(seconds, deviation))
            for mean, deviation in laws
        )
        return float(np.clip(min(ratio, -np.log(max(passing, 1e-300))), *self.bounds))

    def _passed(self, rate: float, seconds: float, enrolled: int) -> float:
        within = np.exp(np.log1p(-rate) * float(self.gallery) / enrolled)
        steps = NormalDist().inv_cdf(float(np.clip(within, 1e-15, 1 - 1e-15)))
        return self._at(seconds, (self.means + self.deviations * steps).max(0))

    def _counted(self, seconds: float) -> float:
        """Audio that is longer than any in the rehearsal counts as the longest."""
        return float(np.clip(seconds, 0.01, self.seconds[-1]))

    def _at(self, seconds: float, values: np.ndarray) -> float:
        return float(np.interp(np.log(self._counted(seconds)), np.log(self.seconds), values))


def open_set_features(evidence: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The best evidence and its lead over the next, alone and weighted by length."""
    ranked = np.sort(np.where(np.isnan(evidence), -np.inf, evidence), 1)
    best, weight = ranked[:, -1], np.log(seconds)
    lead = np.nan_to_num(best - ranked[:, -2:][:, 0], posinf=0)
    return np.column_stack([best, lead, best * weight, lead * weight, weight])
