"""The enrolled speakers, as one system or a fusion of several knows them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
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

    @property
    def embedder(self) -> Extractor | None:
        """What gives the system a clip's vector, if it works with vectors."""
        return next((e for e in self.system.extractors("test") if e.kind == "embeddings"), None)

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

    def score_together(self, clips: Sequence[Clip]) -> Scored:
        """Vectors are averaged, and not embedded again. Their mean stands for a clip like these,
        since a back end may know short clips from long ones."""
        if not (embedder := self.embedder):
            return self.score([Clip(tuple(p for clip in clips for p in clip.parts), clips[0].band)])
        typical = replace(max(clips, key=lambda clip: clip.length))
        weighed = (clip.length * clip.extract(embedder) for clip in clips)
        if vectors := [vector for vector in weighed if len(vector)]:
            typical.answers[embedder.name] = unit(np.sum(vectors, 0))
        return self.score([typical])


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
        return list({e.name: e for member in self.members if (e := member.embedder)}.values())

    @property
    def adds_up(self) -> bool:
        return self.weights is None and self.members[0].system.adds_up

    def remove(self, names: Collection[str]) -> None:
        for member in self.members:
            member.enrolment.remove(names)

    def score(self, clips: Sequence[Clip]) -> Scored:
        lengths = [clip.length for clip in clips]
        return self._fused([member.score(clips) for member in self.members], lengths)

    def score_together(self, clips: Sequence[Clip]) -> Scored:
        """Clips that were scored, as one."""
        length = sum(clip.length for clip in clips)
        return self._fused([member.score_together(clips) for member in self.members], [length])

    def _fused(self, members: list[Scored], lengths: list[int]) -> Scored:
        if self.weights is None:
            return members[0]
        (scores, evidence), seconds = np.stack(members, 1), np.maximum(lengths, 1) / FRAME_RATE
        return Scored(fuse(scores, seconds, self.weights), np.tensordot(self.shares, evidence, 1))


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
