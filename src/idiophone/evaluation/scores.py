"""Every trial's score for every speaker, and the ways to combine conditions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from idiophone.protocol.trials import Trials
from idiophone.support.storage import (
    Arrays,
    Layers,
    load_arrays,
    nest,
    open_layers,
    save_arrays,
    unnest,
    without_floats,
)

# Scores grow with the square of the speakers. With more than so many, an array is `coarse` on disk.
EXACT_SPEAKERS = {"total": 200, "streams": 50}
BITS = {"total": 8, "streams": 5}
BLOCK_CELLS = 1 << 16

Streams = np.ndarray | Layers


@dataclass(frozen=True)
class Scores:
    """Higher is likelier."""

    trials: Trials
    speakers: np.ndarray
    stream_names: list[str]
    streams: Streams  # streams by trials by speakers
    total: np.ndarray  # trials by speakers
    labels: dict[str, str]
    details: Arrays = field(default_factory=dict)  # what `System.details` gave

    @classmethod
    def of(
        cls,
        trials: Trials,
        speakers: Sequence[str],
        stream_names: Sequence[str],
        streams: np.ndarray,
        labels: dict[str, str],
        details: Arrays | None = None,
    ) -> "Scores":
        if streams.shape != (len(stream_names), len(trials), len(speakers)):
            raise ValueError(f"A system gave scores of shape {streams.shape}.")
        if not all(np.isfinite(stream).all() for stream in streams):
            raise ValueError("A system gave scores that are not finite.")
        streams = streams.astype(np.float32, copy=False)
        total = streams[0]
        if len(streams) > 1:
            total = streams.sum(0, dtype=np.float64).astype(np.float32)
        return cls(
            trials, np.array(speakers), list(stream_names), streams, total, labels, details or {}
        )

    def save(self, path: str | Path, exact: bool = False) -> None:
        arrays = {"speakers": self.speakers, "stream_names": np.array(self.stream_names)}
        arrays |= nest("trial", self.trials.columns) | nest("utterance", self.trials.utterances)
        arrays |= nest("label", {name: np.array(value) for name, value in self.labels.items()})
        arrays |= self.details
        many = {name for name, most in EXACT_SPEAKERS.items() if len(self.speakers) > most}
        rounded = set() if exact else many

        def stored(name: str, scores: np.ndarray) -> np.ndarray:
            return coarse(scores, BITS[name]) if name in rounded else scores

        def members() -> Iterator[tuple[str, Streams]]:
            yield "total", stored("total", self.total)
            yield from arrays.items()
            if (count := len(self.streams)) > 1:
                yield "streams", Layers(count, lambda i: stored("streams", self.streams[i]))

        save_arrays(path, members(), deflated=rounded | without_floats(arrays))

    @classmethod
    def load(cls, path: str | Path) -> "Scores":
        """The streams stay on disk."""
        arrays = load_arrays(path, but=["streams"])[0]
        names = arrays["stream_names"].tolist()
        own = ("trial", "utterance", "label", "total", "speakers", "stream_names")
        return cls(
            Trials(unnest("trial", arrays), unnest("utterance", arrays)),
            arrays["speakers"],
            names,
            open_layers(path, "streams") if len(names) > 1 else arrays["total"][None],
            arrays["total"],
            {name: str(value) for name, value in unnest("label", arrays).items()},
            {name: array for name, array in arrays.items() if name.split("/")[0] not in own},
        )

    @cached_property
    def decisions(self) -> np.ndarray:
        return decide(self.total)

    @cached_property
    def truth(self) -> np.ndarray:
        """Each trial's own speaker, as a column of the scores."""
        return columns_of(self.speakers, self.trials["speaker"])

    def where(self, kept: np.ndarray) -> "Scores":
        """Some of the trials. The details belong to utterances, and stay."""
        if kept.all():
            return self
        total = self.total[kept]
        streams = _joined([self.streams], lambda own: next(own)[kept], total)
        return replace(self, trials=self.trials.where(kept), streams=streams, total=total)

    def of_enrolled(self) -> "Scores":
        """Without the strangers. The details never cover them."""
        own = self.where(np.isin(self.trials["speaker"], self.speakers))
        return replace(own, trials=self.trials.of(self.speakers))

    def of_strangers(self) -> "Scores":
        return self.where(~np.isin(self.trials["speaker"], self.speakers))

    def lengths(self) -> list[tuple[float, np.ndarray]]:
        """Each length, longest first, with its trials."""
        seconds = self.trials["seconds"]
        return [(float(s), np.flatnonzero(seconds == s)) for s in np.unique(seconds)[::-1]]


def coarse(scores: np.ndarray, bits: int) -> np.ndarray:
    """Trials by speakers, with the low bits cleared so that they deflate.

    A score moves by at most 2 ** -(bits + 1) of its distance from its trial's best. The best
    therefore stays as it is, and nothing comes to tie with it.
    """
    result, rows = scores.copy(), max(1, BLOCK_CELLS // scores.shape[1])
    for first in range(0, len(result), rows):
        block = result[first : first + rows]
        with np.errstate(all="ignore"):
            distance = block.max(1, keepdims=True) - block
            power_below = (distance.view(np.uint32) & 0x7F800000).view(np.float32)
            step = power_below / np.float32(1 << bits)
            near = np.rint(block / step) * step
        np.copyto(block, near, where=np.isfinite(near))
    return result


def columns_of(speakers: np.ndarray, names: np.ndarray) -> np.ndarray:
    if not np.isin(names, speakers).all():
        raise ValueError("A stranger has no column.")
    order = np.argsort(speakers)
    return order[np.searchsorted(speakers, names, sorter=order)]


def decide(scores: np.ndarray) -> np.ndarray:
    """The best speaker along the last axis, or -1 for a tie, which counts as wrong."""
    best = scores.argmax(-1)
    at_best = scores == np.take_along_axis(scores, best[..., None], -1)
    last = scores.shape[-1] - 1 - at_best[..., ::-1].argmax(-1)
    return np.where(best == last, best, -1)


def side_by_side(systems: Iterable[Scores], seconds: Sequence[float]) -> tuple[Scores, np.ndarray]:
    """At some lengths: the first system's scores, and all totals as systems by trials by speakers."""
    first, *rest = (own.where(np.isin(own.trials["seconds"], seconds)) for own in systems)
    return first, np.stack([own.total for own in (first, *(_like(first, r) for r in rest))])


def _like(first: Scores, other: Scores) -> Scores:
    same = [np.array_equal(own, other.trials[name]) for name, own in first.trials.columns.items()]
    if not all(same) or not np.array_equal(first.speakers, other.speakers):
        raise ValueError("Only conditions with the same trials and speakers can be combined.")
    return other


def best_of(conditions: Iterable[Scores]) -> Scores:
    """Distance unknown: each speaker's best total over the training microphones.

    A stream's own best is kept beside it, so the streams no longer add up to the total.
    """
    return _fold(np.maximum, conditions)


def sum_of(conditions: Iterable[Scores]) -> Scores:
    """Several microphones at once: the sum over one trial's parallel recordings."""
    return _fold(np.add, conditions)


def one_after_another(parts: Sequence[Scores]) -> Scores:
    """The parts hold consecutive trials of one table."""
    first, total = parts[0], np.concatenate([part.total for part in parts])
    columns = {n: np.concatenate([part.trials[n] for part in parts]) for n in first.trials.columns}
    streams = _joined([part.streams for part in parts], lambda own: np.vstack([*own]), total)
    trials = Trials(columns, first.trials.utterances)
    return replace(first, trials=trials, streams=streams, total=total)


def _fold(operation: Callable[..., np.ndarray], conditions: Iterable[Scores]) -> Scores:
    rest = iter(conditions)
    first = next(rest)
    first = replace(first, total=first.total.copy(), details={})
    each, bands = [first.streams], {first.labels["band"]}
    for other in (_like(first, own) for own in rest):
        operation(first.total, other.total, out=first.total)
        each += [other.streams] * (len(other.streams) > 1)  # a single stream is the total
        bands.add(other.labels["band"])
    labels = first.labels | {"band": bands.pop() if len(bands) == 1 else "mixed"}
    streams = _joined(each, lambda own: reduce(operation, own), first.total)
    return replace(first, streams=streams, labels=labels)


def _joined(
    each: Sequence[Streams], join: Callable[[Iterator[np.ndarray]], np.ndarray], total: np.ndarray
) -> Streams:
    """The streams that go with a `total` that was made of others in the same way."""
    if (count := len(each[0])) == 1:
        return total[None]
    return Layers(count, lambda index: join(own[index] for own in each))
