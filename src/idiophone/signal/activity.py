"""Telling speech from pauses by power."""

import numpy as np

from idiophone.signal.layout import POWER, is_live

DECIBEL = np.log(10) / 10
BELOW_PEAK_DB, ABOVE_FLOOR_DB = 35, 4


def is_speech(frames: np.ndarray) -> np.ndarray:
    """Frames near enough to the loud ones and clear of the quiet ones. Steady noise has none."""
    if not (live := is_live(frames)).any():
        return live
    quiet, loud = np.percentile(frames[live, POWER], [3, 97])
    return frames[:, POWER] > max(loud - BELOW_PEAK_DB * DECIBEL, quiet + ABOVE_FLOOR_DB * DECIBEL)


def runs_of(flags: np.ndarray) -> np.ndarray:
    """Rows of (first, end) for each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def bridged(flags: np.ndarray, longest: float) -> np.ndarray:
    """The flags, with each gap of up to so many between two runs filled."""
    filled = flags.copy()
    for first, end in runs_of(flags).ravel()[1:-1].reshape(-1, 2):
        filled[first:end] = end - first <= longest
    return filled
