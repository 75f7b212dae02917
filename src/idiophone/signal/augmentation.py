"""Copies of training speech as other microphones might have heard it, in other rooms.

A clip is cut into short pieces, and every copy of every piece gets a room, a microphone and
noises of its own, so that even a few seconds of speech meet many. They come from fixed banks of
synthetic ones. The draws are seeded by the clip's length and the shape of its waveform, never by
a name or by the order of work.
"""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Protocol

import numpy as np
import scipy.fft

from idiophone.signal.layout import HOP, SAMPLE_RATE
from idiophone.signal.silence import peak_of
from idiophone.support.jit import kernel
from idiophone.support.sampling import generator

PIECE_FRAMES = 256  # at most
SIZE = PIECE_FRAMES * HOP
TOGETHER = 4  # pieces; scipy transforms four rows in the time of two
BANK = 256  # rooms, and noises
RT60_SECONDS = (0.2, 1.2)
DIRECT_DB = (-12.0, 8.0)  # direct sound over reverberation
SNR_DB = (3.0, 25.0)
MICROPHONE_DB = 2.0  # standard deviation of a microphone's response
REFLECTION_SAMPLES = (4, 130)  # the delays off a desk or a near wall
REFLECTION_GAIN = 0.65  # at most
DRY_SHARE = 0.2  # of the copies have a microphone but no room, and little noise
DRY_SNR_DB = (15.0, 50.0)


class Audible(Protocol):
    def samples(self) -> np.ndarray: ...


def augmented_samples(clip: Audible, copies: int) -> np.ndarray:
    """Copies by samples at 16 kHz: a clip's degraded pieces, joined up again."""
    empty = np.zeros((copies, 0), np.float32)
    return np.hstack([empty, *degraded_pieces(clip.samples(), copies)])


def piece_bounds(frames: int) -> np.ndarray:
    return np.linspace(0, frames, -(-frames // PIECE_FRAMES) + 1).astype(int)


def degraded_pieces(samples: np.ndarray, copies: int) -> Iterator[np.ndarray]:
    """Copies by samples for each piece, at the piece's own level.

    Convolution is circular: the tail that wraps round stands for the echo of earlier speech.
    """
    bounds = piece_bounds(len(samples) // HOP) * HOP
    for first in range(0, len(bounds) - 1, TOGETHER):
        pieces = [samples[a:b] for a, b in pairwise(bounds[first : first + TOGETHER + 1])]
        yield from _degraded(pieces, copies)


def _degraded(pieces: list[np.ndarray], copies: int) -> list[np.ndarray]:
    padded, peaks = np.zeros((len(pieces), SIZE), np.float32), [*map(peak_of, pieces)]
    scaled = [
        np.divide(piece, np.float32(peak), out=row[: len(piece)])
        for piece, peak, row in zip(pieces, peaks, padded, strict=True)
    ]
    rngs = [generator("augmentation", len(x), int(x.argmax()), int(x.argmin())) for x in scaled]
    levels = [peak * _level(piece) for peak, piece in zip(peaks, scaled, strict=True)]
    spectra = scipy.fft.rfft(padded)
    filtered = np.empty_like(spectra)
    versions = [np.empty((copies, len(piece)), np.float32) for piece in pieces]
    for copy in range(copies):
        numbers = [int(rng.integers(BANK)) for rng in rngs]
        dry = [number < DRY_SHARE * BANK for number in numbers]
        for i, number in enumerate(numbers):
            np.multiply(spectra[i], _channel(number, dry[i]), out=filtered[i])
        for i, heard in enumerate(scipy.fft.irfft(filtered)):
            rng = rngs[i]
            gain = 10 ** (-rng.uniform(*DRY_SNR_DB if dry[i] else SNR_DB) / 20)
            noises = tuple(
                (_noise(int(rng.integers(BANK))), int(rng.integers(SIZE)), levels[i] * gain * share)
                for share in (1.0, rng.random() ** 2)
            )
            _mix(heard, levels[i], noises, versions[i][copy])
    return versions


@kernel
def _mix(
    heard: np.ndarray,
    level: float,
    noises: tuple[tuple[np.ndarray, int, float], ...],
    out: np.ndarray,
) -> None:
    """The start of `heard` at this level, plus each noise rolled by its shift, at its own level."""
    energy = np.float32(0)
    for i in range(len(out)):
        energy += heard[i] * heard[i]
    scale = np.float32(level / max(float(energy) / len(out), 1e-20) ** 0.5)
    for i in range(len(out)):
        out[i] = heard[i] * scale
    for noise, shift, gain in noises:
        for part, source in ((out[:shift], noise[SIZE - shift :]), (out[shift:], noise)):
            for i in range(len(part)):
                part[i] += source[i] * np.float32(gain)


def _level(samples: np.ndarray) -> float:
    return max(float(samples @ samples) / len(samples), 1e-20) ** 0.5


def _curve(deviation_db: float, rng: np.random.Generator) -> np.ndarray:
    """Gains for the bins of a spectrum: random decibels at knots on the mel scale, joined up."""
    mels = np.log1p(np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE) / 700)
    knots = np.linspace(0, mels[-1], rng.integers(3, 14))
    decibels = np.interp(mels, knots, rng.normal(0, deviation_db, len(knots)))
    return np.exp(decibels.astype(np.float32) * np.float32(np.log(10) / 20))


def _reflections(rng: np.random.Generator) -> np.ndarray:
    """The comb filter of up to four early echoes. It moves whenever the speaker does."""
    count, response = rng.choice(5, p=[0.12, 0.22, 0.22, 0.22, 0.22]), np.zeros(SIZE, np.float32)
    shortest, longest = np.log(REFLECTION_SAMPLES)
    delays = np.exp(rng.uniform(shortest, longest, count)).astype(int)
    response[0], response[delays] = 1, rng.uniform(-REFLECTION_GAIN, REFLECTION_GAIN, count)
    return scipy.fft.rfft(response)


@cache
def _channel(number: int, dry: bool) -> np.ndarray:
    """The transfer function of a microphone, in a room unless it is `dry`."""
    rng = generator("channel", number)
    microphone = _curve(MICROPHONE_DB, rng) * _reflections(generator("reflections", number))
    if dry:
        return microphone
    time = np.arange(SIZE, dtype=np.float32) / SAMPLE_RATE
    rt60 = rng.uniform(*RT60_SECONDS)
    # Echoes grow denser with time, and high frequencies die away sooner than low ones.
    echoes = rng.standard_normal(SIZE, np.float32)
    echoes *= rng.random(SIZE) < 0.02 + (time / rng.uniform(0.01, 0.08)) ** 2
    low, high = (
        scipy.fft.rfft(echoes * np.exp(np.maximum(-np.log(1000) * time / seconds, -30)))
        for seconds in (rt60, rt60 * rng.uniform(0.4, 1))
    )
    tail = low + (high - low) * np.linspace(0, 1, len(low)) ** 0.5
    tail *= 10 ** (-rng.uniform(*DIRECT_DB) / 20) / _level(np.abs(tail))
    return (microphone * (1 + tail)).astype(np.complex64)


@cache
def _noise(number: int) -> np.ndarray:
    """Hiss or a wandering tone of some colour: steady, swelling or in bursts. Its power is 1."""
    rng = generator("noise", number)

    def wander(most_knots: int) -> np.ndarray:
        knots = rng.standard_normal(rng.integers(2, most_knots))
        return np.interp(np.arange(SIZE), np.linspace(0, SIZE, len(knots)), knots)

    source = rng.standard_normal(SIZE, np.float32)
    if rng.random() < 0.25:
        hertz = np.exp(rng.uniform(np.log(50), np.log(1000)) + 0.1 * wander(12))
        pulses = np.diff(np.floor(np.cumsum(hertz) / SAMPLE_RATE), prepend=0)
        source = (pulses / _level(pulses) + rng.uniform(0, 0.5) * source).astype(np.float32)
    frequencies = np.fft.rfftfreq(SIZE, 1 / SAMPLE_RATE).astype(np.float32)
    colour = (frequencies >= 50) * np.maximum(frequencies, 100) ** -rng.uniform(0, 1)
    noise = scipy.fft.irfft(scipy.fft.rfft(source) * colour * _curve(6, rng))
    if rng.random() < 0.6:
        noise = noise * np.exp(rng.uniform(0.3, 2) * wander(int(rng.choice([6, 20, 100]))))
    return (noise / _level(noise)).astype(np.float32)
