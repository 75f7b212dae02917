"""Reading audio files, known by their content."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soxr

from idiophone.signal.layout import SAMPLE_RATE
from idiophone.support.errors import InputError

if TYPE_CHECKING:
    from idiophone.signal.decoding import AudioFile

LONGEST_STRETCH_SECONDS = 3 * 3600
OVERSHOOT_SECONDS = 0.5  # how far past its file's end a stretch may reach, as in Kaldi
# How far below the signal the difference between two channels is mere rounding, or codec noise.
# AAC replaces hiss with random noise in each channel, which leaves a difference of up to -10 dB.
ROUNDING_DB, CODEC_NOISE_DB = -30, -9
DITHER_STEPS = 2


def resample(samples: np.ndarray, rate: int, target: int = SAMPLE_RATE) -> np.ndarray:
    """The same samples as `librosa.resample`, without the second that its import takes."""
    if rate == target:
        return samples
    length = math.ceil(len(samples) * (target / rate))
    resampled = soxr.resample(samples, rate, target, "HQ")[:length]
    return np.pad(resampled, (0, length - len(resampled))) if len(resampled) < length else resampled


@contextmanager
def open_audio(path: str | Path) -> Iterator["AudioFile"]:
    """A file with its `samplerate` and `channels`. Any failure to read it is an `InputError`."""
    from idiophone.signal.decoding import AudioFile  # loads FFmpeg

    try:
        sound = AudioFile(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    with closing(sound):
        yield sound


def read_stretch(
    sound: "AudioFile",
    channel: int | None = None,
    start: float = 0.0,
    end: float | None = None,
    most_seconds: float = math.inf,
) -> np.ndarray:
    """Float32 samples of one channel (the first is 0), at the file's own rate.

    With no channel named, a file's channels must all be the same: they are never mixed.
    `most_seconds` asks for an excerpt from the start of the stretch.
    """
    data = bytearray()  # unlike an array, it grows in place
    for samples in _mono(sound, channel, _blocks(sound, start, end, most_seconds)):
        data += samples.data
    return np.frombuffer(data, np.float32)


def stream_audio(sound: "AudioFile", channel: int | None = None) -> Iterator[np.ndarray]:
    """A whole file of any length, block by block, as `read_stretch` would give it."""
    yield from _mono(sound, channel, (piece.samples for piece in sound.pieces()))
    _require_samples(sound)


def _mono(
    sound: "AudioFile", channel: int | None, blocks: Iterator[np.ndarray]
) -> Iterator[np.ndarray]:
    if channel is not None and channel >= sound.channels:
        raise InputError(
            f"{sound.name} has {sound.channels} channel(s), so no channel {channel}. "
            "Correct `channel`; the first is 0."
        )
    likeness = _Likeness()
    for block in blocks:
        samples = _as_float(block[channel or 0])
        if not np.isfinite(samples).all():
            raise InputError(
                f"{sound.name} holds samples that are not finite. Replace or remove it."
            )
        if channel is None and sound.channels > 1:
            likeness.add(block)
        yield samples
    if not likeness.is_mono(sound.lossy):
        raise InputError(
            f"{sound.name} has {sound.channels} different channels. "
            "Choose one with the `channel` column or the `channel` setting; the first is 0."
        )


def _require_samples(sound: "AudioFile") -> int:
    if not sound.length:
        raise InputError(f"{sound.name} holds no samples. Replace or remove it.")
    return sound.length


def read_audio(
    path: str | Path, channel: int | None = None, start: float = 0.0, end: float | None = None
) -> np.ndarray:
    """Mono float32 samples at 16 kHz."""
    with open_audio(path) as sound:
        return resample(read_stretch(sound, channel, start, end), sound.samplerate)


def _blocks(
    sound: "AudioFile", start: float, end: float | None, most_seconds: float
) -> Iterator[np.ndarray]:
    """A stretch in blocks of channels by samples."""
    rate = sound.samplerate
    stop = min(math.inf if end is None else end, start + most_seconds)
    first = round(start * rate)
    last = round(min(stop, start + LONGEST_STRETCH_SECONDS + 1) * rate)
    too_long = InputError(
        f"{sound.name} is read as one utterance of more than "
        f"{LONGEST_STRETCH_SECONDS // 3600} hours. Divide it with `start` and `end`."
    )
    if min(stop, sound.stated_seconds) - start > LONGEST_STRETCH_SECONDS:
        raise too_long
    for piece in sound.pieces(first):
        if min(piece.end, last) - first > LONGEST_STRETCH_SECONDS * rate:
            raise too_long
        if piece.end > first:
            yield piece.samples[:, max(first - piece.first, 0) : max(last - piece.first, 0)]
            if piece.end >= last:
                return
    length = _require_samples(sound)
    if first >= length or (end or 0) > length / rate + OVERSHOOT_SECONDS:
        raise InputError(
            f"{sound.name} lasts {length / rate:.2f} s, so it has no stretch from {start:g} "
            f"to {'its end' if end is None else f'{end:g}'}. Give `start` and `end` in seconds."
        )


def _as_float(samples: np.ndarray) -> np.ndarray:
    """Integers are scaled to lie between -1 and 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(samples, np.float32)
    floats = np.multiply(samples, 2.0 ** (1 - 8 * samples.itemsize), dtype=np.float32)
    return floats - 1 if samples.dtype.kind == "u" else floats


class _Likeness:
    """Each channel's energy, and that of its difference from the first."""

    def __init__(self) -> None:
        self.energy = self.difference = np.zeros(1)
        self.dither = 0

    def add(self, block: np.ndarray) -> None:
        if count := block.shape[1]:
            samples = np.ascontiguousarray(block, np.float64)
            with np.errstate(invalid="ignore", over="ignore"):
                samples = samples - samples.mean(1, keepdims=True)
                self.energy = self.energy + np.vecdot(samples, samples)
                samples -= samples[0].copy()
                self.difference = self.difference + np.vecdot(samples, samples)
            self.dither += count * DITHER_STEPS**2 * (block.dtype.kind != "f")

    def is_mono(self, lossy: bool) -> bool:
        """A codec's noise is equally strong in all channels. A gain or a second sound is not."""
        first = self.energy[0]
        same = self.difference <= max(first * 10 ** (ROUNDING_DB / 10), self.dither)
        if lossy and not same.all():
            even = np.abs(self.energy - first) < self.difference / 2
            same |= even & (self.difference <= first * 10 ** (CODEC_NOISE_DB / 10))
        return bool(same.all())
