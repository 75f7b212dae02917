"""What the systems that enrol on augmented speech share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Interval

from idiophone.errors import InputError
from idiophone.signal.augmentation import PIECE_FRAMES, augmented_pieces, pieces
from idiophone.signal.layout import POWER
from idiophone.speech import Clip
from idiophone.storage import Arrays
from idiophone.systems.base import System

BACKGROUND_PIECES = 8000  # copies included; this bounds the background's memory and time


class Heard(NamedTuple):
    """What a system keeps of pieces of speech and of their copies, less the silent ones."""

    own: list[Any]
    copies: list[Any]

    @classmethod
    def join(cls, parts: Sequence["Heard"]) -> "Heard":
        return cls(
            [p for part in parts for p in part.own], [p for part in parts for p in part.copies]
        )

    @property
    def all(self) -> list[Any]:
        return self.own + self.copies


@dataclass(frozen=True, kw_only=True)
class AugmentedSystem(System):
    """Training speech is cut into pieces, and each is heard as it is and as `copies` copies."""

    copies: Annotated[int, Interval(ge=0, le=32)] = 5

    def hear(self, piece: Clip) -> Any:
        """What the system keeps of a piece."""
        raise NotImplementedError

    def learn_background(self, speakers: Sequence[Heard]) -> Arrays:
        """The background, from what was heard of each speaker."""
        raise NotImplementedError

    def learn_speaker(self, background: Arrays, clips: Iterable[Heard]) -> Arrays:
        """One speaker's model, from what was heard of each clip."""
        raise NotImplementedError

    def background(self, speakers: Mapping[str, Sequence[Clip]]) -> Arrays:
        return self._background(speakers)[0]

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        return self.learn_speaker(background, map(self._hear_all, clips))

    def train(self, speakers: Mapping[str, Sequence[Clip]]) -> tuple[Arrays, list[Arrays]]:
        background, heard = self._background(speakers)
        return background, [
            self.learn_speaker(background, (heard.get(c) or self._hear_all(c) for c in clips))
            for clips in speakers.values()
        ]

    def _hear_all(self, clip: Clip) -> Heard:
        def hear(versions: Iterable[Clip]) -> list[Any]:
            return [self.hear(piece) for piece in versions if len(piece.frames())]

        return Heard(hear(pieces(clip)), hear(augmented_pieces(clip, self.copies)))

    def _background(
        self, speakers: Mapping[str, Sequence[Clip]]
    ) -> tuple[Arrays, dict[Clip, Heard]]:
        chosen = fair_sample(list(speakers.values()), BACKGROUND_PIECES // (self.copies + 1))
        heard = {clip: self._hear_all(clip) for clips in chosen for clip in clips}
        joined = (Heard.join([heard[clip] for clip in clips]) for clips in chosen)
        groups = [group for group in joined if group.own]
        if not groups:
            raise InputError("The training speech is all digital silence. Check the recordings.")
        return self.learn_background(groups), heard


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
    return [
        [clips[(2 * k + 1) * len(clips) // (2 * count)] for k in range(count)]
        for clips, count in zip(ordered, taken, strict=True)
        if count
    ]


def _fingerprint(clips: Sequence[Clip]) -> list[int]:
    """The places of the first clip's loudest frames, which no change of gain moves."""
    return np.argsort(-clips[0].frames()[:, POWER], kind="stable")[:4].tolist()
