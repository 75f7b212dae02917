"""The cached speech of a run, served as the takes and clips that systems see."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any
from zipfile import ZipFile

import numpy as np

from idiophone.cache.answers import Answers
from idiophone.cache.corpus import load_split
from idiophone.protocol.net_speech import spoken_trials
from idiophone.protocol.trials import Trials, Utterance, training_clips
from idiophone.protocol.verdict import Verdict
from idiophone.signal.packing import unpack
from idiophone.speech import Clip, Part, Recent, Take
from idiophone.support.storage import Arrays, load_arrays, load_header, load_json, many


class Room:
    """A simulated microphone, as the rule `microphone` prepared it."""

    def __init__(self, file: str) -> None:
        self.file, self.spec = file, load_header(file)

    @cached_property
    def _prepared(self) -> Arrays:
        return load_arrays(self.file)[0]

    def hear(self, key: str, samples: np.ndarray) -> np.ndarray:
        from idiophone.microphones.simulation import simulate  # loads scipy.fft

        return simulate(samples, key, self.spec, self._prepared)


class StoredSpeech:
    """The speech in some files of frames, which all have one band.

    Most jobs give it their whole input. With the verdict of the check, copies are left out.
    """

    def __init__(
        self,
        split: Iterable[str],
        frames: Iterable[str],
        rooms: Iterable[str] = (),
        answers: Iterable[str] = (),
        checked: str | None = None,
        **_: Any,
    ) -> None:
        self.split, self.answers = load_split(many(split)), Answers(many(answers))
        if checked:
            Verdict(**load_json(checked)).apply(self.split.utterances)
        self.rooms = {room.spec["name"]: room for room in map(Room, many(rooms))}
        self.takes: dict[str, dict[str, StoredTake]] = defaultdict(dict)  # by microphone and key
        utterances = {u.key: u for u in self.split.utterances}
        for file in many(frames):
            header = load_header(file)
            self.band, mic = header["band"], header["mic"]
            self.takes[mic] |= {
                key: StoredTake(self, utterances[key], mic, file, str(place), audio)
                for place, (key, *audio) in enumerate(header["audio"])
                if key in utterances
            }

    def on(self, mic: str) -> "StoredSpeech":
        one = copy(self)
        one.takes = {mic: self.takes[mic]}
        return one

    def utterances(self, *sides: str) -> list[Utterance]:
        mine = (u for u in self.split.utterances if u.side in sides)
        return [u for u in mine if any(u.key in own for own in self.takes.values())]

    def wholes(self, *sides: str) -> list[tuple[Utterance, Clip]]:
        """Each utterance as a clip, one microphone after another."""
        utterances, mics = self.utterances(*sides), sorted(self.takes.items())
        takes = (own[u.key] for _, own in mics for u in utterances if u.key in own)
        return [(take.utterance, take.whole(self.band)) for take in takes]

    def training(
        self, most_seconds: float | None = None, whole: bool = False
    ) -> dict[str, list[Clip]]:
        return training_clips(self.utterances("train"), self.takes, self.band, most_seconds, whole)

    def trials(self, seconds: Sequence[float]) -> Trials:
        """The enrolled speakers', then any strangers'."""
        enrolled = {u.speaker for u in self.split.utterances if u.side == "train"}
        return spoken_trials(
            sorted(self.utterances("test"), key=lambda u: u.speaker not in enrolled), seconds
        )

    def whole_clips(self, keys: Iterable[str]) -> list[Clip]:
        (takes,) = self.takes.values()
        return [takes[key].whole(self.band) for key in keys]

    def clips(self, trials: Trials) -> list[Clip]:
        (takes,) = self.takes.values()
        return trials.clips(takes, self.band)


@dataclass(eq=False)
class StoredTake(Take):
    speech: StoredSpeech
    utterance: Utterance
    mic: str
    file: str
    member: str
    audio: list[Any]  # path, channel, start and end

    def __post_init__(self) -> None:
        self.id = f"{self.mic!r} {self.utterance.key!r}"

    def samples(self) -> np.ndarray:
        return _samples(self)

    def frames(self, band: str) -> np.ndarray:
        frames = _frames(self) if band == self.speech.band else super().frames(band)
        return frames[: self.utterance.frames]

    def whole(self, band: str) -> Clip:
        return Clip((Part(self, 0, self.utterance.frames),), band, self.utterance.session)

    def stored(self, extractor: Any, clip: Clip) -> np.ndarray | None:
        same_band = clip.band == self.speech.band
        return self.speech.answers.get(extractor.name, clip) if same_band else None


@lru_cache(maxsize=16)
def _archive(file: str) -> ZipFile:
    return ZipFile(file)


@Recent
def _frames(take: StoredTake) -> np.ndarray:
    return unpack(_archive(take.file).read(take.member))


@Recent
def _samples(take: StoredTake) -> np.ndarray:
    from idiophone.signal.audio import read_audio

    samples, room = read_audio(*take.audio), take.speech.rooms.get(take.mic)
    return room.hear(take.utterance.key, samples) if room else samples
