"""Back ends: from the enrolled speakers' vectors and a trial's vector to scores."""

from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np

from idiophone.extractors.copies import PIECE_SECONDS
from idiophone.models.plda import Plda, fit_plda
from idiophone.models.scatter import (
    Moments,
    centre_of,
    product,
    scatter_of,
    shrunken,
    unit,
    whitener,
)
from idiophone.support.storage import Arrays, nest, unnest

# From the trials' vectors and their seconds to trials by speakers. Products of that size are in
# 32 bits, like the vectors and the stored scores, which doubles their speed.
VectorScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]

NEARNESS_TRUST = 0.9


class Vectors(NamedTuple):
    """One speaker's, in rows. Without `copies` there are only `clips`."""

    clips: np.ndarray
    pieces: np.ndarray
    copies: np.ndarray


class Backend:
    """It sorts a speaker's vectors into groups. Their counts and means are the speaker's model."""

    # One that learns has a background, and takes its copies in short pieces.
    learns: ClassVar[bool] = True

    def groups(self, vectors: Vectors) -> Arrays:
        return {"all": np.vstack(vectors)}

    def learn(self, groups: Mapping[str, Moments]) -> Arrays:
        raise NotImplementedError

    def scorer(self, background: Arrays, counts: Arrays, means: Arrays) -> VectorScorer:
        """`counts` and `means` are by group, and have a row for each speaker."""
        raise NotImplementedError


class Cosine(Backend):
    learns = False

    def scorer(self, background: Arrays, counts: Arrays, means: Arrays) -> VectorScorer:
        speakers = unit(means["all"]).astype(np.float32)
        return lambda vectors, seconds: product(vectors, speakers.T)


class TwoCovariance(Backend):
    def learn(self, groups: Mapping[str, Moments]) -> Arrays:
        return fit_plda(groups["all"])._asdict()

    def scorer(self, background: Arrays, counts: Arrays, means: Arrays) -> VectorScorer:
        model = Plda(**background)
        score = model.scorer(counts["all"], means["all"], np.float32)
        return lambda vectors, seconds: score(model.normalised(vectors))


class Matched(Backend):
    """Whitened cosines to the enrolment speech that is most like the trial.

    The score is (1 - s) long + s (n near + (1 - n) far). The three are cosines to the speaker's
    whole clips, to their pieces, and to the pieces with their degraded copies. s is one over the
    root of the trial's seconds, and n is the chance that the trial is clean speech.
    """

    def groups(self, vectors: Vectors) -> Arrays:
        clips, pieces, copies = vectors
        if not len(copies):
            return {"long": clips}
        return {"long": clips, "near": pieces, "far": np.vstack([pieces, copies]), "copies": copies}

    def learn(self, groups: Mapping[str, Moments]) -> Arrays:
        arrays: Arrays = {}
        for name, own in groups.items():
            if name == "copies":
                arrays |= nest("nearness", _discriminant(groups["near"], own))
            else:
                axes = whitener(own.within())
                arrays |= nest(name, {"centre": centre_of(own.means), "axes": axes})
        return arrays

    def scorer(self, background: Arrays, counts: Arrays, means: Arrays) -> VectorScorer:
        names = ["long", "near", "far"] if "copies" in means else ["long"]
        maps = [(background[f"{name}/centre"], background[f"{name}/axes"]) for name in names]
        speakers = np.hstack(
            [
                unit((means[name] - centre) @ axes)
                for name, (centre, axes) in zip(names, maps, strict=True)
            ],
            dtype=np.float32,
        )
        maps = [(centre, axes.astype(np.float32)) for centre, axes in maps]

        def shares(vectors: np.ndarray, seconds: np.ndarray) -> list[np.ndarray]:
            if len(names) == 1:
                return [np.ones(len(vectors))]
            line = unnest("nearness", background)
            nearness = (1 + np.tanh((vectors - line["middle"]) @ line["direction"] / 2)) / 2
            short = np.sqrt(PIECE_SECONDS / np.maximum(seconds, PIECE_SECONDS))
            return [1 - short, short * nearness, short * (1 - nearness)]

        def score(vectors: np.ndarray, seconds: np.ndarray) -> np.ndarray:
            """Each trial's share of each cosine goes into its vector, so one product sums them."""
            trials = [
                unit(product(vectors - centre, axes)) * share[:, None].astype(np.float32)
                for (centre, axes), share in zip(maps, shares(vectors, seconds), strict=True)
            ]
            return product(np.hstack(trials), speakers.T)

        return score


def _discriminant(clean: Moments, degraded: Moments) -> Arrays:
    """Fisher's: (x - middle) @ direction is the log odds that x is clean, whoever speaks."""
    scatter = sum(
        own.scatter + own.counts.mean() * scatter_of(own.means) for own in (clean, degraded)
    )
    freedom = clean.counts.sum() + degraded.counts.sum() - 2
    first, second = clean.means.mean(0), degraded.means.mean(0)
    covariance = shrunken(np.asarray(scatter), freedom, NEARNESS_TRUST)
    return {
        "middle": (first + second) / 2,
        "direction": np.linalg.solve(covariance, first - second),
    }


BACKENDS: dict[str, Backend] = {"cosine": Cosine(), "plda": TwoCovariance(), "matched": Matched()}
