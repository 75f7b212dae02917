"""Mixtures of diagonal Gaussians, scored as matrix products.

The log-density of a weighted Gaussian is linear in [x, x², 1], so one product scores all
Gaussians of all mixtures on a block of frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg  # noqa: F401 (the kernels' BLAS, loaded before anyone limits its threads)

from idiophone.support.jit import LOG_ZERO, kernel
from idiophone.support.storage import Arrays

# A block of scores, Gaussians by frames, fits the processor's second-level cache.
BLOCK_FRAMES = 256
BLOCK_GAUSSIANS = 384


@dataclass(frozen=True)
class Mixtures:
    """M mixtures of C Gaussians in D dimensions. A Gaussian of weight zero is unused."""

    weights: np.ndarray  # M, C
    means: np.ndarray  # M, C, D
    variances: np.ndarray  # M, C, D

    @classmethod
    def join(cls, parts: Sequence["Mixtures"]) -> "Mixtures":
        return cls(
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.means for part in parts]),
            np.concatenate([part.variances for part in parts]),
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Mixtures":
        return cls(arrays["weights"], arrays["means"], arrays["variances"])

    def to_arrays(self) -> Arrays:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, which: slice | np.ndarray) -> "Mixtures":
        return Mixtures(self.weights[which], self.means[which], self.variances[which])

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray]:
        """A centre, where float32 loses least, and the coefficients of [x, x², 1] about it.

        Coefficients are laid out as groups by Gaussians by mixtures in a group by terms.
        """
        precisions = 1 / self.variances.astype(np.float64)
        pull = self.weights[..., None] * precisions
        centre = ((pull * self.means).sum((0, 1)) / pull.sum((0, 1))).astype(np.float32)
        means = self.means.astype(np.float64) - centre
        constants = np.log(np.maximum(self.weights, 1e-30)) - 0.5 * (
            means**2 * precisions - np.log(precisions / (2 * np.pi))
        ).sum(-1)
        constants[self.weights == 0] = LOG_ZERO
        coefficients = np.dstack([means * precisions, -0.5 * precisions, constants])
        groups = -(-len(self) // max(1, BLOCK_GAUSSIANS // self.weights.shape[1]))
        step = -(-len(self) // groups)
        grouped = np.resize(coefficients, (groups, step, *coefficients.shape[1:]))
        return centre, np.ascontiguousarray(grouped.swapaxes(1, 2), np.float32)

    def log_likelihoods(self, x: np.ndarray) -> np.ndarray:
        """Frames by mixtures."""
        x = np.ascontiguousarray(x, np.float32)
        return _log_likelihoods(x, *self._linear, len(self))

    def posteriors(self, x: np.ndarray) -> np.ndarray:
        """Gaussians by frames: how a single mixture shares out each frame of a clip, or of several."""
        clips = np.ascontiguousarray(x if x.ndim == 3 else x[None], np.float32)
        shares = _posteriors(clips, *self._linear)
        return shares if x.ndim == 3 else shares[0]

    def statistics(self, x: np.ndarray, occupancy: np.ndarray | None = None) -> "Statistics":
        """The E-step. `occupancy`, frames by mixtures, weights the frames; by default all are 1."""
        centre, coefficients = self._linear
        if occupancy is None:
            occupancy = np.ones((len(x), len(self)), np.float32)
        sums, total = _statistics(
            np.ascontiguousarray(x, np.float32),
            centre,
            coefficients,
            np.ascontiguousarray(occupancy.T, np.float32),
        )
        width = len(centre)
        sums = np.concatenate(sums.swapaxes(1, 2))[: len(self)]
        counts, first, second = sums[..., -1], sums[..., :width], sums[..., width:-1]
        shift = centre.astype(np.float64)
        second = second + 2 * shift * first + counts[..., None] * shift**2
        return Statistics(counts, first + counts[..., None] * shift, second, total)


@dataclass(frozen=True)
class Statistics:
    """Each Gaussian's share of the frames, of x and of x²; and the weighted log-likelihood."""

    counts: np.ndarray
    first: np.ndarray
    second: np.ndarray
    log_likelihood: float


@kernel
def _exp(x: np.float32) -> np.float32:
    """e**x for x <= 0, to 4 parts in a million, in a form that vectorises and never goes denormal."""
    f32, i32 = np.float32, np.int32
    fixed = i32(max(x, f32(-40)) * f32(2**23 * 1.4426950408889634))  # log2, in fixed point
    r = f32(i32(fixed & 0x7FFFFF)) * f32(2**-23)
    series = f32(0.2412802) + r * (f32(0.05224247) + r * f32(0.01342668))
    series = f32(1) + r * (f32(0.6930448) + r * series)
    return i32(f32(series).view(np.int32) + (fixed & -0x800000)).view(np.float32)


@kernel
def _log(x: np.float32) -> np.float32:
    """The logarithm of a positive normal number, in a form that vectorises."""
    f32 = np.float32
    bits = f32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)  # within a root of 2 from 1
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    series = f32(2) + s * s * (f32(0.66655622) + s * s * f32(0.41201995))
    return f32(exponent) * f32(0.6931471805599453) + s * series


@kernel
def _expand(x: np.ndarray, centre: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Rows of [x, x², 1], with rows of zeros up to a whole number of vectors."""
    count, width = x.shape
    z = room[: (count + 7) // 8 * 8]
    for t in range(count):
        for i in range(width):
            z[t, i] = x[t, i] - centre[i]
        for i in range(width):
            z[t, np.uintp(width + i)] = (x[t, i] - centre[i]) * (x[t, i] - centre[i])
        z[t, 2 * width] = 1
    z[count:] = 0
    return z


@kernel
def _sum_components(scores: np.ndarray, total: np.ndarray, summed: np.ndarray) -> None:
    """Log-sum-exp down the rows of `scores`, into `total`.

    `scores` is left holding each Gaussian's density relative to the best, and `summed` their sum.
    """
    components, count = scores.shape
    if components == 1:
        for i in range(count):
            total[i], scores[0, i], summed[i] = scores[0, i], 1, 1
        return
    # The running maximum alternates between two arrays and ends in `total`: updating it in
    # place compiles to masked stores, which are five times slower on some processors.
    new, old = (total, summed) if components % 2 == 0 else (summed, total)
    for i in range(count):
        new[i] = old[i] = max(scores[0, i], scores[components - 1, i])
    for c in range(1, components - 1):
        new, old = old, new
        for i in range(count):
            new[i] = max(old[i], scores[c, i])
    summed[:] = 0
    for c in range(components):
        for i in range(count):
            share = _exp(scores[c, i] - total[i])
            scores[c, i] = share
            summed[i] += share
    for i in range(count):
        total[i] += _log(summed[i])


@kernel
def _score_block(
    z: np.ndarray, coefficients: np.ndarray, room: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Relative densities (C·M by frames), log-likelihoods and sums of densities (M by frames)."""
    components, mixtures, width = coefficients.shape
    count, size = len(z), mixtures * len(z)
    total, summed = room[:size], room[size : 2 * size]
    scores = room[2 * size : (2 + components) * size].reshape(components * mixtures, count)
    np.dot(coefficients.reshape(components * mixtures, width), z.T, scores)
    _sum_components(scores.reshape(components, size), total, summed)
    return scores, total.reshape(mixtures, count), summed.reshape(mixtures, count)


@kernel
def _make_room(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Working space for a block of frames and for its scores."""
    _, components, mixtures, width = coefficients.shape
    frames = np.empty((BLOCK_FRAMES, width), np.float32)
    return frames, np.empty(mixtures * (components + 2) * BLOCK_FRAMES, np.float32)


@kernel
def _log_likelihoods(
    x: np.ndarray, centre: np.ndarray, coefficients: np.ndarray, mixtures: int
) -> np.ndarray:
    out = np.empty((len(x), mixtures), np.float32)
    groups, _, step, _ = coefficients.shape
    frame_room, room = _make_room(coefficients)
    for start in range(0, len(x), BLOCK_FRAMES):
        block, rows = x[start : start + BLOCK_FRAMES], out[start : start + BLOCK_FRAMES]
        z = _expand(block, centre, frame_room)
        for group in range(groups):
            _, total, _ = _score_block(z, coefficients[group], room)
            first = group * step
            for t in range(len(block)):
                for m in range(min(step, mixtures - first)):
                    rows[t, np.uintp(first + m)] = total[m, t]
    return out


@kernel
def _posteriors(clips: np.ndarray, centre: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    out = np.empty((len(clips), coefficients.shape[1], clips.shape[1]), np.float32)
    frame_room, room = _make_room(coefficients)
    for i in range(len(clips)):
        for start in range(0, clips.shape[1], BLOCK_FRAMES):
            block = clips[i, start : start + BLOCK_FRAMES]
            z = _expand(block, centre, frame_room)
            shares, _, summed = _score_block(z, coefficients[0], room)
            for t in range(len(block)):
                summed[0, t] = np.float32(1) / summed[0, t]
            for c in range(len(shares)):
                row = out[i, c, start:]
                for t in range(len(block)):
                    row[t] = shares[c, t] * summed[0, t]
    return out


@kernel
def _statistics(
    x: np.ndarray, centre: np.ndarray, coefficients: np.ndarray, occupancy: np.ndarray
) -> tuple[np.ndarray, float]:
    groups, components, step, _ = coefficients.shape
    sums = np.zeros(coefficients.shape)
    log_likelihood = 0.0
    frame_room, room = _make_room(coefficients)
    for start in range(0, len(x), BLOCK_FRAMES):
        block = x[start : start + BLOCK_FRAMES]
        z = _expand(block, centre, frame_room)
        for group in range(groups):
            shares, total, scale = _score_block(z, coefficients[group], room)
            for m in range(min(step, len(occupancy) - group * step)):
                weights = occupancy[group * step + m, start:]
                for t in range(len(block)):
                    weight = weights[t] if weights[t] > 1e-12 else np.float32(0)
                    log_likelihood += weight * total[m, t]
                    scale[m, t] = weight / scale[m, t]
                for c in range(components):
                    for t in range(len(block)):
                        shares[np.uintp(c * step + m), t] *= scale[m, t]
            total_sums, own = sums[group].ravel(), np.dot(shares, z).ravel()
            for i in range(len(own)):
                total_sums[i] += own[i]
    return sums, log_likelihood
