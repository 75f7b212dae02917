"""What every system offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Gt

from idiophone.extractors.base import Extractor
from idiophone.speech import Clip
from idiophone.support.storage import Arrays

Scorer = Callable[[Sequence[Clip]], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class System:
    """A way to identify speakers. Its fields are its settings in the config."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    # Whether one threshold suits the raw scores of all trials. If not, verification needs a cohort.
    comparable: ClassVar[bool] = False
    # Whether a clip's score is a sum over its frames, and so grows with its length.
    adds_up: ClassVar[bool] = False
    # A list's test clips that share a call of `score`. Raise it if unlisted pairs cost next to nothing.
    clips_at_once: ClassVar[int] = 1

    train_seconds: Annotated[float, Gt(0)] | None = None

    @property
    def enrols_whole_utterances(self) -> bool:
        """If not, training speech comes in clips of about 10 s, however its files divide it."""
        return False

    @property
    def needs_background(self) -> bool:
        return type(self).background is not System.background

    def extractors(self, side: str) -> Sequence[Extractor]:
        """Those whose answers the workflow is to cache for `train` clips, or for `test` clips."""
        return ()

    def streams(self) -> list[str]:
        """Names of the scores that add up to a clip's total."""
        return ["total"]

    def background(self, speakers: Mapping[str, Sequence[Clip]]) -> Arrays:
        """What is learnt from all speakers' training speech together."""
        return {}

    def enrol(self, background: Arrays, clips: Sequence[Clip]) -> Arrays:
        """One speaker's model."""
        raise NotImplementedError

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        """Streams by clips by speakers; higher is likelier. No clip affects another's scores."""
        raise NotImplementedError

    def scorer(self, background: Arrays, speakers: Sequence[Arrays]) -> Scorer:
        """`score` for these models. Override this to prepare them once for many calls."""
        return partial(self.score, background, speakers)

    def score_pairs(
        self,
        background: Arrays,
        speakers: Sequence[Arrays],
        clips: Sequence[Clip],
        pairs: np.ndarray,
    ) -> np.ndarray:
        """The total for each row of `pairs`, which holds a speaker's place and a clip's."""
        totals, order = np.empty(len(pairs)), np.argsort(pairs[:, 1])
        starts = np.flatnonzero(np.diff(pairs[order, 1] // self.clips_at_once)) + 1
        for rows in np.split(order, starts):
            (models, across), (tests, down) = (
                np.unique(side, return_inverse=True) for side in pairs[rows].T
            )
            scores = self.score(
                background, [speakers[i] for i in models], [clips[i] for i in tests]
            )
            totals[rows] = scores[:, down, across].sum(0, dtype=np.float64)
        return totals

    def details(self, scorer: Scorer, utterances: Sequence[Clip]) -> Arrays:
        """Further arrays for `scores.npz`, from its own `scorer` and the whole test utterances."""
        return {}

    def train(self, speakers: Mapping[str, Sequence[Clip]]) -> tuple[Arrays, list[Arrays]]:
        """The background and every speaker's model. Override this to share work between them."""
        background = self.background(speakers)
        return background, [self.enrol(background, clips) for clips in speakers.values()]
