"""The identifier for far microphones: factor analysis of augmented speech, in several views."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval

from idiophone.models.factor_analysis import BLOCK_CLIPS, FactorModel, Observation, train_factors
from idiophone.seeds import generator
from idiophone.signal.dynamics import deltas, standardise
from idiophone.signal.layout import FINE, MFCC
from idiophone.speech import Clip
from idiophone.storage import Arrays, nest, unnest
from idiophone.systems.augmented import AugmentedSystem, Heard

GUIDE_CEPSTRA = 13
DELTA_CEPSTRA = 20
CONTEXT_FRAMES = 6
RELEVANCE = 16  # the frames of original speech that the background counts for in each Gaussian
# How much a speaker's own pieces and their copies weigh in the near model, and in the far one.
BLENDS = np.array([[3 / 4, 1 / 4], [1 / 6, 5 / 6]])
NEAR_EXCESS = 0.5  # wrong speakers score this much higher near than far; it is divided out
NEARNESS_PIECES = 1000  # of each kind


class View(NamedTuple):
    """One way to normalise a clip's cepstra. The level is always removed."""

    weight: float  # in the total score
    cepstra: int
    standard_guide: bool  # whether the guide has zero mean and unit variance
    standard_features: bool
    context: int = 0  # cepstra added from `CONTEXT_FRAMES` before and after

    def observe(self, cepstra: np.ndarray) -> Observation:
        x = cepstra[:, : self.cepstra].copy()
        if self.standard_features:
            x = standardise(x)
        elif len(x):
            x[:, 0] -= x[:, 0].mean()
        slopes = deltas(x)
        guide = np.hstack([x[:, :GUIDE_CEPSTRA], slopes[:, :GUIDE_CEPSTRA]])
        times = np.arange(len(x))
        around = [
            x[:, : self.context].take(times + step, axis=0, mode="clip")
            for step in (-CONTEXT_FRAMES, CONTEXT_FRAMES)
        ]
        features = np.hstack([x, slopes[:, :DELTA_CEPSTRA], *around])
        return standardise(guide) if self.standard_guide else guide, features


VIEWS = {
    "detail": View(0.37, 41, standard_guide=True, standard_features=False, context=10),
    "standard": View(0.37, 24, standard_guide=True, standard_features=True),
    "raw": View(0.26, 32, standard_guide=False, standard_features=False),
}


@dataclass(frozen=True, kw_only=True)
class Robust(AugmentedSystem):
    """The score is a weighted mean of the views' `FactorModel.scorer`, and is per frame.

    A speaker has a near model and a far one. The Gaussians that a clip falls in weigh their scores.
    """

    components: Annotated[int, Interval(ge=1, le=256)] = 64
    factors: Annotated[int, Interval(ge=1, le=300)] = 100

    def hear(self, piece: Clip) -> np.ndarray:
        frames = piece.frames()
        return np.hstack([frames[:, MFCC], frames[:, FINE]])

    def learn_background(self, speakers: Sequence[Heard]) -> Arrays:
        arrays: Arrays = {}
        pieces = [speaker.all for speaker in speakers]
        for name, view in VIEWS.items():
            rng = generator("robust", name)
            model = train_factors(pieces, view.observe, self.components, self.factors, rng)
            arrays |= nest(name, model.to_arrays())
        return arrays | {"nearness": _nearness(_models(arrays)["raw"], Heard.join(speakers))}

    def learn_speaker(self, background: Arrays, clips: Iterable[Heard]) -> Arrays:
        models = _models(background)
        counts = {name: np.zeros((2, len(model.centres), 1)) for name, model in models.items()}
        sums = {name: np.zeros((2, *model.centres.shape)) for name, model in models.items()}
        for heard in clips:
            own = len(heard.own)
            shares = np.repeat(BLENDS / [1, max(self.copies, 1)], [own, len(heard.copies)], axis=1)
            for name, model in models.items():
                n, f = model.statistics(map(VIEWS[name].observe, heard.all))
                counts[name] += (shares @ n)[..., None]
                sums[name] += np.tensordot(shares, f, 1)
        return {
            name: (sums[name] / (counts[name] + RELEVANCE)).astype(np.float32) for name in VIEWS
        }

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        models = _models(background)
        scorers = {
            name: model.scorer(np.concatenate([speaker[name] for speaker in speakers]))
            for name, model in models.items()
        }
        scores = np.zeros((len(clips), len(speakers)), np.float32)
        for first in range(0, len(clips), BLOCK_CLIPS):
            heard = [self.hear(clip) for clip in clips[first : first + BLOCK_CLIPS]]
            seen = {
                name: models[name].statistics(map(VIEWS[name].observe, heard)) for name in VIEWS
            }
            both = np.sum([VIEWS[name].weight * scorers[name](*seen[name]) for name in VIEWS], 0)
            near, far, counts = both[:, ::2], both[:, 1::2], seen["raw"][0]
            nearness = np.clip(counts @ background["nearness"] / np.maximum(counts.sum(1), 1), 0, 1)
            blended = far + nearness[:, None] * (near - far)
            scores[first : first + BLOCK_CLIPS] = blended / (1 + NEAR_EXCESS * nearness[:, None])
        return scores[None]


def _models(background: Arrays) -> dict[str, FactorModel]:
    return {name: FactorModel(**unnest(name, background)) for name in VIEWS}


def _nearness(model: FactorModel, heard: Heard) -> np.ndarray:
    """A value for each Gaussian, whose mean is 1 over the training speech and 0 over its copies."""

    def occupancy(pieces: list[np.ndarray]) -> np.ndarray:
        sample = pieces[:: 1 + len(pieces) // NEARNESS_PIECES]
        counts = model.statistics(map(VIEWS["raw"].observe, sample))[0].sum(0) + 1
        return counts / counts.sum()

    near, far = occupancy(heard.own), occupancy(heard.copies or heard.own)
    ratios = np.log(near / far)
    return (ratios - far @ ratios) / max((near - far) @ ratios, 1e-6)
