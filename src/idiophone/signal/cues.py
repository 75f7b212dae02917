"""What the speech detector hears: band levels, periodicity, and how the harmonics move.

Every cue is a ratio within a few seconds of sound, so neither gain nor distant sounds matter.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from idiophone.signal.activity import extended, running
from idiophone.signal.layout import HOP, SAMPLE_RATE

STEP, WINDOW = 2 * HOP, 4 * HOP  # samples
NEARBY = 64  # steps on each side in which the peak and the floor are sought
REACH = 2 * NEARBY + 8  # steps on each side that can change a step's cues
MEL_BANDS, LOW_HZ, HIGH_HZ = 20, 75, 5000
HERTZ = np.arange(0, HIGH_HZ, SAMPLE_RATE / WINDOW, dtype=np.float32)
PITCHES = np.geomspace(60, 700, 128, dtype=np.float32)
HARMONIC_BINS, MIDDLE_HZ = 120, 1100  # harmonics up to 3,000 Hz are followed, in two groups
IN_CACHE = 64  # steps that are transformed at once


def speech_cues(samples: np.ndarray) -> np.ndarray:
    """One row for each 20 ms step. The last column is 1, which tells sound from padding."""
    size = _magnitudes(samples)
    bands = np.square(size) @ _filters().mel
    power = bands.sum(1, keepdims=True)
    # The peak must last for five steps, which a click does not.
    lasting = np.maximum(running(np.minimum, power, 2), 1e-6 * power)
    peak = running(np.maximum, lasting, NEARBY) + 1e-20
    levels = np.log10(bands + 1e-7 * peak)
    floor = running(np.minimum, running(np.maximum, levels, 2), NEARBY)
    return np.column_stack(
        [
            np.minimum(levels - np.log10(peak), 1) / 2 + 1.5,
            np.clip(levels - floor, -1, 4) / 1.5 - 0.5,
            *_harmonics(size[:, :HARMONIC_BINS] + 3e-4 * np.sqrt(peak)),
            np.ones_like(power),
        ]
    )


def is_loud_and_periodic(cues: np.ndarray) -> np.ndarray:
    """Steps with a clear pitch and a band within 18 dB of the nearby peak."""
    return (cues[:, :MEL_BANDS].max(1) > 0.6) & (cues[:, 2 * MEL_BANDS] > 1.2)


def clearance_db(cues: np.ndarray) -> np.ndarray:
    """How far each step's clearest band stands above its nearby floor, up to 40 dB."""
    return 15 * (cues[:, MEL_BANDS : 2 * MEL_BANDS].max(1) + 0.5)


def lingering(cues: np.ndarray) -> np.ndarray:
    """How well the low harmonics hold for 120 ms, as they do in an echoing room."""
    return cues[:, -3]


def _magnitudes(samples: np.ndarray) -> np.ndarray:
    count, mean = -(-len(samples) // STEP), samples.mean()
    padded = np.zeros((count + 1) * STEP, np.float32)
    np.subtract(samples, mean, out=padded[HOP:][: len(samples)], casting="unsafe")
    padded /= max(padded.max(), -padded.min(), 1e-30)
    windows = sliding_window_view(padded, WINDOW)[::STEP]
    size = np.empty((count, len(HERTZ)), np.float32)
    for first in range(0, count, IN_CACHE):
        # With the default norm, NumPy's transform takes eight times as long.
        spectra = np.fft.rfft(windows[first:][:IN_CACHE] * _filters().window, norm="ortho")
        np.abs(spectra[:, : len(HERTZ)], out=size[first:][:IN_CACHE])
    return size


def _harmonics(size: np.ndarray) -> list[np.ndarray]:
    """Periodicity and pitch; then, for the low and high harmonics, their depth, glide and hold."""
    filters = _filters()
    ripple = extended(size / (size @ filters.smoothing) - 1, 3)
    fits, slope = ripple[3:-3] @ filters.combs, ripple[3:-3] @ filters.slope
    depth = np.square(ripple) @ filters.halves + 0.002
    # When the pitch rises, each harmonic moves up its own slope.
    glide = ((ripple[2:-4] - ripple[4:-2]) * slope) @ filters.halves
    cues = [
        4 * fits.max(1),
        fits.argmax(1).astype(np.float32) / 64 - 1,
        2 * np.sqrt(depth[3:-3]) - 1,
        np.tanh(glide / (np.square(slope) @ filters.halves + 0.0002)),
    ]
    for early, late in ((3, 4), (2, 5), (0, 6)):
        a, b = slice(early, early + len(size)), slice(late, late + len(size))
        cues.append(
            2 * ((ripple[a] * ripple[b]) @ filters.halves) / np.sqrt(depth[a] * depth[b]) - 0.5
        )
    return cues


class _Filters(NamedTuple):
    window: np.ndarray
    mel: np.ndarray
    smoothing: np.ndarray  # blurs the harmonics away
    combs: np.ndarray  # one for each pitch
    slope: np.ndarray  # the derivative by log frequency
    halves: np.ndarray  # the means over the low and the high harmonics


@cache
def _filters() -> _Filters:
    centres = np.geomspace(LOW_HZ + 700, HIGH_HZ + 700, MEL_BANDS + 2) - 700
    mel = np.column_stack([np.interp(HERTZ, centres, one) for one in np.eye(len(centres))[1:-1]])
    hertz = HERTZ[:HARMONIC_BINS, None]
    smoothing = np.exp(-0.5 * ((hertz - hertz.T) / 200) ** 2)
    smoothing[:2] = 0  # the bins into which this window spreads a constant offset
    weight = (hertz >= LOW_HZ) * np.exp(-hertz / 1500)
    combs = np.cos(2 * np.pi * hertz / PITCHES) * weight / weight.sum()
    slope = np.gradient(np.eye(HARMONIC_BINS), axis=1) * hertz.T / 1000
    halves = np.hstack([(hertz >= LOW_HZ) & (hertz < MIDDLE_HZ), hertz >= MIDDLE_HZ])
    filters = (
        np.hanning(WINDOW + 1)[:-1],
        mel,
        smoothing / smoothing.sum(0),
        combs,
        slope,
        halves / halves.sum(0),
    )
    return _Filters(*(array.astype(np.float32) for array in filters))
