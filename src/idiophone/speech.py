"""Speech as systems and recognisers see it, whether it comes from a cache or from memory."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from idiophone.signal.bandwidth import band_limited
from idiophone.signal.layout import FRAME_RATE, HOP, is_live
from idiophone.signal.packing import rounded
from idiophone.signal.silence import live_frames
from idiophone.signal.translation import translated

# Training speech is normalised and decoded in clips of about this length, so that results do not
# depend on how the corpus is divided into files.
TRAINING_CLIP_SECONDS = 10


class Take:
    """One utterance as one microphone heard it."""

    id = ""  # in the cache, if it comes from there

    def samples(self) -> np.ndarray:
        """Mono samples at 16 kHz."""
        raise NotImplementedError

    def frames(self, band: str) -> np.ndarray:
        """Static frames, digital silence included."""
        return _recent_frames(self, band)

    def live(self, band: str, start: int, end: int) -> np.ndarray:
        """Whether each of these frames is clear of digital silence."""
        return is_live(self.frames(band)[start:end])

    def whole(self, band: str) -> "Clip":
        return Clip((Part(self, 0, len(self.frames(band))),), band)

    def stored(self, extractor: Any, clip: "Clip") -> np.ndarray | None:
        """An extractor's answer for a clip that starts in this take, if the cache has it."""
        return None


@dataclass(eq=False)
class Sound(Take):
    """A take that is held in memory."""

    audio: np.ndarray
    _frames: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _live: np.ndarray | None = field(default=None, init=False, repr=False)

    def samples(self) -> np.ndarray:
        return self.audio

    def frames(self, band: str) -> np.ndarray:
        if band not in self._frames:
            self._frames[band] = _computed_frames(self, band)
        return self._frames[band]

    def live(self, band: str, start: int, end: int) -> np.ndarray:
        if self._live is None:
            self._live = live_frames(self.audio)
        return self._live[start:end]


class Part(NamedTuple):
    take: Take
    start: int  # frames
    end: int


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of one speaker's speech: a trial, or a piece of training speech.

    Frames, features and samples leave out digital silence. `phones` puts it back into the times.
    """

    parts: tuple[Part, ...]
    band: str = "wideband"
    session: str = ""
    # Extractors' answers by their names, for work outside the workflow and its cache.
    answers: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_samples(cls, samples: np.ndarray, band: str = "wideband") -> "Clip":
        """A clip of mono samples at 16 kHz."""
        sound = Sound(np.asarray(samples, np.float32))
        return cls((Part(sound, 0, len(samples) // HOP),), band)

    @property
    def length(self) -> int:
        return sum(end - start for _, start, end in self.parts)

    def frames(self, band: str | None = None) -> np.ndarray:
        return _cut(self, band or self.band)

    def live(self) -> np.ndarray:
        """Where in the clip each of `frames` lies."""
        return np.flatnonzero(np.concatenate([t.live(self.band, a, b) for t, a, b in self.parts]))

    def features(self, band: str | None = None) -> np.ndarray:
        """`recogniser_features` for a model of `band`, normalised over this clip alone."""
        return _features(self, band or self.band)

    def samples(self) -> np.ndarray:
        """Samples at 16 kHz, with nothing outside the clip's band unless that is `wideband`."""
        joined = np.concatenate([take.samples()[a * HOP : b * HOP] for take, a, b in self.parts])
        if len(live := self.live()) * HOP < len(joined):
            joined = joined.reshape(-1, HOP)[live].ravel()
        return band_limited(joined, self.band)

    def extract(self, extractor: Any) -> np.ndarray:
        """An `Extractor`'s answer for this clip, from the cache if it is there."""
        if self.answers and extractor.name in self.answers:
            return self.answers[extractor.name]
        stored = self.parts[0].take.stored(extractor, self) if self.parts else None
        return extractor.extract(self) if stored is None else stored

    def phones(self, recogniser: Any) -> np.ndarray:
        """A `Recogniser`'s rows of (phone, first frame, end frame)."""
        rows, live = recogniser.recognise(self), self.live()
        if len(live) < self.length:
            rows[:, 1], rows[:, 2] = live[rows[:, 1]], live[rows[:, 2] - 1] + 1
        return rows

    def shortened(self, length: int) -> "Clip":
        """The first `length` frames, as a clip of their own."""
        return Clip(join_and_cut(self.parts, [length])[0], self.band, self.session)


def first_seconds(clips: Sequence[Clip], seconds: float | None) -> list[Clip]:
    """The clips up to a total length; the last may be cut short."""
    if seconds is None:
        return list(clips)
    kept, left = [], round(seconds * FRAME_RATE)
    for clip in clips:
        if left > 0:
            kept.append(clip if clip.length <= left else clip.shortened(left))
        left -= clip.length
    return kept


def join_and_cut(parts: Sequence[Part], lengths: Sequence[int]) -> list[tuple[Part, ...]]:
    """Join the parts in order, and cut off one stretch after another with these lengths."""
    stretches, waiting = [], list(reversed(parts))
    for length in lengths:
        stretch = []
        while length:
            take, start, end = waiting.pop()
            cut = min(end, start + length)
            if cut > start:
                stretch.append(Part(take, start, cut))
            if cut < end:
                waiting.append(Part(take, cut, end))
            length -= cut - start
        stretches.append(tuple(stretch))
    return stretches


def training_lengths(frames: int) -> list[int]:
    """Lengths of the training clips of one session; the last takes up the remainder."""
    step = TRAINING_CLIP_SECONDS * FRAME_RATE
    whole = max(round(frames / step) - 1, 0)
    return [step] * whole + [frames - whole * step] if frames else []


def sum_within(
    clips: Sequence[Clip],
    items: Callable[[Take], tuple[np.ndarray, np.ndarray, np.ndarray]],
    spread: Callable[..., Iterable[Any]] = map,
) -> np.ndarray:
    """For each clip, the sum of the values of the items that lie wholly inside it.

    `items` gives a take's (first frames, end frames, values) in order of time. It is called once a
    take, however many clips share that take. `spread` may be `in_parallel`.
    """
    uses: dict[Take, list[tuple[int, int, int]]] = {}
    for index, clip in enumerate(clips):
        for take, start, end in clip.parts:
            uses.setdefault(take, []).append((index, start, end))

    def parts_of(take: Take) -> list[np.ndarray]:
        starts, ends, values = items(take)
        return [
            values[starts.searchsorted(start) : ends.searchsorted(end, "right")].sum(0, np.float64)
            for _, start, end in uses[take]
        ]

    sums = None
    for rows, parts in zip(uses.values(), spread(parts_of, uses), strict=True):
        if sums is None:
            sums = np.zeros((len(clips), *parts[0].shape))
        for (index, _, _), part in zip(rows, parts, strict=True):
            sums[index] += part
    assert sums is not None
    return sums


class Recent:
    """Keeps the last arrays that a function gave, up to a number of bytes.

    Each thread also keeps its own last two, however large they are. While one thread loads an
    array, any other that wants it waits.
    """

    def __init__(self, load: Callable[..., np.ndarray], most_bytes: int = 96 << 20) -> None:
        self.load, self.room = load, most_bytes
        self.kept: dict[Hashable, np.ndarray] = {}
        self.loading: dict[Hashable, Future[np.ndarray]] = {}
        self.lock, self.thread = threading.Lock(), threading.local()

    def __call__(self, *key: Hashable) -> np.ndarray:
        own = vars(self.thread).setdefault("last", deque(maxlen=2))
        for known, array in own:
            if known == key:
                return array
        own.append((key, array := self._shared(key)))
        return array

    def _shared(self, key: tuple[Hashable, ...]) -> np.ndarray:
        with self.lock:
            if key in self.kept:
                return self.kept[key]
            if not (other := self.loading.get(key)):
                mine = self.loading[key] = Future()
        if other:
            return other.result()
        try:
            mine.set_result(array := self.load(*key))
        except BaseException as error:
            mine.set_exception(error)
            with self.lock:
                del self.loading[key]
            raise
        with self.lock:
            del self.loading[key]
            self.kept[key] = array
            self.room -= array.nbytes
            while self.room <= 0 and self.kept:
                self.room += self.kept.pop(next(iter(self.kept))).nbytes
        return array


def _computed_frames(take: Take, band: str) -> np.ndarray:
    from idiophone.signal.frontend import static_frames

    return rounded(static_frames(take.samples(), band))


_recent_frames = Recent(_computed_frames, 16 << 20)


@partial(Recent, most_bytes=0)
def _cut(clip: Clip, band: str) -> np.ndarray:
    frames = np.concatenate([take.frames(band)[start:end] for take, start, end in clip.parts])
    live = is_live(frames)
    return frames if live.all() else frames[live]


@partial(Recent, most_bytes=0)
def _features(clip: Clip, band: str) -> np.ndarray:
    from idiophone.signal.dynamics import recogniser_features

    if band == clip.band or clip.band == "wideband":
        return recogniser_features(clip.frames(band))
    # The audio holds what the clip's band hides, and its frames would have to be computed anew.
    return recogniser_features(translated(clip.frames(), clip.band, band))
