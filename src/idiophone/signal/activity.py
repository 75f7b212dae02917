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


def extended(rows: np.ndarray, reach: int) -> np.ndarray:
    """With the first and the last row repeated `reach` times."""
    return rows.take(np.arange(-reach, len(rows) + reach), axis=0, mode="clip")


def running(extreme: np.ufunc, rows: np.ndarray, reach: int) -> np.ndarray:
    """The least or greatest value within `reach` rows. Each step doubles the rows that it covers."""
    rows, covered = extended(rows, reach), 1
    while shift := min(covered, 2 * reach + 1 - covered):
        rows, covered = extreme(rows[:-shift], rows[shift:]), covered + shift
    return rows
