"""Whether audio holds anything above the telephone band."""

import numpy as np

from idiophone.signal.layout import band_of

EXCERPT_SECONDS = 10
CLIFF_DB = 49  # muffled speech falls by up to 45 dB here, and resampled telephone speech by over 52


def is_narrowband(samples: np.ndarray, rate: int) -> bool:
    """True for a low sample rate, and for telephone speech that was saved at a high one."""
    if band_of(rate) == "narrowband":
        return True
    size = rate // 100
    windows = samples[: min(len(samples) // size, 100 * EXCERPT_SECONDS) * size].reshape(-1, size)
    hissing = windows[np.argsort(np.abs(np.diff(windows, 2)).sum(1))[-40:]]
    power = (np.abs(np.fft.rfft(hissing * np.blackman(size))) ** 2).sum(0)  # in steps of 100 Hz
    return bool(power[48:62].mean() < power[22:34].mean() * 10 ** (-CLIFF_DB / 10))
