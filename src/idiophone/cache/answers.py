"""Extractors' answers on file, found again by extractor and clip."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from idiophone.extractors.base import Extractor
from idiophone.speech import Clip
from idiophone.support.progress import progress
from idiophone.support.sampling import part_of
from idiophone.support.storage import Arrays, Ragged, load_arrays, save_arrays, without_floats

BLOCK_CLIPS = 256


@lru_cache(maxsize=1)  # several extractors ask about one clip in turn
def clip_id(clip: Clip) -> str:
    return "\t".join(f"{start} {end} {take.id}" for take, start, end in clip.parts)


def extract_answers(
    extractors: Sequence[Extractor], groups: Sequence[Sequence[Clip]], part: str = "1of1"
) -> dict[str, dict[Clip, np.ndarray]]:
    """For the clips that each extractor selects from each group, by the extractors' names.

    Only those in one `part` of the work are extracted.
    """
    clips = [clip for group in groups for clip in group]
    wanted = {e.name: {clip for group in groups for clip in e.select(group)} for e in extractors}
    work = [clip.length * sum(clip in own for own in wanted.values()) for clip in clips]
    clips = clips[part_of(work, part)]
    answers: dict[str, dict[Clip, np.ndarray]] = {name: {} for name in wanted}
    # Several extractors take a clip in turn, and share its features. One alone gets batches.
    step = BLOCK_CLIPS if len(extractors) == 1 else 1
    for first in progress(range(0, len(clips), step), "extracting"):
        for extractor in extractors:
            block = [clip for clip in clips[first : first + step] if clip in wanted[extractor.name]]
            found = map(_compact, extractor.extract_all(block) if block else [])
            answers[extractor.name].update(zip(block, found, strict=True))
    return answers


def _compact(answer: np.ndarray) -> np.ndarray:
    """Whole numbers in 16 bits where they fit."""
    fits = answer.dtype == np.int32 and answer.size and 0 <= answer.min() <= answer.max() < 1 << 16
    return answer.astype(np.uint16) if fits else answer


def save_answers(
    file: str, answers: Mapping[str, Mapping[Clip, np.ndarray]], **header: Any
) -> None:
    """`answers` are by the extractors' names."""
    numbers = {clip: None for own in answers.values() for clip in own}
    places = {clip: place for place, clip in enumerate(numbers)}
    arrays: Arrays = {}
    for name, own in answers.items():
        joined = Ragged.join(list(own.values()))
        arrays[f"{name}/rows"], arrays[f"{name}/bounds"] = joined.values, joined.bounds
        arrays[f"{name}/clips"] = np.array([places[clip] for clip in own], np.int32)
    header |= {"clips": [*map(clip_id, places)], "names": list(answers)}
    save_arrays(file, arrays, header, without_floats(arrays))


class Answers:
    """Some files of `save_answers`, read when they are first asked."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files, self.added = list(files), dict[str, Mapping[Clip, np.ndarray]]()

    def add(self, name: str, answers: Mapping[Clip, np.ndarray]) -> None:
        """Answers that a job has read itself, for these very clips."""
        self.added[name] = answers

    def get(self, name: str, clip: Clip) -> np.ndarray | None:
        if name in self.added:
            return self.added[name].get(clip)
        for shelf, place in self._places.get(clip_id(clip), ()):
            if name in shelf and (index := shelf[name][0][place]) >= 0:
                answer = shelf[name][1][index]
                return answer.astype(np.int32) if answer.dtype == np.uint16 else answer
        return None

    @cached_property
    def _places(self) -> dict[str, Sequence[tuple[dict[str, tuple[np.ndarray, Ragged]], int]]]:
        """For each clip: the contents of every file that has it, and its place there."""
        places: dict[str, Any] = {}
        for arrays, header in map(load_arrays, self.files):
            shelf = {}
            for name in header["names"]:
                indices, own = np.full(len(header["clips"]), -1), arrays[f"{name}/clips"]
                indices[own] = np.arange(len(own))
                shelf[name] = indices, Ragged(arrays[f"{name}/rows"], arrays[f"{name}/bounds"])
            for place, clip in enumerate(header["clips"]):
                places.setdefault(clip, []).append((shelf, place))
        return places
