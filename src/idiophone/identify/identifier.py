"""Enrolled speakers, and the three questions about new audio: who, is it them, and who when."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from idiophone.identify.confidence import DEFAULT_FALSE_ACCEPT_RATE, Confidence
from idiophone.identify.hearing import Decide, Heard, Listener
from idiophone.identify.model_file import Model, load_model, save_model
from idiophone.identify.sections import Audio, Recording
from idiophone.identify.timeline import UNKNOWN, Timeline, find_turns
from idiophone.signal.layout import SAMPLE_RATE
from idiophone.support.errors import InputError, suggestion
from idiophone.support.parallel import one_blas_thread
from idiophone.support.text import clean, listed

TIMELINE_FALSE_ACCEPT_RATE = 0.05  # there, an enrolled speaker without a name is as wrong
IDENTIFIED, ACCEPT, REJECT = "identified", "accept", "reject"


class Identification(NamedTuple):
    speaker: str | None  # None unless identified; a closed set names any speech
    status: str
    confidence: float  # that `speaker` is right; NaN unless identified and calibrated
    calibrated: bool
    speech_seconds: float
    ranking: list[tuple[str, float]]  # each speaker's score, best first; none without speech
    heard_seconds: float


class Verification(NamedTuple):
    claimed: str
    decision: str  # accept, reject, or why there is neither
    llr: float  # the natural logarithm of the likelihood ratio; NaN without a decision
    score: float
    calibrated: bool
    speech_seconds: float
    heard_seconds: float

    @property
    def accepted(self) -> bool:
        return self.decision == ACCEPT


class Identifier:
    """A system with its speakers and its calibration. Audio is a path, or mono samples."""

    def __init__(self, model: Model) -> None:
        self.recipes, self.gallery, self.band, self.confidence, self.named = self._model = model

    @classmethod
    def enrol(
        cls,
        corpus: str | Path,
        *,
        system: str | Mapping[str, Any] = "robust",
        configfile: str | Path | None = None,
        band: str | None = None,
        pattern: str | None = None,
        channel: int | None = None,
    ) -> "Identifier":
        """`system` is an entry of `systems`, or the name of one in `configfile`."""
        from idiophone.identify.training import train_model

        with one_blas_thread():
            return cls(
                train_model(corpus, system, configfile, band=band, pattern=pattern, channel=channel)
            )

    @classmethod
    def load(
        cls, path: str | Path, *, weights: Sequence[str | Path] = (), functions: Sequence[str] = ()
    ) -> "Identifier":
        """`weights` are the model's files, if they have moved; `functions` the code that it may run."""
        with one_blas_thread():
            return cls(load_model(path, _listed(weights), _listed(functions)))

    def save(self, path: str | Path) -> None:
        save_model(path, self._model)

    @property
    def speakers(self) -> list[str]:
        return self.gallery.speakers

    @property
    def system(self) -> str:
        """Its type, or the types of a fusion's members."""
        return " + ".join(recipe.kind for recipe in self.recipes)

    @property
    def calibrated(self) -> bool:
        return bool(self.confidence.across_sessions)

    def add(
        self, corpus: str | Path, *, pattern: str | None = None, channel: int | None = None
    ) -> None:
        """Enrol further speakers. The background model and the calibration stay as they are."""
        from idiophone.identify.enrolling import Speech

        self._require_same_weights()
        speech = Speech.of(corpus, self.band, pattern, channel)
        if known := sorted(speech.sessions.keys() & self.speakers):
            raise InputError(
                f"Already enrolled: {listed(known)}. Remove them first, or rename them in {corpus}."
            )
        try:
            with one_blas_thread():
                for member in self.gallery.members:
                    member.add(speech.training(member.system))
        except BaseException:  # a fusion's members must keep the same speakers
            self.gallery.remove(speech.sessions)
            raise

    def remove(self, speakers: str | Iterable[str]) -> None:
        names = {*map(self.enrolled, _listed(speakers))}
        if len(names) == len(self.speakers):
            raise InputError("That would leave no speaker. Delete the model file instead.")
        self.gallery.remove(names)

    def enrolled(self, name: str) -> str:
        """The name as the model spells it, or an error if it has no such speaker."""
        if (name := clean(str(name))) not in self.speakers:
            raise InputError(f"'{name}' is not enrolled. {suggestion(name, self.speakers)}")
        return name

    def identify(
        self,
        audio: Audio,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        closed_set: bool = False,
        hear_all: bool = False,
    ) -> Identification:
        """Name the one speaker of a recording."""
        names = self.speakers

        def decide(law: Confidence, evidence: np.ndarray, seconds: float) -> int | None:
            if not closed_set:
                if evidence.max() < law.threshold(false_accept_rate, seconds, len(names)):
                    return None
                least = min(0.5, 1 - false_accept_rate)  # or the name would be likelier wrong
                if self.calibrated and law.probability(evidence, seconds) < least:
                    return None
            return int(evidence.argmax())

        recording = self._recording(audio, sample_rate, channel, false_accept_rate)
        heard = self._hear(recording, decide, hear_all)
        order = np.argsort(-heard.scores, kind="stable")
        ranking = [(names[i], float(heard.scores[i])) for i in order]
        status, confidence = heard.fault or UNKNOWN, math.nan
        if not heard.fault and (
            closed_set or decide(heard.law, heard.evidence, heard.seconds) == order[0]
        ):
            status, confidence = IDENTIFIED, self._confidence(heard, order[0], closed_set)
        speaker = ranking[0][0] if ranking and (closed_set or status == IDENTIFIED) else None
        return Identification(
            speaker,
            status,
            confidence,
            self.calibrated,
            heard.speech_seconds,
            ranking,
            heard.seconds,
        )

    def verify(
        self,
        speaker: str,
        audio: Audio,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        hear_all: bool = False,
    ) -> Verification:
        """Accept or reject the claim that a recording is this speaker's."""
        column = self.speakers.index(speaker := self.enrolled(speaker))

        def decide(law: Confidence, evidence: np.ndarray, seconds: float) -> str:
            passes = evidence[column] >= law.threshold(false_accept_rate, seconds, 1)
            return ACCEPT if passes else REJECT

        recording = self._recording(audio, sample_rate, channel, false_accept_rate)
        heard = self._hear(recording, decide, hear_all)
        decision, ratio = heard.fault, math.nan
        if not decision:
            decision = decide(heard.law, heard.evidence, heard.seconds)
            ratio = heard.law.log_likelihood_ratio(heard.evidence[column], heard.seconds)
        score = float(heard.scores[column]) if len(heard.scores) else math.nan
        return Verification(
            speaker, decision, ratio, score, self.calibrated, heard.speech_seconds, heard.seconds
        )

    def timeline(
        self,
        audio: Audio,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
        false_accept_rate: float = TIMELINE_FALSE_ACCEPT_RATE,
        closed_set: bool = False,
    ) -> Timeline:
        """Who spoke when, in order of time. Turns never overlap."""
        recording = self._recording(audio, sample_rate, channel, false_accept_rate)
        rate = None if closed_set else false_accept_rate
        with one_blas_thread():
            return find_turns(recording, self.gallery, self.confidence, rate)

    def _hear(self, recording: Recording, decide: Decide, hear_all: bool) -> Heard:
        with one_blas_thread():
            return Listener(self.gallery, self.confidence, decide).hear(recording, hear_all)

    def _confidence(self, heard: Heard, best: int, closed_set: bool) -> float:
        if not self.calibrated:
            return math.nan
        if closed_set:
            return float(self.confidence.shares(heard.evidence, heard.seconds)[best])
        return self.confidence.probability(heard.evidence, heard.seconds)

    def _recording(
        self, audio: Audio, sample_rate: int, channel: int | None, false_accept_rate: float
    ) -> Recording:
        if not 0 < false_accept_rate < 1:
            raise InputError("The false-accept rate is a share between 0 and 1, such as 0.01.")
        self._require_same_weights()
        return Recording(audio, sample_rate, channel, self.band)

    def _require_same_weights(self) -> None:
        for recipe in self.recipes:
            recipe.require_same_weights()


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | Path) else list(items)
