"""The identifier for far microphones: factor analysis of augmented speech, in several views."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Interval

from idiophone.models.factor_analysis import FactorModel, train_factors
from idiophone.speech import Clip
from idiophone.support.sampling import generator
from idiophone.support.storage import Arrays, nest, unnest
from idiophone.systems.augmented import AugmentedSystem, Encode, Pieces, blocks
from idiophone.systems.base import Scorer
from idiophone.systems.robust_views import Design

DESIGN = Design()  # of a new background
NEARNESS_PIECES = 500  # of each kind


@dataclass(frozen=True, kw_only=True)
class Robust(AugmentedSystem):
    """The score is a weighted mean of the views' `FactorModel.scorer`, and is per frame.

    A speaker has a near model and a far one. The Gaussians that a clip falls in weigh their scores.
    """

    comparable = True
    least_voices = 24  # with few, a stranger is always much like one of them

    components: Annotated[int, Interval(ge=1, le=256)] = 32
    factors: Annotated[int, Interval(ge=1, le=300)] = 100

    def encoder(self, background: Arrays | None) -> Encode:
        return (Design.from_arrays(background) if background else DESIGN).encode

    def learn_background(self, speakers: Sequence[Pieces]) -> Arrays:
        arrays = DESIGN.to_arrays()
        pieces = [speaker.all for speaker in speakers]
        for name in DESIGN.views:
            rng, observe = generator("robust", name), partial(DESIGN.observe, name)
            model = train_factors(pieces, observe, self.components, self.factors, rng)
            arrays |= nest(name, model.to_arrays())
        return arrays | {"nearness": _nearness(_models(arrays), Pieces.join(speakers))}

    def learn_speaker(self, background: Arrays, clips: Iterable[Pieces]) -> Arrays:
        design, models = Design.from_arrays(background), _models(background)
        counts = {name: np.zeros((2, len(m.centres)), np.float32) for name, m in models.items()}
        sums = {name: np.zeros((2, *m.centres.shape), np.float32) for name, m in models.items()}
        for encoded in clips:
            for kind, pieces in enumerate(encoded):
                for name, model in models.items():
                    for n, f in map(model.gather, map(partial(design.observe, name), pieces)):
                        counts[name][kind] += n
                        sums[name][kind] += f
        frames = np.maximum(next(iter(counts.values())).sum(1), 1)
        _, relevance, near, far, _ = design.constants
        blends = np.array([[1 - near, near], [1 - far, far]])
        shares = blends * frames[0] / frames  # all copies together count as the speech once
        return {
            name: np.divide(
                np.tensordot(shares, model.whiten(counts[name], sums[name]), 1),
                (shares @ counts[name])[..., None] + relevance,
                dtype=np.float32,
            )
            for name, model in models.items()
        }

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        return self.scorer(background, speakers)(clips)

    def scorer(self, background: Arrays, speakers: Sequence[Arrays]) -> Scorer:
        design, models = Design.from_arrays(background), _models(background)
        scorers = {
            name: model.scorer(np.concatenate([speaker[name] for speaker in speakers]))
            for name, model in models.items()
        }

        def score_block(clips: Sequence[Clip]) -> np.ndarray:
            encoded = [*map(design.encode, clips)]
            seen = {
                name: models[name].statistics(map(partial(design.observe, name), encoded))
                for name in models
            }
            both = np.sum(
                [design.views[name].weight * scorers[name](*seen[name]) for name in models], 0
            )
            near, far = both[:, ::2], both[:, 1::2]
            counts = np.hstack([seen[name][0] for name in models])
            nearness = np.clip(counts @ background["nearness"] / np.maximum(counts.sum(1), 1), 0, 1)
            return (far + nearness[:, None] * (near - far)) / (
                1 + design.constants.near_excess * nearness[:, None]
            )

        return lambda clips: np.vstack([*map(score_block, blocks(clips))])[None]


def _models(background: Arrays) -> dict[str, FactorModel]:
    return {
        name: FactorModel(**unnest(name, background))
        for name in Design.from_arrays(background).views
    }


def _nearness(models: dict[str, FactorModel], encoded: Pieces) -> np.ndarray:
    """A value for each Gaussian, whose mean is 1 over the training speech and 0 over its copies."""

    def occupancy(pieces: list[np.ndarray]) -> np.ndarray:
        sample = pieces[:: 1 + len(pieces) // NEARNESS_PIECES]
        each = (
            [
                models[name].mixture.posteriors(DESIGN.observe(name, piece)[0]).sum(1)
                for piece in sample
            ]
            for name in models
        )
        counts = np.hstack([np.sum(own, 0) + 1 for own in each])
        return counts / counts.sum()

    near, far = occupancy(encoded.own), occupancy(encoded.copies or encoded.own)
    ratios = np.log(near / far)
    return (ratios - far @ ratios) / max((near - far) @ ratios, 1e-6)
