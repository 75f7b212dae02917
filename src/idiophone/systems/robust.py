"""The identifier for far microphones: factor analysis of augmented speech, in several views."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from idiophone.models.factor_analysis import FactorModel
from idiophone.models.factor_training import fit_gaussians, fit_loadings
from idiophone.protocol.augmenting import pieces, sounding_versions
from idiophone.speech import Clip
from idiophone.support.parallel import in_parallel, one_blas_thread
from idiophone.support.sampling import generator
from idiophone.support.storage import Arrays, nest, unnest
from idiophone.systems.augmented import AugmentedSystem, Encode, Pieces, blocks
from idiophone.systems.base import Scorer
from idiophone.systems.robust_views import Design

DESIGN = Design()  # of a new background
MIXTURE_PIECES = 600


@dataclass(frozen=True, kw_only=True)
class Robust(AugmentedSystem):
    """The score is a weighted mean of the views' `FactorModel.scorer`, and is per frame.

    A speaker has a near model and a far one. The Gaussians that a clip falls in weigh their scores.
    """

    comparable = True
    least_voices = 24  # with few, a stranger is always much like one of them

    components: Annotated[int, Interval(ge=1, le=256)] = 32
    factors: Annotated[int, Interval(ge=1, le=300)] = 100

    def spread(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        return in_parallel(function, items)

    def learn_outline(self, clips: Sequence[Clip], copies: int) -> Arrays:
        """Each view's Gaussians."""
        sample = _sample(clips, copies)

        def fit(name: str) -> Arrays:
            guide, features = _frames(sample, name)
            rng = generator("robust", name)
            return nest(name, fit_gaussians(guide, features, self.components, rng).to_arrays())

        return DESIGN.to_arrays() | _joined(in_parallel(fit, DESIGN.views))

    def encoder(self, outline: Arrays) -> Encode:
        views = Views(outline)
        return lambda clips: list(views.gather(clips).astype(np.float16))

    def learn_background(self, outline: Arrays, speakers: Sequence[Pieces]) -> Arrays:
        views = Views(outline)

        def fit(name: str) -> Arrays:
            own = [[piece[:, views.columns[name]] for piece in speaker.all] for speaker in speakers]
            rng = generator("loadings", name)
            return nest(name, fit_loadings(views.models[name], own, self.factors, rng).to_arrays())

        nearness = _nearness(views, Pieces.join(speakers))
        return outline | _joined(in_parallel(fit, views.models)) | {"nearness": nearness}

    def learn_speaker(self, background: Arrays, clips: Iterable[Pieces]) -> Arrays:
        views = Views(background)
        totals = np.zeros((2, *views.shape))
        for encoded in clips:
            for total, own in zip(totals, encoded, strict=True):
                total += np.sum(own, 0, np.float32)
        _, relevance, near, far, _ = views.design.constants
        frames = np.maximum(totals[..., 0].sum(1), 1)
        # All copies together count as the speech once.
        shares = np.array([[1 - near, near], [1 - far, far]]) * frames[0] / frames
        blends = views.split(np.tensordot(shares, totals, 1).astype(np.float32))
        return {
            name: (views.models[name].whiten(own) / (own[..., :1] + relevance)).astype(np.float16)
            for name, own in blends.items()
        }

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        return self.scorer(background, speakers)(clips)

    def scorer(self, background: Arrays, speakers: Sequence[Arrays]) -> Scorer:
        views = Views(background)
        design, models = views.design, views.models

        def prepare(name: str) -> Callable[[np.ndarray], np.ndarray]:
            return models[name].scorer(np.concatenate([speaker[name] for speaker in speakers]))

        with one_blas_thread():
            scorers = {name: prepare(name) for name in models}

        def score_block(clips: Sequence[Clip]) -> np.ndarray:
            seen = views.split(gathered := views.gather(clips))
            both = np.sum(
                [design.views[name].weight * scorers[name](seen[name]) for name in seen], 0
            )
            near, far, counts = both[:, ::2], both[:, 1::2], views.counts(gathered)
            nearness = np.clip(counts @ background["nearness"] / np.maximum(counts.sum(1), 1), 0, 1)
            excess = design.constants.near_excess * nearness[:, None]
            return (far + nearness[:, None] * (near - far)) / (1 + excess)

        return lambda clips: np.vstack([*in_parallel(score_block, blocks(clips))])[None]


class Views:
    """A background's models. What they gather from a clip lies side by side in one array."""

    def __init__(self, background: Arrays) -> None:
        self.design = Design.from_arrays(background)
        self.models = {name: FactorModel(**unnest(name, background)) for name in self.design.views}
        self.columns, width = {}, 0
        for name, model in self.models.items():
            self.columns[name] = slice(width, width := width + 1 + model.centres.shape[1])
        self.shape = len(model.centres), width

    def gather(self, clips: Sequence[Clip]) -> np.ndarray:
        gathered = np.empty((len(clips), *self.shape), np.float32)
        for places, encoded in self.design.encode(clips):
            each = [
                m.gather(*self.design.observe(name, encoded)) for name, m in self.models.items()
            ]
            gathered[places] = np.concatenate(each, 2)
        return gathered

    def split(self, gathered: np.ndarray) -> Arrays:
        return {name: gathered[..., columns] for name, columns in self.columns.items()}

    def counts(self, gathered: np.ndarray) -> np.ndarray:
        """Of one view's Gaussians after another's."""
        return np.concatenate([own[..., 0] for own in self.split(gathered).values()], -1)


def _joined(parts: Iterable[Arrays]) -> Arrays:
    return {name: array for part in parts for name, array in part.items()}


def _sample(clips: Sequence[Clip], copies: int) -> list[np.ndarray]:
    """Encoded pieces and copies of pieces, drawn at random. Silent ones are passed over."""
    every = [piece for clip in clips for piece in pieces(clip)]
    order = generator("robust").permutation(len(every) * (copies + 1)).tolist()
    drawn = (divmod(number, copies + 1) for number in order)
    chosen = islice(((i, copy) for i, copy in drawn if len(every[i].live())), MIXTURE_PIECES)

    def encode(choice: tuple[int, int]) -> list[np.ndarray]:
        place, copy = choice
        return [own for _, own in DESIGN.encode(sounding_versions(every[place], copy)[-1])]

    return [*chain(*in_parallel(encode, sorted(chosen)))]


def _frames(sample: Sequence[np.ndarray], name: str) -> list[np.ndarray]:
    """One view's guide and features, end to end. They are large, so they are never held twice."""
    bounds = np.cumsum([0, *(batch[0, ..., 0].size for batch in sample)])
    both = [np.empty((bounds[-1], x.shape[2]), np.float32) for x in DESIGN.observe(name, sample[0])]
    for batch, (start, end) in zip(sample, pairwise(bounds), strict=True):
        for whole, x in zip(both, DESIGN.observe(name, batch), strict=True):
            whole[start:end] = x.reshape(-1, x.shape[2])
    return both


def _nearness(views: Views, encoded: Pieces) -> np.ndarray:
    """A value for each Gaussian, whose mean is 1 over the training speech and 0 over its copies."""

    def occupancy(own: list[np.ndarray]) -> np.ndarray:
        firsts = [columns.start for columns in views.columns.values()]
        counts = np.sum([piece[:, firsts] for piece in own], 0, np.float32).T.ravel() + 1
        return counts / counts.sum()

    near, far = occupancy(encoded.own), occupancy(encoded.copies or encoded.own)
    ratios = np.log(near / far)
    return (ratios - far @ ratios) / max((near - far) @ ratios, 1e-6)
