"""The baseline: one Gaussian mixture per speaker on 13 LPC cepstra."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from idiophone.models.gaussians import Mixtures
from idiophone.models.mixture_training import kmeans_start, refine, variance_floor
from idiophone.signal.dynamics import standardise
from idiophone.signal.layout import LPCC, is_live
from idiophone.speech import Clip, Take, sum_within
from idiophone.support.parallel import in_parallel
from idiophone.support.storage import Arrays
from idiophone.systems.base import System

VARIANCE_FLOOR = 0.01  # of the speaker's overall variance
TOLERANCE = 2e-3  # EM stops when the log-likelihood per frame gains less
MOST_SCORES = 1 << 24  # frames times speakers that a thread holds at once


@dataclass(frozen=True, kw_only=True)
class Gmm(System):
    """The score is the clip's total log-likelihood."""

    adds_up = True

    components: Annotated[int, Interval(ge=1, le=2048)] = 32
    iterations: Annotated[int, Interval(ge=1, le=1000)] = 30
    normalise: Literal["none", "mean", "mean-variance"] = "none"

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        x = np.concatenate([self._cepstra(clip) for clip in clips])
        floor = variance_floor(x, VARIANCE_FLOOR)
        start = kmeans_start(x, self.components, floor, np.random.default_rng(0))
        return refine(start, x, floor, self.iterations, TOLERANCE).to_arrays()

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        longest = max(end for clip in clips for _, _, end in clip.parts)
        step = max(1, MOST_SCORES // max(longest, *(clip.length for clip in clips), 1))
        models = [Mixtures.from_arrays(speaker) for speaker in speakers]
        blocks = (Mixtures.join(models[i : i + step]) for i in range(0, len(models), step))
        return np.hstack([self._score(block, clips) for block in blocks])[None]

    def _score(self, mixtures: Mixtures, clips: Sequence[Clip]) -> np.ndarray:
        def clip_scores(clip: Clip) -> np.ndarray:
            return mixtures.log_likelihoods(self._cepstra(clip)).sum(0, dtype=np.float64)

        if self.normalise != "none":
            return np.array([*in_parallel(clip_scores, clips)])

        # Without normalisation a frame scores the same in every trial that holds it.
        def frame_scores(take: Take) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            frames = take.frames(clips[0].band)
            live = np.flatnonzero(is_live(frames))
            return live, live + 1, mixtures.log_likelihoods(frames[live, LPCC])

        return sum_within(clips, frame_scores, in_parallel)

    def _cepstra(self, clip: Clip) -> np.ndarray:
        x = np.ascontiguousarray(clip.frames()[:, LPCC])
        if self.normalise == "none" or not len(x):
            return x
        return x - x.mean(0) if self.normalise == "mean" else standardise(x)
