"""Making speech sound far away: reverberation, noise and the telephone band."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from idiophone.signal.layout import BANDS, SAMPLE_RATE

# Power falls as frequency to this exponent.
NOISE_COLOURS = {"white": 0.0, "pink": 1.0, "brown": 2.0}


def reverberate(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolve, keeping the source's timing: the direct sound's delay and the tail are cut off."""
    size = np.abs(response)
    delay = int((size >= 0.5 * size.max()).argmax())
    return _filter(samples, response, delay)


def _filter(samples: np.ndarray, taps: np.ndarray, delay: int) -> np.ndarray:
    """Overlap-save. scipy.signal would take longer to import than most jobs spend here."""
    size = max(4096, 2 << len(taps).bit_length())
    step = size - len(taps) + 1
    padded = np.pad(np.asarray(samples, np.float32), (len(taps) - 1, delay + step))
    spectra = scipy.fft.rfft(sliding_window_view(padded, size)[::step])
    spectra *= scipy.fft.rfft(taps.astype(np.float32), size)
    return scipy.fft.irfft(spectra)[:, -step:].ravel()[delay : delay + len(samples)]


def add_noise(samples: np.ndarray, noise: np.ndarray, snr_db: float) -> np.ndarray:
    """Add noise of the same length, `snr_db` below the mean power outside digital silence."""
    sounding = np.count_nonzero(np.abs(samples) > 1e-5 * np.abs(samples).max())
    power = float(samples @ samples) / max(int(sounding), 1)
    noise_power = max(float(noise @ noise) / len(noise), 1e-20)
    return samples + noise * np.float32(np.sqrt(power / noise_power / 10 ** (snr_db / 10)))


def coloured_noise(length: int, exponent: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian noise whose power falls as frequency to `exponent`, with none below 50 Hz."""
    size = scipy.fft.next_fast_len(max(length, SAMPLE_RATE), real=True)
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32)
    shape = (hertz >= 50) * (np.maximum(hertz, 50) / 1000) ** np.float32(-exponent / 2)
    spectrum = rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64) * shape
    return scipy.fft.irfft(spectrum, size)[:length]


def random_response(rt60_seconds: float, direct_db: float, rng: np.random.Generator) -> np.ndarray:
    """A direct impulse, then decaying noise with `direct_db` less energy."""
    time = np.arange(int(rt60_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / rt60_seconds)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def telephone(samples: np.ndarray) -> np.ndarray:
    """Keep 300 to 3,400 Hz, with no delay, and quantise to 8-bit mu-law."""
    from scipy.signal import firwin

    band = BANDS["narrowband"]
    taps = firwin(257, [band.low_hz, band.high_hz], pass_zero=False, fs=SAMPLE_RATE)
    narrow = _filter(samples, taps, len(taps) // 2)
    peak = max(float(np.abs(narrow).max()), 1e-20)
    levels = np.round(127 * np.log1p(255 * np.abs(narrow) / peak) / np.log(256))
    coded = np.sign(narrow) * np.expm1(levels / 127 * np.log(256)) * (peak / 255)
    return coded.astype(np.float32)
