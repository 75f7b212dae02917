"""The enrolled speakers, as one system or a fusion of several knows them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from idiophone.evaluation.fusion import Weights, fuse
from idiophone.extractors.base import Extractor
from idiophone.models.scatter import unit
from idiophone.signal.layout import FRAME_RATE
from idiophone.speech import Clip
from idiophone.support.parallel import in_parallel
from idiophone.support.progress import progress
from idiophone.support.sampling import evenly
from idiophone.systems.base import System
from idiophone.systems.enrolment import Enrolment

EVERYONE_CLIPS = 120  # that the model of all speakers together learns from
EVERYONE_VOICES = 5  # at least; derived ones make up the number
BATCH_FRAMES = 8 * FRAME_RATE  # are extracted by one thread at a time


class Scored(NamedTuple):
    """Clips by speakers."""

    scores: np.ndarray  # as the workflow gives them
    evidence: np.ndarray  # on one scale for all clips, so that a threshold can apply


@dataclass
class Member:
    """One system. If its scores do not compare across clips, they are set against `everyone`'s."""

    enrolment: Enrolment
    everyone: Enrolment | None = None

    @classmethod
    def train(cls, system: System, speakers: Mapping[str, Sequence[Clip]]) -> "Member":
        extract_ahead(system, "train", speakers.values())
        enrolment = Enrolment.train(system, speakers)
        if system.comparable:
            return cls(enrolment)
        from idiophone.protocol.augmenting import derived_voices  # loads scipy

        voices = [speakers[name] for name in enrolment.speakers]
        voices += derived_voices(voices[:], EVERYONE_VOICES - len(voices))
        clips = [clip for own in voices for clip in evenly(own, -(-EVERYONE_CLIPS // len(voices)))]
        model = system.enrol(enrolment.background, evenly(clips, EVERYONE_CLIPS))
        return cls(enrolment, Enrolment(system, enrolment.background, {"": model}))

    @property
    def system(self) -> System:
        return self.enrolment.system

    def add(self, speakers: Mapping[str, Sequence[Clip]]) -> None:
        extract_ahead(self.system, "train", speakers.values())
        self.enrolment.add(speakers)

    def score(self, clips: Sequence[Clip]) -> Scored:
        extract_ahead(self.system, "test", [clips])
        scores = evidence = self.enrolment.score(clips).sum(0, dtype=np.float64)
        if self.everyone:
            evidence = scores - self.everyone.score(clips).sum(0, dtype=np.float64)
        if self.system.adds_up:
            evidence = evidence / [[max(len(clip.live()), 1)] for clip in clips]
        return Scored(scores, evidence)


@dataclass
class Gallery:
    members: list[Member]
    shares: np.ndarray  # what each member's evidence is multiplied by
    weights: Weights | Sequence[float] | None = None  # of a fusion's scores

    @property
    def speakers(self) -> list[str]:
        return list(self.members[0].enrolment.speakers)

    @property
    def embedders(self) -> list[Extractor]:
        """Those of the members' extractors that give a vector for a clip."""
        each = (e for member in self.members for e in member.system.extractors("test"))
        return list({e.name: e for e in each if e.kind == "embeddings"}.values())

    @property
    def adds_up(self) -> bool:
        return self.weights is None and self.members[0].system.adds_up

    def remove(self, names: Collection[str]) -> None:
        for member in self.members:
            member.enrolment.remove(names)

    def score(self, clips: Sequence[Clip]) -> Scored:
        scores, evidence = np.stack([member.score(clips) for member in self.members], 1)
        if self.weights is None:
            return Scored(scores[0], evidence[0])
        seconds = np.array([max(clip.length, 1) / FRAME_RATE for clip in clips])
        return Scored(fuse(scores, seconds, self.weights), np.tensordot(self.shares, evidence, 1))

    def score_together(self, clips: Sequence[Clip]) -> Scored:
        """Clips that were scored, as one. Their vectors are averaged, and not embedded again."""
        joined = Clip(tuple(part for clip in clips for part in clip.parts), clips[0].band)
        for embedder in self.embedders:
            weighed = (clip.length * clip.extract(embedder) for clip in clips)
            if vectors := [vector for vector in weighed if len(vector)]:
                joined.answers[embedder.name] = unit(np.sum(vectors, 0))
        return self.score([joined])


def extract_ahead(system: System, side: str, groups: Iterable[Sequence[Clip]]) -> None:
    """Leave in the clips what the workflow would cache for them. A group is one speaker's clips."""
    extractors, batches = system.extractors(side), []
    for clips in groups:
        for extractor in extractors:
            frames = BATCH_FRAMES
            for clip in extractor.select(clips):
                if extractor.name not in clip.answers:
                    if frames >= BATCH_FRAMES:
                        batches.append((extractor, batch := list[Clip]()))
                        frames = 0
                    batch.append(clip)
                    frames += clip.length
    answers = (in_parallel if batches[1:] else map)(lambda job: job[0].extract_all(job[1]), batches)
    shown = progress(answers, "listening", len(batches)) if side == "train" else answers
    for (extractor, clips), own in zip(batches, shown, strict=True):
        for clip, answer in zip(clips, own, strict=True):
            clip.answers[extractor.name] = answer
