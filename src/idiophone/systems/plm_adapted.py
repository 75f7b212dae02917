"""The identifier that uses phone strings alone: a linear classifier on how often events occur."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse
from annotated_types import Interval
from scipy.sparse.linalg import aslinearoperator

from idiophone.extractors.phones import Phones
from idiophone.models.factor_training import principal_axes
from idiophone.models.phone_events import CELLS, count_events
from idiophone.speech import Clip
from idiophone.support.sampling import generator
from idiophone.support.storage import Arrays
from idiophone.systems.augmented import AugmentedSystem, Encode, Pieces, blocks
from idiophone.systems.phone_strings import PhoneStringSystem

Events = tuple[np.ndarray, np.ndarray]

RARITY = 0.35  # a cell's weight is its frequency to minus this power
HALVED_AT = 0.05  # an axis with this share of the greatest variance is halved
# How much a speaker's own pieces and their copies weigh in the near model, and in the far one.
BLENDS = np.array([[0.6, 0.4], [0.1, 0.9]], np.float32)


@dataclass(frozen=True, kw_only=True)
class PlmAdapted(AugmentedSystem, PhoneStringSystem):
    """A clip is a unit vector v of its events' root counts, with rare events weighted up.

    With d the speaker's mean v less the background's mean, and W the inverse of the covariance
    within speakers, the score is (v - mean)'Wd / sqrt(d'Wd). There is a near model and a
    far one, and the clip's likeness to the two background means weighs their scores.
    """

    comparable = True

    factors: Annotated[int, Interval(ge=1, le=200)] = 60

    def extractors(self, side: str) -> Sequence[Phones]:
        return super().extractors(side) if side == "test" else ()

    def streams(self) -> list[str]:
        return ["total"]

    def encoder(self, outline: Arrays) -> Encode:
        return self._events

    def _events(self, clips: Sequence[Clip]) -> list[Events]:
        return [count_events(row) for row in zip(*self.strings(clips), strict=True)]

    def learn_background(self, outline: Arrays, speakers: Sequence[Pieces]) -> Arrays:
        encoded = [piece for speaker in speakers for piece in speaker.all]
        frequencies = _vectors(encoded, np.ones(CELLS, np.float32)).sum(0) / len(encoded)
        weights = ((frequencies + 0.1 * frequencies.mean() + 1e-12) ** -RARITY).astype(np.float32)
        vectors = _vectors(encoded, weights)
        sizes = [len(speaker.all) for speaker in speakers]
        owners = np.eye(len(sizes), dtype=np.float32).repeat(sizes, 0)
        means = (vectors.T @ (owners / owners.sum(0))).T
        residuals = aslinearoperator(vectors) - aslinearoperator(owners) @ aslinearoperator(means)
        axes = principal_axes(residuals, min(self.factors, len(encoded)), generator("plm-adapted"))
        variances = (axes**2).sum(0)
        axes /= np.sqrt(variances + HALVED_AT * variances.max() + 1e-12)
        centres = sum(_means([speaker], weights) for speaker in speakers) / np.float32(len(sizes))
        return {"weights": weights, "centres": centres, "axes": axes}

    def learn_speaker(self, background: Arrays, clips: Iterable[Pieces]) -> Arrays:
        means, axes = _means(clips, background["weights"]), background["axes"]
        shifts = BLENDS @ (means - background["centres"]) * means.any()
        directions = shifts - shifts @ axes @ axes.T
        lengths = np.sqrt(np.maximum((directions * shifts).sum(1, keepdims=True), 1e-12))
        return {"directions": directions / lengths}

    def score(
        self, background: Arrays, speakers: Sequence[Arrays], clips: Sequence[Clip]
    ) -> np.ndarray:
        centres = background["centres"]
        directions = np.stack([speaker["directions"] for speaker in speakers], axis=2)
        offsets = (BLENDS @ centres)[:, None] @ directions
        scores = []
        for block in blocks(clips):
            vectors = _vectors(self._events(block), background["weights"])
            near, far = (
                vectors @ d - offset for d, offset in zip(directions, offsets, strict=True)
            )
            has_events = np.diff(vectors.indptr)[:, None] > 0
            scores.append(has_events * (far + _nearness(vectors, centres) * (near - far)))
        return np.vstack(scores)[None]


def _means(clips: Iterable[Pieces], weights: np.ndarray) -> np.ndarray:
    """The mean vector of the pieces, and of their copies; with no copies, the pieces stand in."""
    totals, counts = np.zeros((2, CELLS), np.float32), np.zeros((2, 1), np.float32)
    for encoded in clips:
        for kind, pieces in enumerate(encoded):
            totals[kind] += _vectors(pieces, weights).sum(0)
            counts[kind] += len(pieces)
    return (totals / np.maximum(counts, 1))[[0, int(counts[1, 0] > 0)]]


def _nearness(vectors: scipy.sparse.csr_array, centres: np.ndarray) -> np.ndarray:
    """A column: 1 for a clip in the direction of the near centre, and 0 of the far one."""
    units = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-12)
    near, far = (vectors @ units.T).T
    cosine = units[0] @ units[1]
    leaning = (near - far) * (1 + cosine) / np.maximum((near + far) * (1 - cosine), 1e-9)
    return np.clip((1 + leaning) / 2, 0, 1)[:, None]


def _vectors(encoded: Sequence[Events], weights: np.ndarray) -> scipy.sparse.csr_array:
    """Clips by cells; each row has length 1, or is empty."""
    bounds = np.cumsum([0, *(len(cells) for cells, _ in encoded)], dtype=np.int32)
    columns, values = np.empty(bounds[-1], np.int32), np.empty(bounds[-1], np.float32)
    for start, (cells, counts) in zip(bounds[:-1], encoded, strict=True):
        row = np.sqrt(counts) * weights[cells]
        columns[start : start + len(row)] = cells
        values[start : start + len(row)] = row / np.linalg.norm(row)
    return scipy.sparse.csr_array((values, columns, bounds), shape=(len(encoded), CELLS))
