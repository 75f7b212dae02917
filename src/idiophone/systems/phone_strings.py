"""What the systems that listen through recognisers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from idiophone.recognisers.base import Recogniser
from idiophone.recognisers.opening import open_recogniser
from idiophone.recognisers.trained import DEFAULT_LANGUAGES
from idiophone.speech import Clip
from idiophone.systems.base import System


@dataclass(frozen=True, kw_only=True)
class PhoneStringSystem(System):
    """A system that listens through recognisers, with one stream for each."""

    enrol_needs: ClassVar[tuple[str, ...]] = ("phones",)
    score_needs: ClassVar[tuple[str, ...]] = ("phones",)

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
