"""Phone strings in many languages, with each speaker's trigram steering the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Interval

from idiophone.extractors.phones import Phones
from idiophone.models import plm
from idiophone.models.trigram_search import open_states, search
from idiophone.recognisers.trained import TrainedRecogniser
from idiophone.speech import Clip
from idiophone.support.errors import InputError
from idiophone.support.progress import progress
from idiophone.support.storage import Arrays
from idiophone.systems.plm_pp import PlmPp

LANES = 32  # speakers searched at once; the tables of a large recogniser allow fewer
MOST_CELLS = 1 << 27


@dataclass(frozen=True, kw_only=True)
class PlmScore(PlmPp):
    """Enrols as `plm-pp` does. A stream's score is the best path's joint log-probability."""

    adds_up = True

    lm_weight: Annotated[float, Interval(gt=0, le=100)] = 1.0
    beam: Annotated[float, Gt(0)] = 12.0  # in units of `lm_weight`; 1e9 prunes nothing

    def __post_init__(self) -> None:
        for entry in self.recognisers:
            if isinstance(entry, dict) and {"sphinx", "function"} & entry.keys():
                raise InputError(
                    f"plm-score needs acoustic scores, which the outside recogniser '{entry['name']}' "
                    "does not give. Give plm-score its own list of `recognisers`."
                )

    def extractors(self, side: str) -> Sequence[Phones]:
        return super().extractors(side) if side == "train" else ()

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        scores = np.empty((len(self.listeners), len(clips), len(speakers)), np.float32)
        for stream, recogniser in zip(scores, self.listeners, strict=True):
            assert isinstance(recogniser, TrainedRecogniser)
            phones = len(recogniser.phones)
            cells = int(np.prod(plm.table_shape(phones)))
            lanes = int(np.clip(MOST_CELLS // cells // 8 * 8, 8, LANES))
            step = lanes * max(1, MOST_CELLS // (cells * lanes))
            room = np.empty((2, phones, phones + 1, 3, lanes), np.float32)
            for first in range(0, len(speakers), step):
                counts = [speaker[recogniser.name] for speaker in speakers[first : first + step]]
                tables = [
                    self._tables(counts[i : i + lanes], phones, lanes)
                    for i in range(0, len(counts), lanes)
                ]
                for row, clip in zip(
                    stream, progress(clips, f"searching {recogniser.name}"), strict=True
                ):
                    row[first : first + step] = self._search(recogniser, clip, tables, room)[
                        : len(counts)
                    ]
        return scores

    def _tables(self, counts: Sequence[np.ndarray], phones: int, lanes: int) -> np.ndarray:
        tables = np.zeros((*plm.table_shape(phones), lanes), np.float32)
        for lane, own in enumerate(counts):
            table = plm.probabilities(own, phones, self.smoothing, self.discount)
            tables[..., lane] = self.lm_weight * np.log(table)
        return tables

    def _search(
        self,
        recogniser: TrainedRecogniser,
        clip: Clip,
        tables: Sequence[np.ndarray],
        room: np.ndarray,
    ) -> np.ndarray:
        model, features = recogniser.listen(clip)
        emissions, entry = (
            model.emissions(features),
            -self.lm_weight * np.log(len(recogniser.phones)),
        )
        opened = open_states(emissions, *model.transitions, entry, self.beam * self.lm_weight)
        return np.concatenate(
            [search(emissions, *model.transitions, opened, own, room) for own in tables]
        )
