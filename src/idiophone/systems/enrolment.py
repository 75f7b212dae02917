"""A system together with the speakers that it has enrolled."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.storage import Arrays, nest, unnest
from idiophone.systems.base import Scorer, System


@dataclass
class Enrolment:
    system: System
    background: Arrays
    speakers: dict[str, Arrays]
    _scorer: Scorer | None = field(default=None, init=False, repr=False)

    @classmethod
    def train(cls, system: System, speakers: Mapping[str, Sequence[Clip]]) -> "Enrolment":
        speakers = dict(sorted(speakers.items()))
        _require_speech(speakers)
        background, models = system.train(speakers)
        return cls(system, background, dict(zip(speakers, models, strict=True)))

    @classmethod
    def without_speakers(cls, system: System, speech: Mapping[str, Sequence[Clip]]) -> "Enrolment":
        """The background that `train` would learn. `add` then gives the same speakers' models."""
        _require_speech(speech)
        return cls(system, system.background(dict(sorted(speech.items()))), {})

    def add(self, speakers: Mapping[str, Sequence[Clip]]) -> None:
        """Enrol more speakers on the same background."""
        _require_speech(speakers)
        new = {name: self.system.enrol(self.background, clips) for name, clips in speakers.items()}
        self.speakers, self._scorer = dict(sorted((self.speakers | new).items())), None

    def remove(self, names: Collection[str]) -> None:
        self.speakers = {name: own for name, own in self.speakers.items() if name not in names}
        self._scorer = None

    def score(self, clips: Sequence[Clip]) -> np.ndarray:
        """Streams by clips by speakers."""
        if not clips:
            return np.zeros((len(self.system.streams()), 0, len(self.speakers)), np.float32)
        return self._prepared()(clips)

    def details(self, utterances: Sequence[Clip]) -> Arrays:
        return self.system.details(self._prepared(), utterances) if utterances else {}

    def _prepared(self) -> Scorer:
        if not self._scorer:
            self._scorer = self.system.scorer(self.background, list(self.speakers.values()))
        return self._scorer

    @classmethod
    def from_arrays(cls, system: System, arrays: Arrays, names: Sequence[str]) -> "Enrolment":
        models: list[Arrays] = [{} for _ in names]
        for key, array in unnest("speakers", arrays).items():
            number, name = key.split("/", 1)
            models[int(number)][name] = array
        return cls(system, unnest("background", arrays), dict(zip(names, models, strict=True)))

    def to_arrays(self) -> Arrays:
        """Speakers are numbered in the order of `speakers`."""
        arrays = nest("background", self.background)
        for number, model in enumerate(self.speakers.values()):
            arrays |= nest(f"speakers/{number}", model)
        return arrays


def _require_speech(speakers: Mapping[str, Sequence[Clip]]) -> None:
    for name, clips in speakers.items():
        if not any(len(clip.live()) for clip in clips):
            raise InputError(
                f"The training speech of '{name}' is all digital silence. "
                "Add recordings, raise `train_seconds`, or remove the speaker."
            )
