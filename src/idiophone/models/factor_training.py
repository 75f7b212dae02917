"""Training a `FactorModel`: first its Gaussians from frames, then its loadings from statistics."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from idiophone.models.factor_analysis import FactorModel
from idiophone.models.mixture_training import kmeans_start, refine, variance_floor

Statistics = tuple[np.ndarray, np.ndarray]  # N and F of some clips

MIXTURE_ITERATIONS = 6
FRAMES_PER_GAUSSIAN = 400
POOLED_FRAMES = 200  # the weight of the pooled covariance in each Gaussian's own
SUBSPACE_ITERATIONS = 2
AXES_CLIPS = 1500  # give the first loadings
REFIT_CLIPS = (3000, None)  # take part in each refit; the last has all
BLOCK_CLIPS = 192


def fit_gaussians(
    guide: np.ndarray, features: np.ndarray, components: int, rng: np.random.Generator
) -> FactorModel:
    """The mixture, and the mean and full covariance of the features in each of its Gaussians."""
    chosen = rng.permutation(len(guide))[: components * FRAMES_PER_GAUSSIAN]
    x, width = guide[chosen], features.shape[1]
    floor = variance_floor(x, 0.01)
    mixture = refine(kmeans_start(x, components, floor, rng), x, floor, MIXTURE_ITERATIONS)
    shares = mixture.posteriors(guide)
    counts = shares.sum(1) + 1e-3
    centres = shares @ features / counts[:, None]
    scatters = np.empty((components, width, width))
    for scatter, share, centre in zip(scatters, shares, centres, strict=True):
        near = np.flatnonzero(share > 0.02)
        deviations = features.take(near, 0)
        deviations -= centre
        deviations *= np.sqrt(share[near, None])
        scatter[:] = deviations.T @ deviations
    pooled = scatters.sum(0) / counts.sum() + np.diag(variance_floor(features[chosen], 1e-3) + 1e-4)
    covariances = (scatters + POOLED_FRAMES * pooled) / (counts + POOLED_FRAMES)[:, None, None]
    whiteners = np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(covariances)).mT, np.float32)
    gaussians = mixture.weights[0], mixture.means[0], mixture.variances[0]
    return FactorModel(*gaussians, centres, whiteners, np.zeros((components, width, 0), np.float32))


def fit_loadings(
    model: FactorModel,
    speakers: Sequence[Sequence[np.ndarray]],
    rank: int,
    rng: np.random.Generator,
) -> FactorModel:
    """From what `gather` gave for each speaker's clips. U spans how they differ from their mean.

    Principal axes come first. Alternating least squares then allows for each clip's own counts.
    """
    clips = [clip for speaker in speakers for clip in speaker]
    owners = np.repeat(np.arange(len(speakers)), [*map(len, speakers)])
    totals = np.array([sum(np.sum(own, 0, np.float32) for own in _blocks(s)) for s in speakers])
    means = totals / (totals[..., :1] + 1)

    def residuals(chosen: np.ndarray) -> Iterator[Statistics]:
        """N, and F less what the speaker's mean accounts for. All at once would fill the memory."""
        for block in _blocks(np.sort(chosen)):
            gathered = np.array([clips[i] for i in block], np.float32)
            counts = gathered[..., 0].copy()
            gathered -= counts[..., None] * means[owners[block]]
            yield counts, model.whiten(gathered)

    order, rank = rng.permutation(len(clips)), min(rank, len(clips), model.centres.size)
    scale = 1 / np.sqrt(totals[..., :1].sum(0) / len(clips) + 1)
    rows = np.concatenate([sums * scale for _, sums in residuals(order[:AXES_CLIPS])])
    axes = principal_axes(rows.reshape(len(rows), -1), rank, rng)
    model = replace(model, loadings=axes.reshape(*model.centres.shape, rank) * scale[..., None])
    for most in REFIT_CLIPS:
        model = _refit(model, residuals(order[::-1][:most]))
    return model


def _blocks(items: Any) -> Iterator[Any]:
    return (items[first : first + BLOCK_CLIPS] for first in range(0, len(items), BLOCK_CLIPS))


def _refit(model: FactorModel, blocks: Iterable[Statistics]) -> FactorModel:
    components, width, rank = model.loadings.shape
    moments = np.zeros((components, rank, rank), np.float32)
    products, nuisances = np.zeros((components * width, rank), np.float32), []
    for n, f in blocks:
        nuisances.append(x := model.nuisances(n, f)[0])
        weighted = np.sqrt(np.ascontiguousarray(n.T))[..., None] * x
        moments += weighted.mT @ weighted
        products += f.reshape(len(f), -1).T @ x
    moments += (0.05 * moments.diagonal(0, 1, 2).mean() + 1e-6) * np.eye(rank, dtype=np.float32)
    loadings = np.linalg.solve(moments, products.reshape(components, width, rank).mT).mT
    root = _root_of_moment(np.vstack(nuisances))
    return replace(model, loadings=np.ascontiguousarray(loadings @ root))


def principal_axes(rows: Any, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Orthogonal columns L such that LL' is near the mean outer product of the rows.

    `rows` is a matrix or a linear operator. The method is randomised subspace iteration.
    """
    basis = rng.standard_normal((rows.shape[1], rank), np.float32)
    for _ in range(SUBSPACE_ITERATIONS):
        basis = rows.T @ (rows @ basis)
        # Orthonormal by way of the Gram matrix, which is much quicker than QR on a tall matrix.
        values, vectors = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        lengths = np.sqrt(np.maximum(values, 1e-6 * values[-1] + 1e-20))
        basis = basis @ (vectors / lengths).astype(np.float32)
    return (basis @ _root_of_moment(rows @ basis)).astype(np.float32, copy=False)


def _root_of_moment(rows: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(rows.T @ rows / len(rows))
    return vectors * np.sqrt(np.maximum(values, 0))
