"""Finding digital silence, which no system sees."""

import numpy as np

from idiophone.signal.layout import HOP

FLAT = 1e-6  # 5 ms that vary by less than this, on a peak of 1, are digital silence


def peak_of(samples: np.ndarray) -> float:
    return max(float(samples.max(initial=0)), -float(samples.min(initial=0)), 1e-20)


def live_frames(samples: np.ndarray, peak: float | None = None) -> np.ndarray:
    """Whether each frame's window stays clear of digital silence, for samples at 16 kHz."""
    count, half = len(samples) // HOP, HOP // 2
    rows = np.asarray(samples[: len(samples) // half * half], np.float32).reshape(-1, half)
    flat = np.float32(FLAT * (peak or peak_of(samples)))
    # One pair of samples clears nearly every stretch, so few are read in full.
    places = np.flatnonzero(np.abs(rows[:, half // 2] - rows[:, 0]) <= flat)
    if len(places):
        suspects = rows[places]
        suspects -= suspects[:, :1].copy()
        places = places[np.abs(suspects, out=suspects).max(1) <= flat]
    if not len(places):
        return np.broadcast_to(True, count)  # which takes no memory
    live = np.ones(count, bool)
    touched = np.add.outer(places // 2, [-1, 0, 1]).ravel()
    live[touched[(touched >= 0) & (touched < count)]] = False
    return live
