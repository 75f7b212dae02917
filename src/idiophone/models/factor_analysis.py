"""Speakers as shifts of a mixture's means, with the shifts that rooms cause taken out.

A background mixture shares a clip's frames among C Gaussians. In Gaussian c, the whitened
features of a clip by speaker s are modelled as

    y = m[s, c] + U[c] x + e,      x ~ N(0, I / PRIOR),  e ~ N(0, I)

where x, drawn once a clip, stands for its room, microphone, noise and words. Only the counts N[c]
and the sums F[c] of y matter. Each frame comes twice: as the `guide` that the mixture aligns, and
as the `features` that are summed.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from idiophone.models.gaussians import Mixtures
from idiophone.models.triangular import inverse_forms, solve
from idiophone.support.storage import Arrays

PRIOR = 4.0  # the precision of x; frames that overlap overstate their evidence
# So many are scored together, so that their products stay in the processor's cache.
TILE_CLIPS, TILE_SPEAKERS = 32, 256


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

    def gather(self, guide: np.ndarray, features: np.ndarray) -> np.ndarray:
        """For clips of one length, clips by C by 1 + D: N, then the sums about each centre.

        Both add up over clips.
        """
        shares = self.mixture.posteriors(guide)
        gathered = np.empty((*shares.shape[:2], 1 + features.shape[2]), np.float32)
        counts = gathered[..., :1] = shares @ np.ones((shares.shape[2], 1), np.float32)
        np.subtract(shares @ features, counts * self.centres, out=gathered[..., 1:])
        return gathered

    def whiten(self, gathered: np.ndarray) -> np.ndarray:
        """F, from rows of what `gather` gives."""
        sums = gathered[..., 1:]
        whitened = np.empty(sums.shape, np.float32)
        return np.matmul(sums, self.whiteners, whitened, axes=[(0, 2), (1, 2), (0, 2)])

    def nuisances(self, counts: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each clip's likeliest x, and the Cholesky root of its precision, PRIOR I + U'NU."""
        rank = self.loadings.shape[2]
        precisions = np.matmul(counts, self._products, dtype=np.float32)
        precisions[:, :: rank + 1] += float(self.prior)
        flat = self.loadings.reshape(self.centres.size, rank)
        x = np.matmul(sums.reshape(len(sums), -1), flat, dtype=np.float32)
        solve(roots := precisions.reshape(-1, rank, rank), x)
        return x, roots

    def scorer(self, shifts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """A function from what `gather` gives to clips by speakers, for shifts m (S by C by D).

        With x integrated out, the log-likelihood ratio of the shift a·m is a·b - a²q/2, where

            b = m'F  - m'NU (PRIOR I + U'NU)⁻¹ U'F
            q = m'Nm - m'NU (PRIOR I + U'NU)⁻¹ U'Nm

        The score is b / sqrt(q T) for T frames: the signed root of twice the ratio per frame, at
        the best a. Leaving a free allows for rooms that blur all speakers alike.
        """
        shifts, rank = np.asarray(shifts, np.float32), self.loadings.shape[2]
        squares = np.einsum("scd,scd->cs", shifts, shifts)
        tiles = [slice(i, i + TILE_SPEAKERS) for i in range(0, len(shifts), TILE_SPEAKERS)]
        each = (shifts[tile].swapaxes(0, 1) @ self.loadings for tile in tiles)  # m'U
        overlaps = [own.reshape(len(own), -1).astype(np.float32, copy=False) for own in each]

        def score(gathered: np.ndarray) -> np.ndarray:
            counts, sums = np.ascontiguousarray(gathered[..., 0]), self.whiten(gathered)
            x, roots = self.nuisances(counts, sums)
            sums -= counts[..., None] * (x @ self.loadings.reshape(-1, rank).T).reshape(sums.shape)
            b, q = sums.reshape(len(sums), -1) @ shifts.reshape(len(shifts), -1).T, counts @ squares
            for tile, overlap in zip(tiles, overlaps, strict=True):
                for first in range(0, len(counts), TILE_CLIPS):
                    own = slice(first, first + TILE_CLIPS)
                    shared = (counts[own] @ overlap).reshape(len(counts[own]), -1, rank)
                    q[own, tile] -= inverse_forms(roots[own], shared)
            return b / np.sqrt(np.maximum(q * counts.sum(1, keepdims=True), 1e-6))

        return score
