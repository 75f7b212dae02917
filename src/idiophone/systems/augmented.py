"""What the systems that enrol on augmented speech share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from annotated_types import Interval

from idiophone.protocol.augmenting import (
    LEAST_COPIES,
    augmented_pieces,
    copy_counts,
    derived_voices,
    pieces,
)
from idiophone.signal.augmentation import PIECE_FRAMES
from idiophone.signal.layout import POWER
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.progress import progress
from idiophone.support.sampling import evenly
from idiophone.support.storage import Arrays
from idiophone.systems.base import System

BACKGROUND_PIECES = 10_000  # copies included; this bounds the background's memory and time
BLOCK_FRAMES, BLOCK_CLIPS = 200_000, 256  # are scored together, at most


Encode = Callable[[Clip], Any]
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

    def encoder(self, background: Arrays | None) -> Encode:
        """What the system keeps of a piece, for this background or for one yet to be learnt."""
        raise NotImplementedError

    def learn_background(self, speakers: Sequence[Pieces]) -> Arrays:
        """The background, from the pieces of each speaker."""
        raise NotImplementedError

    def learn_speaker(self, background: Arrays, clips: Iterable[Pieces]) -> Arrays:
        """One speaker's model, from the pieces of each clip."""
        raise NotImplementedError

    def background(self, speakers: Mapping[str, Sequence[Clip]]) -> Arrays:
        return self._background(speakers)[0]

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        return self._enrol(background, clips, {})

    def train(self, speakers: Mapping[str, Sequence[Clip]]) -> tuple[Arrays, list[Arrays]]:
        background, encoded = self._background(speakers)
        each = progress(speakers.values(), "enrolling")
        return background, [self._enrol(background, clips, encoded) for clips in each]

    def _enrol(
        self, background: Arrays, clips: Sequence[Clip], encoded: dict[Clip, Versions]
    ) -> Arrays:
        encode = self.encoder(background)
        counts = zip(clips, copy_counts(clips, self.copies), strict=True)
        return self.learn_speaker(
            background,
            (Pieces.of(encoded.pop(c, []) or _versions(encode, c, n), n) for c, n in counts),
        )

    def _background(
        self, speakers: Mapping[str, Sequence[Clip]]
    ) -> tuple[Arrays, dict[Clip, Versions]]:
        """The background, and what it encoded that the speakers' own models can use again."""
        encode = self.encoder(None)
        needed = {
            clip: count
            for clips in speakers.values()
            for clip, count in zip(clips, copy_counts(clips, self.copies), strict=True)
        }
        room = BACKGROUND_PIECES * PIECE_FRAMES // max(sum(clip.length for clip in needed), 1)
        copies = min(self.copies, max(LEAST_COPIES, room - 1))
        chosen = fair_sample(list(speakers.values()), BACKGROUND_PIECES // (copies + 1))
        encoded = {
            clip: _versions(encode, clip, max(copies, needed[clip]))
            for clips in progress(chosen, "augmenting")
            for clip in clips
        }
        voices = [[encoded[clip] for clip in clips] for clips in chosen]
        for clips in derived_voices(chosen, self.least_voices - len(chosen)):
            voices.append([_versions(encode, clip, copies) for clip in clips])
        joined = (Pieces.join([Pieces.of(clip, copies) for clip in voice]) for voice in voices)
        if not (groups := [group for group in joined if group.own]):
            raise InputError("The training speech is all digital silence. Check the recordings.")
        return self.learn_background(groups), encoded


def _versions(encode: Encode, clip: Clip, copies: int) -> Versions:
    each = [pieces(clip), *zip(*augmented_pieces(clip, copies), strict=True)]
    return [[encode(piece) for piece in own if len(piece.frames())] for own in each]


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
    ordered = sorted((clips for clips in speakers if clips), key=_fingerprint)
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
