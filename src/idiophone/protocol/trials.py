"""Cutting a side of the split into clips."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from idiophone.signal.layout import FRAME_RATE
from idiophone.speech import Part, Take, join_and_cut, training_lengths


@dataclass
class Utterance:
    key: str
    speaker: str
    session: str
    frames: int  # of its shortest recording, so that all microphones get the same trials
    mics: list[str]
    side: str
    reason: str = ""  # why it is unused

    def set_aside(self, reason: str) -> None:
        self.side, self.reason = "unused", reason


class Trial(NamedTuple):
    speaker: str
    session: str
    seconds: float
    number: int  # among those of this speaker, session and length


Cut = tuple[Trial, tuple[Part, ...]]


def cut_trials(
    utterances: Iterable[Utterance], takes: Mapping[str, Take], lengths: Sequence[float]
) -> Iterator[Cut]:
    """For each session and length: utterances joined in order, and the remainder dropped."""
    for speaker, session, parts, total in _sessions(utterances, takes):
        for seconds in lengths:
            frames = round(seconds * FRAME_RATE)
            for number, cut in enumerate(join_and_cut(parts, [frames] * (total // frames))):
                yield Trial(speaker, session, seconds, number), cut


def cut_training(utterances: Iterable[Utterance], takes: Mapping[str, Take]) -> Iterator[Cut]:
    """All of each session, in clips of about equal length."""
    for speaker, session, parts, total in _sessions(utterances, takes):
        lengths = training_lengths(total)
        for number, cut in enumerate(join_and_cut(parts, lengths)):
            yield Trial(speaker, session, lengths[number] / FRAME_RATE, number), cut


def _sessions(
    utterances: Iterable[Utterance], takes: Mapping[str, Take]
) -> Iterator[tuple[str, str, list[Part], int]]:
    for (speaker, session), own in groupby(utterances, lambda u: (u.speaker, u.session)):
        parts = [Part(takes[u.key], 0, u.frames) for u in own]
        yield speaker, session, parts, sum(part.end for part in parts)
