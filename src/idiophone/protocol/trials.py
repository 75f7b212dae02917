"""Cutting the two sides of the split: training clips, and the table of trials."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from idiophone.signal.layout import FRAME_RATE
from idiophone.speech import Clip, Part, Take, first_seconds, join_and_cut, training_lengths
from idiophone.support.storage import Arrays

UTTERANCE = math.inf  # as a length: each test utterance, whole
_TRIAL_COLUMNS = {"speaker": str, "session": str, "seconds": float, "number": int} | dict.fromkeys(
    ("first_utterance", "last_utterance", "start_frame", "frames"), int
)


@dataclass
class Utterance:
    key: str
    speaker: str
    session: str
    frames: int  # of its shortest recording, so that all microphones get the same trials
    mics: list[str]
    side: str
    reason: str = ""  # why it is unused
    id: str = ""  # as the corpus names it
    speech: Sequence[Sequence[int]] = ()  # stretches of frames, on the closest microphones
    group: str = ""  # a trial never joins utterances of different groups

    def set_aside(self, reason: str) -> None:
        self.side, self.reason = "unused", reason


@dataclass(frozen=True)
class Trials:
    """A table with a row for each trial. A trial is a stretch of consecutive `utterances`."""

    columns: Arrays
    utterances: Arrays  # key, id, speaker, session and frames

    def __len__(self) -> int:
        return len(self["speaker"])

    def __getitem__(self, column: str) -> np.ndarray:
        return self.columns[column]

    def durations(self) -> np.ndarray:
        """In seconds, of whole utterances too."""
        return self["frames"] / FRAME_RATE

    def where(self, kept: np.ndarray | slice) -> "Trials":
        return Trials({name: own[kept] for name, own in self.columns.items()}, self.utterances)

    def of(self, speakers: Iterable[str]) -> "Trials":
        """The trials and utterances of some speakers, who come before all others."""
        count = np.isin(self.utterances["speaker"], list(speakers)).sum()
        columns = self.where(self["last_utterance"] < count).columns
        return Trials(columns, {name: own[:count] for name, own in self.utterances.items()})

    def each(self, values: Sequence) -> list[Sequence]:
        """For each trial, those of the utterances' values that it covers."""
        bounds = zip(self["first_utterance"].tolist(), self["last_utterance"].tolist(), strict=True)
        return [values[first : last + 1] for first, last in bounds]

    def corpus_columns(self, by_key: Mapping[str, Mapping[str, str]]) -> Arrays:
        """The corpus's further columns. A cell is blank where a trial's utterances disagree."""
        rows, columns = [by_key.get(key, {}) for key in self.utterances["key"].tolist()], {}
        for name in sorted({name for row in rows for name in row}):
            values = np.array([row.get(name, "") for row in rows])
            changes = np.r_[0, np.cumsum(values[1:] != values[:-1])]
            agreed = changes[self["first_utterance"]] == changes[self["last_utterance"]]
            columns[name] = np.where(agreed, values[self["first_utterance"]], "")
        return columns

    def clips(self, takes: Mapping[str, Take], band: str) -> list[Clip]:
        """The trials as one microphone heard them. `takes` are by the utterances' keys."""
        whole = zip(
            self.utterances["key"].tolist(), self.utterances["frames"].tolist(), strict=True
        )
        covered = self.each([Part(takes[key], 0, frames) for key, frames in whole])
        cuts = (self[name].tolist() for name in ("session", "start_frame", "frames"))
        return [
            Clip(join_and_cut(parts, [start, frames])[1], band, session)
            for parts, session, start, frames in zip(covered, *cuts, strict=True)
        ]


def length_name(seconds: float) -> str:
    return "utterance" if seconds == UTTERANCE else f"{seconds:g} s"


def cut_trials(utterances: Sequence[Utterance], lengths: Sequence[float]) -> Trials:
    """For each session, length and group: utterances joined in order, and the remainder dropped.

    The table lists each session's utterances group by group.
    """
    rows: list[tuple] = []
    ordered: list[Utterance] = []
    for speaker, session, own in _sessions(utterances):
        groups, runs = defaultdict(list), []
        for u in own:
            groups[u.group].append(u)
        for group in groups.values():
            runs.append((len(ordered), np.cumsum([0, *(u.frames for u in group)])))
            ordered += group
        for seconds in lengths:
            places = (at for done, bounds in runs for at in _cut(done, bounds, seconds))
            rows += [(speaker, session, seconds, n, *at) for n, at in enumerate(places)]
    return Trials(
        {
            name: np.array([row[index] for row in rows], kind)
            for index, (name, kind) in enumerate(_TRIAL_COLUMNS.items())
        },
        {
            name: np.array([getattr(u, name) for u in ordered], int if name == "frames" else str)
            for name in ("key", "id", "speaker", "session", "frames")
        },
    )


def _cut(done: int, bounds: np.ndarray, seconds: float) -> Iterator[tuple[int, int, int, int]]:
    """Each trial's first and last utterance, counted from `done`, its start and its frames."""
    edges = bounds
    if seconds != UTTERANCE:
        edges = np.arange(0, bounds[-1] + 1, round(seconds * FRAME_RATE))
    firsts = bounds.searchsorted(edges[:-1], "right") - 1
    lasts, starts = bounds.searchsorted(edges[1:]) - 1, edges[:-1] - bounds[firsts]
    return zip(done + firsts, done + lasts, starts, np.diff(edges), strict=True)


def training_clips(
    utterances: Sequence[Utterance],
    takes: Mapping[str, Mapping[str, Take]],
    band: str,
    most_seconds: float | None = None,
    whole: bool = False,
) -> dict[str, list[Clip]]:
    """Each speaker's sessions in clips of about equal length, one microphone after another.

    `takes` are by microphone and key. `most_seconds` holds for each speaker on each microphone.
    With `whole`, each utterance is a clip, and is never cut.
    """
    speakers: dict[str, list[Clip]] = defaultdict(list)
    for _, recorded in sorted(takes.items()):
        clips: dict[str, list[Clip]] = defaultdict(list)
        for speaker, session, own in _sessions(u for u in utterances if u.key in recorded):
            parts = [Part(recorded[u.key], 0, u.frames) for u in own]
            lengths = [u.frames for u in own]
            cuts = join_and_cut(parts, lengths if whole else training_lengths(sum(lengths)))
            clips[speaker] += [Clip(cut, band, session) for cut in cuts]
        for speaker, own_clips in clips.items():
            kept = first_seconds(own_clips, most_seconds)
            speakers[speaker] += own_clips[: len(kept)] if whole else kept
    return speakers


def _sessions(utterances: Iterable[Utterance]) -> Iterator[tuple[str, str, list[Utterance]]]:
    for (speaker, session), own in groupby(utterances, lambda u: (u.speaker, u.session)):
        yield speaker, session, list(own)
