"""Two-covariance PLDA: a speaker is y ~ N(centre, B), and each of their vectors is x ~ N(y, W)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from idiophone.models.scatter import (
    Moments,
    centre_of,
    product,
    scatter_of,
    shrunken,
    whitener,
)

LEAST_BETWEEN = 1e-3  # as a share of the variance within speakers


class Plda(NamedTuple):
    """In the rows (x - centre) @ axes, W is the identity and B is diagonal."""

    centre: np.ndarray
    axes: np.ndarray
    between: np.ndarray  # B's diagonal

    def normalised(self, vectors: np.ndarray) -> np.ndarray:
        """The vectors, moved to the distance from the centre that the model expects, as in Kaldi.

        Else a short or noisy trial, which lies further out, would shift all its scores.
        """
        deviations = vectors - self.centre
        axes = self.axes / np.sqrt(len(self.between) * (1 + self.between))
        x = deviations @ axes
        deviations /= np.maximum(np.sqrt(np.vecdot(x, x)), 1e-20)[:, None]
        return self.centre + deviations

    def scorer(
        self, counts: np.ndarray, means: np.ndarray, dtype: DTypeLike = np.float64
    ) -> Callable[[np.ndarray], np.ndarray]:
        """A function that gives vectors by speakers of log p(x | speaker's vectors) - log p(x).

        On an axis with between-speaker variance b, n vectors of mean m predict a further one as
        N(g m, 1 + g / n), with g = n b / (n b + 1). A stranger's is N(0, 1 + b).
        """
        doubt = self.between / (counts[:, None] * self.between + 1)  # g / n
        expected = counts[:, None] * doubt * ((means - self.centre) @ self.axes)
        own, anyone = 1 + doubt, 1 + self.between
        weights = np.hstack([expected / own, (1 / anyone - 1 / own) / 2])
        offsets = (np.log(anyone / own) - expected**2 / own).sum(1) / 2
        axes, weights, offsets = (np.asarray(a, dtype) for a in (self.axes, weights, offsets))

        def score(vectors: np.ndarray) -> np.ndarray:
            x = product(vectors - self.centre, axes)
            scores = product(np.hstack([x, x**2]), weights.T)
            return np.add(scores, offsets, out=scores)

        return score


def fit_plda(moments: Moments) -> Plda:
    """By moments, with both covariances shrunken. One that the data cannot show equals the other.

    So B has full rank, and a speaker who is added later may differ from the others in any way.
    """
    counts, means, within = moments.counts, moments.means, moments.within()
    of_means = shrunken(scatter_of(means), len(means) - 1)
    if not moments.freedom:
        within = of_means / 2
    elif len(means) == 1:
        of_means = within * (1 + 1 / counts[0])
    white = whitener(within)
    variances, rotation = np.linalg.eigh(white.T @ of_means @ white)
    between = variances - np.mean(1 / counts)  # a mean of n vectors has the covariance B + W / n
    return Plda(centre_of(means), white @ rotation, np.maximum(between, LEAST_BETWEEN))
