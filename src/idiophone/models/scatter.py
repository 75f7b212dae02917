"""How vectors spread within speakers and between them, from few speakers and few vectors."""

from typing import NamedTuple

import numpy as np

LEAST_VARIANCE = 1e-12  # unit vectors of 32-bit numbers differ by less through rounding alone
LEAST_TRUST = 0.3
TILE_ROWS = 96


class Moments(NamedTuple):
    """All that a back end learns from."""

    counts: np.ndarray  # of each speaker's vectors
    means: np.ndarray  # speakers by dimensions
    scatter: np.ndarray  # the sum of (x - m)(x - m)' over all vectors x, with m the speaker's mean

    @property
    def freedom(self) -> float:
        """The degrees of freedom in `scatter`."""
        return float(np.maximum(self.counts - 1, 0).sum())

    def within(self) -> np.ndarray:
        """The covariance within speakers, shrunken until the speakers outnumber the dimensions.

        A few speakers' sessions show only part of how voices vary, however many vectors they give.
        """
        speakers, size = self.means.shape
        trust = LEAST_TRUST + (1 - LEAST_TRUST) * speakers / (speakers + size)
        return shrunken(self.scatter, self.freedom, trust)


def scatter_of(vectors: np.ndarray) -> np.ndarray:
    deviations = vectors - vectors.mean(0)
    return deviations.T @ deviations


def shrunken(scatter: np.ndarray, freedom: float, trust: float = 1.0) -> np.ndarray:
    """The covariance a S + (1 - a) v I, with S = scatter / freedom and v its mean variance.

    In d dimensions a = trust * freedom / (freedom + d), so it can be inverted however few the
    vectors were.
    """
    size, sample = len(scatter), scatter / max(freedom, 1)
    share = trust * freedom / (freedom + size)
    variance = max(np.trace(sample) / size, LEAST_VARIANCE)
    return share * sample + (1 - share) * variance * np.eye(size)


def whitener(covariance: np.ndarray) -> np.ndarray:
    """The matrix A for which rows x A have the identity as their covariance."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances)


def centre_of(means: np.ndarray) -> np.ndarray:
    """The centre of all voices, from a few: their mean, less the part that chance would explain.

    This is James and Stein's estimate. The plain mean of two speakers would make them opposites,
    and that of one would leave nothing of them.
    """
    count, mean = len(means), means.mean(0)
    if count < 2 or not mean.any():
        return np.zeros_like(mean)
    chance = means.var(0, ddof=1).sum() / count
    return mean * max(1 - chance / (mean @ mean), 0)


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`rows @ matrix` in the matrix's precision. A row's rounding does not depend on the others.

    BLAS sums in an order that depends on the shapes, so it gets the rows in tiles of one size.
    """
    tiles = np.zeros((-(-len(rows) // TILE_ROWS), TILE_ROWS, len(matrix)), matrix.dtype)
    tiles.reshape(-1, len(matrix))[: len(rows)] = rows
    return (tiles @ matrix).reshape(-1, matrix.shape[1])[: len(rows)]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-20)
