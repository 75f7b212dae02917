"""Speakers as shifts of a mixture's means, with the shifts that rooms cause taken out.

A background mixture shares a clip's frames among C Gaussians. In Gaussian c, the whitened
features of a clip by speaker s are modelled as

    y = m[s, c] + U[c] x + e,      x ~ N(0, I / PRIOR),  e ~ N(0, I)

where x, drawn once a clip, stands for its room, microphone, noise and words. Only the counts N[c]
and the sums F[c] of y matter. Each frame comes twice: as the `guide` that the mixture aligns, and
as the `features` that are summed.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import strsm, strsv
from scipy.linalg.lapack import spotrf

from idiophone.models.gaussians import Mixtures
from idiophone.models.mixture_training import kmeans_start, refine, variance_floor
from idiophone.support.storage import Arrays

Observation = tuple[np.ndarray, np.ndarray]  # the guide and the features of one clip

PRIOR = 4.0  # the precision of x; frames that overlap overstate their evidence
MIXTURE_CLIPS = 600
MIXTURE_ITERATIONS = 6
FRAMES_PER_GAUSSIAN = 400
POOLED_FRAMES = 200  # the weight of the pooled covariance in each Gaussian's own
SUBSPACE_ITERATIONS = 2
REFITS = 2
BLOCK_CLIPS = 256


@dataclass(frozen=True)
class FactorModel:
    """C Gaussians, D features and R nuisance factors."""

    weights: np.ndarray  # C; with `means` and `variances`, the mixture over the guide
    means: np.ndarray
    variances: np.ndarray
    centres: np.ndarray  # C, D
    whiteners: np.ndarray  # C, D, D
    loadings: np.ndarray  # U: C, D, R
    prior: np.ndarray | float = PRIOR

    def to_arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @cached_property
    def mixture(self) -> Mixtures:
        return Mixtures(self.weights[None], self.means[None], self.variances[None])

    @cached_property
    def _products(self) -> np.ndarray:
        """U[c]' U[c], flattened."""
        return (self.loadings.mT @ self.loadings).reshape(len(self.weights), -1)

    def gather(self, clip: Observation) -> tuple[np.ndarray, np.ndarray]:
        """N, and the sums of the features as they are. Both add up over clips."""
        shares = self.mixture.posteriors(clip[0])
        return shares.sum(1), shares @ clip[1]

    def whiten(self, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """F, from rows of what `gather` gives. `sums` is used up."""
        sums -= counts[..., None] * self.centres
        return np.matmul(sums, self.whiteners, np.empty_like(sums), axes=[(0, 2), (1, 2), (0, 2)])

    def statistics(self, clips: Iterable[Observation]) -> tuple[np.ndarray, np.ndarray]:
        """N, clips by C; and F, clips by C by D."""
        each = zip(*map(self.gather, clips), strict=True)
        counts, sums = (np.array(rows, np.float32) for rows in each)
        return counts, self.whiten(counts, sums)

    def roots(self, counts: np.ndarray) -> Iterator[np.ndarray]:
        """For each clip, the lower triangle L with LL' = PRIOR I + U'NU."""
        rank = self.loadings.shape[2]
        for first in range(0, len(counts), BLOCK_CLIPS):
            precisions = counts[first : first + BLOCK_CLIPS] @ self._products
            precisions[:, :: rank + 1] += float(self.prior)
            for precision in precisions.reshape(-1, rank, rank):
                yield spotrf(precision.T, lower=True, clean=False, overwrite_a=True)[0]

    def nuisances(self, counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """Each clip's likeliest x."""
        pairs = zip(self.roots(counts), self.project(sums), strict=True)
        return np.array([strsv(r, strsv(r, p, lower=True), lower=True, trans=1) for r, p in pairs])

    def project(self, sums: np.ndarray) -> np.ndarray:
        """U'F, clips by R."""
        return sums.reshape(len(sums), -1) @ self.loadings.reshape(self.centres.size, -1)

    def scorer(self, shifts: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function from N and F to clips by speakers, for speakers' shifts m (S by C by D).

        With x integrated out, the log-likelihood ratio of the shift a·m is a·b - a²q/2, where

            b = m'F  - m'NU (PRIOR I + U'NU)⁻¹ U'F
            q = m'Nm - m'NU (PRIOR I + U'NU)⁻¹ U'Nm

        The score is b / sqrt(q T) for T frames: the signed root of twice the ratio per frame, at
        the best a. Leaving a free allows for rooms that blur all speakers alike.
        """
        speakers, components, _ = shifts.shape
        overlaps = (self.loadings.mT @ shifts.transpose(1, 2, 0)).reshape(components, -1)
        squares = (shifts**2).sum(2).T

        def score(counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
            b, q = sums.reshape(len(sums), -1) @ shifts.reshape(speakers, -1).T, counts @ squares
            shared = (counts @ overlaps).reshape(len(counts), -1, speakers)
            for i, (root, own) in enumerate(
                zip(self.roots(counts), self.project(sums), strict=True)
            ):
                rows = strsm(1, root, shared[i].T, side=1, lower=True, trans_a=1, overwrite_b=True)
                b[i] -= rows @ strsv(root, own, lower=True)
                q[i] -= np.einsum("sr,sr->s", rows, rows)
            return b / np.sqrt(np.maximum(q * counts.sum(1, keepdims=True), 1e-6))

        return score


def train_factors(
    speakers: Sequence[Sequence[Any]],
    observe: Callable[[Any], Observation],
    components: int,
    rank: int,
    rng: np.random.Generator,
) -> FactorModel:
    """Learn from each speaker's clips. U spans how clips differ from their speaker's mean."""
    clips = [clip for speaker in speakers for clip in speaker]
    sample = [observe(clips[i]) for i in rng.permutation(len(clips))[:MIXTURE_CLIPS]]
    guide, features = map(np.concatenate, zip(*sample, strict=True))
    model = _fit_gaussians(guide, features, components, rng)
    counts, residuals = model.statistics(map(observe, clips))
    bounds = np.cumsum([len(speaker) for speaker in speakers])[:-1]
    for n, f in zip(np.split(counts, bounds), np.split(residuals, bounds), strict=True):
        f -= n[..., None] * (f.sum(0) / (n.sum(0)[:, None] + 1))
    return _fit_loadings(model, counts, residuals, min(rank, len(clips), model.centres.size), rng)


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


def _fit_gaussians(
    guide: np.ndarray, features: np.ndarray, components: int, rng: np.random.Generator
) -> FactorModel:
    """The mixture, and the mean and full covariance of the features in each of its Gaussians."""
    x = guide[rng.permutation(len(guide))[: components * FRAMES_PER_GAUSSIAN]]
    floor = variance_floor(x, 0.01)
    mixture = refine(kmeans_start(x, components, floor, rng), x, floor, MIXTURE_ITERATIONS)
    unset = np.empty(0)
    model = FactorModel(
        mixture.weights[0], mixture.means[0], mixture.variances[0], unset, unset, unset
    )
    shares = mixture.posteriors(guide)
    counts = shares.sum(1) + 1e-3
    centres = shares @ features / counts[:, None]
    scatters = np.empty((components, features.shape[1], features.shape[1]))
    for scatter, share, centre in zip(scatters, shares, centres, strict=True):
        near = np.flatnonzero(share > 0.02)
        deviations = features[near] - centre
        scatter[:] = (deviations * share[near, None]).T @ deviations
    pooled = scatters.sum(0) / counts.sum() + np.diag(variance_floor(features, 1e-3) + 1e-4)
    covariances = (scatters + POOLED_FRAMES * pooled) / (counts + POOLED_FRAMES)[:, None, None]
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).mT
    return replace(model, centres=centres, whiteners=np.ascontiguousarray(whiteners, np.float32))


def _fit_loadings(
    model: FactorModel,
    counts: np.ndarray,
    residuals: np.ndarray,
    rank: int,
    rng: np.random.Generator,
) -> FactorModel:
    """Principal axes, then alternating least squares, which allows for each clip's own counts."""
    flat, shape = residuals.reshape(len(counts), -1), (*model.centres.shape, rank)
    scale = 1 / np.sqrt(counts.mean(0) + 1)[:, None]
    axes = principal_axes((residuals * scale).reshape(flat.shape), rank, rng)
    model = replace(model, loadings=axes.reshape(shape) * scale[..., None])
    for _ in range(REFITS):
        x = model.nuisances(counts, residuals)
        weighted = (x * np.sqrt(n)[:, None] for n in counts.T)
        moments = np.array([rows.T @ rows for rows in weighted])
        moments += (0.05 * moments.diagonal(0, 1, 2).mean() + 1e-6) * np.eye(rank)
        loadings = np.linalg.solve(moments, (flat.T @ x).reshape(shape).mT).mT
        model = replace(model, loadings=np.ascontiguousarray(loadings @ _root_of_moment(x)))
    return model
