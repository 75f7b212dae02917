"""Estimating Gaussian mixtures: a k-means start, growth by splitting, and EM."""

import numpy as np

from idiophone.models.gaussians import Mixtures, Statistics

KMEANS_FRAMES = 10_000
KMEANS_ROUNDS = 10
LEAST_VARIANCE = 1e-6


def variance_floor(x: np.ndarray, share: float) -> np.ndarray:
    """A share of each column's variance, and never zero."""
    return np.maximum(share * x.var(0, dtype=np.float64), LEAST_VARIANCE)


def maximise(
    statistics: Statistics, previous: Mixtures, floor: np.ndarray, relevance: float = 0.0
) -> Mixtures:
    """The M-step. `previous` counts as `relevance` frames per Gaussian: 0 is maximum likelihood.

    A Gaussian that got no frames keeps its place, and a mixture that got none keeps its weights.
    """
    prior = max(relevance, 1e-6)
    counts = statistics.counts[..., None] + prior
    means = (statistics.first + prior * previous.means) / counts
    squares = (statistics.second + prior * (previous.variances + previous.means**2)) / counts
    weights = statistics.counts + prior * previous.weights.shape[1] * previous.weights
    weights *= previous.weights > 0
    weights /= weights.sum(1, keepdims=True)
    return Mixtures(weights, means, np.maximum(squares - means**2, floor))


def refine(
    mixture: Mixtures, x: np.ndarray, floor: np.ndarray, iterations: int, tolerance: float = 0.0
) -> Mixtures:
    """EM, until an iteration gains less than `tolerance` per frame."""
    before = -np.inf
    for _ in range(iterations):
        statistics = mixture.statistics(x)
        mixture = maximise(statistics, mixture, floor)
        if abs(statistics.log_likelihood - before) < tolerance * len(x):
            break
        before = statistics.log_likelihood
    return mixture


def single_gaussian(x: np.ndarray, floor: np.ndarray) -> Mixtures:
    mean, variance = x.mean(0, dtype=np.float64), np.maximum(x.var(0, dtype=np.float64), floor)
    return Mixtures(np.ones((1, 1)), mean[None, None], variance[None, None])


def kmeans_start(
    x: np.ndarray, components: int, floor: np.ndarray, rng: np.random.Generator
) -> Mixtures:
    """One Gaussian per k-means++ cluster of a sample of the frames.

    Each centre is the winner of a race, in which a frame's chance follows its squared distance from
    the centres so far. A draw from the distances' running sum has the same law, but the rounding of
    any frame can move it, and EM then ends in another optimum.
    """
    x = x[rng.permutation(len(x))[:KMEANS_FRAMES]].astype(np.float64)
    centres = x[:1].repeat(components, 0)
    distances = np.full(len(x), np.inf)
    lengths = (x**2).sum(1)
    for k in range(1, components):
        last = centres[k - 1]
        distances = np.minimum(distances, np.abs(lengths - 2 * x @ last + last @ last))
        centres[k] = x[(distances / rng.standard_exponential(len(x))).argmax()]
    for _ in range(KMEANS_ROUNDS):
        nearest = (x @ centres.T - 0.5 * (centres**2).sum(1)).argmax(1)
        members = np.eye(components)[nearest].T
        counts = members.sum(1, keepdims=True)
        centres = np.where(counts > 0, members @ x / np.maximum(counts, 1), centres)
    variances = np.maximum(members @ x**2 / np.maximum(counts, 1) - centres**2, floor)
    return Mixtures(counts.T / len(x), centres[None], variances[None])


def split(mixture: Mixtures, components: int, used: int) -> Mixtures:
    """Widen one mixture to `components` places, and halve its heaviest Gaussians to fill `used`."""
    extra = (0, components - mixture.weights.shape[1])
    weights = np.pad(mixture.weights[0], extra)
    means = np.pad(mixture.means[0], (extra, (0, 0)), mode="edge")
    variances = np.pad(mixture.variances[0], (extra, (0, 0)), mode="edge")
    for free in np.flatnonzero(weights == 0)[: max(0, used - np.count_nonzero(weights))]:
        heavy = weights.argmax()
        step = 0.2 * np.sqrt(variances[heavy])
        weights[[heavy, free]] = weights[heavy] / 2
        means[[heavy, free]] = means[heavy] + step, means[heavy] - step
        variances[free] = variances[heavy]
    return Mixtures(weights[None], means[None], variances[None])
