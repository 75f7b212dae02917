"""Trials inside the enrolment speech, from which thresholds and confidences are learnt.

The speakers are divided into folds. Each fold in turn is left out, and gives strangers whom nothing
has heard. The rest are enrolled less some held-out speech, which gives trials of enrolled speakers.
Every trial is scored as it is and in a random noisy room.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from idiophone.identify.enrolling import Speech
from idiophone.identify.gallery import Member
from idiophone.signal import degradation
from idiophone.signal.clarity import clarity
from idiophone.signal.detection import speech_frames
from idiophone.signal.layout import FRAME_RATE, HOP
from idiophone.speech import Clip, join_and_cut
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest
from idiophone.support.parallel import in_parallel
from idiophone.support.progress import progress
from idiophone.support.sampling import evenly, generator
from idiophone.systems.base import System

SECONDS = (1.0, 3.0, 10.0)  # longer audio counts as the last
TRIALS = (8, 6, 3)  # per speaker, at most
MOST_SPEAKERS = 60  # take part
MOST_SECONDS = 120  # of each are enrolled for the purpose; more hardly move the scores
MOST_FOLDS = 12


class Rehearsal(NamedTuple):
    """A row for each time that a trial was scored, and a column for each speaker."""

    evidence: np.ndarray  # NaN for those who were left out
    speaker: np.ndarray  # the column of the trial's own
    across_sessions: np.ndarray  # whether the trial's session was left out of enrolment
    far: np.ndarray
    seconds: np.ndarray
    clarity: np.ndarray

    @property
    def own(self) -> np.ndarray:
        """Each trial's evidence for its own speaker, or NaN for a stranger's."""
        return self.evidence[np.arange(len(self.speaker)), self.speaker]

    @property
    def stranger(self) -> np.ndarray:
        return np.isnan(self.own)

    def select(self, rows: np.ndarray) -> "Rehearsal":
        return Rehearsal(*(column[rows] for column in self))


def rehearse(systems: Sequence[System], speech: Speech) -> list[Rehearsal]:
    """The same trials under each system."""
    sessions = speech.sessions
    names = sorted(sessions, key=lambda name: (sessions[name] < 2, digest(name)))[:MOST_SPEAKERS]
    rest, held = speech.among(names).hold_out()
    each = in_parallel(lambda name: [*_trials(name, held[name])], names)
    trials = [(column, *trial) for column, own in enumerate(each) for trial in own]
    if len({column for column, *_ in trials}) < 2 or len(rest.sessions) < len(names):
        raise InputError("There is too little speech to enrol. Give each speaker 10 s or more.")
    owner, far, clear = (np.array([trial[n] for trial in trials]) for n in (0, 1, 3))
    seconds = np.array([trial[2].length / FRAME_RATE for trial in trials])
    across = np.array([sessions[name] > 1 for name in names])[owner]
    # A system that works from cached answers is quickly enrolled again.
    quick = len(names) < 4 or all(s.comparable and s.extractors("train") for s in systems)
    folds = np.arange(len(names)) % (count := min(len(names), MOST_FOLDS) if quick else 2)
    turns = [np.flatnonzero((folds[owner] - fold) % count < 2) for fold in range(count)]
    rehearsals, rows = [], np.concatenate(turns)
    for system in systems:
        training, parts = {n: _some(own) for n, own in rest.training(system).items()}, []
        for fold, tested in enumerate(progress(turns, "calibrating")):
            gallery = {name: training[name] for name in np.array(names)[folds != fold].tolist()}
            member = Member.train(system, gallery)
            parts.append(np.full((len(tested), len(names)), np.nan))
            columns = [*map(names.index, member.enrolment.speakers)]
            parts[-1][:, columns] = member.score([trials[row][2] for row in tested]).evidence
        facts = (column[rows] for column in (owner, across, far, seconds, clear))
        rehearsals.append(Rehearsal(np.vstack(parts), *facts))
    return rehearsals


def _some(clips: Sequence[Clip]) -> list[Clip]:
    seconds = sum(clip.length for clip in clips) / FRAME_RATE
    return evenly(clips, max(round(len(clips) * MOST_SECONDS / seconds), 1))


def _trials(name: str, speech: Clip) -> Iterator[tuple[bool, Clip, float]]:
    """Trials from all over the speech, each near and then far, with their clarity."""
    rng = generator("calibration", name)
    for seconds, most in zip(SECONDS, TRIALS, strict=True):
        frames = round(seconds * FRAME_RATE)
        for parts in evenly(join_and_cut(speech.parts, [frames] * (speech.length // frames)), most):
            if len((clip := Clip(parts, speech.band)).live()) > frames / 2:
                room = degradation.random_response(rng.uniform(0.4, 1.3), rng.uniform(-12, 2), rng)
                heard = degradation.reverberate(near := clip.samples(), room)
                noise = degradation.coloured_noise(len(heard), rng.uniform(0, 2), rng)
                heard = degradation.add_noise(heard, noise, rng.uniform(5, 18))
                far, spoken = np.resize(heard, frames * HOP), speech_frames(near)
                yield False, clip, clarity(near, spoken)
                yield True, Clip.from_samples(far, clip.band), clarity(heard, spoken)
