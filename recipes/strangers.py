"""Derive `USUAL` in identify/learning.py: how strangers' evidence spreads under any system.

python recipes/strangers.py DATA ENCODER

It hears the training speech of DATA/dev20.tsv and every other speaker of DATA/speechocean, under
`robust` and the encoder.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import nnls

from idiophone.identify.confidence import DEFAULT_FALSE_ACCEPT_RATE
from idiophone.identify.enrolling import Speech
from idiophone.identify.learning import USUAL, Strangers, Usual, learn_confidence
from idiophone.identify.rehearsal import Rehearsal, rehearse
from idiophone.systems.encoder import EncoderSystem
from idiophone.systems.robust import Robust

WEIGHTS = (5, 10, 20, 40, 80)  # candidates for `equal_weight_pairs`
SIZES, DRAWS = (4, 6, 10), 30  # of the groups of speakers that calibrate in turn


def spread(rehearsals: list[Rehearsal]) -> tuple[float, float]:
    """`voice_share` and `trial_weight`, by least squares on the relative error of each variance."""
    laws = [
        Strangers.of(own, far, seconds)
        for own in rehearsals
        for far, seconds in product((False, True), np.unique(own.seconds))
    ]
    parts = [np.array([law.gap**2, law.trial_variance]) / law.deviation**2 for law in laws]
    voices, trials = nnls(np.array(parts), np.ones(len(laws)))[0]
    return float(np.sqrt(voices)), float(trials)


def session_loss(rehearsals: list[Rehearsal]) -> float:
    losses = []
    for own in rehearsals:
        if own.across_sessions.any():
            gaps = own.own - np.nanmedian(own.evidence[own.stranger])
            across, within = (np.nanmean(gaps[own.across_sessions == s]) for s in (True, False))
            losses.append(1 - across / within)
    return float(np.mean(losses))


def false_accepts(trials: Rehearsal, usual: Usual, size: int) -> float:
    """Among all other speakers, when groups of this size are enrolled and calibrate alone."""
    rng, everyone, rates = np.random.default_rng(size), np.unique(trials.speaker), []
    while len(rates) < DRAWS:
        group = np.isin(np.arange(trials.evidence.shape[1]), rng.choice(everyone, size, False))
        seen = trials._replace(evidence=np.where(group, trials.evidence, np.nan))
        heard = ~np.isnan(seen.evidence).all(1)
        inside, others = (
            seen.select(heard & group[seen.speaker]),
            seen.select(heard & ~group[seen.speaker] & trials.stranger),
        )
        if set(inside.seconds[inside.stranger]) == set(inside.seconds) >= set(trials.seconds):
            law = learn_confidence(inside, usual)
            cases = zip(
                others.clarity, others.seconds, (~np.isnan(others.evidence)).sum(1), strict=True
            )
            limits = [
                law.suited_to(c).threshold(DEFAULT_FALSE_ACCEPT_RATE, *rest) for c, *rest in cases
            ]
            rates.append(np.mean(np.nanmax(others.evidence, 1) >= limits))
    return float(np.mean(rates))


def derive(rehearsals: list[Rehearsal]) -> Usual:
    """With the least weight at which small groups of every size keep to the rate, or else the greatest."""
    voice_share, trial_weight = spread(rehearsals)
    ratios = round(voice_share, 2), round(trial_weight, 1), round(session_loss(rehearsals), 2)
    for weight in WEIGHTS:
        usual = Usual(*ratios, weight)
        rates = [np.mean([false_accepts(r, usual, size) for r in rehearsals]) for size in SIZES]
        print(f"# weight {weight}: false accepts", *(f"{rate:.2%}" for rate in rates))
        if max(rates) <= DEFAULT_FALSE_ACCEPT_RATE:
            break
    return usual


if __name__ == "__main__":
    data, systems = Path(sys.argv[1]), [Robust(), EncoderSystem(model=sys.argv[2])]
    learners = Speech.of(data / "speechocean")
    corpora = [Speech.of(data / "dev20.tsv"), learners.among(sorted(learners.sessions)[::2])]
    found = derive([rehearse([system], speech)[0] for speech in corpora for system in systems])
    print(f"USUAL = {found}\n# It is now {USUAL}")
