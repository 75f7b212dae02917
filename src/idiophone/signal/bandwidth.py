"""Measuring how high in frequency a recording reaches, and cutting audio down to a band.

A resampler, a codec or a telephone leaves a cliff in the spectrum of speech: the level falls
steeply and never comes back. Hiss that was added later makes the cliff lower, but is known by
staying steady while the speech rises and falls. A noisy room hides speech but leaves no cliff.
"""

import numpy as np

from idiophone.signal.layout import BANDS, SAMPLE_RATE

EXCERPT_SECONDS = 10  # of a recording are enough to measure it
STEP_HZ = 50  # frames last 20 ms
NYQUIST_SHARE = 0.95  # resamplers keep about this much
LEAST_FRAMES, MOST_FRAMES = 10, 500
SPEECH_RANGE_DB = 25  # frames further below the loud ones are passed over
PEAK_SHARE = 1 / 15  # of the frames; fewer than hold a fricative, more than hold a click

LOWEST_CLIFF_HZ = 2500
PLATEAU, SLOPE, FOOT = 10, 14, 4  # steps before a cliff, across it, and at least after it
# How far the level must fall, and how far where what lies above is steady. A few vowels can fall
# as far as the first pair, so a verdict on one recording takes the second.
LIKELY_CLIFF_DB, CERTAIN_CLIFF_DB = (25, 15), (40, 20)
STEADY_DB = 3  # from the lower quartile to the peaks
EDGE_DB = 12  # the bandwidth ends this far down the cliff
TOP = 30  # steps
MASKED_HZ = 8000.0  # noise fills the top of the spectrum, and may hide an edge there

AMPLE_HZ = 5500  # fills enough of `wideband`, unless it tells speakers apart
SKIRT_HZ = 100


def bandwidth_hz(
    samples: np.ndarray, rate: int, cliff_db: tuple[int, int] = LIKELY_CLIFF_DB
) -> float | None:
    """The highest frequency that holds speech, up to 7,600 Hz, or else `MASKED_HZ`.

    Silence, steady noise and a fraction of a second give None, unless `rate` is itself a limit.
    """
    top = NYQUIST_SHARE * min(rate, SAMPLE_RATE) / 2
    frames = _loud_frames(samples, rate)
    if len(frames):
        power = np.abs(np.fft.rfft(frames)[:, : int(top / STEP_HZ) + 1]) ** 2 + np.float32(1e-20)
        if edge := _cliff_hz(power, *cliff_db):
            return edge
        if rate >= SAMPLE_RATE and _swing_db(power.sum(1)) > STEADY_DB:
            return top if _swing_db(power[:, -TOP:].sum(1)) > 2 * STEADY_DB else MASKED_HZ
    return top if rate < SAMPLE_RATE else None


def band_within(hz: float) -> str:
    """The widest band that a bandwidth fills."""
    return next((name for name, band in BANDS.items() if band.high_hz <= hz), "narrowband")


def is_narrowband(
    samples: np.ndarray, rate: int, band: str = "wideband", recorded_rate: int | None = None
) -> bool:
    """Whether audio is too narrow for models of a band: telephone speech, or a low sample rate."""
    if band == "narrowband":
        return False
    if NYQUIST_SHARE * (recorded_rate or rate) / 2 < min(AMPLE_HZ, BANDS[band].high_hz):
        return True
    return band_within(bandwidth_hz(samples, rate, CERTAIN_CLIFF_DB) or np.inf) == "narrowband"


def band_limited(samples: np.ndarray, band: str) -> np.ndarray:
    """Samples at 16 kHz without what `wideband` hears and this band does not."""
    own, wide = BANDS[band], BANDS["wideband"]
    if own == wide or not len(samples):
        return samples
    size = (len(samples) // 4096 + 2) * 4096  # the padding keeps the end from wrapping round
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32)
    outside = hertz - own.high_hz
    if own.low_hz > wide.low_hz:
        outside = np.maximum(outside, own.low_hz - hertz)
    gain = 0.5 + 0.5 * np.cos(np.pi * np.clip(outside / SKIRT_HZ, 0, 1))
    return np.fft.irfft(np.fft.rfft(samples, size) * gain, size)[: len(samples)]


def _loud_frames(samples: np.ndarray, rate: int) -> np.ndarray:
    """Up to half of the frames, windowed and levelled. High frequencies count for more."""
    size = round(rate / STEP_HZ)
    frames = np.asarray(samples[: len(samples) // size * size], np.float32).reshape(-1, size)
    slopes = np.diff(frames)
    energy = np.einsum("ij,ij->i", slopes, slopes)
    order = np.argsort(-energy, kind="stable")
    if len(order) < LEAST_FRAMES or not (loud := energy[order[LEAST_FRAMES - 1]]):
        return frames[:0]
    order = order[: np.clip(len(order) // 2, LEAST_FRAMES, MOST_FRAMES)]
    window = np.blackman(size) / np.sqrt(loud)
    return frames[order[energy[order] >= loud * 10 ** (-SPEECH_RANGE_DB / 10)]] * window.astype(
        np.float32
    )


def _cliff_hz(power: np.ndarray, least_db: float, least_to_hiss_db: float) -> float | None:
    """The edge of the lowest cliff, from frames by frequencies."""
    padded = np.pad(power, ((0, 0), (1, 1)), "edge")
    level = 10 * np.log10(_peaks(padded[:, :-2] + power + padded[:, 2:]))
    starts = np.arange(LOWEST_CLIFF_HZ // STEP_HZ, len(level) - SLOPE - FOOT)
    plateau = np.convolve(level, np.full(PLATEAU, 1 / PLATEAU))[starts]
    ceiling = np.maximum.accumulate(level[::-1])[::-1]  # of all from there upwards
    steady = _swing_db(np.cumsum(power[:, ::-1], 1)[:, ::-1][:, starts + SLOPE]) < STEADY_DB
    fall = plateau - ceiling[starts + SLOPE]
    cliffs = np.flatnonzero(fall >= np.where(steady, least_to_hiss_db, least_db))
    if not len(cliffs):
        return None
    steepest = cliffs[0] + fall[cliffs[0] : cliffs[0] + SLOPE].argmax()
    return float(STEP_HZ * np.flatnonzero(ceiling >= plateau[steepest] - EDGE_DB)[-1])


def _peaks(power: np.ndarray) -> np.ndarray:
    place = -max(3, int(PEAK_SHARE * len(power)))
    return np.sort(power, axis=0)[place]


def _swing_db(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(_peaks(power) / np.sort(power, axis=0)[len(power) // 4])
