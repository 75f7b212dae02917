"""Scoring a recording as one speaker's: whole, or until stretches from all over it leave no doubt."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from idiophone.identify.confidence import Confidence
from idiophone.identify.gallery import Gallery, Scored
from idiophone.identify.sections import Recording, Section
from idiophone.signal.activity import bridged
from idiophone.signal.layout import FRAME_RATE, HOP
from idiophone.speech import Clip

TOO_LITTLE, SEVERAL = "too little speech", "several speakers"
TOO_NARROW = "narrowband audio"  # for a wideband model

LONG_SECONDS = 60  # a shorter recording is always heard whole
STRETCH_SECONDS = 2.5
SHORT_PAUSE_SECONDS = 0.2  # stays in a stretch
ROUNDS = (8, 16, 32)  # stretches that have been heard at each chance to stop
DOUBT_ERRORS, DOUBT_DEVIATIONS = 3, 0.25  # of the stretches' mean, and of the strangers' law
SECOND_VOICE_RATE = 0.05  # a runner-up who would be named at this rate may be speaking too
CLEAR_LEAD_DEVIATIONS, LEAST_STRETCHES = 2, 2  # for a voice to count as one of several

# From the law, each speaker's evidence and the seconds behind it, to what must not be in doubt.
Decide = Callable[[Confidence, np.ndarray, float], object]
Timed = tuple[float, Scored]  # with the seconds that were scored


class Heard(NamedTuple):
    fault: str | None  # why there can be no decision
    speech_seconds: float
    seconds: float  # that were scored
    scores: np.ndarray  # for each speaker; empty without speech
    evidence: np.ndarray
    law: Confidence  # as it suits the recording


@dataclass
class Stretches:
    """A bounded sample of a recording's speech, spread evenly however long it turns out to be."""

    kept: list[Clip] = field(default_factory=list)
    seen: int = 0
    stride: int = 1

    def add(self, section: Section) -> None:
        frames = np.flatnonzero(bridged(section.speech, SHORT_PAUSE_SECONDS * FRAME_RATE))
        size = round(STRETCH_SECONDS * FRAME_RATE)
        by_frame = section.samples[: len(section.speech) * HOP].reshape(-1, HOP)
        for rows in frames[: len(frames) // size * size].reshape(-1, size):
            if not self.seen % self.stride:
                samples = by_frame[rows].ravel()
                self.kept.append(Clip.from_samples(samples, section.clip.band))
            self.seen += 1
            if len(self.kept) > 2 * ROUNDS[-1]:
                self.kept, self.stride = self.kept[::2], 2 * self.stride

    def first(self, count: int) -> list[Clip]:
        """So many from all over. A greater count only adds to them."""
        places = [int(f"{n:07b}"[::-1], 2) * len(self.kept) >> 7 for n in range(128)]
        shift = len(self.kept) // (2 * ROUNDS[0])  # from the starts of the parts to their middles
        return [self.kept[(p + shift) % len(self.kept)] for p in dict.fromkeys(places)][:count]


@dataclass
class Reading:
    """What one pass through a recording finds."""

    spoken: float = 0  # seconds
    narrow: float = 0  # of those
    clarities: list[float] = field(default_factory=list)  # of the sections that hold speech
    long: bool = False
    stretches: Stretches = field(default_factory=Stretches)
    wholes: list[Timed] = field(default_factory=list)  # the sections, if they were scored


@dataclass
class Listener:
    """It serves one recording."""

    gallery: Gallery
    confidence: Confidence
    decide: Decide

    def hear(self, recording: Recording, hear_all: bool) -> Heard:
        """Only a neural encoder is slow enough to be worth stopping early."""
        found = self._read(recording, hear_all or not self.gallery.embedders)
        if not found.clarities:
            return Heard(TOO_LITTLE, found.spoken, 0, np.zeros(0), np.zeros(0), self.confidence)
        self.confidence = self.confidence.suited_to(max(found.clarities))
        whole = self._joined(found.wholes) if found.wholes else None
        several, sample = False, None
        if len(found.stretches.kept) >= 2 * LEAST_STRETCHES and (
            found.long or (whole and self._has_second_voice(*whole))
        ):
            several, sample = self._sample(found.stretches)
        seconds, scored = whole or sample or self._joined(self._read(recording, True).wholes)
        fault = TOO_NARROW if 2 * found.narrow > found.spoken else SEVERAL if several else None
        return Heard(
            fault, found.spoken, seconds, scored.scores[0], scored.evidence[0], self.confidence
        )

    def _read(self, recording: Recording, hear_all: bool) -> Reading:
        found = Reading()
        for section in recording.sections():
            found.spoken += (seconds := float(section.speech.sum() / FRAME_RATE))
            found.long = section.clip.length >= LONG_SECONDS * FRAME_RATE
            if section.holds_speech():
                found.clarities.append(section.clarity())
                found.narrow += seconds * section.is_narrowband()
                found.stretches.add(section)
                if hear_all or not found.long:
                    scored = self.gallery.score([section.clip])
                    found.wholes.append((len(section.clip.live()) / FRAME_RATE, scored))
        return found

    def _joined(self, sections: list[Timed]) -> Timed:
        lengths, scored = zip(*sections, strict=True)
        scores, evidence = np.average(scored, 0, lengths)
        return sum(lengths), Scored(
            scores * (len(lengths) if self.gallery.adds_up else 1), evidence
        )

    def _has_second_voice(self, seconds: float, scored: Scored) -> bool:
        threshold = self.confidence.threshold(SECOND_VOICE_RATE, seconds, scored.evidence.size)
        return bool((scored.evidence >= threshold).sum() > 1)

    def _sample(self, stretches: Stretches) -> tuple[bool, Timed | None]:
        """Whether several speak; and, unless doubt remains, the stretches' scores as one clip."""
        for count in ROUNDS:
            each = self.gallery.score(clips := stretches.first(count)).evidence
            seconds, pooled = (
                len(clips) * STRETCH_SECONDS,
                self.gallery.score_together(clips),
            )
            voices = self._voices(each)
            if sum(times >= LEAST_STRETCHES for times in voices.values()) > 1:
                return True, (seconds, pooled)
            if len(voices) < 2 and self._is_settled(each, pooled.evidence[0], seconds):
                return False, (seconds, pooled)
            if len(clips) == len(stretches.kept):
                break
        return False, None

    def _voices(self, each: np.ndarray) -> Counter[int]:
        """How many stretches are plainly each speaker's."""
        ranked, law = np.sort(each, 1), self.confidence
        plain = ranked[:, -1] >= law.threshold(SECOND_VOICE_RATE, STRETCH_SECONDS, each.shape[1])
        lead = ranked[:, -1] - ranked[:, -2:][:, 0]
        plain &= lead >= CLEAR_LEAD_DEVIATIONS * law.deviation(STRETCH_SECONDS)
        return Counter(each.argmax(1)[plain].tolist())

    def _is_settled(self, each: np.ndarray, evidence: np.ndarray, seconds: float) -> bool:
        """Whether the decision stands if all evidence errs one way, or only the best speaker's does."""
        doubt = DOUBT_ERRORS * each.std(0, ddof=1) / np.sqrt(len(each))
        doubt += DOUBT_DEVIATIONS * self.confidence.deviation(seconds)
        against = np.where(np.arange(len(evidence)) == evidence.argmax(), -doubt, doubt)
        moved = (evidence + change for change in (-doubt, doubt, against))
        return len({self.decide(self.confidence, own, seconds) for own in (evidence, *moved)}) == 1
