"""What the systems that enrol on augmented speech share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from annotated_types import Interval

from idiophone.protocol.augmenting import (
    LEAST_COPIES,
    copy_counts,
    derived_voices,
    sounding_versions,
)
from idiophone.signal.augmentation import PIECE_FRAMES
from idiophone.signal.layout import POWER
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.parallel import in_parallel, one_blas_thread, release_memory
from idiophone.support.progress import progress
from idiophone.support.sampling import evenly
from idiophone.support.storage import Arrays
from idiophone.systems.base import System

BACKGROUND_PIECES = 10_000  # copies included; this bounds the background's memory and time
MOST_VOICES = 160  # in the background, so that each has several clips to differ from one another
BLOCK_FRAMES, BLOCK_CLIPS = 200_000, 128  # are scored together, at most


Encode = Callable[[Sequence[Clip]], Sequence[Any]]
Versions = list[list[Any]]  # a clip's encoded pieces, then each copy of them


class Pieces(NamedTuple):
    """What a system keeps of pieces of speech and of their copies, less the silent ones."""

    own: list[Any]
    copies: list[Any]

    @classmethod
    def of(cls, versions: Versions, copies: int) -> "Pieces":
        return cls(versions[0], [piece for own in versions[1 : copies + 1] for piece in own])

    @classmethod
    def join(cls, parts: Sequence["Pieces"]) -> "Pieces":
        return cls(
            [p for part in parts for p in part.own], [p for part in parts for p in part.copies]
        )

    @property
    def all(self) -> list[Any]:
        return self.own + self.copies


@dataclass(frozen=True, kw_only=True)
class AugmentedSystem(System):
    """Training speech is cut into pieces, and each is taken as it is and as up to `copies` copies."""

    least_voices: ClassVar[int] = 0  # in the background; derived ones make up the number

    copies: Annotated[int, Interval(ge=0, le=32)] = 5

    def spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """`map`. A system that can encode on several threads at once gives `in_parallel`."""
        return map(function, items)

    def learn_outline(self, clips: Sequence[Clip], copies: int) -> Arrays:
        """The part of the background that the `encoder` needs."""
        return {}

    def encoder(self, outline: Arrays) -> Encode:
        """What the system keeps of each piece, whatever others come with it."""
        raise NotImplementedError

    def learn_background(self, outline: Arrays, speakers: Sequence[Pieces]) -> Arrays:
        """The whole background, from the pieces of each speaker."""
        raise NotImplementedError

    def learn_speaker(self, background: Arrays, clips: Iterable[Pieces]) -> Arrays:
        """One speaker's model, from the pieces of each clip."""
        raise NotImplementedError

    def background(self, speakers: Mapping[str, Sequence[Clip]]) -> Arrays:
        with one_blas_thread():
            return self._background(speakers, {})[0]

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        with one_blas_thread():
            return self._enrol(background, clips, {})

    def train(self, speakers: Mapping[str, Sequence[Clip]]) -> tuple[Arrays, list[Arrays]]:
        needed = {
            clip: count
            for clips in speakers.values()
            for clip, count in zip(clips, copy_counts(clips, self.copies), strict=True)
        }
        with one_blas_thread():
            background, encoded = self._background(speakers, needed)
            each = self.spread(lambda own: self._enrol(background, own, encoded), speakers.values())
            return background, [*progress(each, "enrolling", len(speakers))]

    def _enrol(
        self, background: Arrays, clips: Sequence[Clip], encoded: dict[Clip, Versions]
    ) -> Arrays:
        encode = self.encoder(background)

        def pieces_of(task: tuple[Clip, int]) -> Pieces:
            clip, copies = task
            return Pieces.of(encoded.pop(clip, []) or _versions(encode, clip, copies), copies)

        tasks = zip(clips, copy_counts(clips, self.copies), strict=True)
        return self.learn_speaker(background, self.spread(pieces_of, tasks))

    def _background(
        self, speakers: Mapping[str, Sequence[Clip]], needed: Mapping[Clip, int]
    ) -> tuple[Arrays, dict[Clip, Versions]]:
        """The background, and the clips that it encoded, each with the copies `needed` later."""
        frames = sum(clip.length for clips in speakers.values() for clip in clips)
        room = BACKGROUND_PIECES * PIECE_FRAMES // max(frames, 1)
        copies = min(self.copies, max(LEAST_COPIES, room - 1))
        voices = fair_sample(list(speakers.values()), BACKGROUND_PIECES // (copies + 1))
        voices += list(derived_voices(voices, self.least_voices - len(voices)))
        clips = [clip for voice in voices for clip in voice]
        if not any(len(clip.live()) for clip in clips):
            raise InputError("The training speech is all digital silence. Check the recordings.")
        release_memory()
        encode = self.encoder(outline := self.learn_outline(clips, copies))
        release_memory()
        each = self.spread(lambda c: _versions(encode, c, max(copies, needed.get(c, 0))), clips)
        encoded = dict(zip(clips, progress(each, "augmenting", len(clips)), strict=True))
        joined = (Pieces.join([Pieces.of(encoded[c], copies) for c in voice]) for voice in voices)
        return self.learn_background(outline, [group for group in joined if group.own]), encoded


def _versions(encode: Encode, clip: Clip, copies: int) -> Versions:
    heard = sounding_versions(clip, copies)
    encoded = iter(encode([*chain(*heard)]))
    return [[*islice(encoded, len(own))] for own in heard]


def blocks(clips: Sequence[Clip]) -> Iterator[list[Clip]]:
    """The clips in order, a bounded amount of speech at a time."""
    block: list[Clip] = []
    frames = 0
    for clip in progress(clips, "scoring") if len(clips) > 1 else clips:
        if len(block) == BLOCK_CLIPS or frames >= BLOCK_FRAMES:
            yield block
            block, frames = [], 0
        block.append(clip)
        frames += clip.length
    yield block


def fair_sample(speakers: Sequence[Sequence[Clip]], most_pieces: int) -> list[list[Clip]]:
    """Clips spread evenly over each speaker's speech, as many for each as `most_pieces` allows.

    Speakers come back in an order that their speech decides, so their names change nothing.
    """
    speakers = [clips for clips in speakers if clips]
    marks = list(in_parallel(_fingerprint, speakers))
    order = sorted(range(len(speakers)), key=marks.__getitem__)
    ordered = [speakers[i] for i in evenly(order, MOST_VOICES)]
    taken = [0] * len(ordered)
    turns = sorted((turn, i) for i, clips in enumerate(ordered) for turn in range(len(clips)))
    for turn, i in turns:
        if most_pieces <= 0:
            break
        most_pieces -= -(-ordered[i][turn].length // PIECE_FRAMES)
        taken[i] += 1
    return [evenly(clips, count) for clips, count in zip(ordered, taken, strict=True) if count]


def _fingerprint(clips: Sequence[Clip]) -> list[int]:
    """The places of the first clip's loudest frames, which no change of gain moves."""
    return np.argsort(-clips[0].frames()[:, POWER], kind="stable")[:4].tolist()
