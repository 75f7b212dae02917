"""How far away speech sounds: echo and noise keep its level from falling quickly."""

import numpy as np

from idiophone.signal.layout import HOP

FRAME = 2 * HOP
BAND_EDGES = [6, 8, 10, 13, 16, 20, 25, 31, 38, 46, 56]  # in steps of 50 Hz, up to `TOP`
TOP = 68
FALL_FRAMES = 3
MOST_FRAMES = 1500


def clarity(samples: np.ndarray, speech: np.ndarray) -> float:
    """The logarithm of the decibels that a band falls within 60 ms, in its steepest tenth of falls.

    `speech` flags the frames of 10 ms that hold speech. Without any, the result is NaN.
    """
    frames = samples[: len(speech) // 2 * FRAME].reshape(-1, FRAME)
    starts = np.flatnonzero(speech[::2][: max(len(frames) - FALL_FRAMES, 0)])
    if not len(starts):
        return np.nan
    starts, window = starts[:: -(-len(starts) // MOST_FRAMES)], np.hanning(FRAME)
    spectra = np.fft.rfft(frames[[starts, starts + FALL_FRAMES]] * window)[..., :TOP]
    before, after = np.add.reduceat(spectra.real**2 + spectra.imag**2, BAND_EDGES, -1) + 1e-30
    return float(np.log(np.clip(10 * np.log10(np.quantile(before / after, 0.9)), 1, 60)))
