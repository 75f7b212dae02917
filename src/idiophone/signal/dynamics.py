"""What is computed after a clip has been cut: derivatives and normalisation."""

import numpy as np

from idiophone.signal.layout import MFCC, POWER, ZERO_CROSSINGS
from idiophone.support.jit import kernel


@kernel
def deltas(x: np.ndarray) -> np.ndarray:
    """The slope of a line through five frames; the first and last frames repeat."""
    out = np.empty(x.shape, np.float32)
    last = len(x) - 1
    for t in range(len(x)):
        a, b = x[max(t - 2, 0)], x[max(t - 1, 0)]
        c, d = x[min(t + 1, last)], x[min(t + 2, last)]
        for i in range(x.shape[1]):
            out[t, i] = np.float32(0.1) * (c[i] - b[i]) + np.float32(0.2) * (d[i] - a[i])
    return out


def with_deltas(x: np.ndarray) -> np.ndarray:
    """Columns of x, then their first and second derivatives."""
    x = np.ascontiguousarray(x)
    first = deltas(x)
    return np.hstack([x, first, deltas(first)])


def standardise(x: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance in each column; a constant column becomes zero."""
    standardise_in_place(x := np.array(x, np.float32, order="C"))
    return x


@kernel
def standardise_in_place(x: np.ndarray) -> None:
    count, width = x.shape
    mean, square = np.zeros(width), np.zeros(width)
    for t in range(count):
        for i in range(width):
            value = np.float64(x[t, i])
            mean[i] += value
            square[i] += value * value
    mean /= max(count, 1)
    variance = np.maximum(square / max(count, 1) - mean * mean, 1e-8)
    shift, scale = mean.astype(np.float32), (1 / np.sqrt(variance)).astype(np.float32)
    for t in range(count):
        for i in range(width):
            x[t, i] = (x[t, i] - shift[i]) * scale[i]


def recogniser_features(frames: np.ndarray) -> np.ndarray:
    """13 MFCC with two derivatives, power and zero-crossing rate, normalised over these frames."""
    extras = frames[:, POWER : ZERO_CROSSINGS + 1]
    return standardise(np.hstack([with_deltas(frames[:, MFCC]), extras]))
