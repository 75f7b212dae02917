"""A recording of any length, a few minutes at a time, and where its speech is."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr

from idiophone.signal.activity import is_speech, runs_of
from idiophone.signal.audio import open_audio, stream_audio
from idiophone.signal.bandwidth import is_narrowband
from idiophone.signal.clarity import clarity
from idiophone.signal.detection import sure_speech_frames
from idiophone.signal.layout import FRAME_RATE, HOP, SAMPLE_RATE
from idiophone.speech import Clip, Part
from idiophone.support.errors import InputError

SECTION_SECONDS = 240  # the last takes up the remainder, and may be half as long again
LEAST_SPEECH_SECONDS = 0.5
LEAST_SPEECH_SHARE = 0.2  # of all that is louder than the background
LARGEST_SAMPLE = 1e10  # past any integer format; much larger ones overflow the features
ARRAY_RATES = range(4000, 384_001)
Audio = str | Path | np.ndarray


@dataclass
class Section:
    first: int  # frame in the recording
    clip: Clip
    rate: int  # of the recording

    @property
    def samples(self) -> np.ndarray:
        return self.clip.parts[0].take.samples()

    @cached_property
    def speech(self) -> np.ndarray:
        """A flag for each frame."""
        return sure_speech_frames(self.samples)

    def clarity(self) -> float:
        return clarity(self.samples, self.speech)

    def holds_speech(self) -> bool:
        """Enough to score it whole: a moment of speech must not vouch for minutes of music."""
        if self.speech[self.clip.live()].sum() < LEAST_SPEECH_SECONDS * FRAME_RATE:
            return False
        vouched = self.speech.sum() / LEAST_SPEECH_SHARE
        return bool(vouched >= self.clip.length or vouched >= is_speech(self.clip.frames()).sum())

    def is_narrowband(self) -> bool:
        """Whether its speech is too narrow for the clip's band."""
        runs = runs_of(self.speech) * HOP
        spoken = np.concatenate([self.samples[:0], *(self.samples[a:b] for a, b in runs)])
        return is_narrowband(spoken, SAMPLE_RATE, self.clip.band, self.rate)

    def part(self, runs: np.ndarray) -> Clip:
        """Rows of (first frame, end frame), joined."""
        take = self.clip.parts[0].take
        return Clip(tuple(Part(take, a, b) for a, b in runs.tolist()), self.clip.band)


@dataclass
class Recording:
    """A file, or mono samples at `sample_rate`."""

    audio: Audio
    sample_rate: int
    channel: int | None
    band: str

    def __post_init__(self) -> None:
        if isinstance(self.audio, str | os.PathLike):
            return
        if self.sample_rate not in ARRAY_RATES:
            raise InputError(f"`sample_rate` is {self.sample_rate}. Give it in Hz, such as 16000.")
        self.audio, self.sample_rate = np.asarray(self.audio), int(self.sample_rate)

    @property
    def name(self) -> str:
        return "The audio" if isinstance(self.audio, np.ndarray) else str(self.audio)

    def sections(self) -> Iterator[Section]:
        with ExitStack() as stack:
            if isinstance(self.audio, np.ndarray):
                rate, blocks = self.sample_rate, self._array_blocks(self.audio)
            else:
                sound = stack.enter_context(open_audio(self.audio))
                rate, blocks = sound.samplerate, stream_audio(sound, self.channel)
            size, first, held = SECTION_SECONDS * SAMPLE_RATE, 0, bytearray()
            for block in self._resampled(blocks, rate):
                held += block.data
                if len(held) >= 4 * size * 3 // 2:
                    yield self._section(first, held[: 4 * size], rate)
                    del held[: 4 * size]
                    first += size // HOP
            yield self._section(first, held, rate)

    def _section(self, first: int, data: bytearray, rate: int) -> Section:
        return Section(first, Clip.from_samples(np.frombuffer(data, np.float32), self.band), rate)

    def _array_blocks(self, samples: np.ndarray) -> Iterator[np.ndarray]:
        if samples.ndim != 1 or samples.dtype.kind not in "iuf":
            raise InputError("Audio must be one channel of finite samples.")
        for start in range(0, len(samples), self.sample_rate):
            if not np.isfinite(block := samples[start : start + self.sample_rate]).all():
                raise InputError("Audio must be one channel of finite samples.")
            yield block

    def _resampled(self, blocks: Iterator[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1) if rate != SAMPLE_RATE else None
        for block in blocks:
            if max(float(block.max(initial=0)), -float(block.min(initial=0))) > LARGEST_SAMPLE:
                raise InputError(
                    f"{self.name} holds samples beyond {LARGEST_SAMPLE:.0e}. Scale it down."
                )
            block = np.ascontiguousarray(block, np.float32)
            yield stream.resample_chunk(block) if stream else block
        if stream:
            yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
