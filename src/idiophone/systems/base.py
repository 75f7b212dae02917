"""What every system offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Gt

from idiophone.recognisers.base import Recogniser
from idiophone.recognisers.opening import open_recogniser
from idiophone.recognisers.trained import DEFAULT_LANGUAGES
from idiophone.speech import Clip
from idiophone.storage import Arrays


@dataclass(frozen=True, kw_only=True)
class System:
    """A way to identify speakers. Its fields are its settings in the config."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    # What the workflow must have cached for enrolment and for scoring:
    # `frames`, `phones`, `segments`, or `audio` for a system that calls `Clip.samples`.
    enrol_needs: ClassVar[tuple[str, ...]] = ("frames",)
    score_needs: ClassVar[tuple[str, ...]] = ("frames",)

    train_seconds: Annotated[float, Gt(0)] | None = None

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

    def train(self, speakers: Mapping[str, Sequence[Clip]]) -> tuple[Arrays, list[Arrays]]:
        """The background and every speaker's model. Override this to share work between them."""
        background = self.background(speakers)
        return background, [self.enrol(background, clips) for clips in speakers.values()]


@dataclass(frozen=True, kw_only=True)
class PhoneStringSystem(System):
    """A system that listens through recognisers, with one stream for each."""

    enrol_needs = ("phones",)
    score_needs = ("phones",)

    recognisers: Sequence[Any] = DEFAULT_LANGUAGES

    @cached_property
    def listeners(self) -> list[Recogniser]:
        return [open_recogniser(entry) for entry in self.recognisers]

    def streams(self) -> list[str]:
        return [recogniser.name for recogniser in self.listeners]

    def strings(self, clips: Sequence[Clip]) -> list[tuple[np.ndarray, ...]]:
        """Each recogniser's `Clip.phones` for each clip."""
        rows = ([clip.phones(recogniser) for recogniser in self.listeners] for clip in clips)
        return list(zip(*rows, strict=True))
