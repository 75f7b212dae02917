"""Static frames: MFCC, power, zero-crossing rate, LPC cepstra and fine MFCC from one spectrum.

Windows are 25 ms Hamming, every 10 ms, after pre-emphasis. Frame t is centred on the t-th 10 ms
of the signal, so frames tile time exactly. All floors are relative to the frame's own power: a
change of gain moves c0 and the power by a constant, and nothing else.
"""

import math
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.fft

from idiophone.signal.audio import resample
from idiophone.signal.layout import (
    BANDS,
    CEPSTRA,
    DEAD,
    FINE,
    FRAME_RATE,
    HOP,
    LPCC,
    MFCC,
    POWER,
    SAMPLE_RATE,
    WIDTH,
    ZERO_CROSSINGS,
    Band,
)
from idiophone.signal.silence import live_frames, peak_of
from idiophone.support.caches import spare_cache
from idiophone.support.errors import InputError
from idiophone.support.hashing import digest
from idiophone.support.jit import kernel
from idiophone.support.storage import load_arrays, replacing, save_arrays

PRE_EMPHASIS = 0.97
LPC_ORDER = 13
FIRST_LPCC, FIRST_FINE = LPCC.start, FINE.start  # kernels cannot read slices
SPECTRAL_FLOOR = 1e-6  # of the frame's mean power
BLOCK = 256  # frames; the working arrays then stay in the processor's cache


def static_frames(samples: np.ndarray, band: str | Band = "wideband") -> np.ndarray:
    """Frames by `layout.WIDTH` for mono samples at 16 kHz."""
    band = BANDS[band] if isinstance(band, str) else band
    frames = np.empty((len(samples) // HOP, WIDTH), np.float32)
    if not len(frames):
        return frames
    samples = np.ascontiguousarray(samples, np.float32)
    peak = peak_of(samples)
    live = live_frames(samples, peak)
    samples = resample(samples, SAMPLE_RATE, band.sample_rate)
    window, filters, spans, lags, cosines = _analysis(band)
    hop, level = band.sample_rate // FRAME_RATE, 2 * math.log(peak)
    margin = (len(window) - hop) // 2
    padded = np.pad(samples, (margin + 1, margin + hop), mode="reflect")
    windowed = np.empty((BLOCK, len(window)), np.float32)
    scaled_window = window / np.float32(peak)
    for first in range(0, len(frames), BLOCK):
        block = frames[first : first + BLOCK]
        _cut_windows(padded[first * hop :], hop, scaled_window, windowed, block)
        spectrum = scipy.fft.rfft(windowed[: len(block)])
        energies = _band_energies(spectrum.view(np.float32), filters, spans, lags, block)
        _cepstra(np.log(energies, out=energies), *cosines, level, block)
    if not live.all():
        frames[~live] = 0
        frames[~live, POWER] = DEAD
    return frames


def _mel_filters(band: Band, count: int) -> np.ndarray:
    """librosa's. Its import would cost every job half a second, so the user's cache keeps them."""
    settings: dict[str, Any] = {"sr": band.sample_rate, "n_fft": band.sample_rate // 40}
    settings |= {"n_mels": count, "fmin": band.low_hz, "fmax": band.high_hz, "htk": True, "norm": 1}
    if (kept := spare_cache("idiophone") / f"mel-{digest(settings)}.npz").is_file():
        return load_arrays(kept)[0]["filters"]
    import librosa

    filters = librosa.filters.mel(**settings)
    with suppress(OSError, InputError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with replacing(kept) as partial:
            save_arrays(partial, {"filters": filters})
    return filters


class Analysis(NamedTuple):
    window: np.ndarray
    filters: np.ndarray  # the mel filters, then those half as wide, which resolve low harmonics
    spans: np.ndarray  # each filter's first and end bin
    lags: np.ndarray  # the map from a power spectrum to its autocorrelation
    cosines: tuple[np.ndarray, ...]  # the DCT's rows for `MFCC`, and for `FINE`


@cache
def _analysis(band: Band) -> Analysis:
    length, counts = band.sample_rate // 40, (band.mel_bands, 2 * band.mel_bands + 1)
    filters = np.vstack([_mel_filters(band, count) for count in counts])
    spans = np.column_stack([(filters > 0).argmax(1), (filters > 0).cumsum(1).argmax(1) + 1])
    # Selective linear prediction: the band alone is stretched over 0..pi, so that no pole is
    # spent on what lies outside it. Over the whole spectrum this is the usual autocorrelation.
    hertz = np.fft.rfftfreq(length, 1 / band.sample_rate)
    inside = np.flatnonzero((hertz >= band.low_hz) & (hertz <= band.high_hz))
    lags = np.zeros((LPC_ORDER + 1, len(hertz)))
    angles = np.linspace(0, np.pi, len(inside))
    lags[:, inside] = np.cos(np.outer(np.arange(LPC_ORDER + 1), angles)) / (len(inside) - 1)
    lags[:, inside[[0, -1]]] /= 2
    cosines = tuple(
        scipy.fft.dct(np.eye(count), norm="ortho", axis=0)[orders].astype(np.float32)
        for count, orders in zip(counts, (MFCC, slice(MFCC.stop, CEPSTRA)), strict=True)
    )
    window = np.hamming(length).astype(np.float32)
    return Analysis(window, filters, spans, np.pad(lags, ((0, 0), (0, 3))), cosines)


@kernel
def _cut_windows(
    samples: np.ndarray, hop: int, window: np.ndarray, windowed: np.ndarray, frames: np.ndarray
) -> None:
    """Fill `windowed` and the zero-crossing rates. Each window's offset from zero is removed."""
    length = len(window)
    emphasis = np.float32(PRE_EMPHASIS)
    for t in range(len(frames)):
        before, now = samples[t * hop :], samples[t * hop + 1 :]
        row = windowed[t]
        offset = np.float32(0)
        for i in range(length):
            offset += now[i]
        offset /= np.float32(length)
        crossings = np.float32(0)
        for i in range(length):
            a, b = before[i] - offset, now[i] - offset
            row[i] = (b - emphasis * a) * window[i]
            crossings += np.float32(1) if (a < 0) != (b < 0) else np.float32(0)
        frames[t, ZERO_CROSSINGS] = crossings / length


@kernel
def _band_energies(
    pairs: np.ndarray, filters: np.ndarray, spans: np.ndarray, lags: np.ndarray, frames: np.ndarray
) -> np.ndarray:
    """Filters by frames, and last the whole band's power. This also fills in the LPC cepstra."""
    count, bins = len(pairs), filters.shape[1]
    parts, squares = pairs.ravel(), np.empty(count * bins, np.float32)
    for i in range(len(squares)):
        squares[i] = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]
    rows, power = squares.reshape(count, bins), np.zeros((bins + 3, count), np.float32)
    for k in range(bins):
        for t in range(count):
            power[k, t] = rows[t, k]
    # In 32 bits, the predictor would magnify this sum's rounding into errors of 0.1.
    correlations = np.zeros((len(lags), count))
    for k in range(0, bins, 4):  # four bins at a time, so both arrays end in three of zeros
        a, b, c, d = power[k], power[k + 1], power[k + 2], power[k + 3]
        for n in range(len(lags)):
            lag, (p, q, r, s) = correlations[n], lags[n, k : k + 4]
            for t in range(count):
                lag[t] += p * a[t] + q * b[t] + r * c[t] + s * d[t]
    cepstra = lpc_cepstra(correlations)
    energies = np.empty((len(filters) + 1, count), np.float32)
    total = energies[-1]
    for t in range(count):
        total[t] = correlations[0, t] + np.float32(1e-20)
        for n in range(LPC_ORDER):
            frames[t, FIRST_LPCC + n] = cepstra[n, t]
    for m in range(len(filters)):
        row = energies[m]
        for t in range(count):
            row[t] = np.float32(SPECTRAL_FLOOR) * total[t]
        for k in range(spans[m, 0], spans[m, 1]):
            weight, own = filters[m, k], power[k]
            for t in range(count):
                row[t] += weight * own[t]
    return energies


@kernel
def _cepstra(
    logs: np.ndarray, cosines: np.ndarray, fine: np.ndarray, level: float, frames: np.ndarray
) -> None:
    """Fill in the mel cepstra and the power, with the recording's log power `level` put back."""
    bands = cosines.shape[1]
    low, high = logs[:bands].T @ cosines.T, logs[bands:-1].T @ fine.T
    for t in range(len(frames)):
        for i in range(len(cosines)):
            frames[t, i] = low[t, i]
        for i in range(len(fine)):
            frames[t, FIRST_FINE + i] = high[t, i]
        frames[t, 0] += level * np.sqrt(bands)
        frames[t, POWER] = logs[-1, t] + level


@kernel
def lpc_cepstra(lags: np.ndarray) -> np.ndarray:
    """Cepstra 1..p by frames, from autocorrelation lags 0..p by frames.

    Levinson's recursion gives the predictor a; then c[n] = a[n] + sum(k/n * c[k] * a[n-k], k < n).
    """
    order, count = lags.shape[0] - 1, lags.shape[1]
    a, previous = np.zeros((order + 1, count)), np.zeros((order + 1, count))
    error = lags[0].astype(np.float64) * (1 + 10 * SPECTRAL_FLOOR) + 1e-20
    for n in range(1, order + 1):
        a, previous = previous, a
        reflection = a[n]
        for t in range(count):
            reflection[t] = lags[n, t]
        for k in range(1, n):
            for t in range(count):
                reflection[t] -= previous[k, t] * lags[n - k, t]
        for t in range(count):
            reflection[t] = min(max(reflection[t] / error[t], -0.99999), 0.99999)
            error[t] *= 1 - reflection[t] * reflection[t]
        for k in range(1, n):
            for t in range(count):
                a[k, t] = previous[k, t] - reflection[t] * previous[n - k, t]
    cepstra = a.copy()
    for n in range(2, order + 1):
        row = cepstra[n]
        for k in range(1, n):
            earlier = cepstra[k]
            for t in range(count):
                row[t] += k / n * earlier[t] * a[n - k, t]
    return cepstra[1:]
